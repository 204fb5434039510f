package sched

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// question is the `interrupt` action. It does not keep its frame busy, so the
// run pauses once nothing else is left.
type question struct {
	activity
	order
	request expression.Prepared
	rules   answerRules
	asked   event.Interrupt
	seq     int64 // of the event that asked it
	open    bool
	expiry  timer // zero without a timeout
	past    *callRecall
}

// answerRules are the schema of a question's answer. They are zero if any answer will do.
type answerRules struct {
	source   map[string]any
	compiled *schema.Schema
}

func (n *node) answerRules() answerRules { return answerRules{n.Returns, n.returns} }

// check returns an answer to a question of n as the run will have it.
func (r answerRules) check(n *node, answer any) (any, error) {
	answer, err := jsonvalue.From(answer)
	if err == nil {
		answer, err = n.admitted(answer)
	}
	if err == nil {
		err = r.compiled.Validate(answer)
	}
	return answer, err
}

func (q *question) addEntries(*state.Record) {}

func (q *question) cancel(m *Machine) {
	q.cancelled = true
	q.withdraw(m)
}

func (q *question) start(m *Machine) {
	j := q.job
	request, seen := q.identity(m)
	q.past = m.memo.recall(j, q.part, request, seen)
	if o, ok := q.past.reuse(m, j, q.label); ok {
		q.end(m, o)
		return
	}
	if m.rerun != nil && q.takesEarlier(m) {
		return
	}
	m.counts.questions++
	args, _ := q.request.Value.(map[string]any)
	path := q.path()
	q.asked = event.Interrupt{ID: fmt.Sprintf("%s-%d", path, m.counts.questions), Node: path, Data: args["data"]}
	_, q.asked.Approval = q.owner.(approval)
	if message := args["message"]; message != nil {
		q.asked.Message = jsonvalue.Text(message)
	}
	if q.timeout > 0 {
		q.expiry.due = m.now.Add(time.Duration(q.timeout))
	}
	q.open = true
	m.questions = append(m.questions, q)
	e, asked := q.emit(m, event.Interrupted), q.asked
	e.Interrupt, e.Until, q.seq = &asked, q.expiry.due, m.seq
	if m.observer != nil {
		m.observe(&q.order, Request{ID: asked.ID, Kind: plan.Interrupt, Value: q.request.Value})
	}
	q.run(m)
}

// run watches the timeout, which goes on counting while the run is paused.
func (q *question) run(m *Machine) {
	f := q.frame()
	if !q.open || q.expiry.due.IsZero() || f.suspends(q) {
		return
	}
	if q.expired(m.now) {
		q.expire(m)
		return
	}
	f.track(q)
	m.setTimer(&q.expiry, q)
}

func (q *question) halt(m *Machine, suspended bool) {
	if suspended {
		m.clearTimer(&q.expiry)
		q.frame().untrack(q)
		q.frame().suspends(q)
	}
}

func (q *question) expired(now time.Time) bool {
	return !q.expiry.due.IsZero() && !now.Before(q.expiry.due)
}

func (q *question) expire(m *Machine) {
	message := fmt.Sprintf("no answer within %s", q.timeout)
	q.settleTickets(m, false)
	q.close(m, outcome{fault: &event.Fault{Code: event.Timeout, Message: message}, attempts: 1, at: m.now})
}

// withdraw takes the question off the list of those that can be answered.
func (q *question) withdraw(m *Machine) {
	q.open = false
	m.questions = slices.DeleteFunc(m.questions, func(other *question) bool { return other == q })
	m.clearTimer(&q.expiry)
	q.frame().untrack(q)
}

func (q *question) close(m *Machine, o outcome) {
	f := q.frame()
	q.withdraw(m)
	f.hold()
	q.end(m, q.past.record(o))
	f.release(m)
}

// openQuestions leaves out those of a subgraph that has failed, and those that a new walk will ask again.
func (m *Machine) openQuestions() []*question {
	if m.root.ending.underWay() || m.root.undone() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.questions), func(q *question) bool {
		for f := q.frame(); f.parent != nil; f = f.parent {
			if f.halted() {
				return true
			}
		}
		return false
	})
}

// Questions counts those that are open.
func (m *Machine) Questions() int {
	if len(m.questions) == 0 {
		return 0
	}
	return len(m.openQuestions())
}

// NextExpiry is when the first open question times out, or zero.
func (m *Machine) NextExpiry() time.Time {
	var first time.Time
	for _, q := range m.openQuestions() {
		if due := q.expiry.due; !due.IsZero() && (first.IsZero() || due.Before(first)) {
			first = due
		}
	}
	return first
}

// CheckAnswer returns the Answered input for a question, or says why the answer
// cannot be taken. The id may be empty if there is only one question, and may be
// a node's name if that node has only one.
func (m *Machine) CheckAnswer(id string, answer any) (*event.Event, *event.Error) {
	refuse := func(format string, args ...any) (*event.Event, *event.Error) {
		return nil, &event.Error{Code: event.InvalidInput, Message: fmt.Sprintf(format, args...)}
	}
	var ids []string
	var matches []*question
	for _, q := range m.openQuestions() {
		ids = append(ids, q.asked.ID)
		if id == "" || id == q.asked.ID || id == q.asked.Node {
			matches = append(matches, q)
		}
	}
	switch {
	case len(ids) == 0 && m.root.undone():
		return refuse("`finally` has undone some of the run's work: resume it without an answer, and it asks again")
	case len(ids) == 0:
		return refuse("the run waits for no answer")
	case len(matches) == 0:
		return refuse("the run has no open question `%s`; it has %s", id, strings.Join(ids, ", "))
	case len(matches) > 1:
		return refuse("the run has several open questions, so say which one this answers: %s", strings.Join(ids, ", "))
	}
	q := matches[0]
	answer, err := q.rules.check(q.job.visit.node, answer)
	if err != nil {
		_, refusal := refuse("the answer to `%s` does not match its `returns`: %v", q.asked.Node, err)
		if q.asked.Approval {
			_, refusal = refuse("`%s` waits for an approval, so answer true, false, or {\"approved\": false, \"note\": \"why\"}", q.asked.Node)
		}
		refusal.Node = q.asked.Node
		return nil, refusal
	}
	return &event.Event{Type: event.Answered, Interrupt: &event.Interrupt{ID: q.asked.ID}, Result: answer}, nil
}

func (m *Machine) answer(input *event.Event) {
	at := slices.IndexFunc(m.questions, func(q *question) bool { return q.asked.ID == input.Interrupt.ID })
	if at < 0 {
		return
	}
	q := m.questions[at]
	e := q.emit(m, event.Answered)
	e.Interrupt, e.Result, e.Via = &event.Interrupt{ID: q.asked.ID, Node: q.asked.Node, Approval: q.asked.Approval}, input.Result, input.Via
	if q.expired(m.now) && input.Via == "" { // a letter counts from when it was written
		q.expire(m)
		return
	}
	q.settleTickets(m, true)
	o := outcome{result: input.Result, attempts: 1, at: m.now}
	q.owner.judge(&o)
	q.close(m, o)
}
