// Package faults works out from a plan what happens when each node fails.
package faults

import (
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// maxInlined bounds the nodes that subgraphs add. A subgraph is listed once per
// use, so nested uses multiply.
const maxInlined = 5000

// Analysis is the faults of a plan, single points of failure first and
// otherwise in file order.
type Analysis struct {
	Graph  string  `json:"graph"`
	Faults []Fault `json:"faults"`
	// Truncated says that the nodes inside some subgraphs are left out.
	Truncated bool `json:"truncated,omitempty"`
}

// Fault is what happens when one node fails.
type Fault struct {
	Node   string          `json:"node"` // "node/child" inside a subgraph
	Action plan.ActionKind `json:"action,omitempty"`
	Tier   event.Tier      `json:"tier"`
	// SinglePoint says that this failure can fail the run with no other before or after it.
	SinglePoint bool `json:"single_point_of_failure"`
	// Attempts is for each of Models, which an `llm` node tries in turn.
	Attempts int      `json:"attempts"`
	Models   []string `json:"models,omitempty"`
	// Per says what the attempts and times count for, if not the whole node: "item", "turn".
	Per     []string `json:"per,omitempty"`
	Timeout Seconds  `json:"timeout_seconds"`
	// WorstCase has every attempt take its whole timeout, with back-off in between.
	WorstCase Seconds `json:"worst_case_seconds"`
	// RetryAfterWorstCase has a server ask for the longest pause each time.
	RetryAfterWorstCase Seconds `json:"retry_after_worst_case_seconds"`
	// ChainWorstCase adds the worst case of the slowest way through the fallbacks.
	ChainWorstCase Seconds `json:"chain_worst_case_seconds"`
	Chain          []Link  `json:"fallback_chain"`
	// Ends has the statuses that the run can get if the node fails, and so do
	// all of its fallbacks that can.
	Ends []event.Status `json:"run_ends"`
}

// A Link is one step of a fallback chain.
type Link struct {
	// Routes has the targets of each way that the fallback can go.
	Routes [][]string `json:"routes"`
}

// Analyze lists the nodes that can fail: those with an action other than
// `wait`, a check of their result, or a fallback.
func Analyze(p *plan.Plan) *Analysis {
	a := &analyzer{
		Analysis: Analysis{Graph: p.Graphs[0].Name, Faults: []Fault{}},
		plan:     p,
		clock:    newClock(p),
	}
	a.addGraph(p.Graphs[0], "", &Fault{SinglePoint: true, Ends: []event.Status{event.Failed}}, nil)
	slices.SortStableFunc(a.Faults, func(x, y Fault) int { return rank(x) - rank(y) })
	return &a.Analysis
}

func rank(f Fault) int {
	if f.SinglePoint {
		return 0
	}
	return 1
}

type analyzer struct {
	Analysis
	plan    *plan.Plan
	clock   *clock
	inlined int
}

// addGraph lists a graph's nodes. whole is what happens when that graph fails,
// and escape the links that follow then.
func (a *analyzer) addGraph(g *plan.Graph, prefix string, whole *Fault, escape []Link) {
	routes := newRouting(g, a.clock)
	for i := range g.Nodes {
		n := &g.Nodes[i]
		if !canFail(n) {
			continue
		}
		f := a.describe(n)
		f.Node = prefix + n.Name
		f.SinglePoint = whole.SinglePoint && routes.isSinglePoint(n)
		f.ChainWorstCase = routes.chainTime(n)
		f.Ends = routes.endings(n).statuses(whole.Ends)
		f.Chain = routes.chain(n, prefix, escape)
		a.Faults = append(a.Faults, f)
		if f.Action != plan.Subgraph {
			continue
		}
		child := a.plan.Graphs[n.Action.Graph]
		if a.inlined += len(child.Nodes); a.inlined > maxInlined {
			a.Truncated = true
			continue
		}
		a.addGraph(child, f.Node+"/", &f, append([]Link{{[][]string{{f.Node}}}}, f.Chain...))
	}
}

func (a *analyzer) describe(n *plan.Node) Fault {
	f := Fault{
		Tier: event.Supplementary, Attempts: attempts(n), Models: models(n), Timeout: timeout(n),
		WorstCase: a.clock.worstCase(n), RetryAfterWorstCase: a.clock.retryAfterWorstCase(n),
	}
	if n.Core {
		f.Tier = event.Core
	}
	if n.Foreach != "" {
		f.Per = append(f.Per, "item")
	}
	if hasTurns(n) {
		f.Per = append(f.Per, "turn")
	}
	if n.Action != nil {
		f.Action = n.Action.Kind
	}
	return f
}

func canFail(n *plan.Node) bool {
	return n.Action != nil && !is(n, plan.Wait) || n.Expect != "" || n.Returns != nil || n.Fallback != nil
}

func is(n *plan.Node, kind plan.ActionKind) bool {
	return n.Action != nil && n.Action.Kind == kind
}

func attempts(n *plan.Node) int {
	if n.Retry == nil {
		return 1
	}
	return n.Retry.MaxAttempts
}

func models(n *plan.Node) []string {
	if !is(n, plan.LLM) {
		return nil
	}
	names := []string{jsonvalue.Text(n.Action.Args["model"])}
	spare, _ := n.Action.Args["fallback_models"].([]any)
	for _, model := range spare {
		names = append(names, jsonvalue.Text(model))
	}
	return names
}

// hasTurns says whether a model can call tools, and so be asked many times.
func hasTurns(n *plan.Node) bool {
	return is(n, plan.LLM) && n.Action.Args["tools"] != nil
}
