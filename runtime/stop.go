package runtime

import (
	"context"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/driver"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// Stop stops a run, whichever process has it, and waits until it has stopped.
// A paused or killed run is recorded as stopped, and one that has failed or
// stopped is left as it is. It returns as [Engine.Get] does.
//
// The wait includes the run's `finally`, which this engine runs if no process has
// the run. Stopping a run while a process runs its `finally` cancels that.
func (e *Engine) Stop(ctx context.Context, id string) (*Run, error) {
	if err := e.stop(ctx, id); err != nil {
		return (&Run{ID: id}).settle(nil, err)
	}
	return e.Get(ctx, id)
}

func (e *Engine) stop(ctx context.Context, id string) *event.Error {
	request := stopRequest{engine: e}
	for asked := false; ; asked = true {
		row, err := e.row(ctx, id)
		if err != nil {
			return err
		}
		switch row.Status {
		case event.Running:
			err = request.deliver(ctx, row)
		case event.Paused, event.Killed:
			if err = e.recordStop(ctx, id); err == nil || ctx.Err() != nil {
				return err
			}
		case event.Completed, event.Degraded:
			if !asked {
				return admit.StopFinished(id)
			}
			return nil
		default:
			return nil
		}
		if err != nil && err.Code != event.StaleState {
			return err
		}
		if !sleep(ctx, pollEvery) {
			return admit.StopPending(id, ctx.Err())
		}
	}
}

// stopRequest tells each process that drives a run once, since a second stop would cancel its `finally`.
type stopRequest struct {
	engine *Engine
	sent   bool
	seen   int64 // the journal has been read up to here
	// inFinally says that the run's own `finally` has begun. Whoever takes the run over only finishes that.
	inFinally bool
}

func (r *stopRequest) deliver(ctx context.Context, row store.Run) *event.Error {
	e := r.engine
	if r.sent && row.Seq > r.seen {
		if err := e.journalOf(row, r.seen).skim(ctx, r.follow); err != nil {
			return err
		}
	}
	r.seen = max(r.seen, row.Seq)
	if r.sent && !isAsleep(row) { // a run may fall asleep just as it is told
		return nil
	}
	r.sent = true
	if row.StopRequested || !isAsleep(row) && e.leases.stopHere(row.ID) {
		return nil
	}
	return tell(ctx, e.store, row.ID, func(ctx context.Context) error { return e.store.RequestStop(ctx, row.ID) })
}

func (r *stopRequest) follow(e *journal.Outline) {
	r.seen = e.Seq
	switch e.Type() {
	case event.StopRequested:
		r.sent = true
	case event.FinallyStarted:
		r.inFinally = r.inFinally || e.Node() == ""
	case event.RunFinished:
		r.inFinally = false
	case event.RunResumed, event.RepairStarted:
		r.sent = r.inFinally
	}
}

// recordStop stops a run that no process has.
func (e *Engine) recordStop(ctx context.Context, id string) *event.Error {
	h, err := e.leases.acquire(ctx, id, false)
	if err != nil {
		return err
	}
	done := make(chan *event.Error, 1)
	go func() { // a caller who gives up waiting must not cancel the `finally`
		err := e.stopHeld(context.WithoutCancel(ctx), h)
		h.release()
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return admit.StopPending(id, ctx.Err())
	}
}

func (e *Engine) stopHeld(ctx context.Context, h *hold) *event.Error {
	stored, err := e.read(ctx, h.row)
	if err != nil {
		return err
	}
	if stored.plan.HasFinally() {
		return e.stopWithFinally(ctx, h, stored)
	}
	m, err := stored.restore(sched.RestoreOptions{})
	if err != nil {
		return err
	}
	if batch := windDown(m, &event.Event{Type: event.StopRequested}); len(batch) > 0 {
		return h.commit(m, batch)
	}
	return nil
}

// stopWithFinally needs what a resume does, but the public URL only if a `finally`
// does. It finishes a `finally` that a kill cut off.
func (e *Engine) stopWithFinally(ctx context.Context, h *hold, stored *storedRun) *event.Error {
	d, err := e.driverToGoOn(h, stored, sched.RestoreOptions{}, nil)
	if err == nil && d.Mocks == nil && slices.ContainsFunc(stored.plan.Graphs, finallyUsesCallback) {
		err = e.checkCallbacks(stored.program)
	}
	if err != nil {
		refusal := *err
		refusal.Message = "the run is not stopped, since its `finally` cannot run here: " + err.Message
		return &refusal
	}
	m := d.Machine
	if o := m.Outcome(); o != nil && o.Status != event.Paused { // it ended just before it was taken
		return nil
	}
	inputs := []event.Event{{Type: event.StopRequested}}
	if m.Ending() {
		inputs[0].Type = event.TimerFired
	}
	for _, attempt := range m.InFlight() {
		inputs = append(inputs, event.Event{Type: event.AttemptLost, AttemptID: attempt})
	}
	_, err = h.drive(ctx, d, inputs...)
	return err
}

// finallyUsesCallback need not look into subgraphs: one that `finally` runs has no question.
func finallyUsesCallback(g *plan.Graph) bool {
	closing, inFinally := *g, g.InFinally()
	closing.Nodes = slices.DeleteFunc(slices.Clone(g.Nodes), func(n plan.Node) bool { return !inFinally[n.Name] })
	return g.Finally != nil && closing.UsesCallback()
}

// windDown sends an input that stops a machine whose attempts are no longer
// alive, and returns the events up to its end.
func windDown(m *sched.Machine, stop *event.Event) (batch []event.Event) {
	send := func(input *event.Event) {
		input.At = driver.Now()
		batch = append(batch, m.Step(input).Events...)
	}
	send(stop)
	for _, attempt := range m.InFlight() {
		send(&event.Event{Type: event.AttemptLost, AttemptID: attempt})
	}
	for m.Outcome() == nil {
		send(&event.Event{Type: event.TimerFired})
	}
	return batch
}

// HandOver makes the engine let go of its stored runs, now and from now on, for a
// process that is about to exit. They start no more attempts. Those under way are
// recorded as they end, or cut off when grace does. Each run's call then returns
// it as [event.Killed], and any process can resume it at once.
func (e *Engine) HandOver(grace context.Context) {
	var drivers []*driver.Driver
	e.leases.mu.Lock()
	e.leases.grace = grace
	for _, h := range e.leases.held {
		if h.driver != nil {
			drivers = append(drivers, h.driver)
		}
	}
	e.leases.mu.Unlock()
	for _, d := range drivers {
		d.Leave(grace)
	}
}
