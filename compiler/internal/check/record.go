package check

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// A record says who looks at the record of failures. Each slice is by node, and
// marks those that look, or lead to one that does.
type record struct {
	seesFailures, seesGaps, weighsGaps []bool
	finallyWeighsGaps                  bool
	core                               []*node // by node: the core source whose chain it can be in
}

func (p *pass) record() *record {
	if p.recordFacts != nil {
		return p.recordFacts
	}
	lookers := func(looks func(*node) bool) []bool {
		ids := slices.Clone(p.loose)
		for _, n := range p.nodes {
			if n.unparseable || looks(n) {
				ids = append(ids, n.id)
			}
		}
		return p.flow.Ancestors(ids...)
	}
	decisive := p.decisiveKeys()
	p.recordFacts = &record{
		seesFailures: lookers(func(n *node) bool { return p.reads(n, seesFailure) }),
		seesGaps:     lookers(func(n *node) bool { return p.reads(n, seesGap) }),
		weighsGaps: lookers(func(n *node) bool {
			return slices.ContainsFunc(n.sites, func(s *Site) bool { return seesGap(s) && bearsOnCondition(s, decisive) })
		}),
		finallyWeighsGaps: p.finallyReads(func(s *Site) bool { return seesGapAtEnd(s) && bearsOnCondition(s, decisive) }),
		core:              p.coreChains(),
	}
	return p.recordFacts
}

func seesFailure(s *Site) bool { return s.readsKey(failures) || s.readsName("error") }
func seesGap(s *Site) bool     { return s.readsKey(deadLetters) }

// seesGapAtEnd also holds where `run.status` is used to tell a completed run from a degraded one.
func seesGapAtEnd(s *Site) bool {
	return seesGap(s) || s.readsField("run", "status") && strings.Contains(s.Expr.Text, "completed") != strings.Contains(s.Expr.Text, "degraded")
}

// reads reports whether an expression that the node evaluates passes the test.
func (p *pass) reads(n *node, test func(*Site) bool) bool {
	return slices.ContainsFunc(n.sites, test) || slices.ContainsFunc(p.sharedSites(n), test)
}

// outputsRead reports whether an output passes the test, or might if it had parsed.
func (p *pass) outputsRead(test func(*Site) bool) bool {
	return slices.ContainsFunc(p.outputs, test) || p.tree.Broken || p.flawed && p.tree.Outputs != nil
}

// afterNext reports whether the node's `next` has a condition that passes the
// test, or leads to a marked node.
func (p *pass) afterNext(n *node, marked []bool, test func(*Site) bool) bool {
	return n.unparseable || n.Broken || n.Next == nil || n.Next.Broken ||
		slices.ContainsFunc(n.sites, func(s *Site) bool { return s.Scope.place == inNext && test(s) }) ||
		slices.ContainsFunc(p.nextTargets(n), func(id int) bool { return marked[id] })
}

// bearsOnCondition reports whether an expression's value can bear on a condition: it is
// one, sets a decisive key, or goes into an action whose result does either.
func bearsOnCondition(s *Site, decisive map[string]bool) bool {
	direct := func(s *Site) bool { return s.decides() || s.Scope.place == inSet && decisive[s.key] }
	switch s.Scope.place {
	case inForeach:
		return slices.ContainsFunc(s.Scope.node.Set, func(write dsl.Field) bool { return decisive[write.Key.Text] })
	case inAction:
		return slices.ContainsFunc(s.Scope.node.sites, func(other *Site) bool {
			return other.Scope.place != inExpect && direct(other) && other.readsName("result")
		})
	}
	return direct(s)
}

// decisiveKeys returns the state keys that a condition reads, and those that
// they are set from.
func (p *pass) decisiveKeys() map[string]bool { return p.keysFeeding((*Site).decides) }

// keysFeeding returns the state keys that the wanted expressions read, and those
// that they are set from.
func (p *pass) keysFeeding(wanted func(*Site) bool) map[string]bool {
	decisive, feeding := map[string]bool{}, map[string][]expression.Read{}
	var queue []string
	add := func(reads []expression.Read) {
		for _, read := range reads {
			if read.Name == "state" && !decisive[read.Field] {
				decisive[read.Field], queue = true, append(queue, read.Field)
			}
		}
	}
	for _, s := range p.sites {
		if wanted(s) {
			add(s.reads)
		} else if s.Scope.place == inSet {
			feeding[s.key] = append(feeding[s.key], s.reads...)
		}
	}
	for i := 0; i < len(queue); i++ {
		add(feeding[queue[i]])
	}
	return decisive
}

func (p *pass) coreChains() []*node {
	core := make([]*node, len(p.nodes))
	var queue []int
	for _, n := range p.nodes {
		if n.Tier.Value == "core" {
			core[n.id], queue = n, append(queue, n.id)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, c := range p.flow.Out[queue[i]] {
			for _, to := range p.choices[c].To {
				if p.choices[c].Fallback && core[to] == nil {
					core[to], queue = core[queue[i]], append(queue, to)
				}
			}
		}
	}
	return core
}

// deadLetterers returns the nodes that can run and dead-letter. Those of `finally` are
// left out: by then the result is made, and the run's status tells of their gaps.
func (p *pass) deadLetterers() []*node {
	var list []*node
	for _, n := range p.nodes {
		if n.deadLetter != nil && !n.inFinally && p.flow != nil && p.flow.Reached(n.id) && !p.tree.Broken {
			list = append(list, n)
		}
	}
	return list
}
