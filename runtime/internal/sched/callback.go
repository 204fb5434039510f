package sched

// Each request that calls `callback("NODE")` has a ticket for NODE, named after
// its `node.key`. So a retry, a resume and a repair that changes nothing all come
// to the same ticket, and reading the journal brings every ticket back. The
// scheduler never sees a URL: the executor makes that from the ticket.

import (
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/callback"
	"github.com/graphc/graphc/runtime/internal/state"
)

// callbacks is zero until a request has a ticket.
type callbacks struct {
	tickets map[string]*callbackTicket
	targets map[spot]*target
	// What tells that a node has run anew.
	passes map[string]string // by caller
	keys   map[string]string // by request
}

// spot is an `interrupt` node in one visit of its graph.
type spot struct {
	frame *frame
	node  *node
}

func (q *question) spot() spot { return spot{q.frame(), q.job.visit.node} }

// target is a spot that has tickets.
type target struct {
	spot
	tickets  []*callbackTicket
	timedOut bool // its latest question
}

type callbackTicket struct {
	id     string
	target *target
	spent  bool // an answer has come since it was given out, by whatever way
	// The caller is a node, whatever the passes of the loops around it. Pass has
	// those too, request also its item and part, and key is the `node.key` of that.
	caller, pass, request, key string
}

// UsesCallback reports whether a run of the program may give out a URL.
func (p *Program) UsesCallback() bool {
	return slices.ContainsFunc(p.graphs, func(g *graph) bool { return g.UsesCallback() })
}

// giveTickets is for a call that starts, also if its outcome is then reused.
func (c *call) giveTickets(m *Machine) {
	names := c.request.Callbacks()
	if names == nil {
		return
	}
	all := &m.callbacks
	if all.tickets == nil {
		*all = callbacks{map[string]*callbackTicket{}, map[spot]*target{}, map[string]string{}, map[string]string{}}
	}
	j, f := c.job, c.frame()
	address, key, caller := j.address(), c.key(m), j.visit.node.Name
	for s := f.owner; s != nil; s = s.frame().owner {
		caller = s.job.visit.node.Name + "#" + s.job.identity + s.part + "/" + caller
	}
	pass, request := strings.TrimSuffix(address, "#"+j.identity), address+"\x00"+c.part
	all.passes[caller], all.keys[request] = pass, key
	for _, name := range names {
		at, id := spot{f, f.graph.nodes[name]}, callback.Ticket(key, name)
		if at.node == nil || at.node.kind() != plan.Interrupt { // the compiler refuses that
			continue
		}
		if all.targets[at] == nil {
			all.targets[at] = &target{spot: at}
		}
		if all.tickets[id] == nil {
			all.tickets[id] = &callbackTicket{id: id, caller: caller, pass: pass, request: request, key: key}
		}
		if t := all.tickets[id]; t.target != all.targets[at] {
			t.target = all.targets[at]
			t.target.tickets = append(t.target.tickets, t)
		}
	}
}

// currentTicket is nil if there is no such ticket, or if its node has run anew.
func (m *Machine) currentTicket(id string) *callbackTicket {
	t := m.callbacks.tickets[id]
	if t == nil || m.callbacks.passes[t.caller] != t.pass || m.callbacks.keys[t.request] != t.key {
		return nil
	}
	return t
}

// settleTickets notes how a question has closed.
func (q *question) settleTickets(m *Machine, answered bool) {
	if to := m.callbacks.targets[q.spot()]; to != nil {
		to.timedOut = !answered
		for _, t := range to.tickets {
			t.spent = t.spent || answered
		}
	}
}

// identity is what must be unchanged for a later walk to reuse the question's
// outcome. A person may have looked at the whole state. Whoever has a URL has seen
// only the request with it, and the question, and would not call again.
func (q *question) identity(m *Machine) (expression.Prepared, *state.Values) {
	if q.label != "" { // an approval is of one call, and shows nothing else
		return q.request, nil
	}
	to := m.callbacks.targets[q.spot()]
	if to == nil || m.memo == nil {
		return q.request, &q.job.scope.values
	}
	var ids []string
	for _, t := range to.tickets {
		ids = append(ids, t.id)
	}
	slices.Sort(ids)
	return q.request.With("tickets", expression.Prepared{Value: strings.Join(ids, " ")}), nil
}

func (s spot) hasForm() bool { return s.node.Action.Args["form"] == true }

// left reports whether the visit of the graph is over, with nothing for a repair to do.
func (s spot) left() bool {
	for f := s.frame; f.owner != nil; f = f.parent {
		if f.owner.cancelled {
			return true
		}
	}
	return s.frame.outputs != nil && len(s.frame.ledger().DeadLetters) == 0
}

// asksOnce reports whether the run goes on for good without the answer, once the question has timed out.
func (s spot) asksOnce() bool {
	n := s.node
	return n.level.parent == nil && n.fallback != nil && !slices.ContainsFunc(n.fallback.routes, func(r route) bool { return len(r.targets) == 0 })
}

// Callback is where a ticket stands.
type Callback struct {
	// Gone says that nothing will take its answer, and Answered that something has.
	Gone, Answered bool
	Open           *event.Interrupt // nil while the question is still to come
	Form           bool
	Returns        map[string]any
}

// Callback says what a ticket could do at a time.
func (m *Machine) Callback(id string, at time.Time) Callback {
	t := m.currentTicket(id)
	if t == nil {
		return Callback{Gone: true}
	}
	to, open := t.target, m.questionAt(t.target.spot)
	c := Callback{Form: to.hasForm(), Returns: rulesAt(to.spot, open).source}
	switch {
	case t.spent || m.hasLetter(to.spot, open):
		c.Answered = true
	case open != nil && !open.expired(at):
		c.Open = new(open.asked)
	default:
		c.Gone = to.left() || ((open != nil || to.timedOut) && to.asksOnce())
	}
	return c
}

// CheckCallback returns the letter for a ticket that is neither gone nor answered.
// Its error tells nothing of the run.
func (m *Machine) CheckCallback(id string, answer any, at time.Time) (*Letter, *event.Error) {
	to := m.currentTicket(id).target
	answer, err := rulesAt(to.spot, m.questionAt(to.spot)).check(to.node, answer)
	if err != nil {
		return nil, &event.Error{Code: event.InvalidInput, Message: "the answer does not fit: " + err.Error()}
	}
	return &Letter{Ticket: id, At: at, Value: answer}, nil
}

func (m *Machine) questionAt(at spot) *question {
	for _, q := range m.openQuestions() {
		if q.spot() == at {
			return q
		}
	}
	return nil
}

// rulesAt gives those of the open question at a spot, which may be nil, or of the next.
func rulesAt(at spot, open *question) answerRules {
	if open != nil {
		return open.rules
	}
	return at.node.answerRules()
}
