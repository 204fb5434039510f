package faults

import "github.com/graphc/graphc/compiler/plan"

// A scope is one use of a graph: as the main graph, or by a `graph` node or tool. It
// applies the limits around a node, and carries its failure out to the run.
type scope struct {
	graph  *graph
	parent *scope     // nil for the main graph
	owner  *plan.Node // the parent's `graph` node, or the `llm` node that has the tool
	tool   *plan.Tool // nil unless a tool runs it
	// deadline is the graph's own, or the timeout of its node or tool if that is shorter.
	deadline Seconds
	// slots is the lowest `limits.concurrency` of this graph and those around it; 0 for none.
	slots int
}

func mainScope(g *graph) *scope {
	return &scope{graph: g, deadline: limit(g.Limits.Deadline), slots: g.Limits.Concurrency}
}

// inside is the scope of a node's subgraph, or of its tool's if that is not nil.
func (s *scope) inside(owner *plan.Node, tool *plan.Tool) *scope {
	action, timeout := owner.Action, owner.Timeout
	if tool != nil {
		action, timeout = &tool.Action, tool.Timeout
	}
	inner := mainScope(s.graph.all[action.Graph])
	inner.parent, inner.owner, inner.tool, inner.deadline = s, owner, tool, min(inner.deadline, limit(timeout))
	if inner.slots == 0 || 0 < s.slots && s.slots < inner.slots {
		inner.slots = s.slots
	}
	return inner
}

// worstCase counts for one attempt of each subgraph around the work.
func (s *scope) worstCase(n *plan.Node, c cost) Seconds {
	c = c.withSlots(s.slots)
	for ; s != nil; s, n = s.parent, s.owner {
		if s.graph.inFinally[n.Name] {
			c = c.inFinally()
		}
		c = c.within(s.deadline)
	}
	return c.elapsed
}

// overruns says whether work at a node can run into the deadline. None holds in `finally`.
func (s *scope) overruns(n *plan.Node, work cost) bool {
	return !s.graph.inFinally[n.Name] && work.reaches(s.deadline)
}

// runEndings gives the endings of the run when a node fails, and so do all its
// fallbacks that can. A failure may come at once, or so late that a deadline is first.
func (s *scope) runEndings(n *plan.Node) endings {
	return s.carryOut(n, s.graph.routing.ifAllFail[n], s.graph.clock.chain(n))
}

// carryOut turns the endings of this graph, after the work at a node, into those of the run.
func (s *scope) carryOut(n *plan.Node, ends endings, spent cost) endings {
	for ; ; s, n = s.parent, s.owner {
		ends, spent = ends.plus(s.graph.routing.ofFinally()), spent.withSlots(s.slots)
		if s.overruns(n, spent) {
			ends |= only(failed)
		}
		if s.parent == nil {
			return ends
		}
		outer := s.parent.graph
		if s.tool != nil {
			ends, spent = outer.routing.afterTool(s.owner, ends), spent.within(s.deadline)
			continue
		}
		if ends.has(ending.fails) {
			spent = outer.clock.withRetries(s.owner, spent.within(s.deadline)).then(outer.clock.fallbacks(s.owner))
		}
		ends = outer.routing.afterSubgraph(s.owner, ends)
	}
}

// isSinglePoint leaves out a `fail` node, which fails on purpose.
func (s *scope) isSinglePoint(n *plan.Node) bool {
	if is(n, plan.Fail) {
		return false
	}
	return s.failsRun(n, s.graph.routing.failsAlone(n), s.graph.clock.node(n))
}

// failsRun says whether the work at a node can fail the run, given whether it fails this graph.
func (s *scope) failsRun(n *plan.Node, fails bool, spent cost) bool {
	spent = spent.withSlots(s.slots)
	for ; s.graph.normal[n]; s, n = s.parent, s.owner {
		fails = fails || s.overruns(n, spent)
		if s.parent == nil {
			return fails
		}
		if s.tool != nil {
			fails, spent = false, spent.within(s.deadline)
		} else if fails {
			outer := s.parent.graph
			spent = outer.clock.withRetries(s.owner, spent.within(s.deadline))
			fails = outer.routing.failsAlone(s.owner)
		}
	}
	return false
}

// hasBudget says whether a limit on tokens or cost holds here.
func (s *scope) hasBudget() bool {
	return s.graph.Limits.MaxTokens > 0 || s.graph.Limits.MaxCost > 0 || s.parent != nil && s.parent.hasBudget()
}

func (s *scope) isInFinally(n *plan.Node) bool {
	return s.graph.inFinally[n.Name] || s.parent != nil && s.parent.isInFinally(s.owner)
}
