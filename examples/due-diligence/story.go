package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

const graphFile = "due-diligence.graph.yaml"

//go:embed due-diligence.graph.yaml
var files embed.FS

type story struct {
	out   io.Writer
	world *vendors
	api   string // where world is served
	dir   string // for the plan and the diagram

	engine *runtime.Engine
	plan   *plan.Plan
}

func (s *story) tell(ctx context.Context) error {
	s.engine = runtime.New(runtime.Config{})
	if err := s.compile(ctx); err != nil {
		return err
	}
	if _, err := s.badNight(ctx); err != nil {
		return err
	}
	_, err := s.sanctionsDown(ctx)
	return err
}

func (s *story) compile(ctx context.Context) error {
	s.say("1. Check the graph, and write its plan and diagram\n")
	result, err := compiler.CompileFS(files, graphFile)
	if err != nil {
		return err
	}
	if s.plan, err = result.Plan(); err != nil {
		return err
	}
	s.say("   %s: %d nodes, %d diagnostics", graphFile, len(s.plan.Main().Nodes), len(result.Diagnostics))
	picture := diagram.DOT(s.plan)
	if err := errors.Join(s.write(".plan.json", s.plan.JSON()), s.write(".dot", picture)); err != nil {
		return err
	}
	svg, err := diagram.Render(ctx, picture, "svg")
	if err != nil {
		s.say("   no SVG, since %v", err)
		return nil
	}
	return s.write(".svg", svg)
}

func (s *story) write(extension string, data []byte) error {
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	path := filepath.Join(s.dir, s.plan.Main().Name+extension)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		return err
	}
	s.say("   wrote %s", path)
	return nil
}

func (s *story) badNight(ctx context.Context) (tally, error) {
	s.say("\n2. A bad night: registry answers 503 twice, news hangs once, enrich sends")
	s.say("   200 with an empty body, and litigation is dead\n")
	return s.run(ctx, "Acme")
}

func (s *story) sanctionsDown(ctx context.Context) (tally, error) {
	s.say("\n3. The next night the others are well, but sanctions, a core source, is down\n")
	s.world.set("enrich", healthy)
	s.world.set("litigation", healthy)
	s.world.set("sanctions", unavailable)
	return s.run(ctx, "Globex")
}

// run runs the graph for one company, and gives what the vendors saw of it.
func (s *story) run(ctx context.Context, company string) (tally, error) {
	run, err := s.engine.Run(ctx, s.plan, runtime.Options{
		Inputs:  map[string]any{"company": company, "api": s.api},
		OnEvent: s.narrate,
	})
	if err != nil {
		return tally{}, err
	}
	if run.Status == event.Stopped {
		return tally{}, errors.New("the run was stopped")
	}
	seen := s.world.takeTally()
	s.say("\n   The run is %s and the report is %s. Reports published: %d. Alerts raised: %d.\n",
		run.Status, run.Outputs["outcome"], len(seen.reports), len(seen.alerts))
	for line := range strings.Lines(fmt.Sprint(run.Outputs["report"])) {
		s.say("   | %s", strings.TrimSpace(line))
	}
	return seen, nil
}

// narrate tells of the events that are out of the ordinary.
func (s *story) narrate(e event.Event) {
	var what string
	switch e.Type {
	case event.AttemptFailed:
		what = fmt.Sprintf("attempt %d failed: %s", e.Attempt, e.Fault.Code)
		if e.Fault.Code == event.HTTPStatus {
			what += fmt.Sprintf(" %d", e.Fault.Status)
		}
	case event.AttemptSucceeded:
		if e.Attempt > 1 {
			what = fmt.Sprintf("attempt %d succeeded", e.Attempt)
		}
	case event.FellBack:
		what = "=> falls back to " + strings.Join(e.Next, ", ")
	case event.DeadLettered:
		what = fmt.Sprintf("=> is recorded as a %s gap", e.Failure.Tier)
	}
	if what != "" {
		s.say("   %-11s %s", e.Node, what)
	}
}

func (s *story) say(format string, args ...any) {
	fmt.Fprintf(s.out, format+"\n", args...)
}
