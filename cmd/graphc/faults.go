package main

import (
	"fmt"
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/faults"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/plan"
)

func faultsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "faults PATH...",
		Short: "Say what happens when each node fails",
		Long: `Say what happens when each node of a graph or a plan fails: its attempts, its
worst-case time, its fallback chain and how the run ends. Single points of
failure come first.

A PATH is a file, or a folder for every graph in and below it.`,
		Example: `  graphc faults report.graph.yaml
  graphc faults . --format markdown > comment.md`,
		Args: cli.Args(1, math.MaxInt),
	}
	format := cli.FormatFlag(cmd, "text", "markdown", "json")
	cli.AddRootFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		out := cmd.OutOrStdout()
		write := func(report faults.Report) error {
			switch *format {
			case "json":
				return terminal.WriteJSON(out, report.Analysis)
			case "markdown":
				return cli.Print(cmd, report.Markdown())
			}
			return cli.Print(cmd, report.Text(terminal.PainterFor(out)))
		}
		if !cli.NamesSeveral(paths) {
			p, err := cli.LoadPlanOrExit(cmd, paths[0])
			if err != nil {
				return err
			}
			return write(faults.Analyze(p))
		}
		graphs := []faults.Report{}
		status := cli.EachPlan(cmd, paths, func(path string, p *plan.Plan) error {
			report := faults.Analyze(p)
			report.File = filepath.ToSlash(path)
			if graphs = append(graphs, report); *format == "json" {
				return nil
			}
			if len(graphs) > 1 {
				fmt.Fprintln(out)
			}
			return write(report)
		})
		if *format == "json" {
			if err := terminal.WriteJSON(out, map[string][]faults.Report{"graphs": graphs}); err != nil {
				return err
			}
		}
		return status
	}
	return cmd
}
