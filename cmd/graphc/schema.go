package main

import (
	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/schema"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of the graph language, for editors",
		Long: `Print the JSON Schema of the graph language.

An editor with the YAML language server completes and describes keys once a
graph starts with this line:

  # yaml-language-server: $schema=graphc.schema.json`,
		Example: "  graphc schema > graphc.schema.json",
		Args:    cli.Args(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return cli.Print(cmd, schema.Language())
		},
	}
}
