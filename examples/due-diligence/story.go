package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

const graphFile = "due-diligence.graph.yaml"

//go:embed due-diligence.graph.yaml
var files embed.FS

type story struct {
	out   io.Writer
	world *vendors
	api   string // where world is served
	dir   string // for the plan, the diagram and the store

	engine *runtime.Engine
	plan   *plan.Plan
	seen   []tally // by the vendors, in each chapter
}

func (s *story) tell(ctx context.Context) error {
	if err := s.compile(ctx); err != nil {
		return err
	}
	path := filepath.Join(s.dir, "runs.db")
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) { // the story starts afresh
		return err
	}
	runs, err := sqlite.Open(ctx, path)
	if err != nil {
		return err
	}
	defer runs.Close()
	s.engine = runtime.New(runtime.Config{Store: runs})

	for i, c := range chapters {
		s.say("\n%d. %s\n", i+2, c.title)
		for name, now := range c.moods {
			s.world.set(name, now)
		}
		if err := s.play(ctx, c); err != nil {
			return err
		}
	}
	s.say("\n%d. The morning's summary\n", len(chapters)+2)
	if err := s.summarize(ctx); err != nil {
		return err
	}
	s.say("\nThe runs are kept. Try: go run ./cmd/graphc show Acme --store %s", path)
	return nil
}

// A chapter is one run for a company, or one repair of it.
type chapter struct {
	title   string
	moods   map[string]mood // what has changed since the chapter before
	company string
	repair  bool
}

var chapters = []chapter{
	{title: "A bad night: registry answers 503 twice, news hangs once, enrich sends\n   200 with an empty body, and litigation is dead", company: "Acme"},
	{
		title: "Later that night, sanctions, a core source, goes down too, and the large\n   model is overloaded", company: "Globex",
		moods: map[string]mood{"enrich": healthy, "sanctions": unavailable, largeModel: unavailable},
	},
	{title: "The hourly repair finds litigation still dead, and calls nothing else", company: "Acme", repair: true},
	{
		title: "Litigation is back, so the next repair patches the report", company: "Acme", repair: true,
		moods: map[string]mood{"litigation": healthy, largeModel: healthy},
	},
	{
		title: "Sanctions is back, so the held report is published", company: "Globex", repair: true,
		moods: map[string]mood{"sanctions": healthy},
	},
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
	picture, err := diagram.Render(ctx, s.plan, nil, "dot")
	if err := errors.Join(err, s.write(".plan.json", s.plan.JSON()), s.write(".dot", picture)); err != nil {
		return err
	}
	svg, err := diagram.Render(ctx, s.plan, nil, "svg")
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

func (s *story) play(ctx context.Context, c chapter) (err error) {
	var run *runtime.Run
	if c.repair {
		run, err = s.engine.Repair(ctx, c.company, runtime.ResumeOptions{OnEvent: s.narrate})
	} else {
		inputs := map[string]any{"company": c.company, "api": s.api}
		run, err = s.engine.Run(ctx, s.plan, runtime.Options{ID: c.company, Inputs: inputs, OnEvent: s.narrate})
	}
	if err != nil {
		return err
	}
	if run.Status == event.Stopped {
		return errors.New("the run was stopped")
	}
	seen := s.world.takeTally()
	s.seen = append(s.seen, seen)
	if c.repair {
		s.say("   called only: %s", strings.Join(slices.Sorted(maps.Keys(seen.calls)), ", "))
	}
	s.say("\n   The run is %s and the report is %s. Reports published: %d. Alerts raised: %d.",
		run.Status, run.Outputs["outcome"], len(seen.reports), len(seen.alerts))
	if len(seen.reports)+len(seen.alerts) > 0 {
		s.say("\n   | %s", strings.ReplaceAll(strings.TrimSpace(fmt.Sprint(run.Outputs["report"])), "\n", "\n   | "))
	}
	return nil
}

func (s *story) summarize(ctx context.Context) error {
	summary, err := s.engine.Summary(ctx, time.Now().Add(-24*time.Hour))
	if err != nil {
		return err
	}
	s.say("   completed: %d, failed: %d, still open: %d", summary.Ran[s.plan.Main().Name][event.Completed], len(summary.Failed), len(summary.Open))
	for _, run := range summary.Healed {
		s.say("   healed:    %s in %s", strings.Join(run.Nodes, ", "), run.ID)
	}
	for _, node := range summary.Flaky {
		s.say("   flaky:     %-10s %d of %d attempts failed", node.Node, node.Failed, node.Attempts)
	}
	return nil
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
