package values

import (
	"math"
	"slices"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

var inf = math.Inf(1)

// A visit is one turn of a node, in all the runs that get there.
type visit struct {
	node     int
	pass     *pass
	arrivals []arrival
	guard    formula
	progress // once it has finished
	cause    value

	skipped, deadLettered formula
	// Only a node with a fallback keeps these: the runs in which an expression is seen to
	// fail it, and those in which it does something that is not followed here and can fail.
	failing, risky formula
	hasFallback    bool
	// routed has the runs that have taken one of its routes. The others end here.
	routed formula
	// work is how much the analysis had done when the visit began.
	work int
	// number counts the visits, in canonical order.
	number int

	provenVisit
}

// An arrival is an edge that some runs take.
type arrival struct {
	from    *visit
	when    formula
	failure value // `error`, on a fallback edge
	progress
	route     int
	fallsBack bool
}

// progress is how far a run has at least come.
type progress struct {
	steps  int
	waited time.Duration
}

// maxExactItems is how many items of a `foreach` are followed one by one.
const maxExactItems = 8

// visitNode follows a node, and gives the runs that end there by a failure.
func (r *run) visitNode(v *visit, n *dsl.Node) (lost formula) {
	s := &setting{run: r, visit: v, guard: v.guard, view: r.newView(v, v.guard)}
	acting, failed := s, never
	v.hasFallback = r.survivesFailure(v.node)
	if n.If != nil {
		yes, no := s.test(n.If)
		s.noteCondition(n.If, yes, no)
		acting, v.skipped, failed = s.under(yes), r.and(v.guard, no), r.minus(v.guard, r.or(yes, no))
	}
	succeeded, after, failedIf := never, s, failed
	if acting.guard != never {
		var failedActing formula
		if n.Foreach != nil {
			succeeded, failedActing = r.visitItems(acting, n)
		} else {
			a := r.attempt(acting, n)
			succeeded = r.minus(r.and(acting.guard, a.ok), r.mayFail(v, n))
			failedActing, after = r.minus(acting.guard, succeeded), a.after
			r.reset(s.view, n, r.or(succeeded, v.cutOff))
			r.write(s.view, n, succeeded, a.updates, nil)
			r.wait(v, a.takes)
		}
		if failed = r.or(failed, failedActing); specOf(n).HasParts() {
			r.recordParts(v, n, acting.guard)
		}
	}
	refused := never
	if r.proof != nil {
		r.proof.visited(v, succeeded)
		refused = r.proof.reducerFails(v, n)
		failed = r.minus(failed, r.or(refused, v.cutOff))
	}
	if v.hasFallback && failed != never {
		// A run can also lack a value because it cannot happen. So a failure with no known cause is only assumed.
		if n.Action != nil {
			v.failing = r.or(v.failing, acting.guard)
		}
		if r.proof == nil { // to a proof, a run that goes nowhere would seem to end here
			failed = r.and(failed, r.or(v.failing, r.guess()))
		}
		failure := r.failureOf(v, n, failedIf)
		r.recordFailure(failures, v, n, failed, failure)
		if n.Fallback != nil {
			r.follow(s.onEdge(failed).with("error", failure), n.Fallback, failure)
		} else {
			v.deadLettered = failed
		}
		if v.deadLettered != never {
			r.recordFailure(deadLetters, v, n, v.deadLettered, failure)
		}
	}
	if onward := r.or(r.or(v.skipped, r.minus(succeeded, refused)), v.deadLettered); onward != never && n.Next != nil {
		r.follow(after.onEdge(onward), n.Next, nil)
	}
	if r.graph.Flow.InFinally(v.node) { // a failure ends no more than its branch
		return never
	}
	lost = r.minus(v.guard, v.routed)
	if r.proof != nil {
		r.proof.halt(v.node, NodeFails, lost)
	}
	return lost
}

// onEdge is the setting of an edge, which sees the node's own writes.
func (s *setting) onEdge(runs formula) *setting {
	later := *s
	later.guard, later.view = runs, s.newView(s.visit, runs)
	return &later
}

// mayFail gives the runs in which something that is not followed here fails a
// node. Without a fallback those runs just end, and need not be told apart.
func (r *run) mayFail(v *visit, n *dsl.Node) formula {
	switch spec := specOf(n); {
	case r.proof != nil:
		return r.proof.mayFail(v, n)
	case !v.hasFallback:
		return never
	case n.Action == nil, spec.Waits() && spec.ScalarArg() != "":
		v.failing = r.or(v.failing, v.risky)
		return r.and(r.or(v.risky, r.guess()), r.newBit())
	}
	return r.newBit()
}

func (r *run) wait(v *visit, takes time.Duration) {
	if takes == 0 {
		return
	}
	r.found.noteWait(r, v, takes)
	if v.skipped == never {
		v.waited += min(takes, math.MaxInt64-v.waited)
	}
}

func (r *run) reset(v *view, n *dsl.Node, when formula) {
	for _, name := range n.Reset {
		if k := r.keys[name.Text]; k != nil {
			r.findClashes(v, k, when, true)
			r.record(k, write{node: v.node, when: when, update: k.start, whole: true, isReset: true})
		}
	}
}

// write records a node's updates. Change, if it is not nil, makes each into that of many items.
func (r *run) write(v *view, n *dsl.Node, when formula, updates []value, change func(i int, k *key) (value, bool)) {
	for i, update := range updates {
		if k := r.keys[n.Set[i].Key.Text]; k != nil && when != never {
			w := write{node: v.node, when: when, update: update}
			if change != nil {
				w.update, w.whole = change(i, k)
			}
			r.findClashes(v, k, when, false)
			r.record(k, w)
		}
	}
}

// An itemVisit is one item of a `foreach`, or one that stands for many.
type itemVisit struct {
	attempt
	there  formula // the runs that have it
	passes formula // those of them in which only the world outside can fail it
	// times gives the change for [run.write] that makes its updates into those of so many items.
	times func(count value) func(int, *key) (value, bool)
}

// visitItems follows a `foreach` node. It gives the runs in which all items succeed, and those in which one fails.
func (r *run) visitItems(s *setting, n *dsl.Node) (succeeded, failed formula) {
	list := s.refuseNil(s.evaluate(n.Foreach), always, func() subject { return subjectOfExpr(n.Foreach) }, "`foreach` needs an array")
	list = r.restrict(list, r.not(s.slips(n.Foreach, kindArray)))
	parts := r.allParts(list)
	if len(parts) > maxExactItems || n.Enough.Given && len(parts) > 1 && slices.ContainsFunc(parts, func(p part) bool { return p.many != nil }) {
		parts = []part{{when: always, many: r.blend(parts)}}
	}
	succeeded, failed = r.and(s.guard, r.defined(list)), r.minus(s.guard, r.defined(list))
	forItem := func(s *setting, at int, tag string) (attempt, formula) {
		p, index := parts[at], r.lengthOf(parts[:at])
		if p.many != nil {
			index = only(r.estimate(0, inf, always))
		}
		item := r.itemIn(p, tag)
		there := r.and(r.filled(p), r.defined(item))
		s = s.under(there).with("item", item).with("index", index)
		s.forItem = true
		return r.attempt(s, n), there
	}
	try := func(at int) itemVisit {
		tag := tagOf("foreach", r.newSymbol(kindUnknown).id)
		a, there := forItem(s, at, tag)
		return itemVisit{a, there, r.and(r.and(s.guard, there), a.ok), func(count value) func(int, *key) (value, bool) {
			return func(i int, k *key) (value, bool) {
				return r.repeated(k, count, a.updates[i], func(other string) value {
					another, there := forItem(s.silenced(), at, tag+other)
					return r.restrict(another.updates[i], r.and(there, another.ok))
				})
			}
		}}
	}
	if n.Enough.Given {
		succeeded = r.race(s.under(r.defined(list)), n, parts, try)
		return succeeded, r.minus(s.guard, succeeded)
	}
	var commits []func()
	wrote := never
	for at, p := range parts {
		item, fails := try(at), r.mayFail(s.visit, n)
		writes := r.minus(item.passes, fails)
		succeeded = r.minus(succeeded, r.minus(r.filled(p), writes))
		failed = r.or(failed, r.minus(r.and(s.guard, item.there), writes))
		var change func(int, *key) (value, bool)
		if p.many != nil {
			// When an item fails, others may still succeed.
			count := r.either(fails, only(r.estimate(1, inf, always)), p.many.length)
			writes, change = r.or(writes, r.and(r.and(item.passes, fails), r.newBit())), item.times(count)
		}
		wrote, commits = r.or(wrote, writes), append(commits, func() { r.write(s.view, n, writes, item.updates, change) })
	}
	r.reset(s.view, n, r.or(r.or(succeeded, wrote), s.visit.cutOff))
	for _, commit := range commits {
		commit()
	}
	return succeeded, failed
}

// follow takes an edge. The failure is nil unless that is a fallback.
func (r *run) follow(s *setting, edge *dsl.Edge, failure value) {
	if edge.Choose != nil {
		r.followChoice(s, edge, failure)
	} else {
		r.followRoutes(s, edge, failure)
	}
	if r.proof != nil {
		r.proof.edgeTaken(s, edge)
	}
}

func (r *run) followRoutes(s *setting, edge *dsl.Edge, failure value) {
	open := s
	var earlier []routeOutcome
	for i := range edge.Routes {
		route, taken := &edge.Routes[i], open.guard
		if route.When != nil && taken == never { // only to say what shadows it
			yes, _ := s.silenced().test(route.When)
			s.noteRoute(route.When, never, yes, always, earlier)
			continue
		} else if route.When != nil {
			yes, no := open.test(route.When)
			s.noteRoute(route.When, open.guard, yes, no, earlier)
			earlier = append(earlier, routeOutcome{route.When, yes})
			taken, open = r.and(taken, yes), open.under(no)
		}
		r.take(s.visit, edge, i, taken, failure)
	}
}

func (r *run) followChoice(s *setting, edge *dsl.Edge, failure value) {
	about := subjectOfExpr(edge.Choose)
	chosen := s.refuseNil(s.evaluate(edge.Choose), always, func() subject { return about }, "`choose` needs the name of a target")
	chosen = r.restrict(chosen, r.not(s.slips(edge.Choose)))
	var targets []any
	for i, route := range edge.Routes {
		if len(route.Targets) == 1 {
			targets = append(targets, route.Targets[0].Text)
			named, _ := r.sameValue(chosen, r.literal(route.Targets[0].Text))
			s.noteChoice(&edge.Routes[i], named)
			r.take(s.visit, edge, i, r.and(s.guard, named), failure)
		}
	}
	for _, m := range r.misfits(chosen, shapeOf(keywords{"enum": targets}), 0) {
		s.report(m.when, func() Fault {
			return about.fault("may "+m.what+", so the run would fail with `invalid_route`",
				"give it an `enum` of just the targets under `among`, or route with `when` and `else`")
		})
	}
}

// take sends some runs along a route.
func (r *run) take(v *visit, edge *dsl.Edge, index int, when formula, failure value) {
	if when == never {
		return
	}
	route := &edge.Routes[index]
	r.found.noteTaken(r, v, edge, index)
	a := arrival{from: v, when: when, failure: failure, progress: v.progress, route: index, fallsBack: failure != nil}
	if r.proof != nil {
		r.proof.taken = append(r.proof.taken, a)
	}
	if len(route.Targets) == 1 && failure != nil {
		switch route.Targets[0].Text {
		case plan.ToFail:
			return
		case plan.ToDeadLetter:
			v.deadLettered = r.or(v.deadLettered, when)
			return
		}
	}
	v.routed = r.or(v.routed, when)
	// A path that has grown costly to follow is forgotten, which keeps the whole analysis linear.
	if r.tooTall(when) || r.work-v.work > r.maxWorkForNode {
		a.when = r.forget(when)
	}
	for _, target := range route.Targets {
		if to, isNode := r.graph.NodeIDs[target.Text]; isNode {
			r.send(a, to)
		}
	}
	if slices.ContainsFunc(route.Targets, func(target dsl.Name) bool { return target.Text == plan.ToEnd }) {
		r.ends = append(r.ends, a)
	}
}
