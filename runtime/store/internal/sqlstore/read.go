package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

func scanRun(row interface{ Scan(...any) error }) (run store.Run, leased bool, err error) {
	var created, updated, expires, leaseUntil, stop, now int64
	err = row.Scan(&run.ID, &run.Graph, &run.Dir, &run.PlanHash, &run.Status, &run.Seq, &created, &updated, &expires,
		&run.Failures, &run.DeadLetters, &run.Owner, &leaseUntil, &stop, &run.ThreadID, &run.Takeovers, &run.Questions, &now)
	if errors.Is(err, sql.ErrNoRows) {
		err = store.ErrNotFound
	}
	run.Created, run.Updated, run.Expires, run.LeaseUntil = fromMicros(created), fromMicros(updated), fromMicros(expires), fromMicros(leaseUntil)
	run.StopRequested, leased = stop != 0, leaseUntil > now
	tendedUntil := leaseUntil
	if run.Status == sleeping {
		run.Status, run.Wakes, run.Expires = event.Running, run.Expires, time.Time{}
		tendedUntil = max(leaseUntil, expires+store.Lease.Microseconds())
	}
	if run.Status == event.Running && tendedUntil <= now {
		run.Status = event.Killed
	}
	return run, leased, err
}

func (s *sqlStore) Get(ctx context.Context, id string) (store.Run, error) {
	run, _, err := scanRun(s.db.QueryRowContext(ctx, s.selectRun+` WHERE id = $1`, id))
	return run, s.explain(err)
}

func (s *sqlStore) List(ctx context.Context, filter store.Filter) ([]store.Run, error) {
	where := s.conditionsOf(filter)
	return s.runs(ctx, s.selectRun+where.newestFirst("created", filter.Limit), where.args...)
}

// conditions are those of a query for runs, with their arguments.
type conditions struct {
	all  []string
	args []any
}

func (c *conditions) add(condition string) { c.all = append(c.all, condition) }

func (c *conditions) param(value any) string {
	c.args = append(c.args, value)
	return fmt.Sprint("$", len(c.args))
}

// newestFirst gives all of a query that follows its tables. The column has the time of a run's start.
func (c *conditions) newestFirst(column string, limit int) string {
	clauses := " WHERE " + strings.Join(c.all, " AND ") + " ORDER BY " + column + " DESC, id DESC"
	if limit > 0 {
		clauses += fmt.Sprint(" LIMIT ", limit)
	}
	return clauses
}

func (s *sqlStore) conditionsOf(filter store.Filter) *conditions {
	where := &conditions{all: []string{"TRUE"}}
	if filter.Graph != "" {
		where.add("graph = " + where.param(filter.Graph))
	}
	var statuses []string
	for _, status := range filter.Statuses {
		switch status {
		case event.Running:
			statuses = append(statuses, "(status = 'running' AND lease_until > "+s.dialect.Now+")",
				"(status = 'sleeping' AND (expires > "+s.tooLate()+" OR lease_until > "+s.dialect.Now+"))")
		case event.Killed:
			statuses = append(statuses, s.killed())
		default:
			statuses = append(statuses, "status = "+where.param(string(status)))
		}
	}
	if statuses != nil {
		where.add("(" + strings.Join(statuses, " OR ") + ")")
	}
	if filter.WithDeadLetters {
		where.add("dead_letters > 0")
	}
	if !filter.UpdatedSince.IsZero() {
		where.add("updated >= " + where.param(micros(filter.UpdatedSince)))
	}
	if !filter.ExpiredBy.IsZero() {
		where.add("status <> 'sleeping' AND expires > 0 AND expires <= " + where.param(micros(filter.ExpiredBy)))
	}
	if after := filter.After; after != nil {
		where.add("(created, id) < (" + where.param(micros(after.Created)) + ", " + where.param(after.ID) + ")")
	}
	return where
}

// killed has two conditions, with OR between them.
func (s *sqlStore) killed() string {
	lapsed := "lease_until <= " + s.dialect.Now
	return "(status = 'running' AND " + lapsed + ") OR (" + asleep + " AND expires <= " + s.tooLate() + " AND " + lapsed + ")"
}

func (s *sqlStore) runs(ctx context.Context, query string, args ...any) (runs []store.Run, err error) {
	err = each(ctx, s.db, query, args, func(rows *sql.Rows) error {
		run, _, err := scanRun(rows)
		runs = append(runs, run)
		return err
	})
	return runs, s.explain(err)
}

func (s *sqlStore) Plan(ctx context.Context, hash string) (data []byte, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT data FROM graphc_plans WHERE hash = $1`, hash).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("%w: the plan %s is missing", store.ErrCorrupted, hash)
	}
	return data, s.explain(err)
}

func (s *sqlStore) Records(ctx context.Context, id string, after int64) ([]store.Record, error) {
	found, err := records(ctx, s.db, id, min(after, maxSeq), maxSeq)
	return found, s.explain(err)
}

func records(ctx context.Context, q Querier, id string, after, upTo int64) (found []store.Record, err error) {
	var run int64
	if err := q.QueryRowContext(ctx, `SELECT key FROM graphc_runs WHERE id = $1`, id).Scan(&run); errors.Is(err, sql.ErrNoRows) {
		return nil, store.ErrNotFound
	} else if err != nil {
		return nil, err
	}
	err = each(ctx, q, `SELECT key, data FROM graphc_records WHERE key > $1 AND key <= $2 ORDER BY key`, []any{run<<seqBits | after, run<<seqBits | upTo},
		func(rows *sql.Rows) error {
			var record store.Record
			err := rows.Scan(&record.Seq, &record.Data)
			record.Seq &= maxSeq
			found = append(found, record)
			return err
		})
	return found, err
}
