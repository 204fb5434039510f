package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/store"
)

const selectRecords = `SELECT key, data FROM graphc_records WHERE key > $1 AND key <= $2 ORDER BY key`

// Page measures the records first, since PostgreSQL sends all of an answer even to a
// client that stops reading. Neither database reads a record to give its length.
func (s *sqlStore) Page(ctx context.Context, id string, after int64, size int) ([]store.Record, error) {
	const sizes = `SELECT key, length(data) FROM graphc_records
		WHERE key > (SELECT (key << 32) + $2 FROM graphc_runs WHERE id = $1)
		AND key <= (SELECT (key << 32) + 4294967295 FROM graphc_runs WHERE id = $1) ORDER BY key LIMIT 500`
	var first, last int64
	full := errors.New("the page is full")
	err := each(ctx, s.db, sizes, []any{id, min(after, maxSeq)}, func(rows *sql.Rows) error {
		var length int
		if err := rows.Scan(&last, &length); err != nil {
			return err
		}
		if first == 0 {
			first = last
		}
		if size -= length; size <= 0 {
			return full
		}
		return nil
	})
	if err != nil && !errors.Is(err, full) {
		return nil, s.explain(err)
	}
	if first == 0 {
		_, err := s.Get(ctx, id)
		return nil, err
	}
	var page []store.Record
	err = s.eachRecord(ctx, first-1, last, func(key int64, data []byte) {
		page = append(page, store.Record{Seq: key & maxSeq, Data: slices.Clone(data)})
	})
	return page, s.explain(err)
}

func (s *sqlStore) eachRecord(ctx context.Context, afterKey, lastKey int64, visit func(key int64, data []byte)) error {
	var key int64
	var data sql.RawBytes
	return each(ctx, s.db, selectRecords, []any{afterKey, lastKey}, func(rows *sql.Rows) error {
		err := rows.Scan(&key, &data)
		if err == nil {
			visit(key, data)
		}
		return err
	})
}

// Survey goes by key, which is the order of both tables.
func (s *sqlStore) Survey(ctx context.Context, since time.Time, visit func(store.Group)) error {
	const perGroup = 1000
	query := `SELECT key, ` + s.runColumns +
		` FROM graphc_runs WHERE key > $1 AND (updated >= $2 OR dead_letters > 0 OR status = 'paused' OR ` + s.killed() + `) ORDER BY key LIMIT $3`
	for after := int64(0); ; {
		runs, keys := make([]store.Run, 0, perGroup), make([]int64, 0, perGroup)
		err := each(ctx, s.db, query, []any{after, micros(since), perGroup}, func(rows *sql.Rows) error {
			run, _, err := scanRun(prefixedRow{rows, &after})
			runs, keys = append(runs, run), append(keys, after)
			return err
		})
		if err != nil || len(runs) == 0 {
			return s.explain(err)
		}
		visit(store.Group{Runs: runs, Scan: func(ctx context.Context, visit func(int, store.Record)) error { return s.scan(ctx, keys, visit) }})
	}
}

// prefixedRow has one more column before those of a run.
type prefixedRow struct {
	rows  *sql.Rows
	first any // where to scan it to
}

func (r prefixedRow) Scan(columns ...any) error {
	return r.rows.Scan(slices.Insert(columns, 0, r.first)...)
}

// scan reads runs that were made one after the other with one query.
func (s *sqlStore) scan(ctx context.Context, keys []int64, visit func(run int, record store.Record)) error {
	for next := 0; next < len(keys); {
		first, last := next, next
		for last+1 < len(keys) && keys[last+1] == keys[last]+1 {
			last++
		}
		err := s.eachRecord(ctx, keys[first]<<seqBits, keys[last]<<seqBits|maxSeq, func(key int64, data []byte) {
			if seq := key & maxSeq; seq > 0 { // or it is a note
				visit(first+int(key>>seqBits-keys[first]), store.Record{Seq: seq, Data: data})
			}
		})
		if err != nil {
			return s.explain(err)
		}
		next = last + 1
	}
	return nil
}

// SetNote gives a note the sequence number zero. So no read of the journal meets it, and a prune deletes it.
func (s *sqlStore) SetNote(ctx context.Context, id string, note store.Record) error {
	return s.exec(ctx, `INSERT INTO graphc_records SELECT key << 32, CAST($3 AS `+s.dialect.Bytes+`) FROM graphc_runs WHERE id = $1 AND seq = $2
		ON CONFLICT (key) DO UPDATE SET data = excluded.data`, id, note.Seq, note.Data)
}

func (s *sqlStore) Note(ctx context.Context, id string) (data []byte, err error) {
	err = each(ctx, s.db, `SELECT data FROM graphc_records WHERE key = (SELECT key << 32 FROM graphc_runs WHERE id = $1)`, []any{id},
		func(rows *sql.Rows) error { return rows.Scan(&data) })
	return data, s.explain(err)
}

func (s *sqlStore) Backdate(ctx context.Context, id string, seq int64, updated time.Time) error {
	return s.exec(ctx, `UPDATE graphc_runs SET updated = $3 WHERE id = $1 AND seq = $2`, id, seq, micros(updated))
}
