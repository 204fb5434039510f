package story

import (
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// Visit is one run of a node.
type Visit struct {
	Node   *Node
	Parent *Visit // of the `graph` node around it, or of the `llm` node whose tool runs it
	Call   int    // the number of the nearest tool call around it, or 0
	Pass   int    // of its innermost loop, from 1
	State  State
	// Since is when it started, or was last taken up again after a failure.
	Since time.Time
	// Doing is the latest thing that it began since then. It is zero for a node that only routes.
	Doing Activity
	// Approvals are the questions about its tool calls that are open, the oldest first.
	Approvals []*event.Interrupt
	// Items counts those that ended, of which FailedItems failed.
	Items, FailedItems int
	CancelledItems     int            // not among Items
	Failure            *event.Failure // the first
	// Next and Fallback have the targets that it went on to.
	Next, Fallback []string

	id          int
	startSeen   bool
	underWay    bool // its node's clock counts it
	failed      bool // it or an item has failed, and it was not taken up again
	ofFinally   bool // it started in the main graph's `finally`
	cancelled   bool // with the item around it
	parentIndex *int // as in its first event
	inside      map[*Visit]bool
	items       map[int]*Item // that have not ended, by index
	fault       *event.Fault  // of the attempt that ended last, until the node goes on
}

// Activity is an attempt, the pause before a retry, a question, a `wait`, or a
// call of a tool that makes no attempt. A `wait` has only Until.
type Activity struct {
	Attempt  *Attempt
	Streamed string // the last 60 characters of an answer that is being streamed
	Retry    int    // the number of the attempt to come
	Question *event.Interrupt
	Tool     string    // its label
	Until    time.Time // when the pause or the `wait` is over
}

// Item is one item of a visit with `foreach`. If a failed item is tried again,
// as by a resume, that is a new Item.
type Item struct {
	Index   int
	Ended   bool
	Failure *event.Failure // nil unless it failed
	// Cancelled says that it ended because the node had `enough`.
	Cancelled bool

	fault *event.Fault // as in a Visit
}

// Attempt is one try at an action, or at a model or tool within an `llm` node.
type Attempt struct {
	ID     int // unique within the run
	Number int // 1 for the first try
	Visit  *Visit
	Item   *Item  // nil without `foreach`
	Label  string // the model or tool
	Call   int    // the number of a tool's call within its visit, or 0
	// State is Running, Succeeded, Failed, CutOff or Cancelled.
	State          State
	Started, Ended time.Time
	Result         any
	Meta           map[string]any
	Fault          *event.Fault // why it failed, or the panic that cut it off
	Breaker        event.BreakerChange

	cancelled bool
}

// leaveAs says how a visit that has not finished was left. A skipped one has
// nothing to finish but its edge, and stays skipped.
func (v *Visit) leaveAs(state State) {
	if v.State != Skipped {
		v.State = state
	}
}

// stateAt is how a visit that has not finished stands when its walk has come to an outcome.
func (v *Visit) stateAt(outcome *event.Outcome) State {
	switch {
	case outcome.Error != nil && outcome.Error.Node == v.Node.Name:
		return Failed
	case v.failed && (!v.underWay || outcome.Status == event.Failed):
		return Failed
	case v.underWay && outcome.Status == event.Paused:
		return Waiting
	}
	return CutOff
}

// endItem counts an item, and forgets it.
func (v *Visit) endItem(item *Item, failure *event.Failure) {
	item.Ended, item.Failure = true, failure
	delete(v.items, item.Index)
	v.Items++
	v.Node.Items++
	if failure != nil {
		v.FailedItems++
	}
}
