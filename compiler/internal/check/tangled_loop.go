package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
)

var tangledLoop = Check{
	Code:     "tangled-loop",
	Severity: diag.Warning,
	Summary: "Two heads of a loop can be reached for the same pass, and one leads to the other or they are not always " +
		"reached together.",
	Reason: "A loop's heads are the nodes at which it is entered. An edge to a head always starts another pass, so a " +
		"head does not wait for another as a merge would, and it may run twice or see only some of the results. " +
		"Give the loop one head, and fan out from there.",
	Bad: `name: research
state:
  rounds: {type: integer, reducer: sum}
start: [search, write]
nodes:
  search:
    set: {rounds: 1}
    next: write
  write:
    next:
      - when: state.rounds < 3
        to: search
      - else: end
`,
	Good: `name: research
state:
  rounds: {type: integer, reducer: sum}
start: search
nodes:
  search:
    set: {rounds: 1}
    next: write
  write:
    next:
      - when: state.rounds < 3
        to: search
      - else: end
`,
	run: checkTangledLoops,
}

func checkTangledLoops(p *pass) {
	if p.flow == nil || len(p.flow.Together) == 0 {
		return
	}
	together := make([][]flow.Heads, len(p.flow.Levels))
	for _, heads := range p.flow.Together {
		together[heads.Loop] = append(together[heads.Loop], heads)
	}
	p.loops(func(id int, loop *flow.Level) {
		for _, heads := range together[id] {
			if a, b, choice, why := p.findTangle(heads); why != "" {
				p.report(p.head(loop).Name.Span, "`%s` and `%s` can both start a pass of one loop, and %s", p.nodes[a].name(), p.nodes[b].name(), why).
					note(p.routes[choice].span(), "`%s` leads to `%s`", p.nodes[p.choices[choice].From].name(), p.nodes[b].name()).
					help("give the loop one head: a node without an action that every way in, and every repeat, leads to")
				return
			}
		}
	})
}

// findTangle returns two of the heads, a choice that leads to b, and what is
// wrong with it; or no reason.
func (p *pass) findTangle(heads flow.Heads) (a, b, choice int, why string) {
	groupOf := map[int]int{}
	for group, ids := range heads.Groups {
		for _, id := range ids {
			groupOf[id] = group
		}
	}
	covered := map[int]bool{}
	for group, ids := range heads.Groups {
		for _, b := range ids {
			for _, c := range p.flow.In[b] {
				from := p.choices[c].From
				if other, ok := groupOf[from]; ok && other != group {
					return from, b, c, "the edge between them starts another pass instead of waiting"
				}
				// A branch that has no other way to go leaves the other heads to its siblings.
				if covered[c] || p.inBranch(from) && len(p.flow.Out[from]) == 1 {
					continue
				}
				covered[c] = true
				named := make([]bool, len(heads.Groups))
				for _, to := range p.choices[c].To {
					if other, ok := groupOf[to]; ok {
						named[other] = true
					}
				}
				if missing := slices.Index(named, false); missing >= 0 && p.onlyHeads(c) {
					return heads.Groups[missing][0], b, c, "they are not always reached together"
				}
			}
		}
	}
	return 0, 0, 0, ""
}

// onlyHeads reports whether a choice has no other branch that could lead on to a head.
func (p *pass) onlyHeads(choice int) bool {
	return !slices.ContainsFunc(p.choices[choice].To, func(to int) bool { return !p.flow.IsHead[to] })
}
