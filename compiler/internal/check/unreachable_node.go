package check

import (
	"slices"

	"github.com/graphc/graphc/dsl/diag"
)

var unreachableNode = Check{
	Code:     "unreachable-node",
	Severity: diag.Error,
	Summary:  "No path from `start` or `finally` leads to a node.",
	Reason: "It can never run, which usually means that an edge was forgotten. Nodes that only name each other are " +
		"unreachable too.",
	Bad: `name: article
start: draft
nodes:
  draft:
    next: end
  publish:
    next: end
`,
	Good: `name: article
start: draft
nodes:
  draft:
    next: publish
  publish:
    next: end
`,
	run: checkUnreachable,
}

func checkUnreachable(p *pass) {
	if p.flow == nil || len(p.flow.Order) == len(p.nodes) {
		return
	}
	next, namedBy := make([][]int, len(p.nodes)), make([]*node, len(p.nodes))
	for _, choice := range p.choices {
		next[choice.From] = append(next[choice.From], choice.To...)
		for _, to := range choice.To {
			if to != choice.From && namedBy[to] == nil {
				namedBy[to] = p.nodes[choice.From]
			}
		}
	}
	excused := p.excusedNodes(next, namedBy)
	for _, n := range p.declared() {
		if excused == nil || excused[n.id] {
			continue
		}
		entries := "`start`"
		if p.finally != nil {
			entries = "`start` or `finally`"
		}
		f := p.report(n.Name.Span, "no path from %s leads to `%s`", entries, n.name()).
			help("name it in the `next` or `fallback` of a node that runs, or remove it")
		if from := namedBy[n.id]; from != nil {
			f.note(from.Name.Span, "`%s` leads to it, but cannot be reached either", from.name())
		}
	}
}

// excusedNodes marks the nodes that are reached, or may well be once the
// graph's other mistakes are mended. It returns nil if any node may be.
func (p *pass) excusedNodes(next [][]int, namedBy []*node) []bool {
	excused := make([]bool, len(p.nodes))
	var queue []int
	excuse := func(id int) {
		if id < len(excused) && !excused[id] {
			excused[id], queue = true, append(queue, id)
		}
	}
	var orphans []int
	for _, n := range p.declared() {
		if namedBy[n.id] == nil {
			orphans = append(orphans, n.id)
		}
	}
	misses := map[*node][]string{}
	for _, m := range p.misses {
		misses[m.from] = append(misses[m.from], m.meant)
	}
	withoutElse := map[diag.Location]bool{}
	for _, d := range p.parsed {
		if d.Code == missingElse.Code {
			withoutElse[d.Location] = true
		}
	}
	excuse(p.flow.Start)
	for _, c := range p.crossings {
		excuse(c.to)
	}
	for i := 0; i < len(queue); i++ {
		n := p.nodes[queue[i]]
		for _, to := range next[n.id] {
			excuse(to)
		}
		forgotten := n.Next == nil && !n.spec.AlwaysFails()
		for _, edge := range n.edges() {
			if edge != nil && edge.Broken {
				if forgotten = true; !withoutElse[p.tree.Source.Locate(edge.Key.Span)] {
					return nil
				}
			}
		}
		if n.Broken {
			return nil
		}
		// A forgotten edge most likely led to the next node in the file.
		if _, ok := slices.BinarySearch(orphans, n.id+1); ok && forgotten {
			excuse(n.id + 1)
		}
		for _, meant := range misses[n] {
			if id, ok := p.nodeNames.ids[meant]; ok {
				excuse(id)
			} else if meant == "" && len(orphans) > 0 { // perhaps a node was renamed
				at, _ := slices.BinarySearch(orphans, n.id+1)
				at %= len(orphans)
				excuse(orphans[at])
				orphans = slices.Delete(orphans, at, at+1)
			}
		}
	}
	return excused
}
