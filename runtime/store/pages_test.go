package store_test

import (
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

func testPages(s subject) {
	ctx, pager := s.Context(), s.store.(store.Pager)
	for _, id := range []string{"a", "b", "c", "d"} {
		first := commit(id, id, 0, 2, event.Running)
		for seq := int64(4); seq <= 1200; seq += 2 {
			first.Records = append(first.Records, commit(id, id, 0, seq, event.Running).Records...)
		}
		s.is(s.store.Create(ctx, newRun("g"), first), nil)
	}
	s.is(s.store.(store.Noter).SetNote(ctx, "b", store.Record{Seq: 1200, Data: []byte("no record")}), nil)
	all := must(s.store.Records(ctx, "b", 0))
	s.equal(must(pager.Page(ctx, "b", 3, 1)), all[1:2])
	s.equal(must(pager.Page(ctx, "b", 0, len(all[0].Data)+1)), all[:2])
	var paged []store.Record
	for page := must(pager.Page(ctx, "b", 0, 1<<20)); len(page) > 0; page = must(pager.Page(ctx, "b", page[len(page)-1].Seq, 1<<20)) {
		paged = append(paged, page...)
	}
	s.equal(paged, all)
	_, err := pager.Page(ctx, "none", 0, 1)
	s.is(err, store.ErrNotFound)

	s.is(s.store.Append(ctx, commit("a", "a", 1200, 1201, event.Paused)), nil)
	s.is(s.store.Append(ctx, commit("c", "c", 1200, 1201, event.Completed)), nil)
	s.is(s.store.Append(ctx, commit("d", "d", 1200, 1300, event.Completed)), nil)
	s.lapse()
	scanned := map[string][]store.Record{}
	s.is(pager.Survey(ctx, epoch.Add(1300*time.Second), func(group store.Group) {
		s.is(group.Scan(ctx, func(run int, record store.Record) {
			id := group.Runs[run].ID
			scanned[id] = append(scanned[id], store.Record{Seq: record.Seq, Data: slices.Clone(record.Data)})
		}), nil)
	}), nil)
	s.equal(scanned, map[string][]store.Record{"a": must(s.store.Records(ctx, "a", 0)), "b": all, "d": must(s.store.Records(ctx, "d", 0))})
}

func testNotes(s subject) {
	ctx, noter := s.Context(), s.store.(store.Noter)
	first := commit("r", "a", 0, 2, event.Completed)
	s.is(s.store.Create(ctx, newRun("g"), first), nil)
	s.equal(len(must(noter.Note(ctx, "r"))), 0)
	for _, note := range []store.Record{{Seq: 2, Data: []byte("first")}, {Seq: 2, Data: []byte("\x00\xffsecond")}, {Seq: 1, Data: []byte("late")}} {
		s.is(noter.SetNote(ctx, "r", note), nil)
	}
	s.equal(string(must(noter.Note(ctx, "r"))), "\x00\xffsecond")
	s.equal(must(s.store.Records(ctx, "r", 0)), first.Records)
	s.equal(must(s.store.Prune(ctx, epoch.Add(time.Hour))), 1)
	s.is(s.store.Create(ctx, newRun("g"), first), nil)
	s.equal(len(must(noter.Note(ctx, "r"))), 0)
}

func testBackdate(s subject) {
	ctx, backdater := s.Context(), s.store.(store.Backdater)
	s.is(s.store.Create(ctx, newRun("g"), commit("r", "a", 0, 2, event.Degraded)), nil)
	s.is(backdater.Backdate(ctx, "r", 1, epoch), nil)
	s.equal(must(s.store.Get(ctx, "r")).Updated, epoch.Add(2*time.Second))
	s.is(backdater.Backdate(ctx, "r", 2, epoch), nil)
	s.equal(must(s.store.Get(ctx, "r")).Updated, epoch)
	s.is(backdater.Backdate(ctx, "none", 2, epoch), nil)
}
