package server

// The routes of a run's page. The viewer asks again and again, and holds no
// connection open: a browser has only six for all its tabs.

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/server/internal/chronicle"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/story"
)

type runPage struct {
	Run store.Run `json:"run"`
	*chronicle.Page
	// GivenUp says that the run is killed, and servers have stopped taking it over.
	GivenUp bool `json:"given_up"`
	// LeftBehind and Answered are those of [runtime.Prospect].
	LeftBehind bool     `json:"left_behind"`
	Answered   []string `json:"answered"`
}

func (s *server) getRunPage(w http.ResponseWriter, r *http.Request) error {
	var page runPage
	err := s.withChronicle(r.Context(), r.PathValue("id"), func(row store.Run, c *chronicle.Chronicle) {
		if c.Seq() != row.Seq { // the run has gone on since its row was read
			row.Seq, row.Status = c.Seq(), c.Status()
		}
		page.Run, page.Page = row, c.Page(readView(r), row.Status == event.Killed, time.Now())
	})
	if err != nil {
		return err
	}
	var prospect runtime.Prospect
	if page.Run.Status != event.Running { // a running run takes its answers at once
		if prospect, err = s.Engine.Prospect(r.Context(), page.Run.ID); err != nil {
			return err
		}
	}
	_, givenUp := admit.TakeoverPause(page.Run)
	page.GivenUp = givenUp && page.Run.Status == event.Killed
	page.LeftBehind, page.Answered = prospect.LeftBehind, append([]string{}, prospect.Answered...)
	return writeJSON(w, http.StatusOK, page)
}

// readView leaves out what makes no sense, since it comes from an address that a person may have cut short.
func readView(r *http.Request) chronicle.Query {
	query := r.URL.Query()
	view := chronicle.Query{From: map[string]int{}, OnlyTrouble: query.Has("trouble"), Step: -1, Node: query.Get("node")}
	for name, texts := range query {
		for _, text := range texts {
			number, err := strconv.Atoi(text)
			list, isList := strings.CutPrefix(name, "from.")
			switch {
			case err != nil:
			case isList:
				view.From[list] = number
			case name == "open":
				view.Open = append(view.Open, number)
			case name == "step":
				view.Step = number
			}
		}
	}
	return view
}

func (s *server) getResults(w http.ResponseWriter, r *http.Request) error {
	var results chronicle.Results
	err := s.withChronicle(r.Context(), r.PathValue("id"), func(_ store.Run, c *chronicle.Chronicle) { results = c.Results() })
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, results)
}

// getMoment gives what a chronicle does not keep: the request of `attempt`, and the value in the event `value_at`.
func (s *server) getMoment(w http.ResponseWriter, r *http.Request) error {
	runID, moment := r.PathValue("id"), object{}
	if id := r.URL.Query().Get("attempt"); id != "" {
		attempt, err := s.findAttempt(r.Context(), runID, id)
		if err != nil {
			return err
		}
		moment["action"], moment["request"] = attempt.Kind, attempt.Request.Value
		if attempt.Kind == plan.LLM {
			moment["request"] = chat.Shown(attempt.Request.Value)
		}
	}
	if seq, _ := strconv.ParseInt(r.URL.Query().Get("value_at"), 10, 64); seq > 0 {
		e, err := s.eventAt(r.Context(), runID, seq)
		if err != nil {
			return err
		}
		moment["value"], moment["meta"] = e.Result, e.Meta
		if note := story.NoteOn(e); note != nil && note.Value != nil {
			moment["value"] = *note.Value
		}
	}
	return writeJSON(w, http.StatusOK, moment)
}

func (s *server) eventAt(ctx context.Context, runID string, seq int64) (*event.Event, error) {
	row, err := s.Engine.Row(ctx, runID)
	if err != nil {
		return nil, err
	}
	if seq <= row.Seq {
		for e, err := range s.Engine.Events(ctx, runID, seq-1) {
			return &e, err
		}
	}
	return nil, refuse(http.StatusNotFound, "not_found", "the run has no event %d", seq)
}
