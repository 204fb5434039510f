package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/scenario"
	"github.com/graphc/graphc/runtime/store"
)

// The tutorial runs against these vendors, so it must change when they do.
func TestTheTutorialGoesAsItSays(t *testing.T) {
	var steps []string
	for _, rest := range strings.Split(string(read(t, "../../docs", "tutorial.md")), "```yaml\n")[1:] {
		step, _, _ := strings.Cut(rest, "```")
		steps = append(steps, step)
	}
	first, patch, whole, scenarios := steps[0], steps[1], steps[2], steps[3]
	defaults, enrich, _ := strings.Cut(patch, "nodes:\n")
	second := defaults + first[:strings.Index(first, "  enrich:\n")] + enrich + first[strings.Index(first, "  publish:\n"):]

	world, engine := flakyVendors(), runtime.New(runtime.Config{Store: store.NewMemory()})
	world.set("sanctions", unavailable)
	err := withServer(world, 0, func(api string) error {
		for _, step := range []struct {
			graph    string
			want     event.Status
			failures int
		}{{first, event.Failed, 1}, {second, event.Completed, 1}, {whole, event.Degraded, 2}} {
			world.takeTally()
			p, err := compiler.CompileSource("report.graph.yaml", []byte(step.graph)).Plan()
			if err != nil {
				return err
			}
			run, _ := engine.Run(t.Context(), p, runtime.Options{ID: string(step.want), Inputs: map[string]any{"company": "Acme", "api": api}})
			if run.Status != step.want || len(run.Failures) != step.failures {
				t.Errorf("the run is %s with %v, want %s", run.Status, run.Failures, step.want)
			}
		}
		if night := world.takeTally(); len(night.alerts) != 1 || len(night.reports) != 0 {
			t.Errorf("on the bad night: %+v", night)
		}
		world.set("sanctions", healthy)
		_, err := engine.Repair(t.Context(), string(event.Degraded), runtime.ResumeOptions{})
		return err
	})
	if repair := world.takeTally(); err != nil || !maps.Equal(repair.calls, map[string]int{"sanctions": 1, "reports": 1}) {
		t.Errorf("in the repair: %v, %+v", err, repair)
	}

	dir := t.TempDir()
	for name, text := range map[string]string{"report.graph.yaml": whole, "report.test.yaml": scenarios} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	suite, err := scenario.Load(filepath.Join(dir, "report.test.yaml"))
	if err != nil || len(suite.Diagnostics) > 0 {
		t.Fatal(err, suite)
	}
	for _, result := range suite.Run() {
		if len(result.Problems) > 0 {
			t.Errorf("%s: %+v", result.Name, result.Problems)
		}
	}
}
