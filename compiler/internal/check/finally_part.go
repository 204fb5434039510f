package check

import (
	"slices"
	"time"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

// A crossing is a target of a choice that lies on the other side of the line between `finally` and the rest.
type crossing struct{ choice, to int }

// setFinallyApart marks the nodes of `finally`, takes out the edges between them and the
// rest, and joins `finally` to `start` by a choice of its own. Where both lead to a node,
// it belongs to the one that names it outright, and otherwise to the rest.
func (p *pass) setFinallyApart() {
	next := make([][]int, len(p.nodes))
	for _, choice := range p.choices {
		next[choice.From] = append(next[choice.From], choice.To...)
	}
	owner := make([]*node, len(p.nodes))
	claim := func(entry *node, ids []int) (claimed []int) {
		for _, id := range ids {
			if owner[id] == nil {
				owner[id], p.nodes[id].inFinally, claimed = entry, entry == p.finally, append(claimed, id)
			}
		}
		return claimed
	}
	spread := func(entry *node, queue []int) {
		for i := 0; i < len(queue); i++ {
			queue = append(queue, claim(entry, next[queue[i]])...)
		}
	}
	rest := claim(p.start, append([]int{p.start.id}, next[p.start.id]...))
	closing := claim(p.finally, append([]int{p.finally.id}, next[p.finally.id]...))
	spread(p.start, rest)
	spread(p.finally, closing)

	for c := range p.choices {
		choice := &p.choices[c]
		choice.To = slices.DeleteFunc(choice.To, func(to int) bool {
			crosses := owner[choice.From] != nil && owner[choice.From] != owner[to]
			if crosses {
				p.crossings, p.loose = append(p.crossings, crossing{c, to}), append(p.loose, choice.From)
			}
			return crosses
		})
	}
	slices.Sort(p.loose)
	for _, n := range p.declared() {
		if n.inFinally && n.canFailOutright() { // only its branch ends, so a merge can still run
			p.choices, p.routes = append(p.choices, flow.Choice{From: n.id, Fallback: true}), append(p.routes, route{})
		}
	}
	p.choices = append(p.choices, flow.Choice{From: p.start.id, To: []int{p.finally.id}, Finally: true})
	p.routes = append(p.routes, route{})
}

// canFailOutright reports whether the graph itself says that the node's failure is final.
func (n *node) canFailOutright() bool {
	if n.Fallback == nil {
		return n.spec.AlwaysFails()
	}
	return slices.ContainsFunc(n.Fallback.Routes, func(r dsl.Route) bool { return len(r.Targets) == 1 && r.Targets[0].Text == plan.ToFail })
}

// mayBeInFinally reports whether a node belongs to `finally`, or may once another mistake is mended.
func (p *pass) mayBeInFinally(n *node) bool {
	return n.inFinally || p.tree.Broken || p.finally != nil && (p.flow == nil || !p.flow.Reached(n.id) || len(p.crossings) > 0)
}

// carriesOn reports whether the node's action can fail and then follow `next` with no
// fallback that says so. In `finally` that is the rule.
func (n *node) carriesOn() bool {
	return n.inFinally && n.Fallback == nil && !n.spec.AlwaysFails() && (n.Expect != nil || n.Action != nil && n.kind != plan.Wait)
}

func (n *node) canDeadLetter() bool { return n.deadLetter != nil || n.carriesOn() }

// part names, in a message, what a failure at the node's step limit ends.
func (n *node) part() string {
	if n.inFinally {
		return "`finally`"
	}
	return "the run"
}

func (p *pass) deadlineOf(n *node) dsl.Setting[time.Duration] {
	if n.inFinally {
		return dsl.Setting[time.Duration]{}
	}
	return p.tree.Limits.Deadline
}

// firstLoopBeside returns the first loop in the node's part of the graph, which is `finally` or the rest; or nil.
func (p *pass) firstLoopBeside(n *node) *flow.Level {
	for _, loop := range p.flow.Levels[1:] {
		if p.head(loop).inFinally == n.inFinally {
			return loop
		}
	}
	return nil
}

// fewestSteps is the length of the shortest way through the node's part of the graph.
func (p *pass) fewestSteps(n *node) int {
	if n.inFinally {
		return p.stepsToEnd()[p.finally.id] - 1 // its edge is no step
	}
	return p.stepsToEnd()[p.start.id]
}

// finallyReads reports whether an expression of `finally` passes the test.
func (p *pass) finallyReads(test func(*Site) bool) bool {
	return p.finally != nil && slices.ContainsFunc(p.nodes, func(n *node) bool { return n.inFinally && (n.unparseable || p.reads(n, test)) })
}
