// Package faults works out from a plan what happens when each node fails: how
// long that can take, where the failure goes, and how the run then ends.
//
// It runs nothing and evaluates no condition.
package faults

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// MaxSubgraphNodes bounds the nodes that subgraphs add to an [Analysis]. A
// subgraph is listed once for each use, so nested uses multiply.
const MaxSubgraphNodes = 5000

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
	Node   string          `json:"node"` // "node/child" inside a subgraph, and "node/tool/child" inside that of a tool
	Action plan.ActionKind `json:"action,omitempty"`
	Tier   string          `json:"tier"` // "core" or "supplementary"
	// InFinally says that the node, or a subgraph's node around it, belongs to a `finally`.
	InFinally bool `json:"in_finally,omitempty"`
	// Enough is the node's `enough`: it fails only if fewer items succeed.
	Enough int `json:"enough,omitempty"`
	// Tool says that this is no node but a tool that runs a subgraph, named "node/tool". The model is told of its failure.
	Tool bool `json:"tool,omitempty"`
	// Approvals names the tools whose calls may wait for a person, which the times leave out.
	Approvals []string `json:"approvals,omitempty"`
	// Budget says that `max_tokens` or `max_cost` can fail the node, and every later `llm` node with it.
	Budget bool `json:"budget,omitempty"`
	// SinglePoint says that this failure can fail the run with no other before or after it.
	SinglePoint bool `json:"single_point_of_failure"`
	// Attempts is for each of Models, which an `llm` node tries in turn.
	Attempts int      `json:"attempts"`
	Models   []string `json:"models,omitempty"`
	// Per says what the attempts and times count for, if not the whole node: "item", "turn", "call".
	Per     []string `json:"per,omitempty"`
	Timeout Seconds  `json:"timeout_seconds"`
	// WorstCase has every attempt take its whole timeout, with back-off in between,
	// until a deadline ends it. Waiting for other nodes is not counted.
	WorstCase Seconds `json:"worst_case_seconds"`
	// RetryAfterWorstCase has a server ask for the longest pause each time.
	RetryAfterWorstCase Seconds `json:"retry_after_worst_case_seconds"`
	// WaitsFor names the services, providers and tools at which it may have to wait for a turn.
	// Other runs decide for how long, so the times leave that out.
	WaitsFor []string `json:"waits_for,omitempty"`
	// ChainWorstCase adds the worst case of the slowest way through the fallbacks.
	ChainWorstCase Seconds `json:"chain_worst_case_seconds"`
	Chain          []Link  `json:"fallback_chain"`
	// Ends has the statuses that the run can get if the node fails, and so do
	// all of its fallbacks that can. In order: "failed", "degraded", "completed".
	Ends []string `json:"run_ends"`
	// CoreGap says that a run that is then degraded can have a dead letter of tier `core`.
	CoreGap bool `json:"-"`
}

// A Link is one step of a fallback chain.
type Link struct {
	// Routes has the targets of each way that the fallback can go.
	Routes [][]string `json:"routes"`
}

// Analyze lists the nodes that can fail: those with an action other than
// `wait`, a check of their result, or a fallback. It also lists the tools that run a subgraph.
func Analyze(p *plan.Plan) *Analysis {
	graphs := make([]*graph, len(p.Graphs))
	for i, g := range slices.Backward(p.Graphs) { // a subgraph stands after its users
		graphs[i] = newGraph(g, graphs)
	}
	l := &lister{Analysis: Analysis{Graph: p.Graphs[0].Name, Faults: []Fault{}}}
	l.addNodes(mainScope(graphs[0]), "", nil)
	slices.SortStableFunc(l.Faults, func(x, y Fault) int { return rank(x) - rank(y) })
	return &l.Analysis
}

func rank(f Fault) int {
	if f.SinglePoint {
		return 0
	}
	return 1
}

type lister struct {
	Analysis
	subgraphNodes int
}

// addNodes lists a graph's nodes. escape has the links that follow when that graph fails.
func (l *lister) addNodes(s *scope, prefix string, escape []Link) {
	for i := range s.graph.Nodes {
		n := &s.graph.Nodes[i]
		if !canFail(n) {
			continue
		}
		f := describe(s, n)
		f.Node, f.Chain = prefix+n.Name, s.graph.chain(n, prefix, escape)
		l.Faults = append(l.Faults, f)
		if is(n, plan.Subgraph) {
			l.addSubgraph(s.inside(n, nil), f)
		}
		for _, tool := range s.graph.ToolsOf(n) {
			if tool.Action.Kind == plan.Subgraph {
				inner := s.inside(n, tool)
				call := describeTool(inner)
				call.Node = f.Node + "/" + tool.Name
				l.Faults = append(l.Faults, call)
				l.addSubgraph(inner, call)
			}
		}
	}
}

// addSubgraph lists the nodes inside a node or a tool.
func (l *lister) addSubgraph(inner *scope, owner Fault) {
	l.subgraphNodes += len(inner.graph.Nodes)
	if l.subgraphNodes > MaxSubgraphNodes {
		l.Truncated = true
		return
	}
	l.addNodes(inner, owner.Node+"/", append([]Link{{[][]string{{owner.Node}}}}, owner.Chain...))
}

// describeTool takes the scope of the tool's subgraph.
func describeTool(inner *scope) Fault {
	s, n, timeout := inner.parent, inner.owner, limit(inner.tool.Timeout)
	oneCall := func(c *clock) cost { return c.whole.within(timeout).then(c.finally) }
	spent := oneCall(inner.graph.clock)
	ends := s.carryOut(n, s.graph.routing.afterTool(n, only(inner.graph.routing.ofFinally())), spent)
	f := Fault{
		Action: plan.Subgraph, Tool: true, Tier: "supplementary", InFinally: s.isInFinally(n), SinglePoint: s.failsRun(n, false, spent),
		Attempts: 1, Per: []string{"call"}, Timeout: timeout, Chain: []Link{},
		WorstCase: s.worstCase(n, spent), RetryAfterWorstCase: s.worstCase(n, oneCall(inner.graph.retryAfterClock)),
		Ends: ends.statuses(), CoreGap: ends.hasCoreGap(),
	}
	if f.ChainWorstCase = f.WorstCase; inner.tool.Concurrency > 0 {
		f.WaitsFor = []string{inner.tool.Name}
	}
	return f
}

func describe(s *scope, n *plan.Node) Fault {
	ends := s.runEndings(n)
	f := Fault{
		Tier: "supplementary", SinglePoint: s.isSinglePoint(n), InFinally: s.isInFinally(n), Enough: n.Enough,
		Attempts: attempts(n), Models: models(n), Timeout: limit(n.Timeout), WaitsFor: waitsFor(s.graph.Graph, n),
		WorstCase:           s.worstCase(n, s.graph.clock.node(n)),
		RetryAfterWorstCase: s.worstCase(n, s.graph.retryAfterClock.node(n)),
		ChainWorstCase:      s.worstCase(n, s.graph.clock.chain(n)),
		Ends:                ends.statuses(), CoreGap: ends.hasCoreGap(),
	}
	if n.Core {
		f.Tier = "core"
	}
	if n.Foreach != "" {
		f.Per = append(f.Per, "item")
	}
	if hasTurns(n) {
		f.Per = append(f.Per, "turn")
	}
	f.Budget = is(n, plan.LLM) && s.hasBudget()
	for _, tool := range s.graph.ToolsOf(n) {
		if tool.Approve != "" || tool.Action.Kind == plan.Subgraph && s.graph.all[tool.Action.Graph].asksQuestions {
			f.Approvals = append(f.Approvals, tool.Name)
		}
	}
	if n.Action != nil {
		f.Action = n.Action.Kind
	}
	return f
}

func canFail(n *plan.Node) bool {
	return n.Action != nil && !is(n, plan.Wait) || hasCheck(n) || n.Enough > 0 || n.Fallback != nil
}

func hasCheck(n *plan.Node) bool { return n.Expect != "" || n.Returns != nil }

func is(n *plan.Node, kind plan.ActionKind) bool {
	return n.Action != nil && n.Action.Kind == kind
}

func models(n *plan.Node) []string {
	if !is(n, plan.LLM) {
		return nil
	}
	names := []string{jsonvalue.Text(n.Action.Args["model"])}
	others, _ := n.Action.Args["fallback_models"].([]any)
	for _, model := range others {
		names = append(names, jsonvalue.Text(model))
	}
	return names
}

// waitsFor lists those with a `rate` or a `concurrency` that a node or its tools call.
func waitsFor(g *plan.Graph, n *plan.Node) (names []string) {
	if n.Action == nil {
		return nil
	}
	isLimited := func(settings map[string]any) bool { return settings["rate"] != nil || settings["concurrency"] != nil }
	for _, p := range g.Providers {
		mayName := func(model string) bool {
			provider, _, _ := strings.Cut(model, "/")
			return provider == p.Name || strings.Contains(provider, "${{")
		}
		if isLimited(p.Args) && slices.ContainsFunc(models(n), mayName) {
			names = append(names, p.Name)
		}
	}
	tools := g.ToolsOf(n)
	for _, s := range g.Services {
		calls := func(t *plan.Tool) bool { return t.Action.Args["service"] == s.Name }
		if isLimited(s.Args) && (n.Action.Args["service"] == s.Name || slices.ContainsFunc(tools, calls)) {
			names = append(names, s.Name)
		}
	}
	return names
}

// hasTurns says whether a model can call tools, and so be asked many times.
func hasTurns(n *plan.Node) bool {
	return is(n, plan.LLM) && n.Action.Args["tools"] != nil
}
