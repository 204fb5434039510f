package rules

import (
	"maps"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/dsl"
)

// `after`, `then` and `only_if` are proved graph by graph, subgraphs first. What a subgraph
// cannot prove by itself becomes a doubt about each node that runs it: if `pay` is in the
// subgraph of `checkout`, it is enough that `approve` comes before `checkout`. A doubt about
// a tool goes to the nodes that offer it. What is still in doubt in the main graph is a finding.
//
// The proofs of all rules share one run of package values for each graph, since that run is most of their cost.

// A demand is the `after` or `then` of one rule, or its `only_if` for one owner: see only_if.go.
type demand struct {
	kind      values.ClaimKind
	guarded   Selection
	others    Selection // for `after` and `then`
	condition *dsl.Expr // for `only_if`
	// owner is the graph whose names the condition reads, and within marks it and its subgraphs.
	owner     *Graph
	within    []bool
	hasRivals bool // the condition has other owners too
	rule      *Rule
	// governed marks, by index, the graphs that the rule holds for and their subgraphs.
	governed []bool

	// doubts has, by graph and then by node, what must still be proved of the tools and subgraphs that it runs.
	doubts []map[int][]doubt
	// left has what each subgraph leaves to those that run it: the nodes that are in doubt, and the others.
	left map[*values.Graph]values.Claim
	// provides marks the subgraphs in which, for `after`, one of the others has succeeded whenever they end.
	provides map[*Graph]bool
	// undecided marks the actors at which a proof has run out of its budget.
	undecided map[*Actor]bool
	// findings is known once [Compilation.settle] has run.
	findings []Finding
}

// demandsOf gives a rule's `after`, `only_if` and `then`, which it makes of the guarded actors.
func (c *Compilation) demandsOf(rule *Rule, guarded Selection) (demands []*demand) {
	if rule.After != nil {
		demands = append(demands, &demand{kind: values.After, others: c.Select(rule, rule.After)})
	}
	if rule.OnlyIf != nil && c.misfit(rule.OnlyIf, guarded) == nil {
		owners := c.ownershipOf(rule, guarded).owners
		for _, owner := range owners {
			demands = append(demands, &demand{
				kind: values.OnlyIf, condition: rule.OnlyIf, owner: owner, within: c.withSubgraphs([]int{owner.Index}), hasRivals: len(owners) > 1,
			})
		}
	}
	if rule.Then != nil {
		demands = append(demands, &demand{kind: values.Then, others: c.Select(rule, rule.Then)})
	}
	for _, d := range demands {
		d.rule, d.guarded, d.governed, d.undecided = rule, guarded, c.withSubgraphs(rule.Graphs), map[*Actor]bool{}
		d.doubts, d.left, d.provides = make([]map[int][]doubt, len(c.Graphs)), map[*values.Graph]values.Claim{}, map[*Graph]bool{}
		for _, a := range guarded.Actors {
			if a.Tool != nil && !d.isOutside(a.Graph) {
				d.passOn(a, []Finding{{Actor: a}}, nil)
			}
		}
	}
	return demands
}

// isOutside reports whether a graph is neither the owner of a condition nor among its subgraphs.
func (d *demand) isOutside(g *Graph) bool { return d.owner != nil && !d.within[g.Index] }

// isInside reports whether a graph is among the subgraphs of a condition's owner.
func (d *demand) isInside(g *Graph) bool { return d.owner != nil && d.owner != g && d.within[g.Index] }

// A goal is what a demand claims of one graph.
type goal struct {
	*demand
	graph    *Graph
	claim    values.Claim
	breaches map[int]*values.Breach
	// finallyHasOther says that one of the others is in the graph's `finally`.
	finallyHasOther bool
	// pathByEdges gives, for `after`, a way to a node that the edges alone allow. It may be nil.
	pathByEdges func(node int) []hop
}

// settle works out the findings of the demands.
func (c *Compilation) settle(demands []*demand) {
	subgraphs := map[*dsl.Action]*values.Graph{}
	for _, a := range c.actors {
		if a.Child != nil {
			subgraphs[a.Action] = a.Child.Facts
		}
	}
	for _, g := range c.Graphs {
		g.Facts.Subgraph = func(action *dsl.Action) *values.Graph { return subgraphs[action] }
	}
	for _, g := range slices.Backward(c.Graphs) {
		var goals []*goal
		for _, d := range demands {
			if goal := d.goalIn(g); goal != nil {
				goals = append(goals, goal)
			}
		}
		proveByEdges(g, goals)
		proveByValues(g, goals)
		for _, goal := range goals {
			goal.conclude()
		}
	}
	for _, d := range demands {
		d.findings = oneForEachActor(d.findings)
		isUndecided := func(f Finding) bool { return d.undecided[f.Actor] }
		if sure := slices.DeleteFunc(slices.Clone(d.findings), isUndecided); len(sure) > 0 {
			d.findings = sure // the rule is refused, and the others may hold
		}
	}
}

// A doubt is what is not proved of a tool, or of a subgraph. All the nodes that set that off share its findings.
type doubt struct {
	how      string // completes the node's name: "runs the subgraph"
	child    *Graph // nil if it is about a tool itself
	findings []Finding
}

// passOn hands a doubt about what an actor does to the nodes that set the actor off.
func (d *demand) passOn(from *Actor, findings []Finding, child *Graph) {
	if d.doubts[from.Graph.Index] == nil {
		d.doubts[from.Graph.Index] = map[int][]doubt{}
	}
	doubts := d.doubts[from.Graph.Index]
	if from.Tool == nil {
		doubts[from.Node] = append(doubts[from.Node], doubt{"runs the subgraph", child, findings})
	}
	for _, user := range from.Users {
		doubts[user.Node] = append(doubts[user.Node], doubt{"may call the tool " + quote(from.Name.Text), child, findings})
	}
}

// goalIn gives nil if the graph has nothing to do with the demand.
func (d *demand) goalIn(g *Graph) *goal {
	claim := values.Claim{
		Kind: d.kind, Nodes: map[int]values.Role{}, Others: map[int]values.Role{}, Condition: d.condition,
		In: func(child *values.Graph) values.Claim { return d.left[child] },
	}
	if d.isOutside(g) {
		if len(d.doubts[g.Index]) == 0 {
			return nil
		}
		// It must give the owner no inputs that break the rule. An `after` with no others asks just that.
		claim.Kind, claim.Condition = values.After, nil
	}
	for _, n := range g.Nodes {
		if d.guarded.Has(n) && !d.isOutside(g) {
			claim.Nodes[n.Node] = values.Itself
		}
		switch {
		case d.kind == values.OnlyIf:
		case d.others.Has(n), d.provides[n.Child]:
			claim.Others[n.Node] = values.Itself
		case n.Child != nil && len(d.left[n.Child.Facts].Others) > 0:
			claim.Others[n.Node] = values.Inside
		}
	}
	for node, doubts := range d.doubts[g.Index] {
		for _, doubt := range doubts {
			if doubt.child == nil {
				claim.Nodes[node] |= values.ItsTool
			} else {
				claim.Nodes[node] |= values.Inside
			}
		}
	}
	if len(claim.Nodes) == 0 && (len(claim.Others) == 0 || len(g.Callers) == 0) {
		return nil
	}
	if d.kind == values.After && len(g.Callers) > 0 && len(claim.Others) > 0 {
		claim.Nodes[End], d.provides[g] = values.Itself, true // unless it turns out otherwise
	}
	return &goal{demand: d, graph: g, claim: claim, finallyHasOther: slices.ContainsFunc(slices.Collect(maps.Keys(claim.Others)), g.Flow.InFinally)}
}

// proveByEdges takes out of each `after` the nodes for which the edges are proof enough, as they mostly are.
func proveByEdges(g *Graph, goals []*goal) {
	goals = slices.DeleteFunc(slices.Clone(goals), func(goal *goal) bool { return goal.kind != values.After })
	if len(goals) == 0 {
		return
	}
	o, err := newOutline(g.Plan)
	if err != nil {
		return // the values may still tell
	}
	keys := make([]flow.Key, len(goals))
	for i, goal := range goals {
		keys[i] = o.key(slices.DeleteFunc(slices.Sorted(maps.Keys(goal.claim.Others)), func(node int) bool { return goal.claim.Others[node] == values.Inside }))
	}
	sure, err := o.Sure(keys)
	if err != nil {
		return
	}
	for i, goal := range goals {
		goal.pathByEdges = func(node int) []hop { return o.hops(sure.Path(i, node), goal.isOther) }
		for node := range goal.claim.Nodes {
			if sure.IsWritten(i, node) {
				delete(goal.claim.Nodes, node)
			}
		}
	}
}

func proveByValues(g *Graph, goals []*goal) {
	var open []*goal
	var claims []values.Claim
	for _, goal := range goals {
		if len(goal.claim.Nodes) > 0 && !goal.isInside(g) {
			open, claims = append(open, goal), append(claims, goal.claim)
		}
	}
	if len(open) == 0 {
		return
	}
	for i, breaches := range values.Prove(g.Facts, claims) {
		open[i].breaches = breaches
	}
}

// conclude passes what is not proved on to the graphs that run this one, or else reports it.
func (g *goal) conclude() {
	if g.breaches[End] != nil {
		g.provides[g.graph] = false
	}
	elsewhere := g.isInside(g.graph)
	left := values.Claim{Kind: g.kind, Nodes: map[int]values.Role{}, Others: g.claim.Others, In: g.claim.In}
	if g.graph == g.owner {
		left.Condition = g.condition
	} else if g.kind == values.OnlyIf { // the parent asks only when they act, as an `after` with no others does
		left.Kind = values.After
	}
	if len(left.Others) > 0 {
		left.Nodes[flow.None] = values.Itself
	}
	var open []Finding
	told := map[*Graph]bool{} // one way to a subgraph is enough
	for _, node := range slices.Sorted(maps.Keys(g.claim.Nodes)) {
		if node == End || g.breaches[node] == nil && !elsewhere {
			continue
		}
		left.Nodes[node] = g.claim.Nodes[node]
		var findings []Finding
		for _, doubt := range g.doubts[g.graph.Index][node] {
			if doubt.child != nil && told[doubt.child] {
				continue
			}
			told[doubt.child] = true
			for _, f := range doubt.findings {
				f.Path = append([]Step{g.stepAt(node, g.nameOf(node)+" "+doubt.how)}, f.Path...)
				findings = append(findings, f)
			}
		}
		if g.claim.Nodes[node]&values.Itself != 0 {
			findings = append(findings, Finding{Actor: g.graph.Nodes[node]})
		}
		open = append(open, g.explain(node, findings, len(open) < values.MaxPaths)...)
	}
	open = oneForEachActor(open)
	if len(g.graph.Callers) == 0 {
		g.findings = append(g.findings, open...)
		return
	}
	g.left[g.graph.Facts] = left
	for _, caller := range g.graph.Callers {
		// A graph's own rule says nothing of what other graphs do with its subgraphs.
		if g.governed[g.graph.Index] && !g.isRoot() && !g.governed[caller.Graph.Index] {
			continue
		}
		if len(open) > 0 && (!elsewhere || !g.isOutside(caller.Graph)) {
			g.passOn(caller, open, g.graph)
		}
	}
}

// isRoot reports whether the rule holds for this graph itself, and not only as a subgraph of one.
func (g *goal) isRoot() bool { return slices.Contains(g.rule.Graphs, g.graph.Index) }

func (g *goal) isOther(node int) bool { return g.claim.Others[node] != 0 }

func oneForEachActor(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Actor.ID - b.Actor.ID })
	return slices.CompactFunc(findings, func(a, b Finding) bool { return a.Actor == b.Actor })
}
