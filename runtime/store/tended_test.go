//go:build unix

package store_test

import (
	"errors"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

func testSleep(s subject) {
	ctx, tended, now := s.Context(), s.store.(store.Tended), time.Now().Truncate(time.Microsecond)
	ok := func(err error) {
		if s.Helper(); err != nil {
			s.Fatal(err)
		}
	}
	want := func(what string, rows []store.Run, ids ...string) {
		var got []string
		for _, row := range rows {
			got = append(got, row.ID)
		}
		if s.Helper(); !slices.Equal(slices.Sorted(slices.Values(got)), ids) {
			s.Errorf("%s are %v, want %v", what, got, ids)
		}
	}
	later := now.Add(time.Hour)
	post := func(id string) { ok(s.store.(store.Mailboxes).Post(ctx, id, 1, now, []byte("l"))) }
	stop := func(id string) { ok(s.store.RequestStop(ctx, id)) }
	nothing := func(string) {}
	for id, run := range map[string]struct {
		until         time.Time
		before, after func(id string)
	}{
		"asleep": {later, nothing, nothing}, "due": {now.Add(-time.Second), nothing, nothing}, "late": {now.Add(-time.Hour), nothing, nothing},
		"mail-after": {later, nothing, post}, "mail-before": {later, post, nothing}, "stop-after": {later, nothing, stop}, "stop-before": {later, stop, nothing},
	} {
		first := store.Commit{RunID: id, Owner: "me", Records: []store.Record{{Seq: 1, Data: []byte("r")}}, At: now, Status: event.Running}
		ok(s.store.Create(ctx, store.NewRun{Graph: "g", PlanHash: "h", Plan: []byte("p")}, first))
		if err := tended.Sleep(ctx, id, "other", run.until); !errors.Is(err, store.ErrStale) {
			s.Fatalf("a stranger's Sleep gave %v", err)
		}
		run.before(id)
		ok(tended.Sleep(ctx, id, "me", run.until))
		run.after(id)
	}
	want("due", must(tended.Due(ctx, 9)), "due", "mail-after", "mail-before", "stop-after", "stop-before")
	want("first due", must(tended.Due(ctx, 1)), "due")
	want("killed", must(s.store.List(ctx, store.Filter{Statuses: []event.Status{event.Killed}})), "late")
	want("running", must(s.store.List(ctx, store.Filter{Statuses: []event.Status{event.Running}})), "asleep", "due", "mail-after", "mail-before", "stop-after", "stop-before")
	want("expired", must(s.store.List(ctx, store.Filter{ExpiredBy: later})))
	if row := must(s.store.Get(ctx, "asleep")); row.Status != event.Running || !row.Wakes.Equal(later) || row.Owner != "" || !row.Expires.IsZero() {
		s.Errorf("the sleeper's row is %+v", row)
	}
	if deleted := must(s.store.Prune(ctx, later)); deleted != 0 {
		s.Errorf("%d sleeping runs were pruned", deleted)
	}

	// A run that is taken is not due, and stays asleep until something is committed.
	must(s.store.Acquire(ctx, "due", "me"))
	if first := must(tended.Due(ctx, 1)); first[0].ID == "due" {
		s.Error("a run under a lease is due")
	}
	ok(s.store.Release(ctx, "due", "me"))
	want("first due", must(tended.Due(ctx, 1)), "due")
	must(s.store.Acquire(ctx, "due", "me"))
	ok(tended.SetTakeovers(ctx, "due", "me", 2))
	ok(tended.SetTakeovers(ctx, "due", "other", 3))
	ok(s.store.Append(ctx, store.Commit{RunID: "due", Owner: "me", After: 1, Records: []store.Record{{Seq: 2, Data: []byte("r")}}, At: now, Status: event.Running}))
	if row := must(s.store.Get(ctx, "due")); row.Status != event.Running || !row.Wakes.IsZero() || !row.Expires.IsZero() || row.Takeovers != 2 {
		s.Errorf("the row of a run that woke is %+v", row)
	}
}
