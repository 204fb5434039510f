package runtime_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
)

// withChild compiles a graph that may include child.graph.yaml.
func withChild(t *testing.T, parent, child string) *plan.Plan {
	t.Helper()
	result, err := compiler.CompileFS(fstest.MapFS{
		"main.graph.yaml":  {Data: []byte("name: test\n" + parent)},
		"child.graph.yaml": {Data: []byte("name: child\n" + child)},
	}, "main.graph.yaml")
	if err != nil {
		t.Fatal(err)
	}
	p, err := result.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestForeachResumesOnlyTheItemsThatFailed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("b", "d")
		w.run(compile(t, `
state: {done: {type: array, reducer: append}}
start: each
nodes:
  each: {foreach: '["a", "b", "c", "d"]', concurrency: 2, `+ask("${{ item }}", "")+`, set: {done: ["${{ index }}:${{ len(state.done) }}"]}, next: end}`),
			`{"error": {"node": "each", "cause": {"item": "b"}}, "failures": [{"index": 1}, {"index": 3}]}`)
		w.called("a b c d") // every item settles
		w.setDown()
		w.resume(nil, `{"failures": [], "outputs": {"done": ["0:0", "1:0", "2:0", "3:0"]}}`)
		w.called("b d")
	})
}

func TestForeachFallsBackOnceWithItsFailedItems(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("b", "c", "spare c")
		w.run(compile(t, `
start: each
nodes:
  each: {foreach: '["a", "b", "c"]', `+ask("${{ item }}", "")+`, next: end, fallback: spare}
  spare: {foreach: error.items, `+ask("spare ${{ item }}", "")+`, next: end, fallback: dead_letter}`),
			`{"dead_letters": [{"source": "each", "node": "spare", "item": "c"}]}`)
		w.called("a b c spare b spare c")
	})
}

func TestForeachConcurrency(t *testing.T) {
	inWorld(t, func(w *world) {
		began := time.Now()
		w.run(compile(t, "start: each\nnodes:\n  each: {foreach: 1..17, wait: 1s, next: end}"), `{"status": "completed"}`)
		if took := time.Since(began); took != 3*time.Second {
			w.Fatalf("17 waits of 1s, 8 at once, took %s of virtual time", took)
		}
	})
}

var childOfTwo = `
inputs: {name: string}
state: {private: {type: string, default: hidden}}
start: first
nodes:
  first: {` + ask("first ${{ inputs.name }}", "") + `, next: extra}
  extra: {` + ask("extra", "") + `, next: second, fallback: dead_letter}
  second: {` + ask("second", "") + `, next: end}
outputs: {greeting: "hello ${{ inputs.name }}"}`

func parentWith(more string) string {
	return `
state: {got: {type: any, default: null}}
start: sub
nodes:
  sub: {graph: {file: child.graph.yaml, inputs: {name: x}}, set: {got: "${{ result }}"}, next: end, ` + more + "}"
}

func TestASubgraphGoesOnWhereItFailed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("extra", "second")
		w.run(withChild(t, parentWith("retry: {max_attempts: 2, errors: [subgraph]}"), childOfTwo), `{"status": "failed",
			"failures": [{"node": "sub/extra"}, {"node": "sub/second"}, {"node": "sub", "code": "subgraph", "attempts": 2}],
			"dead_letters": [{"source": "sub/extra", "node": "sub/extra"}]}`)
		w.called("extra first x second second")
		w.setDown("extra")
		w.resume(nil, `{"status": "degraded", "outputs": {"got": {"greeting": "hello x"}}, "failures": [{"node": "sub/extra"}]}`)
		w.called("second")
		w.setDown()
		w.repair(`{"status": "completed", "failures": []}`)
		w.called("extra")
	})
}

func TestRepairOfASubgraphThatDeadLettered(t *testing.T) {
	for _, fault := range []string{"second", "second hangs"} {
		inWorld(t, func(w *world) {
			w.setDown(fault)
			night := w.run(withChild(t, parentWith("timeout: 5s, fallback: dead_letter"), childOfTwo), `{"dead_letters": [{"node": "sub"}]}`)
			w.called("extra first x second")
			w.setDown(fault)
			if again := w.repair(`{"status": "degraded"}`); !again.DeadLetters[0].At.Equal(night.DeadLetters[0].At) {
				w.Fatal("the dead letter did not keep its time")
			}
			w.called("second")
			w.setDown()
			w.repair(`{"status": "completed", "failures": []}`)
			w.called("second")
		})
	}
}

func TestPausingInsideSubgraphs(t *testing.T) {
	inWorld(t, func(w *world) {
		run := w.run(withChild(t, `
state: {answers: {type: array, reducer: append}}
start: sub
nodes:
  sub: {foreach: 1..2, graph: {file: child.graph.yaml}, timeout: 1m, set: {answers: ["${{ result.answer }}"]}, next: end}`, `
state: {answer: any}
start: ask
nodes:
  ask: {interrupt: {message: Well?}, set: {answer: "${{ result }}"}, next: end}`), `{"status": "paused", "interrupts": [{"node": "sub/ask"}, {"node": "sub/ask"}]}`)
		time.Sleep(time.Hour) // time spent paused does not count
		w.resume(&runtime.Answer{Interrupt: run.Interrupts[1].ID, Value: "second"}, `{"status": "paused"}`)
		w.resume(&runtime.Answer{Value: "first"}, `{"status": "completed", "outputs": {"answers": ["first", "second"]}}`)
	})
}

func TestSubgraphsTakeNoSlot(t *testing.T) {
	inWorld(t, func(w *world) {
		w.run(withChild(t, `
limits: {concurrency: 2}
start: sub
nodes:
  sub: {foreach: 1..200, concurrency: 200, graph: {file: child.graph.yaml, inputs: {name: "n${{ item }}"}}, next: end}`,
			"limits: {concurrency: 1}\n"+strings.Replace(childOfTwo, "start: first", "start: [first, second]", 1)), `{"status": "completed"}`)
		if len(w.calls) != 600 {
			w.Fatalf("%d calls, want 600", len(w.calls))
		}
		w.distinctKeys("second", 200)
	})
}

func TestASubgraphHasItsOwnLimits(t *testing.T) {
	for limit, node := range map[string]string{
		"deadline: 1s": "{wait: 1h, next: end}",
		"max_steps: 3": "{set: {n: 1}, next: [{when: state.n < 9, to: a}, {else: end}]}",
	} {
		inWorld(t, func(w *world) {
			child := fmt.Sprintf("inputs: {name: string}\nlimits: {%s}\nstate: {n: {type: integer, reducer: sum}}\nstart: a\nnodes:\n  a: %s", limit, node)
			w.run(withChild(t, parentWith("fallback: dead_letter"), child), `{"status": "degraded", "dead_letters": [{"node": "sub", "code": "subgraph"}]}`)
		})
	}
}
