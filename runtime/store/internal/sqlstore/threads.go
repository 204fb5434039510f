package sqlstore

// A change's key is its thread's key in the upper 32 bits and its version in the
// lower, as a record's is. Its base is the version of the last whole change.
//
// A thread counts its turns: the runs that started in it, and the changes by
// hand. Its latest run is the one with its present turn, and that run's status
// says whether the thread is held. So nothing has to release a thread.

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/graphc/graphc/runtime/store"
)

var threadTables = []string{
	`CREATE TABLE graphc_threads (
		key {key}, graph {id} NOT NULL, id {id} NOT NULL, version {int} NOT NULL DEFAULT 0, base {int} NOT NULL DEFAULT 0,
		turn {int} NOT NULL DEFAULT 0, present {int} NOT NULL DEFAULT 0, updated {int} NOT NULL DEFAULT 0, UNIQUE (graph, id))`,
	`CREATE TABLE graphc_changes (key {int} PRIMARY KEY, base {int} NOT NULL, data {bytes} NOT NULL)`,
	`ALTER TABLE graphc_runs ADD COLUMN thread {int}`,
	`ALTER TABLE graphc_runs ADD COLUMN thread_turn {int}`, // null for a fork
	`ALTER TABLE graphc_runs ADD COLUMN thread_base {int}`, // of the version that it started from
	`CREATE INDEX graphc_runs_by_thread ON graphc_runs (thread, thread_turn) WHERE thread IS NOT NULL`,
}

const selectThread = `SELECT t.key, t.graph, t.id, t.version, t.base, t.turn, t.present <> 0, t.updated,
	coalesce(r.id, ''), coalesce(r.status, '') IN ('running', 'sleeping', 'paused')
	FROM graphc_threads t LEFT JOIN graphc_runs r ON r.thread = t.key AND r.thread_turn = t.turn`

type threadRow struct {
	store.Thread
	key, base, turn int64
}

func scanThread(row interface{ Scan(...any) error }) (t threadRow, err error) {
	var updated int64
	err = row.Scan(&t.key, &t.Graph, &t.ID, &t.Version, &t.base, &t.turn, &t.Exists, &updated, &t.LatestRun, &t.Held)
	t.Updated = fromMicros(updated)
	return t, err
}

func (s *sqlStore) Thread(ctx context.Context, graph, id string) (store.Thread, error) {
	t, err := scanThread(s.db.QueryRowContext(ctx, selectThread+` WHERE t.graph = $1 AND t.id = $2`, graph, id))
	if errors.Is(err, sql.ErrNoRows) {
		return store.Thread{Graph: graph, ID: id}, nil
	}
	return t.Thread, s.explain(err)
}

func (s *sqlStore) ListThreads(ctx context.Context, filter store.ThreadFilter) (threads []store.Thread, err error) {
	query, args := selectThread+` WHERE t.present <> 0`, []any(nil)
	if filter.Graph != "" {
		query, args = query+` AND t.graph = $1`, []any{filter.Graph}
	}
	if query += ` ORDER BY t.graph, t.id`; filter.Limit > 0 {
		query += fmt.Sprint(` LIMIT `, filter.Limit)
	}
	err = each(ctx, s.db, query, args, func(rows *sql.Rows) error {
		t, err := scanThread(rows)
		threads = append(threads, t.Thread)
		return err
	})
	return threads, s.explain(err)
}

func (s *sqlStore) Changes(ctx context.Context, graph, id string, version int64) (chain [][]byte, err error) {
	if version == 0 {
		return nil, nil
	}
	var last, base int64
	err = s.db.QueryRowContext(ctx, fmt.Sprintf(`SELECT key, base FROM graphc_changes
		WHERE key = (SELECT key << %d FROM graphc_threads WHERE graph = $1 AND id = $2) + $3`, seqBits), graph, id, version).Scan(&last, &base)
	if err == nil {
		err = each(ctx, s.db, `SELECT data FROM graphc_changes WHERE key BETWEEN $1 AND $2 ORDER BY key`, []any{last - version + base, last},
			func(rows *sql.Rows) error {
				chain = append(chain, nil)
				return rows.Scan(&chain[len(chain)-1])
			})
	}
	if errors.Is(err, sql.ErrNoRows) || err == nil && int64(len(chain)) != version-base+1 {
		return nil, fmt.Errorf("%w: version %d of thread %q is missing", store.ErrCorrupted, version, id)
	}
	return chain, s.explain(err)
}

// lockThread reads the thread whose key a query gives, once no other transaction
// can change it. That takes two statements: one that has waited for a lock does
// not see what was meanwhile done to the other rows of its join.
func (s *sqlStore) lockThread(ctx context.Context, tx Querier, where string, args ...any) (threadRow, error) {
	var key int64
	if err := tx.QueryRowContext(ctx, `SELECT key FROM graphc_threads WHERE `+where+s.dialect.LockRow, args...).Scan(&key); err != nil {
		return threadRow{}, err
	}
	return scanThread(tx.QueryRowContext(ctx, selectThread+` WHERE t.key = $1`, key))
}

// openThread is lockThread, with a row made if need be. Such a thread does not exist yet.
func (s *sqlStore) openThread(ctx context.Context, tx Querier, graph, id string) (threadRow, error) {
	for {
		t, err := s.lockThread(ctx, tx, `graph = $1 AND id = $2`, graph, id)
		if !errors.Is(err, sql.ErrNoRows) {
			return t, err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO graphc_threads (graph, id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, graph, id); err != nil {
			return t, err
		}
	}
}

// threadPlace has the columns of a run that are about its thread.
type threadPlace struct{ thread, turn, base *int64 }

// placeInThread locks the thread of a new run, if it has one.
func (s *sqlStore) placeInThread(ctx context.Context, tx Querier, run store.NewRun) (place threadPlace, err error) {
	start := run.Thread
	if start == nil {
		return place, nil
	}
	t, err := s.openThread(ctx, tx, run.Graph, start.ID)
	if err != nil {
		return place, err
	}
	place.thread, place.base = &t.key, &t.base
	if !start.Apart {
		if t.Held || t.Version != start.Version {
			return place, store.ErrThreadStale
		}
		place.turn = new(t.turn + 1)
		return place, nil
	}
	if place.base = new(int64); start.Version > 0 {
		err = tx.QueryRowContext(ctx, `SELECT base FROM graphc_changes WHERE key = $1`, t.key<<seqBits|start.Version).Scan(place.base)
	}
	if errors.Is(err, sql.ErrNoRows) { // it was pruned, with the run that is being copied
		err = store.ErrThreadStale
	}
	return place, err
}

// claimThread locks the thread of a commit that has a [store.ThreadCommit].
func (s *sqlStore) claimThread(ctx context.Context, tx Querier, c store.Commit) (threadRow, error) {
	t, err := s.lockThread(ctx, tx, `key = (SELECT thread FROM graphc_runs WHERE id = $1)`, c.RunID)
	if errors.Is(err, sql.ErrNoRows) || err == nil && (t.LatestRun != c.RunID || t.Version != c.Thread.Version) {
		return t, store.ErrThreadStale
	}
	return t, err
}

func (t *threadRow) add(ctx context.Context, tx Querier, change store.ThreadChange, at time.Time) error {
	version, base := t.Version+1, t.base
	if version > maxSeq {
		return fmt.Errorf("a thread cannot change more than %d times", maxSeq)
	}
	if change.Whole {
		base = version
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO graphc_changes VALUES ($1, $2, $3)`, t.key<<seqBits|version, base, change.Data); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE graphc_threads SET version = $2, base = $3, updated = $4 WHERE key = $1`, t.key, version, base, micros(at))
	return err
}

func (s *sqlStore) EditThread(ctx context.Context, edit store.ThreadEdit) error {
	return s.write(ctx, func(ctx context.Context, tx Querier) error {
		t, err := s.openThread(ctx, tx, edit.Graph, edit.ID)
		if err != nil {
			return err
		}
		if t.Held || t.Version != edit.Version {
			var made []byte
			err := tx.QueryRowContext(ctx, `SELECT data FROM graphc_changes WHERE key = $1`, t.key<<seqBits|(edit.Version+1)).Scan(&made)
			if errors.Is(err, sql.ErrNoRows) || err == nil && !bytes.Equal(made, edit.Change.Data) {
				return store.ErrThreadStale
			}
			return err
		}
		present := 1
		if edit.Deletes {
			present = 0
		}
		if _, err := tx.ExecContext(ctx, `UPDATE graphc_threads SET turn = turn + 1, present = $2 WHERE key = $1`, t.key, present); err != nil {
			return err
		}
		return t.add(ctx, tx, edit.Change, edit.At)
	})
}

// pruneThreads takes a few threads at a time, as Prune does runs.
func (s *sqlStore) pruneThreads(ctx context.Context) error {
	for from := int64(0); ; {
		var keys []int64
		err := s.write(ctx, func(ctx context.Context, tx Querier) error {
			keys = nil
			err := each(ctx, tx, `SELECT key FROM graphc_threads WHERE key > $1 ORDER BY key LIMIT 200`+s.dialect.LockRow, []any{from}, func(rows *sql.Rows) error {
				keys = append(keys, 0)
				return rows.Scan(&keys[len(keys)-1])
			})
			for i := 0; err == nil && i < len(keys); i++ {
				err = pruneThread(ctx, tx, keys[i])
			}
			return err
		})
		if err != nil || len(keys) == 0 {
			return err
		}
		from = keys[len(keys)-1]
	}
}

func pruneThread(ctx context.Context, tx Querier, key int64) error {
	var base int64
	var ofRuns sql.NullInt64
	var hasValues bool
	err := tx.QueryRowContext(ctx, `SELECT base, present <> 0 AND version > 0, (SELECT min(thread_base) FROM graphc_runs WHERE thread = $1)
		FROM graphc_threads WHERE key = $1`, key).Scan(&base, &hasValues, &ofRuns)
	switch {
	case err != nil:
	case ofRuns.Valid:
		base = ofRuns.Int64
	case !hasValues:
		base = maxSeq + 1
		_, err = tx.ExecContext(ctx, `DELETE FROM graphc_threads WHERE key = $1`, key)
	}
	if err == nil && base > 1 {
		_, err = tx.ExecContext(ctx, `DELETE FROM graphc_changes WHERE key >= $1 AND key < $2`, key<<seqBits, key<<seqBits+base)
	}
	return err
}

// unlessMadeBefore turns a thread's refusal into success if the commit itself
// caused it, and into otherwise if the run has other records.
func unlessMadeBefore(ctx context.Context, tx Querier, c store.Commit, err, otherwise error) error {
	if !errors.Is(err, store.ErrThreadStale) {
		return err
	}
	if answer := madeBefore(ctx, tx, c, otherwise); !errors.Is(answer, store.ErrNotFound) {
		return answer
	}
	return err
}
