package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/plan"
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
	p.choices = append(p.choices, flow.Choice{From: p.start.id, To: []int{p.finally.id}, Finally: true})
	p.routes = append(p.routes, route{})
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
