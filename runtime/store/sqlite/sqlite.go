// Package sqlite keeps runs in a file, which the processes of one host may share.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/internal/sqlstore"
)

// applicationID marks a file as graphc's: "grfc".
const applicationID = 0x67726663

// lockPatience is how long a write waits for other processes.
const lockPatience = 20 * time.Second

var errForeign = errors.New("it is not a graphc store, and was left as it is")

// Open opens a store, and makes its file and folder if need be. A commit is
// synced to the disk before it returns.
func Open(ctx context.Context, path string) (store.Store, error) {
	db := &database{path: path}
	if err := db.open(ctx); err != nil {
		_ = db.Close()
		return nil, db.Explain(err)
	}
	return sqlstore.New(ctx, db, sqlstore.Dialect{
		Now: "CAST(unixepoch('subsec') * 1000000 AS INTEGER)", Key: "INTEGER PRIMARY KEY", Integer: "INTEGER", Bytes: "BLOB", ID: "TEXT",
		InList: "SELECT value FROM json_each($2)", HasSchema: "SELECT count(*) FROM sqlite_schema WHERE name = 'graphc_schema'",
		Contains: "instr({whole}, {part}) > 0", InKeyOrder: " WITHOUT ROWID",
	})
}

type database struct {
	*sql.DB // for reads
	writer
	path string
}

func (db *database) open(ctx context.Context) error {
	path, err := filepath.Abs(db.path)
	if err != nil {
		return err
	}
	if err := create(path); err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=busy_timeout(20000)"}
	if db.DB, err = sql.Open("sqlite", address.String()); err != nil {
		return err
	}
	const readers = 4
	db.SetMaxOpenConns(readers + 1)
	db.SetMaxIdleConns(readers)
	if db.conn, err = db.Conn(ctx); err != nil {
		return err
	}
	var id, tables int
	if err := db.conn.QueryRowContext(ctx, `SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id`).Scan(&id, &tables); err != nil {
		return err
	}
	if id != applicationID && (id != 0 || tables > 0) {
		return errForeign
	}
	// SQLite's own waiting backs off to 100 ms a try, and would starve beside a
	// busy writer. So it waits only briefly, and is asked again.
	setUp := []string{"PRAGMA busy_timeout = 8", "PRAGMA journal_mode = WAL", "PRAGMA synchronous = FULL", "PRAGMA journal_size_limit = 8388608"}
	if id == 0 {
		setUp = append(setUp, fmt.Sprint("PRAGMA application_id = ", applicationID))
	}
	for _, statement := range setUp {
		if err := patiently(func() error { _, err := db.conn.ExecContext(ctx, statement); return err }); err != nil {
			return err
		}
	}
	return nil
}

// create makes the file private, since inputs and state are stored in the clear.
// One that exists is not opened: closing it would drop this process's locks on it.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return errors.New("it is a folder, not a file")
		}
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func patiently(try func() error) error {
	for began := time.Now(); ; time.Sleep(200 * time.Microsecond) {
		if err := try(); primaryCode(err) != codes.SQLITE_BUSY || time.Since(began) > lockPatience {
			return err
		}
	}
}

func primaryCode(err error) int {
	if own, ok := errors.AsType[*driver.Error](err); ok {
		return own.Code() & 0xff
	}
	return 0
}

func (db *database) Explain(err error) error {
	switch primaryCode(err) {
	case codes.SQLITE_NOTADB:
		err = errForeign
	case codes.SQLITE_BUSY:
		err = fmt.Errorf("%w: another process has kept it locked for %s", store.ErrTransient, lockPatience)
	case codes.SQLITE_CORRUPT:
		err = fmt.Errorf("%w: %w", store.ErrCorrupted, err)
	case codes.SQLITE_FULL, codes.SQLITE_IOERR:
		err = fmt.Errorf("the disk is full or failing; what was committed is kept: %w", err)
	}
	return fmt.Errorf("%s: %w", db.path, err)
}

func (db *database) Close() error {
	if db.DB == nil {
		return nil
	}
	return errors.Join(db.closeWriter(), db.DB.Close())
}
