package diff

// A guard of a node is one that is sure to have succeeded whenever the node acts. A change
// that leads round one guard loses many pairs of guard and node, and a large graph has too
// many pairs to try. But a guard's guards are guards too, so whenever a pair is lost, so is
// one between a node and one of its nearest guards. Only those pairs are tried. In
//
//	check → approve → record → pay        with a new edge        check → record
//
// the pair (approve, record) is found. Then one pass finds the other nodes that have lost
// that guard, and one more the other guards that the first of them has lost. The result
// is one message: "`record` and `pay` can now run without `approve`".

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/internal/check"
	"github.com/graphc/graphc/compiler/internal/rules"
	"github.com/graphc/graphc/compiler/plan"
)

const (
	// maxLosses bounds the passes over one graph, and so its messages.
	maxLosses = 50
	// stepsPerNode bounds the search for nearest guards.
	stepsPerNode = 1000
)

// A guardSearch knows nodes by their indexes in the old graph, and the graph's end as rules.End.
type guardSearch struct {
	*pair
	old, now *rules.Order
	order    []int // canonical, with the end last
	newID    []int // gone for a node that is removed
	// told has, for each guard, the sets of nodes whose loss of it has been dealt with.
	told map[int][]map[int]bool
}

const gone = -2

func (c *comparison) loseOrder(p *pair) {
	if hasSameWays(p) {
		return
	}
	cutShort := Change{Kind: Guarantee, Message: "more guarantees may be lost" + p.within() + ": the change is too large to follow"}
	old, oldErr := rules.OrderOf(p.before.Graph)
	now, newErr := rules.OrderOf(p.after.Graph)
	if oldErr != nil || newErr != nil {
		c.add(cutShort)
		return
	}
	s := &guardSearch{pair: p, old: old, now: now, told: map[int][]map[int]bool{}}
	oldIDs, newIDs := p.before.ids(), p.after.ids()
	s.order = append(each(canonicalOrder(p.before, p.before), func(name string) int { return oldIDs[name] }), rules.End)
	s.newID = each(p.before.Nodes, func(n plan.Node) int {
		if id, ok := newIDs[n.Name]; ok {
			return id
		}
		return gone
	})
	nearest, isComplete := s.nearestGuards(oldIDs)
	passes := 0
	for _, node := range s.order {
		for _, guard := range nearest[node] {
			if s.isUntold(guard, node) {
				if passes++; passes > maxLosses {
					c.add(cutShort)
					return
				}
				c.changes = append(c.changes, s.tell(guard)...)
			}
		}
	}
	if !isComplete {
		c.add(cutShort)
	}
}

// hasSameWays holds if nothing has changed that decides which nodes are guards.
func hasSameWays(p *pair) bool {
	sameTargets := func(a, b *plan.Edge) bool {
		return a == nil && b == nil || a != nil && b != nil && slices.EqualFunc(a.Routes, b.Routes, func(x, y plan.Route) bool { return slices.Equal(x.To, y.To) })
	}
	return p.before.Finally == nil && p.after.Finally == nil && sameTargets(&p.before.Start, &p.after.Start) &&
		slices.EqualFunc(p.before.Nodes, p.after.Nodes, func(a, b plan.Node) bool {
			return a.Name == b.Name && a.If == b.If && a.Foreach == b.Foreach && a.Enough == b.Enough && sameTargets(a.Next, b.Next) && sameTargets(a.Fallback, b.Fallback)
		})
}

func (s *side) ids() map[string]int {
	return placesOf(each(s.Nodes, func(n plan.Node) string { return n.Name }))
}

// asks reports whether a node is a question, or runs a subgraph that has one.
func (s *side) asks(n *plan.Node) bool {
	if !isKind(n.Action, plan.Subgraph) {
		return isKind(n.Action, plan.Interrupt)
	}
	index := n.Action.Graph
	if _, known := s.asking[index]; !known {
		s.asking[index] = slices.ContainsFunc(s.plan.Graphs[index].Nodes, func(inner plan.Node) bool { return s.asks(&inner) })
	}
	return s.asking[index]
}

func acts(n *plan.Node) bool {
	return n.Action != nil && n.Action.Kind != plan.Wait && n.Action.Kind != plan.Fail
}

// isGate holds for a node that is there to stop what follows: a question, or a bare `expect`.
func (s *guardSearch) isGate(id int) bool {
	n := &s.before.Nodes[id]
	return s.before.asks(n) || n.Action == nil && n.Expect != ""
}

// isGuard leaves out nodes that do nothing. That a plain step is removed is an edit, and no more.
func (s *guardSearch) isGuard(id int) bool {
	return id != rules.End && (s.newID[id] != gone && acts(&s.before.Nodes[id]) || s.isGate(id))
}

// matters reports whether a loss is worth telling. For the end of a run only a gate is, or each new fallback would be.
func (s *guardSearch) matters(guard, node int) bool {
	if node == rules.End {
		return s.owner != "" || s.isGate(guard)
	}
	n := &s.after.Nodes[s.newID[node]]
	return acts(n) && n.Action.Kind != plan.Interrupt
}

func (s *guardSearch) inNew(node int) int {
	if node == rules.End {
		return node
	}
	return s.newID[node]
}

func (s *guardSearch) isLost(guard, node int) bool {
	if guard == node || s.inNew(node) == gone || !s.old.IsSure(guard, node) {
		return false
	}
	return s.newID[guard] == gone || !s.now.IsSure(s.newID[guard], s.inNew(node))
}

func (s *guardSearch) isUntold(guard, node int) bool {
	return s.isLost(guard, node) && !slices.ContainsFunc(s.told[guard], func(nodes map[int]bool) bool { return nodes[node] })
}

// nearestGuards goes back from each node, and stops at its guards. What it passes on the
// way has been searched from already, so it leaps to that node's nearest guards.
func (s *guardSearch) nearestGuards(ids map[string]int) (nearest map[int][]int, isComplete bool) {
	ids[plan.ToEnd] = rules.End
	sources := map[int][]int{}
	for id, n := range s.before.Nodes {
		for _, name := range append(targets(n.Next), targets(n.Fallback)...) {
			if target, ok := ids[name]; ok {
				sources[target] = append(sources[target], id)
			}
		}
	}
	nearest = make(map[int][]int, len(s.order))
	seenFrom, steps := slices.Repeat([]int{gone}, len(s.before.Nodes)), stepsPerNode*len(s.order)
	for _, node := range s.order {
		found := []int{}
		for stack := slices.Clone(sources[node]); len(stack) > 0; steps-- {
			id := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; id == node || seenFrom[id] == node {
				continue
			}
			seenFrom[id] = node
			if s.old.IsSure(id, node) && s.isGuard(id) {
				if found = append(found, id); s.newID[id] != gone {
					continue
				}
			}
			stack = append(stack, nearest[id]...)
		}
		if nearest[node] = found; steps < 0 {
			return nearest, false
		}
	}
	return nearest, true
}

// tell deals with all the nodes that have lost a guard.
func (s *guardSearch) tell(guard int) (changes []Change) {
	nodes := slices.DeleteFunc(slices.Clone(s.order), func(node int) bool { return !s.isUntold(guard, node) })
	defer s.markTold([]int{guard}, nodes)
	left := slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return !s.matters(guard, node) })
	for len(left) > 0 && len(changes) < maxLosses {
		first := left[0]
		guards := slices.DeleteFunc(slices.Clone(s.order), func(id int) bool { return !s.isGuard(id) || !s.isUntold(id, first) || !s.matters(id, first) })
		slices.SortStableFunc(guards, func(a, b int) int { return rank(s.isGate(b)) - rank(s.isGate(a)) })
		var alike, others []int
		for _, node := range left {
			if slices.ContainsFunc(guards[:min(len(guards), mostNames)], func(id int) bool { return !s.isLost(id, node) }) {
				others = append(others, node)
			} else {
				alike = append(alike, node)
			}
		}
		s.markTold(guards, alike)
		changes, left = append(changes, s.loss(guards, alike)), others
	}
	return changes
}

func rank(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (s *guardSearch) markTold(guards, nodes []int) {
	set := make(map[int]bool, len(nodes))
	for _, node := range nodes {
		set[node] = true
	}
	for _, guard := range guards {
		s.told[guard] = append(s.told[guard], set)
	}
}

func (s *guardSearch) loss(guards, nodes []int) Change {
	name := func(id int) string { return s.path(s.before.Nodes[id].Name) }
	change := Change{Kind: Guarantee}
	switch {
	case nodes[0] != rules.End:
		change.Nodes = each(slices.DeleteFunc(slices.Clone(nodes), func(id int) bool { return id == rules.End }), name)
		change.Message = listed(change.Nodes, "and") + " can now run"
	case s.owner != "":
		change.Nodes, change.Message = s.ownerNodes(), quote(s.owner)+" can now succeed"
	default:
		change.Message = "a run can now finish"
	}
	change.Message += " without " + listed(each(guards, name), "or")
	if s.newID[guards[0]] == gone {
		change.Path = []string{fmt.Sprintf("%s is removed", quote(name(guards[0])))}
	} else {
		change.Path = each(s.now.PathWithout(s.newID[guards[0]], s.inNew(nodes[0])), func(step string) string { return check.HideCredentials("", step) })
	}
	return change
}
