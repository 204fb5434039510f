package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

type threadName struct{ graph, id string }

type memoryThread struct {
	Thread
	latest  *memoryRun
	changes map[int64]memoryChange // by the version that each leads to
}

type memoryChange struct {
	data []byte
	base int64 // the version of the last whole change
}

func (t *memoryThread) row() Thread {
	row := t.Thread
	if r := t.latest; r != nil {
		row.LatestRun, row.Held = r.ID, r.Status == event.Running || r.Status == event.Paused
	}
	return row
}

func (t *memoryThread) add(change ThreadChange, at time.Time) {
	base := t.changes[t.Version].base
	if t.Version++; change.Whole {
		base = t.Version
	}
	t.changes[t.Version], t.Updated = memoryChange{change.Data, base}, at
}

// thread returns a new one, which is not yet kept, if there is none.
func (m *memory) thread(graph, id string) *memoryThread {
	if t := m.threads[threadName{graph, id}]; t != nil {
		return t
	}
	return &memoryThread{Thread: Thread{Graph: graph, ID: id}, changes: map[int64]memoryChange{}}
}

// enterThread is for a run that is about to be created.
func (m *memory) enterThread(r *memoryRun, start *ThreadStart) error {
	if start == nil {
		return nil
	}
	t := m.thread(r.Graph, start.ID)
	change, kept := t.changes[start.Version]
	switch {
	case !kept && start.Version > 0, !start.Apart && (t.Version != start.Version || t.row().Held):
		return ErrThreadStale
	case !start.Apart:
		t.latest, t.Exists, t.Updated = r, true, r.Created
	}
	m.threads[threadName{t.Graph, t.ID}], r.thread, r.threadBase, r.ThreadID = t, t, change.base, t.ID
	return nil
}

// commitThread is for a commit that is about to be applied.
func (r *memoryRun) commitThread(commit Commit) error {
	switch c := commit.Thread; {
	case c == nil:
	case r.thread == nil || r.thread.latest != r || r.thread.Version != c.Version:
		return ErrThreadStale
	case c.Change != nil:
		r.thread.add(*c.Change, commit.At)
	}
	return nil
}

func (m *memory) Thread(_ context.Context, graph, id string) (Thread, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.thread(graph, id).row(), nil
}

func (m *memory) ListThreads(_ context.Context, filter ThreadFilter) ([]Thread, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var rows []Thread
	for _, t := range m.threads {
		if t.Exists && (filter.Graph == "" || t.Graph == filter.Graph) {
			rows = append(rows, t.row())
		}
	}
	slices.SortFunc(rows, func(a, b Thread) int { return cmp.Or(cmp.Compare(a.Graph, b.Graph), cmp.Compare(a.ID, b.ID)) })
	if filter.Limit > 0 && len(rows) > filter.Limit {
		rows = rows[:filter.Limit]
	}
	return rows, nil
}

func (m *memory) Changes(_ context.Context, graph, id string, version int64) (chain [][]byte, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	changes := m.thread(graph, id).changes
	for at := max(changes[version].base, 1); at <= version; at++ {
		change, kept := changes[at]
		if !kept {
			return nil, fmt.Errorf("%w: version %d of thread %q is missing", ErrCorrupted, version, id)
		}
		chain = append(chain, change.data)
	}
	return chain, nil
}

func (m *memory) EditThread(_ context.Context, edit ThreadEdit) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.thread(edit.Graph, edit.ID)
	if bytes.Equal(t.changes[edit.Version+1].data, edit.Change.Data) {
		return nil
	}
	if t.Version != edit.Version || t.row().Held {
		return ErrThreadStale
	}
	t.add(edit.Change, edit.At)
	m.threads[threadName{t.Graph, t.ID}], t.latest, t.Exists = t, nil, !edit.Deletes
	return nil
}

func (m *memory) pruneThreads() {
	oldest := map[*memoryThread]int64{} // the first change that one of its runs needs
	for _, r := range m.runs {
		if base, seen := oldest[r.thread]; !seen || r.threadBase < base {
			oldest[r.thread] = r.threadBase
		}
	}
	maps.DeleteFunc(m.threads, func(_ threadName, t *memoryThread) bool {
		if t.latest != nil && m.runs[t.latest.ID] != t.latest {
			t.latest = nil
		}
		base, hasRuns := oldest[t]
		if !hasRuns {
			base = t.changes[t.Version].base
		}
		maps.DeleteFunc(t.changes, func(version int64, _ memoryChange) bool { return version < base })
		return !hasRuns && (!t.Exists || t.Version == 0)
	})
}
