//go:build unix

// Package e2e tests the real binary against real databases and servers.
package e2e

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/pgtest"
	_ "github.com/graphc/graphc/runtime/store/postgres"
	_ "github.com/graphc/graphc/runtime/store/sqlite"
)

var program string

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "graphc-e2e"))
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "graphc")
	if output, err := exec.Command("go", "build", "-o", program, "../../../cmd/graphc").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a folder with a store, and a service that notes the keys it is called with.
type site struct {
	*testing.T
	dir, store, api string
	postgres        *pgtest.Server
	env             []string
	program         string

	mu     sync.Mutex
	calls  map[string][]string // keys by path
	onCall func(w http.ResponseWriter, r *http.Request) (handled bool)
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{T: t, dir: t.TempDir(), program: program, calls: map[string][]string{}}
	s.store = filepath.Join(s.dir, "odd ?#% name", "runs.db")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.calls[r.URL.Path] = append(s.calls[r.URL.Path], r.Header.Get("Idempotency-Key"))
		onCall := s.onCall
		s.mu.Unlock()
		if onCall == nil || !onCall(w, r) {
			_, _ = io.WriteString(w, r.URL.Path)
		}
	}))
	t.Cleanup(server.Close)
	s.api = server.URL
	return s
}

// onBothStores runs a test on SQLite and on PostgreSQL.
func onBothStores(t *testing.T, test func(*site)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { test(newSite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(newSite(t).onPostgres()) })
}

func (s *site) onPostgres() *site {
	s.postgres = pgtest.Start(s.T)
	s.store = s.postgres.URL
	return s
}

func (s *site) whenCalled(handle func(w http.ResponseWriter, r *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onCall = handle
}

func (s *site) called(path string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[path]
}

// write saves a file, with API standing for the service.
func (s *site) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(strings.ReplaceAll(text, "API", s.api)), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *site) sql(statement string, args ...any) {
	driver, source := "pgx", s.store
	if s.postgres == nil {
		driver, source = "sqlite", "file:"+strings.NewReplacer("%", "%25", "?", "%3f", "#", "%23").Replace(s.store)+"?_pragma=busy_timeout(10000)"
	}
	db := must(sql.Open(driver, source))
	defer db.Close()
	must(db.Exec(statement, args...))
}

// lapse spares a test the ten seconds of a dead process's lease.
func (s *site) lapse() { s.sql("UPDATE graphc_runs SET lease_until = 1 WHERE owner <> ''") }

type process struct {
	*exec.Cmd
	site           *site
	stdout, stderr bytes.Buffer
}

func (s *site) command(args ...string) *process {
	p := &process{Cmd: exec.CommandContext(s.Context(), s.program, args...), site: s}
	p.Dir, p.Stdout, p.Stderr = s.dir, &p.stdout, &p.stderr
	p.Env = append(append(os.Environ(), "GRAPHC_STORE="+s.store), s.env...)
	return p
}

func (s *site) start(args ...string) *process {
	p := s.command(args...)
	if err := p.Start(); err != nil {
		s.Fatal(err)
	}
	return p
}

// run waits for the process, and returns the run that it printed.
func (p *process) run() (run runtime.Run) {
	p.site.Helper()
	_ = p.Wait() // the run has its status
	if err := json.Unmarshal(p.stdout.Bytes(), &run); err != nil {
		p.site.Fatalf("%v printed no run: %v\n%s%s", p.Args[1:], err, &p.stdout, &p.stderr)
	}
	return run
}

// ends expects a status, or an error's code.
func (p *process) ends(want string) runtime.Run {
	p.site.Helper()
	run := p.run()
	if got := howEnded(run); got != want {
		p.site.Fatalf("%v ended as %s, want %s\n%s", p.Args[1:], got, want, &p.stderr)
	}
	return run
}

func howEnded(run runtime.Run) string {
	if run.Error != nil {
		return string(run.Error.Code)
	}
	return string(run.Status)
}

func (s *site) history(id string) (events []event.Event) {
	p := s.command("history", id, "--format", "json")
	if p.Run() == nil {
		if err := json.Unmarshal(p.stdout.Bytes(), &events); err != nil {
			s.Fatal(err)
		}
	}
	return events
}

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("gave up waiting for " + what)
		}
	}
}
