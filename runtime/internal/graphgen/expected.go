package graphgen

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Expected is what the reference interpreter makes of a graph.
type Expected struct {
	// State has the outputs, `failures` and `dead_letters`, or is nil if the run fails.
	State map[string]any
	// Has says what the run turned out to have, for a test to know that it covers them.
	Has map[string]bool

	// status is what `finally` reads, or "" without one.
	status string
	// written has what the nodes of `finally` add to `log`, sorted.
	written []string
	// cutShort says that `finally` runs out of steps. How far its other branches get is then a matter of timing.
	cutShort bool
}

// Interpret runs the reference interpreter.
func (g *Graph) Interpret() *Expected {
	r := &reference{graph: g}
	r.run()
	e := &Expected{State: r.reduce(r.history), Has: map[string]bool{
		"a failed run": r.failed, "a second pass": !r.failed && r.repeated, "nested loops": !r.failed && r.nested,
		"several heads": !r.failed && r.manyHeads, "one gap from two branches": !r.failed && r.sharedGap,
		"chains that meet": !r.failed && r.metChains,
	}}
	if r.failed {
		e.State = nil
	}
	if g.Finally != nil {
		e.addFinally(r)
	}
	return e
}

func (e *Expected) addFinally(rest *reference) {
	e.Has["a race won"], e.Has["a race lost"] = !rest.failed && rest.wonRace, !rest.failed && rest.lostRace
	if e.status = "failed"; rest.failed { // what its `finally` sees is a matter of timing
		return
	}
	gaps := len(e.State["dead_letters"].([]any))
	e.status = map[bool]string{true: "completed", false: "degraded"}[gaps == 0]
	r := &reference{graph: rest.graph.Finally, rest: rest.history, status: e.status}
	r.run()
	after := r.reduce(r.history)
	e.State["failures"], e.State["dead_letters"], e.cutShort = after["failures"], after["dead_letters"], r.failed
	for _, n := range r.graph.Nodes {
		if n.Resets {
			e.State["own_"+n.Name] = 7
		}
	}
	for _, entry := range after["log"].([]any)[len(e.State["log"].([]any)):] {
		e.written = append(e.written, entry.(string))
	}
	slices.Sort(e.written)
	e.Has["a gap in finally"], e.Has["a loop in finally"] = len(after["dead_letters"].([]any)) > gaps, r.repeated
}

// StateOf gives a run's outcome in the form of [Expected.State].
func StateOf(outcome *event.Outcome) (map[string]any, error) {
	if outcome.Status == event.Failed {
		if code := outcome.Error.Code; code != event.Unhandled && code != event.StepLimit {
			return nil, outcome.Error
		}
		return nil, nil
	}
	if want := map[bool]event.Status{true: event.Completed, false: event.Degraded}[len(outcome.DeadLetters) == 0]; outcome.Status != want {
		return nil, fmt.Errorf("the run is %s, want %s", outcome.Status, want)
	}
	state := maps.Clone(outcome.Outputs)
	for key, failures := range map[string][]event.Failure{"failures": outcome.Failures, "dead_letters": outcome.DeadLetters} {
		shown := []any{}
		for _, f := range failures {
			var index any
			if f.Index != nil {
				index = *f.Index
			}
			shown = append(shown, []any{f.Source, f.Node, string(f.Tier), f.Attempts, index})
		}
		state[key] = shown
	}
	return state, nil
}

// Check holds the whole journal of a run that has ended to the reference: its
// final state, and all that its last `finally` did.
func (e *Expected) Check(journal []event.Event) error {
	last := journal[len(journal)-1]
	if last.Type != event.RunFinished {
		return fmt.Errorf("the journal ends with %s", last.Type)
	}
	got, err := StateOf(last.Outcome)
	if err != nil {
		return err
	}
	want := e.State
	if e.cutShort {
		if !slices.ContainsFunc(last.Outcome.DeadLetters, func(f event.Failure) bool { return f.Source == "finally" }) {
			return errors.New("`finally` ran out of steps, and left no dead letter")
		}
		want = maps.Clone(want)
		want["failures"], want["dead_letters"] = got["failures"], got["dead_letters"]
	}
	if jsonvalue.Text(want) != jsonvalue.Text(got) {
		return fmt.Errorf("the state is\n%s\nand that of the reference\n%s", jsonvalue.Text(got), jsonvalue.Text(want))
	}
	if e.status == "" {
		return nil
	}
	return e.checkFinally(journal)
}

func (e *Expected) checkFinally(journal []event.Event) error {
	var status string
	var written []string
	finished := false
	for _, ev := range journal {
		switch {
		case ev.Type == event.FinallyStarted:
			status, written, finished = ev.Label, nil, false
		case ev.Type == event.FinallyFinished:
			finished = true
		case ev.Type == event.NodeStarted && (finished || status != "") && strings.HasPrefix(ev.Node, "n"):
			status, finished = "", false // the rest has gone on
		case ev.Writes != nil:
			written = append(written, ev.Writes["log"].([]any)[0].(string))
		}
	}
	slices.Sort(written)
	switch {
	case status != e.status || !finished:
		return fmt.Errorf("`finally` is lost: it started with the status %q (want %q), and finished: %t", status, e.status, finished)
	case e.State != nil && !e.cutShort && !slices.Equal(written, e.written):
		return fmt.Errorf("`finally` wrote %v, and in the reference %v", written, e.written)
	}
	return nil
}
