package values

import (
	"maps"
	"math"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
)

// A proof must know every way in which a run can go wrong, also those that no warning foresees.
//
// A stop, a deadline, a step limit or a failure in another branch can end the graph's main part
// between any two nodes. Only `finally` can tell where that was, by what has been written and
// what has succeeded. So each node that leaves such a trace gets a bit: the run is cut before it.
//
// No stop is assumed in `finally`. That is halted only by its step limit, an edge or a reducer.
// And anywhere, an expression may fail unless it is plain enough to rule that out.
type mishaps struct {
	// undisturbed says that the main part is followed as `finally` is. That is done in a subgraph, to learn when it fails.
	undisturbed bool
	// isSheltered says that no stop can reach that subgraph either.
	isSheltered bool
	acted       []bool // by node: in some run
	steps       int    // the most that can have been taken where no stop is assumed
	status      value  // `run.status`
	halts       []Halt
	// impossible has the runs whose status says that they are through, although they are not.
	impossible formula
}

// Halt is something that ends all the branches of `finally`.
type Halt struct {
	Node  int
	Cause HaltCause
	when  formula
}

// HaltCause says what goes wrong at the node.
type HaltCause uint8

// A failure of a node halts only the main part.
const (
	StepLimit HaltCause = iota
	EdgeFails
	ReducerFails
	NodeFails
)

func (p *proof) cannotBeStopped(node int) bool { return p.undisturbed || p.graph.Flow.InFinally(node) }

func (p *proof) halt(node int, cause HaltCause, when formula) {
	if when != never && p.cannotBeStopped(node) {
		p.halts = append(p.halts, Halt{node, cause, when})
	}
}

// haltedInParallel gives the runs in which a branch may have been halted by another.
func (p *proof) haltedInParallel() formula {
	f := p.graph.Flow
	for _, choice := range f.Choices {
		if len(choice.To) > 1 && p.cannotBeStopped(choice.From) {
			return p.halted(p.graph.Flow.InFinally(choice.From))
		}
	}
	return never
}

// haltedTooEarly gives the runs with a halt that may cut a node of a claim. One that waits for all of them cannot.
func (p *proof) haltedTooEarly(t *trial) (runs formula) {
	f := p.graph.Flow
	counts := make([]bool, len(p.halts))
	for _, node := range slices.Concat(slices.Collect(maps.Keys(t.Nodes)), slices.Collect(maps.Keys(t.Others))) {
		if node == flow.None {
			continue
		}
		p.spend(1 + (len(f.Order)+len(p.halts))/4)
		later := f.Descendants(node)
		for i, h := range p.halts {
			waits := h.Node == node || later[h.Node] || f.InFinally(h.Node) && !f.InFinally(node)
			counts[i] = counts[i] || !waits || f.LevelOf[h.Node] > 0
		}
	}
	for i, h := range p.halts {
		if counts[i] {
			runs = p.or(runs, h.when)
		}
	}
	return runs
}

// halted gives the runs in which `finally` is halted, or else the main part.
func (p *proof) halted(inFinally bool) (runs formula) {
	for _, h := range p.halts {
		if p.graph.Flow.InFinally(h.Node) == inFinally {
			runs = p.or(runs, h.when)
		}
	}
	return runs
}

// cutBefore gives the runs that get to a node and do not start it.
func (p *proof) cutBefore(v *visit) formula {
	if !p.cannotBeStopped(v.node) {
		if p.leavesTrace(v.node) {
			return p.and(v.guard, p.newBit())
		}
		return never
	}
	if p.steps++; v.pass.general {
		p.steps = math.MaxInt32
	}
	if limit, _ := p.graph.limitsAt(v.node); limit == 0 || p.steps <= limit {
		return never
	}
	cut := p.and(v.guard, p.newBit())
	p.halt(v.node, StepLimit, cut)
	return cut
}

// cutDuring gives the runs that end while a node is under way. That matters if it has a `reset`,
// which `finally` then sees, or if something must follow a tool or a node of its subgraph, which may have succeeded by then.
func (p *proof) cutDuring(s *setting) formula {
	v := s.visit
	owes := func(t *trial) bool { return t.Kind == Then && t.Nodes[v.node]&^Itself != 0 }
	resets := len(p.graph.Tree.Nodes[v.node].Reset) > 0 && p.graph.Tree.Finally != nil
	if p.cannotBeStopped(v.node) || !resets && !slices.ContainsFunc(p.byNode[v.node], owes) {
		return never
	}
	cut := p.and(s.guard, p.newBit())
	v.cutOff = p.or(v.cutOff, cut)
	return cut
}

func (p *proof) leavesTrace(node int) bool {
	n := p.graph.Tree.Nodes[node]
	return p.graph.Tree.Finally != nil && (len(n.Set)+len(n.Reset) > 0 ||
		slices.ContainsFunc(p.byNode[node], func(t *trial) bool { return t.Others[node] != 0 }))
}

// failureMatters reports whether the runs in which a node fails must be told apart from the others.
func (p *proof) failureMatters(v *visit) bool {
	return v.hasFallback || p.cannotBeStopped(v.node) || p.graph.Tree.Nodes[v.node].Foreach != nil && p.leavesTrace(v.node)
}

// mayFail is [run.mayFail] for a proof.
func (p *proof) mayFail(v *visit, n *dsl.Node) formula {
	spec := specOf(n)
	acts := n.Action != nil && (!spec.Waits() || spec.ScalarArg() == "" || isComputed(n.Action.Args))
	switch {
	case !p.failureMatters(v) || !acts && !v.mayNotWrite:
		return never
	case v.hasSubgraph && !v.mayNotWrite:
		return p.and(v.subgraphMayFail, p.newBit())
	}
	return p.newBit()
}

// slips gives the runs in which an expression fails for a cause that is not followed.
// Its result must be of one of the kinds, if any are given.
func (s *setting) slips(expr *dsl.Expr, kinds ...kind) formula {
	if s.proof == nil || s.silent || !s.visit.hasFallback && !s.proof.cannotBeStopped(s.visit.node) || s.isPlain(expr, kinds...) {
		return never
	}
	return s.newBit()
}

// edgeTaken is told of an edge once its routes have been taken. The runs that took none have failed there.
func (p *proof) edgeTaken(s *setting, edge *dsl.Edge) {
	p.lookAtRoutes(s, edge)
	if p.cannotBeStopped(s.visit.node) {
		failed := s.guard
		for _, a := range p.taken {
			failed = p.minus(failed, a.when)
		}
		p.halt(s.visit.node, EdgeFails, failed)
		p.ending = append(p.ending, p.taken...)
	}
	p.taken = p.taken[:0]
}

// reducerFails gives those of a node's runs that go no further, since a reducer refuses its write.
func (p *proof) reducerFails(v *visit, n *dsl.Node) formula {
	if !p.cannotBeStopped(v.node) || !p.mayBreakReducer(n) {
		return never
	}
	refused := p.and(v.acted, p.newBit())
	p.halt(v.node, ReducerFails, refused)
	return refused
}

func (p *proof) mayBreakReducer(n *dsl.Node) bool {
	return slices.ContainsFunc(n.Set, func(write dsl.Field) bool {
		switch p.keys[write.Key.Text].Reducer.Text {
		case "sum", "min", "max":
			return isComputed(write.Value)
		case "expr":
			return true
		}
		return false
	})
}

// unsettle is for the runs that are cut short. If a reducer has refused a write,
// `finally` sees none of that node's writes, although the node has succeeded.
func (p *proof) unsettle(finally int, cutShort formula) {
	for id, n := range p.graph.Tree.Nodes {
		if !p.acted[id] || !p.mayBreakReducer(n) {
			continue
		}
		for _, name := range keysWrittenBy(n) {
			k, anything := p.keys[name.field], p.unknown() // what a reducer makes need not fit the key
			if k.Reducer.Text == "" {
				anything = p.either(p.newBit(), k.start, p.anyValue(k))
			}
			p.record(k, write{node: finally, when: cutShort, update: anything, whole: true, noted: true})
		}
	}
}

// writesAndRepeats reports whether a loop can have another pass after a node of it has written.
func (p *proof) writesAndRepeats(loop int, n *dsl.Node) bool {
	leaves := func(target dsl.Name) bool {
		to, isNode := p.graph.NodeIDs[target.Text]
		return isNode && !p.graph.Flow.Holds(loop, to) || !isNode && !p.forks
	}
	return n.Foreach != nil || n.Next != nil && slices.ContainsFunc(n.Next.Routes, func(r dsl.Route) bool { return !slices.ContainsFunc(r.Targets, leaves) })
}

// constantsWritten narrows what a loop can leave in a key, if all that it writes there is constant.
func (p *proof) constantsWritten(loop int, k *key, anything value) (narrowed value) {
	if k.Reducer.Text != "" && k.Reducer.Text != "last" {
		return anything
	}
	for _, id := range p.graph.Flow.Nodes(loop) {
		n := p.graph.Tree.Nodes[id]
		p.spend(1)
		if !slices.Contains(keysWrittenBy(n), fieldName{"state", k.Name.Text}) {
			continue
		}
		i := slices.IndexFunc(n.Set, func(write dsl.Field) bool { return write.Key.Text == k.Name.Text })
		if i < 0 || isComputed(n.Set[i].Value) || len(n.Reset) > 0 {
			return anything
		}
		if constant := p.literal(n.Set[i].Value.JSON()); narrowed == nil {
			narrowed = constant
		} else {
			narrowed = p.either(p.newBit(), constant, narrowed)
		}
	}
	if narrowed == nil {
		return anything
	}
	return narrowed
}

// fitsPlainly reports whether every way in which a template can fail, or break a schema, is foreseen.
func (s *setting) fitsPlainly(template *dsl.Value, schema keywords) bool {
	switch {
	case hasLimits(schema):
		return false
	case !isComputed(template):
		return true
	}
	return template.Kind == dsl.ScalarValue && !slices.ContainsFunc(template.Exprs, func(expr *dsl.Expr) bool {
		return !s.isPlain(expr, kindBoolean, kindNumber, kindString) || schema["enum"] != nil && slices.ContainsFunc(s.silenced().evaluate(expr), isOpenText)
	})
}

func isOpenText(c choice) bool { return c.kind == kindString && !c.fixed }

// isPlain reports whether an expression can fail only on a nil, which is foreseen.
func (s *setting) isPlain(expr *dsl.Expr, kinds ...kind) bool {
	return expr.Parsed != nil && evaluator{setting: s.silenced(), expr: expr, when: always}.isPlain(expr.Parsed.Term(), kinds...)
}

func (e evaluator) isPlain(t term, kinds ...kind) bool {
	all := func(kinds ...kind) bool {
		for i := range t.Len() {
			if !e.isPlain(t.Arg(i), kinds...) {
				return false
			}
		}
		return true
	}
	plain := false
	switch form, name := t.Form(), t.Name(); {
	case form == "literal", form == "name":
		plain = true
	case form == "member":
		_, isField := t.Arg(1).Value().(string)
		plain = isField && e.isPlain(t.Arg(0), kindObject)
	case form == "array", form == "if", form == "unary" && name == "!":
		plain = all()
	case form == "call" && name == "len":
		plain = all(kindString, kindArray, kindObject)
	case form != "binary":
	case slices.Contains([]string{"&&", "||", "??", "==", "!="}, name):
		plain = all()
	case slices.Contains([]string{"<", "<=", ">", ">="}, name):
		plain = all(kindNumber)
	case name == "in":
		plain = e.isPlain(t.Arg(0)) && e.isPlain(t.Arg(1), kindArray)
	}
	return plain && (len(kinds) == 0 || !slices.ContainsFunc(e.eval(t), func(c choice) bool {
		return c.kind != kindNil && !slices.Contains(kinds, c.kind)
	}))
}
