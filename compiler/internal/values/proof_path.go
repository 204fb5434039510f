package values

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
)

// MaxPaths is how many breaches of one claim have a path.
const MaxPaths = 10

// A verdict says whether a formula has the run of a path.
type verdict struct {
	path  int32
	holds bool
}

// describe picks one of the runs that break a claim. The visit is nil for a claim of the kind Then.
func (p *proof) describe(t *trial, node int, at *visit, runs formula) *Breach {
	b := &Breach{Other: flow.None}
	if real := p.unguessed(runs); real != never {
		runs = real
	} else if len(p.found.cutShort) > 0 {
		p.doubtsLaterPasses = true
	}
	if len(t.breaches) >= MaxPaths {
		return b
	}
	inRun := p.memberOf(p.witness(runs))
	if at == nil {
		b.Path, b.MayLoseWrites = p.hops(p.ending, inRun), p.mayBreakReducer(p.graph.Tree.Nodes[node])
		for _, c := range p.status {
			if inRun(c.when) {
				b.Status, _ = c.constant.(string)
			}
		}
		if i := slices.IndexFunc(p.halts, func(h Halt) bool { return inRun(h.when) }); i >= 0 {
			b.Halt = &p.halts[i]
		} else if last := len(b.Path) - 1; last >= 0 && p.repeats(b.Path[last]) {
			b.Halt = &Halt{Node: b.Path[last].Node, Cause: StepLimit}
		}
		return b
	}
	b.Path = p.hops(waysTo(at, inRun), inRun)
	for _, m := range t.marks {
		if at.node != flow.None && inRun(m.when) {
			b.Other, b.InEarlierPass = m.node, p.isInEarlierPass(m, at)
		}
	}
	for _, name := range namesIn(t.Condition) {
		if k := p.keys[name.field]; k != nil && name.name == "state" {
			if writer := p.lastWriter(k, at, inRun); writer != flow.None && !slices.ContainsFunc(b.Path, func(h Hop) bool { return h.Node == writer }) {
				b.Other = writer
			}
		}
	}
	return b
}

// repeats reports whether a hop goes back to the head of a loop.
func (p *proof) repeats(h Hop) bool {
	if p.graph.Flow.LevelOf[h.Node] == 0 {
		return false
	}
	edge := p.graph.Tree.Nodes[h.Node].Next
	if h.FallsBack {
		edge = p.graph.Tree.Nodes[h.Node].Fallback
	}
	return slices.ContainsFunc(edge.Routes[h.Route].Targets, func(target dsl.Name) bool {
		to, isNode := p.graph.NodeIDs[target.Text]
		return isNode && p.graph.Flow.Repeats(h.Node, to)
	})
}

// lastWriter gives the node whose write to a key a visit sees last in a run, or flow.None.
func (p *proof) lastWriter(k *key, at *visit, inRun func(formula) bool) int {
	for _, w := range slices.Backward(k.writes[max(len(k.writes)-maxWrites, 0):]) {
		if !w.noted && inRun(w.when) && p.sees(&view{node: at.node, pass: at.pass}, w) {
			return w.node
		}
	}
	return flow.None
}

// memberOf is [logic.holds] for many formulas. Those along a path share their tails, which it walks once.
func (p *proof) memberOf(w witness) func(formula) bool {
	p.paths++
	p.verdicts = append(p.verdicts, make([]verdict, len(p.tests)-len(p.verdicts))...)
	var holds func(f formula) bool
	holds = func(f formula) bool {
		if f <= always {
			return f == always
		}
		if p.verdicts[f].path != p.paths {
			t := p.tests[f]
			next := t.below
			if number, set := w[t.variable]; set && number >= t.cut {
				next = t.above
			}
			p.verdicts[f] = verdict{p.paths, holds(next)}
		}
		return p.verdicts[f].holds
	}
	return holds
}

// waysTo gives, in canonical order, the edges by which a run comes to a visit, on all its branches.
func waysTo(end *visit, inRun func(formula) bool) (ways []arrival) {
	seen := map[*visit]bool{}
	for queue := []*visit{end}; len(queue) > 0; queue = queue[1:] {
		for _, a := range queue[0].arrivals {
			if !seen[a.from] && inRun(a.when) {
				seen[a.from], ways, queue = true, append(ways, a), append(queue, a.from)
			}
		}
	}
	slices.Reverse(ways)
	slices.SortStableFunc(ways, func(a, b arrival) int { return a.from.number - b.from.number })
	return ways
}

func (p *proof) hops(ways []arrival, inRun func(formula) bool) (path []Hop) {
	for _, a := range ways {
		if v := a.from; inRun(a.when) {
			path = append(path, Hop{
				Node: v.node, Route: a.route, FallsBack: a.fallsBack,
				Skipped: inRun(v.skipped), HasNoItems: inRun(v.hasNoItems), DeadLettered: inRun(v.deadLettered),
			})
		}
	}
	return path
}
