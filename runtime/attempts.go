package runtime

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Attempt is one request of a stored run with its reply, a question with its answer,
// or a call of a `graph`, `result` or `exit` tool.
type Attempt struct {
	Node   string          `json:"node"` // or "node/tool", or "node/child" inside a subgraph
	Visit  int             `json:"visit"`
	Index  *int            `json:"index,omitempty"`
	Label  string          `json:"label,omitempty"`
	Number int             `json:"attempt"` // 1 for the first try
	Action plan.ActionKind `json:"action"`
	// Request has the rendered arguments, and for a model the body that was posted.
	// An expression that names a secret stands as it was written.
	Request any `json:"request"`
	// Status is "succeeded", "failed", "reused" from an earlier run, or "unfinished".
	Status  string         `json:"status"`
	Result  any            `json:"result"`
	Meta    map[string]any `json:"meta,omitempty"`
	Fault   *event.Fault   `json:"fault,omitempty"`
	Usage   *event.Usage   `json:"usage,omitempty"`
	Started time.Time      `json:"started_at"`
	Ended   time.Time      `json:"ended_at,omitzero"`
}

// Attempts returns the attempts of a node, with those of its tools or its subgraph,
// in the order in which they started. The node may be a path such as "a/b".
func (e *Engine) Attempts(ctx context.Context, id, node string) ([]Attempt, error) {
	return orNoError(e.attempts(ctx, id, node))
}

func (e *Engine) attempts(ctx context.Context, id, node string) ([]Attempt, *event.Error) {
	row, err := e.row(ctx, id)
	if err != nil {
		return nil, err
	}
	p, events, err := e.readWhole(ctx, row)
	if err != nil {
		return nil, err
	}
	program, err := p.load()
	if err != nil {
		return nil, err
	}
	if err := program.CheckPath(node); err != nil {
		if meant := pathEndingIn(node, events); meant != "" {
			err.Message = fmt.Sprintf("`%s` has no node `%s` (did you mean `%s`?)", program.Name(), node, meant)
		}
		return nil, err
	}
	_, exchanges, err := sched.Exchanges(program, id, events)
	if err != nil {
		return nil, err
	}
	exchanges = append(exchanges, toolExchanges(p.Plan, events)...)
	slices.SortStableFunc(exchanges, func(a, b sched.Exchange) int { return cmp.Compare(a.Start.Seq, b.Start.Seq) })
	attempts, secrets := []Attempt{}, action.KnownSecrets(program.Secrets, e.secret)
	for _, x := range exchanges {
		if sched.Within(x.Path, node) {
			a := attemptOf(x)
			a.Request, a.Result = secrets.MaskValue(a.Request), secrets.MaskValue(a.Result)
			attempts = append(attempts, a)
		}
	}
	return attempts, nil
}

// pathOf gives the path of an event's node, or of its tool.
func pathOf(e *event.Event) string {
	if tool, ok := strings.CutPrefix(e.Label, sched.ToolLabel); ok {
		return e.Node + "/" + tool
	}
	return e.Node
}

// pathEndingIn finds the first node or tool that ran whose path has this end. It gives "" if there is none.
func pathEndingIn(end string, events []event.Event) string {
	for i := range events {
		if path := pathOf(&events[i]); strings.HasSuffix(path, "/"+end) {
			return path
		}
	}
	return ""
}

// toolExchanges gives the calls of `graph`, `result` and `exit` tools, which make no attempt.
func toolExchanges(p *plan.Plan, events []event.Event) (exchanges []sched.Exchange) {
	type call struct{ visit, item, number int }
	places := map[call]int{}
	for i := range events {
		e := &events[i]
		key := call{visit: e.Visit, number: e.Call}
		if e.Index != nil {
			key.item = *e.Index
		}
		if e.Type == event.ToolStarted {
			places[key] = len(exchanges)
			request := sched.Request{Path: pathOf(e), Kind: kindAt(p, pathOf(e)), Value: e.Result}
			exchanges = append(exchanges, sched.Exchange{Request: request, Start: e})
		} else if place, started := places[key]; started && e.Type == event.ToolFinished {
			exchanges[place].End = e
		}
	}
	return exchanges
}

// kindAt gives the action of the node or tool at a path, which a replay has found in the plan.
func kindAt(p *plan.Plan, path string) plan.ActionKind {
	graph, node := p.Main(), plan.Node{Action: &plan.Action{Kind: plan.Subgraph}}
	for name := range strings.SplitSeq(path, "/") {
		if node.Action.Kind == plan.Subgraph {
			graph = p.Graphs[node.Action.Graph]
			node = graph.Nodes[slices.IndexFunc(graph.Nodes, func(n plan.Node) bool { return n.Name == name })]
		} else {
			tool := &graph.Tools[slices.IndexFunc(graph.Tools, func(t plan.Tool) bool { return t.Name == name })]
			node = plan.Node{Action: &tool.Action}
		}
	}
	return node.Action.Kind
}

func attemptOf(x sched.Exchange) Attempt {
	a := Attempt{
		Node: x.Path, Visit: x.Start.Visit, Index: x.Start.Index, Label: x.Start.Label, Number: max(x.Start.Attempt, 1),
		Action: x.Kind, Request: x.Value, Status: "unfinished", Started: x.Start.At,
	}
	switch x.Kind {
	case plan.LLM:
		a.Request = chat.Shown(x.Value)
	case plan.Interrupt:
		args, _ := x.Value.(map[string]any)
		a.Request = map[string]any{"message": args["message"], "data": args["data"]}
	}
	switch end := x.End; {
	case x.Reused != nil:
		a.Status, a.Result, a.Meta = "reused", x.Reused.Result, x.Reused.Meta
	case end != nil:
		a.Result, a.Meta, a.Fault, a.Usage, a.Ended = end.Result, end.Meta, end.Fault, end.Usage, end.At
		if end.Fault != nil {
			a.Status = "failed"
		} else if end.Type != event.AttemptLost {
			a.Status = "succeeded"
		}
	}
	return a
}

// State returns the keys of a stored run's main graph that are set, with every write so far.
func (e *Engine) State(ctx context.Context, id string) (map[string]any, error) {
	stored, err := e.readByID(ctx, id)
	if err != nil {
		return nil, err
	}
	m, err := stored.restore(sched.RestoreOptions{})
	if err != nil {
		return nil, err
	}
	state, _ := action.KnownSecrets(stored.program.Secrets, e.secret).MaskValue(m.State()).(map[string]any)
	return state, nil
}
