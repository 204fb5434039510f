package runtime

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/driver"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/internal/tracing"
)

// Options are for one new run.
type Options struct {
	// ID has up to 128 letters, digits, and any of "-_.:". It is made up if empty.
	ID     string
	Inputs map[string]any
	// MaxSteps and Concurrency replace the graph's limits. A MaxSteps of 0 means none.
	MaxSteps    *int
	Concurrency int
	// Timeout replaces that of every `http`, `exec`, `llm`, `mcp` and `call` node, and
	// ToolTimeout that of every tool. 0 means none.
	Timeout     *time.Duration
	ToolTimeout *time.Duration
	// Label is kept in the run's first event, to say what started it.
	Label string
	// MaySleep lets the call return a run as [event.Running] once it has nothing to do
	// but wait for long. The run is then only a row, until a server on the store wakes it.
	MaySleep bool
	// OnEvent is given each event, one at a time and in order. The run waits for it.
	OnEvent func(event.Event)
}

// NewRunID makes up an id, for a caller that needs it before the run starts.
func NewRunID() string { return admit.NewRunID() }

// Run is where a run stands. Its JSON is what the command prints. Do not modify
// the values in it: they may be shared with the plan and the events.
type Run struct {
	ID    string `json:"run_id"`
	Graph string `json:"graph"`
	// ThreadID is set if the graph has a `thread`.
	ThreadID string `json:"thread_id,omitempty"`
	event.Outcome
}

// Run runs a plan until it ends, pauses or stops. Cancelling ctx is a clean stop.
//
// The run is never nil. The error is its [*event.Error], when it failed or was
// refused; a degraded, paused or stopped run has none.
func (e *Engine) Run(ctx context.Context, p *plan.Plan, options Options) (*Run, error) {
	run := newRun(options.ID, p)
	return run.settle(e.start(ctx, run, p, options, nil))
}

func newRun(id string, p *plan.Plan) *Run {
	run := &Run{ID: id}
	if run.ID == "" {
		run.ID = admit.NewRunID()
	}
	if p != nil && len(p.Graphs) > 0 {
		run.Graph = p.Graphs[0].Name
	}
	return run
}

// start takes an origin for a rerun, and otherwise nil.
func (e *Engine) start(ctx context.Context, run *Run, p *plan.Plan, options Options, from *origin) (*event.Outcome, *event.Error) {
	id := run.ID
	loaded, err := e.load(p)
	if err != nil {
		return nil, err
	}
	if loaded.refusal != nil && e.mocks == nil { // it comes before any complaint about the inputs
		return nil, loaded.refusal
	}
	if loaded.asks != "" && e.store == nil {
		return nil, &event.Error{
			Code: event.InvalidGraph, Node: loaded.asks,
			Message: fmt.Sprintf("`%s` pauses for an answer, which needs a store to keep the run in", loaded.asks),
		}
	}
	settings, err := admit.Start(loaded.program, id, options.Inputs, admit.Limits{
		MaxSteps: options.MaxSteps, Concurrency: options.Concurrency, Timeout: options.Timeout, ToolTimeout: options.ToolTimeout,
	})
	if err != nil {
		return nil, err
	}
	d, err := e.driverToStart(id, p, loaded, settings, options.OnEvent)
	if err != nil {
		return nil, err
	}
	var turn *turn // a rerun has none, and so leaves its thread alone
	if from != nil {
		err = from.handOver(loaded.program, run, settings)
	} else {
		turn, err = e.startTurn(ctx, loaded.program, run, settings)
	}
	if err != nil {
		return nil, err
	}
	d.Run.Folder = settings.Folder
	first := event.Event{Type: event.RunStarted, Label: options.Label, Settings: settings}
	if e.store == nil {
		if loaded.hasFolder && d.Mocks == nil {
			defer os.RemoveAll(settings.Folder) // no prune will
		}
		err = d.Drive(ctx, nil, first)
		return d.Machine.Outcome(), err
	}
	row := loaded.stored
	row.Dir, row.Inputs = p.Dir, maskInputs(d.Run.Secrets, settings.Inputs)
	h, err := e.leases.reserveNew(ctx, id, row)
	if err != nil {
		return nil, err
	}
	defer h.release()
	h.turn = turn
	if options.MaySleep {
		h.allowSleep(d, 0)
	}
	return h.drive(ctx, d, first)
}

// driverToStart completes the settings of a new run, or says what the run lacks.
func (e *Engine) driverToStart(id string, p *plan.Plan, loaded *loadedPlan, settings *event.Settings, onEvent func(event.Event)) (d *driver.Driver, err *event.Error) {
	if e.mocks != nil {
		if err := e.mocks.Choose(p, settings); err != nil {
			return nil, err
		}
	}
	machine := sched.New(loaded.program, id)
	if sched.IsMocked(settings) {
		if d, err = e.mockedDriver(id, p, settings, onEvent); err == nil {
			d.Machine = machine
		}
		return d, err
	}
	if loaded.refusal != nil {
		return nil, loaded.refusal
	}
	if settings.Env, err = admit.Env(loaded.program, e.env); err != nil {
		return nil, err
	}
	if loaded.hasFolder {
		if settings.Folder, err = e.newFolder(id); err != nil {
			return nil, err
		}
	}
	if err := e.checkCallbacks(loaded.program); err != nil {
		return nil, err
	}
	return e.newDriver(id, loaded.program, machine, p.Dir, onEvent)
}

func (e *Engine) newDriver(id string, program *sched.Program, machine *sched.Machine, dir string, onEvent func(event.Event)) (*driver.Driver, *event.Error) {
	secrets, err := action.ReadSecrets(program.Secrets, e.secret)
	if err != nil {
		return nil, err
	}
	d := &driver.Driver{Machine: machine, Executor: e.executor, Run: &action.Run{Dir: dir, Secrets: secrets}, OnEvent: onEvent}
	if e.tracer != nil {
		d.Trace = &tracing.Run{Tracer: e.tracer, ID: id, Graph: program.Name(), Mask: secrets.Mask}
	}
	return d, nil
}

// settle fills in how the run came out. With an error, it was refused or cut short.
func (r *Run) settle(outcome *event.Outcome, err *event.Error) (*Run, error) {
	if err != nil {
		outcome = admit.Refused(err)
	}
	if r.Outcome = *outcome; r.Error != nil {
		return r, r.Error
	}
	return r, nil
}
