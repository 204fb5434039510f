package server

// A server takes new versions of its graphs' files, and logs what they change.

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/diag"
)

// Source is a graph's file, as it was last compiled.
type Source struct {
	// File tells it from the other sources, and must not be empty.
	File   string
	Result *compiler.Result
	// Err says why the file could not be read. Result is then nil.
	Err error
}

func (source Source) declaredName() string {
	if source.Result == nil {
		return ""
	}
	return source.Result.Tree().Name.Text
}

// served waits while new sources are being put in, so that whoever has sent them sees them.
func (s *server) served() catalog {
	if s.Sources != nil {
		<-s.settled
	}
	return *s.graphs.Load()
}

// awaitSources takes the first sources, so that the first request finds them.
func (s *server) awaitSources(ctx context.Context) {
	if s.Sources != nil {
		select {
		case sources := <-s.Sources:
			s.graphs.Store(new(s.graphs.Load().with(sources)))
		case <-ctx.Done():
		}
	}
	for _, e := range s.graphs.Load().sorted() {
		if e.errors > 0 {
			s.logErrors(e)
		}
		if e.plan != nil {
			s.welcome(e.plan)
		}
	}
}

func (s *server) followSources(ctx context.Context) {
	defer close(s.settled)
	for s.Sources != nil {
		select {
		case s.settled <- struct{}{}:
		case <-ctx.Done():
			return
		case sources, open := <-s.Sources:
			if !open {
				return
			}
			before := *s.graphs.Load()
			after := before.with(sources)
			s.graphs.Store(&after)
			s.logChanges(before, after)
		}
	}
}

func (s *server) logChanges(before, after catalog) {
	for _, e := range before.sorted() {
		if now := after[e.name]; now == nil || (now.plan == nil && e.plan != nil) {
			s.Log.Info("graph removed", "graph", e.name, "file", e.file)
		}
	}
	for _, e := range after.sorted() {
		old, what := before[e.name], "graph reloaded"
		if old == nil {
			old, what = new(entry), "graph added"
		}
		switch {
		case e.file == old.file && e.hash == old.hash && reflect.DeepEqual(e.findings, old.findings):
		case e.errors > 0:
			s.logErrors(e)
		default:
			s.Log.Info(what, "graph", e.name, "file", e.file, "plan_hash", e.hash, "warnings", e.warnings)
			s.logDiagnostics(e, diag.Warning, slog.LevelWarn)
		}
		if e.plan != nil && e.hash != old.hash {
			s.welcome(e.plan)
		}
	}
}

func (s *server) logErrors(e *entry) {
	message := "this graph has errors, so new runs keep its last good plan"
	if e.plan == nil {
		message = "this graph has errors, so it cannot run"
	}
	s.Log.Error(message, "graph", e.name, "file", e.file, "errors", e.errors)
	s.logDiagnostics(e, diag.Error, slog.LevelError)
}

func (s *server) logDiagnostics(e *entry, severity diag.Severity, level slog.Level) {
	for _, d := range e.diagnostics {
		if d.Severity != severity {
			continue
		}
		fields := []any{"graph", e.name, "code", string(d.Code), "at", fmt.Sprintf("%s:%d:%d", d.File, d.Line, d.Column)}
		if d.Help != "" {
			fields = append(fields, "help", d.Help)
		}
		s.Log.Log(context.Background(), level, d.Message, fields...)
	}
}

// welcome tells the operator what only the first run of a new plan, or a stranger, would otherwise find.
func (s *server) welcome(p *plan.Plan) {
	name := p.Main().Name
	s.meters.expect(name)
	if _, err := s.Engine.PublicURL(); err != nil && slices.ContainsFunc(p.Graphs, (*plan.Graph).UsesCallback) {
		s.Log.Warn("this graph cannot run without a public URL", "graph", name, "error", err.Error())
	}
	users := map[string][]string{}
	for _, opening := range openings(p) {
		users[opening.what] = append(users[opening.what], opening.user)
	}
	for _, what := range slices.Sorted(maps.Keys(users)) {
		s.Log.Warn("whoever starts a run chooses "+what, "graph", name, "in", strings.Join(users[what], ", "))
	}
	if !s.AllowExec && p.StartsPrograms() {
		s.Log.Warn("this graph starts programs, so it cannot run without --allow-exec and a token", "graph", name)
	}
}
