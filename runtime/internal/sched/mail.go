package sched

// A run's mailbox is no part of its journal. The machine is shown the letters,
// and says which of them answers a question that is open now. The driver sends
// that as an input like any other. No letter is used twice, though each process
// is shown them all: its question has then closed, or its ticket is spent.

import (
	"fmt"
	"slices"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

// Letter is an answer that was checked and accepted. It has a Question or a Ticket.
type Letter struct {
	Question string    `json:"question,omitempty"` // the id of an open one
	Ticket   string    `json:"ticket,omitempty"`   // of a callback
	At       time.Time `json:"at"`
	Value    any       `json:"value"`
}

// Asks reports whether a run of the program may have a question.
func (p *Program) Asks() bool {
	return slices.ContainsFunc(p.graphs, func(g *graph) bool { return Asker(g.Graph) != "" })
}

// Asker names a node or a tool of a graph that may ask a question, if there is one.
func Asker(g *plan.Graph) string {
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Action != nil && n.Action.Kind == plan.Interrupt {
			return n.Name
		}
	}
	for _, t := range g.Tools {
		if t.Approve != "" {
			return t.Name
		}
	}
	return ""
}

// Program is what the machine runs.
func (m *Machine) Program() *Program { return m.program }

// Receive shows the machine letters. It must have seen the events from before they were written.
func (m *Machine) Receive(letters []Letter) { m.mail = append(m.mail, letters...) }

// unusedMail drops the letters that can no longer answer anything, and returns the rest.
func (m *Machine) unusedMail() []Letter {
	if len(m.mail) == 0 {
		return nil
	}
	asked := make(map[string]bool, len(m.questions))
	for _, q := range m.questions {
		asked[q.asked.ID] = true
	}
	m.mail = slices.DeleteFunc(m.mail, func(l Letter) bool {
		t := m.callbacks.tickets[l.Ticket]
		return !asked[l.Question] && (t == nil || t.spent)
	})
	return m.mail
}

// DueAnswer returns the Answered input for the first letter whose question is open, or nil.
func (m *Machine) DueAnswer() *event.Event {
	if len(m.unusedMail()) == 0 {
		return nil
	}
	byID, bySpot := map[string]*question{}, map[spot]*question{}
	for _, q := range m.openQuestions() {
		byID[q.asked.ID], bySpot[q.spot()] = q, q
	}
	for _, l := range m.mail {
		q, via := byID[l.Question], event.ViaMailbox
		if t := m.currentTicket(l.Ticket); t != nil {
			q, via = bySpot[t.target.spot], event.ViaCallback
		}
		if q != nil && !q.expired(l.At) {
			return &event.Event{Type: event.Answered, Interrupt: &event.Interrupt{ID: q.asked.ID}, Result: l.Value, Via: via}
		}
	}
	return nil
}

// TakesAnswers reports whether an Answered may be the next input.
func (m *Machine) TakesAnswers() bool { return m.root != nil && m.outcome == nil && !m.stopping }

// answerFollows keeps an idle run from pausing at a question whose answer is already there.
func (m *Machine) answerFollows() bool {
	switch {
	case len(m.questions) == 0 || m.stopping || m.root.halted() || m.root.outputs != nil:
		return false
	case m.replay != nil: // the step has recorded no pause
		return len(m.out.Events) == len(m.replay.step)
	}
	return m.DueAnswer() != nil
}

// LastExpiry is the latest timeout of a question that a step at this time would find passed, or zero.
func (m *Machine) LastExpiry(now time.Time) (last time.Time) {
	for _, q := range m.questions {
		if (q.expired(now) || q.expired(m.now)) && q.expiry.due.After(last) {
			last = q.expiry.due
		}
	}
	return last
}

// IsOpenAt reports whether an open question has that id or node. Any will do for "".
func (m *Machine) IsOpenAt(id string) bool {
	return slices.ContainsFunc(m.openQuestions(), func(q *question) bool { return id == "" || id == q.asked.ID || id == q.asked.Node })
}

// AskedAt is the sequence number of the event that asked an open question.
func (m *Machine) AskedAt(id string) int64 { return m.questionWith(id).seq }

func (m *Machine) questionWith(id string) *question {
	return m.questions[slices.IndexFunc(m.questions, func(q *question) bool { return q.asked.ID == id })]
}

// CheckLetter is [Machine.CheckAnswer] for an answer that goes through the mailbox.
// It gives [event.Timeout] if the question's time has passed, and [event.StaleState]
// if another letter was first.
func (m *Machine) CheckLetter(id string, answer any, at time.Time) (*Letter, *event.Error) {
	answered, err := m.CheckAnswer(id, answer)
	if err != nil {
		return nil, err
	}
	q := m.questionWith(answered.Interrupt.ID)
	switch {
	case m.hasLetter(q.spot(), q):
		// The process that stored it may have been killed before it could use it.
		const hint = "if the run does not go on with it, resume the run without an answer"
		return nil, &event.Error{Code: event.StaleState, Node: q.asked.Node, Message: fmt.Sprintf("another answer to `%s` was first: %s", q.asked.ID, hint)}
	case q.expired(at):
		return nil, &event.Error{Code: event.Timeout, Node: q.asked.Node, Message: fmt.Sprintf("the time to answer `%s` has passed", q.asked.ID)}
	}
	return &Letter{Question: q.asked.ID, At: at, Value: answered.Result}, nil
}

// hasLetter reports whether an answer waits for the open question at a spot, which may be nil, or for the next.
func (m *Machine) hasLetter(at spot, open *question) bool {
	return slices.ContainsFunc(m.unusedMail(), func(l Letter) bool {
		if t := m.currentTicket(l.Ticket); t != nil {
			return t.target.spot == at
		}
		return open != nil && l.Question == open.asked.ID
	})
}
