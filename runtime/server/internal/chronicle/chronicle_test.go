package chronicle

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/graphgen"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

var graphs = flag.Uint64("graphs", 40, "how many random graphs of each kind to run")

// journal is a run's events so far.
type journal []event.Event

func (j journal) Events(_ context.Context, _ string, after int64) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for _, e := range j[after:] {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// runAndRepair runs a plan. If that leaves dead letters, it repairs the run with the same function.
func runAndRepair(t *testing.T, p *plan.Plan, act runtime.Func) (events journal) {
	synctest.Test(t, func(t *testing.T) {
		engine := runtime.New(runtime.Config{Store: store.NewMemory(), Funcs: map[string]runtime.Func{"act": act}})
		if run, _ := engine.Run(t.Context(), p, runtime.Options{ID: "r"}); run.Status == event.Degraded {
			_, _ = engine.Repair(t.Context(), "r", runtime.ResumeOptions{}) // its journal says how it ended
		}
		var err error
		if events, err = engine.History(t.Context(), "r", 0); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute) // for the engine's timers
	})
	return events
}

func read(t *testing.T, p *plan.Plan, events journal) *Chronicle {
	program, failure := sched.Load(p)
	if failure != nil {
		t.Fatal(failure)
	}
	c := New(program, "r")
	if err := c.CatchUp(t.Context(), events); err != nil {
		t.Fatal(err)
	}
	return c
}

// wholePage has every step open.
func wholePage(c *Chronicle, killed bool) *Page {
	q := Query{Step: len(c.steps) - 1}
	for _, s := range c.steps {
		q.Open = append(q.Open, s.id)
	}
	return c.Page(q, killed, time.Unix(0, 0))
}

func showsRunning(page *Page) bool {
	text, _ := json.Marshal(page)
	return strings.Contains(string(text), `"state":"running"`)
}

func TestRandomRuns(t *testing.T) {
	located, repairs := 0, 0
	for seed := range *graphs {
		for _, draw := range []func(uint64) (*graphgen.Graph, *plan.Plan){graphgen.Compiled, graphgen.WithEndings} {
			_, p := draw(seed)
			events := runAndRepair(t, p, graphgen.Act)
			var following *Chronicle
			steps := 0
			for step := range sched.Steps(events.Events(t.Context(), "r", 0)) {
				soFar := events[:step[len(step)-1].Seq]
				if following == nil {
					following = read(t, p, soFar)
				} else if err := following.CatchUp(t.Context(), soFar); err != nil {
					t.Fatal(err)
				}
				if steps++; steps%7 != 0 && len(soFar) < len(events) {
					continue
				}
				if !reflect.DeepEqual(wholePage(following, false), wholePage(read(t, p, soFar), false)) {
					t.Fatalf("seed %d, event %d: a page that has followed the run differs from a new one", seed, len(soFar))
				}
				if showsRunning(wholePage(following, true)) {
					t.Fatalf("seed %d: something still runs after a kill at event %d", seed, len(soFar))
				}
			}
			if showsRunning(wholePage(following, false)) {
				t.Fatalf("seed %d: something still runs after the end", seed)
			}
			repairs += len(following.walks) - 1
			outcome := following.outcome
			for _, found := range append(following.locate(outcome.Failures, false), following.locate(outcome.DeadLetters, true)...) {
				if found.Node == "finally" { // which is no node
					continue
				}
				if found.moment == nil || found.moment.step.node != found.Node {
					t.Fatalf("seed %d: the failure %+v is not at its node", seed, found.Failure)
				}
				located++
			}
		}
	}
	if located == 0 || repairs == 0 {
		t.Fatalf("the runs had %d failures and %d repairs", located, repairs)
	}
}

// Items overtake each other, and all fail with the same message.
func TestAFailureLeadsToItsOwnItem(t *testing.T) {
	p, err := compiler.CompileFile("testdata/shelves.graph.yaml")
	if err != nil {
		t.Fatal(err)
	}
	shelves, err := p.Plan()
	if err != nil {
		t.Fatal(err)
	}
	events := runAndRepair(t, shelves, func(_ context.Context, with map[string]any) (any, error) {
		book := with["book"].(string)
		time.Sleep(time.Duration(10-len(book)) * time.Second)
		if strings.HasSuffix(book, "!") {
			return nil, errors.New("torn")
		}
		return "read", nil
	})
	c := read(t, shelves, events)
	requests := map[int]any{}
	note := func(a *sched.Attempt) { requests[a.ID] = a.Request.Value }
	if _, failure := sched.RestoreFrom(c.program, "r", sched.Steps(events.Events(t.Context(), "r", 0)), sched.RestoreOptions{OnAttempt: note}); failure != nil {
		t.Fatal(failure)
	}
	var places []string
	for _, gap := range wholePage(c, false).DeadLetters.Entries {
		panel := c.Page(Query{Step: *gap.Step}, false, time.Now()).Panel
		request := requests[panel.Moments.Entries[0].AttemptID]
		places = append(places, fmt.Sprintf("%s asked %v for %d ms", gap.Place, request, panel.Step.End-panel.Step.Start))
	}
	slices.Sort(places)
	want := []string{"shelves › low › books › dddd! asked map[book:dddd!] for 5000 ms", "shelves › top › books › bb! asked map[book:bb!] for 7000 ms"}
	if !slices.Equal(places, want) {
		t.Errorf("the dead letters are at %q, want %q", places, want)
	}
}

func TestItemsAreNamedByTheirValues(t *testing.T) {
	for _, each := range []struct {
		item       any
		name, rest string
	}{
		{"a.pdf", "a.pdf", ""},
		{int64(7), "7", ""},
		{"two\n lines", "two lines", "two\n lines"},
		{map[string]any{"id": int64(4), "title": "Dune"}, "Dune", `{"id":4,"title":"Dune"}`},
		{map[string]any{"name": nil, "id": int64(4)}, "4", `{"id":4,"name":null}`},
		{[]any{"x"}, `["x"]`, ""},
		{strings.Repeat("é", 2000), strings.Repeat("é", 60) + "…", strings.Repeat("é", 1000) + "…"},
	} {
		if name, rest := nameOf(each.item); name != each.name || rest != each.rest {
			t.Errorf("%v is named %q with %q, want %q with %q", each.item, name, rest, each.name, each.rest)
		}
	}
}
