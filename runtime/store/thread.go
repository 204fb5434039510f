package store

import (
	"context"
	"errors"
	"time"
)

// ErrThreadStale refuses a write to a thread that a run holds, or that has changed since it was read.
var ErrThreadStale = errors.New("another run holds or has changed the thread")

// Threads is a [Store] that also keeps threads, as all stores of this module do.
// It heeds [NewRun.Thread] and [Commit.Thread], and its Prune deletes the changes
// that neither a thread nor a run needs any more.
//
// A thread is a chain of opaque changes, and its version is their number. Its
// latest run is the one that last started in it, unless it was changed by hand
// since. That run holds it while it is running, killed or paused.
type Threads interface {
	Store
	// Thread returns a thread's row. One that was never used has only its names.
	Thread(ctx context.Context, graph, id string) (Thread, error)
	// ListThreads returns the rows of those that exist, by graph and then by id.
	ListThreads(ctx context.Context, filter ThreadFilter) ([]Thread, error)
	// Changes returns, in order, the changes that make up a version: those from
	// the last whole one on. It gives ErrCorrupted if some are missing.
	Changes(ctx context.Context, graph, id string, version int64) ([][]byte, error)
	// EditThread makes a change by hand, or gives ErrThreadStale.
	EditThread(ctx context.Context, edit ThreadEdit) error
}

// Thread is a thread's row.
type Thread struct {
	Graph   string    `json:"graph"`
	ID      string    `json:"thread_id"`
	Version int64     `json:"version"`
	Updated time.Time `json:"updated_at"` // when it last changed, or a run started in it
	// LatestRun is empty after a change by hand, and once that run is pruned.
	LatestRun string `json:"latest_run,omitempty"`
	Held      bool   `json:"held"` // by its latest run
	// Exists is false for a thread that was never used, or was deleted.
	Exists bool `json:"-"`
}

// ThreadFilter picks threads. Each field that is set narrows it.
type ThreadFilter struct {
	Graph string
	Limit int
}

// ThreadChange takes a thread to its next version.
type ThreadChange struct {
	Data  []byte
	Whole bool // it needs none of the changes before it, as the first must be
}

// ThreadStart puts a new run in a thread of its graph. The version stays readable as long as the run is kept.
type ThreadStart struct {
	ID      string
	Version int64
	// Apart is for a fork. Any other run becomes the latest, or is refused with
	// ErrThreadStale if the thread is held or has another version.
	Apart bool
}

// ThreadCommit makes a commit give ErrThreadStale, unless its run is the latest
// of its thread and that has this version.
type ThreadCommit struct {
	Version int64
	Change  *ThreadChange // may be nil
}

// ThreadEdit changes a thread that has this version and that no run holds.
// Finding the same change already made is success.
type ThreadEdit struct {
	Graph, ID string
	Version   int64
	Change    ThreadChange
	Deletes   bool // the thread then exists no more, though its runs can read their versions
	At        time.Time
}
