//go:build unix

package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/pgtest"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

// subject is an empty store under test.
type subject struct {
	*testing.T
	store store.Store
	lapse func() // ends every lease, as time would
}

var suite = map[string]func(subject){
	"journal": testJournal, "leases": testLeases, "list": testList, "prune": testPrune, "races": testRaces, "mailbox": testMailbox,
	"pages": testPages, "backdate": testBackdate, "notes": testNotes,
	"search": testSearch, "search_pages": testSearchPages, "find_by_thread": testFindByThread, "needs_person": testNeedsPerson,
	"stop": testClearStop, "sleep": testSleep, "thread_turns": testThreadTurns, "thread_prune": testThreadPrune, "thread_races": testThreadRaces,
}

func TestMemory(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(subject{t, store.NewMemory(), func() { time.Sleep(store.Lease) }}) })
		})
	}
}

func TestSQLite(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "runs.db")
			test(onSQL(t, must(sqlite.Open(t.Context(), path)), must(sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)"))))
		})
	}
}

func TestPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	suiteOnPostgreSQL(t, func(name string) (string, *sql.DB) {
		url := server.URL + "&search_path=" + name
		raw := must(sql.Open("pgx", url))
		must(raw.Exec("CREATE SCHEMA " + name))
		return url, raw
	})
	server.Crash()
	_, err := postgres.Open(t.Context(), strings.Replace(server.URL, "graphc@", "graphc:hush@", 1))
	if !errors.Is(err, store.ErrTransient) || strings.Contains(err.Error(), "hush") {
		t.Fatalf("a server that is down gave %v", err)
	}
}

func TestPostgreSQLBehindPgBouncer(t *testing.T) {
	server := pgtest.Start(t)
	pooler := server.StartPgBouncer()
	suiteOnPostgreSQL(t, func(string) (string, *sql.DB) { // PgBouncer refuses search_path, so the tests take turns with one schema
		raw := must(sql.Open("pgx", server.URL))
		must(raw.Exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
		return pooler, raw
	})
}

func suiteOnPostgreSQL(t *testing.T, emptyStore func(name string) (url string, raw *sql.DB)) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			url, raw := emptyStore(name)
			var opening sync.WaitGroup
			for range 4 { // they race to make the tables
				opening.Go(func() { _ = must(postgres.Open(t.Context(), url)).Close() })
			}
			opening.Wait()
			test(onSQL(t, must(postgres.Open(t.Context(), url)), raw))
			must(raw.Exec("UPDATE graphc_schema SET version = 99"))
			if _, err := postgres.Open(t.Context(), url); !errors.Is(err, store.ErrNewerFormat) {
				t.Fatalf("newer tables gave %v", err)
			}
		})
	}
}

func onSQL(t *testing.T, s store.Store, raw *sql.DB) subject {
	t.Cleanup(func() { _, _ = s.Close(), raw.Close() })
	return subject{t, s, func() { must(raw.Exec("UPDATE graphc_runs SET lease_until = 1 WHERE owner <> ''")) }}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func commit(id, owner string, after, seq int64, status event.Status) store.Commit {
	return store.Commit{
		RunID: id, Owner: owner, After: after, At: epoch.Add(time.Duration(seq) * time.Second), Status: status,
		Records: []store.Record{{Seq: seq, Data: fmt.Appendf(nil, "\x00\xff%s %d", owner, seq)}},
	}
}

func newRun(graph string) store.NewRun {
	return store.NewRun{Graph: graph, Dir: "/a dir/\xe9", PlanHash: "hash of " + graph, Plan: []byte(graph)}
}

func (s subject) is(got, want error) {
	s.Helper()
	if !errors.Is(got, want) {
		s.Fatalf("got the error %v, want %v", got, want)
	}
}

func (s subject) equal(got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("(-want +got)\n%s", diff)
	}
}

func (s subject) list(filter store.Filter) string {
	var ids []string
	for _, run := range must(s.store.List(s.Context(), filter)) {
		ids = append(ids, run.ID)
	}
	return strings.Join(ids, " ")
}

func testJournal(s subject) {
	ctx, first, second := s.Context(), commit("r", "a", 0, 2, event.Running), commit("r", "a", 2, 5, event.Running)
	last := commit("r", "a", 5, 6, event.Paused)
	last.Failures, last.DeadLetters, last.Expires = 2, 1, epoch.Add(time.Hour)
	for range 2 { // a write whose answer was lost is made again
		s.is(s.store.Create(ctx, newRun("g"), first), nil)
		s.is(s.store.Append(ctx, second), nil)
		s.is(s.store.Append(ctx, commit("r", "b", 5, 6, event.Running)), store.ErrStale)
		s.is(s.store.Append(ctx, commit("r", "a", 2, 4, event.Running)), store.ErrStale)
		s.is(s.store.Append(ctx, last), nil)
	}
	s.is(s.store.Append(ctx, commit("r", "a", 6, 7, event.Running)), store.ErrStale)
	s.is(s.store.Create(ctx, newRun("g"), commit("r", "b", 0, 2, event.Running)), store.ErrExists)
	s.equal(must(s.store.Get(ctx, "r")), store.Run{
		ID: "r", Graph: "g", Dir: "/a dir/\xe9", PlanHash: "hash of g", Status: event.Paused, Seq: 6,
		Created: first.At, Updated: last.At, Failures: 2, DeadLetters: 1, Expires: last.Expires,
	})
	s.equal(must(s.store.Records(ctx, "r", 0)), slices.Concat(first.Records, second.Records, last.Records))
	s.equal(must(s.store.Records(ctx, "r", 4)), slices.Concat(second.Records, last.Records))
	s.equal(string(must(s.store.Plan(ctx, "hash of g"))), "g")
	_, err := s.store.Get(ctx, "other")
	s.is(err, store.ErrNotFound)
	_, err = s.store.Acquire(ctx, "other", "a")
	s.is(err, store.ErrNotFound)
}

func testLeases(s subject) {
	ctx := s.Context()
	status := func() event.Status { return must(s.store.Get(ctx, "r")).Status }
	s.is(s.store.Create(ctx, newRun("g"), commit("r", "a", 0, 1, event.Running)), nil)
	held, err := s.store.Acquire(ctx, "r", "b")
	s.is(err, store.ErrStale)
	s.equal(held.Owner, "a")
	s.is(s.store.RequestStop(ctx, "r"), nil)
	s.equal(must(s.store.Renew(ctx, "a", []string{"r", "other"})), map[string]bool{"r": true})

	s.lapse()
	s.equal(status(), event.Killed)
	s.is(s.store.Append(ctx, commit("r", "a", 1, 2, event.Running)), nil) // nobody has taken it
	s.equal(status(), event.Running)

	s.lapse()
	s.equal(must(s.store.Acquire(ctx, "r", "b")).StopRequested, true)
	s.equal(must(s.store.Renew(ctx, "a", []string{"r"})), map[string]bool{})
	s.equal(must(s.store.Renew(ctx, "b", []string{"r"})), map[string]bool{"r": false})
	s.is(s.store.Append(ctx, commit("r", "a", 2, 3, event.Running)), store.ErrStale)
	s.is(s.store.Release(ctx, "r", "a"), nil)
	s.equal(status(), event.Running)
	s.is(s.store.Release(ctx, "r", "b"), nil)
	s.equal(status(), event.Killed)
}

// populate adds runs named for their status, each a second newer than the last.
func (s subject) populate() {
	for i, status := range []event.Status{event.Killed, event.Completed, event.Degraded, event.Paused, event.Running} {
		c, graph := commit(string(status), "a", 0, int64(i+1), status), "g"
		switch status {
		case event.Killed:
			c.Status, graph = event.Running, "h"
		case event.Degraded:
			c.DeadLetters = 1
		case event.Paused:
			c.Expires = epoch.Add(time.Hour)
		}
		if s.is(s.store.Create(s.Context(), newRun(graph), c), nil); status == event.Killed {
			s.lapse()
		}
	}
}

func testList(s subject) {
	s.populate()
	s.equal(s.list(store.Filter{}), "running paused degraded completed killed")
	s.equal(s.list(store.Filter{Graph: "h"}), "killed")
	s.equal(s.list(store.Filter{Statuses: []event.Status{event.Running, event.Completed}}), "running completed")
	s.equal(s.list(store.Filter{Statuses: []event.Status{event.Killed}}), "killed")
	s.equal(s.list(store.Filter{WithDeadLetters: true}), "degraded")
	s.equal(s.list(store.Filter{UpdatedSince: epoch.Add(4 * time.Second)}), "running paused")
	s.equal(s.list(store.Filter{ExpiredBy: epoch.Add(time.Hour)}), "paused")
	s.equal(s.list(store.Filter{ExpiredBy: epoch.Add(time.Minute)}), "")
	s.is(s.store.Create(s.Context(), newRun("g"), commit("Twin", "a", 0, 4, event.Completed)), nil)
	s.equal(s.list(store.Filter{After: new(must(s.store.Get(s.Context(), "paused"))), Limit: 2}), "Twin degraded")
}

func testPrune(s subject) {
	s.populate()
	s.equal(must(s.store.Prune(s.Context(), epoch.Add(2*time.Second))), 1)
	_, err := s.store.Plan(s.Context(), "hash of h")
	s.is(err, store.ErrCorrupted)
	for i := range 250 {
		s.is(s.store.Create(s.Context(), newRun("g"), commit(fmt.Sprint(i), "a", 0, 7, event.Failed)), nil)
	}
	s.equal(must(s.store.Prune(s.Context(), epoch.Add(time.Hour))), 252)
	s.equal(s.list(store.Filter{}), "running paused")
	s.equal(len(must(s.store.Records(s.Context(), "paused", 0))), 1)
	must(s.store.Plan(s.Context(), "hash of g"))
	s.is(s.store.Create(s.Context(), newRun("g"), commit("0", "a", 0, 1, event.Running)), nil)
	s.equal(len(must(s.store.Records(s.Context(), "0", 0))), 1)
}

func testRaces(s subject) {
	ctx := s.Context()
	s.is(s.store.Create(ctx, newRun("g"), commit("wanted", "a", 0, 1, event.Paused)), nil)
	var writers sync.WaitGroup
	var winners atomic.Int32
	for i := range 20 {
		writers.Go(func() {
			id := fmt.Sprint("w", i)
			if _, err := s.store.Acquire(ctx, "wanted", id); err == nil {
				winners.Add(1)
			}
			err := s.store.Create(ctx, newRun("new"), commit(id, id, 0, 1, event.Running))
			for seq := int64(1); err == nil && seq < 10; seq++ {
				if stale := s.store.Append(ctx, commit(id, "other", seq, seq+1, event.Running)); !errors.Is(stale, store.ErrStale) {
					s.Errorf("another's append gave %v", stale)
				}
				err = s.store.Append(ctx, commit(id, id, seq, seq+1, event.Running))
			}
			if err != nil || len(must(s.store.Records(ctx, id, 0))) != 10 {
				s.Errorf("%s lacks records: %v", id, err)
			}
		})
	}
	writers.Wait()
	s.equal(winners.Load(), int32(1))
}
