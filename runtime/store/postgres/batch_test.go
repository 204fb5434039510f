//go:build unix

package postgres_test

import (
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/pgtest"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// write makes a run's commit with that number. The first one creates the run.
func write(t *testing.T, s store.Store, id string, seq int64, data string) error {
	commit := store.Commit{RunID: id, Owner: "me", After: seq - 1, At: time.Now(), Status: event.Running, Records: []store.Record{{Seq: seq, Data: []byte(data)}}}
	if seq == 1 {
		return s.Create(t.Context(), store.NewRun{Graph: "g", PlanHash: "h", Plan: []byte("p")}, commit)
	}
	return s.Append(t.Context(), commit)
}

const runs, commits = 30, 20

// writeMany drives runs at once, each of which must get all its records. It calls meanwhile until they have.
func writeMany(t *testing.T, s store.Store, prefix string, meanwhile func(ids []string)) {
	var ids []string
	var writers sync.WaitGroup
	for n := range runs {
		id := fmt.Sprint(prefix, n)
		ids = append(ids, id)
		writers.Go(func() {
			for seq := range int64(commits) {
				if err := write(t, s, id, seq+1, id); err != nil {
					t.Errorf("%s: %v", id, err)
					return
				}
			}
			if got := len(must(s.Records(t.Context(), id, 0))); got != commits {
				t.Errorf("%s has %d records", id, got)
			}
		})
	}
	done := make(chan struct{})
	go func() { writers.Wait(); close(done) }()
	for {
		select {
		case <-done:
			return
		case <-time.After(time.Millisecond):
			meanwhile(ids)
		}
	}
}

func TestBatches(t *testing.T) {
	server := pgtest.Start(t)
	s, raw := must(postgres.Open(t.Context(), server.URL)), must(sql.Open("pgx", server.URL))
	defer s.Close()
	defer raw.Close()
	if err := write(t, s, "first", 1, "x"); err != nil {
		t.Fatal(err)
	}

	t.Run("runs share transactions", func(t *testing.T) {
		writeMany(t, s, "shared", func([]string) {})
		for _, which := range []string{"= 1", "> 1"} { // new runs, and later commits
			var records, transactions int
			err := raw.QueryRow(`SELECT count(*), count(DISTINCT xmin::text) FROM graphc_records WHERE key & 255 `+which).Scan(&records, &transactions)
			if err != nil || transactions >= records {
				t.Errorf("%d records took %d transactions: %v", records, transactions, err)
			}
		}
	})
	t.Run("renewals cause no deadlock", func(t *testing.T) {
		writeMany(t, s, "renewed", func(ids []string) { must(s.Renew(t.Context(), "me", ids)) })
	})
	t.Run("a fault stays with its run", func(t *testing.T) {
		must(raw.Exec(`ALTER TABLE graphc_records ADD CHECK (data <> 'bad')`))
		writeMany(t, s, "beside a fault", func([]string) {
			if err := write(t, s, "first", 2, "bad"); err == nil || errors.Is(err, store.ErrStale) {
				t.Errorf("the bad record gave %v", err)
			}
		})
	})
	t.Run("a locked run holds up no other", func(t *testing.T) {
		frozen := must(raw.Begin())
		must(frozen.Exec(`UPDATE graphc_runs SET stop = 1 WHERE id = 'first'`))
		held := make(chan error)
		go func() { held <- write(t, s, "first", 2, "x") }()
		writeMany(t, s, "beside a lock", func([]string) {})
		if err := errors.Join(frozen.Commit(), <-held); err != nil {
			t.Error(err)
		}
	})
	t.Run("a commit that fails at its end is not reported as made", func(t *testing.T) {
		must(raw.Exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''no''; END';
			CREATE CONSTRAINT TRIGGER late AFTER INSERT ON graphc_records INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()`))
		if write(t, s, "first", 3, "x") == nil || write(t, s, "second", 1, "x") == nil {
			t.Error("a commit that was rolled back gave no error")
		}
	})
}
