package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
)

// A hop is what one node does on a path.
type hop struct {
	node    int // or startEdge or finallyEdge
	outcome outcome
	route   int // that it takes, in its `fallback` if it falls back, and else in its `next`
}

const (
	startEdge   = -2
	finallyEdge = -3
)

type outcome uint8

const (
	succeeds outcome = iota
	isSkipped
	hasNoItems
	deadLetters
	fallsBack
)

func (h hop) name(g *plan.Graph) string {
	switch h.node {
	case startEdge:
		return "`start`"
	case finallyEdge:
		return "`finally`"
	}
	return quote(g.Nodes[h.node].Name)
}

func (h hop) edge(g *plan.Graph) *plan.Edge {
	switch {
	case h.node == startEdge:
		return &g.Start
	case h.node == finallyEdge:
		return &g.Finally.Edge
	case h.outcome == fallsBack:
		return g.Nodes[h.node].Fallback
	}
	return g.Nodes[h.node].Next
}

// words tells a hop, as in "`route` takes `amount < 100` to `pay`".
func (h hop) words(g *plan.Graph) string { return h.name(g) + " " + h.way(g) }

func (h hop) way(g *plan.Graph) string {
	edge := h.edge(g)
	route := edge.Routes[h.route]
	targets := "`" + strings.Join(route.To, "` and `") + "`"
	if len(route.To) > 3 {
		targets = fmt.Sprintf("%s and %d more", quote(route.To[0]), len(route.To)-1)
	}
	way := "goes to " + targets
	switch {
	case len(edge.Routes) == 1:
	case edge.Choose != "":
		way = "chooses " + targets
	case route.When != "":
		way = "takes " + quote(route.When) + " to " + targets
	default:
		way = "takes `else` to " + targets
	}
	switch h.outcome {
	case isSkipped:
		way = "is skipped, since " + quote(g.Nodes[h.node].If) + " is false, and " + way
	case hasNoItems:
		way = "has an empty list, and " + way
	case deadLetters:
		way = "fails, leaves a dead letter, and " + way
	case fallsBack:
		way = "fails and falls back to " + targets
	case succeeds:
	}
	return way
}

// shorten keeps the few hops that tell most: those of the wanted nodes and the last one,
// and then the latest ones at which the run could have gone another way.
func shorten(g *plan.Graph, path []hop, wanted func(node int) bool) []hop {
	const most = 5
	kept, told := map[int]bool{}, map[hop]bool{} // a hop that a loop repeats is told once
	keep := func(tells func(i int, h hop) bool) {
		for i, h := range slices.Backward(path) {
			if len(kept) < most && !told[h] && tells(i, h) {
				kept[i], told[h] = true, true
			}
		}
	}
	keep(func(i int, h hop) bool { return i == len(path)-1 || h.node >= 0 && wanted(h.node) })
	keep(func(_ int, h hop) bool {
		edge := h.edge(g)
		return h.outcome == fallsBack || len(edge.Routes) > 1 || len(edge.Routes[0].To) > 1
	})
	var short []hop
	for i, h := range path {
		if kept[i] {
			short = append(short, h)
		}
	}
	return short
}

// quote puts a name or an expression in backticks, on one line.
// quote leaves no backtick inside, since a report in Markdown goes by them.
func quote(text string) string { return "`" + strings.ReplaceAll(oneLine(text), "`", "'") + "`" }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
