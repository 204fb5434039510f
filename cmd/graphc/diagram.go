package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
)

type diagramFlags struct {
	format, direction *string
	output, runID     string
	check             bool
	options           diagram.Options
	store             *storeFlag
}

func diagramCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagram [PATH...]",
		Short: "Draw graphs with their fallback paths, or what a run did",
		Long: `Draw a graph or a plan with its fallback paths, or what a run did.

A run is drawn on the plan that it was started with, so --run needs no file.
Without --format, the extension of -o gives the format. SVG and PNG need the
dot program of Graphviz.

With a folder or several paths, -o names a folder, which gets a picture of each
graph, by default as SVG.`,
		Example: `  graphc diagram report.graph.yaml -o report.svg
  graphc diagram report.graph.yaml --format mermaid --collapse
  graphc diagram --run nightly-acme -o night.png
  graphc diagram graphs -o docs/diagrams --check`,
		Args: cli.Args(0, math.MaxInt),
	}
	f, flags := &diagramFlags{store: addStoreFlag(cmd)}, cmd.Flags()
	f.format = cli.FormatFlag(cmd, diagram.Formats()...)
	f.direction = cli.ChoiceFlag(cmd, "direction", "left to right, or top to bottom", "LR", "TB")
	flags.StringVarP(&f.output, "output", "o", "", "the `file` or folder to write (default: standard output)")
	flags.BoolVar(&f.check, "check", false, "write nothing, and fail if what -o names is stale")
	flags.BoolVar(&f.options.Collapse, "collapse", false, "draw each subgraph and loop as one node")
	flags.StringVar(&f.options.Focus, "focus", "", "draw only this `node`, its neighbours and its fallback paths")
	flags.StringVar(&f.runID, "run", "", "show what the run with this `id` did")
	_ = cmd.RegisterFlagCompletionFunc("run", completeRuns) // the flag exists
	cli.AddRootFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		f.options.TopDown = *f.direction == "TB"
		switch {
		case len(paths) == 0 && f.runID == "":
			return errors.New("give a FILE to draw, or --run ID, or a folder")
		case f.check && f.output == "":
			return errors.New("--check needs -o, which names the pictures to check")
		case cli.NamesSeveral(paths) || f.runID == "" && namesFolder(f.output):
			return f.drawAll(cmd, paths)
		}
		return f.drawOne(cmd, paths)
	}
	return cmd
}

func namesFolder(path string) bool {
	return cli.IsFolder(path) || path != "" && os.IsPathSeparator(path[len(path)-1])
}

func (f *diagramFlags) drawAll(cmd *cobra.Command, paths []string) error {
	_, notAFormat := formatOfFile(f.output)
	switch {
	case f.runID != "":
		return errors.New("--run draws one run: give at most one FILE")
	case f.options.Focus != "":
		return errors.New("--focus is for one picture: give one FILE, and a file for -o")
	case f.output == "":
		return errors.New("several graphs need a folder for their pictures: give -o FOLDER")
	case !namesFolder(f.output) && filepath.Ext(f.output) != "" && notAFormat == nil:
		return fmt.Errorf("several graphs need a folder for their pictures, and %s names a file", f.output)
	case slices.Contains(paths, cli.Stdin):
		return errors.New("a picture in a folder is named after its graph's file, and standard input has no name")
	}
	if !cmd.Flags().Changed("format") {
		*f.format = "svg"
	}
	return gallery{f.output, *f.format, f.options, f.check}.update(cmd, paths)
}

func (f *diagramFlags) drawOne(cmd *cobra.Command, paths []string) (err error) {
	if !cmd.Flags().Changed("format") {
		if *f.format, err = formatOfFile(f.output); err != nil {
			return err
		}
	}
	if _, isScreen := terminal.Screen(cmd.OutOrStdout()); isScreen && *f.format == "png" && f.output == "" {
		return errors.New("a PNG cannot be shown on a terminal: give -o FILE")
	}
	var p *plan.Plan
	if len(paths) == 1 {
		p, err = cli.LoadPlanOrExit(cmd, paths[0])
	}
	if err == nil && f.runID != "" {
		given := p
		err = f.store.with(cmd, existingStore, func(engine *runtime.Engine) (err error) {
			p, f.options.Run, err = readRun(cmd.Context(), engine, f.runID)
			return err
		})
		if err == nil && given != nil && given.Hash() != p.Hash() {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s is not what the run was started with: the run's own plan is drawn\n", paths[0])
		}
	}
	if err != nil {
		return err
	}
	pic, err := newPicture(cmd, p, *f.format, f.options)
	switch {
	case err != nil:
		return err
	case f.check:
		return pic.check(cmd, f.output)
	}
	return pic.write(cmd, f.output)
}

func formatOfFile(path string) (string, error) {
	switch extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); {
	case extension == "" || extension == "gv":
		return "dot", nil
	case extension == "mmd":
		return "mermaid", nil
	case slices.Contains(diagram.Formats(), extension):
		return extension, nil
	}
	return "", fmt.Errorf("cannot tell the format from %q: give --format, as one of %s", path, strings.Join(diagram.Formats(), ", "))
}

func readRun(ctx context.Context, engine *runtime.Engine, id string) (*plan.Plan, *diagram.Overlay, error) {
	run, err := engine.Get(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	overlay, err := story.OverlayEach(func(yield func(event.Event, error) bool) {
		for e, err := range engine.Events(ctx, run.ID, 0) {
			if !yield(e, err) {
				return
			}
		}
		if run.Status == event.Killed { // its history cannot say that nothing runs any more
			yield(event.Event{Type: event.RunFinished, Outcome: &run.Outcome}, nil)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	overlay.Run = run.ID
	p, err := engine.Plan(ctx, run.ID)
	return p, overlay, err
}
