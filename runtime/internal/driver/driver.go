// Package driver runs a scheduler on the real clock, in this process.
//
// There is no loop goroutine. Whoever brings an input, as a rule the goroutine
// that just ended an attempt, steps the machine, commits the events and then
// performs one of the next attempts. So a chain of nodes never changes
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
	"github.com/graphc/graphc/runtime/internal/mocking"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/internal/tracing"
)

// Driver drives one machine until it finishes. Set its fields, then call Drive.
type Driver struct {
	Machine  *sched.Machine
	Executor *action.Executor
	Run      *action.Run
	// Mocks, if set, answers in place of the Executor.
	Mocks mocking.Player
	// Commit records a batch before anything acts on it. It may be nil.
	Commit func(batch []event.Event) *event.Error
	// Collect shows the machine its mail, before it takes inputs at that time. It may be nil.
	Collect func(now time.Time) *event.Error
	// OnEvent is given each event once it is committed, one at a time. It may be nil.
	OnEvent func(event.Event)
	// Trace is given the committed events too. It may be nil.
	Trace *tracing.Run
	// SleepAbove, unless zero, makes Drive return when the run has nothing to do
	// but wait for longer than this. AsleepUntil then says when it goes on.
	SleepAbove  time.Duration
	AsleepUntil time.Time

	values  context.Context // the caller's, without its cancellation
	done    chan struct{}
	abandon func(*event.Event)
	showing sync.Mutex

	buffers
	mu             sync.Mutex
	phase          phase
	stepping       bool // a goroutine is working off the inbox
	workerStarting bool // a new goroutine is on its way to take a ready attempt
	err            *event.Error

	// For the goroutine that is stepping.
	begun bool // the machine has had an input
	timer *time.Timer
	wake  time.Time
	clock mockedClock
}

// phase is how near a driver is to its end. It only ever rises.
type phase uint8

const (
	driving phase = iota
	leaving       // inputs are still recorded, but no attempt starts
	over          // nothing is recorded; attempts under way are waited for
	closed        // Drive returns
)

// Now is the time that inputs carry.
func Now() time.Time { return time.Now().UTC() }

// isDated reports an input that brings its own time. It only moves the clock, ahead of a resume.
func isDated(input *event.Event) bool { return input.Type == event.TimerFired && !input.At.IsZero() }

// Drive sends the first inputs and waits until the machine has finished.
// Cancelling ctx is a clean stop. An error means that the run was cut short:
// what was committed stands, and the machine may be ahead of it.
func (d *Driver) Drive(ctx context.Context, started func(), first ...event.Event) *event.Error {
	d.values, d.done, d.abandon = context.WithoutCancel(ctx), make(chan struct{}), d.send
	if d.OnEvent != nil {
		d.Run.Live = d.show
	} else if d.Commit == nil && d.Trace == nil {
		d.Machine.Quiet()
	}
	if d.Trace != nil {
		d.Trace.Begin(d.values, first[0].Type)
		defer func() { d.Trace.End(d.Standing(), d.err) }()
	}
	box := idleBuffers.Get().(*buffers)
	defer d.giveBack(box)
	d.buffers = *box
	d.inbox, d.stepping = append(d.inbox, first...), true
	// A run that wakes was going on all along, so its mail comes before its timers.
	d.begun = first[0].Type == event.TimerFired && !isDated(&first[0])
	if ctx.Err() != nil {
		d.inbox = append(d.inbox, event.Event{Type: event.StopRequested})
	}
	if started != nil {
		started()
	}
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, d.Stop)()
	}
	d.mu.Lock()
	d.step()
	d.startWorker()
	d.mu.Unlock()
	<-d.done
	d.Run.Close()
	if d.timer != nil {
		d.timer.Stop()
	}
	return d.err
}

// Standing is where the run stands once Drive has returned without an error.
func (d *Driver) Standing() *event.Outcome {
	switch {
	case d.Machine.Outcome() != nil || d.err != nil:
		return d.Machine.Outcome()
	case d.AsleepUntil.IsZero():
		return d.Machine.Standing(event.Killed)
	}
	return d.Machine.Standing(event.Running)
}

// Stop asks for a clean stop.
func (d *Driver) Stop() { d.send(&event.Event{Type: event.StopRequested}) }

// Nudge has Collect called soon, with an input that is none.
func (d *Driver) Nudge() { d.send(&event.Event{}) }

// Abort cancels the attempts and records nothing more.
func (d *Driver) Abort(err *event.Error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.phase < over {
		d.phase, d.err = over, err
		d.cancelAll()
	}
	d.closeIfIdle()
}

// Leave ends Drive with the machine unfinished. No attempt starts any more, and
// those under way are recorded as they end, or cut off when grace does.
func (d *Driver) Leave(grace context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.phase = max(d.phase, leaving)
	context.AfterFunc(grace, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.cancelAll()
	})
	d.closeIfIdle()
}

func (d *Driver) cancelAll() {
	for _, flight := range d.running {
		flight.Cancel()
	}
}

// closeIfIdle waits for attempts too, so that no program outlives its run.
func (d *Driver) closeIfIdle() {
	if (d.phase == leaving || d.phase == over) && !d.stepping && len(d.running) == 0 {
		d.phase = closed
		close(d.done)
	}
}

func (d *Driver) send(input *event.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.submit(input)
	d.startWorker()
}

// submit and step are called with the lock held, and let go of it while stepping.
func (d *Driver) submit(input *event.Event) {
	delete(d.running, input.AttemptID)
	d.inbox = append(d.inbox, *input)
	if !d.stepping {
		d.step()
	}
}

func (d *Driver) step() {
	d.stepping = true
	for len(d.inbox) > 0 && d.phase < over {
		inputs := d.inbox
		d.inbox, d.spare = d.spare[:0], inputs
		d.startWorker()
		d.mu.Unlock()
		cancels, wake, now := d.take(inputs)
		d.mu.Lock()
		if !now.IsZero() {
			d.act(cancels, wake, now)
		}
	}
	d.stepping = false
	d.closeIfIdle()
}

// take steps the machine and commits. It returns a zero time if that failed.
func (d *Driver) take(inputs []event.Event) (cancels []int, wake, taken time.Time) {
	defer func() {
		if value := recover(); value != nil {
			d.Abort(d.panicked(value))
		}
	}()
	d.batch, d.starts = d.batch[:0], d.starts[:0]
	now := d.now()
	wake = d.wake
	step := func(input *event.Event) {
		if input.Type == event.TimerFired {
			d.wake = time.Time{}
		}
		if !isDated(input) {
			input.At, d.begun = now, true
		}
		commands := d.Machine.Step(input)
		if d.Mocks != nil {
			d.Mocks.Follow(d.Machine, commands)
		}
		d.batch, d.starts = append(d.batch, commands.Events...), append(d.starts, commands.Start...)
		cancels, wake = append(cancels, commands.Cancel...), commands.Wake
	}
	if d.Collect != nil {
		if err := d.Collect(now); err != nil {
			d.Abort(err)
			return nil, wake, taken
		}
		d.deliver(step)
	}
	for i := range inputs {
		input := &inputs[i]
		if input.Type == event.RunResumed && input.Interrupt == nil {
			if due := d.Machine.DueAnswer(); due != nil {
				input.Interrupt = due.Interrupt
			}
		}
		if input.Type != "" {
			step(input)
			d.deliver(step)
		}
	}
	if d.Commit != nil && len(d.batch) > 0 {
		if err := d.Commit(d.batch); err != nil {
			d.Abort(err)
			return nil, wake, taken
		}
	}
	if d.Trace != nil {
		for i := range d.batch {
			d.Trace.Record(&d.batch[i])
		}
	}
	if d.OnEvent != nil {
		for i := range d.batch {
			d.show(d.batch[i])
		}
	}
	return cancels, wake, now
}

// deliver sends the answers in the mail whose questions are open.
func (d *Driver) deliver(step func(*event.Event)) {
	for d.Collect != nil && d.begun && d.Machine.TakesAnswers() {
		due := d.Machine.DueAnswer()
		if due == nil {
			return
		}
		step(due)
	}
}

func (d *Driver) act(cancels []int, wake, now time.Time) {
	if d.Machine.Outcome() != nil {
		// Giving up the lease with the last commit is no reason to abort.
		d.phase, d.err = max(d.phase, over), nil
	}
	if d.phase != driving {
		return
	}
	if d.Mocks != nil {
		d.actMocked(wake)
		return
	}
	for _, attempt := range d.starts {
		values := d.values
		if d.Trace != nil {
			values = d.Trace.Context(attempt.ID)
		}
		flight := d.Executor.NewFlight(values, d.Run, attempt, d.abandon)
		d.running[attempt.ID], d.ready = flight, append(d.ready, flight)
	}
	for _, id := range cancels {
		if flight := d.running[id]; flight != nil {
			flight.Cancel()
		}
	}
	switch {
	case wake.IsZero():
		if d.timer != nil {
			d.timer.Stop()
		}
	case !wake.After(now):
		d.inbox = append(d.inbox, event.Event{Type: event.TimerFired})
		return
	case d.maySleep(wake.Sub(now)):
		d.phase, d.AsleepUntil = over, wake
	case wake.Equal(d.wake):
	case d.timer == nil:
		d.timer = time.AfterFunc(time.Until(wake), func() { d.send(&event.Event{Type: event.TimerFired}) })
	default:
		d.timer.Reset(time.Until(wake))
	}
	d.wake = wake
}

// maySleep keeps a run awake that would lose the state of its own MCP servers, or that is being ended.
func (d *Driver) maySleep(wait time.Duration) bool {
	return d.SleepAbove > 0 && wait > d.SleepAbove && len(d.running) == 0 && len(d.inbox) == 0 && !d.Machine.Ending() && !d.Run.HasSessions()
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
