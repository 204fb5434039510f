//go:build unix

package server

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/pgtest"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

const listedRuns = 100_000

func listedRunStart(number int) time.Time {
	return time.Date(2026, 1, 1, 0, 0, number, 0, time.UTC)
}

func listedRunID(number int) string {
	return listedRunStart(number).Format("20060102-150405-k3v9x1qa")
}

// addListedRun makes a run of one of four graphs. A quarter of the runs are in threads of five.
// Only the oldest 1,000 have trouble, so that a search for it cannot end early.
func addListedRun(ctx context.Context, s store.Store, number int) error {
	run := store.NewRun{Graph: fmt.Sprint("graph", number%4), PlanHash: "hash", Plan: []byte("plan"), Inputs: map[string]any{
		"order": 1_000_000 + number, "company": fmt.Sprintf("Acme %d Ltd", number%1000), "tags": []any{"retail", "europe"},
		"message": "Hello, my parcel has still not arrived. Could you please look into it?",
	}}
	if number%4 == 0 {
		run.Thread = &store.ThreadStart{ID: fmt.Sprint("customer-", number/20)}
	}
	commit := store.Commit{RunID: listedRunID(number), At: listedRunStart(number), Status: event.Completed, Records: []store.Record{{Seq: 1, Data: []byte("record")}}}
	if number < 1000 && run.Thread == nil {
		commit.Status = []event.Status{event.Paused, event.Failed, event.Stopped}[number%3]
	}
	return s.Create(ctx, run, commit)
}

func addListedRuns(b *testing.B, s store.Store) {
	var adding errgroup.Group
	adding.SetLimit(64)
	for number := range listedRuns {
		adding.Go(func() error { return addListedRun(b.Context(), s, number) })
	}
	if err := adding.Wait(); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkListRuns times whole requests. The goal is under 100 ms for each.
func BenchmarkListRuns(b *testing.B) {
	b.Run("SQLite", func(b *testing.B) {
		s := must(sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "runs.db")))
		defer s.Close()
		addListedRuns(b, s)
		timeLists(b, s)
	})
	b.Run("PostgreSQL", func(b *testing.B) {
		url := pgtest.Start(b).URL
		s, raw := must(postgres.Open(b.Context(), url)), must(sql.Open("pgx", url))
		defer s.Close()
		defer raw.Close()
		addListedRuns(b, s)
		must(raw.Exec("VACUUM ANALYZE")) // as PostgreSQL would by itself, and perhaps amid the timing
		timeLists(b, s)
	})
}

func timeLists(b *testing.B, s store.Store) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	config := Config{Engine: runtime.New(runtime.Config{Store: s}), MaxRate: 1_000_000, Log: slog.New(slog.DiscardHandler)}
	ctx, shutDown := context.WithCancel(b.Context())
	ended := make(chan error)
	go func() { ended <- Serve(ctx, listener, config) }()
	defer func() {
		shutDown()
		if err := <-ended; err != nil {
			b.Error(err)
		}
	}()
	late := fmt.Sprintf("cursor=%d_%s", listedRunStart(100).UnixMicro(), listedRunID(100))
	for _, list := range []struct {
		name, query string
		rows        int
	}{
		{"first_page", "", 50},
		{"late_page", late, 50},
		{"graph", "graph=graph1", 50},
		{"status", "status=failed,killed", 50},
		{"search_id", "search=" + listedRunID(7)[:16], 1},
		{"search_rare", "search=1000007", 1},
		{"search_common", "search=parcel", 50},
		{"search_common_late_page", "search=parcel&" + late, 50},
		{"search_common_in_rare_status", "search=parcel&status=failed", 50},
		{"search_thread", "search=customer-4999", 5},
		{"search_nothing", "search=telephone", 0},
		{"search_nothing_in_graph", "search=telephone&graph=graph1", 0},
		{"input", "input=order=1000007", 1},
		{"input_nothing", "input=order=7", 0},
		{"thread", "thread=customer-7", 5},
		{"thread_in_graph", "thread=customer-7&graph=graph0", 5},
		{"needs_person", "needs_person=true", 50},
		{"needs_person_in_graph", "needs_person=true&graph=graph1", 50},
		{"needs_person_search_nothing", "needs_person=true&search=telephone", 0},
	} {
		b.Run(list.name, func(b *testing.B) {
			for b.Loop() {
				response, err := http.Get("http://" + listener.Addr().String() + "/v1/runs?" + list.query)
				if err != nil {
					b.Fatal(err)
				}
				var page struct{ Runs []store.Found }
				err = json.NewDecoder(response.Body).Decode(&page)
				_ = response.Body.Close()
				if err != nil || response.StatusCode != http.StatusOK || len(page.Runs) != list.rows {
					b.Fatalf("%s with %d rows: %v", response.Status, len(page.Runs), err)
				}
			}
		})
	}
}
