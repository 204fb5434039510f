//go:build unix

package store_test

import (
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

func testClearStop(s subject) {
	ctx := s.Context()
	first := store.Commit{RunID: "a", Owner: "me", Records: []store.Record{{Seq: 1, Data: []byte("r")}}, At: time.Now().Truncate(time.Second), Status: event.Running}
	if err := s.store.Create(ctx, store.NewRun{Graph: "g", PlanHash: "h", Plan: []byte("p")}, first); err != nil {
		s.Fatal(err)
	}
	if err := s.store.RequestStop(ctx, "a"); err != nil {
		s.Fatal(err)
	}
	for _, owner := range []string{"other", "me"} {
		if err := s.store.(store.StopClearer).ClearStop(ctx, "a", owner); err != nil {
			s.Fatal(err)
		}
		if row := must(s.store.Get(ctx, "a")); row.StopRequested != (owner == "other") || row.Status != event.Running {
			s.Fatalf("after %s cleared the flag, the row is %+v", owner, row)
		}
	}
}
