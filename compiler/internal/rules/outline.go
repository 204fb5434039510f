package rules

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/plan"
)

// An outline is a graph's edges, arranged to tell what comes before what in the same pass of a loop.
//
// Package flow judges a loop with one head by its first pass, which is what is wanted here.
// In a loop with several heads it also counts earlier passes. So each such loop gets one
// made-up head, which every way in and every repeat leads to, and which then picks the real ones:
//
//	start → [a, b], check → b        becomes        start → H, check → H, H → [a, b] or b
type outline struct {
	*flow.Parallel
	graph  *plan.Graph
	routes []int // by choice: its index in its edge, or flow.None if the file does not spell it out
	// finally is the id that stands for that edge, or flow.None. The made-up heads lie between the nodes and it.
	finally int
}

func newOutline(g *plan.Graph) (*outline, error) {
	ids := make(map[string]int, len(g.Nodes))
	for id := range g.Nodes {
		ids[g.Nodes[id].Name] = id
	}
	o := &outline{graph: g, finally: flow.None}
	levels, closing := g.Levels, map[string]bool{}
	if g.Finally != nil {
		levels = slices.Concat(levels, g.Finally.Levels)
		for _, level := range g.Finally.Levels {
			for _, member := range level.Members {
				closing[member.Node] = true
			}
		}
	}
	count, madeUpHead := len(g.Nodes), map[string]int{}
	for _, level := range levels {
		if len(level.Heads) > 1 {
			for _, head := range level.Heads {
				madeUpHead[head] = count
			}
			count++
		}
	}
	var choices []flow.Choice
	add := func(choice flow.Choice, route int) {
		choices, o.routes = append(choices, choice), append(o.routes, route)
	}
	connect := func(from int, edge *plan.Edge, fallback bool) {
		for i, route := range edge.Routes {
			if route.To[0] == plan.ToFail || route.To[0] == plan.ToDeadLetter {
				continue // the one leads nowhere, and the other follows `next`
			}
			choice, picks := flow.Choice{From: from, Fallback: fallback}, map[int]int{}
			for _, name := range route.To {
				id, isNode := ids[name]
				head, isShared := madeUpHead[name]
				if pick, isPicked := picks[head]; isShared && isPicked {
					choices[pick].To = append(choices[pick].To, id)
				} else if isShared {
					picks[head], choice.To = len(choices), append(choice.To, head)
					add(flow.Choice{From: head, To: []int{id}}, flow.None)
				} else if isNode {
					choice.To = append(choice.To, id)
				}
			}
			add(choice, i)
		}
	}
	for id := range g.Nodes {
		n := &g.Nodes[id]
		if n.Next != nil {
			connect(id, n.Next, false)
		}
		if n.Fallback != nil {
			connect(id, n.Fallback, true)
		}
		if closing[n.Name] && (n.Next == nil || leadsTo(n.Fallback, plan.ToFail)) { // only its branch ends, so a merge still runs
			add(flow.Choice{From: id, Fallback: true}, flow.None)
		}
	}
	if g.Finally != nil {
		o.finally = count
		count++
		connect(o.finally, &g.Finally.Edge, false)
		add(flow.Choice{From: count, To: []int{o.finally}, Finally: true}, flow.None)
	}
	connect(count, &g.Start, false)
	arranged, err := flow.New(count, choices)
	if err != nil {
		return nil, err
	}
	o.Parallel, err = arranged.Parallel()
	return o, err
}

func leadsTo(edge *plan.Edge, target string) bool {
	return edge != nil && slices.ContainsFunc(edge.Routes, func(r plan.Route) bool { return r.To[0] == target })
}

// key is what package flow is asked: whether one of these nodes has succeeded.
func (o *outline) key(nodes []int) flow.Key {
	key := flow.Key{Tries: nodes}
	for _, node := range nodes {
		if o.slipsBy(node) == succeeds {
			key.Writers = append(key.Writers, node)
		}
	}
	return key
}

// slipsBy says how a node can take its `next` without having succeeded, if it can.
func (o *outline) slipsBy(node int) outcome {
	switch n := &o.graph.Nodes[node]; {
	case leadsTo(n.Fallback, plan.ToDeadLetter), n.Fallback == nil && o.InFinally(node):
		return deadLetters
	case n.If != "":
		return isSkipped
	case n.Foreach != "" && n.Enough == 0:
		return hasNoItems
	}
	return succeeds
}

// hops spells out a path of choices. The wanted nodes on it get by without succeeding.
func (o *outline) hops(choices []int, wanted func(node int) bool) (path []hop) {
	for _, c := range choices {
		choice := o.Choices[c]
		h := hop{node: choice.From, route: o.routes[c]}
		switch {
		case h.route == flow.None:
			continue
		case choice.From == o.Start:
			h.node = startEdge
		case choice.From == o.finally:
			h.node = finallyEdge
		case choice.Fallback:
			h.outcome = fallsBack
		case wanted(choice.From):
			h.outcome = o.slipsBy(choice.From)
		}
		path = append(path, h)
	}
	return path
}
