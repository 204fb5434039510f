// Package driver runs a scheduler on the real clock, in this process.
//
// There is no loop goroutine. Whoever brings an input, as a rule the goroutine
// that just ended an attempt, steps the machine, commits the events and starts
// the next attempts, keeping one for itself. So a chain of nodes never changes
// goroutine. Inputs that arrive meanwhile wait in the inbox and share a commit.
package driver

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Driver drives one machine until it finishes. Set its fields, then call Drive.
type Driver struct {
	Machine  *sched.Machine
	Executor *action.Executor
	Run      *action.Run
	// Commit records a batch before anything acts on it. It may be nil.
	Commit func(batch []event.Event) *event.Error
	// OnEvent is given each event once it is committed, one at a time. It may be nil.
	OnEvent func(event.Event)

	values  context.Context // the caller's, without its cancellation
	done    chan struct{}
	showing sync.Mutex

	mu       sync.Mutex
	inbox    []*event.Event
	stepping bool
	running  map[int]context.CancelFunc // by attempt id
	over     bool
	closed   bool
	err      *event.Error

	// For the goroutine that is stepping.
	spare  []*event.Event
	batch  []event.Event
	starts []*sched.Attempt
	timer  *time.Timer
	wake   time.Time
}

type work struct {
	ctx     context.Context //nolint:containedctx // it travels with the attempt to its goroutine
	attempt *sched.Attempt
}

// Now is the time that inputs carry.
func Now() time.Time { return time.Now().UTC() }

// Drive sends the first inputs and waits until the machine has finished.
// Cancelling ctx is a clean stop. An error means that the run was cut short:
// what was committed stands, and the machine may be ahead of it.
func (d *Driver) Drive(ctx context.Context, started func(), first ...*event.Event) *event.Error {
	d.values, d.done = context.WithoutCancel(ctx), make(chan struct{})
	if d.OnEvent != nil {
		d.Run.Live = d.show
	} else if d.Commit == nil {
		d.Machine.Quiet()
	}
	d.inbox, d.stepping = first, true
	if ctx.Err() != nil {
		d.inbox = append(d.inbox, &event.Event{Type: event.StopRequested})
	}
	if started != nil {
		started()
	}
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, d.Stop)()
	}
	d.spawn(d.step())
	<-d.done
	if d.timer != nil {
		d.timer.Stop()
	}
	return d.err
}

// Stop asks for a clean stop.
func (d *Driver) Stop() { d.send(&event.Event{Type: event.StopRequested}) }

// Abort cancels the attempts and records nothing more.
func (d *Driver) Abort(err *event.Error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.over {
		d.over, d.err = true, err
		for _, cancel := range d.running {
			cancel()
		}
	}
	d.closeIfIdle()
}

// closeIfIdle waits for attempts too, so that no program outlives its run.
func (d *Driver) closeIfIdle() {
	if d.over && !d.stepping && len(d.running) == 0 && !d.closed {
		d.closed = true
		close(d.done)
	}
}

func (d *Driver) send(input *event.Event) { d.spawn(d.submit(input)) }

func (d *Driver) spawn(w work) {
	if w.attempt != nil {
		go d.perform(w)
	}
}

func (d *Driver) perform(w work) {
	abandon := d.send
	for w.attempt != nil {
		ended := d.execute(w, abandon)
		if ended == nil {
			return
		}
		w = d.submit(ended)
	}
}

func (d *Driver) execute(w work, abandon func(*event.Event)) (ended *event.Event) {
	defer func() {
		if value := recover(); value != nil {
			d.Abort(d.panicked(value))
			ended = &event.Event{Type: event.AttemptLost, AttemptID: w.attempt.ID}
		}
	}()
	return d.Executor.Execute(w.ctx, d.Run, w.attempt, abandon)
}

// submit returns an attempt for the caller to perform, if there is one.
func (d *Driver) submit(input *event.Event) work {
	d.mu.Lock()
	if cancel := d.running[input.AttemptID]; cancel != nil {
		cancel()
		delete(d.running, input.AttemptID)
	}
	if d.over || d.stepping {
		d.inbox = append(d.inbox, input)
		d.closeIfIdle()
		d.mu.Unlock()
		return work{}
	}
	d.inbox, d.stepping = append(d.inbox, input), true
	d.mu.Unlock()
	return d.step()
}

// step empties the inbox.
func (d *Driver) step() (kept work) {
	for {
		d.mu.Lock()
		if len(d.inbox) == 0 || d.over {
			d.stepping = false
			d.closeIfIdle()
			d.mu.Unlock()
			return kept
		}
		inputs := d.inbox
		d.inbox, d.spare = d.spare[:0], inputs
		d.mu.Unlock()
		d.spawn(kept)
		kept = d.take(inputs)
	}
}

func (d *Driver) take(inputs []*event.Event) work {
	defer func() {
		if value := recover(); value != nil {
			d.Abort(d.panicked(value))
		}
	}()
	d.batch, d.starts = d.batch[:0], d.starts[:0]
	var cancels []int
	var wake time.Time
	now := Now()
	for _, input := range inputs {
		if input.Type == event.TimerFired {
			d.wake = time.Time{}
		}
		input.At = now
		commands := d.Machine.Step(input)
		d.batch, d.starts = append(d.batch, commands.Events...), append(d.starts, commands.Start...)
		cancels, wake = append(cancels, commands.Cancel...), commands.Wake
	}
	if d.Commit != nil && len(d.batch) > 0 {
		if err := d.Commit(d.batch); err != nil {
			d.Abort(err)
			return work{}
		}
	}
	if d.OnEvent != nil {
		for i := range d.batch {
			d.show(d.batch[i])
		}
	}
	return d.act(cancels, wake, now)
}

func (d *Driver) act(cancels []int, wake, now time.Time) (kept work) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.Machine.Outcome() != nil {
		// Giving up the lease with the last commit is no reason to abort.
		d.over, d.err = true, nil
	}
	if d.over {
		return work{}
	}
	if d.running == nil {
		d.running = map[int]context.CancelFunc{}
	}
	for _, attempt := range d.starts {
		d.spawn(kept)
		kept.attempt = attempt
		kept.ctx, d.running[attempt.ID] = context.WithCancel(d.values)
	}
	for _, id := range cancels {
		if cancel := d.running[id]; cancel != nil {
			cancel()
		}
	}
	switch {
	case wake.IsZero():
		if d.timer != nil {
			d.timer.Stop()
		}
	case !wake.After(now):
		d.inbox = append(d.inbox, &event.Event{Type: event.TimerFired})
		return kept
	case wake.Equal(d.wake):
	case d.timer == nil:
		d.timer = time.AfterFunc(time.Until(wake), func() { d.send(&event.Event{Type: event.TimerFired}) })
	default:
		d.timer.Reset(time.Until(wake))
	}
	d.wake = wake
	return kept
}

func (d *Driver) show(e event.Event) {
	d.showing.Lock()
	defer d.showing.Unlock()
	d.OnEvent(e)
}

func (d *Driver) panicked(value any) *event.Error {
	message := d.Run.Secrets.Mask(fmt.Sprint(value))
	return &event.Error{Code: event.Panic, Message: message, Err: fmt.Errorf("%s\n%s", message, debug.Stack())}
}
