package server

// A server looks after the runs that nobody else will: those of a server that is
// gone, and those whose question has timed out or has an answer. It leaves alone a
// run that a command was killed in, since whoever killed it may have had a reason.

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// servedLabel marks the events with which a server starts or continues a run.
const servedLabel = "server"

const tendEvery = time.Second

func (s *server) tend(ctx context.Context) {
	passedOver := map[string]int64{} // runs not to try again, unless they get past this event
	for ctx.Err() == nil {
		killed, err := s.Engine.List(ctx, store.Filter{Statuses: []event.Status{event.Killed}})
		var expired, answered []store.Run
		if err == nil {
			expired, err = s.Engine.List(ctx, store.Filter{Statuses: []event.Status{event.Paused}, ExpiredBy: time.Now()})
		}
		if err == nil {
			answered, err = s.Engine.ListAnswered(ctx)
		}
		if s.storeDown.Store(err != nil); err == nil {
			passedOver = s.adoptAll(ctx, slices.Concat(killed, expired, answered), passedOver)
		} else if ctx.Err() == nil {
			s.Log.Error("cannot look for runs to take over", "error", err.Error())
		}
		select {
		case <-time.After(tendEvery):
		case <-ctx.Done():
		}
	}
}

func (s *server) adoptAll(ctx context.Context, rows []store.Run, before map[string]int64) (passedOver map[string]int64) {
	passedOver = map[string]int64{}
	for _, row := range slices.Backward(rows) {
		if before[row.ID] == row.Seq || (len(s.runs) < cap(s.runs) && ctx.Err() == nil && !s.adopt(ctx, row)) {
			passedOver[row.ID] = row.Seq
		}
	}
	return passedOver
}

// adopt reports false if the run is not for this server as it stands.
func (s *server) adopt(ctx context.Context, row store.Run) bool {
	served, stopping, err := s.lastOrders(ctx, row)
	switch {
	case err != nil:
	case !served:
		return false
	case stopping:
		_, err = s.Engine.Stop(ctx, row.ID)
	default:
		var j *job
		if j, err = s.relaunch(ctx, row.ID, s.resumeUnchanged(row), runtime.ResumeOptions{}); err == nil {
			err = j.refusal()
		}
	}
	if err == nil {
		s.meters.takeover()
		s.Log.Info("run taken over", "run_id", row.ID, "graph", row.Graph, "was", string(row.Status))
		return true
	}
	if busy, ok := errors.AsType[*problem](err); ctx.Err() != nil || (ok && busy.Code == "too_many_runs") || errors.Is(err, event.StaleState) {
		return true
	}
	if errors.Is(err, event.StorageTransient) || errors.Is(err, event.Storage) { // a store that is full can still be listed
		s.storeComplaints.Do(func() { s.Log.Error("cannot take runs over for now", "run_id", row.ID, "error", err.Error()) })
		return true
	}
	s.Log.Warn("cannot take a run over", "run_id", row.ID, "graph", row.Graph, "error", err.Error())
	return false
}

// resumeUnchanged keeps a run that has failed or been stopped since it was listed from being resumed.
func (s *server) resumeUnchanged(row store.Run) continuation {
	return func(ctx context.Context, id string, options runtime.ResumeOptions) (*runtime.Run, error) {
		options.IfSeq = row.Seq
		return s.Engine.Resume(ctx, id, options)
	}
}

// lastOrders says whether a run is a server's to go on with, and whether it had been told to stop.
func (s *server) lastOrders(ctx context.Context, row store.Run) (served, stopping bool, err error) {
	if row.Status == event.Paused {
		return true, false, nil
	}
	events, err := s.Engine.History(ctx, row.ID, 0)
	stopping = row.StopRequested
	for _, e := range slices.Backward(events) {
		switch e.Type {
		case event.StopRequested:
			stopping = true
		case event.RunStarted, event.RunResumed, event.RepairStarted:
			return e.Label == servedLabel, stopping, err
		}
	}
	return false, false, err
}
