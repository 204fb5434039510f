package server

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// problem is an error as the API tells it.
type problem struct {
	status  int
	Code    event.Code     `json:"code"`
	Message string         `json:"message"`
	Details map[string]any `json:"details"`
}

func (p *problem) Error() string { return p.Message }

var errNoRoute = &problem{status: http.StatusNotFound, Code: "not_found", Message: "there is no such route: /openapi.json lists them"}

func refuse(status int, code event.Code, format string, args ...any) *problem {
	return &problem{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *problem {
	return refuse(http.StatusUnprocessableEntity, event.InvalidInput, format, args...)
}

func statusOf(code event.Code) int {
	switch code {
	case event.RunNotFound, event.ThreadNotFound:
		return http.StatusNotFound
	case event.StaleState, event.RunExists, event.RunCompleted:
		return http.StatusConflict
	case event.InvalidInput, event.InvalidGraph, event.SchemaVersion:
		return http.StatusUnprocessableEntity
	case event.StorageTransient:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// runFailure is the problem of a run that failed after it had started.
func runFailure(id string, cause *event.Error) *problem {
	details := map[string]any{"run_id": id, "node": nil, "cause": cause.Cause, "context": cause.Context}
	if cause.Node != "" {
		details["node"] = cause.Node
	}
	return &problem{http.StatusInternalServerError, cause.Code, cause.Message, details}
}

// told is an error as a client may see it.
func (s *server) told(err error) problem {
	told := problem{status: http.StatusInternalServerError, Code: "internal", Message: err.Error()}
	if p, ok := errors.AsType[*problem](err); ok {
		told = *p
	} else if e, ok := errors.AsType[*event.Error](err); ok {
		told = problem{status: statusOf(e.Code), Code: e.Code, Message: e.Message}
		if errors.Is(e, store.ErrThreadStale) {
			told.Details = e.Context // it names the run that was in the way
		}
	}
	if s.Production && (told.status == http.StatusInternalServerError || told.status == http.StatusServiceUnavailable) {
		id, isRun := told.Details["run_id"]
		if told.Message, told.Details = "the server's log has the cause", nil; isRun {
			told.Details = map[string]any{"run_id": id}
		}
	}
	if told.Details == nil {
		told.Details = map[string]any{}
	}
	return told
}

func (s *server) writeError(w http.ResponseWriter, r *http.Request, err error) {
	told := s.told(err)
	switch told.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	if told.status >= http.StatusInternalServerError && told.status != http.StatusNotImplemented {
		s.logFailure(r, err)
	}
	_ = writeJSON(w, told.status, map[string]problem{"error": told}) // a problem always encodes
}

func (s *server) logFailure(r *http.Request, err error) {
	if r.Context().Err() == nil { // or the cause is that the client left
		s.Log.Error("request failed", "path", loggedPath(r), "code", string(s.told(err).Code), "error", err.Error())
	}
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	data, err := jsonvalue.Encode(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // nobody is left to tell
	return nil
}
