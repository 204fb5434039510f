package temporal

// An answer to a run that goes on needs no mailbox here: Temporal puts updates
// in order, and keeps them.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
)

// answersAtOnce reports whether a request has an answer for a run that has not paused.
func (x *execution) answersAtOnce(r *request) bool {
	return r.Type == event.RunResumed && r.Answer != nil && x.request == nil && x.machine != nil && x.machine.TakesAnswers()
}

func (x *execution) admitAnswer(r *request, now time.Time) *event.Error {
	if err := r.settle(); err != nil {
		return err
	}
	if s := r.Settings; s != nil && (s.MaxSteps != nil || s.Concurrency != 0 || s.Timeout != nil || s.ToolTimeout != nil) {
		return admit.LimitsToRunning(x.id)
	}
	letter, err := x.machine.CheckLetter(r.Answer.Interrupt, r.Answer.Value, now)
	switch {
	case !x.machine.IsOpenAt(""):
		err = admit.NotAskingYet(x.id)
	case err != nil && (err.Code == event.Timeout || !x.machine.IsOpenAt(r.Answer.Interrupt)):
		err.Code = event.StaleState // as the local engine has it
	case err == nil && slices.ContainsFunc(x.inbox, func(e event.Event) bool { return e.Type == event.Answered && e.Interrupt.ID == letter.Question }):
		err = admit.Stale(x.id)
	}
	return err
}

// queueAnswer puts an admitted answer before any input that could close its question.
func (x *execution) queueAnswer(r *request) {
	inputs, err := x.inputsOf(r)
	if err != nil {
		panic(err) // as in step
	}
	answered := inputs[1]
	answered.Via = event.ViaMailbox
	x.inbox = slices.Insert(x.inbox, 0, answered)
}

// standingIfAnswered is nil if the answer has resumed the run, which its caller then follows.
func (c *Client) standingIfAnswered(ctx context.Context, f *follower) (*event.Outcome, *event.Error) {
	stored, err := c.read(context.WithoutCancel(ctx), f.id)
	if err != nil || int64(len(stored.events)) <= f.seen || stored.events[f.seen].Type != event.Answered {
		return nil, err
	}
	return stored.standing()
}

// refuseCallback refuses a plan that needs `callback()`.
func refuseCallback(p *plan.Plan) *event.Error {
	if at := slices.IndexFunc(p.Graphs, (*plan.Graph).UsesCallback); at >= 0 {
		return &event.Error{Code: event.InvalidGraph, Message: fmt.Sprintf("`%s` uses `callback()`, which a run on Temporal does not have: no server takes its callbacks", p.Graphs[at].Name)}
	}
	return nil
}
