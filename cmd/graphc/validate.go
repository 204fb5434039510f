package main

import (
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [PATH...]",
		Short: "Find the mistakes in graphs without running them",
		Long: `Find the mistakes in graphs without running them.

A PATH is a file, - for standard input, or a folder, by default the current one:
every *.graph.yaml, *.graph.yml and *.graph.json below it is checked, hidden
folders aside. A graphc.rules.yaml is checked with all the graphs below it.`,
		Example: `  graphc validate report.graph.yaml
  graphc validate . --strict --format github`,
		Args: cli.Args(0, math.MaxInt),
	}
	format := cli.FormatFlag(cmd, "text", "json", "sarif", "github")
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	cli.AddRootFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		checked := cli.Check(cmd, cli.OrHere(paths))
		if checked.Graphs+checked.RulesFiles > 0 { // an empty report would read as a pass
			if err := writeReport(cmd.OutOrStdout(), checked, *format); err != nil {
				return err
			}
		}
		for _, err := range checked.Unreadable {
			cli.PrintError(cmd, err)
		}
		switch {
		case len(checked.Unreadable) > 0:
			return cli.ExitUsage
		case checked.Errors > 0, *strict && checked.Warnings > 0:
			return cli.ExitFailed
		}
		return nil
	}
	return cmd
}

func writeReport(w io.Writer, checked *cli.Checked, format string) error {
	var err error
	switch format {
	case "json":
		return checked.WriteJSON(w)
	case "sarif":
		return checked.WriteSARIF(w, cli.Version(), compiler.Explanations())
	case "github":
		err = checked.WriteGitHub(w)
	default:
		err = checked.WriteText(w, terminal.PainterFor(w))
	}
	if err != nil {
		return err
	}
	found := "no problems"
	if checked.Errors+checked.Warnings > 0 {
		found = terminal.Count(checked.Errors, "error") + ", " + terminal.Count(checked.Warnings, "warning")
	}
	what := terminal.Count(checked.Graphs, "graph")
	if checked.RulesFiles > 0 {
		what += " and " + terminal.Count(checked.RulesFiles, "rules file")
	}
	_, err = fmt.Fprintf(w, "%s checked: %s\n", what, found)
	return err
}
