// Package postgres keeps runs in PostgreSQL, which processes on many hosts may share.
package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/internal/sqlstore"
)

const (
	connections    = 10
	connectTimeout = 5 * time.Second
)

// Open connects to a postgres:// URL, with libpq's PG* variables for what it
// leaves out. The tables, whose names start with graphc_, are made if need be.
// The URL may be that of a pooler, such as PgBouncer in transaction mode.
func Open(ctx context.Context, url string) (store.Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // the parser's message may quote the password
		return nil, errors.New("the PostgreSQL URL cannot be read: write postgres://user:password@host:port/database, with special characters percent-escaped")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	db := newDatabase(config)
	pooled, err := db.isBehindPooler(ctx)
	if err != nil {
		_ = db.Close()
		return nil, db.Explain(err)
	}
	if pooled && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		// Each transaction may get another session, so no statement can stay prepared.
		_ = db.Close()
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		db = newDatabase(config)
	}
	return sqlstore.New(ctx, db, sqlstore.Dialect{
		Now: "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint", Key: "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
		Integer: "bigint", Bytes: "bytea", ID: `text COLLATE "C"`,
		LockRow: " FOR UPDATE", LockSchema: "SELECT pg_advisory_xact_lock(x'67726663'::bigint)",
		InList:    "SELECT json_array_elements_text($2::json)",
		HasSchema: "SELECT count(*) FROM pg_tables WHERE tablename = 'graphc_schema' AND schemaname = current_schema()",
		Contains:  "position({part}::bytea IN {whole}) > 0",
	})
}

type database struct {
	*sql.DB
	queue queue
}

func newDatabase(config *pgx.ConnConfig) *database {
	db := &database{DB: stdlib.OpenDB(*config), queue: queue{turn: make(chan struct{}, 1)}}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

// withConn lends one of the driver's own connections.
func (db *database) withConn(ctx context.Context, use func(*pgx.Conn) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driverConn any) error { return use(driverConn.(*stdlib.Conn).Conn()) })
}

// isBehindPooler knows a pooler such as PgBouncer by the process id that it greets
// a client with. It must make one up, since no process is the client's own.
func (db *database) isBehindPooler(ctx context.Context) (pooled bool, err error) {
	err = db.withConn(ctx, func(conn *pgx.Conn) error {
		var serving int64
		err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&serving)
		pooled = serving != int64(conn.PgConn().PID())
		return err
	})
	return pooled, err
}

func (db *database) Write(ctx context.Context, change sqlstore.Change) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it only frees the connection
	if err := change(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (db *database) Explain(err error) error {
	if isTransient(err) {
		return fmt.Errorf("%w: PostgreSQL: %w", store.ErrTransient, err)
	}
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok && (answer.Code == "XX001" || answer.Code == "XX002") {
		return fmt.Errorf("%w: PostgreSQL: %w", store.ErrCorrupted, err)
	}
	return fmt.Errorf("PostgreSQL: %w", err)
}

func isTransient(err error) bool {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A lost connection, a deadlock, a shutdown or start, too many connections,
		// a standby during a failover, or a plan pruned while its run was made.
		for _, prefix := range []string{"08", "40", "57P", "53300", "25006", "23503"} {
			if strings.HasPrefix(answer.Code, prefix) {
				return true
			}
		}
		return false
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || pgconn.SafeToRetry(err) || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
