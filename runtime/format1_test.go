//go:build unix

package runtime_test

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/internal/pgtest"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
	"github.com/graphc/graphc/runtime/store/sqlite"
	"github.com/graphc/graphc/runtime/story"
)

// A failure here means that a change has stranded users' stored runs: mend the
// change, never the files.

func TestFormat1OnSQLite(t *testing.T) {
	s, err := sqlite.Open(t.Context(), copyOfFormat1(t))
	fatalIf(t, err)
	carryOnWithFormat1(t, s)
}

func TestFormat1OnPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	from, err := sql.Open("sqlite", copyOfFormat1(t))
	fatalIf(t, err)
	defer from.Close()
	to, err := sql.Open("pgx", server.URL)
	fatalIf(t, err)
	defer to.Close()
	_, err = to.ExecContext(t.Context(), string(format1(t, "postgres.sql")))
	fatalIf(t, err)
	for _, table := range []string{"graphc_schema", "graphc_plans", "graphc_runs", "graphc_records"} {
		copyRows(t, from, to, table)
	}
	s, err := postgres.Open(t.Context(), server.URL)
	fatalIf(t, err)
	carryOnWithFormat1(t, s)
}

func carryOnWithFormat1(t *testing.T, s store.Store) {
	defer s.Close()
	findInFormat1(t, s)
	var mu sync.Mutex
	var calls []string
	keys := map[string]string{}
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		name, isDoc := strings.CutPrefix(r.URL.Path, "/doc/")
		reply := fmt.Sprintf(`{"v": %q}`, name)
		if !isDoc {
			name, reply = "model", says("anew")
			if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), "tool_call_id") {
				reply = `{"choices": [{"message": {"tool_calls": [{"id": "c0", "function": {"name": "search", "arguments": "{\"q\":\"x\"}"}}]}}]}`
			}
		}
		calls, keys[name] = append(calls, name), r.Header.Get("Idempotency-Key")
		_, _ = io.WriteString(w, reply)
	})
	engine := runtime.New(runtime.Config{Store: s, Secret: func(string) string { return api }})
	ctx := t.Context()

	summary, err := engine.Summary(ctx, time.Time{})
	fatalIf(t, err)
	wantJSON(t, summary, `{"ran": {"digest": {"completed": 1, "degraded": 2, "failed": 1, "killed": 1, "paused": 1, "stopped": 1}}, "unreadable": []}`)

	resume := func(id string) (*runtime.Run, error) { return engine.Resume(ctx, id, runtime.ResumeOptions{}) }
	repair := func(id string) (*runtime.Run, error) { return engine.Repair(ctx, id, runtime.ResumeOptions{}) }
	approve := func(id string) (*runtime.Run, error) {
		return engine.Resume(ctx, id, runtime.ResumeOptions{Answer: &runtime.Answer{Interrupt: "approve-1", Value: true}})
	}
	forkAndResume := func(id string) (*runtime.Run, error) {
		_, err := engine.Fork(ctx, id, 41, "copy") // its tool has just answered
		fatalIf(t, err)
		return resume("copy")
	}
	runPlan := func(string) (*runtime.Run, error) {
		p, err := plan.Parse(format1(t, "digest.plan.json"))
		fatalIf(t, err)
		return engine.Run(ctx, p, runtime.Options{})
	}
	const gaps = `"dead_letters": [{"source": "each/get", "item": "b", "status": 503}, {"source": "each/get", "item": "b"}]`
	for _, c := range []struct {
		id, stored string
		walks      int
		goOn       func(id string) (*runtime.Run, error)
		calls      string
		keys       map[string]string // as the services saw them before
	}{
		{"completed", `{"status": "completed", "failures": [{"node": "write", "status": 529}]}`, 1, forkAndResume, "model publish", nil},
		{"completed", `{"outputs": {"texts": ["a/0", "b/0", "a/1", "b/1"]}}`, 1, runPlan, "a/0 a/1 b/0 b/1 model model publish search", nil},
		{"degraded", `{"status": "degraded", ` + gaps + `}`, 1, repair, "b/0 b/1 model model publish",
			map[string]string{"b/0": "0a219eb51408ad15c6abed8beddb572e", "b/1": "a70f7c9655062bc61f81e6254b6fb97b"}},
		{"repaired", `{"outputs": {"texts": ["a/0", "none", "a/1", "none"]}, ` + gaps + `}`, 3, repair, "b/0 b/1 model model publish", nil},
		{"paused", `{"status": "paused", "interrupts": [{"message": "Publish?"}]}`, 1, approve, "publish", nil},
		{"killed", `{"status": "killed"}`, 1, resume, "model publish", nil},
		{"forked", `{"status": "stopped"}`, 1, resume, "model model publish search", nil},
		{"failed", `{"status": "failed", "error": {"code": "node_failed", "node": "publish"}}`, 1, resume, "publish",
			map[string]string{"publish": "472578352f4eb81550b6ab8ac8124d15"}},
	} {
		t.Run(c.id, func(t *testing.T) {
			run, err := engine.Get(ctx, c.id)
			fatalIf(t, err)
			wantJSON(t, run, c.stored)
			events, err := engine.History(ctx, c.id, 0)
			fatalIf(t, err)
			if walks := story.Tell(events); len(walks) != c.walks || walks[0].Nodes[0].State != story.Succeeded {
				t.Errorf("its story has %d walks, and begins with %+v", len(walks), walks[0].Nodes[0])
			}

			run, err = c.goOn(c.id)
			fatalIf(t, err)
			wantJSON(t, run, `{"status": "completed", "outputs": {"texts": ["a/0", "b/0", "a/1", "b/1"], "gaps": 0}}`)
			mu.Lock()
			defer mu.Unlock()
			if got := strings.Join(slices.Sorted(slices.Values(calls)), " "); got != c.calls {
				t.Errorf("called %q, want %q", got, c.calls)
			}
			calls = nil
			for name, want := range c.keys {
				if keys[name] != want {
					t.Errorf("`node.key` for %s is now %s, and was %s", name, keys[name], want)
				}
			}
		})
	}
}

func format1(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "format1", name))
	fatalIf(t, err)
	return data
}

func copyOfFormat1(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "runs.db")
	fatalIf(t, os.WriteFile(path, format1(t, "runs.db"), 0o600))
	return path
}

func copyRows(t *testing.T, from, to *sql.DB, table string) {
	t.Helper()
	rows, err := from.QueryContext(t.Context(), "SELECT * FROM "+table)
	fatalIf(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	fatalIf(t, err)
	values, targets, params := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range columns {
		targets[i], params[i] = &values[i], fmt.Sprint("$", i+1)
	}
	for rows.Next() {
		fatalIf(t, rows.Scan(targets...))
		_, err := to.ExecContext(t.Context(), "INSERT INTO "+table+" OVERRIDING SYSTEM VALUE VALUES ("+strings.Join(params, ", ")+")", values...)
		fatalIf(t, err)
	}
	fatalIf(t, rows.Err())
}

func fatalIf(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
