package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/changes"
	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diagram"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --base REF [PATH...]}",
		Short: "Say what a change to graphs means",
		Long: `Say what a change to graphs means: what breaks callers or threads, which
guarantees are lost, which failures end differently, and then which nodes, edges
and settings differ. Layout, comments and moving text into a shared file are no
change.

OLD and NEW are two graphs or plans, or two folders. With --base, the graphs at
each PATH, by default the current folder, are compared with those in Git.

The exit status is 0 whether or not anything has changed. It is 1 if a new side
does not compile.`,
		Example: `  graphc diff old.graph.yaml new.graph.yaml -o change.svg
  graphc diff --base main
  graphc diff --base origin/main --format markdown --breaking > comment.md`,
		Args: cli.Args(0, math.MaxInt),
	}
	base := cmd.Flags().String("base", "", "compare with this Git `ref`; main... is the commit at which HEAD left main")
	format := cli.FormatFlag(cmd, "text", "markdown", "json")
	breaking := cmd.Flags().Bool("breaking", false, "exit with 1 if callers or threads would break")
	output := cmd.Flags().StringP("output", "o", "", "draw the change to this `path`: a .svg, .png, .dot or .mmd file, or a folder")
	picture := cmd.Flags().String("diagram", "svg", "the `format` of the diagrams in a folder: "+strings.Join(diagram.Formats(), ", "))
	cli.AddRootFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var report *changes.Report
		switch root := cli.Project(cmd).Root; {
		case !slices.Contains(diagram.Formats(), *picture):
			return fmt.Errorf("--diagram is one of %s", strings.Join(diagram.Formats(), ", "))
		case cmd.Flags().Changed("base") && *base == "":
			return errors.New("--base is empty: give a branch, a tag or a commit")
		case *base != "":
			report = changes.Since(cmd.Context(), *base, cli.OrHere(args), root)
		case len(args) != 2:
			return errors.New("give OLD and NEW, or --base REF to compare with Git")
		default:
			if report, err = changes.Between(args[0], args[1], root, cmd.InOrStdin()); err != nil {
				return err
			}
		}
		for _, err := range report.Errors {
			cli.PrintError(cmd, err)
		}
		if len(report.Graphs) == 0 && len(report.Errors) > 0 { // an empty report would read as "no change"
			return cli.ExitUsage
		}
		if err = printChanges(cmd, report, *format); err == nil && *output != "" {
			err = drawChanges(cmd, report, *output, *picture)
		}
		if exit := report.Exit(*breaking); err == nil && exit != cli.ExitOK {
			return exit
		}
		return err
	}
	return cmd
}

func printChanges(cmd *cobra.Command, report *changes.Report, format string) error {
	switch format {
	case "json":
		return terminal.WriteJSON(cmd.OutOrStdout(), report)
	case "markdown":
		return cli.Print(cmd, report.Markdown(cmd.Context()))
	}
	return cli.Print(cmd, report.Text(terminal.PainterFor(cmd.OutOrStdout())))
}

// drawChanges takes a path with the extension of a diagram for a file, and any other for a folder.
func drawChanges(cmd *cobra.Command, report *changes.Report, output, format string) error {
	graphs := slices.DeleteFunc(slices.Clone(report.Graphs), func(g *changes.Graph) bool { return !g.HasDiagram() })
	ofFile, err := formatOfFile(output)
	isFile := err == nil && filepath.Ext(output) != ""
	switch {
	case len(graphs) == 0:
		fmt.Fprintln(cmd.ErrOrStderr(), "there is no change to draw")
	case isFile && len(graphs) > 1:
		return fmt.Errorf("%d graphs have changed, and %s can hold one: give -o a folder", len(graphs), output)
	case isFile:
		format = ofFile
	}
	taken := map[string]int{}
	for _, g := range graphs {
		file := output
		if name := g.DiagramName(); !isFile {
			if taken[name]++; taken[name] > 1 {
				name += fmt.Sprint(".", taken[name])
			}
			file = filepath.Join(output, name+"."+strings.Replace(format, "mermaid", "mmd", 1))
		}
		picture, err := g.Draw(cmd.Context(), format)
		switch {
		case errors.Is(err, diagram.ErrTooLargeForMermaid):
			cli.PrintError(cmd, fmt.Errorf("warning: %s: %w", file, err))
		case errors.Is(err, diagram.ErrNoGraphviz):
			return fmt.Errorf("cannot draw %s: %w\ninstall Graphviz (`apt install graphviz`, `brew install graphviz`), or draw Mermaid: -o FILE.mmd, or --diagram mermaid", format, err)
		case err != nil:
			return err
		}
		if err := writeFile(cmd, file, picture); err != nil {
			return err
		}
	}
	return nil
}
