// Package event holds what a run reports: its events, its outcome and its errors.
package event

import "time"

// Type says what an [Event] reports. Later releases may add types.
type Type string

// What happens to a run as a whole.
const (
	RunStarted    Type = "run_started"    // Settings, Label
	RunResumed    Type = "run_resumed"    // Settings, Label; Interrupt if its answer follows
	RepairStarted Type = "repair_started" // Settings, Label
	RunForked     Type = "run_forked"     // Label is the id of the run that it is a copy of
	StopRequested Type = "stop_requested"
	// TimerFired says that time has passed: a wait or a back-off may be over.
	TimerFired  Type = "timer_fired"
	RunFinished Type = "run_finished" // Outcome; the run may also have paused or stopped
)

// What happens to a `finally`. In a subgraph, Node, Visit and Index are those of its `graph`
// node. If a tool runs it, they are those of the `llm` node, with Call.
const (
	// FinallyStarted has in Label the [Status] that the rest ended with, and in Next the targets.
	FinallyStarted Type = "finally_started"
	// FinallyFinished has a Failure, which is a dead letter, if an error or a stop cut it short.
	FinallyFinished Type = "finally_finished"
	// GraphRestarted says that a graph goes on after its `finally` has undone something.
	// It is walked again from its start, and the visits that it had left open are over.
	GraphRestarted Type = "graph_restarted"
)

// What happens to a node. Each of these has Node and Visit.
const (
	NodeStarted  Type = "node_started"  // Pass, Parent; Skipped if its `if` was false
	ItemFinished Type = "item_finished" // Index, Writes
	NodeFailed   Type = "node_failed"   // Failure; once per failed item, with Index, under `foreach`
	FellBack     Type = "fell_back"     // Next has the fallback's targets
	DeadLettered Type = "dead_lettered" // Failure
	NodeFinished Type = "node_finished" // Writes, Next
	WaitStarted  Type = "wait_started"  // Until
	Interrupted  Type = "interrupted"   // Interrupt; Until if the question has a timeout
	Answered     Type = "answered"      // Interrupt has the id, Result the answer; Via
	// ItemCancelled has the Index of an item that was under way when its node had `enough`.
	ItemCancelled Type = "item_cancelled"
)

// What happens to a call of a tool that makes no attempt of its own: a `graph`,
// `result` or `exit`. These have the `llm` node's Node, Visit and Index, and Label and Call.
const (
	ToolStarted  Type = "tool_started"  // Result has the model's arguments
	ToolFinished Type = "tool_finished" // Result or Fault
)

// What happens to one try at an action. Each of these has Node and Visit, and
// Index under `foreach`. Label names the model or tool within an `llm` node.
const (
	AttemptStarted   Type = "attempt_started"   // AttemptID, Attempt
	AttemptSucceeded Type = "attempt_succeeded" // AttemptID, Attempt, Result, Meta, Breaker
	AttemptFailed    Type = "attempt_failed"    // AttemptID, Attempt, Fault, Breaker
	// AttemptLost ends an attempt that a stop or a panic (then Fault is set) cut
	// off. It does not count, and is made again. So is one that a kill left open.
	// After ItemCancelled, the attempts of that item are not made again.
	AttemptLost    Type = "attempt_lost"
	RetryScheduled Type = "retry_scheduled" // Attempt is the one to come, at Until
	// OutcomeReused says that a repair or a rerun took an action's recorded outcome.
	OutcomeReused Type = "outcome_reused"
	// PartFailed says that a model or tool has failed for good, and the node goes on.
	PartFailed Type = "part_failed" // Failure
	// Token has in Result the next piece of an answer that is being streamed. It is
	// only shown live: it has no Seq and is not recorded.
	Token Type = "token"
)

// BreakerChange is what the end of an attempt did to its circuit breaker.
type BreakerChange string

// A breaker that lets a trial through and sees it fail has opened again.
const (
	BreakerOpened BreakerChange = "opened"
	BreakerClosed BreakerChange = "closed"
)

// Via is the way that an answer came. It is empty for one that was given to the process that resumed the run.
type Via string

// The ways of an answer that waited in the run's mailbox.
const (
	ViaMailbox  Via = "mailbox"
	ViaCallback Via = "callback"
)

// Event is one entry of a run's history. Which fields are set depends on its
// Type. The values in it are shared with the run: do not modify them.
type Event struct {
	Seq  int64     `json:"seq"` // counts from 1 within a run
	Type Type      `json:"type"`
	At   time.Time `json:"at"`

	Node   string `json:"node,omitempty"`   // "node/child" inside a subgraph
	Visit  int    `json:"visit,omitempty"`  // tells one run of a node from every other
	Parent int    `json:"parent,omitempty"` // the visit of the `graph` or `llm` node around it
	Pass   int    `json:"pass,omitempty"`   // of its innermost loop, from 1
	Index  *int   `json:"index,omitempty"`
	// ParentIndex is the item of Parent, if that has `foreach` and its subgraph has a `finally`.
	ParentIndex *int `json:"parent_index,omitempty"`
	// Call numbers the tool calls of a visit, from 1. On NodeStarted it is the
	// call of Parent that runs the subgraph. Runs of the first release have none.
	Call int `json:"call,omitempty"`

	AttemptID int    `json:"attempt_id,omitempty"` // unique within the run
	Attempt   int    `json:"attempt,omitempty"`    // 1 for the first try
	Label     string `json:"label,omitempty"`

	Result    any            `json:"result,omitempty"`
	Meta      map[string]any `json:"meta,omitempty"`
	Usage     *Usage         `json:"usage,omitempty"` // of the one reply of a model that ends an attempt
	Fault     *Fault         `json:"fault,omitempty"`
	Breaker   BreakerChange  `json:"breaker,omitempty"`
	Failure   *Failure       `json:"failure,omitempty"`
	Writes    map[string]any `json:"writes,omitempty"`
	Next      []string       `json:"next,omitempty"`
	Skipped   bool           `json:"skipped,omitempty"`
	Until     time.Time      `json:"until,omitzero"`
	Interrupt *Interrupt     `json:"interrupt,omitempty"`
	Via       Via            `json:"via,omitempty"`
	Settings  *Settings      `json:"settings,omitempty"`
	Outcome   *Outcome       `json:"outcome,omitempty"`
}

// Settings are what a run was started, resumed or repaired with.
type Settings struct {
	Inputs      map[string]any `json:"inputs,omitempty"`
	Seed        uint32         `json:"seed,omitempty"` // for jitter and `node.key`
	MaxSteps    *int           `json:"max_steps,omitempty"`
	Concurrency int            `json:"concurrency,omitempty"`
	// Timeout replaces that of every `http`, `exec`, `llm`, `mcp` and `call` node, and
	// ToolTimeout that of every tool. Zero lifts them.
	Timeout     *time.Duration `json:"timeout_ns,omitempty"`
	ToolTimeout *time.Duration `json:"tool_timeout_ns,omitempty"`
	// Semantics is the version of what the run's expressions mean. Only RunStarted
	// has it, and it holds for the run and its forks. Absent, it is 1.
	Semantics int `json:"semantics,omitempty"`
	// Env has the values of `env` by name. A subgraph's stands under "graph/NAME" if it
	// differs. Folder is `run.dir`, if the plan needs it. Only RunStarted has these.
	Env    map[string]any `json:"env,omitempty"`
	Folder string         `json:"folder,omitempty"`
	// Thread is set on the RunStarted of a graph that has one.
	Thread *Thread `json:"thread,omitempty"`
	// Rerun is set on the RunStarted of a run that builds on an earlier one.
	Rerun *Rerun `json:"rerun,omitempty"`
}
