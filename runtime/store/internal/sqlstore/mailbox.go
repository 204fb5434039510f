package sqlstore

// A mailbox's row is made when it is first written to. Letters are keyed as
// records are. Its `closed` is in nanoseconds, as exact as a question's timeout.

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/graphc/graphc/runtime/store"
)

var mailboxTables = []string{
	`CREATE TABLE graphc_mailboxes (
		run {int} PRIMARY KEY, posted {int} NOT NULL DEFAULT 0, seen {int} NOT NULL DEFAULT 0,
		closed {int} NOT NULL DEFAULT 0, address {id} UNIQUE)`,
	`CREATE INDEX graphc_mailboxes_unread ON graphc_mailboxes (run) WHERE posted > seen`,
	`CREATE TABLE graphc_letters (key {int} PRIMARY KEY, data {bytes} NOT NULL)`,
	`CREATE TABLE graphc_signing_key (one {int} PRIMARY KEY, data {bytes} NOT NULL)`,
}

func orNotFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return store.ErrNotFound
	}
	return err
}

// writeMailbox runs a change on a mailbox that has a row. The run's row is
// locked meanwhile, so that Prune cannot leave the mailbox behind.
func (s *sqlStore) writeMailbox(ctx context.Context, id string, change func(ctx context.Context, tx Querier, run int64) error) error {
	return s.write(ctx, func(ctx context.Context, tx Querier) error {
		var run int64
		if err := tx.QueryRowContext(ctx, `SELECT key FROM graphc_runs WHERE id = $1`+s.dialect.LockRow, id).Scan(&run); err != nil {
			return orNotFound(err)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO graphc_mailboxes (run) VALUES ($1) ON CONFLICT DO NOTHING`, run); err != nil {
			return err
		}
		return change(ctx, tx, run)
	})
}

func (s *sqlStore) Mail(ctx context.Context, id string, after int) (mail store.Mail, err error) {
	var run, posted, closed int64
	err = s.db.QueryRowContext(ctx, `SELECT key, COALESCE(posted, 0), COALESCE(closed, 0)
		FROM graphc_runs LEFT JOIN graphc_mailboxes ON run = key WHERE id = $1`, id).Scan(&run, &posted, &closed)
	if closed != 0 {
		mail.Closed = time.Unix(0, closed).UTC()
	}
	if err == nil && posted > int64(after) {
		err = each(ctx, s.db, `SELECT data FROM graphc_letters WHERE key > $1 AND key <= $2 ORDER BY key`,
			[]any{run<<seqBits | int64(after), run<<seqBits | posted}, func(rows *sql.Rows) error {
				mail.Letters = append(mail.Letters, nil)
				return rows.Scan(&mail.Letters[len(mail.Letters)-1])
			})
	}
	return mail, s.explain(orNotFound(err))
}

func (s *sqlStore) Post(ctx context.Context, id string, number int, at time.Time, letter []byte) error {
	return s.writeMailbox(ctx, id, func(ctx context.Context, tx Querier, run int64) error {
		key := run<<seqBits | int64(number)
		err := tx.QueryRowContext(ctx, `UPDATE graphc_mailboxes SET posted = posted + 1 WHERE run = $1 AND posted = $2 AND closed < $3 RETURNING run`,
			run, number-1, at.UnixNano()).Scan(&run)
		if err == nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO graphc_letters VALUES ($1, $2)`, key, letter)
		}
		if err == nil {
			err = s.rouse(ctx, tx, id, "")
		}
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		var stored []byte
		err = tx.QueryRowContext(ctx, `SELECT data FROM graphc_letters WHERE key = $1`, key).Scan(&stored)
		if errors.Is(err, sql.ErrNoRows) || (err == nil && !bytes.Equal(stored, letter)) {
			return store.ErrStale
		}
		return err
	})
}

func (s *sqlStore) CloseMail(ctx context.Context, id string, until time.Time) error {
	return s.writeMailbox(ctx, id, func(ctx context.Context, tx Querier, run int64) error {
		_, err := tx.ExecContext(ctx, `UPDATE graphc_mailboxes SET closed = $2 WHERE run = $1 AND closed < $2`, run, until.UnixNano())
		return err
	})
}

func (s *sqlStore) Unread(ctx context.Context, owner string) (map[string]int, error) {
	wanted, value := `owner`, owner
	if owner == "" {
		wanted, value = `status`, "paused"
	}
	unread := map[string]int{}
	// Both databases must begin with the few unread mailboxes, and not with the runs: so there is no join.
	// BETWEEN leaves out nothing. Without it PostgreSQL expects a third of all mailboxes, and compiles the query each time.
	query := `SELECT (SELECT id FROM graphc_runs WHERE key = run AND ` + wanted + ` = $1), posted
		FROM graphc_mailboxes WHERE posted > seen AND posted - seen BETWEEN 1 AND 4294967295`
	err := each(ctx, s.db, query, []any{value}, func(rows *sql.Rows) error {
		var id sql.NullString
		var posted int
		err := rows.Scan(&id, &posted)
		if id.Valid {
			unread[id.String] = posted
		}
		return err
	})
	return unread, s.explain(err)
}

func (s *sqlStore) Address(ctx context.Context, id, fresh string) (address string, err error) {
	err = s.writeMailbox(ctx, id, func(ctx context.Context, tx Querier, run int64) error {
		return tx.QueryRowContext(ctx, `UPDATE graphc_mailboxes SET address = COALESCE(address, $2) WHERE run = $1 RETURNING address`, run, fresh).Scan(&address)
	})
	return address, err
}

func (s *sqlStore) Addressee(ctx context.Context, address string) (id string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT id FROM graphc_mailboxes JOIN graphc_runs ON key = run WHERE address = $1`, address).Scan(&id)
	return id, s.explain(orNotFound(err))
}

func (s *sqlStore) SigningKey(ctx context.Context, fresh []byte) (key []byte, err error) {
	err = s.write(ctx, func(ctx context.Context, tx Querier) error {
		if _, err := tx.ExecContext(ctx, `INSERT INTO graphc_signing_key VALUES (1, $1) ON CONFLICT DO NOTHING`, fresh); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT data FROM graphc_signing_key`).Scan(&key)
	})
	return key, err
}

func markRead(ctx context.Context, tx Querier, run int64, letters int) error {
	_, err := tx.ExecContext(ctx, `UPDATE graphc_mailboxes SET seen = $2 WHERE run = $1`, run, letters)
	return err
}

func deleteMailbox(ctx context.Context, tx Querier, run int64) error {
	var posted int64
	err := tx.QueryRowContext(ctx, `DELETE FROM graphc_mailboxes WHERE run = $1 RETURNING posted`, run).Scan(&posted)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, `DELETE FROM graphc_letters WHERE key BETWEEN $1 AND $2`, run<<seqBits, run<<seqBits|posted)
	}
	return err
}
