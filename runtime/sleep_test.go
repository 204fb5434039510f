package runtime_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// The run sleeps for a minute and then works for four seconds, however late it is woken.
func TestADeadlineCountsTheSleepAndNotTheDelay(t *testing.T) {
	for deadline, want := range map[string]event.Status{"30s": event.Failed, "63s": event.Failed, "66s": event.Completed} {
		for _, late := range []time.Duration{0, 5 * time.Second, time.Hour} {
			synctest.Test(t, func(t *testing.T) {
				p := must(compiler.CompileSource("nap.graph.yaml", fmt.Appendf(nil, `
name: nap
limits: {deadline: %s}
start: nap
nodes:
  nap: {wait: 1m, next: work}
  work: {wait: 4s, next: end}
`, deadline)).Plan())
				ctx, engine := t.Context(), runtime.New(runtime.Config{Store: store.NewMemory()})
				if run := must(engine.Run(ctx, p, runtime.Options{ID: "r", MaySleep: true})); run.Status != event.Running {
					t.Fatalf("the run is %s, and not asleep", run.Status)
				}
				time.Sleep(time.Until(must(engine.Row(ctx, "r")).Wakes) + late)
				run, _ := engine.TakeOver(ctx, must(engine.Row(ctx, "r")), runtime.ResumeOptions{})
				if run.Status != want || want == event.Failed && run.Error.Code != event.Deadline {
					t.Errorf("with a deadline of %s and %s late, the run is %s: %v", deadline, late, run.Status, run.Error)
				}
				if _, err := engine.Attempts(ctx, "r", "work"); err != nil {
					t.Errorf("its journal does not replay: %v", err)
				}
			})
		}
	}
}

func TestACleanShutdownDoesNotCountAsATakeover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := must(compiler.CompileSource("long.graph.yaml", []byte("name: long\nstart: a\nnodes: {a: {wait: 1h, next: end}}")).Plan())
		ctx, kept := t.Context(), store.NewMemory()
		shortLived := func() *runtime.Engine {
			engine := runtime.New(runtime.Config{Store: kept})
			time.AfterFunc(time.Second, func() { engine.HandOver(context.Background()) })
			return engine
		}
		must(shortLived().Run(ctx, p, runtime.Options{ID: "r"}))
		must(shortLived().TakeOver(ctx, must(kept.Get(ctx, "r")), runtime.ResumeOptions{}))
		if row := must(kept.Get(ctx, "r")); row.Status != event.Killed || row.Takeovers != 0 {
			t.Errorf("the row is %+v", row)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
