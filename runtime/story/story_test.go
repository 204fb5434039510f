package story_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/story"
)

// told is a run on a virtual clock. Its function `work` takes `seconds`, and fails if that number is down.
type told struct {
	*testing.T
	engine *runtime.Engine
	down   []int
}

func work(seconds string) string {
	return `call: {func: work, with: {seconds: "${{ ` + seconds + ` }}"}}`
}

// tell starts a graph at its node `a`. Its child starts at `x`, and has the input `n`.
func tell(t *testing.T, nodes, child string, down []int, test func(r *told)) {
	t.Helper()
	result, err := compiler.CompileFS(fstest.MapFS{
		"main.yaml":  {Data: []byte("{name: main, start: a, nodes: {" + nodes + "}}")},
		"child.yaml": {Data: []byte("{name: child, inputs: {n: integer}, start: x, nodes: {" + child + "}}")},
	}, "main.yaml")
	if err != nil {
		t.Fatal(err)
	}
	p, err := result.Plan()
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		r := &told{T: t, down: down}
		r.engine = runtime.New(runtime.Config{Store: store.NewMemory(), Funcs: map[string]runtime.Func{
			"work": func(ctx context.Context, with map[string]any) (any, error) {
				seconds := with["seconds"].(int)
				select {
				case <-ctx.Done():
					return nil, ctx.Err()
				case <-time.After(time.Duration(seconds) * time.Second):
				}
				if slices.Contains(r.down, seconds) {
					return nil, errors.New("down")
				}
				return seconds, nil
			},
		}})
		_, _ = r.engine.Run(t.Context(), p, runtime.Options{ID: "r"}) // the story tells
		test(r)
	})
}

func (r *told) history(id string) []event.Event {
	events, err := r.engine.History(r.Context(), id, 0)
	if err != nil {
		r.Fatal(err)
	}
	return events
}

// want checks each node of the latest walk, as "name state runs/attempts/faults time".
func (r *told) want(events []event.Event, want ...string) *story.Walk {
	r.Helper()
	walks := story.Tell(events)
	var got []string
	for _, n := range walks[len(walks)-1].Nodes {
		got = append(got, fmt.Sprintf("%s %s %d/%d/%d %s", n.Name, n.State, n.Runs, n.Attempts, n.Faults, n.Took))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("(-want +got):\n%s", diff)
	}
	return walks[len(walks)-1]
}

const eachChild = `a: {foreach: "[1, 2, 3]", graph: {file: child.yaml, inputs: {n: "${{ item }}"}}, next: end`

func TestTellHowEachNodeWasLeft(t *testing.T) {
	for name, c := range map[string]struct {
		nodes, child string
		down         []int
		want         []string
	}{
		"a chain with a retry": {
			nodes: `a: {` + work("1") + `, retry: {max_attempts: 2, jitter: false, errors: [failed]}, next: end, fallback: b}, b: {` + work("2") + `, next: end, fallback: dead_letter}`,
			down:  []int{1, 2}, want: []string{"a fell back 1/2/2 3s", "b dead letter 1/1/1 2s"},
		},
		"runs that overlap count their time once": {
			nodes: eachChild + "}", child: `x: {` + work("inputs.n") + `, next: end}`,
			want: []string{"a succeeded 1/0/0 3s", "a/x succeeded 3/3/0 3s"},
		},
		"a later success hides no failure": {
			nodes: eachChild + ", fallback: b}, b: {" + work("9") + ", next: end}", child: `x: {` + work("inputs.n") + `, next: end}`,
			down: []int{1}, want: []string{"a fell back 1/0/0 3s", "a/x failed 3/3/1 3s", "b succeeded 1/1/0 9s"},
		},
		"an early item fails the run": {
			nodes: `a: {foreach: "[1, 2]", concurrency: 1, ` + work("item") + `, next: end}`,
			down:  []int{1}, want: []string{"a failed 1/2/1 3s"},
		},
		"a condition fails the run": {
			nodes: `a: {` + work("1") + `, next: [{when: result, to: end}, {else: b}]}, b: {next: end}`,
			want:  []string{"a failed 1/1/0 1s"},
		},
		"a subgraph times out": {
			nodes: `a: {graph: {file: child.yaml, inputs: {n: 60}}, timeout: 2s, next: end, fallback: b}, b: {` + work("9") + `, next: end}`,
			child: `x: {` + work("inputs.n") + `, next: end}`,
			want:  []string{"a fell back 1/0/0 2s", "a/x cut off 1/0/0 2s", "b succeeded 1/1/0 9s"},
		},
		"one item of three asks": {
			nodes: eachChild + "}", child: `x: {` + work("inputs.n") + `, next: q}, q: {if: inputs.n == 1, interrupt: {message: Go}, next: end}`,
			want: []string{"a waiting 1/0/0 3s", "a/x succeeded 3/3/0 3s", "a/q waiting 3/0/0 2s"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, c.nodes, c.child, c.down, func(r *told) { r.want(r.history("r"), c.want...) })
		})
	}
}

func TestTellARunUnderWay(t *testing.T) {
	tell(t, eachChild+"}", `x: {`+work("inputs.n")+`, next: end}`, nil, func(r *told) {
		events := r.history("r")
		first := slices.IndexFunc(events, func(e event.Event) bool { return e.Type == event.ItemFinished })
		if walk := r.want(events[:first+1], "a running 1/0/0 1s", "a/x running 3/1/0 1s"); walk.Outcome != nil {
			t.Errorf("it has the outcome %+v", walk.Outcome)
		}
	})
	if walks := story.Tell(nil); walks != nil {
		t.Errorf("no events make the walks %v", walks)
	}
}

func TestTellLeavesOutTheTimeBeforeAResumeOrFork(t *testing.T) {
	tell(t, `a: {`+work("2")+`, next: end}`, "", []int{2}, func(r *told) {
		time.Sleep(time.Hour)
		r.down = nil
		_, _ = r.engine.Resume(r.Context(), "r", runtime.ResumeOptions{})
		if walk := r.want(r.history("r"), "a succeeded 1/2/1 4s"); walk.Resumes != 1 {
			t.Errorf("it was resumed %d times", walk.Resumes)
		}
		_, _ = r.engine.Fork(r.Context(), "r", 1, "copy")
		if walk := r.want(r.history("copy"), "a cut off 1/0/0 0s"); walk.ForkedFrom != "r" {
			t.Errorf("it was forked from %q", walk.ForkedFrom)
		}
	})
}

func TestTellLeavesOutAPause(t *testing.T) {
	tell(t, eachChild+"}", `x: {`+work("inputs.n")+`, next: q}, q: {if: inputs.n == 1, interrupt: {message: Go}, next: end}`, nil, func(r *told) {
		time.Sleep(time.Hour)
		_, _ = r.engine.Resume(r.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
		r.want(r.history("r"), "a succeeded 1/0/0 3s", "a/x succeeded 3/3/0 3s", "a/q succeeded 3/0/0 2s")
	})
}

func TestTellWhatEachRepairHealed(t *testing.T) {
	nodes := `a: {` + work("1") + `, next: b, fallback: dead_letter}, b: {` + work("2") + `, next: c, fallback: dead_letter},
		c: {call: {func: work, with: {seconds: 3, gaps: "${{ len(state.dead_letters) }}"}}, next: end, fallback: dead_letter}`
	tell(t, nodes, "", []int{1, 2}, func(r *told) {
		repair := func(down ...int) {
			r.down = down
			_, _ = r.engine.Repair(r.Context(), "r", runtime.ResumeOptions{})
		}
		repair(1, 2)
		repair(1)
		repair(3) // which had succeeded, so this repair fails and heals nothing yet
		r.want(r.history("r"), "a succeeded 1/1/0 1s", "b succeeded 1/0/0 0s", "c failed 1/1/1 3s")
		repair()
		var healed []string
		for _, walk := range story.Tell(r.history("r")) {
			healed = append(healed, strings.Join(walk.Healed, ","))
		}
		if want := []string{"", "", "b", "", "a"}; !slices.Equal(healed, want) {
			t.Errorf("healed %q, want %q", healed, want)
		}
	})
}
