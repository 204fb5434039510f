package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

var ctx = context.Background()

func compile(source string) *plan.Plan {
	return must(compiler.CompileSource("bench.graph.yaml", []byte(source)).Plan())
}

func resultOf(run *runtime.Run, err error) int { return must(run, err).Outputs["n"].(int) }

func inMemory(source string) sample {
	engine, p := runtime.New(runtime.Config{Funcs: funcs}), compile(source)
	return steadily(func() int { return resultOf(engine.Run(ctx, p, runtime.Options{})) })
}

// onSQLite gives an engine on the store in the working folder, and notes the store's size.
func onSQLite(work func(*runtime.Engine) sample) sample {
	db := must(sqlite.Open(ctx, "runs.db"))
	s := work(runtime.New(runtime.Config{Funcs: funcs, Store: db}))
	mustNot(db.Close())
	for _, file := range must(filepath.Glob("runs.db*")) {
		s.Bytes += float64(must(os.Stat(file)).Size())
	}
	return s
}

func once(work func() int) sample {
	began := time.Now()
	result := work()
	return sample{Millis: millisSince(began), Result: result}
}

func stored(source string) sample {
	p := compile(source)
	return onSQLite(func(engine *runtime.Engine) sample {
		return once(func() int { return resultOf(engine.Run(ctx, p, runtime.Options{})) })
	})
}

// atOnce serves, from this process, an address that answers no run until all are waiting.
func atOnce(size int) contender {
	return func(dir string) (sample, error) {
		var waiting atomic.Int64
		all := make(chan struct{})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if waiting.Add(1) == int64(size) {
				close(all)
			}
			select {
			case <-all:
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, "1")
			case <-r.Context().Done():
			}
		}))
		defer server.Close()
		return inWorker("at-once", size, server.URL)(dir)
	}
}

// runAtOnce counts the runs that the store has as completed.
func runAtOnce(size int, url string) sample {
	p := compile(counter + fmt.Sprintf("start: a\nnodes:\n  a: {http: {url: %q}, timeout: 1m, set: {n: '${{ result }}'}, next: end}\n", url))
	return onSQLite(func(engine *runtime.Engine) sample {
		return once(func() int {
			var runs sync.WaitGroup
			for range size {
				runs.Go(func() { resultOf(engine.Run(ctx, p, runtime.Options{})) })
			}
			runs.Wait()
			return len(must(engine.List(ctx, store.Filter{Statuses: []event.Status{event.Completed}})))
		})
	})
}

// resuming measures a new process that answers a run paused after a long loop.
func resuming(size int) contender {
	return func(dir string) (sample, error) {
		if _, err := inWorker("pause", size)(dir); err != nil {
			return sample{}, err
		}
		return inWorker("resume", size)(dir)
	}
}

func pauseAfterLoop(size int, _ string) sample {
	p := compile(loopTo(size, "ask") + "  ask: {interrupt: {message: Done?}, next: end}\n")
	return onSQLite(func(engine *runtime.Engine) sample {
		must(engine.Run(ctx, p, runtime.Options{ID: "long"}))
		return sample{}
	})
}

func resumePaused(int, string) sample {
	return onSQLite(func(engine *runtime.Engine) sample {
		return once(func() int {
			return resultOf(engine.Resume(ctx, "long", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}}))
		})
	})
}

func listRuns(size int, _ string) sample {
	const writers = 200
	p := compile(counter + "start: a\nnodes:\n  a: {set: {n: 1}, next: end}\n")
	return onSQLite(func(engine *runtime.Engine) sample {
		var runs sync.WaitGroup
		for range writers {
			runs.Go(func() {
				for range size / writers {
					resultOf(engine.Run(ctx, p, runtime.Options{}))
				}
			})
		}
		runs.Wait()
		return steadily(func() int { return len(must(engine.List(ctx, store.Filter{Limit: 50}))) })
	})
}
