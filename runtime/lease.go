package runtime

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

const (
	renewEvery = time.Second
	// pollEvery is how often a process that waits for another looks at the run.
	pollEvery = 100 * time.Millisecond
)

// leases are the runs that one engine holds. One call a second renews them all.
type leases struct {
	store  store.Store
	signer signer

	mu       sync.Mutex
	owner    string
	held     map[string]*hold
	renewing *time.Timer     // nil while nothing is held
	grace    context.Context //nolint:containedctx // of a hand-over, once one has begun
}

// reserve keeps other goroutines of this engine from a run, since the store
// cannot tell them apart. It returns nil if one of them has it.
func (l *leases) reserve(ctx context.Context, id string) *hold {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The store may already show as ended a run whose last commit has not returned.
	if other := l.held[id]; other != nil && other.ending {
		l.mu.Unlock()
		<-other.gone
		l.mu.Lock()
	}
	if l.held[id] != nil {
		return nil
	}
	if l.held == nil {
		l.owner, l.held = rand.Text(), map[string]*hold{}
	}
	h := &hold{leases: l, id: id, values: context.WithoutCancel(ctx), gone: make(chan struct{})}
	l.held[id] = h
	if l.renewing == nil {
		l.renewing = time.AfterFunc(renewEvery, l.renew)
	}
	return h
}

// reserveNew holds a run that its first commit will create.
func (l *leases) reserveNew(ctx context.Context, id string, row store.NewRun) (*hold, *event.Error) {
	h := l.reserve(ctx, id)
	if h == nil {
		return nil, storeError(id, store.ErrExists)
	}
	h.create = &row
	return h, nil
}

// acquire holds a stored run. With patience it waits out another's lease, and
// gives up as soon as that other shows a sign of life.
func (l *leases) acquire(ctx context.Context, id string, patient bool) (*hold, *event.Error) {
	h := l.reserve(ctx, id)
	if h == nil {
		return nil, storeError(id, store.ErrStale)
	}
	var first *store.Run
	for {
		asked := time.Now()
		row, err := ask(ctx, l.store, id, func(ctx context.Context) (store.Run, error) { return l.store.Acquire(ctx, id, l.owner) })
		if err == nil {
			h.row, h.seq = row, row.Seq
			h.confirm(asked)
			if first == nil || first.Seq == row.Seq {
				return h, nil
			}
			err = storeError(id, store.ErrStale)
		}
		if first == nil {
			first = &row
		}
		if err.Code != event.StaleState || !patient || row.Seq != first.Seq || !row.LeaseUntil.Equal(first.LeaseUntil) || !sleep(ctx, pollEvery) {
			h.release()
			return nil, err
		}
	}
}

func (l *leases) renew() {
	asked := time.Now()
	var holds []*hold
	var ids []string
	l.mu.Lock()
	for id, h := range l.held {
		if !h.renewed.IsZero() {
			holds, ids = append(holds, h), append(ids, id)
		}
	}
	if len(l.held) == 0 {
		l.renewing = nil
		l.mu.Unlock()
		return
	}
	l.mu.Unlock()
	if len(ids) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), store.Lease/3)
		stop, err := l.store.Renew(ctx, l.owner, ids)
		cancel()
		for _, h := range holds {
			h.heard(asked, stop, err)
		}
		if err == nil {
			l.lookForMail()
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewing.Reset(renewEvery - time.Since(asked))
}

// heard acts on the answer to a renewal.
func (h *hold) heard(asked time.Time, stop map[string]bool, err error) {
	h.leases.mu.Lock()
	d, ending, lapsing := h.driver, h.ending, time.Since(h.renewed) > store.Lease-renewEvery
	h.leases.mu.Unlock()
	stopRequested, kept := stop[h.id]
	if kept {
		h.confirm(asked)
	}
	switch {
	case d == nil || ending:
	case err != nil && lapsing: // another process may take the run any moment now
		d.Abort(&event.Error{Code: event.StorageTransient, Message: fmt.Sprintf("the lease on run `%s` could not be renewed: %v", h.id, err), Err: err})
	case err == nil && !kept:
		d.Abort(storeError(h.id, store.ErrStale))
	case stopRequested && !h.stopHeard:
		go d.Stop() // a stop commits, and the other runs must not wait for that
		h.stopHeard = h.clearStop() != nil
	}
}

// clearStop lets the next request be told from this one. It is called between
// two renewals, so that none of them sees the same request again.
func (h *hold) clearStop() error {
	clearer, ok := h.leases.store.(store.StopClearer)
	if !ok {
		return errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(h.values, renewEvery)
	defer cancel()
	return clearer.ClearStop(ctx, h.id, h.leases.owner)
}

// stopHere stops a run without waiting for a renewal, and reports whether this engine drives it.
func (l *leases) stopHere(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.held[id]
	if h == nil || h.driver == nil {
		return false
	}
	go h.driver.Stop()
	return true
}
