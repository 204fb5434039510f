package faults

// A failure travels along fallback edges until it meets `dead_letter`, `end`,
// `fail`, a node without a fallback, or a node that cannot fail. Those give the
// endings, which are then spread backwards along the fallback edges until
// nothing changes, since fallbacks can form a ring.
//
// What follows by `next` counts only if no condition can avoid it. For example,
// a fallback that sends an alert and then goes to a `fail` node saves nothing.

import (
	"slices"

	"github.com/graphc/graphc/compiler/plan"
)

type routing struct {
	graph *graph
	// ifAllFail has the endings when a node fails, and so do all its fallbacks that can.
	ifAllFail map[*plan.Node]endings
	// ifReached has the mildest ending once a node has started.
	ifReached map[*plan.Node]ending
}

func newRouting(g *graph) *routing {
	r := &routing{graph: g, ifAllFail: map[*plan.Node]endings{}, ifReached: map[*plan.Node]ending{}}
	var all []*plan.Node
	fallsBackFrom := map[string][]*plan.Node{}
	for i := range g.Nodes {
		n := &g.Nodes[i]
		all = append(all, n)
		for _, route := range routes(n.Fallback) {
			for _, target := range route.To {
				fallsBackFrom[target] = append(fallsBackFrom[target], n)
			}
		}
	}
	r.spread(all, fallsBackFrom)
	for _, n := range all {
		if r.ifAllFail[n] == 0 { // a ring with no way out meets the step limit
			r.ifAllFail[n] = only(r.uncovered(n))
		}
	}
	r.spread(all, fallsBackFrom)
	return r
}

func (r *routing) spread(nodes []*plan.Node, fallsBackFrom map[string][]*plan.Node) {
	for queue := slices.Clone(nodes); len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		found := r.ifAllFail[n] | r.afterFailure(n, r.failing)
		if found != r.ifAllFail[n] {
			r.ifAllFail[n] = found
			queue = append(queue, fallsBackFrom[n.Name]...)
		}
	}
}

// afterFailure gives the endings of all routes of a node's fallback. follow says
// what comes of each node that they lead to.
func (r *routing) afterFailure(n *plan.Node, follow func(*plan.Node) endings) (all endings) {
	if n.Fallback == nil {
		all = only(r.uncovered(n))
		if r.graph.inFinally[n.Name] {
			all = all.plus(r.mildest(n.Next))
		}
	}
	for _, route := range routes(n.Fallback) {
		together := only(0)
		for _, target := range route.To {
			switch target {
			case plan.ToEnd:
			case plan.ToFail:
				together = together.plus(r.uncovered(n))
			case plan.ToDeadLetter:
				together = together.plus(gap | chainGap | r.mildest(n.Next))
			default:
				together = together.beside(follow(r.graph.nodes[target]))
			}
		}
		all |= together
	}
	return all.replace(func(e ending) endings {
		if n.Core && e&chainGap != 0 {
			e |= coreGap
		}
		return only(e)
	})
}

// uncovered is what comes of a failure that nothing covers.
func (r *routing) uncovered(n *plan.Node) ending {
	if r.graph.inFinally[n.Name] {
		return gap | chainGap
	}
	return failed
}

// ofFinally gives what the graph's `finally` cannot avoid adding to any ending.
func (r *routing) ofFinally() ending { return r.mildest(r.graph.finallyEdge()) }

// failing follows a node that fails if it can.
func (r *routing) failing(n *plan.Node) endings {
	if canFail(n) {
		return r.ifAllFail[n]
	}
	return r.succeeding(n)
}

// succeeding follows a node that succeeds if it can.
func (r *routing) succeeding(n *plan.Node) endings { return only(r.reached(n)) }

// failsAlone says whether a node's failure can fail the graph though all else
// succeeds. A dead letter takes the way of success, so it is never the cause.
func (r *routing) failsAlone(n *plan.Node) bool {
	if r.graph.inFinally[n.Name] {
		return false
	}
	return n.Fallback == nil || slices.ContainsFunc(n.Fallback.Routes, func(route plan.Route) bool {
		return slices.Contains(route.To, plan.ToFail) || r.route(route).fails()
	})
}

// mildest gives the ending that an edge cannot avoid, though all succeeds that can.
func (r *routing) mildest(e *plan.Edge) ending {
	if e == nil {
		return 0
	}
	mildest := endingCount
	for _, route := range e.Routes {
		mildest = min(mildest, r.route(route))
	}
	return mildest
}

func (r *routing) route(route plan.Route) (together ending) {
	for _, target := range route.To {
		if n := r.graph.nodes[target]; n != nil {
			together |= r.reached(n)
		}
	}
	return together
}

func (r *routing) reached(n *plan.Node) ending {
	if known, ok := r.ifReached[n]; ok {
		return known
	}
	r.ifReached[n] = 0 // for a way round a loop
	var own ending
	switch {
	case n.If != "" || n.Foreach != "" && n.Enough == 0: // it may do nothing
	case is(n, plan.Fail):
		own = failed
	case is(n, plan.Subgraph):
		child := r.graph.child(n)
		own = child.routing.mildest(&child.Start) | child.routing.ofFinally()
	}
	if own.fails() {
		after := slices.Min(slices.Collect(r.afterFailure(n, r.succeeding).all()))
		r.ifReached[n] = own&^failed | after&^chainGap
	} else {
		r.ifReached[n] = own | r.mildest(n.Next)
	}
	return r.ifReached[n]
}

// afterTool is afterSubgraph for a tool's subgraph. The model is told of its failure, and the node goes on.
func (r *routing) afterTool(n *plan.Node, inner endings) endings {
	return inner.replace(func(e ending) endings { return only(e&(gap|coreGap) | r.mildest(n.Next)) })
}

// afterSubgraph turns a subgraph's endings into those of the graph that has its
// node. The subgraph's dead letters stay, even if it fails.
func (r *routing) afterSubgraph(n *plan.Node, inner endings) endings {
	return inner.replace(func(e ending) endings {
		gaps := e & (gap | coreGap)
		if e.fails() {
			return r.ifAllFail[n].plus(gaps)
		}
		return only(gaps | r.mildest(n.Next))
	})
}
