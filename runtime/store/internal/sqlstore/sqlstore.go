// Package sqlstore is the store of runs in SQL, for SQLite and PostgreSQL alike.
//
// Times are whole microseconds since 1970, and zero is none. A record's key is
// its run's key in the upper 32 bits and its sequence number in the lower, so a
// run's journal is one range of one index.
package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/store"
)

// Querier runs statements whose parameters are $1, $2 and so on.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Change is the body of a transaction. It may be run more than once. If it
// returns an error that [Refusal] knows, it has changed nothing that matters.
type Change func(ctx context.Context, tx Querier) error

// Database is what differs between the two.
type Database interface {
	Querier // for reads
	// Write commits a change durably, or not at all.
	Write(ctx context.Context, change Change) error
	// Explain wraps one of package store's errors around the driver's, if one fits.
	Explain(err error) error
	Close() error
}

// Dialect has the SQL that differs.
type Dialect struct {
	Now        string // the store's clock
	Key        string // the type of a key that numbers itself
	Integer    string
	Bytes      string
	ID         string // text that sorts byte by byte
	LockRow    string // after a SELECT
	LockSchema string // a statement, or empty where a write locks all
	InList     string // a subquery of the strings in the JSON array $2
	HasSchema  string // a query for the number of tables named graphc_schema
	Contains   string // whether the bytes {whole} contain {part}
	InKeyOrder string // after a CREATE TABLE, to keep the rows in the order of their key; may be empty
}

// Refusal reports whether an error is a store's answer, and no fault.
func Refusal(err error) bool {
	return err == store.ErrStale || err == store.ErrThreadStale || err == store.ErrExists || err == store.ErrNotFound //nolint:errorlint // never wrapped here
}

// migrations bring the tables from each version to the next. Add to the end only.
var migrations = [][]string{{
	`CREATE TABLE graphc_plans (hash {id} PRIMARY KEY, data {bytes} NOT NULL)`,
	`CREATE TABLE graphc_runs (
		key {key}, id {id} NOT NULL UNIQUE, graph TEXT NOT NULL, dir {bytes} NOT NULL,
		plan_hash {id} NOT NULL REFERENCES graphc_plans, status TEXT NOT NULL, seq {int} NOT NULL,
		created {int} NOT NULL, updated {int} NOT NULL, expires {int} NOT NULL DEFAULT 0,
		failures {int} NOT NULL DEFAULT 0, dead_letters {int} NOT NULL DEFAULT 0,
		owner TEXT NOT NULL, lease_until {int} NOT NULL DEFAULT 0, stop {int} NOT NULL DEFAULT 0)`,
	`CREATE INDEX graphc_runs_by_time ON graphc_runs (created, id)`,
	`CREATE INDEX graphc_runs_by_graph ON graphc_runs (graph, created, id)`,
	`CREATE INDEX graphc_runs_by_status ON graphc_runs (status, created, id)`,
	`CREATE INDEX graphc_runs_by_plan ON graphc_runs (plan_hash)`,
	`CREATE TABLE graphc_records (key {int} PRIMARY KEY, data {bytes} NOT NULL)`,
}, threadTables, mailboxTables, tendedTables, findTables}

type sqlStore struct {
	db      Database
	dialect Dialect
	// These are SQL that several statements share.
	leaseEnd, runColumns, selectRun string
}

// New makes or migrates the tables. It closes the database if that fails.
func New(ctx context.Context, db Database, dialect Dialect) (store.Store, error) {
	s := &sqlStore{db: db, dialect: dialect, leaseEnd: fmt.Sprintf("%s + %d", dialect.Now, store.Lease.Microseconds())}
	s.runColumns = `id, graph, dir, plan_hash, status, seq, created, updated, expires, failures, dead_letters,
		owner, lease_until, stop, coalesce((SELECT t.id FROM graphc_threads t WHERE t.key = thread), ''), takeovers, questions, ` + dialect.Now
	s.selectRun = `SELECT ` + s.runColumns + ` FROM graphc_runs`
	version, err := s.version(ctx, db)
	if err == nil && version < len(migrations) {
		err = db.Write(ctx, s.migrate)
	}
	if err != nil {
		_ = db.Close()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *sqlStore) version(ctx context.Context, q Querier) (version int, err error) {
	if err = q.QueryRowContext(ctx, s.dialect.HasSchema).Scan(&version); err != nil || version == 0 {
		return 0, err
	}
	if err = q.QueryRowContext(ctx, `SELECT version FROM graphc_schema`).Scan(&version); err == nil && version > len(migrations) {
		err = fmt.Errorf("%w: its tables have version %d, and this release knows up to %d", store.ErrNewerFormat, version, len(migrations))
	}
	return version, err
}

func (s *sqlStore) migrate(ctx context.Context, tx Querier) error {
	d := s.dialect
	if d.LockSchema != "" {
		if _, err := tx.ExecContext(ctx, d.LockSchema); err != nil {
			return err
		}
	}
	version, err := s.version(ctx, tx) // another process may have been first
	if err != nil {
		return err
	}
	var statements []string
	if version == 0 {
		statements = []string{`CREATE TABLE graphc_schema (version {int} NOT NULL)`, `INSERT INTO graphc_schema VALUES (0)`}
	}
	for _, migration := range migrations[version:] {
		statements = append(statements, migration...)
	}
	types := strings.NewReplacer("{key}", d.Key, "{int}", d.Integer, "{bytes}", d.Bytes, "{id}", d.ID, "{in_key_order}", d.InKeyOrder)
	for _, statement := range append(statements, fmt.Sprint(`UPDATE graphc_schema SET version = `, len(migrations))) {
		if _, err := tx.ExecContext(ctx, types.Replace(statement)); err != nil {
			return err
		}
	}
	return nil
}

func (s *sqlStore) Close() error { return s.explain(s.db.Close()) }

func (s *sqlStore) explain(err error) error {
	if err == nil || Refusal(err) {
		return err
	}
	return s.db.Explain(err)
}

func (s *sqlStore) write(ctx context.Context, change Change) error {
	return s.explain(s.db.Write(ctx, change))
}

// each runs a query, and a function on each of its rows.
func each(ctx context.Context, q Querier, query string, args []any, row func(*sql.Rows) error) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

const (
	seqBits = 32
	maxSeq  = 1<<seqBits - 1
)

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func fromMicros(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
