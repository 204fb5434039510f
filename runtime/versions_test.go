//go:build unix

package runtime_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/pgtest"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

// How a run of testdata/format1/zones.graph.yaml ends.
const (
	zonesUnder1 = `{"status": "completed", "outputs": {"seen": ["start 6", "item 6", "/echo/6/6"], "reduced": 6, "hour": 6}}`
	zonesUnder2 = `{"status": "completed", "outputs": {"reduced": 10, "hour": 10,
		"seen": ["start 10", "item 6", "item 7", "item 8", "item 9", "item 10", "/echo/10/10"]}}`
)

func TestTheReleasedExamplesCompileToTheSamePlans(t *testing.T) {
	graphs, _ := filepath.Glob("testdata/format1/examples/*.graph.yaml")
	if len(graphs) == 0 {
		t.Fatal("no graphs")
	}
	for _, path := range append(graphs, "testdata/format1/digest.graph.yaml") {
		released, err := os.ReadFile(strings.TrimSuffix(path, ".graph.yaml") + ".plan.json")
		fatalIf(t, err)
		reread, err := plan.Parse(released)
		fatalIf(t, err)
		for how, p := range map[string]*plan.Plan{"compiled": compileFile(t, path), "read": reread} {
			if string(p.JSON()) != string(released) {
				t.Errorf("%s is %s to another plan:\n%s", path, how, p.JSON())
			}
		}
	}
}

func TestRunsKeepTheirSemanticsOnSQLite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "zones.db")
	fatalIf(t, os.WriteFile(path, format1(t, "zones.db"), 0o600))
	s, err := sqlite.Open(t.Context(), path)
	fatalIf(t, err)
	carryOnWithZones(t, s)
}

func TestRunsKeepTheirSemanticsOnPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	db, err := sql.Open("pgx", server.URL)
	fatalIf(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), string(format1(t, "zones.postgres.sql")))
	fatalIf(t, err)
	s, err := postgres.Open(t.Context(), server.URL)
	fatalIf(t, err)
	carryOnWithZones(t, s)
}

// carryOnWithZones has one engine take up the first release's runs, and a new run of the same graph.
func carryOnWithZones(t *testing.T, s store.Store) {
	defer s.Close()
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"path": %q, "hour": %s}`, r.URL.Path, filepath.Base(r.URL.Path))
	})
	engine, ctx := runtime.New(runtime.Config{Store: s, Secret: func(string) string { return api }}), t.Context()
	_, err := engine.Run(ctx, compileFile(t, "testdata/format1/zones.graph.yaml"), runtime.Options{ID: "new", Inputs: object{"pause": true}})
	fatalIf(t, err)
	for _, id := range []string{"failed", "new"} {
		_, err := engine.Fork(ctx, id, 1, "fork-of-"+id)
		fatalIf(t, err)
	}
	for _, c := range []struct {
		id     string
		stored event.Status
		want   string
	}{
		{"paused", event.Paused, zonesUnder1},
		{"killed", event.Killed, zonesUnder1},
		{"failed", event.Failed, zonesUnder1},
		{"degraded", event.Degraded, zonesUnder1},
		{"fork-of-failed", event.Stopped, zonesUnder1},
		{"new", event.Paused, zonesUnder2},
		{"fork-of-new", event.Stopped, zonesUnder2},
	} {
		t.Run(c.id, func(t *testing.T) {
			run, err := engine.Get(ctx, c.id)
			if err != nil || run.Status != c.stored {
				t.Fatalf("it is %s, with the error %v", run.Status, err)
			}
			if c.stored == event.Degraded {
				run, err = engine.Repair(ctx, c.id, runtime.ResumeOptions{})
			} else if c.stored != event.Paused {
				run, err = engine.Resume(ctx, c.id, runtime.ResumeOptions{})
			}
			if run.Status == event.Paused {
				run, err = engine.Resume(ctx, c.id, runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
			}
			fatalIf(t, err)
			wantJSON(t, run, c.want)
		})
	}
}

func TestARunWithNewerSemanticsIsRefused(t *testing.T) {
	s, ctx := store.NewMemory(), t.Context()
	p := compile(t, "start: a\nnodes: {a: {next: end}}")
	stored, problem := journal.EncodePlan(p)
	if problem != nil {
		t.Fatal(problem)
	}
	record, problem := journal.Encode([]event.Event{{Seq: 1, Type: event.RunStarted, Settings: &event.Settings{Semantics: int(expression.LatestSemantics) + 1}}})
	if problem != nil {
		t.Fatal(problem)
	}
	fatalIf(t, s.Create(ctx, store.NewRun{Graph: "test", PlanHash: p.Hash(), Plan: stored},
		store.Commit{RunID: "later", Owner: "other", Status: event.Failed, DeadLetters: 1, Records: []store.Record{record}}))
	engine := runtime.New(runtime.Config{Store: s})
	_, err := engine.Resume(ctx, "later", runtime.ResumeOptions{})
	wantError(t, err, event.SchemaVersion, "has semantics")
	_, err = engine.Repair(ctx, "later", runtime.ResumeOptions{})
	wantError(t, err, event.SchemaVersion, "has semantics")
	_, err = engine.Fork(ctx, "later", 1, "")
	wantError(t, err, event.SchemaVersion, "has semantics")
}

func compileFile(t *testing.T, path string) *plan.Plan {
	t.Helper()
	result, err := compiler.CompileFile(path)
	fatalIf(t, err)
	p, err := result.Plan()
	fatalIf(t, err)
	return p
}
