package runtime_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// source is a node that adds its service's answer to `sections`.
func source(name, more string) string {
	return "  " + name + ": {" + ask(name, "") + `, set: {sections: ["${{ result }}"]}, next: summarize, ` + more + "}\n"
}

var report = `
state: {sections: {type: array, reducer: append}, written: string}
start: [registry, news, vendor, paid]
nodes:
` + source("registry", "tier: core, fallback: dead_letter") + source("news", "fallback: dead_letter") +
	source("vendor", "fallback: backup") + source("backup", "fallback: dead_letter") + source("paid", "repair: false, fallback: dead_letter") +
	"  summarize: {" + ask("summarize", `sections: "${{ state.sections }}"`) + `, next: stamp, fallback: dead_letter}
  stamp:
    set: {written: "${{ run.started_at }} ${{ meta.finished_at }}"}
    next: [{when: 'any(state.dead_letters, .tier == "core")', to: hold}, {else: publish}]
  hold: {fail: a core source is missing}
  publish: {` + ask("publish", `report: "${{ state }}"`) + `, next: end}
`

func TestRepairCallsOnlyWhatItMust(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("news", "vendor", "paid")
		night := w.run(compile(t, report), `{"status": "degraded", "dead_letters": [{"source": "news"}, {"source": "paid"}]}`)
		w.called("backup news paid publish registry summarize vendor")

		w.setDown("news")
		same := w.repair(`{"status": "degraded"}`)
		w.called("news") // the vendor's failure was made up for, and `paid` says no
		if before, after := jsonvalue.Text(night), jsonvalue.Text(same); before != after {
			w.Fatalf("a repair that healed nothing changed the run:\n%s", cmp.Diff(before, after))
		}

		w.setDown()
		w.repair(`{"status": "degraded", "dead_letters": [{"source": "paid"}], "failures": [{"node": "vendor"}, {"node": "paid"}],
			"outputs": {"sections": ["registry says hello", "news says hello", "backup says hello"]}}`)
		w.called("news publish summarize")
		w.distinctKeys("news", 1)
		w.distinctKeys("publish", 2)

		w.repair(`{"status": "degraded"}`)
		w.called("")
		w.resume(nil, `{"error": {"code": "run_completed"}}`)
	})
}

func TestRepairRunsAChainFromItsSource(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("vendor", "backup")
		w.run(compile(t, report), `{"dead_letters": [{"source": "vendor", "node": "backup"}]}`)
		w.calls = nil
		w.setDown("vendor")
		w.repair(`{"status": "completed", "failures": [{"node": "vendor"}]}`)
		w.called("backup publish summarize vendor")
		w.repair(`{"error": {"code": "run_completed"}}`)
	})
}

func TestAHeldRunPublishesOnceItsCoreSourceIsBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("registry", "news")
		w.run(compile(t, report), `{"status": "failed", "error": {"node": "hold"}}`)
		w.calls = nil
		w.setDown("registry")
		w.repair(`{"status": "failed", "error": {"node": "hold"}, "dead_letters": [{"source": "registry"}]}`)
		w.called("news registry summarize")
		if open, _ := w.engine().List(w.Context(), runtime.Repairable()); len(open) != 1 {
			w.Fatalf("%d runs are listed as repairable", len(open))
		}
		w.setDown()
		w.repair(`{"status": "completed", "failures": []}`)
		w.called("publish registry summarize")
	})
}

func TestRepairNeverMakesAReportWorse(t *testing.T) {
	for name, goOn := range map[string]func(*world, string) *runtime.Run{
		"repair": (*world).repair,
		"resume": func(w *world, want string) *runtime.Run { return w.resume(nil, want) },
	} {
		t.Run("then "+name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.setDown("news")
				night := w.run(compile(t, report), `{"status": "degraded"}`)
				w.calls = nil
				w.setDown("summarize")
				w.repair(`{"status": "failed", "error": {"code": "node_failed", "node": "summarize"}, "dead_letters": [{"source": "news"}],
					"outputs": ` + jsonvalue.Text(night.Outputs) + `}`)
				w.called("news summarize")
				goOn(w, `{"status": "failed", "error": {"node": "summarize"}}`)
				w.called("summarize")
				w.setDown()
				goOn(w, `{"status": "completed", "dead_letters": []}`)
				w.called("publish summarize")
				w.distinctKeys("summarize", 2)
			})
		})
	}
}

func TestAnInterruptedRepairIsResumed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("news")
		night := w.run(compile(t, report), `{"status": "degraded"}`)
		w.calls = nil
		w.setDown("publish hangs")
		done := make(chan struct{})
		go func() {
			defer close(done)
			_, _ = w.engine().Repair(w.Context(), "r", runtime.ResumeOptions{})
		}()
		w.setDown("publish hangs")
		during, _ := w.engine().Get(w.Context(), "r")
		w.check(during, `{"status": "running", "outputs": `+jsonvalue.Text(night.Outputs)+`}`)
		_, _ = w.engine().Stop(w.Context(), "r")
		<-done
		w.setDown()
		w.resume(nil, `{"status": "completed"}`)
		w.called("news publish publish summarize")
		w.distinctKeys("publish", 2)
	})
}

func TestRepairAsksAgainOnlyIfTheStateHasChanged(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("news")
		w.run(compile(t, "state: {sections: {type: array, reducer: append}}\nstart: news\nnodes:\n"+source("news", "fallback: dead_letter")+
			"  summarize: {interrupt: {message: Ship?}, next: cool}\n  cool: {wait: 1h, next: end}"), `{"status": "paused"}`)
		w.repair(`{"error": {"code": "invalid_input"}}`)
		w.resume(&runtime.Answer{Value: true}, `{"status": "degraded"}`)
		w.repair(`{"status": "degraded"}`)
		w.setDown()
		w.repair(`{"status": "paused", "interrupts": [{"message": "Ship?"}]}`)
		w.resume(&runtime.Answer{Value: true}, `{"status": "completed"}`)
	})
}

func TestRepairKnowsItemsByValueAndOccurrence(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("more", "b")
		w.run(compile(t, `
state: {names: {type: array, reducer: append}, sections: {type: array, reducer: append}}
start: more
nodes:
  more: {`+ask("more", "")+`, set: {names: [a, c]}, next: usual, fallback: dead_letter}
  usual: {set: {names: [a, b, d]}, next: each}
  each: {foreach: state.names, `+ask("${{ item }}", "")+`, set: {sections: ["${{ item }}"]}, next: end, fallback: dead_letter}`),
			`{"outputs": {"sections": ["a", "d"]}, "dead_letters": [{"node": "more", "index": null}, {"node": "each", "index": 1, "item": "b"}]}`)
		w.called("a b d more")
		w.setDown("b")
		w.repair(`{"outputs": {"sections": ["a", "c", "a", "d"]}, "dead_letters": [{"index": 3, "item": "b"}]}`)
		w.called("a b c more")
		w.distinctKeys("a", 2)
		w.distinctKeys("b", 1)
	})
}

func TestARepairThatFailsIsTakenFurtherByTheNext(t *testing.T) {
	for name, c := range map[string]struct{ gap, obstacle string }{
		"degraded, at a node without a fallback": {"news", "publish"},
		"held, at a node without a fallback":     {"registry", "publish"},
		"held, at a node that had succeeded":     {"registry", "summarize"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.setDown(c.gap)
				gap := `"dead_letters": [{"source": "` + c.gap + `"}]`
				w.run(compile(t, report), `{`+gap+`}`)
				w.setDown(c.obstacle)
				for range 3 {
					w.calls = nil
					w.repair(`{"status": "failed", "error": {"node": "` + c.obstacle + `"}, ` + gap + `}`)
				}
				w.called(c.obstacle)
				w.setDown()
				w.repair(`{"status": "completed"}`)
			})
		})
	}
}

func TestAHeldRunKeepsItsGapsWhileItsRepairIsPaused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("news")
		w.run(compile(t, "state: {sections: {type: array, reducer: append}}\nstart: news\nnodes:\n"+source("news", "fallback: dead_letter")+`
  summarize: {next: [{when: len(state.dead_letters) > 0, to: hold}, {else: approve}]}
  hold: {fail: something is missing}
  approve: {interrupt: {message: "Ship?"}, next: refuse}
  refuse: {fail: it was turned down}`), `{"status": "failed"}`)
		w.setDown()
		w.repair(`{"status": "paused", "dead_letters": [{"source": "news"}]}`)
		w.resume(&runtime.Answer{Value: false}, `{"error": {"node": "refuse"}, "dead_letters": []}`)
	})
}

func TestRepairLeavesTheRunsOwnFailureToResume(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("news", "publish")
		w.run(compile(t, report), `{"error": {"node": "publish"}}`)
		w.calls = nil
		for range 2 {
			w.repair(`{"error": {"node": "publish"}, "dead_letters": [{"source": "news"}]}`)
			w.called("news")
		}
		w.setDown("publish")
		w.repair(`{"error": {"node": "publish"}, "dead_letters": []}`)
		w.setDown()
		w.resume(nil, `{"status": "completed"}`)
	})
}
