package temporal

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/graphc/graphc/runtime/event"
)

const (
	// maxEffort bounds a workflow task, in events, so that a loop without actions can be stopped.
	maxEffort = 20_000
	// maxNewEvents bounds what such a loop adds to the journal before its size is looked at.
	maxNewEvents = 100_000
)

// taskUsage is what the current workflow task has used up.
type taskUsage struct {
	historyLength int // tells it from the next task
	sent, effort  int
}

// drive goes on until the run has ended, or it is time to continue as new. A pause is neither.
func (x *execution) drive(ctx workflow.Context) (ended bool) {
	for {
		x.tick(ctx)
		if x.request != nil && x.dueToContinue(ctx) {
			return false
		}
		var needsNewTask bool
		allowSlow(ctx, func() {
			x.step()
			needsNewTask = x.launch(ctx)
		})
		due := x.wake
		switch outcome := x.machine.Outcome(); {
		case outcome != nil:
			if !workflow.IsReplaying(ctx) {
				go x.host.sessions.end(runPeriod{x.id, x.since})
			}
			if outcome.Status != event.Paused {
				return true
			}
			due = x.machine.NextExpiry()
		case x.dueToContinue(ctx):
			return false
		case needsNewTask:
			due = x.now
		}
		x.alarm.ringBy(ctx, due, x.now)
		x.activityEnded = false
		// Nothing cancels ctx, which is the only error.
		_ = workflow.Await(ctx, func() bool { return x.activityEnded || len(x.inbox) > 0 || x.request != nil || x.alarm.rang() })
	}
}

// tick catches up with the clock, and resumes a paused run whose question has timed out.
func (x *execution) tick(ctx workflow.Context) {
	if length := workflow.GetInfo(ctx).GetCurrentHistoryLength(); length != x.task.historyLength {
		x.task = taskUsage{historyLength: length}
	}
	x.advance(workflow.Now(ctx).UTC())
	if x.alarm.rang() {
		x.advance(x.alarm.due)
		x.alarm = alarm{}
	}
	if x.request == nil && x.machine.Outcome() != nil {
		if expiry := x.machine.NextExpiry(); !expiry.IsZero() && !expiry.After(x.now) {
			x.request = &request{Type: event.RunResumed}
		}
	}
}

func (x *execution) advance(now time.Time) {
	if now.After(x.now) {
		x.now = now
	}
}

// step gives the machine every input that is ready.
func (x *execution) step() {
	if x.request != nil {
		inputs, err := x.inputsOf(x.request)
		if err != nil {
			panic(err) // it was admitted, so this release differs from that one: Temporal holds the run for another
		}
		x.request, x.inbox = nil, append(inputs, x.inbox...)
	}
	for {
		input := event.Event{Type: event.TimerFired}
		if len(x.inbox) > 0 {
			input, x.inbox = x.inbox[0], x.inbox[1:]
		} else if x.wake.IsZero() || x.wake.After(x.now) || x.task.effort >= maxEffort {
			return
		}
		input.At = x.now
		commands := x.machine.Step(&input)
		for i := range commands.Events {
			x.note(&commands.Events[i])
		}
		x.task.effort += len(commands.Events)
		x.journal, x.queue, x.wake = append(x.journal, commands.Events...), append(x.queue, commands.Start...), commands.Wake
		for _, id := range commands.Cancel {
			x.cutOff(id)
		}
	}
}

// note keeps up with an event of the journal, new or restored.
func (x *execution) note(e *event.Event) {
	x.advance(e.At)
	if e.Type == event.RunStarted || e.Type == event.RunResumed || e.Type == event.RepairStarted {
		x.since = e.Seq
	}
}

// full reports that no attempt may start before the run has continued as new.
func (x *execution) full(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetCurrentHistorySize()+x.task.sent >= fullHistory || info.GetCurrentHistoryLength() >= fullHistoryEvents ||
		x.machine.Seq()-x.origin.Through >= maxNewEvents
}

// dueToContinue reports that the history is long, and that nothing would be lost
// with it. The server's advice waits until the history has doubled, or a large
// snapshot alone would set it off.
func (x *execution) dueToContinue(ctx workflow.Context) bool {
	if len(x.flying) > 0 || x.busy.fetching > 0 || len(x.inbox) > 0 || x.machine.Seq() == x.origin.Through || workflow.GetSignalChannel(ctx, stopSignal).Len() > 0 {
		return false
	}
	info := workflow.GetInfo(ctx)
	return x.full(ctx) || (info.GetContinueAsNewSuggested() && info.GetCurrentHistorySize() >= 2*x.restoredAt)
}

// alarm is the workflow's one timer. It is only ever moved forward: to ring too
// early does no harm, and costs less history than to set it anew at each step.
type alarm struct {
	due    time.Time
	timer  workflow.Future
	cancel workflow.CancelFunc
}

func (a *alarm) rang() bool { return a.timer != nil && a.timer.IsReady() }

// ringBy takes zero for never. A time that has come rings in the next workflow task.
func (a *alarm) ringBy(ctx workflow.Context, due, now time.Time) {
	if due.IsZero() || (a.timer != nil && !a.due.After(due)) {
		return
	}
	if a.timer != nil {
		a.cancel()
	}
	ctx, a.cancel = workflow.WithCancel(ctx)
	a.due, a.timer = due, workflow.NewTimer(ctx, max(due.Sub(now), time.Millisecond))
}
