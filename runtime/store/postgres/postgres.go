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
func Open(ctx context.Context, url string) (store.Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // the parser's message may quote the password
		return nil, errors.New("the PostgreSQL URL cannot be read: write postgres://user:password@host:port/database, with special characters percent-escaped")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return sqlstore.New(ctx, database{db}, sqlstore.Dialect{
		Now: "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint", Key: "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
		Integer: "bigint", Bytes: "bytea", ID: `text COLLATE "C"`,
		LockRow: " FOR UPDATE", LockSchema: "SELECT pg_advisory_xact_lock(x'67726663'::bigint)",
		InList:    "SELECT json_array_elements_text($2::json)",
		HasSchema: "SELECT count(*) FROM pg_tables WHERE tablename = 'graphc_schema' AND schemaname = current_schema()",
	})
}

type database struct{ *sql.DB }

func (db database) Write(ctx context.Context, change sqlstore.Change) error {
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

func (db database) Explain(err error) error {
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
