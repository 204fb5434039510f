// Package store keeps runs: a row for each, its plan, and a journal of opaque
// records. It has the stores in memory and in a browser; sqlite and postgres are below it.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// Lease is how long a run stays its owner's without a renewal, by the store's clock.
const Lease = 10 * time.Second

// The errors that a store's methods wrap. Any other is a failure for good.
var (
	ErrNotFound    = errors.New("no such run")
	ErrExists      = errors.New("the run's id is in use")
	ErrStale       = errors.New("another process holds or has changed the run")
	ErrTransient   = errors.New("the store cannot be reached")
	ErrNewerFormat = errors.New("the store was written by a newer release")
	ErrCorrupted   = errors.New("the store is damaged")
)

// Store is what an engine needs of a database. It is safe for concurrent use,
// and a write that returns nil is durable. After ErrTransient a write may or may
// not have happened, so each of them can be repeated.
//
// Use the stores of this module: later releases may add methods.
type Store interface {
	// Create adds a run with its first records, and its plan unless one with
	// that hash is there. It gives ErrExists if the id is in use, unless by this
	// very commit: one whose records are the run's first.
	Create(ctx context.Context, run NewRun, first Commit) error
	// Append adds records to a run whose owner is Commit.Owner and whose last
	// sequence number is Commit.After, or gives ErrStale. A lapsed lease that
	// nobody has taken is still the owner's. Finding the same records already
	// there is success.
	Append(ctx context.Context, commit Commit) error
	// Acquire makes owner hold a run, and clears the stop flag, unless another
	// owner's lease still lasts. It returns the run as it was before, also with
	// ErrStale.
	Acquire(ctx context.Context, id, owner string) (Run, error)
	// Renew extends the leases of those of the runs that owner still has, and
	// returns their stop flags by id.
	Renew(ctx context.Context, owner string, ids []string) (stop map[string]bool, err error)
	// Release ends owner's lease, if it has it, and changes nothing else.
	Release(ctx context.Context, id, owner string) error
	// RequestStop sets the stop flag of a run that has an owner, or is asleep.
	RequestStop(ctx context.Context, id string) error

	// Get returns a run's row.
	Get(ctx context.Context, id string) (Run, error)
	// List returns rows, the newest first: by Created, then by ID.
	List(ctx context.Context, filter Filter) ([]Run, error)
	// Plan returns a stored plan.
	Plan(ctx context.Context, hash string) ([]byte, error)
	// Records returns, in order, the records whose Seq is above after.
	Records(ctx context.Context, id string, after int64) ([]Record, error)

	// Prune deletes the runs last updated before a time, apart from those that
	// are paused, asleep or under a lease, and the plans that no run uses. It returns
	// how many runs it deleted.
	Prune(ctx context.Context, before time.Time) (int, error)
	Close() error
}

// NewRun is the part of a run that never changes.
type NewRun struct {
	Graph    string
	Dir      string // the graph's folder
	PlanHash string
	Plan     []byte
	Thread   *ThreadStart // only for [Threads]
	// Inputs are JSON values. A [Finder] keeps as much of them as it needs.
	Inputs map[string]any
}

// Record is a batch of events. Seq is the sequence number of its last.
type Record struct {
	Seq  int64
	Data []byte
}

// Commit is one write to a run: records, and what the row says after them.
type Commit struct {
	RunID   string
	Owner   string
	After   int64
	Records []Record  // at least one
	At      time.Time // becomes Updated, and Created for a new run; in microseconds
	// Status is event.Running while the run goes on, which also renews the
	// lease. Any other ends the lease, and clears the stop flag and [Run.Takeovers].
	Status event.Status
	// These three are taken only with a Status other than event.Running.
	Failures, DeadLetters int
	Expires               time.Time
	// Questions is how many are open, whatever the Status.
	Questions int
	// LettersRead, unless zero, is how many letters of its mailbox the run has seen. See [Mailboxes].
	LettersRead int
	// Thread is only for [Threads], and may be nil.
	Thread *ThreadCommit
}

// Run is a run's row.
type Run struct {
	ID    string `json:"run_id"`
	Graph string `json:"graph"`
	// Status is event.Killed for an unfinished run without a lease.
	Status  event.Status `json:"status"`
	Created time.Time    `json:"created_at"`
	Updated time.Time    `json:"updated_at"`
	// Failures and DeadLetters are counts, from when the run last ended or paused.
	Failures    int `json:"failures"`
	DeadLetters int `json:"dead_letters"`
	// Expires is when the first question of a paused run times out, or zero.
	Expires  time.Time `json:"expires_at,omitzero"`
	Seq      int64     `json:"seq"`
	PlanHash string    `json:"plan_hash"`
	ThreadID string    `json:"thread_id,omitempty"`
	// Wakes is when a sleeping run goes on, or zero. See [Tended].
	Wakes time.Time `json:"wakes_at,omitzero"`
	// Takeovers is how often servers have taken the run over since it last got on.
	Takeovers int `json:"takeovers,omitempty"`
	// Questions is how many are open.
	Questions int `json:"questions,omitempty"`

	Dir           string    `json:"-"`
	Owner         string    `json:"-"`
	LeaseUntil    time.Time `json:"-"` // zero without an owner
	StopRequested bool      `json:"-"`
}

// Filter picks runs. Each field that is set narrows it.
type Filter struct {
	Graph           string
	Statuses        []event.Status
	WithDeadLetters bool
	UpdatedSince    time.Time
	// ExpiredBy picks runs with a question that times out at or before it.
	ExpiredBy time.Time
	// After starts the list behind this row, of which Created and ID count.
	After *Run
	Limit int
}
