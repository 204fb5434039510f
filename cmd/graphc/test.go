package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/cmd/internal/testreport"
	"github.com/graphc/graphc/runtime/scenario"
)

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run scenarios, which try a graph's paths with mocks",
		Long: `Run scenarios, which try a graph's paths with mocks. Nothing outside is touched,
and back-off takes no time.

A PATH is a file or a folder, by default the current one: every *.test.yaml,
*.test.yml and *.test.json below it is run, hidden folders and other tools'
files aside.`,
		Example: `  graphc test report.test.yaml
  graphc test . --cover --faults --junit results.xml
  graphc test . --cover-min 90
  graphc test --record nightly-acme`,
		Args: cli.Args(0, math.MaxInt),
	}
	cover := addCoverFlags(cmd)
	faults := cmd.Flags().Bool("faults", false, "fail each action, then each pair, and say how each run ends")
	junit := cmd.Flags().String("junit", "", "write the results to a `file` as JUnit XML")
	cli.AddRootFlag(cmd)
	cli.Project(cmd).SkipWarnings = true // it shows only errors
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		found, unreadable := findScenarios(cmd, cli.OrHere(paths))
		var files []*testreport.File
		for _, err := range unreadable {
			cli.PrintError(cmd, err)
			files = append(files, &testreport.File{Path: "graphc test", Unreadable: err})
		}
		for _, path := range found {
			f := testFile(cmd, path, *faults)
			if files = append(files, f); f.Unreadable != nil {
				unreadable = append(unreadable, f.Unreadable)
			}
		}
		tooLittle := cover.report(cmd, cli.OrHere(paths), files)
		tally := testreport.Count(files...)
		if len(files) > len(unreadable) {
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), tally); err != nil {
				return err
			}
		}
		if err := writeJUnit(*junit, files); err != nil {
			return err
		}
		if tooLittle != nil {
			cli.PrintError(cmd, tooLittle)
		}
		switch {
		case len(unreadable) > 0:
			return cli.ExitUsage
		case !tally.OK(), tooLittle != nil:
			return cli.ExitFailed
		}
		return nil
	}
	addRecordFlags(cmd)
	return cmd
}

// findScenarios leaves out the files of other tools, unless they are named.
func findScenarios(cmd *cobra.Command, paths []string) (files []string, errs []error) {
	found, errs := cli.FindScenarios(paths)
	for _, path := range found {
		if !slices.Contains(paths, path) && cli.IsForeignTest(path) {
			noteForeign(cmd, path)
		} else {
			files = append(files, path)
		}
	}
	if len(files) == 0 && len(errs) == 0 {
		errs = append(errs, errors.New("found no file of scenarios"))
	}
	return files, errs
}

func noteForeign(cmd *cobra.Command, path string) {
	fmt.Fprintf(cmd.ErrOrStderr(), "skipped %s: it names no `graph`, so it is taken for another tool's file\n", terminal.Clean(path))
}

// testFile runs one file of scenarios, and prints what came of it.
func testFile(cmd *cobra.Command, path string, faults bool) *testreport.File {
	f := &testreport.File{Path: path}
	if f.Suite, f.Unreadable = scenario.LoadIn(cli.Project(cmd), path); f.Unreadable != nil {
		cli.PrintError(cmd, f.Unreadable)
		return f
	}
	out, paint := cmd.OutOrStdout(), terminal.PainterFor(cmd.OutOrStdout())
	f.Results = f.Suite.Run()
	fmt.Fprint(out, f.Text(paint))
	if faults && len(f.Suite.Diagnostics) == 0 {
		f.Faults, f.FaultsError = f.Suite.Faults()
		fmt.Fprint(out, f.FaultsText(paint))
	}
	return f
}

func writeJUnit(path string, files []*testreport.File) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, testreport.JUnit(files), 0o666)
}
