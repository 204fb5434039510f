package runtime

import (
	"context"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/driver"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Stop stops a run, whichever process has it, and waits until it has stopped.
// A paused or killed run is recorded as stopped, and one that has failed or
// stopped is left as it is. It returns as [Engine.Get] does.
func (e *Engine) Stop(ctx context.Context, id string) (*Run, error) {
	if err := e.stop(ctx, id); err != nil {
		return (&Run{ID: id}).settle(nil, err)
	}
	return e.Get(ctx, id)
}

func (e *Engine) stop(ctx context.Context, id string) *event.Error {
	for asked := false; ; asked = true {
		row, err := e.row(ctx, id)
		if err != nil {
			return err
		}
		switch row.Status {
		case event.Running:
			e.leases.stopHere(id)
			if !row.StopRequested {
				err = tell(ctx, e.store, id, func(ctx context.Context) error { return e.store.RequestStop(ctx, id) })
			}
		case event.Paused, event.Killed:
			if err = e.recordStop(ctx, id); err == nil {
				return nil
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

// recordStop stops a run that no process has.
func (e *Engine) recordStop(ctx context.Context, id string) *event.Error {
	h, err := e.leases.acquire(ctx, id, false)
	if err != nil {
		return err
	}
	defer h.release()
	stored, err := e.read(ctx, h.row)
	if err != nil {
		return err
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
