//go:build unix

package store_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

const chat = "a/b 'é' $1"

func (s subject) threads() store.Threads { return s.store.(store.Threads) }

func change(data string, whole bool) *store.ThreadChange {
	return &store.ThreadChange{Data: []byte(data), Whole: whole}
}

// enter starts a run in the thread. With a change, it completes in the same commit.
func (s subject) enter(id string, version int64, c *store.ThreadChange) error {
	run, first := newRun("g"), commit(id, "me", 0, 1, event.Running)
	if run.Thread = (&store.ThreadStart{ID: chat, Version: version}); c != nil {
		first.Status, first.Thread = event.Completed, &store.ThreadCommit{Version: version, Change: c}
	}
	return s.store.Create(s.Context(), run, first)
}

func (s subject) goOn(id string, after int64, status event.Status, thread *store.ThreadCommit) error {
	must(s.store.Acquire(s.Context(), id, "me"))
	next := commit(id, "me", after, after+1, status)
	next.Thread = thread
	return s.store.Append(s.Context(), next)
}

func (s subject) edit(version int64, data string, deletes bool) error {
	return s.threads().EditThread(s.Context(), store.ThreadEdit{Graph: "g", ID: chat, Version: version, Change: *change(data, true), Deletes: deletes, At: epoch})
}

func (s subject) threadIs(version int64, latest string, held, exists bool) {
	s.Helper()
	got := must(s.threads().Thread(s.Context(), "g", chat))
	want := store.Thread{Graph: "g", ID: chat, Version: version, LatestRun: latest, Held: held, Exists: exists, Updated: got.Updated}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatal(diff)
	}
	listed := must(s.threads().ListThreads(s.Context(), store.ThreadFilter{Graph: "g"}))
	if exists && !cmp.Equal(listed, []store.Thread{want}) || !exists && len(listed) > 0 {
		s.Fatalf("the list has %+v", listed)
	}
}

func (s subject) chainIs(version int64, want string) {
	s.Helper()
	chain, err := s.threads().Changes(s.Context(), "g", chat, version)
	got := fmt.Sprintf("%s", chain)
	if errors.Is(err, store.ErrCorrupted) {
		got = "missing"
	}
	if got != want {
		s.Fatalf("version %d is %s (%v), want %s", version, got, err, want)
	}
}

func testThreadTurns(s subject) {
	s.threadIs(0, "", false, false)
	s.chainIs(0, "[]")
	for range 2 { // every write can be repeated
		s.is(s.enter("one", 0, nil), nil)
	}
	for _, hold := range []func(){func() {}, s.lapse, func() { s.is(s.goOn("one", 1, event.Paused, nil), nil) }} {
		hold()
		s.threadIs(0, "one", true, true)
		s.is(s.enter("two", 0, nil), store.ErrThreadStale)
		s.is(s.edit(0, "by hand", false), store.ErrThreadStale)
	}
	if run := must(s.store.Get(s.Context(), "one")); run.ThreadID != chat {
		s.Fatalf("the run's thread is %q", run.ThreadID)
	}
	_, err := s.store.Get(s.Context(), "two")
	s.is(err, store.ErrNotFound)

	last := &store.ThreadCommit{Change: change("a", true)}
	s.is(s.goOn("one", 7, event.Completed, last), store.ErrStale) // a refused commit changes no thread
	s.is(s.goOn("one", 2, event.Completed, last), nil)
	s.threadIs(1, "one", false, true)
	s.is(s.enter("two", 0, nil), store.ErrThreadStale)
	s.is(s.enter("two", 1, change("b", false)), nil)
	s.is(s.enter("three", 2, nil), nil)
	s.is(s.goOn("three", 1, event.Failed, nil), nil)
	// Late repeats.
	s.is(s.goOn("one", 2, event.Completed, last), nil)
	s.is(s.enter("two", 1, change("b", false)), nil)
	s.is(s.enter("one", 0, nil), nil)
	s.threadIs(2, "three", false, true)
	s.chainIs(1, "[a]")
	s.chainIs(2, "[a b]")
	s.chainIs(3, "missing")

	s.is(s.goOn("one", 3, event.Running, &store.ThreadCommit{Version: 2}), store.ErrThreadStale)
	s.is(s.goOn("one", 3, event.Running, nil), nil) // an earlier run holds nothing
	s.is(s.goOn("three", 2, event.Running, &store.ThreadCommit{Version: 2}), nil)
	s.threadIs(2, "three", true, true)
	s.is(s.goOn("three", 3, event.Stopped, nil), nil)
	for range 2 {
		s.is(s.edit(2, "c", false), nil)
	}
	s.is(s.edit(2, "d", false), store.ErrThreadStale)
	s.threadIs(3, "", false, true)
	s.is(s.goOn("three", 4, event.Running, &store.ThreadCommit{Version: 3}), store.ErrThreadStale)
	s.chainIs(3, "[c]")
	s.is(s.edit(3, "nothing", true), nil)
	s.threadIs(4, "", false, false)
	s.chainIs(2, "[a b]")
}

func testThreadPrune(s subject) {
	prune := func() { must(s.store.Prune(s.Context(), epoch.Add(time.Hour))) }
	for version, data := range []string{"a", "b", "C", "d", "E", "f"} {
		s.is(s.enter(data, int64(version), change(data, version%2 == 0)), nil)
	}
	fork := newRun("g")
	fork.Thread = &store.ThreadStart{ID: chat, Version: 4, Apart: true}
	s.is(s.store.Create(s.Context(), fork, commit("fork", "me", 0, 1, event.Paused)), nil)
	s.threadIs(6, "f", false, true)
	s.is(s.enter("killed", 6, nil), nil)
	s.lapse()
	prune()
	s.threadIs(6, "", false, true)
	s.chainIs(2, "missing")
	s.chainIs(4, "[C d]")
	s.is(s.goOn("fork", 1, event.Completed, nil), nil)
	prune()
	s.chainIs(4, "missing")
	s.chainIs(6, "[E f]")
	s.is(s.store.Create(s.Context(), fork, commit("fork", "me", 0, 1, event.Paused)), store.ErrThreadStale)
	s.is(s.edit(6, "nothing", true), nil)
	prune()
	s.threadIs(0, "", false, false)
	s.chainIs(6, "missing")
}

func testThreadRaces(s subject) {
	for version := range int64(5) {
		var won atomic.Int32
		var racing sync.WaitGroup
		for i := range 8 {
			racing.Go(func() {
				id := fmt.Sprint("run-", version, "-", i)
				var err error
				if i == 0 && version > 0 {
					err = s.edit(version, id, false)
				} else if err = s.enter(id, version, nil); err == nil {
					err = s.goOn(id, 1, event.Completed, &store.ThreadCommit{Version: version, Change: change(id, true)})
					if err != nil {
						s.Errorf("a run that held the thread could not end: %v", err)
					}
				}
				if err == nil {
					won.Add(1)
				} else if !errors.Is(err, store.ErrThreadStale) {
					s.Error(err)
				}
			})
		}
		if racing.Wait(); won.Load() != 1 {
			s.Fatalf("%d won version %d", won.Load(), version)
		}
	}
}
