package server

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/propagation"
)

// access is what a request must show.
type access int

const (
	public access = iota // nothing of any graph or run is behind it
	ticket               // the token in its path, which the handler checks
	reader
	writer
)

type route struct {
	method, path string
	access       access
	handle       func(*server, http.ResponseWriter, *http.Request) error
}

// routes is the API. A test holds openapi.yaml to it.
func routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		{get, "/v1/graphs", reader, (*server).listGraphs},
		{get, "/v1/graphs/{name}", reader, (*server).getGraph},
		{get, "/v1/graphs/{name}/diagram", reader, (*server).drawGraph},
		{post, "/v1/graphs/{name}/runs", writer, (*server).start},
		{get, "/v1/graphs/{name}/threads/{id}", reader, (*server).getThread},
		{http.MethodDelete, "/v1/graphs/{name}/threads/{id}", writer, (*server).deleteThread},
		{get, "/v1/runs", reader, (*server).listRuns},
		{get, "/v1/runs/{id}", reader, (*server).getRun},
		{get, "/v1/runs/{id}/events", reader, (*server).stream},
		{get, "/v1/runs/{id}/diagram", reader, (*server).drawRun},
		{get, "/v1/runs/{id}/attempts/{attempt}", reader, (*server).getAttempt},
		{post, "/v1/runs/{id}/resume", writer, (*server).resume},
		{post, "/v1/runs/{id}/repair", writer, (*server).repair},
		{post, "/v1/runs/{id}/stop", writer, (*server).stop},
		{post, "/v1/runs/{id}/fork", writer, (*server).fork},
		{get, callbackRoute, ticket, (*server).callBack},
		{post, callbackRoute, ticket, (*server).callBack},
		{get, "/healthz", public, (*server).health},
		{get, "/metrics", reader, (*server).getMetrics},
		{get, "/openapi.json", public, (*server).getOpenAPI},
	}
}

// viewerRoutes may change with the viewer, so the API's document leaves them out.
func viewerRoutes() []route {
	return []route{
		{http.MethodGet, "/{$}", public, showViewer},
		{http.MethodGet, "/viewer/files/{file...}", public, showViewer},
		{http.MethodGet, "/viewer/graphs/{name}/form", reader, (*server).inputsForm},
		{http.MethodPost, "/viewer/graphs/{name}/form", reader, (*server).inputsForm},
		{http.MethodGet, "/viewer/runs/{id}/form", reader, (*server).answerForm},
		{http.MethodPost, "/viewer/runs/{id}/form", reader, (*server).answerForm},
		{http.MethodGet, "/viewer/graphs", reader, (*server).listGraphRows},
		{http.MethodGet, "/viewer/graphs/{name}", reader, (*server).getGraphPage},
		{http.MethodGet, "/viewer/graphs/{name}/faults", reader, (*server).getFaults},
		{http.MethodGet, "/viewer/session", reader, (*server).getSession},
		{http.MethodGet, "/viewer/runs/{id}", reader, (*server).getRunPage},
		{http.MethodGet, "/viewer/runs/{id}/results", reader, (*server).getResults},
		{http.MethodGet, "/viewer/runs/{id}/moment", reader, (*server).getMoment},
		{http.MethodGet, "/viewer/runs/{id}/list", reader, (*server).listRunsFrom},
	}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, r := range append(routes(), viewerRoutes()...) {
		mux.Handle(r.method+" "+r.path, s.serving(r))
		methods[r.path] = append(methods[r.path], r.method)
	}
	// The mux's own refusals are plain text, and would pass the guard by.
	for path, allowed := range methods {
		mux.Handle(path, s.serving(route{path: path, handle: func(_ *server, w http.ResponseWriter, r *http.Request) error {
			w.Header().Set("Allow", strings.Join(slices.Sorted(slices.Values(allowed)), ", "))
			return refuse(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s", strings.Join(allowed, " and "))
		}}))
	}
	mux.Handle("/", s.serving(route{path: "other", handle: func(*server, http.ResponseWriter, *http.Request) error { return errNoRoute }}))
	return s.underPublicPath(mux)
}

func (s *server) serving(route route) http.Handler {
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		w, began := &response{ResponseWriter: plain, status: http.StatusOK}, time.Now()
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		err := s.guard(r, route.access)
		if err == nil {
			traced := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
			err = route.handle(s, w, r.WithContext(traced))
		}
		if err != nil {
			s.writeError(w, r, err)
		}
		s.meters.request(route.path, w.status)
		if route.access == writer {
			s.Log.Info("request", "method", r.Method, "path", r.URL.Path, "status", w.status, "ms", time.Since(began).Milliseconds())
		}
	})
}

// response notes its status, and keeps a client that reads nothing from holding a handler.
type response struct {
	http.ResponseWriter
	status int
}

func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(patience)) // the write fails too, if this does
	return w.ResponseWriter.Write(data)
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }
