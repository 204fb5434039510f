package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/cmd/internal/testreport"
)

// coverFlags are the flags of `test` that measure what the scenarios take.
type coverFlags struct {
	list  bool
	least percent
}

func addCoverFlags(cmd *cobra.Command) *coverFlags {
	f := &coverFlags{}
	cmd.Flags().BoolVar(&f.list, "cover", false, "list the edges that no scenario took, and the graphs that have no scenario")
	cmd.Flags().Var(&f.least, "cover-min", "as --cover, and fail if a smaller share of the edges was taken")
	return f
}

// report prints the coverage if it was asked for. Its error says why that is too little.
func (f *coverFlags) report(cmd *cobra.Command, paths []string, files []*testreport.File) error {
	if !f.list && !cmd.Flags().Changed("cover-min") {
		return nil
	}
	// A folder may hold only scenarios, and one that cannot be read is reported with those.
	graphs, _ := cli.FindGraphs(slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !cli.IsFolder(path) }))
	coverage := testreport.Cover(files, cli.Project(cmd), graphs)
	fmt.Fprint(cmd.OutOrStdout(), coverage.Text(terminal.PainterFor(cmd.OutOrStdout())))
	switch taken, all := coverage.Total(); {
	case f.least > 0 && coverage.Uncounted > 0:
		return fmt.Errorf("--cover-min cannot count the edges of %s with errors", terminal.Count(coverage.Uncounted, "graph"))
	case float64(100*taken) < float64(f.least)*float64(all):
		return fmt.Errorf("%d of %d edges were taken (%d%%), and --cover-min asks for %v%%", taken, all, 100*taken/all, float64(f.least))
	}
	return nil
}

type percent float64

func (p *percent) String() string { return fmt.Sprint(float64(*p)) }
func (p *percent) Type() string   { return "percent" }

// Set refuses 0.9, which is meant as 90% and would let nearly anything pass.
func (p *percent) Set(text string) error {
	share, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err == nil && (share == 0 || share >= 1 && share <= 100) {
		*p = percent(share)
		return nil
	}
	return errors.New("it is a percentage from 1 to 100, such as 90")
}
