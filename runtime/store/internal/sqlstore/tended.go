package sqlstore

// A sleeping run has a status of its own in its row, though callers see it as
// running. So a search for lapsed leases never visits it. Its `expires` is when it wakes.

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/graphc/graphc/runtime/store"
)

const sleeping = "sleeping"

var tendedTables = []string{
	`ALTER TABLE graphc_runs ADD COLUMN takeovers {int} NOT NULL DEFAULT 0`,
	`CREATE INDEX graphc_runs_by_expiry ON graphc_runs (status, expires) WHERE expires > 0`,
}

// asleep picks the sleeping runs. SQLite uses a partial index only where its condition is spelt out.
const asleep = `status = 'sleeping' AND expires > 0`

// tooLate is the time of waking at and before which a sleeping run counts as killed.
// It is a subquery, since PostgreSQL uses no index for a clock that it must read for each row.
func (s *sqlStore) tooLate() string {
	return fmt.Sprintf("(SELECT %s - %d)", s.dialect.Now, store.Lease.Microseconds())
}

// rouse makes a run due now, if it is asleep and more conditions hold.
func (s *sqlStore) rouse(ctx context.Context, tx Querier, id, more string) error {
	now := s.dialect.Now
	_, err := tx.ExecContext(ctx, `UPDATE graphc_runs SET expires = `+now+` WHERE id = $1 AND status = 'sleeping' AND expires > `+now+more, id)
	return err
}

func (s *sqlStore) Sleep(ctx context.Context, id, owner string, until time.Time) error {
	return s.write(ctx, func(ctx context.Context, tx Querier) error {
		var key int64
		err := tx.QueryRowContext(ctx, `UPDATE graphc_runs SET status = 'sleeping', expires = $3, owner = '', lease_until = 0, takeovers = 0
			WHERE id = $1 AND owner = $2 RETURNING key`, id, owner, micros(until)).Scan(&key)
		if errors.Is(err, sql.ErrNoRows) {
			return store.ErrStale
		}
		if err != nil {
			return err
		}
		// The row is locked now, so a letter is either seen here or finds the run asleep.
		return s.rouse(ctx, tx, id, ` AND (stop = 1 OR EXISTS (SELECT 1 FROM graphc_mailboxes WHERE run = key AND posted > seen))`)
	})
}

func (s *sqlStore) Due(ctx context.Context, limit int) ([]store.Run, error) {
	now := s.dialect.Now
	return s.runs(ctx, s.selectRun+` WHERE `+asleep+` AND expires > `+s.tooLate()+` AND expires <= (SELECT `+now+`) AND lease_until <= `+now+
		` ORDER BY expires LIMIT $1`, limit)
}

func (s *sqlStore) SetTakeovers(ctx context.Context, id, owner string, count int) error {
	return s.exec(ctx, `UPDATE graphc_runs SET takeovers = $3 WHERE id = $1 AND owner = $2`, id, owner, count)
}
