package sched

// An operation is one action under way: a call, a question, a wait, a subgraph
// or a conversation. Its owner starts it and is told once how it ended. The
// owner is a job, or a part of a conversation such as a tool call.
//
// There is one way to cut work off: halt (see frame.go). A stop, a deadline and
// a subgraph's timeout halt all that is in a frame, and waking the frame lets
// it go on. Cancelling halts one operation in the same way, but for good.

import (
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema/jsonvalue"
)

type operation interface {
	// start begins the operation, or gives one that failed fresh attempts.
	start(m *Machine)
	// cancel ends the operation and all that is inside it. The owner hears no
	// more of it. An attempt in flight keeps its slot, and its frame busy, until
	// the driver has reported its end.
	cancel(m *Machine)
	// addEntries adds the failures and dead letters within the operation.
	addEntries(record *state.Record)
}

// owner is what an operation reports to.
type owner interface {
	// judge may replace a successful result, or give it a fault.
	judge(o *outcome)
	// operationEnded takes the final outcome. It may be called from within start.
	operationEnded(m *Machine, o outcome)
}

// order is what an owner gives an operation. Every operation embeds one.
type order struct {
	job   *job // the operation's events carry its node and item
	owner owner
	label string // names a model or tool in events; empty for the job's own action
	part  string // tells the operations of one job apart, in every walk
	// byValue is the part of a tool's call as semantics 2 has it, for a rerun of any run.
	byValue string
	dir     string // of the included file that defines a tool, from the graph's folder

	callNumber int // of a tool's call, as [event.Event.Call]

	retry   *plan.Retry
	timeout plan.Duration
	breaker *plan.Breaker

	cancelled bool
}

// newOperation is the one place that maps an action's kind to its operation.
func newOperation(m *Machine, o order, action *plan.Action, request expression.Prepared) (operation, error) {
	args, _ := request.Value.(map[string]any)
	switch action.Kind {
	case plan.Wait:
		return newWait(m, o, request, args["duration"])
	case plan.Fail:
		return &failAction{o, jsonvalue.Text(args["message"])}, nil
	case plan.Interrupt:
		return &question{order: o, request: request, rules: o.job.visit.node.answerRules()}, nil
	case plan.Result:
		return &immediate{o, args["value"]}, nil
	case plan.Exit:
		return &immediate{o, exitTaken}, nil
	case plan.LLM:
		return newConversation(o, action, request)
	case plan.Subgraph:
		if given := m.settings.ToolTimeout; given != nil && o.label != "" {
			o.timeout = plan.Duration(*given)
		}
		if m.mockedGraphs == nil || !m.mockedGraphs[o.frame().prefix+o.name()] {
			return newSubgraph(o, m.program.graphs[action.Graph], args["inputs"])
		}
	}
	c := m.spare.call() // the executor performs it whole
	c.order, c.action, c.request = o, action, request
	return c, nil
}

func (o *order) frame() *frame { return o.job.visit.frame }

// name is the node's, or "node/tool" for a tool's operation.
func (o *order) name() string {
	if tool, isTool := strings.CutPrefix(o.label, ToolLabel); isTool {
		return o.job.visit.node.Name + "/" + tool
	}
	return o.job.visit.node.Name
}

func (o *order) emit(m *Machine, kind event.Type) *event.Event {
	e := o.job.emit(m, kind)
	e.Label, e.Call = o.label, o.callNumber
	return e
}

// end tells the owner, unless it has cancelled the operation.
func (o *order) end(m *Machine, ended outcome) {
	if !o.cancelled {
		o.owner.operationEnded(m, ended)
	}
}

// failAction is the `fail` action. It ends as soon as it starts.
type failAction struct {
	order
	message string
}

func (a *failAction) start(m *Machine) {
	a.end(m, outcome{fault: &event.Fault{Code: event.ActionFailed, Message: a.message}, attempts: 1})
}

func (a *failAction) cancel(*Machine)          { a.cancelled = true }
func (a *failAction) addEntries(*state.Record) {}
