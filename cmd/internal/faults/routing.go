package faults

// A failure travels along fallback edges until it meets `dead_letter`, `end`,
// `fail`, a node without a fallback, or a node that cannot fail. Those give the
// endings, which are then spread backwards along the fallback edges until
// nothing changes, since fallbacks can form a ring. A node whose success leads
// to a `fail` node whatever its conditions say (alert, then fail) is doomed:
// falling back to it saves nothing.

import (
	"iter"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

// maxLinks bounds a chain as it is shown, which keeps the output linear.
const maxLinks = 8

// cutShort stands for the links past maxLinks, or for those that repeat.
const cutShort = "..."

// endings is a set of ways in which a chain of failures can end.
type endings uint8

const (
	carriesOn endings = 1 << iota
	leavesGap
	failsGraph
)

// statuses gives the run's statuses, where a failed graph gives those of whole.
func (e endings) statuses(whole []event.Status) []event.Status {
	var all []event.Status
	for _, status := range []event.Status{event.Failed, event.Degraded, event.Completed} {
		if e&failsGraph != 0 && slices.Contains(whole, status) ||
			e&leavesGap != 0 && status == event.Degraded || e&carriesOn != 0 && status == event.Completed {
			all = append(all, status)
		}
	}
	return all
}

type routing struct {
	clock  *clock
	nodes  map[string]*plan.Node
	normal map[*plan.Node]bool // reached with no failure
	doomed map[*plan.Node]bool
	ends   map[*plan.Node]endings
	times  map[*plan.Node]Seconds
}

func newRouting(g *plan.Graph, c *clock) *routing {
	r := &routing{
		clock: c, nodes: map[string]*plan.Node{}, normal: map[*plan.Node]bool{},
		doomed: map[*plan.Node]bool{}, ends: map[*plan.Node]endings{}, times: map[*plan.Node]Seconds{},
	}
	for i := range g.Nodes {
		r.nodes[g.Nodes[i].Name] = &g.Nodes[i]
	}
	r.markNormal(&g.Start)
	r.spreadEndings(g)
	return r
}

// targets gives each target of an edge, with its node if it is one.
func (r *routing) targets(e *plan.Edge) iter.Seq2[string, *plan.Node] {
	return func(yield func(string, *plan.Node) bool) {
		if e == nil {
			return
		}
		for _, route := range e.Routes {
			for _, target := range route.To {
				if !yield(target, r.nodes[target]) {
					return
				}
			}
		}
	}
}

func (r *routing) markNormal(e *plan.Edge) {
	for _, n := range r.targets(e) {
		if n != nil && !r.normal[n] {
			r.normal[n] = true
			r.markNormal(n.Next)
		}
	}
}

// isDoomed says whether a target fails the graph with no further mishap.
func (r *routing) isDoomed(target string) bool {
	n := r.nodes[target]
	if n == nil {
		return target == plan.ToFail
	}
	if doomed, known := r.doomed[n]; known {
		return doomed
	}
	r.doomed[n] = false // for a way round a loop
	onward := n.Next
	if is(n, plan.Fail) && n.If == "" {
		onward = n.Fallback
	}
	r.doomed[n] = onward == nil || !slices.ContainsFunc(onward.Routes, func(route plan.Route) bool {
		return !slices.ContainsFunc(route.To, r.isDoomed)
	})
	return r.doomed[n]
}

// isSinglePoint leaves out a `fail` node, which fails on purpose.
func (r *routing) isSinglePoint(n *plan.Node) bool {
	if !r.normal[n] || is(n, plan.Fail) {
		return false
	}
	for target := range r.targets(n.Fallback) {
		if r.isDoomed(target) {
			return true
		}
	}
	return n.Fallback == nil
}

func (r *routing) spreadEndings(g *plan.Graph) {
	fallsBackFrom := map[*plan.Node][]*plan.Node{}
	var changed []*plan.Node
	for i := range g.Nodes {
		n := &g.Nodes[i]
		for target, standIn := range r.targets(n.Fallback) {
			switch {
			case target == plan.ToDeadLetter:
				r.ends[n] |= leavesGap
			case r.isDoomed(target):
				r.ends[n] |= failsGraph
			case standIn == nil || !canFail(standIn):
				r.ends[n] |= carriesOn
			default:
				fallsBackFrom[standIn] = append(fallsBackFrom[standIn], n)
			}
		}
		if n.Fallback == nil {
			r.ends[n] = failsGraph
		}
		changed = append(changed, n)
	}
	for ; len(changed) > 0; changed = changed[1:] {
		for _, earlier := range fallsBackFrom[changed[0]] {
			if joined := r.ends[earlier] | r.ends[changed[0]]; joined != r.ends[earlier] {
				r.ends[earlier] = joined
				changed = append(changed, earlier)
			}
		}
	}
}

func (r *routing) endings(n *plan.Node) endings {
	if r.ends[n] == 0 { // a ring of fallbacks with no way out meets the step limit
		return failsGraph
	}
	return r.ends[n]
}

// chainTime is a node's worst case and that of its slowest fallbacks.
func (r *routing) chainTime(n *plan.Node) Seconds {
	if total, known := r.times[n]; known {
		return total
	}
	r.times[n] = unbounded() // for a way round a ring
	var slowest Seconds
	for _, standIn := range r.targets(n.Fallback) {
		if standIn != nil {
			slowest = max(slowest, r.chainTime(standIn))
		}
	}
	r.times[n] = r.clock.worstCase(n) + slowest
	return r.times[n]
}

// chain follows a node's fallbacks for as long as each leads to one node. Where
// it branches, the targets' own rows go on. escape follows a failure of the graph.
func (r *routing) chain(n *plan.Node, prefix string, escape []Link) []Link {
	links := []Link{}
	for seen := []*plan.Node{n}; n.Fallback != nil; seen = append(seen, n) {
		link := r.link(n.Fallback, prefix)
		links = append(links, link)
		if len(link.Routes) > 1 || len(link.Routes[0]) > 1 {
			return links
		}
		target := n.Fallback.Routes[0].To[0]
		if target == plan.ToFail {
			break
		}
		if n = r.nodes[target]; n == nil || !canFail(n) {
			return links
		}
		if len(links) == maxLinks || slices.Contains(seen, n) {
			return append(links, Link{[][]string{{cutShort}}})
		}
	}
	return append(links, escape...)
}

func (r *routing) link(e *plan.Edge, prefix string) (link Link) {
	for _, route := range e.Routes {
		targets := slices.Clone(route.To)
		for i, target := range targets {
			if r.nodes[target] != nil {
				targets[i] = prefix + target
			}
		}
		link.Routes = append(link.Routes, targets)
	}
	return link
}
