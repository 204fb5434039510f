//go:build unix

package postgres_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/pgtest"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
)

// Half of the runs sleep, and the others are paused or have completed. The last one has an answer.
const manyIdleRuns = `
INSERT INTO graphc_plans VALUES ('h', 'p');
INSERT INTO graphc_runs (id, graph, dir, plan_hash, status, seq, created, updated, owner, expires)
	SELECT n, 'g', '', 'h', (ARRAY['paused', 'completed', 'sleeping', 'sleeping'])[n % 4 + 1], 1, n, n, '', CASE WHEN n % 4 = 1 THEN 0 ELSE 9e15 + n END
	FROM generate_series(1, 20000) n;
INSERT INTO graphc_mailboxes (run, posted, seen) SELECT key, 1, (id <> '20000')::int FROM graphc_runs WHERE status <> 'sleeping';
ANALYZE`

func TestWhatAServerAsksEachSecondVisitsNoIdleRun(t *testing.T) {
	url, ctx := pgtest.Start(t).URL, t.Context()
	raw := must(sql.Open("pgx", url))
	defer raw.Close()
	raw.SetMaxOpenConns(1)
	// A session has reported what it read once it has ended.
	rowsRead := func() (rows int) {
		for others := 1; others > 0; time.Sleep(10 * time.Millisecond) {
			err := raw.QueryRow(`SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'`).Scan(&others)
			if err != nil {
				t.Fatal(err)
			}
		}
		if err := raw.QueryRow(`SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables`).Scan(&rows); err != nil {
			t.Fatal(err)
		}
		return rows
	}
	filling := must(sql.Open("pgx", url))
	_ = must(postgres.Open(ctx, url)).Close()
	must(filling.Exec(manyIdleRuns))
	_ = filling.Close()
	before := rowsRead()

	s := must(postgres.Open(ctx, url))
	for range 8 { // PostgreSQL may change to a general plan after five
		killed := must(s.List(ctx, store.Filter{Statuses: []event.Status{event.Killed}}))
		expired := must(s.List(ctx, store.Filter{Statuses: []event.Status{event.Paused}, ExpiredBy: time.Now()}))
		due := must(s.(store.Tended).Due(ctx, 256))
		answered, held := must(s.(store.Mailboxes).Unread(ctx, "")), must(s.(store.Mailboxes).Unread(ctx, "me"))
		if len(killed)+len(expired)+len(due)+len(held) != 0 || len(answered) != 1 {
			t.Fatalf("found %v, %v, %v, %v and %v", killed, expired, due, held, answered)
		}
	}
	_ = s.Close()
	if read := rowsRead() - before; read == 0 || read > 500 {
		t.Errorf("PostgreSQL read %d rows", read)
	}
}
