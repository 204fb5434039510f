package server

// The routes that only read.

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/story"
)

func (s *server) getRun(w http.ResponseWriter, r *http.Request) error {
	run, err := s.Engine.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, run)
}

// planOf gives a run's plan, which other runs share. So its Dir may be another's.
func (s *server) planOf(ctx context.Context, id string) (*plan.Plan, error) {
	row, err := s.Engine.Row(ctx, id)
	if err != nil {
		return nil, err
	}
	p, known := s.plans.Get(row.PlanHash)
	if known {
		return p, nil
	}
	if p, err = s.Engine.Plan(ctx, id); err == nil {
		s.plans.Put(row.PlanHash, p)
	}
	return p, err
}

func (s *server) getAttempt(w http.ResponseWriter, r *http.Request) error {
	a, err := s.findAttempt(r.Context(), r.PathValue("id"), r.PathValue("attempt"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, object{"attempt_id": a.ID, "node": a.Node, "label": a.Label, "action": a.Kind, "request": a.Request.Value})
}

// findAttempt replays the run, since a journal keeps no requests. An expression
// that names a secret stands in the request as its source.
func (s *server) findAttempt(ctx context.Context, runID, attemptID string) (*sched.Attempt, error) {
	program, err := s.programOf(ctx, runID)
	if err != nil {
		return nil, err
	}
	id, _ := strconv.Atoi(attemptID)
	var found *sched.Attempt
	untilFound := func(yield func([]event.Event, *event.Error) bool) {
		for step, failure := range sched.Steps(s.Engine.Events(ctx, runID, 0)) {
			if !yield(step, failure) || found != nil {
				return
			}
		}
	}
	_, failure := sched.RestoreFrom(program, runID, untilFound, sched.RestoreOptions{OnAttempt: func(a *sched.Attempt) {
		if a.ID == id {
			found = new(*a) // the machine may use it again
		}
	}})
	switch {
	case failure != nil:
		return nil, failure
	case found == nil:
		return nil, refuse(http.StatusNotFound, "not_found", "the run has no attempt %.40q", attemptID)
	}
	return found, nil
}

func (s *server) drawRun(w http.ResponseWriter, r *http.Request) error {
	p, err := s.planOf(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	row, err := s.Engine.Row(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	overlay, err := story.OverlayEach(func(yield func(event.Event, error) bool) {
		var last int64
		for e, err := range s.Engine.Events(r.Context(), row.ID, 0) {
			if last = e.Seq; !yield(e, err) {
				return
			}
		}
		if row.Status == event.Killed && last == row.Seq { // its history cannot say that nothing runs any more
			yield(event.Event{Type: event.RunFinished, Outcome: &event.Outcome{Status: event.Killed}}, nil)
		}
	})
	if err != nil {
		return err
	}
	overlay.Run = row.ID
	return s.draw(w, r, p, overlay)
}

func (s *server) draw(w http.ResponseWriter, r *http.Request, p *plan.Plan, overlay *diagram.Overlay) error {
	format := cmp.Or(r.URL.Query().Get("format"), "dot")
	media := map[string]string{
		"dot": "text/vnd.graphviz; charset=utf-8", "mermaid": "text/plain; charset=utf-8", "svg": "image/svg+xml", "png": "image/png",
	}[format]
	if media == "" {
		return invalid("`format` is one of %s", strings.Join(diagram.Formats(), ", "))
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	select { // a layout takes a whole core, which runs need more
	case s.drawings <- struct{}{}:
		defer func() { <-s.drawings }()
	case <-ctx.Done():
		return refuse(http.StatusTooManyRequests, "rate_limited", "too many diagrams are being drawn")
	}
	picture, err := diagram.Render(ctx, p, overlay, format)
	switch {
	case errors.Is(err, diagram.ErrNoGraphviz):
		return refuse(http.StatusNotImplemented, "no_graphviz", "%v: install Graphviz on the server, or ask for `dot` or `mermaid`", err)
	case errors.Is(err, context.DeadlineExceeded):
		return refuse(http.StatusRequestEntityTooLarge, "too_large", "Graphviz did not lay the graph out within %s", patience)
	case err != nil:
		return err
	}
	w.Header().Set("Content-Type", media)
	_, _ = w.Write(picture) // nobody is left to tell
	return nil
}

// health is open to anyone, so it says no more than whether the store answers, and takes writes.
func (s *server) health(w http.ResponseWriter, _ *http.Request) error {
	if s.storeDown.Load() {
		return refuse(http.StatusServiceUnavailable, event.StorageTransient, "the store does not answer")
	}
	const remembered = 30 * time.Second // longer than the pauses between takeovers
	if at := s.writeRefused.Load(); at != nil && time.Since(*at) < remembered {
		return refuse(http.StatusServiceUnavailable, event.Storage, "the store has just refused a write")
	}
	return writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}
