package runtime_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

var summaryStore = flag.String("summary-store", "", "a `file` in which BenchmarkSummary keeps its runs for the next time")

func benchStore(b *testing.B, path string) store.Store {
	if path == "" {
		path = filepath.Join(b.TempDir(), "runs.db")
	}
	s, err := sqlite.Open(b.Context(), path)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = s.Close() })
	return s
}

// BenchmarkSummary sums up 50,000 runs of three steps. One in fifty has a dead letter.
func BenchmarkSummary(b *testing.B) {
	const runs, clients = 50_000, 100
	engine := runtime.New(runtime.Config{Store: benchStore(b, *summaryStore), Funcs: map[string]runtime.Func{
		"step": func(_ context.Context, with object) (any, error) {
			if with["n"].(int)%50 == 1 && with["last"] == true {
				return nil, errors.New("it is down")
			}
			return object{"ok": true, "n": with["n"]}, nil
		},
	}})
	p := compile(b, `
inputs: {n: integer}
state: {last: object}
start: a
nodes:
  a: {call: {func: step, with: {n: "${{ inputs.n }}"}}, set: {last: "${{ result }}"}, next: b}
  b: {call: {func: step, with: {n: "${{ inputs.n }}"}}, set: {last: "${{ result }}"}, next: c}
  c: {call: {func: step, with: {n: "${{ inputs.n }}", last: true}}, fallback: dead_letter, next: end}`)
	if _, err := engine.Row(b.Context(), "r0"); err != nil {
		var filling sync.WaitGroup
		for client := range clients {
			filling.Go(func() {
				for n := client; n < runs; n += clients {
					_, _ = engine.Run(b.Context(), p, runtime.Options{ID: fmt.Sprint("r", n), Inputs: object{"n": n}}) // the summary tells
				}
			})
		}
		filling.Wait()
	}
	for b.Loop() {
		s, err := engine.Summary(b.Context(), time.Time{})
		if err != nil || s.Ran["test"][event.Completed] != runs-runs/50 || len(s.Open) != runs/50 || s.Flaky[0].Attempts != runs {
			b.Fatal(err, s.Ran)
		}
	}
}

const chatting = `
limits: {max_steps: 0}
state: {transcript: {type: array, reducer: append}}
start: ask
nodes:
  ask:
    interrupt: {message: Your turn, data: "${{ state.transcript }}"}
    set: {transcript: [{role: user, content: "${{ result }}"}]}
    next: [{when: "len(state.transcript) > 10000", to: end}, {else: ask}]`

// BenchmarkAnswer answers a run that shows its whole transcript at each turn. A turn adds 1 KB.
func BenchmarkAnswer(b *testing.B) {
	engine := runtime.New(runtime.Config{Store: benchStore(b, "")})
	_, _ = engine.Run(b.Context(), compile(b, chatting), runtime.Options{ID: "r"}) // the first answer tells
	random, turn := rand.New(rand.NewPCG(1, 2)), 0
	answer := func(b *testing.B) {
		text := lines(115, func(int) string { return fmt.Sprintf("word%d ", random.IntN(5000)) })
		if _, err := engine.Resume(b.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: text}}); err != nil {
			b.Fatal(err)
		}
		turn++
	}
	for _, at := range []int{40, 160, 320} {
		b.Run(fmt.Sprint("turn=", at), func(b *testing.B) {
			for turn < at {
				answer(b)
			}
			for b.Loop() { // each is a turn, so give -benchtime 5x
				answer(b)
			}
		})
	}
}

// BenchmarkGoOn resumes a run whose plan has 200 nodes, and that has done little.
func BenchmarkGoOn(b *testing.B) {
	engine := runtime.New(runtime.Config{Store: store.NewMemory(), Funcs: commonFuncs})
	p := compile(b, benchState+"start: ask\nnodes:\n  ask: {interrupt: {message: More}, next: [{when: state.n > 0, to: n0}, {else: end}], set: {n: 0}}\n"+
		lines(200, func(i int) string { return fmt.Sprintf("  n%d: {%s, next: n%d}\n", i, benchWork, i+1) })+"  n200: {next: end}\n")
	for b.Loop() {
		run, _ := engine.Run(b.Context(), p, runtime.Options{}) // the resume tells
		if _, err := engine.Resume(b.Context(), run.ID, runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}}); err != nil {
			b.Fatal(err)
		}
	}
}
