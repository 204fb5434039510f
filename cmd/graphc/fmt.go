package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/format"
	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/cmd/internal/terminal"
)

func fmtCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt [PATH...]",
		Short: "Lay out graphs and scenarios in one style",
		Long: `Lay out graphs and scenarios in one style, and list the files that change.

Only white space changes. A file that does not parse is left as it is,
and so is another tool's *.test.yaml. Name a shared file to format it.

A PATH is a file, a folder with graphs, scenarios or rules files below it, or - to
read standard input and print the result. The default is the current folder.`,
		Example: `  graphc fmt report.graph.yaml
  graphc fmt . --check`,
		Args: cli.Args(0, math.MaxInt),
	}
	check := cmd.Flags().Bool("check", false, "write nothing, and exit with 1 if a file would change")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		files, errs := cli.FindAll(cli.OrHere(paths))
		worst := cli.ExitOK
		for _, path := range files {
			if cli.IsForeignTest(path) { // even one that is named: a hook names every file that matches
				if slices.Contains(paths, path) {
					noteForeign(cmd, path)
				}
				continue
			}
			var status cli.Exit
			if err := formatFile(cmd, path, *check); errors.As(err, &status) {
				worst = max(worst, status)
			} else if err != nil {
				errs = append(errs, err)
			}
		}
		for _, err := range errs {
			cli.PrintError(cmd, err)
			worst = cli.ExitUsage
		}
		return worst
	}
	return cmd
}

func formatFile(cmd *cobra.Command, path string, check bool) error {
	data, name, err := cli.ReadFile(cmd, path)
	if err != nil {
		return err
	}
	formatted, source, problems := format.Source(name, data)
	switch {
	case len(problems) > 0:
		var found report.Report
		for _, d := range problems {
			found.Add(d, source)
		}
		if err := found.WriteText(cmd.ErrOrStderr(), terminal.PainterFor(cmd.ErrOrStderr())); err != nil {
			return err
		}
		return cli.ExitFailed
	case path == cli.Stdin && !check:
		return cli.Print(cmd, formatted)
	case bytes.Equal(data, formatted):
		return nil
	case check:
		fmt.Fprintln(cmd.OutOrStdout(), terminal.Clean(name))
		return cli.ExitFailed
	}
	if err := replaceFile(path, formatted); err != nil {
		return err
	}
	return cli.Print(cmd, []byte(terminal.Clean(name)+"\n"))
}

// replaceFile leaves the old text or the new, even if the disk fills up. It
// writes through a link, and keeps the file's permissions and owner.
func replaceFile(path string, data []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	// The rename alone would also replace a pipe, or a file that is read-only.
	info, err := os.Stat(target)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s: not formatted, as it is read-only or no regular file", path)
	}
	if err := atomic.WriteFile(target, bytes.NewReader(data)); err != nil {
		return fmt.Errorf("%s: not formatted: %w", path, err)
	}
	restoreOwner(target, info)
	return nil
}
