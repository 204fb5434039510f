package values

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/graphc/graphc/dsl"
)

// Overrun is a place that no run gets past within `max_steps` or the deadline.
type Overrun struct {
	Node int
	// Edge and Route name a route. Edge is nil for the node's own wait.
	Edge  *dsl.Edge
	Route int
	// Steps, or else Waited, is the least that a run through there needs.
	Steps  int
	Waited time.Duration
	// Pass is the pass of the node's loop that the limit cuts off, if the route is
	// not taken before. Steps and Waited then only say which limit it is.
	Pass int
	// AtDefaults says that this holds when the inputs have their defaults.
	AtDefaults bool
}

// A passage is the earliest that runs get through a route or a wait.
type passage struct {
	Overrun
	exact bool // in a pass that was followed exactly
}

type passageKey struct {
	node  int
	edge  *dsl.Edge
	route int
}

func (g *Graph) isLate(node, steps int, waited time.Duration) bool {
	maxSteps, deadline := g.limitsAt(node)
	return maxSteps > 0 && steps > maxSteps || deadline > 0 && waited > deadline
}

func (f *findings) notePassage(v *visit, o Overrun) {
	key, p := passageKey{o.Node, o.Edge, o.Route}, passage{o, !v.pass.general}
	if !p.exact {
		p.Pass = v.pass.number
	}
	i, known := f.passageIndex[key]
	switch {
	case !known:
		f.passageIndex[key], f.passages = len(f.passages), append(f.passages, p)
	case p.exact && !f.passages[i].exact:
		f.passages[i] = p
	case p.exact == f.passages[i].exact:
		f.passages[i].Steps, f.passages[i].Waited = min(f.passages[i].Steps, p.Steps), min(f.passages[i].Waited, p.Waited)
	}
}

func (f *findings) noteTaken(r *run, v *visit, edge *dsl.Edge, route int) {
	g := r.graph
	if v.pass.level > 0 && !v.pass.general && edge.Key.Text == "next" {
		f.noteExit(g, v.pass, edge.Routes[route])
	}
	maxSteps, deadline := g.limitsAt(v.node)
	if maxSteps == 0 && deadline == 0 && v.pass.level == 0 {
		return
	}
	rest := 0
	for _, target := range edge.Routes[route].Targets {
		if to, isNode := g.NodeIDs[target.Text]; isNode && maxSteps > 0 && !g.Flow.Repeats(v.node, to) {
			rest = max(rest, g.StepsToEnd[to])
		}
	}
	f.notePassage(v, Overrun{Node: v.node, Edge: edge, Route: route, Steps: v.steps + rest, Waited: v.waited})
}

// exits says in which passes a loop is left by a `next`.
type exits struct{ first, later, repeats bool }

func (f *findings) noteExit(g *Graph, p *pass, route dsl.Route) {
	e := f.exits[p.level]
	e.repeats = e.repeats || p.number > 1
	if slices.ContainsFunc(route.Targets, func(target dsl.Name) bool {
		to, isNode := g.NodeIDs[target.Text]
		return !isNode || !g.Flow.Holds(p.level, to)
	}) {
		e.first, e.later = e.first || p.number == 1, e.later || p.number > 1
	}
	f.exits[p.level] = e
}

func (e exits) traps() bool { return e.first && e.repeats && !e.later }

func (f *findings) traps() []int {
	var loops []int
	for _, level := range slices.Sorted(maps.Keys(f.exits)) {
		if f.exits[level].traps() && f.Open[level] && !f.cutShort[level] {
			loops = append(loops, level)
		}
	}
	return loops
}

func (f *findings) noteWait(r *run, v *visit, takes time.Duration) {
	if _, deadline := r.graph.limitsAt(v.node); deadline > 0 {
		f.notePassage(v, Overrun{Node: v.node, Waited: v.waited + min(takes, math.MaxInt64-v.waited)})
	}
}

// unconfirmed reports whether more exact passes might take a route that only the general one has taken.
func (f *findings) unconfirmed(g *Graph) bool {
	for level, e := range f.exits {
		if maxSteps, _ := g.limitsAt(g.Flow.Levels[level].Heads[0]); e.traps() && f.cutShort[level] && maxSteps > 0 {
			return true
		}
	}
	return slices.ContainsFunc(f.passages, func(p passage) bool { return !p.exact && f.isCutShort(g, p.Node) })
}

func (f *findings) isCutShort(g *Graph, node int) bool {
	for level := g.Flow.LevelOf[node]; level > 0; level = g.Flow.Levels[level].Parent {
		if f.cutShort[level] {
			return true
		}
	}
	return false
}

// overruns lists the places in the order that runs get there. Mending the first may mend the rest.
func (f *findings) overruns(g *Graph) []Overrun {
	var found []Overrun
	for _, p := range f.passages {
		if p.exact && g.isLate(p.Node, p.Steps, p.Waited) || !p.exact && p.Edge != nil && f.reached[p.Node+1] && !f.isCutShort(g, p.Node) {
			found = append(found, p.Overrun)
		}
	}
	return found
}

// Needs gives the least that a run needs to take the route of an overrun, where a limit has cut off its loop.
func (r *Result) Needs(o Overrun) (steps int, waited time.Duration, known bool) {
	if o.Pass == 0 {
		return 0, 0, false
	}
	f := deepen(r.graph.withoutLimits(), o.AtDefaults)
	i, taken := f.passageIndex[passageKey{o.Node, o.Edge, o.Route}]
	if !f.Complete || !taken {
		return 0, 0, false
	}
	return f.passages[i].Steps, f.passages[i].Waited, f.passages[i].exact
}
