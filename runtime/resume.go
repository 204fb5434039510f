package runtime

import (
	"context"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/driver"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// ResumeOptions are for a run that goes on.
type ResumeOptions struct {
	// Answer is for a question of the run. Repair takes none.
	Answer *Answer
	// IfSeq, unless zero, gives [event.StaleState] if the run has got past that event.
	IfSeq int64
	// The rest are as in [Options]. A limit that is not given stays as the run last had it.
	MaxSteps    *int
	Concurrency int
	Timeout     *time.Duration
	ToolTimeout *time.Duration
	Label       string
	MaySleep    bool
	OnEvent     func(event.Event)

	unattended bool // set by [Engine.TakeOver]
}

// Answer is what a person says to an `interrupt`.
type Answer struct {
	// Interrupt is the question's id, or its node. It is needed only among several.
	Interrupt string
	Value     any
}

// Resume continues a failed, stopped, paused or killed run, and returns as
// [Engine.Run] does. An action that had finished is not repeated, and a node
// that had failed the run gets fresh attempts.
//
// If another process has the run's lease, Resume waits for it to lapse, and gives
// [event.StaleState] as soon as that process shows that it is alive.
//
// An answer reaches a run in other hands too. Resume then returns the run, as a
// rule [event.Running], as soon as its holder has taken the answer. An answer
// that comes with limits is refused there, since they cannot reach the holder.
func (e *Engine) Resume(ctx context.Context, id string, options ResumeOptions) (*Run, error) {
	run := &Run{ID: id}
	return run.settle(e.resume(ctx, run, options))
}

// Repair walks the plan of a run with dead letters again. It tries the chains
// that dead-lettered anew, reuses the outcome of every other action whose request
// has not changed, and runs the rest. It returns as [Engine.Run] does.
func (e *Engine) Repair(ctx context.Context, id string, options ResumeOptions) (*Run, error) {
	run := &Run{ID: id}
	if options.Answer != nil {
		return run.settle(nil, admit.AnswerToRepair())
	}
	return run.settle(e.carryOn(ctx, run, event.RepairStarted, options))
}

// Repairable picks, for [Engine.List], the runs that [Engine.Repair] takes.
func Repairable() store.Filter {
	return store.Filter{Statuses: []event.Status{event.Degraded, event.Failed}, WithDeadLetters: true}
}

func (e *Engine) carryOn(ctx context.Context, run *Run, how event.Type, options ResumeOptions) (*event.Outcome, *event.Error) {
	settings, err := admit.Limits{
		MaxSteps: options.MaxSteps, Concurrency: options.Concurrency, Timeout: options.Timeout, ToolTimeout: options.ToolTimeout,
	}.Settings()
	if err != nil {
		return nil, err
	}
	// The first look spares a run that will be refused from being taken.
	row, err := e.row(ctx, run.ID)
	switch run.Graph, run.ThreadID = row.Graph, row.ThreadID; {
	case err != nil:
	case options.IfSeq != 0 && options.IfSeq != row.Seq:
		err = admit.Stale(run.ID)
	case isAsleep(row) && !options.unattended:
		err = admit.Asleep(row)
	default:
		err = admit.CarryOn(row, how)
	}
	if err != nil {
		return nil, err
	}
	h, err := e.leases.acquire(ctx, run.ID, !options.unattended)
	if err != nil {
		return nil, err
	}
	defer h.release()
	if h.row.Seq != row.Seq || h.row.Takeovers != row.Takeovers || isAsleep(h.row) && !options.unattended {
		return nil, storeError(run.ID, store.ErrStale)
	}
	if err := h.countTakeover(options.unattended); err != nil {
		return nil, err
	}
	defer h.uncountTakeover()
	began := time.Now()
	stored, err := e.read(ctx, h.row)
	if err != nil {
		return nil, err
	}
	if err := e.mayGoOn(ctx, h, how, stored.settings.Thread); err != nil {
		return nil, err
	}
	d, err := e.driverToGoOn(h, stored, sched.RestoreOptions{ForRepair: how == event.RepairStarted}, options.OnEvent)
	if err == nil && d.Mocks == nil {
		err = e.checkCallbacks(stored.program)
	}
	if err != nil {
		return nil, err
	}
	if options.MaySleep {
		h.allowSleep(d, time.Since(began))
	}
	if input := h.timelyWaking(d.Machine); input != nil {
		return h.drive(ctx, d, *input)
	}
	inputs := []event.Event{{Type: how, Label: options.Label, Settings: settings}}
	if options.Answer != nil {
		answered, err := d.Machine.CheckAnswer(options.Answer.Interrupt, options.Answer.Value)
		if err == nil {
			err = h.claim(d.Machine, answered)
		}
		if err != nil {
			return nil, err
		}
		inputs[0].Interrupt = answered.Interrupt
		inputs = append(inputs, *answered)
	}
	return h.drive(ctx, d, append(h.timeSlept(), inputs...)...)
}

// driverToGoOn readies a run that is held for more work, or says what that lacks.
func (e *Engine) driverToGoOn(h *hold, stored *storedRun, options sched.RestoreOptions, onEvent func(event.Event)) (*driver.Driver, *event.Error) {
	if sched.IsMocked(&stored.settings) {
		return e.mockedDriverToGoOn(stored, options, onEvent)
	}
	if err := e.executor.Check(stored.plan.Plan); err != nil {
		return nil, err
	}
	m, err := stored.restoreToGoOn(options)
	if err != nil {
		return nil, err
	}
	d, err := e.newDriver(h.id, stored.program, m, h.row.Dir, onEvent)
	if err != nil {
		return nil, err
	}
	d.Run.Folder = stored.settings.Folder
	return d, nil
}
