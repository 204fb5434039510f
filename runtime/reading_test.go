package runtime_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// readCounter counts what is read from it. It refuses pages while it is told to.
type readCounter struct {
	store.Store
	store.Pager
	store.Noter
	records, plans int
	refusesPages   bool
}

func countingReads(s store.Store) *readCounter {
	return &readCounter{Store: s, Pager: s.(store.Pager), Noter: s.(store.Noter)}
}

func (s *readCounter) Page(ctx context.Context, id string, after int64, size int) ([]store.Record, error) {
	if s.refusesPages {
		return nil, errors.New("a bad sector")
	}
	page, err := s.Pager.Page(ctx, id, after, size)
	s.records += len(page)
	return page, err
}

func (s *readCounter) Plan(ctx context.Context, hash string) ([]byte, error) {
	s.plans++
	return s.Store.Plan(ctx, hash)
}

func TestGetOfAPausedRunReadsOneRecordAndPlansAreReadOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		s := countingReads(w.store)
		engine := w.engineOn(s)
		w.run(compile(t, chatting), `{"status": "paused"}`)
		for _, text := range []string{strings.Repeat("long ", 5000), "b", "c"} {
			run, _ := engine.Resume(w.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: text}})
			w.check(run, `{"status": "paused"}`)
		}
		s.records = 0
		run, _ := engine.Get(w.Context(), "r")
		w.check(run, `{"interrupts": [{"data": [{"role": "user"}, {"content": "b"}, {"content": "c"}]}]}`)
		if s.records != 1 || s.plans != 1 {
			t.Errorf("%d records and %d plans were read", s.records, s.plans)
		}
	})
}

func TestAGrowingTranscriptIsNotRecordedAtEachTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		var live []event.Event
		watch := func(e event.Event) { live = append(live, e) }
		engine, turns := w.engine(), 30
		run, _ := engine.Run(w.Context(), compile(t, chatting), runtime.Options{ID: "r", OnEvent: watch})
		for range turns {
			text := lines(40, func(int) string { return rand.Text() })
			run, _ = engine.Resume(w.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: text}, OnEvent: watch})
		}
		records, _ := w.store.Records(w.Context(), "r", 0)
		size := 0
		for _, record := range records {
			size += len(record.Data)
		}
		if size > turns*2000 { // a turn has 1 KB
			t.Errorf("the journal has %d bytes", size)
		}
		same := func(what string, got, want any) {
			if jsonvalue.Text(got) != jsonvalue.Text(want) {
				t.Errorf("%s differs from what the run gave", what)
			}
		}
		for _, s := range []store.Store{w.store, struct{ store.Store }{w.store}} { // the second has no notes
			stored, _ := w.engineOn(s).Get(w.Context(), "r")
			same("Get", stored, run)
			for _, after := range []int{0, len(live) - 2} {
				events, _ := w.engineOn(s).History(w.Context(), "r", int64(after))
				same("History", events, live[after:])
			}
		}
		_, _ = engine.Fork(w.Context(), "r", int64(len(live)), "copy") // its history tells
		events, _ := engine.History(w.Context(), "copy", 0)
		same("a fork's history", events[:len(live)], live)
		for e := range engine.Events(w.Context(), "r", 0) { // a reader that leaves must leave no replay behind
			if e.Seq > int64(len(live)/2) {
				break
			}
		}
	})
}

// Its pages are too many for a repair to keep, and too large for it to keep as requests.
const copyingPages = `
state: {ends: {type: array, reducer: append}, page: string, n: {type: integer, reducer: sum}, extra: {type: string, default: ""}}
start: extra
nodes:
  extra: {call: {func: extra}, set: {extra: "${{ result }}"}, fallback: dead_letter, next: fetch}
  fetch:
    call: {func: fetch, with: {n: "${{ state.n }}"}}
    set: {n: 1, page: "${{ result }}", ends: ["${{ result[-1:] }}"]}
    next: save
  save:
    call: {func: save, with: {page: "${{ state.page + (state.n == 7 ? state.extra : '') }}"}}
    next: [{when: state.n < 10, to: fetch}, {else: end}]
outputs: {ends: "${{ join(state.ends, '') }}", gaps: "${{ len(state.dead_letters) }}"}`

func TestARepairReadsLargeResultsAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		s, calls := countingReads(w.store), map[string]int{}
		engine := runtime.New(runtime.Config{Store: s, Funcs: map[string]runtime.Func{
			"fetch": func(_ context.Context, with object) (any, error) {
				calls["fetch"]++
				return strings.Repeat("x", 400_000) + fmt.Sprint(with["n"]), nil
			},
			"save": func(context.Context, object) (any, error) { calls["save"]++; return true, nil },
			"extra": func(context.Context, object) (any, error) {
				if calls["extra"]++; calls["extra"] == 1 {
					return nil, errors.New("down")
				}
				s.refusesPages = true
				return "more", nil
			},
		}})
		run, _ := engine.Run(w.Context(), compile(t, copyingPages), runtime.Options{ID: "r"})
		w.check(run, `{"status": "degraded"}`)
		run, _ = engine.Repair(w.Context(), "r", runtime.ResumeOptions{})
		w.check(run, `{"error": {"code": "storage"}}`) // and nothing is recorded that lacks a page
		s.refusesPages = false
		run, _ = engine.Resume(w.Context(), "r", runtime.ResumeOptions{})
		w.check(run, `{"status": "completed", "outputs": {"ends": "0123456789"}}`)
		wantJSON(t, calls, `{"fetch": 10, "save": 11, "extra": 2}`)
		state, _ := engine.State(w.Context(), "r")
		wantJSON(t, state, `{"n": 10, "extra": "more"}`)
	})
}

func TestARunThatNeverHealsIsTriedMoreRarelyAndAgesOut(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("news", "paid")
		w.run(compile(t, report), `{"status": "degraded"}`)
		engine, tries := w.engine(), 0
		hourly := func(hours int) {
			for range hours {
				time.Sleep(time.Hour)
				if f, _ := engine.Fruitless(w.Context(), "r"); !f.NextTry.After(time.Now()) {
					w.repair(`{"status": "degraded"}`)
					tries++
				}
			}
		}
		prunes := func(age time.Duration, want int) {
			t.Helper()
			if deleted, err := engine.Prune(w.Context(), time.Now().Add(-age)); deleted != want || err != nil {
				t.Fatalf("a prune deleted %d runs, want %d: %v", deleted, want, err)
			}
		}
		if hourly(96); tries != 18 {
			t.Errorf("four days had %d repairs", tries)
		}
		prunes(97*time.Hour, 0)

		w.setDown("paid")
		w.repair(`{"status": "degraded", "dead_letters": [{"source": "paid"}]}`)
		if f, err := engine.Fruitless(w.Context(), "r"); f != (runtime.Fruitless{}) || err != nil {
			t.Errorf("after a repair that healed something: %v, %v", f, err)
		}
		hourly(4)
		prunes(5*time.Hour, 0)
		prunes(3*time.Hour, 1)
		_, err := engine.Get(w.Context(), "r")
		wantError(t, err, event.RunNotFound, "")
	})
}
