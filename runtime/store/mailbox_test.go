//go:build unix

package store_test

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

func testMailbox(s subject) {
	ctx, boxes, now := s.Context(), s.store.(store.Mailboxes), time.Now()
	want := func(what string, err, wanted error) {
		s.Helper()
		if !errors.Is(err, wanted) {
			s.Fatalf("%s gave %v, want %v", what, err, wanted)
		}
	}
	commit := func(after int64, status event.Status, read int) store.Commit {
		records := []store.Record{{Seq: after + 1, Data: []byte("r")}}
		return store.Commit{RunID: "a", Owner: "me", After: after, Records: records, At: now.Truncate(time.Second), Status: status, LettersRead: read}
	}
	create := func() {
		want("create", s.store.Create(ctx, store.NewRun{Graph: "g", PlanHash: "h", Plan: []byte("p")}, commit(0, event.Running, 0)), nil)
	}
	wantUnread := func(owner string, wanted map[string]int) {
		s.Helper()
		if got := must(boxes.Unread(ctx, owner)); !maps.Equal(got, wanted) {
			s.Fatalf("unread for %q: %v, want %v", owner, got, wanted)
		}
	}
	want("a letter to no run", boxes.Post(ctx, "a", 1, now, []byte("x")), store.ErrNotFound)
	create()

	var winners atomic.Int32
	var racing sync.WaitGroup
	for i := range 8 {
		racing.Go(func() {
			if boxes.Post(ctx, "a", 1, now, fmt.Append(nil, i)) == nil {
				winners.Add(1)
			}
		})
	}
	if racing.Wait(); winners.Load() != 1 {
		s.Fatalf("%d letters got the number 1", winners.Load())
	}
	want("a repeat", boxes.Post(ctx, "a", 1, now, must(boxes.Mail(ctx, "a", 0)).Letters[0]), nil)
	want("a gap", boxes.Post(ctx, "a", 3, now, []byte("x")), store.ErrStale)
	wantUnread("me", map[string]int{"a": 1})
	wantUnread("other", nil)
	wantUnread("", nil)

	want("close", boxes.CloseMail(ctx, "a", now), nil)
	want("an earlier close", boxes.CloseMail(ctx, "a", now.Add(-time.Hour)), nil)
	want("a letter from before the close", boxes.Post(ctx, "a", 2, now, []byte("x")), store.ErrStale)
	want("a later one", boxes.Post(ctx, "a", 2, now.Add(1), []byte("two")), nil)
	if mail := must(boxes.Mail(ctx, "a", 1)); fmt.Sprintf("%s", mail.Letters) != "[two]" || !mail.Closed.Equal(now) {
		s.Fatalf("the mail is %s, closed at %v", mail.Letters, mail.Closed)
	}
	want("pause", s.store.Append(ctx, commit(1, event.Paused, 1)), nil)
	wantUnread("", map[string]int{"a": 2})
	must(s.store.Acquire(ctx, "a", "me"))
	want("go on", s.store.Append(ctx, commit(2, event.Running, 2)), nil)
	wantUnread("me", nil)

	got := fmt.Sprintf("%s %s %s %s %s", must(boxes.Address(ctx, "a", "first")), must(boxes.Address(ctx, "a", "second")), must(boxes.Addressee(ctx, "first")),
		must(boxes.SigningKey(ctx, []byte("k1"))), must(boxes.SigningKey(ctx, []byte("k2"))))
	if got != "first first a k1 k1" {
		s.Fatalf("addresses and keys: %s", got)
	}

	// A new run with the same id inherits nothing of a pruned one.
	want("end", s.store.Append(ctx, commit(3, event.Completed, 0)), nil)
	must(s.store.Prune(ctx, now.Add(time.Hour)))
	create()
	_, err := boxes.Addressee(ctx, "first")
	want("a pruned address", err, store.ErrNotFound)
	want("a first letter again", boxes.Post(ctx, "a", 1, now, []byte("new")), nil)
}
