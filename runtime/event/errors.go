package event

import (
	"time"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// Code is the kind of a failure or an error. It is an error itself, so
// errors.Is(err, event.StepLimit) tests for a kind, and a registered function
// can wrap one to say how it failed.
type Code string

func (c Code) Error() string { return string(c) }

// Why a node failed.
const (
	Timeout          Code = "timeout"
	Connection       Code = "connection"
	HTTPStatus       Code = "http"
	ExitStatus       Code = "exit"
	BadResult        Code = "bad_result"
	BadWrite         Code = "bad_write"
	Expression       Code = "expression"
	Model            Code = "model"
	UnsupportedMedia Code = "unsupported_media"
	CircuitOpen      Code = "circuit_open"
	Subgraph         Code = "subgraph"
	Budget           Code = "budget" // `limits.max_tokens` or `limits.max_cost` is spent
	ActionFailed     Code = "failed" // a `fail` node, or a function's own error
)

// Why a run failed or was refused.
const (
	InvalidGraph        Code = "invalid_graph"
	InvalidInput        Code = "invalid_input"
	Unhandled           Code = "node_failed" // a node failed, and no fallback made up for it
	EdgeCondition       Code = "edge_condition"
	InvalidRoute        Code = "invalid_route"
	Reducer             Code = "reducer"
	Output              Code = "output"
	StepLimit           Code = "step_limit"
	Deadline            Code = "deadline"
	Panic               Code = "panic"
	RunNotFound         Code = "run_not_found"
	RunCompleted        Code = "run_completed"
	RunExists           Code = "run_exists"
	ThreadNotFound      Code = "thread_not_found"
	StaleState          Code = "stale_state"
	Storage             Code = "storage"
	StorageTransient    Code = "storage_transient"
	Serialization       Code = "serialization"
	SchemaVersion       Code = "schema_version"
	CheckpointCorrupted Code = "checkpoint_corrupted"
)

// Fault is why one attempt failed. A registered function may return one, to
// give a status or to ask for a pause before the next attempt.
type Fault struct {
	Code       Code          `json:"code"`
	Message    string        `json:"message"`
	Status     int           `json:"status,omitempty"` // the HTTP status or exit code
	RetryAfter time.Duration `json:"retry_after_ns,omitempty"`
	// Final says that no retry follows, whatever the node's `retry` lists.
	Final bool `json:"final,omitempty"`
	// Err is the Go error behind the fault. It is not stored.
	Err error `json:"-"`
}

func (f *Fault) Error() string { return f.Message }

// Unwrap gives the code and the Go error.
func (f *Fault) Unwrap() []error { return wrapped(f.Code, f.Err) }

// Tier says whether a report can do without a source.
type Tier string

// Supplementary is the default.
const (
	Core          Tier = "core"
	Supplementary Tier = "supplementary"
)

// Failure is an entry of `state.failures` or `state.dead_letters`: a node that
// failed after its retries.
type Failure struct {
	Source   string    `json:"source"` // the first node of the fallback chain
	Node     string    `json:"node"`
	Code     Code      `json:"code"`
	Message  string    `json:"message"`
	Status   *int      `json:"status"` // the HTTP status or exit code
	Attempts int       `json:"attempts"`
	Tier     Tier      `json:"tier"`
	At       time.Time `json:"at"`
	Index    *int      `json:"index"`
	Item     any       `json:"item"`
	// Err is the Go error behind the failure. It is not stored.
	Err error `json:"-"`
}

func (f *Failure) Error() string { return f.Node + ": " + f.Message }

// Unwrap gives the code and the Go error.
func (f *Failure) Unwrap() []error { return wrapped(f.Code, f.Err) }

// Error is why a run failed or was refused.
type Error struct {
	Code    Code           `json:"code"`
	Message string         `json:"message"`
	Node    string         `json:"node"`
	Cause   *Failure       `json:"cause"`
	Context map[string]any `json:"context"`
	// Err is the Go error behind it. It is not stored.
	Err error `json:"-"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// MarshalJSON writes null for a missing node, as for all else that does not apply.
func (e *Error) MarshalJSON() ([]byte, error) {
	var node *string
	if e.Node != "" {
		node = &e.Node
	}
	return jsonvalue.Encode(struct {
		Code    Code           `json:"code"`
		Message string         `json:"message"`
		Node    *string        `json:"node"`
		Cause   *Failure       `json:"cause"`
		Context map[string]any `json:"context"`
	}{e.Code, e.Message, node, e.Cause, e.Context})
}

// Unwrap gives the code, and the failure or Go error behind it.
func (e *Error) Unwrap() []error {
	if e.Cause != nil {
		return wrapped(e.Code, e.Cause)
	}
	return wrapped(e.Code, e.Err)
}

func wrapped(code Code, err error) []error {
	if err == nil {
		return []error{code}
	}
	return []error{code, err}
}
