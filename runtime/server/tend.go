package server

// A server looks after the runs that nobody else will: those that are asleep, those
// of a server that is gone, and those whose question has timed out or has an answer.
// It leaves alone a run that a command was killed in, since whoever killed it may
// have had a reason.

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
)

const (
	tendEvery = time.Second
	wakeEvery = 250 * time.Millisecond
	// wakeBatch runs are listed at a time, and adoptAtOnce are taken at a time.
	wakeBatch, adoptAtOnce = 256, 16
)

// A sighting is what a server remembers of a run that it has listed and not taken.
type sighting struct {
	seq       int64
	takeovers int
	since     time.Time
	// passedOver says not to try again, unless the run changes.
	passedOver bool
}

type sightings map[string]*sighting

// of keeps those of the runs that are still listed, and as they were.
func (before sightings) of(rows []store.Run) sightings {
	now := make(sightings, len(rows))
	for _, row := range rows {
		seen := before[row.ID]
		if seen == nil || seen.seq != row.Seq || seen.takeovers != row.Takeovers {
			seen = &sighting{seq: row.Seq, takeovers: row.Takeovers, since: time.Now()}
		}
		now[row.ID] = seen
	}
	return now
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

// wake has a loop of its own, so that a long takeover makes no run oversleep.
func (s *server) wake(ctx context.Context) {
	var seen sightings
	for ctx.Err() == nil {
		limit := wakeBatch
		for _, run := range seen {
			if run.passedOver {
				limit++
			}
		}
		due, _ := s.Engine.ListDue(ctx, limit) // tend reports a store that does not answer
		// Other servers have the same list, and would meet this one at every run.
		rand.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
		seen = seen.of(due)
		if taken := s.adoptAll(ctx, due, seen); taken == 0 || len(due) < limit {
			pause(ctx, wakeEvery)
		}
	}
}

func (s *server) tend(ctx context.Context) {
	s.working.Go(func() { s.indexOldRuns(ctx) })
	var seen sightings
	for ; ctx.Err() == nil; pause(ctx, tendEvery) {
		rows, err := s.orphans(ctx)
		if s.storeDown.Store(err != nil); err != nil {
			if ctx.Err() == nil {
				s.Log.Error("cannot look for runs to take over", "error", err.Error())
			}
			continue
		}
		seen = seen.of(rows)
		s.adoptAll(ctx, s.withoutStalled(rows, seen), seen)
	}
}

// orphans lists each run that may need a takeover once, the oldest first.
func (s *server) orphans(ctx context.Context) ([]store.Run, error) {
	killed, err := s.Engine.List(ctx, store.Filter{Statuses: []event.Status{event.Killed}})
	if err != nil {
		return nil, err
	}
	expired, err := s.Engine.List(ctx, store.Filter{Statuses: []event.Status{event.Paused}, ExpiredBy: time.Now()})
	if err != nil {
		return nil, err
	}
	answered, err := s.Engine.ListAnswered(ctx)
	rows, listed := slices.Concat(killed, expired, answered), map[string]bool{}
	slices.Reverse(rows)
	return slices.DeleteFunc(rows, func(row store.Run) bool {
		twice := listed[row.ID]
		listed[row.ID] = true
		return twice
	}), err
}

// withoutStalled leaves out the runs whose takeovers have got nowhere: for a while, and then for good.
func (s *server) withoutStalled(rows []store.Run, seen sightings) (ready []store.Run) {
	abandoned := 0
	for _, row := range rows {
		run := seen[row.ID]
		switch backOff, givenUp := admit.TakeoverPause(row); {
		case givenUp:
			if abandoned++; !run.passedOver {
				s.Log.Error("gave up on a run whose takeovers get nowhere: mend the cause, and resume it", "run_id", row.ID, "graph", row.Graph, "takeovers", row.Takeovers)
			}
			run.passedOver = true
		case time.Since(run.since) >= backOff:
			ready = append(ready, row)
		}
	}
	s.meters.gaveUp(abandoned)
	return ready
}

// adoptAll returns how many runs it took.
func (s *server) adoptAll(ctx context.Context, rows []store.Run, seen sightings) int {
	var taken atomic.Int32
	var adopting errgroup.Group
	adopting.SetLimit(adoptAtOnce)
	for _, row := range rows {
		run := seen[row.ID]
		if run.passedOver {
			continue
		}
		if !s.awaitRoom(ctx) {
			break
		}
		adopting.Go(func() error {
			err := s.adopt(ctx, row)
			for isFull(err) && s.awaitRoom(ctx) {
				err = s.adopt(ctx, row)
			}
			if err == nil {
				taken.Add(1)
			} else {
				run.passedOver = !s.mayAdoptLater(ctx, row, err)
			}
			return nil
		})
	}
	_ = adopting.Wait() // each has dealt with its error
	return int(taken.Load())
}

// awaitRoom waits a while for a place among the runs in flight, so that one is filled as soon as it is free.
func (s *server) awaitRoom(ctx context.Context) bool {
	for began := time.Now(); ctx.Err() == nil && len(s.runs) == cap(s.runs); pause(ctx, 2*time.Millisecond) {
		if time.Since(began) > tendEvery {
			s.roomComplaints.Do(func() {
				s.Log.Warn("runs that are due have no place: raise --max-runs, or add a server", "max_runs", s.MaxRuns)
			})
			return false
		}
	}
	return ctx.Err() == nil
}

func isFull(err error) bool {
	refusal, isOwn := errors.AsType[*problem](err)
	return isOwn && refusal.Code == "too_many_runs"
}

var errNotServed = errors.New("no server was driving the run")

func (s *server) adopt(ctx context.Context, row store.Run) error {
	served, stopping, err := s.lastOrders(ctx, row)
	switch {
	case err != nil:
	case !served:
		err = errNotServed
	case stopping && row.Status == event.Killed:
		_, err = s.Engine.Stop(ctx, row.ID)
	default:
		var j *job
		if j, err = s.takeOver(ctx, row); err == nil {
			err = j.refusal()
		}
	}
	if err == nil && row.Status != event.Running { // waking is routine
		s.meters.takeover()
		s.Log.Info("run taken over", "run_id", row.ID, "graph", row.Graph, "was", string(row.Status))
	}
	return err
}

// mayAdoptLater reports false if the run is not for this server as it stands.
func (s *server) mayAdoptLater(ctx context.Context, row store.Run, err error) bool {
	switch {
	case errors.Is(err, errNotServed):
		return false
	case ctx.Err() != nil, isFull(err), errors.Is(err, event.StaleState):
		return true
	case errors.Is(err, event.StorageTransient), errors.Is(err, event.Storage): // a store that is full can still be listed
		s.storeComplaints.Do(func() { s.Log.Error("cannot take runs over for now", "run_id", row.ID, "error", err.Error()) })
		return true
	}
	s.Log.Warn("cannot take a run over", "run_id", row.ID, "graph", row.Graph, "error", err.Error())
	return false
}

func (s *server) takeOver(ctx context.Context, row store.Run) (*job, error) {
	return s.relaunch(ctx, row.ID, func(ctx context.Context, _ string, options runtime.ResumeOptions) (*runtime.Run, error) {
		return s.Engine.TakeOver(ctx, row, options)
	}, runtime.ResumeOptions{})
}

// lastOrders says whether a run is a server's to go on with, and whether it had been told to stop.
func (s *server) lastOrders(ctx context.Context, row store.Run) (served, stopping bool, err error) {
	if row.Status == event.Paused || !row.Wakes.IsZero() {
		return true, row.StopRequested, nil
	}
	label, stopping, err := s.Engine.LastOrders(ctx, row)
	return label == admit.ServedLabel, stopping || row.StopRequested, err
}
