package runtime

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/driver"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Options are for one new run.
type Options struct {
	// ID has up to 128 letters, digits, and any of "-_.:". It is made up if empty.
	ID     string
	Inputs map[string]any
	// MaxSteps and Concurrency replace the graph's limits. A MaxSteps of 0 means none.
	MaxSteps    *int
	Concurrency int
	// OnEvent is given each event, one at a time and in order. The run waits for it.
	OnEvent func(event.Event)
}

// Run is where a run stands. Its JSON is what the command prints. Do not modify
// the values in it: they may be shared with the plan and the events.
type Run struct {
	ID    string `json:"run_id"`
	Graph string `json:"graph"`
	event.Outcome
}

// Run runs a plan until it ends, pauses or stops. Cancelling ctx is a clean stop.
//
// The run is never nil. The error is its [*event.Error], when it failed or was
// refused; a degraded, paused or stopped run has none.
func (e *Engine) Run(ctx context.Context, p *plan.Plan, options Options) (*Run, error) {
	run := &Run{ID: options.ID}
	if run.ID == "" {
		run.ID = newRunID()
	}
	if p != nil && len(p.Graphs) > 0 {
		run.Graph = p.Graphs[0].Name
	}
	return run.settle(e.start(ctx, run.ID, p, options))
}

func (e *Engine) start(ctx context.Context, id string, p *plan.Plan, options Options) (*event.Outcome, *event.Error) {
	loaded, err := e.load(p)
	if err != nil {
		return nil, err
	}
	if loaded.asks != "" && e.store == nil {
		return nil, &event.Error{
			Code: event.InvalidGraph, Node: loaded.asks,
			Message: fmt.Sprintf("`%s` pauses for an answer, which needs a store to keep the run in", loaded.asks),
		}
	}
	if err := checkRunID(id); err != nil {
		return nil, err
	}
	settings, err := newSettings(options.MaxSteps, options.Concurrency)
	if err != nil {
		return nil, err
	}
	inputs, err := loaded.program.CheckInputs(options.Inputs)
	if err != nil {
		return nil, err
	}
	for name, value := range inputs { // the caller may go on to change its own
		inputs[name] = jsonvalue.Clone(value)
	}
	settings.Inputs, settings.Seed = inputs, rand.Uint32()
	d, err := e.newDriver(loaded.program, sched.New(loaded.program, id), p.Dir, options.OnEvent)
	if err != nil {
		return nil, err
	}
	first := event.Event{Type: event.RunStarted, Settings: settings}
	if e.store == nil {
		err = d.Drive(ctx, nil, first)
		return d.Machine.Outcome(), err
	}
	row := loaded.stored
	row.Dir = p.Dir
	h, err := e.leases.reserveNew(ctx, id, row)
	if err != nil {
		return nil, err
	}
	defer h.release()
	return h.drive(ctx, d, first)
}

func (e *Engine) newDriver(program *sched.Program, machine *sched.Machine, dir string, onEvent func(event.Event)) (*driver.Driver, *event.Error) {
	secrets, err := action.ReadSecrets(program.Secrets, e.secret)
	if err != nil {
		return nil, err
	}
	return &driver.Driver{Machine: machine, Executor: e.executor, Run: &action.Run{Dir: dir, Secrets: secrets}, OnEvent: onEvent}, nil
}

// settle fills in how the run came out. With an error, it was refused or cut short.
func (r *Run) settle(outcome *event.Outcome, err *event.Error) (*Run, error) {
	if err != nil {
		outcome = &event.Outcome{
			Status: event.Failed, Outputs: map[string]any{}, Failures: []event.Failure{}, DeadLetters: []event.Failure{},
			Interrupts: []event.Interrupt{}, Error: err,
		}
	}
	if r.Outcome = *outcome; r.Error != nil {
		return r, r.Error
	}
	return r, nil
}

func invalidInput(format string, args ...any) *event.Error {
	return &event.Error{Code: event.InvalidInput, Message: fmt.Sprintf(format, args...)}
}

func newSettings(maxSteps *int, concurrency int) (*event.Settings, *event.Error) {
	settings := &event.Settings{Concurrency: concurrency}
	if maxSteps != nil {
		settings.MaxSteps = new(*maxSteps)
	}
	if concurrency < 0 || (maxSteps != nil && *maxSteps < 0) {
		return nil, invalidInput("the limits on steps and concurrency cannot be negative")
	}
	return settings, nil
}

// newRunID sorts by time, and is short enough to type: "20260102-150405-k3v9x1qa".
func newRunID() string {
	const eightDigits = 36 * 36 * 36 * 36 * 36 * 36 * 36 * 36
	id := time.Now().UTC().AppendFormat(make([]byte, 0, 32), "20060102-150405-")
	return string(id) + strconv.FormatUint(eightDigits+rand.Uint64N(eightDigits), 36)[1:]
}

// checkRunID keeps an id usable as it is in a URL and on a command line.
func checkRunID(id string) *event.Error {
	const longest = 128
	unfit := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.:", r)
	}
	if len(id) > longest || strings.ContainsFunc(id, unfit) || strings.ContainsAny(id[:1], "-.") {
		return invalidInput("%.140q cannot be a run's id: use up to %d letters, digits and any of -_.: and do not start with - or .", id, longest)
	}
	return nil
}
