// Package report prints diagnostics: for people, for scripts and for CI.
package report

import (
	"io"
	"path/filepath"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/dsl/diag"
)

// Lines gives a file's text by line, counting from 1.
type Lines interface{ Line(n int) string }

// A Report is the diagnostics of some graphs. Its zero value is empty.
type Report struct {
	Errors, Warnings int

	diagnostics []diag.Diagnostic
	sources     map[string]Lines
	seen        map[identity]bool
}

type identity struct {
	diag.Location
	code    diag.Code
	message string
}

// Add appends a diagnostic with the text of its file, which may be nil. It
// drops a repeat: a subgraph is checked with every graph that includes it.
func (r *Report) Add(d diag.Diagnostic, source Lines) {
	id := identity{d.Location, d.Code, d.Message}
	id.File = filepath.Clean(id.File)
	if r.seen[id] {
		return
	}
	if r.seen == nil {
		r.seen, r.sources = map[identity]bool{}, map[string]Lines{}
	}
	r.seen[id] = true
	r.sources[d.File] = source
	r.diagnostics = append(r.diagnostics, d)
	if d.Severity == diag.Error {
		r.Errors++
	} else {
		r.Warnings++
	}
}

// WriteJSON prints {"diagnostics": [...]}.
func (r *Report) WriteJSON(w io.Writer) error {
	all := append([]diag.Diagnostic{}, r.diagnostics...)
	for i := range all {
		if all[i].Related == nil {
			all[i].Related = []diag.Related{}
		}
	}
	return terminal.WriteJSON(w, map[string][]diag.Diagnostic{"diagnostics": all})
}
