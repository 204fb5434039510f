package runtime_test

import (
	"context"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store"
)

func (w *world) summary(s store.Store, since time.Time, want string) {
	w.Helper()
	summary, err := w.engineOn(s).Summary(w.Context(), since)
	if err != nil {
		w.Fatal(err)
	}
	wantJSON(w.T, summary, want)
}

func TestSummaryOfANight(t *testing.T) {
	inWorld(t, func(w *world) {
		evening := time.Now()
		w.summary(w.store, evening, `{"ran": {}, "failed": [], "healed": [], "open": [], "flaky": [], "unreadable": []}`)
		start := func(id, graph string, down ...string) {
			w.setDown(down...)
			_, _ = w.engine().Run(w.Context(), compile(t, graph), runtime.Options{ID: id}) // the summary tells
		}
		start("fine", report)
		start("r", report, "news", "paid")
		start("held", report, "registry", "news")
		start("broken", twoSteps, "second")
		start("asks", "start: q\nnodes: {q: {interrupt: {message: Ship}, next: end}}")
		w.setDown()
		morning := time.Now().Add(-time.Second)
		w.repair(`{"status": "degraded"}`)

		const open = `"open": [{"run_id": "asks", "nodes": [], "asking": ["q"]},
			{"run_id": "held", "nodes": ["news", "registry"], "asking": []}, {"run_id": "r", "nodes": ["paid"]}]`
		w.summary(w.store, evening, `{"ran": {"test": {"completed": 1, "degraded": 1, "failed": 2, "paused": 1}},
			"failed": [{"run_id": "broken", "error": {"node": "second"}}, {"run_id": "held", "error": {"node": "hold"}}],
			"healed": [{"run_id": "r", "nodes": ["news"]}], `+open+`,
			"flaky": [{"node": "news", "attempts": 4, "failed_attempts": 2, "latest_code": "failed", "latest_at": "2000-01-01T00:03:00Z"},
				{"node": "second", "attempts": 2, "failed_attempts": 2}, {"node": "paid", "attempts": 3}, {"node": "registry", "attempts": 3}]}`)
		w.summary(w.store, morning, `{"ran": {"test": {"degraded": 1}}, "failed": [], "healed": [{"run_id": "r"}], "flaky": [], `+open+`}`)
		w.summary(w.store, morning.Add(time.Minute), `{"ran": {}, "healed": [], `+open+`}`)
	})
}

func TestSummaryCountsOnlyAttemptsOfItsTimeAndOnlyOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("second")
		w.run(compile(t, twoSteps), `{"status": "failed"}`)
		w.setDown("second")
		since := time.Now().Add(-time.Second)
		w.resume(nil, `{"status": "failed"}`)
		row, _ := w.store.Get(w.Context(), "r")
		if _, err := w.engine().Fork(w.Context(), "r", row.Seq, "copy"); err != nil {
			w.Fatal(err)
		}
		w.summary(w.store, since, `{"flaky": [{"node": "second", "attempts": 2, "failed_attempts": 2}]}`)
	})
}

func TestSummaryNamesTheGapsOfARunUnderRepair(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("news")
		w.run(compile(t, report), `{"status": "degraded"}`)
		w.setDown("news hangs")
		go func() { _, _ = w.engine().Repair(w.Context(), "r", runtime.ResumeOptions{}) }()
		w.setDown("news hangs")
		w.summary(w.store, time.Time{}, `{"open": [{"status": "running", "nodes": ["news"]}], "healed": []}`)
		_, _ = w.engine().Stop(w.Context(), "r")
	})
}

// losesRecordsOfR has lost the journal of the run "r".
type losesRecordsOfR struct{ store.Store }

func (s losesRecordsOfR) Records(ctx context.Context, id string, after int64) ([]store.Record, error) {
	if id == "r" {
		return nil, nil
	}
	return s.Store.Records(ctx, id, after)
}

func TestSummaryGoesOnPastADamagedRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.run(compile(t, twoSteps), `{"status": "completed"}`)
		_, _ = w.engine().Run(w.Context(), compile(t, twoSteps), runtime.Options{}) // the summary tells
		w.summary(losesRecordsOfR{w.store}, time.Time{}, `{"ran": {"test": {"completed": 1}}, "unreadable": [{"run_id": "r", "error": {"code": "checkpoint_corrupted"}}]}`)
	})
}
