package server

// The viewer's files, and its routes apart from those of a run's page.

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/store"
)

//go:embed viewer
var viewer embed.FS

func showViewer(_ *server, w http.ResponseWriter, r *http.Request) error {
	name := "viewer/index.html"
	if file := r.PathValue("file"); file != "" {
		name = "viewer/" + file
	}
	if info, err := fs.Stat(viewer, name); err != nil || info.IsDir() {
		return errNoRoute
	}
	if strings.HasSuffix(name, ".js") { // Windows' registry may call it plain text, which no browser runs
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	http.ServeFileFS(w, r, viewer, name)
	return nil
}

// getSession says what the request's token allows.
func (s *server) getSession(w http.ResponseWriter, r *http.Request) error {
	open := s.Token == "" && s.ReadToken == ""
	return writeJSON(w, http.StatusOK, map[string]bool{"has_tokens": !open, "may_write": open || bears(r, s.Token)})
}

// listRunsFrom is [server.listRuns] for a list that holds still: it starts at the
// run that the path names, and says whether there are newer ones.
func (s *server) listRunsFrom(w http.ResponseWriter, r *http.Request) error {
	query, err := readQuery(r)
	if err != nil {
		return err
	}
	top, err := s.Engine.Row(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	newest := query
	newest.Limit = 1
	rows, err := s.Engine.Find(r.Context(), newest)
	if err != nil {
		return err
	}
	query.After = &store.Run{Created: top.Created.Truncate(time.Microsecond).Add(time.Microsecond)}
	page, err := s.pageOfRuns(r.Context(), query)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, struct {
		runsPage
		HasNewer bool `json:"has_newer"`
	}{page, len(rows) > 0 && rows[0].Created.After(top.Created)})
}
