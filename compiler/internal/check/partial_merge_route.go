package check

import (
	"slices"
	"sync"

	"github.com/graphc/graphc/compiler/internal/flow"
)

// checkIdleRoutes reports a condition on the way to a merge that another branch is sure to reach.
func (p *pass) checkIdleRoutes() {
	decides := func(id int) bool { return p.nodes[id].Next != nil && len(p.nodes[id].Next.Routes) > 1 }
	prober, doomed, watched := p.flow.Prober(), sync.OnceValue(p.doomed), map[*node]*watch{}
	for _, branch := range p.flow.Branches(decides) {
		keys := map[string]bool{"": true} // a merge that reads what the branch writes takes it as optional
		for _, id := range branch.Nodes {
			for _, write := range p.nodes[id].Set {
				keys[write.Key.Text] = true
			}
		}
		for i, id := range branch.Nodes {
			n, merge := p.nodes[id], branch.Merges[i]
			if merge == flow.None || !decides(id) || p.beforeLoose[id] || !slices.Contains(p.nextTargets(n), merge) {
				continue
			}
			target := p.nodes[merge]
			if !target.acts() || target.If != nil || p.firstUnguarded(target, keys, watched) != target || !p.surelyReaches(branch.FanOut, merge) {
				continue
			}
			for _, c := range p.flow.Out[id] {
				choice := p.choices[c]
				if choice.Fallback || prober.Leads(choice.To, merge) || slices.ContainsFunc(choice.To, func(to int) bool { return doomed()[to] }) {
					continue
				}
				f := p.report(p.routes[c].span(), "when `%s` takes this route, `%s` still runs, since another branch leads to it", n.name(), target.name())
				p.noteFanOut(f, branch.FanOut).help("keep the decision with `set`, and test it at a node where the branches have met")
				break
			}
		}
	}
}

// surelyReaches reports whether a choice leads to a node by edges that have no condition.
func (p *pass) surelyReaches(choice, goal int) bool {
	const farthest = 32 // keeps the check linear
	first := p.choices[choice].To
	queue := slices.Clone(first[:min(len(first), farthest)])
	for i := 0; i < min(len(queue), farthest); i++ {
		n := p.nodes[queue[i]]
		if n.id == goal {
			return true
		}
		if n.Next != nil && len(n.Next.Routes) == 1 && n.Next.Choose == nil {
			queue = append(queue, p.nextTargets(n)...)
		}
	}
	return false
}
