package server

import (
	"context"
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/server/internal/chronicle"
	"github.com/graphc/graphc/runtime/store"
)

// A chronicle is kept while people look at its run, so that each look reads only the new events.
// That of a running run holds a copy of the run's state, so few are kept, and not for long.
const (
	maxChronicles = 64
	chronicleIdle = 30 * time.Second
)

type chronicles struct {
	mu   sync.Mutex
	kept map[runKey]*keptChronicle
}

// runKey tells a run from one that had its id and was pruned.
type runKey struct {
	id      string
	created int64
}

type keptChronicle struct {
	sync.Mutex
	*chronicle.Chronicle // nil until it is first read
	expiry               *time.Timer
}

// of gives one that is not kept if there is no room.
func (all *chronicles) of(row store.Run) *keptChronicle {
	key := runKey{row.ID, row.Created.UnixMicro()}
	all.mu.Lock()
	defer all.mu.Unlock()
	if c := all.kept[key]; c != nil {
		c.expiry.Reset(chronicleIdle)
		return c
	}
	c := new(keptChronicle)
	if len(all.kept) >= maxChronicles {
		return c
	}
	if all.kept == nil {
		all.kept = map[runKey]*keptChronicle{}
	}
	all.kept[key] = c
	c.expiry = time.AfterFunc(chronicleIdle, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		delete(all.kept, key)
	})
	return c
}

// withChronicle calls look with a run's chronicle, which has at least the events that the row counts.
func (s *server) withChronicle(ctx context.Context, id string, look func(store.Run, *chronicle.Chronicle)) error {
	row, err := s.Engine.Row(ctx, id)
	if err != nil {
		return err
	}
	c := s.chronicles.of(row)
	c.Lock()
	defer c.Unlock()
	if c.Chronicle == nil {
		program, err := s.programOf(ctx, id)
		if err != nil {
			return err
		}
		c.Chronicle = chronicle.New(program, id)
	}
	if c.Seq() < row.Seq {
		// A person who clicks meanwhile gives this request up, and the next would have to start over.
		if err := c.CatchUp(context.WithoutCancel(ctx), s.Engine); err != nil {
			return err
		}
	}
	look(row, c.Chronicle)
	return nil
}

func (s *server) programOf(ctx context.Context, id string) (*sched.Program, error) {
	p, err := s.planOf(ctx, id)
	if err != nil {
		return nil, err
	}
	program, failure := sched.Load(p)
	if failure != nil {
		return nil, failure
	}
	return program, nil
}
