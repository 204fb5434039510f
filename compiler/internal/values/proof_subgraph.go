package values

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
)

// A proof follows a subgraph anew at each place where it is run, with the inputs that it gets
// there. So an `if` in the subgraph goes together with one in the parent. That has an allowance
// of work. Past it, a subgraph may fail, may do all that is in doubt, and is sure of nothing.

// An inside is what the subgraphs of one visit mean for one trial.
type inside struct {
	// needs has the runs in which they leave it to the parent to meet the claim.
	needs formula
	// gives has those in which one of the others has succeeded by their end, for After, or starts, for Then.
	gives formula
	// onlyIfSucceeds says, for Then, that gives leaves out the stops. It holds only where the node succeeds.
	onlyIfSucceeds bool
}

// A followed subgraph has the runs in which it reaches its end, and those in which it may fail.
type followed struct {
	ends, mayFail formula
	byTrial       map[*trial]inside
}

// followSubgraphs notes in the visit what a node's subgraphs mean for each trial.
// It gives the runs in which the node's own can reach its end.
func (p *proof) followSubgraphs(s *setting, n *dsl.Node) (ends formula) {
	v := s.visit
	note := func(f followed, gives bool) {
		if v.inside == nil {
			v.inside = map[*trial]inside{}
		}
		for _, t := range p.byNode[v.node] {
			in, known := f.byTrial[t]
			if !known {
				in.needs = always
			}
			all := v.inside[t]
			all.needs = p.or(all.needs, p.and(s.guard, in.needs))
			if gives {
				all.gives, all.onlyIfSucceeds = p.or(all.gives, p.and(s.guard, in.gives)), all.onlyIfSucceeds || in.onlyIfSucceeds
			}
			v.inside[t] = all
		}
	}
	if n.Action == nil || !specOf(n).HasParts() {
		return always
	}
	_, tools := p.graph.Uses(v.node)
	for _, tool := range tools {
		if p.graph.Subgraph(tool.Action) != nil {
			note(p.followSubgraph(s.with("args", p.unknown()), tool.Action, false), false)
		}
	}
	child := p.graph.Subgraph(n.Action)
	if child == nil {
		return always
	}
	f := followed{ends: always, mayFail: always}
	// One that loses a race is cut off anywhere, and one that is tried again may start over.
	startsOver := n.Retry != nil && (child.Tree.Finally != nil || n.Expect != nil || n.Returns != nil)
	if !n.Enough.Given && !startsOver {
		f = p.followSubgraph(s, n.Action, (p.graph.Flow.InFinally(v.node) || p.undisturbed && p.isSheltered) && n.Timeout.Value == 0)
	}
	note(f, true)
	if n.Timeout.Value > 0 || n.Returns != nil || n.Foreach != nil && f.mayFail != never {
		f.mayFail = always
	}
	v.hasSubgraph, v.subgraphMayFail = true, p.or(v.subgraphMayFail, f.mayFail)
	return f.ends
}

// followSubgraph follows the graph of an action. Sheltered says that nothing outside stops it.
func (p *proof) followSubgraph(s *setting, action *dsl.Action, sheltered bool) followed {
	graph := p.graph.Subgraph(action)
	f := followed{ends: always, mayFail: always}
	work := func() {
		p.spend(graph.Flow.Start)
		inputs, fits, plain := s.silenced().inputsOf(action, graph.Tree)
		if inputs == nil {
			return
		}
		outer := p.byNode[s.visit.node]
		claims := make([]Claim, len(outer))
		for i, t := range outer {
			claims[i] = t.In(graph)
		}
		follow := func(claims []Claim, ignoreCuts bool) *proof {
			r := p.newRun(graph.withoutUncheckedTypes(), p.precision, false)
			r.inputs, r.proof = inputs, newProof(r, claims)
			r.proof.isInner, r.proof.isSheltered = true, sheltered
			isAlone := sheltered && !p.isInner && !r.forks && !p.finallyForks() // so nothing but its own failure cuts it short
			r.proof.undisturbed = graph.Deadline == 0 && (ignoreCuts || isAlone || !slices.ContainsFunc(claims, graph.needsFinally))
			r.walk()
			r.proof.conclude()
			return r.proof
		}
		inner := follow(claims, false)
		outcome, forThen := inner, inner
		switch { // its cuts would look like failures, so it is followed again without them
		case inner.undisturbed || graph.Deadline > 0:
		case sheltered && !p.isInner && !inner.forks:
			// Only a halt in another branch of `finally` can cut it, and that breaks a Then anyway.
			outcome = follow(claims, true)
			forThen = outcome
		default:
			outcome = follow(nil, true)
		}
		found := followed{ends: outcome.ends, mayFail: always, byTrial: map[*trial]inside{}}
		if outputs := graph.Tree.Outputs; plain && outcome.undisturbed && (outputs == nil || !isComputed(outputs)) {
			found.mayFail = outcome.halted(false)
		}
		for i, t := range inner.trials {
			if t.Kind == Then {
				t = forThen.trials[i]
			}
			in := inside{needs: t.needs, onlyIfSucceeds: forThen.mayEndAnywhere()}
			if t.Nodes[flow.None] != 0 && (plain || t.Kind == After) {
				in.gives = p.minus(fits, t.lacks)
			}
			found.byTrial[outer[i]] = in
		}
		f = found
	}
	if p.isInner {
		work()
	} else {
		p.withinAllowance(&p.subgraphAllowance, work)
	}
	return f
}

func (p *proof) finallyForks() bool {
	f := p.graph.Flow
	p.spend(len(f.Choices) / 16)
	return slices.ContainsFunc(f.Choices, func(c flow.Choice) bool { return len(c.To) > 1 && f.InFinally(c.From) })
}

// needsFinally reports whether it bears on a claim where the graph's main part was cut short.
func (g *Graph) needsFinally(claim Claim) bool {
	for node := range claim.Nodes {
		if g.Tree.Finally != nil && (claim.Kind == Then || g.Flow.InFinally(node)) {
			return true
		}
	}
	return false
}

// inputsOf gives the inputs that an action hands to its graph, or nil if their names are computed.
// Fits has the runs in which they are right, and plain says that they can be wrong in no other.
func (s *setting) inputsOf(action *dsl.Action, child *dsl.Graph) (inputs value, fits formula, plain bool) {
	given := action.Args.Field("inputs")
	if given != nil && given.Kind != dsl.MappingValue {
		return nil, never, false
	}
	fields, fits, plain := map[string]value{}, always, true
	for _, in := range child.Inputs {
		i := -1
		if given != nil {
			i = slices.IndexFunc(given.Fields, func(f dsl.Field) bool { return f.Key.Text == in.Name.Text })
		}
		if i < 0 {
			fields[in.Name.Text] = s.literal(in.Default.JSON())
			continue
		}
		template, want := given.Fields[i].Value, shapeOf(in.Schema.JSON)
		v := s.render(template)
		fits, plain = s.and(fits, s.hold(template, v, want, "")), plain && s.fitsPlainly(template, in.Schema.JSON)
		fields[in.Name.Text] = s.retyped(s.settled(v), want)
	}
	return only(s.literalObject(fields)), fits, plain
}
