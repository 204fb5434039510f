package postgres

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/graphc/graphc/runtime/store/internal/sqlstore"
)

// batchPatience is how long a batch may hold up its runs, and those behind it.
// After that, each of its runs tries alone.
const batchPatience = 2 * time.Second

// queue has the statements that wait for a batch. One batch is under way at a
// time, and whoever gets the next turn sends all that came meanwhile: in one round
// trip and one transaction, and so with one sync. A lone caller waits for nobody.
type queue struct {
	turn chan struct{} // full while a batch is under way

	mu      sync.Mutex
	waiting []*pending
}

type pending struct {
	sqlstore.Statement
	made chan bool
}

func (q *queue) add(p *pending) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, p)
}

func (q *queue) remove(p *pending) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(other *pending) bool { return other == p })
}

func (q *queue) takeAll() []*pending {
	q.mu.Lock()
	defer q.mu.Unlock()
	all := q.waiting
	q.waiting = nil
	return all
}

func (db *database) Try(ctx context.Context, statement sqlstore.Statement) bool {
	own := &pending{statement, make(chan bool, 1)}
	db.queue.add(own)
	select {
	case made := <-own.made:
		return made
	case <-ctx.Done():
		db.queue.remove(own)
		return false
	case db.queue.turn <- struct{}{}:
	}
	batch := db.queue.takeAll()
	added, err := db.send(ctx, batch)
	for i, p := range batch {
		p.made <- err == nil && added[i]
	}
	<-db.queue.turn
	return <-own.made
}

// send sorts a batch, commits it, and reports which statements added their row.
func (db *database) send(ctx context.Context, batch []*pending) (added []bool, err error) {
	if len(batch) == 0 {
		return nil, nil
	}
	// A new run waits if another process is making one with its id. In this order
	// two such batches cannot wait for each other, and neither holds an old run meanwhile.
	slices.SortFunc(batch, func(a, b *pending) int {
		switch {
		case a.IsNew == b.IsNew:
			return cmp.Compare(a.RunID, b.RunID)
		case a.IsNew:
			return -1
		}
		return 1
	})
	var statements pgx.Batch
	for _, p := range batch {
		statements.Queue(p.SQL, p.Args...)
	}
	ctx, cancel := context.WithTimeout(ctx, batchPatience)
	defer cancel()
	err = db.withConn(ctx, func(conn *pgx.Conn) error {
		results := conn.SendBatch(ctx, &statements)
		for range batch {
			tag, _ := results.Exec() // Close gives the first error, which may be the commit's
			added = append(added, tag.RowsAffected() == 1)
		}
		return results.Close()
	})
	return added, err
}
