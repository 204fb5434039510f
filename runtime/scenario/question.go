package scenario

// An answer with `takes` comes at its time, whatever else the run is doing. Any
// other comes only once the run has paused, so its mock is asked only then.

import (
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// timedAnswer is on its way to a question.
type timedAnswer struct {
	question string
	at       time.Time
}

// isTimed reports whether any entry for a node has `takes`.
func (r *run) isTimed(node string) bool {
	hasTakes := func(group *sequence) bool {
		return slices.ContainsFunc(group.entries, func(e *entry) bool { return e.takes != nil })
	}
	return slices.ContainsFunc([]*mock{r.test.mocks[node], r.suite.shared.mocks[node]}, func(m *mock) bool {
		return m != nil && slices.ContainsFunc(m.groups, hasTakes)
	})
}

// answerComesBy reports whether a timed answer comes before a time, which is zero for never.
func (r *run) answerComesBy(due time.Time) bool {
	return len(r.timed) > 0 && (due.IsZero() || r.timed[0].at.Before(due))
}

// giveTimedAnswer drops one whose question has expired or was cancelled.
func (r *run) giveTimedAnswer() {
	next := r.timed[0]
	r.timed = r.timed[1:]
	if _, open := r.machine.QuestionScopes()[next.question]; open {
		r.give(next.question, next.at)
	}
}

func (r *run) give(question string, at time.Time) {
	got := r.answers[question]
	answered, refused := r.machine.CheckAnswer(question, got.result)
	if refused != nil {
		r.stick(got.line, "%s", refused.Message)
		return
	}
	if r.machine.Outcome() != nil {
		r.step(event.Event{Type: event.RunResumed, Interrupt: answered.Interrupt, At: at})
	}
	answered.At = at
	r.step(*answered)
}

// resume answers one question of a paused run, or else lets one time out. It
// reports whether the run goes on.
func (r *run) resume(questions []event.Interrupt) bool {
	if r.consultOn(questions); r.stuck != nil {
		return false
	}
	expires := false
	for _, q := range questions {
		switch got := r.answers[q.ID]; {
		case got == nil:
		case got.fault != nil || got.takes != nil:
			expires = true
		default:
			r.give(q.ID, r.now)
			return true
		}
	}
	switch expiry := r.machine.NextExpiry(); {
	case r.answerComesBy(expiry):
		r.giveTimedAnswer()
	case expires:
		r.step(event.Event{Type: event.RunResumed, At: expiry})
	default:
		return false
	}
	return true
}

func (r *run) lacksAnswer(q event.Interrupt) {
	switch {
	case !q.Approval:
		r.lacksMock(q.Node, map[string]any{"message": q.Message, "data": q.Data})
	case r.hasMock(keyOf(q)):
		r.stick(r.test.line, "no `when` in the approvals of `%s` holds for the arguments %s", q.Node, excerpt(q.Data))
	default:
		r.stick(r.test.line, "a call of `%s` needs approval: write `approvals: {%[1]s: true}`, or expect `status: paused`", q.Node)
	}
}

// consultOn takes a mock's entry for each question that is new.
func (r *run) consultOn(questions []event.Interrupt) {
	isNew := func(q event.Interrupt) bool {
		_, seen := r.answers[q.ID]
		return !seen
	}
	if !slices.ContainsFunc(questions, isNew) {
		return
	}
	scopes := r.machine.QuestionScopes()
	for _, q := range questions {
		if _, open := scopes[q.ID]; !open || !isNew(q) {
			continue
		}
		request := map[string]any{"message": q.Message, "data": q.Data}
		if !q.Approval {
			r.calls[q.Node] = append(r.calls[q.Node], request)
		}
		r.answers[q.ID] = r.consult(keyOf(q), q.ID, layeredScope{scopes[q.ID], map[string]any{"request": request, "attempt": 1, "args": q.Data}})
		if r.answers[q.ID] == nil && r.test.expect.status != event.Paused {
			r.lacksAnswer(q)
		}
		if got := r.answers[q.ID]; got != nil && got.takes != nil {
			r.timed = append(r.timed, timedAnswer{q.ID, r.now.Add(*got.takes)})
		}
	}
	slices.SortStableFunc(r.timed, func(a, b timedAnswer) int { return a.at.Compare(b.at) })
	if len(r.answers) > maxQuestions {
		r.giveUp(maxQuestions, "questions")
	}
}
