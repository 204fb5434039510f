package runtime

import (
	"context"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/story"
)

// tally is what a [Summary] needs of one run's journal.
type tally struct {
	row   *store.Run
	since time.Time
	whole bool // a scan has given it all the events
	err   *event.Error

	prospect Prospect // of a run that is open

	// Of the attempts since that time, apart from those that a fork has copied.
	inTime bool // one was, and so are all that follow
	nodes  []FlakyNode
	index  map[string]int // of nodes, once there are many
	usage  map[string]event.Usage

	ended   *event.Outcome // the latest, or nil
	wentOn  bool           // since then
	repairs *repairs       // nil until the first
}

// repairs follows the walks of a run from its first repair on.
type repairs struct {
	fold  story.Fold
	walks []*story.Walk // without those from before a fork
}

func (t *tally) add(o *journal.Outline) {
	t.wentOn = true
	switch {
	case o.Is(event.AttemptSucceeded), o.Is(event.AttemptFailed):
		t.addAttempt(o)
	case o.Is(event.RunForked):
		t.nodes, t.index, t.usage = nil, nil, nil
	case o.Is(event.RunFinished) && o.Seq == t.row.Seq && t.row.Status == event.Completed && t.repairs == nil:
		t.ended = nil // the usual end, of which there is nothing to tell
	case o.Is(event.RunFinished):
		t.ended, t.wentOn = o.Outcome(), false
	case o.Is(event.RepairStarted) && t.repairs == nil && t.ended != nil:
		t.repairs = new(repairs)
		t.repairs.fold.Add(&event.Event{Type: event.RunFinished, Outcome: t.ended})
	}
	if t.repairs != nil {
		t.repairs.add(o, t.ended)
	}
}

// add shows the fold only the events of the run as a whole. Any other moves its time on.
func (r *repairs) add(o *journal.Outline, ended *event.Outcome) {
	e := event.Event{Type: event.TimerFired, At: o.At()}
	for _, kind := range [...]event.Type{event.RepairStarted, event.RunResumed, event.RunFinished} {
		if o.Is(kind) {
			e.Type, e.Outcome = kind, ended
		}
	}
	switch walk := r.fold.Add(&e).Walk; {
	case o.Is(event.RunForked):
		r.walks = []*story.Walk{walk}
	case o.Is(event.RepairStarted):
		r.walks = slices.DeleteFunc(r.walks, func(w *story.Walk) bool { return w.Healed == nil })
		r.walks = append(r.walks, walk)
	}
}

func (t *tally) addAttempt(o *journal.Outline) {
	if t.inTime = t.inTime || !o.At().Before(t.since); !t.inTime {
		return
	}
	if usage := o.Usage(); usage != nil {
		if t.usage == nil {
			t.usage = map[string]event.Usage{}
		}
		t.usage[o.Label()] = t.usage[o.Label()].Plus(*usage)
	}
	n := t.node(o.Node())
	n.Attempts++
	if code, failed := o.FaultCode(); failed {
		n.Failed, n.Code, n.LatestAt = n.Failed+1, code, o.At()
	}
}

// node makes no map for a small run, since a summary may read very many.
func (t *tally) node(name string) *FlakyNode {
	const few = 16
	for i := range min(len(t.nodes), few) {
		if t.nodes[i].Node == name {
			return &t.nodes[i]
		}
	}
	at, known := t.index[name]
	if known {
		return &t.nodes[at]
	}
	if len(t.nodes) == few {
		t.index = map[string]int{}
	}
	if t.index != nil {
		t.index[name] = len(t.nodes)
	}
	if t.nodes == nil {
		t.nodes = make([]FlakyNode, 0, 4)
	}
	t.nodes = append(t.nodes, FlakyNode{Node: name})
	return &t.nodes[len(t.nodes)-1]
}

// outcome has, for a run that has gone on since it last ended, only the gaps of then.
func (t *tally) outcome() *event.Outcome {
	switch {
	case t.ended == nil:
		return &event.Outcome{}
	case t.wentOn:
		return &event.Outcome{DeadLetters: t.ended.DeadLetters}
	}
	return t.ended
}

func (t *tally) healed() (sources []string) {
	if t.repairs == nil {
		return nil
	}
	for _, w := range t.repairs.walks {
		if !w.Latest.Before(t.since) {
			sources = append(sources, w.Healed...)
		}
	}
	return sources
}

// tallies reads by itself each run that a scan has not read whole, and so finds the reason.
func (e *Engine) tallies(ctx context.Context, group store.Group, since time.Time) ([]tally, *event.Error) {
	tallies := make([]tally, len(group.Runs))
	for i := range tallies {
		tallies[i] = tally{row: &group.Runs[i], since: since}
	}
	if group.Scan != nil {
		scan(ctx, group, tallies)
	}
	for i := range tallies {
		t := &tallies[i]
		if !t.whole {
			*t = tally{row: t.row, since: since}
			t.err = e.journalOf(*t.row, 0).skim(ctx, t.add)
		}
		if t.err == nil && isOpen(*t.row) {
			t.prospect, t.err = e.prospect(ctx, *t.row)
		}
		if t.err != nil && !slices.Contains([]event.Code{event.CheckpointCorrupted, event.SchemaVersion, event.RunNotFound}, t.err.Code) {
			return nil, t.err
		}
	}
	return tallies, nil
}

func scan(ctx context.Context, group store.Group, tallies []tally) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var reader journal.Reader
	var t *tally
	_ = group.Scan(ctx, func(run int, record store.Record) { // after an error, the rest are not whole
		if t != &tallies[run] {
			t = &tallies[run]
			reader.Begin(t.row.ID, 0, t.row.Seq)
		}
		if t.err != nil {
			return
		}
		var outlines []journal.Outline
		outlines, t.err = reader.Outlines(record)
		for i := range outlines {
			t.add(&outlines[i])
		}
		t.whole = t.err == nil && record.Seq >= t.row.Seq
	})
}
