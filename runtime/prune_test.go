package runtime_test

import (
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store"
)

func TestAPruneKeepsAKilledRunUntilItsFinallyHasRun(t *testing.T) {
	for _, dead := range []time.Duration{store.Lease, store.Lease * 3 / 4} { // the second lease is about to lapse
		inWorld(t, func(w *world) {
			began := time.Now()
			for id, graph := range map[string]string{"plain": twoSteps, "r": "finally: last\n" + twoSteps + "\n  last: {" + ask("last", "") + ", next: end}"} {
				go func() {
					_, _ = w.engineOn(flakyStore{w.store, func() (bool, bool) { return true, false }}).Run(w.Context(), compile(t, graph), runtime.Options{ID: id})
				}()
			}
			time.Sleep(time.Until(began.Add(dead)))
			prune := func(want string) {
				w.Helper()
				deleted, err := w.engine().Prune(w.Context(), time.Now())
				kept, listed := w.engine().ListOwingFinally(w.Context(), time.Now())
				wantJSON(w.T, []any{deleted, kept, err, listed}, want)
			}
			prune(`[1, [{"run_id": "r", "status": "killed"}], null, null]`)
			w.called("first first")
			run, _ := w.engine().Stop(w.Context(), "r")
			w.check(run, `{"status": "stopped"}`)
			w.called("last")
			time.Sleep(time.Second)
			prune(`[1, null, null, null]`)
		})
	}
}
