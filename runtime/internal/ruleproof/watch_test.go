package ruleproof

import (
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// A watcher reads from the events of one run which actors act and succeed, and when.
type watcher struct {
	*exploration
	now       int
	visits    map[int]*visit
	passes    map[loopIn]pass
	successes []success
}

type visit struct {
	*actor
	// caller is the visit that runs its subgraph, or calls it as a tool. It is nil in the main graph.
	caller                  *visit
	acted, failed, finished bool
}

type loopIn struct {
	caller *visit
	loop   int
}

type pass struct{ number, began int }

type success struct {
	*visit
	at    int
	later uint64
}

func newWatcher(x *exploration) *watcher {
	return &watcher{exploration: x, visits: map[int]*visit{}, passes: map[loopIn]pass{}}
}

func (w *watcher) read(commands *sched.Commands) {
	for i := range commands.Events {
		w.now++
		switch e := &commands.Events[i]; {
		case e.Type == event.NodeStarted:
			next := &commands.Events[min(i+1, len(commands.Events)-1)]
			w.nodeStarted(e, !e.Skipped && (next.Type != event.NodeFailed || !strings.HasPrefix(next.Failure.Message, "in `if`")))
		case e.Type == event.AttemptStarted, e.Type == event.ToolStarted, e.Type == event.ItemFinished:
			w.acts(w.visitOf(e))
		case e.Type == event.AttemptSucceeded && w.visitOf(e).kind <= plainNode && !w.visitOf(e).hasItems: // its `next` may still fail
			w.succeeds(w.visitOf(e))
		case e.Type == event.ToolFinished && e.Fault == nil:
			w.succeeds(w.visitOf(e))
		case e.Type == event.FellBack:
			w.visits[e.Visit].failed = true
		case e.Type == event.NodeFinished && w.visits[e.Visit].acted && !w.visits[e.Visit].failed:
			w.succeeds(w.visits[e.Visit])
		}
	}
	for _, a := range commands.Start {
		holds, isCall := a.Request.Value.(map[string]any)["holds"].([]any)
		if !isCall {
			continue
		}
		acting := w.actorAt(a.Node)
		if a.Label != "" {
			acting = w.byName["tool"]
		}
		acting.sawTruth = true
		for i, holds := range holds {
			if holds != true {
				acting.untrue |= 1 << i
			}
		}
	}
}

// visitOf gives the node's visit, or that of its tool, which has the same number with a minus.
func (w *watcher) visitOf(e *event.Event) *visit {
	if e.Call == 0 {
		return w.visits[e.Visit]
	}
	if w.visits[-e.Visit] == nil {
		w.visits[-e.Visit] = &visit{actor: w.byName["tool"], caller: w.visits[e.Visit]}
	}
	return w.visits[-e.Visit]
}

func (w *watcher) nodeStarted(e *event.Event, proceeds bool) {
	v := &visit{actor: w.actorAt(e.Node), caller: w.visits[e.Parent]}
	if w.visits[e.Visit] = v; v.caller != nil {
		w.acts(w.visitOf(&event.Event{Visit: e.Parent, Call: e.Call}))
	}
	if last := len(v.loops) - 1; v.heads {
		own := loopIn{v.caller, v.loops[last]}
		if known := w.passes[own]; known.number != e.Pass || last > 0 && known.began < w.passes[loopIn{v.caller, v.loops[last-1]}].began {
			w.passes[own] = pass{e.Pass, w.now}
		}
	}
	if v.kind == graphNode && !v.hasItems && proceeds {
		w.acts(v)
	}
}

func (w *watcher) acts(v *visit) {
	if v.acted {
		return
	}
	v.acted = true
	var earlier uint64
	for i, s := range w.successes {
		if w.successes[i].later |= v.bit; w.inSamePass(s, v) {
			earlier |= s.bit
		}
	}
	v.earlier[earlier] = true
}

func (w *watcher) succeeds(v *visit) {
	if !v.finished {
		v.finished, w.successes = true, append(w.successes, success{visit: v, at: w.now})
	}
}

// inSamePass reports whether a success lies in the current pass of every loop around both it and a visit.
func (w *watcher) inSamePass(s success, v *visit) bool {
	a, b := s.visit, v
	if a.caller != b.caller && a.caller != nil {
		a = a.caller
	}
	if a.caller != b.caller {
		b = b.caller
	}
	for i := range min(len(a.loops), len(b.loops)) {
		if a.loops[i] == b.loops[i] && s.at < w.passes[loopIn{a.caller, a.loops[i]}].began {
			return false
		}
	}
	return true
}

func (w *watcher) conclude() {
	for _, s := range w.successes {
		s.actor.later[s.later] = true
	}
}
