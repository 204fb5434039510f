package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// topology is the tree's edges as package flow sees them.
type topology struct {
	choices []flow.Choice
	routes  []route // by choice
	// flow is nil past a limit, which tooComplex then names.
	flow       *flow.Parallel
	tooComplex error
	steps      []int  // see stepsToEnd
	canEnd     []bool // see endless
	branched   []bool // see inBranch

	misses    []miss
	crossings []crossing
	// loose has the nodes that may have an edge which is not seen here, and
	// beforeLoose marks them and all that leads to them.
	loose          []int
	beforeLoose    []bool
	hiddenFallback bool
}

// A route is the source of a choice. Its edge is nil for a node without `next`, for
// the way to `finally`, and for a failure that ends a branch there.
type route struct {
	edge  *dsl.Edge
	index int
}

func (r route) span() dsl.Span { return r.edge.Routes[r.index].Span }

// A miss is a target that names no node.
type miss struct {
	from   *node
	target dsl.Name
	meant  string
}

func (p *pass) connect() {
	named := make([]int, len(p.nodes)) // by node: the last choice to name it, plus one
	count := 0
	for _, n := range p.nodes {
		for _, edge := range n.edges() {
			if edge != nil {
				count += len(edge.Routes)
			}
		}
	}
	p.choices, p.routes = make([]flow.Choice, 0, count), make([]route, 0, count)
	for _, n := range p.nodes {
		loose := n.Broken
		for _, edge := range n.edges() {
			if edge != nil {
				loose = !p.connectEdge(n, edge, named) || edge.Broken || loose
			}
		}
		if !n.spec.AlwaysFails() && (n.Next == nil || len(n.Next.Routes) == 0) {
			p.choices, p.routes, loose = append(p.choices, flow.Choice{From: n.id}), append(p.routes, route{}), true
		}
		if loose {
			p.loose = append(p.loose, n.id)
			p.hiddenFallback = p.hiddenFallback || n.Broken || n.Fallback != nil
		}
	}
	if p.finally != nil {
		p.setFinallyApart()
	}
	graph, err := flow.New(p.start.id, p.choices)
	if err == nil {
		p.beforeLoose = graph.Ancestors(p.loose...)
		p.flow, err = graph.Parallel()
	}
	p.tooComplex = err
}

// connectEdge adds a choice for each route, and reports whether it placed every target.
func (p *pass) connectEdge(n *node, edge *dsl.Edge, named []int) (placed bool) {
	placed = true
	for i, r := range edge.Routes {
		choice, taken := flow.Choice{From: n.id, Fallback: edge == n.Fallback}, true
		for t, target := range r.Targets {
			name := target.Text
			if !p.nodeNames.has(name) && !isReserved(name) {
				name = p.guessTarget(n, target, choice.Fallback)
			}
			id, isNode := p.nodeNames.ids[name]
			switch {
			// A guess that leads backwards could invent a loop, and mistakes with it.
			case isNode && (name == target.Text || id > n.id || p.isEntry(n)):
				if named[id] <= len(p.choices) {
					named[id], choice.To = len(p.choices)+1, append(choice.To, id)
				}
				p.nodes[id].catches = p.nodes[id].catches || choice.Fallback
			case name == "end":
			case choice.Fallback && len(r.Targets) == 1 && isReserved(name):
				// `dead_letter` follows `next`, and `fail` leads nowhere.
				if taken = false; name == "dead_letter" && n.deadLetter == nil {
					n.deadLetter = &r.Targets[t]
				}
			default:
				placed = false
			}
		}
		if taken {
			p.choices, p.routes = append(p.choices, choice), append(p.routes, route{edge, i})
		}
	}
	return placed
}

func isReserved(name string) bool { return name == "end" || name == "fail" || name == "dead_letter" }

func (p *pass) guessTarget(n *node, target dsl.Name, fallback bool) string {
	candidates := []string{"end"}
	if fallback {
		candidates = append(candidates, "fail", "dead_letter")
	}
	if meant := p.nodeNames.guess(target.Text); meant != "" {
		candidates = append(candidates, meant)
	}
	meant, _ := diag.Suggest(target.Text, candidates)
	p.misses = append(p.misses, miss{n, target, meant})
	return meant
}

// loops calls visit for each loop whose edges are all seen here.
func (p *pass) loops(visit func(id int, loop *flow.Level)) {
	if p.flow == nil {
		return
	}
	unsure := make([]bool, len(p.flow.Levels))
	for _, id := range p.loose {
		for level := p.flow.LevelOf[id]; level != flow.None; level = p.flow.Levels[level].Parent {
			unsure[level] = true
		}
	}
	for id, loop := range p.flow.Levels {
		if id > 0 && !unsure[id] {
			visit(id, loop)
		}
	}
}

// head returns the node at which a loop is reported.
func (p *pass) head(loop *flow.Level) *node { return p.nodes[loop.Heads[0]] }

func (p *pass) nameList(ids []int) string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = p.nodes[id].name()
	}
	return quoted(list)
}

// noteFanOut points at the fan-out that makes two things parallel.
func (p *pass) noteFanOut(f *finding, choice int) *finding {
	return f.note(p.routes[choice].span(), "the branches part at `%s`", p.nodes[p.choices[choice].From].name())
}

// nextTargets returns the nodes that a node's `next` can lead to.
func (p *pass) nextTargets(n *node) []int {
	var targets []int
	for _, c := range p.flow.Out[n.id] {
		if !p.choices[c].Fallback {
			targets = append(targets, p.choices[c].To...)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// mayHideFallback reports whether the graph may have a fallback edge that is not seen here.
func (p *pass) mayHideFallback() bool { return p.hiddenFallback || p.tree.Broken }

func (p *pass) isLoose(n *node) bool {
	_, ok := slices.BinarySearch(p.loose, n.id)
	return ok
}

// inBranch reports whether a node lies between a fan-out and its merge.
func (p *pass) inBranch(id int) bool {
	if p.branched == nil {
		p.branched = make([]bool, len(p.nodes))
		for _, branch := range p.flow.Branches(func(int) bool { return true }) {
			for _, member := range branch.Nodes {
				p.branched[member] = true
			}
		}
	}
	return p.branched[id]
}
