package server

// An answer needs no place among the runs in flight. On a full server it waits in
// its run's mailbox, as a callback's does, until some server has room for the run.

import (
	"context"
	"errors"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// isOnlyAnswer is false where limits come with the answer, since a mailbox does not keep those.
func isOnlyAnswer(o runtime.ResumeOptions) bool {
	return o.Answer != nil && o.MaxSteps == nil && o.Concurrency == 0 && o.Timeout == nil && o.ToolTimeout == nil
}

// leaveAnswer gives a job that is in other hands. With wait, it returns only once the run has gone on.
func (s *server) leaveAnswer(ctx context.Context, id string, answer runtime.Answer, wait bool) (*job, error) {
	row, err := s.Engine.Row(ctx, id)
	if err != nil {
		return nil, err
	}
	if row.Status != event.Paused && row.Status != event.Running { // nobody would come for the answer
		return nil, s.noRoom()
	}
	err = s.Engine.StoreAnswer(ctx, id, answer)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, s.noRoom()
	}
	if err != nil {
		return nil, err
	}
	s.Log.Info("answer stored until there is room for its run", "run_id", id, "graph", row.Graph)
	done := make(chan struct{})
	close(done)
	j := &job{id: id, graph: row.Graph, threadID: row.ThreadID, accepted: done, done: done, run: &runtime.Run{}}
	j.run.Status = event.Running
	if wait && !s.awaitChange(ctx, row) {
		j.run.Status = event.Killed // as for a run that is handed over: the client is not kept waiting
	}
	return j, nil
}

// awaitChange reports false if the client or the server leaves before the run records an event.
func (s *server) awaitChange(ctx context.Context, before store.Run) bool {
	for {
		pause(ctx, tendEvery/10)
		select {
		case <-s.closing:
			return false
		default:
		}
		row, err := s.Engine.Row(ctx, before.ID)
		if err != nil || ctx.Err() != nil {
			return false
		}
		if row.Seq != before.Seq {
			return true
		}
	}
}
