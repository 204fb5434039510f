package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
)

// job is a run that this server drives. It outlives the request that asked for it.
type job struct {
	id, graph string
	threadID  string        // set before accepted is closed
	accepted  chan struct{} // closed once its first event is committed
	done      chan struct{}
	// Set before done is closed.
	run *runtime.Run
	err error
}

func (s *server) launch(ctx context.Context, id, graph string, drive func(context.Context, func(event.Event)) (*runtime.Run, error)) (*job, error) {
	if !take(s.runs) {
		return nil, s.noRoom()
	}
	j := &job{id: id, graph: graph, accepted: make(chan struct{}), done: make(chan struct{})}
	s.working.Go(func() {
		defer close(j.done)
		defer func() { <-s.runs }()
		var began time.Time
		finished := false // whether the store has the run's end
		j.run, j.err = drive(context.WithoutCancel(ctx), func(e event.Event) {
			if began.IsZero() {
				began = time.Now()
				s.meters.began()
				j.threadID = s.threadID(ctx, id, &e)
				close(j.accepted)
			}
			finished = finished || e.Type == event.RunFinished
			s.meters.event(graph, &e)
			s.logEvent(j, &e)
			s.listeners.tell(id, &e)
		})
		if errors.Is(j.err, event.Storage) {
			s.writeRefused.Store(new(time.Now()))
		}
		switch {
		case began.IsZero():
		case j.run.Status == event.Running:
			s.meters.fellAsleep()
		case j.err != nil && !finished: // the failure is this server's, and the run is killed
			s.meters.ended(graph, event.Killed, time.Since(began))
			s.Log.Error("run cut short, and left for a takeover", "run_id", id, "graph", graph, "code", string(j.run.Error.Code), "error", j.run.Error.Message)
		default:
			s.meters.ended(graph, j.run.Status, time.Since(began))
			s.logEnd(j, time.Since(began))
		}
	})
	return j, nil
}

func (s *server) noRoom() error {
	return refuse(http.StatusTooManyRequests, "too_many_runs", "this server has its %d runs in flight", s.MaxRuns)
}

// refusal waits until the run is safely stored, or says why it never was.
func (j *job) refusal() error {
	select {
	case <-j.accepted:
	case <-j.done:
	}
	select {
	case <-j.accepted:
		return nil
	default:
		return j.err
	}
}

func (s *server) respond(w http.ResponseWriter, r *http.Request, j *job, wait bool) error {
	if err := j.refusal(); err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/runs/"+j.id)
	if wait {
		select {
		case <-j.done:
			s.awaitHolder(r.Context(), j)
		case <-r.Context().Done():
			wait = false
		}
	}
	switch {
	case !wait || j.run.Status == event.Killed || j.run.Status == event.Running: // it is in other hands
		blank := admit.Refused(nil)
		blank.Status = event.Running
		return writeJSON(w, http.StatusAccepted, &runtime.Run{ID: j.id, Graph: j.graph, ThreadID: j.threadID, Outcome: *blank})
	case j.run.Error != nil:
		failure := runFailure(j.id, j.run.Error)
		failure.status = statusOf(failure.Code)
		return failure
	}
	return writeJSON(w, http.StatusOK, j.run)
}

// awaitHolder waits for the end or pause of a run that is asleep, or whose answer went to
// another holder. If the client or the server leaves first, the job keeps its run as running.
func (s *server) awaitHolder(ctx context.Context, j *job) {
	for next := time.Duration(0); j.run.Status == event.Running; {
		select {
		case <-time.After(next):
		case <-ctx.Done():
			return
		case <-s.closing:
			return
		}
		row, err := s.Engine.Row(ctx, j.id)
		next = min(max(time.Until(row.Wakes), tendEvery/10), tendEvery)
		if err != nil || row.Status != event.Running {
			run, err := s.Engine.Get(ctx, j.id)
			if err != nil {
				return
			}
			j.run = run
		}
	}
}

// logEvent logs what a run survives, so that it does not hide.
func (s *server) logEvent(j *job, e *event.Event) {
	switch {
	case e.Failure != nil:
		fields := []any{"run_id", j.id, "graph", j.graph, "node", e.Node, "code", string(e.Failure.Code), "error", e.Failure.Message}
		if e.Failure.Index != nil {
			fields = append(fields, "index", *e.Failure.Index)
		}
		s.Log.Warn(string(e.Type), fields...)
	case e.Breaker != "":
		s.Log.Warn("breaker_"+string(e.Breaker), "run_id", j.id, "graph", j.graph, "node", e.Node)
	}
}

func (s *server) logEnd(j *job, took time.Duration) {
	level, fields := slog.LevelInfo, []any{"run_id", j.id, "graph", j.graph, "status", string(j.run.Status), "ms", took.Milliseconds()}
	switch j.run.Status {
	case event.Failed:
		level, fields = slog.LevelError, append(fields, "code", string(j.run.Error.Code), "error", j.run.Error.Message)
	case event.Degraded:
		level, fields = slog.LevelWarn, append(fields, "dead_letters", len(j.run.DeadLetters))
	case event.Killed:
		s.Log.Info("run handed over", "run_id", j.id, "graph", j.graph)
		return
	}
	s.Log.Log(context.Background(), level, "run ended", fields...)
}
