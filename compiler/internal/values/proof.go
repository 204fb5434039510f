package values

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
)

// A proof is a run of the analysis that asks whether some claims hold in every run.
// It notes the runs in which each node acts and succeeds, and compares those sets. In
//
//	approve: {if: inputs.amount > 100, interrupt: ..., next: pay}
//	pay: {if: inputs.amount > 500, http: ..., next: end}
//
// `pay` acts where `amount > 500`, which lies within the runs in which `approve` has succeeded.
//
// A warning may miss a run, and a proof may not. So here the runs that are only
// assumed count like any others, and mishap.go adds those that no warning needs.

// ClaimKind says what a [Claim] demands of each of its nodes.
type ClaimKind uint8

const (
	// After says that one of the others has succeeded before the node acts, in the same pass of each loop around both.
	After ClaimKind = iota
	// OnlyIf says that the condition holds whenever the node acts.
	OnlyIf
	// Then says that one of the others starts after the node has succeeded.
	Then
)

// Claim is something to prove of each of some nodes.
type Claim struct {
	Kind ClaimKind
	// Nodes may have flow.None: for After, the graph's end before `finally`; for Then, its start.
	Nodes     map[int]Role
	Others    map[int]Role
	Condition *dsl.Expr
	// In gives the claim for a subgraph. Its nodes are those that the subgraph leaves in doubt.
	In func(*Graph) Claim
}

// Role says what of a node a claim means. It may mean several.
type Role uint8

// A tool, or what is inside a subgraph, may succeed although the node fails.
const (
	Itself Role = 1 << iota
	ItsTool
	Inside // its subgraph, or that of one of its tools
)

// Breach is a run in which a claim does not hold for a node. Only the first few of a claim have a path.
type Breach struct {
	// GaveUp says that no such run is known, but that the analysis ran out of its budget.
	GaveUp bool
	// Path leads to the node. For Then, it is the way through `finally`.
	Path []Hop
	// Other is, for After, one of the others that succeeds in that run and does not count, or flow.None.
	// It is in an earlier pass if InEarlierPass is set, and otherwise parallel.
	// For OnlyIf it is a node off the path whose write the condition sees.
	Other         int
	InEarlierPass bool
	// Status is `run.status` in that run, and Halt what ends its `finally` early. They are for Then.
	Status string
	Halt   *Halt
	// MayLoseWrites says, for Then, that a reducer may refuse a write of the node. `finally` then sees none of them.
	MayLoseWrites bool
}

// Hop is a route that a node takes, or `start` or `finally`.
type Hop struct {
	Node, Route                       int
	FallsBack                         bool
	Skipped, HasNoItems, DeadLettered bool
}

// Prove gives, for each claim, the nodes for which it cannot be proved.
func Prove(graph *Graph, claims []Claim) []map[int]*Breach {
	const manyPasses = 16
	g := graph.withoutUncheckedTypes()
	attempt := func(p precision) (*run, bool) {
		r := newWorld(budgetFor(g.Flow.Start)).newRun(g, p, false)
		r.proof, r.showsNoFault = newProof(r, claims), true
		return r, finished(func() { r.walk(); r.proof.conclude() })
	}
	var best *proof
	// Forgetting a path also forgets what has succeeded on it, so that is done only if it must be.
	for _, p := range [...]precision{
		{passes: 4, maxHeight: unlimited, maxWorkForNode: unlimited, maxWorkForRead: 50_000},
		{passes: 2, maxHeight: 200, maxWorkForNode: 20_000, maxWorkForRead: 200},
		{passes: 1, maxHeight: 8, maxWorkForNode: 400, maxWorkForRead: 200},
	} {
		r, complete := attempt(p)
		if !complete {
			continue
		}
		if best != nil {
			r.proof.keepOnlyBreachesOf(best)
		}
		if best = r.proof; best.doubtsLaterPasses && r.work < r.budget/16 {
			p.passes = manyPasses
			if deeper, complete := attempt(p); complete {
				r.proof.keepOnlyBreachesOf(deeper.proof)
			}
		}
		if !slices.ContainsFunc(best.trials, (*trial).isUndecided) {
			break
		}
	}
	if best != nil {
		return best.breaches()
	}
	all := make([]map[int]*Breach, len(claims))
	for i, claim := range claims {
		all[i] = map[int]*Breach{}
		for node := range claim.Nodes {
			all[i][node] = &Breach{GaveUp: true}
		}
	}
	return all
}

// withoutUncheckedTypes leaves out what no run checks: the types from a service's
// document, and those that were worked out for a subgraph's outputs.
func (g Graph) withoutUncheckedTypes() *Graph {
	childOf := g.Child
	g.Contested, g.Updated, g.IsChild = nil, nil, false
	g.Reply = func(int) map[string]any { return nil }
	g.Child = func(action *dsl.Action) *Child {
		if child := childOf(action); child != nil {
			return &Child{Inputs: child.Inputs, Gaps: child.Gaps}
		}
		return nil
	}
	return &g
}

type proof struct {
	*run
	mishaps
	trials []*trial
	byNode [][]*trial // the trials that have it among their nodes or their others
	// byName has the trials of conditions, by each input and state key that they read.
	byName map[fieldName][]*trial
	taken  []arrival // the routes of the edge that is being followed
	ending []arrival // all those of `finally`
	// doubtsLaterPasses says that a breach was found only in runs that are assumed, in a graph with a long loop.
	doubtsLaterPasses bool
	verdicts          []verdict // by formula, for the latest path
	paths             int32

	subgraphAllowance int
	// isInner marks the proof of a subgraph for one place where it is run. It reports no breach, but keeps the runs that have one.
	isInner bool
	ends    formula // the runs that reach the graph's end
}

// A provenVisit is what only a proof keeps of a visit.
type provenVisit struct {
	acted, hasNoItems formula
	cutOff            formula // see cutDuring
	mayNotWrite       bool    // its `set` is not plain
	hasSubgraph       bool
	subgraphMayFail   formula
	inside            map[*trial]inside
}

// A trial is the proof of one claim.
type trial struct {
	Claim
	breaches map[int]*Breach
	// marks has, for After, the successes of the others. For Then it has those of the nodes.
	marks []mark
	// closed has, for Then, the runs in which one of the others starts in `finally`. That is after every mark of the main part.
	closed formula
	// allowance is the work that it may still do. Each has its own, so that a costly claim fails no other.
	allowance int
	// holdsOn says, for OnlyIf, of the routes that were looked at, whether the condition holds in all runs that take them.
	holdsOn map[*dsl.Route]bool
	// In an inner proof, needs has the runs with a breach at a node, and lacks those with one at flow.None.
	needs, lacks formula
}

// A mark is the runs in which a node has done something at some time.
type mark struct {
	node, time int
	when       formula
	open       formula // for Then: those of them in which none of the others has started since
}

func newProof(r *run, claims []Claim) *proof {
	nodes := r.graph.Flow.Start + 1
	p := &proof{run: r, byNode: make([][]*trial, nodes), byName: map[fieldName][]*trial{}}
	allowance := 200_000 + 20*nodes
	p.acted, p.subgraphAllowance = make([]bool, nodes), allowance
	for _, claim := range claims {
		t := &trial{Claim: claim, breaches: map[int]*Breach{}, allowance: allowance, holdsOn: map[*dsl.Route]bool{}}
		p.trials = append(p.trials, t)
		for node := range claim.Nodes {
			if node != flow.None {
				p.byNode[node] = append(p.byNode[node], t)
			} else if claim.Kind == Then {
				t.marks = append(t.marks, mark{node: r.graph.Flow.Start, when: always, open: always})
			}
		}
		for node := range claim.Others {
			if claim.Nodes[node] == 0 {
				p.byNode[node] = append(p.byNode[node], t)
			}
		}
		for _, name := range namesIn(claim.Condition) {
			p.byName[name] = append(p.byName[name], t)
		}
	}
	return p
}

// withinAllowance does some work that does not count against the run's budget, and reports whether the allowance was enough.
func (p *proof) withinAllowance(allowance *int, work func()) bool {
	if p.isInner { // all of it is within an allowance
		work()
		return true
	}
	before := p.work
	enough := *allowance > 0 && p.affords(*allowance, work)
	*allowance, p.work = *allowance-(p.work-before), before
	return enough
}

// acts is told of the runs in which a node, or an item of it, is about to act.
// It gives those in which it can finish, as far as a stop and its subgraph decide that.
func (p *proof) acts(s *setting, n *dsl.Node) (finishes formula) {
	v := s.visit
	v.acted = p.or(v.acted, s.guard)
	p.acted[v.node] = p.acted[v.node] || s.guard != never
	finishes = p.minus(p.followSubgraphs(s, n), p.cutDuring(s))
	for _, t := range p.byNode[v.node] {
		runs := s.guard
		switch role := t.Nodes[v.node]; {
		case role == 0 || t.Kind == Then || t.breaches[v.node] != nil:
			continue
		case role == Inside:
			runs = p.and(runs, v.inside[t].needs)
		}
		p.check(t, v.node, v, func() formula {
			if t.Kind == After {
				return p.withoutEarlier(t, v, runs)
			}
			return p.minus(runs, s.whereTrue(t.Condition))
		})
	}
	return finishes
}

// whereTrue gives the runs in which a condition is true.
func (s *setting) whereTrue(condition *dsl.Expr) formula {
	yes, _ := s.silenced().test(condition)
	return yes
}

// check notes a breach if broken gives any run. The visit is where that shows.
func (p *proof) check(t *trial, node int, at *visit, broken func() formula) {
	runs := never
	switch finished := p.withinAllowance(&t.allowance, func() { runs = broken() }); {
	case !finished:
		t.breaches[node] = &Breach{GaveUp: true}
	case p.isInner && node == flow.None:
		t.lacks = runs
	case p.isInner:
		t.needs = p.or(t.needs, runs)
	case runs != never:
		t.breaches[node] = p.describe(t, node, at, runs)
		if t.Kind != OnlyIf { // it is refused anyway, and more nodes add little; a condition may yet be carried here
			t.allowance = min(t.allowance, 20_000)
		}
	}
}

// withoutEarlier gives those of some runs in which none of the others has succeeded before a visit.
func (p *proof) withoutEarlier(t *trial, v *visit, runs formula) formula {
	for _, m := range slices.Backward(t.marks) {
		if runs == never {
			break
		}
		p.spend(1)
		if rest := p.minus(runs, m.when); rest != runs && !p.isInEarlierPass(m, v) && p.comesBefore(m, v) {
			runs = rest
		}
	}
	return runs
}

func (p *proof) comesBefore(m mark, v *visit) bool {
	if v.node == flow.None {
		return true
	}
	return p.sees(&view{node: v.node, pass: v.pass}, write{node: m.node, time: m.time})
}

func (p *proof) isInEarlierPass(m mark, v *visit) bool {
	at := v.pass
	for !p.graph.Flow.Holds(at.level, m.node) {
		at = at.outer
	}
	return at.level > 0 && m.time < at.start
}

// visited is told of the runs in which a node has had no failure, once it has finished.
func (p *proof) visited(v *visit, passed formula) {
	v.hasNoItems = p.minus(passed, v.acted)
	if len(p.byNode[v.node]) == 0 {
		return
	}
	succeeded, time := p.and(passed, v.acted), p.clock
	p.clock++
	for _, t := range p.byNode[v.node] {
		switch other, role := t.Others[v.node], t.Nodes[v.node]; t.Kind {
		case After:
			if other&Itself != 0 {
				t.marks = append(t.marks, mark{node: v.node, time: time, when: succeeded})
			} else if other != 0 {
				t.marks = append(t.marks, mark{node: v.node, time: time, when: p.and(succeeded, v.inside[t].gives)})
			}
		case Then:
			if other&Itself != 0 {
				p.started(t, v, v.acted)
			} else if in := v.inside[t]; other != 0 {
				p.started(t, v, p.and(in.gives, p.or(succeeded, truly(!in.onlyIfSucceeds))))
			}
			switch {
			case role == Itself:
				t.marks = append(t.marks, mark{v.node, time, succeeded, succeeded})
			case role&ItsTool != 0:
				t.marks = append(t.marks, mark{v.node, time, v.acted, v.acted})
			case role != 0:
				t.marks = append(t.marks, mark{v.node, time, v.acted, p.or(v.inside[t].needs, p.and(succeeded, truly(role&Itself != 0)))})
			}
		case OnlyIf:
		}
	}
}

// started settles, in the runs in which one of the others starts, the marks that come before it.
func (p *proof) started(t *trial, v *visit, runs formula) {
	f := p.graph.Flow
	if p.mayEndAnywhere() {
		// A stop could have come first. Only the parent can rule that out, by the success of the subgraph's node.
		if len(t.marks) > 0 && t.marks[0].node == f.Start && p.isInner {
			t.marks[0].open = p.minus(t.marks[0].open, runs)
		}
		return
	}
	p.withinAllowance(&t.allowance, func() {
		if f.InFinally(v.node) {
			t.closed = p.or(t.closed, runs)
		}
		for i, m := range slices.Backward(t.marks) {
			if p.spend(1); f.InFinally(m.node) != f.InFinally(v.node) {
				break
			}
			// An item that loses a race may still be cleaning up when its node has gone on.
			if t.Nodes[m.node]&^Itself != 0 && p.graph.Tree.Nodes[m.node].Enough.Given {
				continue
			}
			if rest := p.minus(m.open, runs); rest != m.open && p.comesBefore(m, v) {
				t.marks[i].open = rest
			}
		}
	})
}

// mayEndAnywhere reports whether the graph can be cut short at places that are not followed, since it has no `finally` to tell them apart.
func (p *proof) mayEndAnywhere() bool {
	return p.graph.Tree.Finally == nil && (!p.undisturbed || !p.isSheltered)
}

// ended is told of the runs that reach the graph's end.
func (p *proof) ended(end *visit) {
	p.ends = end.guard
	for _, t := range p.trials {
		if t.Kind == After && t.Nodes[flow.None] != 0 {
			p.check(t, flow.None, end, func() formula { return p.withoutEarlier(t, end, end.guard) })
		}
	}
}

// owesIn reports whether a loop has a node of a claim of the kind Then.
func (p *proof) owesIn(loop int) bool {
	return slices.ContainsFunc(p.graph.Flow.Nodes(loop), func(node int) bool {
		return slices.ContainsFunc(p.byNode[node], func(t *trial) bool { return t.Kind == Then && t.Nodes[node] != 0 })
	})
}

func (p *proof) conclude() {
	haltedAnywhere := p.haltedInParallel()
	for _, t := range p.trials {
		if t.Kind == OnlyIf && len(t.breaches) > 0 {
			p.carry(t)
		}
		if t.Kind != Then {
			continue
		}
		halted := haltedAnywhere
		if allowance := t.allowance; halted != never { // it has a copy, since the proof can do without it
			p.withinAllowance(&allowance, func() { halted = p.and(halted, p.haltedTooEarly(t)) })
		}
		possible := p.not(p.impossible)
		unclosed := p.minus(possible, t.closed)
		for _, m := range t.marks {
			node, unsettled := m.node, unclosed
			if p.graph.Flow.InFinally(node) {
				unsettled = possible
			}
			if node == p.graph.Flow.Start {
				node = flow.None
			}
			if t.breaches[node] == nil {
				p.check(t, node, nil, func() formula { return p.or(p.and(m.open, unsettled), p.and(m.when, p.and(halted, possible))) })
			}
		}
	}
}

// isUndecided reports whether a claim is refused only because its allowance ran out.
func (t *trial) isUndecided() bool {
	for _, b := range t.breaches {
		if !b.GaveUp {
			return false
		}
	}
	return len(t.breaches) > 0
}

func (p *proof) keepOnlyBreachesOf(other *proof) {
	for i, t := range p.trials {
		for node := range t.breaches {
			if other.trials[i].breaches[node] == nil {
				delete(t.breaches, node)
			}
		}
	}
}

func (p *proof) breaches() []map[int]*Breach {
	all := make([]map[int]*Breach, len(p.trials))
	for i, t := range p.trials {
		all[i] = t.breaches
	}
	return all
}
