package sqlstore

// Each run has an entry, as package index makes it. Entries have a table of their own,
// so that the row which each step rewrites stays small. They are keyed by the time of
// their run's start: a search reads them from the newest on, and stops at a full page.

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/internal/index"
)

var findTables = []string{
	`CREATE TABLE graphc_entries (
		started {int} NOT NULL, run {int} NOT NULL, folded_id {bytes} NOT NULL, digests {bytes} NOT NULL,
		texts {bytes} NOT NULL, shown {bytes} NOT NULL, PRIMARY KEY (started, run)){in_key_order}`,
	`ALTER TABLE graphc_runs ADD COLUMN has_entry {int} NOT NULL DEFAULT 0`,
	`ALTER TABLE graphc_runs ADD COLUMN questions {int} NOT NULL DEFAULT 0`,
	`CREATE INDEX graphc_runs_without_entry ON graphc_runs (key) WHERE has_entry = 0`,
	`CREATE INDEX graphc_runs_waiting ON graphc_runs (created, id) WHERE ` + waiting,
	`CREATE INDEX graphc_threads_by_id ON graphc_threads (id)`,
}

// waiting picks the runs that need a person, apart from the killed ones, which only the clock tells.
// A query uses the index only if it has these very words. So other words need a migration.
const waiting = `CASE WHEN status = 'paused' OR status = 'failed' THEN 1
	WHEN status = 'running' OR status = 'sleeping' THEN questions ELSE dead_letters END > 0`

func newEntry(id string, run store.NewRun) index.Entry {
	if run.Thread == nil {
		return index.New(id, "", run.Inputs)
	}
	return index.New(id, run.Thread.ID, run.Inputs)
}

func addEntry(ctx context.Context, tx Querier, started, run int64, entry index.Entry) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO graphc_entries VALUES ($1, $2, $3, $4, $5, $6)`, started, run, entry.ID, entry.Digests, entry.Texts, entry.Shown)
	return err
}

// WithoutEntries returns some of the runs that an earlier release has stored, and that [sqlStore.AddEntry] has not had.
func (s *sqlStore) WithoutEntries(ctx context.Context, limit int) ([]store.Run, error) {
	return s.runs(ctx, s.selectRun+` WHERE has_entry = 0 ORDER BY key DESC LIMIT $1`, limit)
}

// AddEntry does nothing if the run has one, or is gone. It also stores the row's
// Questions, unless the run has had a commit since the row was read.
func (s *sqlStore) AddEntry(ctx context.Context, row store.Run, inputs map[string]any) error {
	entry := index.New(row.ID, row.ThreadID, inputs)
	return s.write(ctx, func(ctx context.Context, tx Querier) error {
		var started, run int64
		err := tx.QueryRowContext(ctx, `UPDATE graphc_runs SET has_entry = 1, questions = CASE WHEN seq = $2 THEN $3 ELSE questions END
			WHERE id = $1 AND has_entry < 1 RETURNING created, key`, row.ID, row.Seq, row.Questions).Scan(&started, &run)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		return addEntry(ctx, tx, started, run, entry)
	})
}

func (s *sqlStore) Find(ctx context.Context, query store.Query) ([]store.Found, error) {
	if !utf8.ValidString(query.Thread) || strings.ContainsRune(query.Thread, 0) {
		return nil, nil // no thread has such an id, and PostgreSQL would refuse it
	}
	if !query.NeedsPerson {
		return s.find(ctx, query, "TRUE")
	}
	// With OR between them, neither condition would use its index.
	found, err := s.find(ctx, query, waiting)
	if err != nil {
		return nil, err
	}
	killed, err := s.find(ctx, query, "("+s.killed()+")")
	if err != nil {
		return nil, err
	}
	found = append(found, killed...)
	slices.SortFunc(found, func(a, b store.Found) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(b.ID, a.ID)) })
	found = slices.CompactFunc(found, func(a, b store.Found) bool { return a.ID == b.ID })
	if query.Limit > 0 && len(found) > query.Limit {
		found = found[:query.Limit]
	}
	return found, nil
}

// find takes a condition in place of the query's NeedsPerson.
func (s *sqlStore) find(ctx context.Context, query store.Query, condition string) (found []store.Found, err error) {
	graph, hasBetterIndex := query.Graph, query.Thread != "" || query.NeedsPerson
	if hasBetterIndex {
		query.Graph = ""
	}
	where := s.conditionsOf(query.Filter)
	where.add(condition)
	if hasBetterIndex && graph != "" {
		where.add("graph || '' = " + where.param(graph)) // or SQLite would go through all the graph's runs, by their index
	}
	if query.Thread != "" {
		where.add("thread IN (SELECT t.key FROM graphc_threads t WHERE t.id = " + where.param(query.Thread) + ")")
	}
	search := index.NewSearch(query.Search, query.Inputs)
	s.addSearch(where, search)

	// As a rule, an index of the runs leads to a few entries. A search has to start with the entries.
	from, time := "graphc_runs LEFT JOIN graphc_entries ON started = created AND run = key", "created"
	if (len(search.Text) > 0 || len(search.Inputs) > 0) && !hasBetterIndex {
		from, time = "graphc_entries CROSS JOIN graphc_runs", "started" // SQLite keeps the order of a CROSS JOIN
		where.add("key = run")
		if query.After != nil {
			where.add("started <= " + where.param(micros(query.After.Created)))
		}
	}
	statement := "SELECT shown, " + s.runColumns + " FROM " + from + where.newestFirst(time, query.Limit)
	err = each(ctx, s.db, statement, where.args, func(rows *sql.Rows) error {
		var shown []byte
		run, _, err := scanRun(prefixedRow{rows, &shown})
		found = append(found, store.Found{Run: run, Inputs: shown})
		return err
	})
	return found, s.explain(err)
}

// addSearch is [index.Search.Matches] in SQL.
func (s *sqlStore) addSearch(where *conditions, search index.Search) {
	contains := func(column string, part []byte) string {
		return strings.NewReplacer("{whole}", column, "{part}", where.param(part)).Replace(s.dialect.Contains)
	}
	for _, digests := range search.Inputs {
		var ways []string
		for _, digest := range digests {
			ways = append(ways, contains("digests", digest))
		}
		where.add("(" + strings.Join(ways, " OR ") + ")")
	}
	if len(search.Text) > 0 {
		afterAll := append(slices.Clone(search.Text), 0xff) // no text has that byte
		where.add("(folded_id BETWEEN " + where.param(search.Text) + " AND " + where.param(afterAll) + " OR " + contains("texts", search.Text) + ")")
	}
}
