package sqlstore

// The usual commit has one small record, and nothing for a thread or a mailbox.
// On PostgreSQL it is tried as a single statement, which costs one round trip.
// That statement makes the whole commit or changes nothing, and never says why
// not. The transaction in write.go then makes the commit, finds it made, or refuses it.

import (
	"context"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/internal/index"
)

// Statement is a commit to one run. It adds one row if it is made.
type Statement struct {
	RunID string
	IsNew bool
	SQL   string
	Args  []any
}

// Batcher is a [Database] with PostgreSQL's SQL, in which statements may share a transaction.
type Batcher interface {
	// Try reports whether the statement added its row, durably. After false it may have done so too.
	Try(ctx context.Context, statement Statement) bool
}

// largestUsualRecord keeps a run from waiting for the upload of another's large result.
const largestUsualRecord = 64 << 10

// batcherFor gives nil unless the commit is a usual one, and the database can take it.
func (s *sqlStore) batcherFor(c store.Commit) Batcher {
	if len(c.Records) != 1 || len(c.Records[0].Data) > largestUsualRecord || c.Records[0].Seq > maxSeq || c.Thread != nil || c.LettersRead > 0 {
		return nil
	}
	batcher, _ := s.db.(Batcher)
	return batcher
}

// addRecord ends both statements. Their first arguments are the same too.
const addRecord = ` INSERT INTO graphc_records SELECT key << 32 | seq, $5 FROM run`

func firstArguments(c store.Commit) []any {
	return []any{c.RunID, c.Owner, c.Records[0].Seq, micros(c.At), c.Records[0].Data}
}

// quickCreate leaves to the transaction a run that has a new plan, or that ends at once.
func (s *sqlStore) quickCreate(ctx context.Context, run store.NewRun, entry index.Entry, c store.Commit) bool {
	batcher := s.batcherFor(c)
	if batcher == nil || run.Thread != nil || c.Status != event.Running || c.After != 0 {
		return false
	}
	// ON CONFLICT alone would wait for whoever is changing a run with that id.
	return batcher.Try(ctx, Statement{
		RunID: c.RunID, IsNew: true,
		SQL: `WITH run AS (INSERT INTO graphc_runs (id, owner, seq, created, updated, graph, dir, plan_hash, status, has_entry, questions, lease_until)
			SELECT $1::text, $2, $3, $4, $4, $6, $7, hash, 'running', 1, $9, ` + s.leaseEnd + ` FROM graphc_plans
			WHERE hash = $8 AND NOT EXISTS (SELECT 1 FROM graphc_runs WHERE id = $1) ON CONFLICT (id) DO NOTHING RETURNING key, seq),
			entry AS (INSERT INTO graphc_entries SELECT $4, key, $10, $11, $12, $13 FROM run)` + addRecord,
		Args: append(firstArguments(c), run.Graph, append([]byte{}, run.Dir...), run.PlanHash, c.Questions, entry.ID, entry.Digests, entry.Texts, entry.Shown),
	})
}

// quickAppend passes over a row that is locked. So a batch cannot deadlock with
// Renew, which also locks many rows, and a locked run holds up no other.
func (s *sqlStore) quickAppend(ctx context.Context, c store.Commit) bool {
	batcher := s.batcherFor(c)
	if batcher == nil {
		return false
	}
	args := append(firstArguments(c), c.After)
	set, more := s.standing(c, len(args)+1)
	return batcher.Try(ctx, Statement{
		RunID: c.RunID,
		SQL: `WITH run AS (UPDATE graphc_runs SET seq = $3, updated = $4, ` + set + `
			WHERE key = (SELECT key FROM graphc_runs WHERE id = $1 AND owner = $2 AND seq = $6 FOR NO KEY UPDATE SKIP LOCKED) RETURNING key, seq)` + addRecord,
		Args: append(args, more...),
	})
}
