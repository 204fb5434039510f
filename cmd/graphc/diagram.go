package main

import (
	"context"
	"errors"
	"fmt"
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

func diagramCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagram [FILE]",
		Short: "Draw a graph with its fallback paths, or what a run did",
		Long: `Draw a graph or a plan with its fallback paths, or what a run did.

A run is drawn on the plan that it was started with, so --run needs no file.
Without --format, the extension of -o gives the format. SVG and PNG need the
dot program of Graphviz.`,
		Example: `  graphc diagram report.graph.yaml -o report.svg
  graphc diagram report.graph.yaml --format mermaid
  graphc diagram --run nightly-acme -o night.png`,
		Args: cli.Args(0, 1),
	}
	format := cli.FormatFlag(cmd, diagram.Formats()...)
	output := cmd.Flags().StringP("output", "o", "", "the `file` to write (default: standard output)")
	runID := cmd.Flags().String("run", "", "show what the run with this `id` did")
	_ = cmd.RegisterFlagCompletionFunc("run", completeRuns) // the flag exists
	where := addStoreFlag(cmd)
	cli.AddRootFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 0 && *runID == "" {
			return errors.New("give a FILE to draw, or --run ID")
		}
		if !cmd.Flags().Changed("format") {
			if *format, err = formatOfFile(*output); err != nil {
				return err
			}
		}
		if _, isScreen := terminal.Screen(cmd.OutOrStdout()); isScreen && *format == "png" && *output == "" {
			return errors.New("a PNG cannot be shown on a terminal: give -o FILE")
		}
		var p *plan.Plan
		var overlay *diagram.Overlay
		if len(args) == 1 {
			p, err = cli.LoadPlanOrExit(cmd, args[0])
		}
		if err == nil && *runID != "" {
			given := p
			err = where.with(cmd, existingStore, func(engine *runtime.Engine) (err error) {
				p, overlay, err = readRun(cmd.Context(), engine, *runID)
				return err
			})
			if err == nil && given != nil && given.Hash() != p.Hash() {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s is not what the run was started with: the run's own plan is drawn\n", args[0])
			}
		}
		if err != nil {
			return err
		}
		picture, err := diagram.Render(cmd.Context(), p, overlay, *format)
		switch {
		case errors.Is(err, diagram.ErrNoGraphviz):
			return fmt.Errorf("cannot draw %s: %w\ninstall Graphviz (`apt install graphviz`, `brew install graphviz`), or use --format mermaid", *format, err)
		case err != nil:
			return err
		case *output == "":
			return cli.Print(cmd, picture)
		}
		return writeFile(cmd, *output, picture)
	}
	return cmd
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
	events, err := engine.History(ctx, run.ID, 0)
	if err != nil {
		return nil, nil, err
	}
	if run.Status == event.Killed { // its history cannot say that nothing runs any more
		events = append(events, event.Event{Type: event.RunFinished, Outcome: &run.Outcome})
	}
	overlay := story.Overlay(events)
	overlay.Run = run.ID
	p, err := engine.Plan(ctx, run.ID)
	return p, overlay, err
}
