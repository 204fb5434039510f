package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var sharedFallback = Check{
	Code:     "shared-fallback",
	Severity: diag.Warning,
	Summary:  "Two failures can reach one run of a node that reads `error`.",
	Reason: "A node runs once however many edges lead to it, and `error` is only the first failure, so the others " +
		"would go unreported. `state.failures` has them all.",
	Bad: `name: sync
start: [orders, stock]
nodes:
  orders:
    http: {url: "https://example.com/orders"}
    next: end
    fallback: alert
  stock:
    http: {url: "https://example.com/stock"}
    next: end
    fallback: alert
  alert:
    http:
      url: https://example.com/alerts
      json: ${{ error }}
    next: end
`,
	Good: `name: sync
start: [orders, stock]
nodes:
  orders:
    http: {url: "https://example.com/orders"}
    next: end
    fallback: alert
  stock:
    http: {url: "https://example.com/stock"}
    next: end
    fallback: alert
  alert:
    http:
      url: https://example.com/alerts
      json: ${{ state.failures }}
    next: end
`,
	run: checkSharedFallbacks,
}

func checkSharedFallbacks(p *pass) {
	if p.flow == nil {
		return
	}
	var contests []flow.Contest
	var readers []*Site
	for _, n := range p.nodes {
		// In its own fallback's conditions, `error` is the node's own failure.
		reader := slices.IndexFunc(n.sites, func(s *Site) bool { return s.Scope.place != inFallback && s.readsName("error") })
		if !n.catches || reader < 0 || p.reads(n, func(s *Site) bool { return s.readsKey(failures) }) {
			continue
		}
		// A repeat edge leads to another run of the node than the other edges do.
		var sources [2][]flow.Access
		for _, c := range p.flow.In[n.id] {
			if from := p.choices[c].From; p.choices[c].Fallback && p.flow.Repeats(from, n.id) {
				sources[1] = append(sources[1], flow.Access{Node: from})
			} else if p.choices[c].Fallback {
				sources[0] = append(sources[0], flow.Access{Node: from})
			}
		}
		for _, accesses := range sources {
			contests, readers = append(contests, flow.Contest{Accesses: accesses, EvenOrdered: true}), append(readers, n.sites[reader])
		}
	}
	told := map[*Site]bool{}
	for _, race := range p.flow.Races(contests) {
		s, accesses := readers[race.Contest], contests[race.Contest].Accesses
		if told[s] {
			continue
		}
		told[s] = true
		read := s.reads[slices.IndexFunc(s.reads, func(read expression.Read) bool { return read.Name == "error" })]
		f := p.report(s.span(read), "`%s` and `%s` can both fail before `%s` runs, and `error` is only the first failure",
			p.nodes[accesses[race.A].Node].name(), p.nodes[accesses[race.B].Node].name(), s.Scope.node.name())
		p.noteFanOut(f, race.FanOut).help("read `state.failures`, which has them all, or give each branch its own fallback")
	}
}
