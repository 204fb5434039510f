package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store/internal/index"
)

// NewMemory returns a store that lasts as long as the process.
func NewMemory() Store {
	return &memory{runs: map[string]*memoryRun{}, plans: map[string][]byte{}, threads: map[threadName]*memoryThread{}}
}

type memory struct {
	mu      sync.Mutex
	runs    map[string]*memoryRun
	plans   map[string][]byte
	threads map[threadName]*memoryThread

	signingKey []byte
}

type memoryRun struct {
	Run
	records    []Record
	note       []byte
	entry      index.Entry
	mailbox    memoryMailbox
	thread     *memoryThread
	threadBase int64 // the first change that it needs
}

func (r *memoryRun) leased() bool { return r.LeaseUntil.After(time.Now()) }

func (r *memoryRun) row() Run {
	row := r.Run
	if row.Status == event.Running && !r.leased() && time.Since(r.Wakes) >= Lease {
		row.Status = event.Killed
	}
	return row
}

func (r *memoryRun) after(seq int64) []Record {
	return r.records[sort.Search(len(r.records), func(i int) bool { return r.records[i].Seq > seq }):]
}

// has reports whether a commit was made before.
func (r *memoryRun) has(commit Commit) bool {
	stored := r.after(commit.After)
	return len(stored) >= len(commit.Records) && slices.EqualFunc(stored[:len(commit.Records)], commit.Records, func(a, b Record) bool {
		return a.Seq == b.Seq && bytes.Equal(a.Data, b.Data)
	})
}

func (r *memoryRun) apply(commit Commit) {
	r.records = append(r.records, commit.Records...)
	r.mailbox.read = max(r.mailbox.read, commit.LettersRead)
	r.Seq, r.Updated, r.Status = r.records[len(r.records)-1].Seq, commit.At, commit.Status
	r.Wakes, r.Expires, r.Questions = time.Time{}, time.Time{}, commit.Questions
	if commit.Status == event.Running {
		r.Owner, r.LeaseUntil = commit.Owner, time.Now().Add(Lease)
		return
	}
	r.Owner, r.LeaseUntil, r.StopRequested, r.Takeovers = "", time.Time{}, false, 0
	r.Failures, r.DeadLetters, r.Expires = commit.Failures, commit.DeadLetters, commit.Expires
}

// with runs a function on a run, under the lock.
func (m *memory) with(id string, do func(*memoryRun) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.runs[id]; r != nil {
		return do(r)
	}
	return ErrNotFound
}

func (m *memory) Create(_ context.Context, run NewRun, first Commit) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.runs[first.RunID]; r != nil {
		if r.has(first) {
			return nil
		}
		return ErrExists
	}
	if m.plans[run.PlanHash] == nil {
		m.plans[run.PlanHash] = run.Plan
	}
	r := &memoryRun{Run: Run{ID: first.RunID, Graph: run.Graph, Dir: run.Dir, PlanHash: run.PlanHash, Created: first.At}}
	if err := m.enterThread(r, run.Thread); err != nil {
		return err
	}
	if err := r.commitThread(first); err != nil {
		return err
	}
	r.apply(first)
	r.entry = index.New(r.ID, r.ThreadID, run.Inputs)
	m.runs[r.ID] = r
	return nil
}

func (m *memory) Append(_ context.Context, commit Commit) error {
	return m.with(commit.RunID, func(r *memoryRun) error {
		if r.Owner == commit.Owner && r.Seq == commit.After {
			if err := r.commitThread(commit); err != nil {
				return err
			}
			r.apply(commit)
		} else if !r.has(commit) {
			return ErrStale
		}
		return nil
	})
}

func (m *memory) Acquire(_ context.Context, id, owner string) (before Run, err error) {
	err = m.with(id, func(r *memoryRun) error {
		if before = r.row(); r.leased() && r.Owner != owner {
			return ErrStale
		}
		r.Owner, r.LeaseUntil, r.StopRequested = owner, time.Now().Add(Lease), false
		return nil
	})
	return before, err
}

func (m *memory) Renew(_ context.Context, owner string, ids []string) (map[string]bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	stop := make(map[string]bool, len(ids))
	for _, id := range ids {
		if r := m.runs[id]; r != nil && r.Owner == owner {
			r.LeaseUntil, stop[id] = time.Now().Add(Lease), r.StopRequested
		}
	}
	return stop, nil
}

func (m *memory) Release(_ context.Context, id, owner string) error {
	return m.with(id, func(r *memoryRun) error {
		if r.Owner == owner {
			r.Owner, r.LeaseUntil = "", time.Time{}
		}
		return nil
	})
}

func (m *memory) RequestStop(_ context.Context, id string) error {
	return m.with(id, func(r *memoryRun) error {
		r.StopRequested = r.Owner != "" || !r.Wakes.IsZero()
		r.rouse()
		return nil
	})
}

func (m *memory) Get(_ context.Context, id string) (row Run, err error) {
	err = m.with(id, func(r *memoryRun) error {
		row = r.row()
		return nil
	})
	return row, err
}

func newestFirst(a, b Run) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(b.ID, a.ID)) }

func (f *Filter) matches(r Run) bool {
	return (f.Graph == "" || r.Graph == f.Graph) &&
		(len(f.Statuses) == 0 || slices.Contains(f.Statuses, r.Status)) &&
		(!f.WithDeadLetters || r.DeadLetters > 0) &&
		!r.Updated.Before(f.UpdatedSince) &&
		(f.ExpiredBy.IsZero() || (!r.Expires.IsZero() && !r.Expires.After(f.ExpiredBy))) &&
		(f.After == nil || newestFirst(*f.After, r) < 0)
}

func (m *memory) List(_ context.Context, filter Filter) ([]Run, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var rows []Run
	for _, r := range m.runs {
		if row := r.row(); filter.matches(row) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, newestFirst)
	if filter.Limit > 0 && len(rows) > filter.Limit {
		rows = rows[:filter.Limit]
	}
	return rows, nil
}

func (m *memory) Plan(_ context.Context, hash string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if data := m.plans[hash]; data != nil {
		return data, nil
	}
	return nil, fmt.Errorf("%w: the plan %s is missing", ErrCorrupted, hash)
}

func (m *memory) Records(_ context.Context, id string, after int64) (records []Record, err error) {
	err = m.with(id, func(r *memoryRun) error {
		records = slices.Clone(r.after(after))
		return nil
	})
	return records, err
}

func (m *memory) Prune(_ context.Context, before time.Time) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	count, used := len(m.runs), map[string]bool{}
	maps.DeleteFunc(m.runs, func(_ string, r *memoryRun) bool {
		old := r.Updated.Before(before) && r.Status != event.Paused && r.Wakes.IsZero() && !r.leased()
		used[r.PlanHash] = used[r.PlanHash] || !old
		return old
	})
	maps.DeleteFunc(m.plans, func(hash string, _ []byte) bool { return !used[hash] })
	m.pruneThreads()
	return count - len(m.runs), nil
}

func (m *memory) Close() error { return nil }
