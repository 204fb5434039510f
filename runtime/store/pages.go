package store

import (
	"context"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// Pager is a store whose journals can be read a piece at a time, and many at once.
// The stores of this module are.
type Pager interface {
	// Page is [Store.Records], but it ends with the record that brings its data to
	// size bytes, or sooner. It is empty only if there are no more.
	Page(ctx context.Context, id string, after int64, size int) ([]Record, error)
	// Survey gives visit the runs that were updated since a time, that have dead letters,
	// or that are paused or killed. Each comes once, in groups, and in no order.
	Survey(ctx context.Context, since time.Time, visit func(Group)) error
}

// Group is some runs whose journals are cheap to read together.
type Group struct {
	Runs []Run
	// Scan gives visit every record of the runs, with the index of its run. A run's records
	// come together and in order. The data is valid only until visit returns, and visit
	// may not call the store. Scan may be called from any goroutine.
	Scan func(ctx context.Context, visit func(run int, record Record)) error
}

// Noter is a store that keeps one record beside each run's journal. The stores of this module are.
type Noter interface {
	// SetNote replaces a run's note, if the run's last sequence number is the note's.
	SetNote(ctx context.Context, id string, note Record) error
	// Note returns the data of a run's note, or nil.
	Note(ctx context.Context, id string) ([]byte, error)
}

// Backdater is a store that can be told that a run is older than its last commit.
// The stores of this module are.
type Backdater interface {
	// Backdate sets [Run.Updated], if the run's last sequence number is still seq.
	Backdate(ctx context.Context, id string, seq int64, updated time.Time) error
}

func (m *memory) Page(_ context.Context, id string, after int64, size int) (page []Record, err error) {
	err = m.with(id, func(r *memoryRun) error {
		for _, record := range r.after(after) {
			page = append(page, record)
			if size -= len(record.Data); size <= 0 {
				break
			}
		}
		return nil
	})
	return page, err
}

func (m *memory) Survey(ctx context.Context, since time.Time, visit func(Group)) error {
	rows, err := m.List(ctx, Filter{})
	rows = slices.DeleteFunc(rows, func(r Run) bool {
		return r.Updated.Before(since) && r.DeadLetters == 0 && r.Status != event.Paused && r.Status != event.Killed
	})
	visit(Group{Runs: rows, Scan: func(ctx context.Context, visit func(int, Record)) error {
		for i := range rows {
			records, _ := m.Records(ctx, rows[i].ID, 0) // a run that is gone has none
			for _, record := range records {
				visit(i, record)
			}
		}
		return nil
	}})
	return err
}

func (m *memory) SetNote(_ context.Context, id string, note Record) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.runs[id]; r != nil && r.Seq == note.Seq {
		r.note = note.Data
	}
	return nil
}

func (m *memory) Note(_ context.Context, id string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.runs[id]; r != nil {
		return r.note, nil
	}
	return nil, nil
}

func (m *memory) Backdate(_ context.Context, id string, seq int64, updated time.Time) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.runs[id]; r != nil && r.Seq == seq {
		r.Updated = updated
	}
	return nil
}
