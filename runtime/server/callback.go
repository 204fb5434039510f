package server

// The URLs that `callback()` gives. The token in the path is their whole guard,
// so it stays out of the log, and a reply says nothing of the run.

import (
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/callback"
	"github.com/graphc/graphc/runtime/server/internal/form"
)

const (
	callbackRoute = callback.Path + "{token}"
	// maxPerCallback bounds the requests under way for one URL.
	maxPerCallback = 64
)

var errGone = refuse(http.StatusGone, "gone", "this address takes no answer any more")

// callers counts the requests under way, by token.
type callers struct {
	mu    sync.Mutex
	count map[string]int
}

func (c *callers) add(token string, change int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.count == nil {
		c.count = map[string]int{}
	}
	count := c.count[token] + change
	if c.count[token] = count; count == 0 {
		delete(c.count, token)
	}
	return count
}

// underPublicPath also takes the callbacks of a proxy that passes on the path of the public URL.
func (s *server) underPublicPath(routes http.Handler) http.Handler {
	public, err := s.Engine.PublicURL()
	if err != nil || public.Path == "" {
		return routes
	}
	stripped := http.StripPrefix(public.Path, routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, public.Path+callback.Path) {
			stripped.ServeHTTP(w, r)
		} else {
			routes.ServeHTTP(w, r)
		}
	})
}

func (s *server) callBack(w http.ResponseWriter, r *http.Request) error {
	token := r.PathValue("token")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Robots-Tag", "noindex")
	defer s.callers.add(token, -1)
	if s.callers.add(token, 1) > maxPerCallback {
		return refuse(http.StatusTooManyRequests, "rate_limited", "this address has too many requests at once")
	}
	c, err := s.Engine.Callback(r.Context(), token)
	if err != nil {
		return s.tellCaller(r, err)
	}
	isPost := r.Method == http.MethodPost
	var filled *form.Filled
	if isPost && (c.Status == runtime.CallbackEarly || c.Status == runtime.CallbackOpen) {
		filled, err = s.takePost(w, r, token, c)
	}
	switch {
	case filled != nil || (c.Form && (!isPost || strings.Contains(r.Header.Get("Accept"), "text/html"))):
		return showCallback(w, r, c, filled, err)
	case err != nil:
		return err
	case c.Status == runtime.CallbackGone:
		return errGone
	case !isPost: // some vendors try an address before they use it
		return writeJSON(w, http.StatusOK, object{"status": "send_a_post"})
	}
	return writeJSON(w, http.StatusOK, object{"status": c.Status})
}

// takePost gives the filled form, if the body is from the callback's own page.
func (s *server) takePost(w http.ResponseWriter, r *http.Request, token string, c *runtime.Callback) (*form.Filled, error) {
	data, err := readAll(w, r)
	if err != nil {
		return nil, err
	}
	if !c.Form || !form.IsSubmission(data) {
		answer, err := readAnswer(r, data, c.Returns)
		if err != nil {
			return nil, err
		}
		return nil, s.takeAnswer(r, token, c, answer)
	}
	// A person answers what the page showed. A question that is still to come may say something else.
	if c.Question == nil {
		return &form.Filled{Problem: form.QuestionChanged}, nil
	}
	filled, err := formOf(c).Submit(data)
	if err != nil {
		return nil, invalid("%v", err)
	}
	if !filled.Done {
		return filled, nil
	}
	err = s.takeAnswer(r, token, c, callback.AnswerTo{Question: c.Question.ID, Value: filled.Value})
	if err == nil && (c.Status == runtime.CallbackOpen || c.Status == runtime.CallbackEarly) {
		filled.Problem = form.QuestionChanged
	}
	return filled, err
}

// takeAnswer brings the status and the question of c up to date.
func (s *server) takeAnswer(r *http.Request, token string, c *runtime.Callback, answer any) error {
	after, err := s.Engine.AnswerCallback(r.Context(), token, answer)
	if err != nil {
		return s.tellCaller(r, err)
	}
	if c.Status, c.Question = after.Status, after.Question; c.Status == runtime.CallbackAccepted {
		s.Log.Info("callback accepted", "run_id", c.RunID)
		s.carryOnAnswered(r, c.RunID)
	}
	return nil
}

// carryOnAnswered spares a paused run the wait for the next sweep, which also makes up for any failure here.
func (s *server) carryOnAnswered(r *http.Request, id string) {
	if row, err := s.Engine.Row(r.Context(), id); err == nil && row.Status == event.Paused {
		_, _ = s.takeOver(r.Context(), row)
	}
}

// tellCaller leaves the cause of a fault to the log, since it may name the run.
func (s *server) tellCaller(r *http.Request, err error) error {
	switch {
	case errors.Is(err, event.RunNotFound):
		return refuse(http.StatusNotFound, "not_found", "there is no such address")
	case errors.Is(err, event.InvalidInput):
		return invalid("%s", s.told(err).Message)
	}
	s.logFailure(r, err)
	return refuse(http.StatusServiceUnavailable, "unavailable", "the answer cannot be taken now: try again")
}

// loggedPath hides a callback's token.
func loggedPath(r *http.Request) string {
	if strings.HasPrefix(r.URL.Path, callback.Path) {
		return callbackRoute
	}
	return r.URL.Path
}

// warnOfPublicURL tells the operator what only a stranger would otherwise find.
func (s *server) warnOfPublicURL() {
	public, err := s.Engine.PublicURL()
	if err == nil && s.Token == "" && s.ReadToken == "" && !isLoopback(public.Host) {
		s.Log.Warn("this server has no token, so its proxy must pass on nothing but " + callback.Path)
	}
}
