package sqlstore

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

func (s *sqlStore) Create(ctx context.Context, run store.NewRun, first store.Commit) error {
	entry := newEntry(first.RunID, run)
	if s.quickCreate(ctx, run, entry, first) {
		return nil
	}
	return s.write(ctx, func(ctx context.Context, tx Querier) error {
		var found int64
		err := tx.QueryRowContext(ctx, `SELECT 1 FROM graphc_plans WHERE hash = $1`, run.PlanHash).Scan(&found)
		if errors.Is(err, sql.ErrNoRows) {
			_, err = tx.ExecContext(ctx, `INSERT INTO graphc_plans VALUES ($1, $2) ON CONFLICT DO NOTHING`, run.PlanHash, run.Plan)
		}
		if err != nil {
			return err
		}
		place, err := s.placeInThread(ctx, tx, run)
		if err != nil {
			return unlessMadeBefore(ctx, tx, first, err, store.ErrExists)
		}
		err = tx.QueryRowContext(ctx, `INSERT INTO graphc_runs (id, graph, dir, plan_hash, status, seq, created, updated, owner, thread, thread_turn, thread_base, has_entry)
			VALUES ($1, $2, $3, $4, 'running', 0, $5, $5, $6, $7, $8, $9, 1) ON CONFLICT (id) DO NOTHING RETURNING key`,
			first.RunID, run.Graph, append([]byte{}, run.Dir...), run.PlanHash, micros(first.At), first.Owner, place.thread, place.turn, place.base).Scan(&found)
		if errors.Is(err, sql.ErrNoRows) {
			return madeBefore(ctx, tx, first, store.ErrExists)
		}
		if err == nil {
			err = addEntry(ctx, tx, micros(first.At), found, entry)
		}
		if err == nil && place.turn != nil {
			_, err = tx.ExecContext(ctx, `UPDATE graphc_threads SET turn = $2, present = 1, updated = $3 WHERE key = $1`, place.thread, place.turn, micros(first.At))
		}
		if err != nil {
			return err
		}
		return s.append(ctx, tx, first)
	})
}

func (s *sqlStore) Append(ctx context.Context, commit store.Commit) error {
	if s.quickAppend(ctx, commit) {
		return nil
	}
	return s.write(ctx, func(ctx context.Context, tx Querier) error { return s.append(ctx, tx, commit) })
}

func (s *sqlStore) append(ctx context.Context, tx Querier, c store.Commit) error {
	last := c.Records[len(c.Records)-1].Seq
	if last > maxSeq {
		return fmt.Errorf("a run cannot have more than %d events", maxSeq)
	}
	var thread threadRow
	var err error
	if c.Thread != nil {
		if thread, err = s.claimThread(ctx, tx, c); err != nil {
			return unlessMadeBefore(ctx, tx, c, err, err)
		}
	}
	var key int64
	update := func(set, where string, more ...any) error {
		return tx.QueryRowContext(ctx, `UPDATE graphc_runs SET seq = $4, updated = $5, `+set+` WHERE id = $1 AND owner = $2 AND seq = $3`+where+` RETURNING key`,
			append([]any{c.RunID, c.Owner, c.After, last, micros(c.At)}, more...)...).Scan(&key)
	}
	if c.Status == event.Running {
		// The status and the questions are not set unless they must be: in SQLite even the same values would rewrite an index page.
		err = update(`lease_until = `+s.leaseEnd, ` AND status = 'running' AND questions = $6`, c.Questions)
	}
	if c.Status != event.Running || errors.Is(err, sql.ErrNoRows) {
		set, more := s.standing(c, 6)
		err = update(set, "", more...)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return madeBefore(ctx, tx, c, store.ErrStale)
	}
	for i := 0; err == nil && i < len(c.Records); i++ {
		_, err = tx.ExecContext(ctx, `INSERT INTO graphc_records VALUES ($1, $2)`, key<<seqBits|c.Records[i].Seq, c.Records[i].Data)
	}
	if err == nil && c.LettersRead > 0 {
		err = markRead(ctx, tx, key, c.LettersRead)
	}
	if err == nil && c.Thread != nil && c.Thread.Change != nil {
		err = thread.add(ctx, tx, *c.Thread.Change, c.At)
	}
	return err
}

// standing gives the assignments for a commit's status, and their arguments, which are numbered from first.
func (s *sqlStore) standing(c store.Commit, first int) (set string, args []any) {
	if c.Status == event.Running {
		return fmt.Sprintf(`status = 'running', questions = $%d, expires = 0, lease_until = %s`, first, s.leaseEnd), []any{c.Questions}
	}
	set = fmt.Sprintf(`status = $%d, failures = $%d, dead_letters = $%d, expires = $%d, questions = $%d, owner = '', lease_until = 0, stop = 0, takeovers = 0`,
		first, first+1, first+2, first+3, first+4)
	return set, []any{string(c.Status), c.Failures, c.DeadLetters, micros(c.Expires), c.Questions}
}

// madeBefore returns nil if the commit's records are there, and otherwise the refusal.
func madeBefore(ctx context.Context, tx Querier, c store.Commit, refusal error) error {
	stored, err := records(ctx, tx, c.RunID, c.After, c.Records[len(c.Records)-1].Seq)
	if err != nil {
		return err
	}
	if len(stored) != len(c.Records) {
		return refusal
	}
	for i, record := range c.Records {
		if record.Seq != stored[i].Seq || !bytes.Equal(record.Data, stored[i].Data) {
			return refusal
		}
	}
	return nil
}

func (s *sqlStore) Acquire(ctx context.Context, id, owner string) (before store.Run, err error) {
	err = s.write(ctx, func(ctx context.Context, tx Querier) error {
		row, leased, err := scanRun(tx.QueryRowContext(ctx, s.selectRun+` WHERE id = $1`+s.dialect.LockRow, id))
		if before = row; err != nil {
			return err
		}
		if leased && row.Owner != owner {
			return store.ErrStale
		}
		_, err = tx.ExecContext(ctx, `UPDATE graphc_runs SET owner = $2, stop = 0, lease_until = `+s.leaseEnd+` WHERE id = $1`, id, owner)
		return err
	})
	return before, err
}

func (s *sqlStore) Renew(ctx context.Context, owner string, ids []string) (stop map[string]bool, err error) {
	list, _ := json.Marshal(ids) // strings always encode
	query := `UPDATE graphc_runs SET lease_until = ` + s.leaseEnd + ` WHERE owner = $1 AND id IN (` + s.dialect.InList + `) RETURNING id, stop`
	err = s.write(ctx, func(ctx context.Context, tx Querier) error {
		stop = make(map[string]bool, len(ids))
		return each(ctx, tx, query, []any{owner, string(list)}, func(rows *sql.Rows) error {
			var id string
			var flag int
			err := rows.Scan(&id, &flag)
			stop[id] = flag != 0
			return err
		})
	})
	return stop, err
}

func (s *sqlStore) Release(ctx context.Context, id, owner string) error {
	return s.exec(ctx, `UPDATE graphc_runs SET owner = '', lease_until = 0 WHERE id = $1 AND owner = $2`, id, owner)
}

func (s *sqlStore) RequestStop(ctx context.Context, id string) error {
	return s.write(ctx, func(ctx context.Context, tx Querier) error {
		if _, err := tx.ExecContext(ctx, `UPDATE graphc_runs SET stop = 1 WHERE id = $1 AND (owner <> '' OR status = 'sleeping')`, id); err != nil {
			return err
		}
		return s.rouse(ctx, tx, id, "")
	})
}

func (s *sqlStore) exec(ctx context.Context, statement string, args ...any) error {
	return s.write(ctx, func(ctx context.Context, tx Querier) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

// Prune takes a few runs at a time, so that running ones never wait long for the lock.
func (s *sqlStore) Prune(ctx context.Context, before time.Time) (deleted int, err error) {
	old := ` updated < $1 AND status NOT IN ('paused', 'sleeping') AND lease_until <= ` + s.dialect.Now
	for from := int64(0); ; {
		var keys, starts []int64
		err := s.write(ctx, func(ctx context.Context, tx Querier) error {
			keys, starts = nil, nil
			err := each(ctx, tx, `DELETE FROM graphc_runs WHERE key IN (SELECT key FROM graphc_runs WHERE key > $2 AND`+old+` ORDER BY key LIMIT 200) AND`+old+` RETURNING key, created`,
				[]any{micros(before), from}, func(rows *sql.Rows) error {
					var key, started int64
					err := rows.Scan(&key, &started)
					keys, starts = append(keys, key), append(starts, started)
					return err
				})
			for i := 0; err == nil && i < len(keys); i++ {
				_, err = tx.ExecContext(ctx, `DELETE FROM graphc_records WHERE key BETWEEN $1 AND $2`, keys[i]<<seqBits, keys[i]<<seqBits|maxSeq)
				if err == nil {
					_, err = tx.ExecContext(ctx, `DELETE FROM graphc_entries WHERE started = $1 AND run = $2`, starts[i], keys[i])
				}
				if err == nil {
					err = deleteMailbox(ctx, tx, keys[i])
				}
			}
			return err
		})
		if err != nil {
			return deleted, err
		}
		if len(keys) == 0 {
			if err := s.pruneThreads(ctx); err != nil {
				return deleted, err
			}
			return deleted, s.exec(ctx, `DELETE FROM graphc_plans WHERE NOT EXISTS (SELECT 1 FROM graphc_runs WHERE plan_hash = hash)`)
		}
		for _, key := range keys {
			deleted, from = deleted+1, max(from, key)
		}
	}
}
