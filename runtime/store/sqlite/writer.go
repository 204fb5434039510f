package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/graphc/graphc/runtime/store/internal/sqlstore"
)

// writer commits changes in groups. A caller that finds nobody committing leads:
// it commits all that is waiting in one transaction, and so with one sync, and
// hands the lead to the first caller that came meanwhile. A lone caller never
// waits for another goroutine.
type writer struct {
	mu      sync.Mutex
	waiting []*pending
	led     bool

	// For the leader.
	using sync.Mutex
	tx    transaction
	conn  *sql.Conn
}

type pending struct {
	change sqlstore.Change
	err    error
	woken  chan bool // true to lead
}

// Write does not heed ctx: the transaction may be other callers' too.
func (w *writer) Write(_ context.Context, change sqlstore.Change) error {
	own := &pending{change: change}
	w.mu.Lock()
	w.waiting = append(w.waiting, own)
	if w.led {
		own.woken = make(chan bool, 1)
		w.mu.Unlock()
		if lead := <-own.woken; !lead {
			return own.err
		}
		w.mu.Lock()
	}
	group := w.waiting
	w.waiting, w.led = nil, true
	w.mu.Unlock()

	if err := w.commit(group); err != nil && len(group) > 1 {
		for i := range group { // so that one run's fault is no other's
			_ = w.commit(group[i : i+1])
		}
	}
	for _, p := range group[1:] {
		p.woken <- false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.led = len(w.waiting) > 0; w.led {
		w.waiting[0].woken <- true
	}
	return own.err
}

// commit sets each change's error, and returns the one that failed them all.
func (w *writer) commit(group []*pending) error {
	w.using.Lock()
	defer w.using.Unlock()
	ctx, tx := context.Background(), &w.tx
	tx.conn = w.conn
	err := patiently(func() error { _, err := tx.ExecContext(ctx, "BEGIN IMMEDIATE"); return err })
	for i := 0; err == nil && i < len(group); i++ {
		if group[i].err = group[i].change(ctx, tx); !sqlstore.Refusal(group[i].err) {
			err = group[i].err
		}
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, "COMMIT")
	}
	if err != nil {
		_, _ = w.conn.ExecContext(ctx, "ROLLBACK") // SQLite may have done so already
		for _, p := range group {
			p.err = err
		}
	}
	return err
}

func (w *writer) closeWriter() error {
	w.using.Lock()
	defer w.using.Unlock()
	if w.conn == nil {
		return nil
	}
	var errs []error
	for _, statement := range w.tx.prepared {
		errs = append(errs, statement.Close())
	}
	w.tx.prepared = nil
	return errors.Join(append(errs, w.conn.Close())...)
}

// transaction prepares each statement once. One that cannot be prepared is run
// unprepared, which reports why.
type transaction struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func (t *transaction) prepare(ctx context.Context, query string) *sql.Stmt {
	if t.prepared[query] == nil {
		statement, err := t.conn.PrepareContext(ctx, query)
		if err != nil {
			return nil
		}
		if t.prepared == nil {
			t.prepared = map[string]*sql.Stmt{}
		}
		t.prepared[query] = statement
	}
	return t.prepared[query]
}

func (t *transaction) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if statement := t.prepare(ctx, query); statement != nil {
		return statement.ExecContext(ctx, args...)
	}
	return t.conn.ExecContext(ctx, query, args...)
}

func (t *transaction) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if statement := t.prepare(ctx, query); statement != nil {
		return statement.QueryContext(ctx, args...)
	}
	return t.conn.QueryContext(ctx, query, args...)
}

func (t *transaction) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if statement := t.prepare(ctx, query); statement != nil {
		return statement.QueryRowContext(ctx, args...)
	}
	return t.conn.QueryRowContext(ctx, query, args...)
}
