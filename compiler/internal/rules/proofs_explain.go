package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

// An explanation is what one graph has to say of a breach.
type explanation struct {
	path []Step
	help string
	// isPlain says that the help names no particular cause. A subgraph's own then tells more.
	isPlain bool
}

// explain fills in the findings about a node, and about what it runs. Those of a subgraph keep their path, behind the way there.
func (g *goal) explain(node int, findings []Finding, withPath bool) []Finding {
	b := g.breaches[node]
	var e explanation
	switch {
	case b == nil: // the condition's owner will tell
	case g.isOutside(g.graph):
		e.path, e.isPlain = g.steps(shorten(g.graph.Plan, g.hops(b.Path), g.isOther)), true
	case g.kind == values.After:
		e = g.explainAfter(node, b, withPath)
	case g.kind == values.OnlyIf:
		e = g.explainOnlyIf(node, b)
	default:
		e = g.explainThen(node, b)
	}
	explained := make([]Finding, len(findings))
	for i, f := range findings {
		if f.Why = g.why(f.Actor, b); f.Help == "" || !e.isPlain {
			f.Help = e.help
		}
		switch {
		case g.kind != values.Then:
			f.Path = slices.Concat(e.path, f.Path)
		case len(f.Path) > 1 && g.graph.Tree.Finally == nil: // the subgraph has said that it can end early
		default:
			f.Path = slices.Concat(f.Path, e.path)
		}
		explained[i], g.undecided[f.Actor] = f, b != nil && b.GaveUp
	}
	return explained
}

func (g *goal) why(a *Actor, b *values.Breach) string {
	name := quote(a.Name.Text)
	if a.Tool != nil {
		name = "the tool " + name
	}
	var broken, claimed string
	switch g.kind {
	case values.After:
		broken, claimed = "can run before "+g.others.Text+" has succeeded", "comes after "+g.others.Text
	case values.OnlyIf:
		broken, claimed = "can run when "+quote(g.condition.Text)+" does not hold", "runs only if "+quote(g.condition.Text)
		if g.hasRivals || g.owner != a.Graph {
			whose := " in the graph " + quote(g.owner.Plan.Name)
			broken, claimed = broken+whose, claimed+whose
		}
	case values.Then:
		broken, claimed = "can succeed without "+g.others.Text+" starting later", "is followed by "+g.others.Text
	}
	if b != nil && b.GaveUp {
		return "the graph is too intricate to prove that " + name + " " + claimed
	}
	return name + " " + broken
}

// withoutOthers gives the help for a selector that no node of any graph matches, or "".
func (g *goal) withoutOthers() string {
	switch {
	case len(g.others.Actors) == 0:
		return "nothing here is " + g.others.Text + "; add such a node, or mend the name"
	case !slices.ContainsFunc(g.others.Actors, func(a *Actor) bool { return a.Tool == nil }):
		return "a model may never call a tool, so " + g.others.Text + " must be a node"
	}
	return ""
}

func (g *goal) explainAfter(node int, b *values.Breach, withPath bool) explanation {
	path, name := g.hops(b.Path), g.nameOf(node)
	if b.GaveUp && withPath && g.pathByEdges != nil {
		path = g.pathByEdges(node)
	}
	isWanted := func(other int) bool { return other != node && g.isOther(other) }
	path = shorten(g.graph.Plan, path, isWanted)
	if len(g.graph.Callers) > 0 && len(path) == 1 && path[0].node == startEdge && len(g.graph.Plan.Start.Routes) == 1 {
		path = nil // the way to the subgraph says it all
	}
	e := explanation{path: g.steps(path), help: g.withoutOthers()}
	if e.help != "" {
		return e
	}
	e.help, e.isPlain = fmt.Sprintf("lead every way to %s through %s", name, g.others.Text), true
	if !b.GaveUp && b.Other != flow.None {
		other := g.nameOf(b.Other)
		words, help := other+" succeeds, but "+name+" does not wait for it", fmt.Sprintf("name %s in the `next` of %s, and start it nowhere else", name, other)
		if b.InEarlierPass {
			words, help = other+" has succeeded only in an earlier pass of the loop", "let each pass of the loop go through "+other
		}
		return explanation{path: append(e.path, g.stepAt(b.Other, words)), help: help}
	}
	for _, h := range path {
		if h.node < 0 || !isWanted(h.node) {
			continue
		}
		switch other := g.nameOf(h.node); h.outcome {
		case isSkipped:
			e.help = fmt.Sprintf("give %s the same `if` as %s, or take that `if` away", name, other)
		case hasNoItems:
			e.help = fmt.Sprintf("skip %s when that list is empty, or give the list `minItems: 1`", name)
		case deadLetters, fallsBack:
			e.help = fmt.Sprintf("give %s a `fallback` that does not lead to %s, such as `fail`", other, name)
		case succeeds:
			if g.claim.Others[h.node] != values.Inside {
				continue
			}
			e.help = fmt.Sprintf("the subgraph of %s can end without %s having succeeded; lead every way to its end through that", other, g.others.Text)
		}
		e.isPlain = false
	}
	return e
}

func (g *goal) explainOnlyIf(node int, b *values.Breach) explanation {
	written := func(node int) string {
		n := &g.graph.Plan.Nodes[node]
		for _, read := range g.condition.Parsed.Reads() {
			if _, sets := n.Set[read.Field]; read.Name == "state" && (sets || slices.Contains(n.Reset, read.Field)) {
				return quote("state." + read.Field)
			}
		}
		return ""
	}
	e := explanation{help: fmt.Sprintf("give %s `if: %s`, or test that in a `when` on every way to it", g.nameOf(node), oneLine(g.condition.Text))}
	path := shorten(g.graph.Plan, g.hops(b.Path), func(node int) bool { return written(node) != "" })
	e.path = g.steps(path)
	isWritten := false
	for i, h := range path {
		if h.node >= 0 && h.outcome == succeeds && written(h.node) != "" {
			e.path[i].Words = fmt.Sprintf("%s writes %s, and %s", h.name(g.graph.Plan), written(h.node), h.way(g.graph.Plan))
			isWritten = true
		}
	}
	if b.Path != nil && b.Other != flow.None && written(b.Other) != "" {
		words := fmt.Sprintf("%s writes %s off that path, and %s sees the write", g.nameOf(b.Other), written(b.Other), g.nameOf(node))
		e.path, isWritten = append(e.path, g.stepAt(b.Other, words)), true
	}
	if isWritten {
		e.help += ", after the last write"
	}
	if g.hasRivals {
		e.help += "; each graph around the node that declares these names must meet the condition, so rename one that means something else"
	}
	return e
}

func (g *goal) explainThen(node int, b *values.Breach) explanation {
	name, finally := g.nameOf(node), g.graph.Tree.Finally
	e := explanation{help: cmp.Or(g.withoutOthers(), "put "+g.others.Text+" in `finally`, which runs however the run ends")}
	if finally == nil {
		e.path, e.isPlain = []Step{g.earlyEnd(node)}, true
		return e
	}
	if b.Status != "" && !g.graph.Flow.InFinally(node) {
		e.path = []Step{{g.graph, finally.Key.Span, fmt.Sprintf("after %s, the run ends as %s", name, quote(b.Status))}}
	}
	path := slices.DeleteFunc(g.hops(b.Path), func(h hop) bool {
		isToldNext := h.outcome == fallsBack && h.edge(g.graph.Plan).Routes[h.route].To[0] == plan.ToDeadLetter
		return isToldNext || b.Halt != nil && g.isOther(h.node) // a halt may come first
	})
	e.path = append(e.path, g.steps(shorten(g.graph.Plan, path, g.isOther))...)
	if !g.finallyHasOther {
		return e
	}
	e.help = "let every way through `finally` lead to " + g.others.Text + "; a condition there may test what " + name + " itself writes"
	if g.graph.Flow.InFinally(node) {
		e.help = "let every way from " + name + " lead to " + g.others.Text
	}
	if b.MayLoseWrites && slices.ContainsFunc(path, func(h hop) bool { return h.outcome == isSkipped }) {
		e.help += "; if a reducer refuses one of its writes, `finally` sees none of them, so leave that write to another node"
	}
	if b.Halt != nil {
		e.path = append(e.path, g.haltStep(b.Halt))
		e.help = "let " + g.others.Text + " come before whatever can end `finally` early"
	}
	return e
}

// earlyEnd tells how a graph without `finally` can end after a node.
func (g *goal) earlyEnd(node int) Step {
	f := g.graph.Flow
	for _, c := range f.Out[node] {
		for _, next := range f.Choices[c].To {
			if n := g.graph.Plan.Nodes[next]; !f.Choices[c].Fallback && !g.isOther(next) && n.Action != nil && n.Fallback == nil {
				return g.stepAt(next, g.nameOf(next)+" fails, or the run is stopped, and no other node starts")
			}
		}
	}
	return g.stepAt(node, "the run is stopped as "+g.nameOf(node)+" finishes, and no other node starts")
}

func (g *goal) haltStep(h *values.Halt) Step {
	name, span := "`finally`", g.graph.Tree.Finally.Key.Span
	if h.Node < len(g.graph.Nodes) {
		name, span = g.nameOf(h.Node), g.graph.Nodes[h.Node].Name.Span
	}
	words := "a condition on the way out of " + name + " may fail"
	switch h.Cause {
	case values.StepLimit:
		words = name + " may be past `limits.max_steps`"
	case values.ReducerFails:
		words = "a reducer may refuse what " + name + " writes"
	case values.EdgeFails, values.NodeFails:
	}
	return Step{g.graph, span, words + ", which ends `finally`"}
}

func (g *goal) nameOf(node int) string { return quote(g.graph.Nodes[node].Name.Text) }

func (g *goal) stepAt(node int, words string) Step {
	return Step{g.graph, g.graph.Nodes[node].Name.Span, words}
}

func (g *goal) hops(path []values.Hop) []hop {
	hops := make([]hop, len(path))
	for i, from := range path {
		h := hop{node: from.Node, route: from.Route}
		switch {
		case from.Node == g.graph.Flow.Start:
			h.node = startEdge
		case from.Node >= len(g.graph.Nodes):
			h.node = finallyEdge
		case from.FallsBack:
			h.outcome = fallsBack
		case from.Skipped:
			h.outcome = isSkipped
		case from.DeadLettered:
			h.outcome = deadLetters
		case from.HasNoItems:
			h.outcome = hasNoItems
		}
		hops[i] = h
	}
	return hops
}

// steps places each hop at the route that it takes, or at what keeps its node from succeeding.
func (g *goal) steps(path []hop) []Step {
	tree, steps := g.graph.Tree, make([]Step, len(path))
	for i, h := range path {
		var edge *dsl.Edge
		switch {
		case h.node == startEdge:
			edge = tree.Start
		case h.node == finallyEdge:
			edge = tree.Finally
		case h.outcome == fallsBack:
			edge = tree.Nodes[h.node].Fallback
		default:
			edge = tree.Nodes[h.node].Next
		}
		span := edge.Routes[h.route].Span
		switch h.outcome {
		case isSkipped:
			span = tree.Nodes[h.node].If.Span
		case hasNoItems:
			span = tree.Nodes[h.node].Foreach.Span
		case deadLetters:
			if span = tree.Nodes[h.node].Name.Span; tree.Nodes[h.node].Fallback != nil {
				span = tree.Nodes[h.node].Fallback.Span
			}
		case succeeds, fallsBack:
		}
		steps[i] = Step{g.graph, span, h.words(g.graph.Plan)}
	}
	return steps
}
