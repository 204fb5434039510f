package server

// The routes of threads. Their graph need not be served any more.

import (
	"context"
	"net/http"

	"github.com/graphc/graphc/runtime/event"
)

func (s *server) getThread(w http.ResponseWriter, r *http.Request) error {
	thread, err := s.Engine.Thread(r.Context(), r.PathValue("name"), r.PathValue("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, thread)
}

func (s *server) deleteThread(w http.ResponseWriter, r *http.Request) error {
	if err := s.Engine.DeleteThread(r.Context(), r.PathValue("name"), r.PathValue("id")); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// threadID is that of a run that has just been started or taken up, or "".
func (s *server) threadID(ctx context.Context, runID string, first *event.Event) string {
	if first.Type != event.RunStarted {
		row, _ := s.Engine.Row(ctx, runID) // the run goes on without it
		return row.ThreadID
	}
	if thread := first.Settings.Thread; thread != nil {
		return thread.ID
	}
	return ""
}
