package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/compiler/plan"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version of graphc and of its plan format",
		Example: "  graphc version",
		Args:    cli.Args(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return cli.Print(cmd, fmt.Appendf(nil, "graphc %s (plan format %d)\n", cli.Version(), plan.Format))
		},
	}
}
