package main

import (
	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/faults"
	"github.com/graphc/graphc/cmd/internal/terminal"
)

func faultsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "faults FILE",
		Short: "Say what happens when each node fails",
		Long: `Say what happens when each node of a graph or a plan fails: its attempts, its
worst-case time, its fallback chain and how the run ends. Single points of
failure come first.`,
		Example: `  graphc faults report.graph.yaml
  graphc faults report.graph.yaml --format markdown > comment.md`,
		Args: cli.Args(1, 1),
	}
	format := cli.FormatFlag(cmd, "text", "markdown", "json")
	cli.AddRootFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := cli.LoadPlanOrExit(cmd, args[0])
		if err != nil {
			return err
		}
		report := faults.Analyze(p)
		switch *format {
		case "json":
			return terminal.WriteJSON(cmd.OutOrStdout(), report.Analysis)
		case "markdown":
			return cli.Print(cmd, report.Markdown())
		}
		return cli.Print(cmd, report.Text(terminal.PainterFor(cmd.OutOrStdout())))
	}
	return cmd
}
