package faults

import "github.com/graphc/graphc/compiler/plan"

// A scope is one use of a graph: as the main graph, or by a `graph` node. It
// applies the limits around a node, and carries its failure out to the run.
type scope struct {
	graph  *graph
	parent *scope     // nil for the main graph
	owner  *plan.Node // the parent's `graph` node
	// deadline is the graph's own, or its owner's timeout if that is shorter.
	deadline Seconds
	// slots is the lowest `limits.concurrency` of this graph and those around it; 0 for none.
	slots int
}

func mainScope(g *graph) *scope {
	return &scope{graph: g, deadline: limit(g.Limits.Deadline), slots: g.Limits.Concurrency}
}

func (s *scope) inside(owner *plan.Node) *scope {
	inner := mainScope(s.graph.child(owner))
	inner.parent, inner.owner, inner.deadline = s, owner, min(inner.deadline, limit(owner.Timeout))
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
	ends, spent := s.graph.routing.ifAllFail[n], s.graph.clock.chain(n)
	for ; ; s, n = s.parent, s.owner {
		ends, spent = ends.plus(s.graph.routing.ofFinally()), spent.withSlots(s.slots)
		if s.overruns(n, spent) {
			ends |= only(failed)
		}
		if s.parent == nil {
			return ends
		}
		outer := s.parent.graph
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
	fails, spent := s.graph.routing.failsAlone(n), s.graph.clock.node(n).withSlots(s.slots)
	for ; s.graph.normal[n]; s, n = s.parent, s.owner {
		fails = fails || s.overruns(n, spent)
		if s.parent == nil {
			return fails
		}
		if fails {
			outer := s.parent.graph
			spent = outer.clock.withRetries(s.owner, spent.within(s.deadline))
			fails = outer.routing.failsAlone(s.owner)
		}
	}
	return false
}

func (s *scope) isInFinally(n *plan.Node) bool {
	return s.graph.inFinally[n.Name] || s.parent != nil && s.parent.isInFinally(s.owner)
}
