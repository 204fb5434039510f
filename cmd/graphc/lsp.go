package main

import (
	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/lsp"
)

func lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Run the language server, for an editor",
		Long: `Run the language server on standard input and output.

An editor starts it, and gets diagnostics, quick fixes, completion, hovers,
definitions, references, rename and formatting. docs/editors.md has the lines
to set it up.`,
		Example: "  graphc lsp",
		Args:    cli.Args(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if orderly := lsp.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), cli.Version(), cli.Project(cmd)); !orderly {
				return cli.ExitFailed
			}
			return nil
		},
	}
	cmd.Flags().Bool("stdio", true, "changes nothing: some editors always pass it")
	cli.AddRootFlag(cmd)
	return cmd
}
