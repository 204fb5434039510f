package values

import (
	"math"
	"slices"
	"time"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

type term = expression.Term

// An evaluator follows one expression through all the runs of a setting. It is
// passed by value, so that what it has bound stays with the closures that use it.
type evaluator struct {
	*setting
	expr *dsl.Expr
	// when has the runs that get to this term, as far as the expression itself decides.
	when    formula
	locals  *local
	pointer value // `#`
	depth   int   // of predicates
}

type local struct {
	name  string
	value value
	outer *local
}

// evaluate gives an expression's result, in which dates and durations are strings.
func (s *setting) evaluate(expr *dsl.Expr) value {
	if expr.Parsed == nil {
		return s.unknown()
	}
	v := evaluator{setting: s, expr: expr, when: always}.eval(expr.Parsed.Term())
	if !slices.ContainsFunc(v, func(c choice) bool { return c.kind == kindTime }) {
		return v
	}
	return s.each(v, func(sym *symbol) value {
		if duration, ok := sym.constant.(time.Duration); ok {
			return s.literal(duration.String())
		} else if sym.kind == kindTime {
			return s.opaque(ask("string", sym), kindString)
		}
		return only(sym)
	})
}

// test gives the runs in which a condition holds, and those in which it does not.
func (s *setting) test(expr *dsl.Expr) (yes, no formula) {
	if expr.Parsed == nil {
		yes = s.vagueBit()
		return yes, s.not(yes)
	}
	yes, no = evaluator{setting: s, expr: expr, when: always}.truth(expr.Parsed.Term(), "a condition must be true or false")
	fails := s.slips(expr)
	return s.minus(yes, fails), s.minus(no, fails)
}

func (e evaluator) within(runs formula) evaluator {
	e.when = e.and(e.when, runs)
	return e
}

func (e evaluator) eval(t term) value {
	if e.spend(1); e.when == never {
		return nil
	}
	switch t.Form() {
	case "literal":
		return e.literal(t.Value())
	case "name":
		return e.name(t.Name())
	case "local":
		bound := e.locals
		for bound.name != t.Name() {
			bound = bound.outer
		}
		return bound.value
	case "pointer":
		if t.Name() == "index" {
			return only(e.estimate(0, math.Inf(1), always))
		} else if t.Name() == "" && e.pointer != nil {
			return e.pointer
		}
	case "unary":
		return e.unary(t)
	case "binary":
		return e.binary(t)
	case "member", "slice", "method":
		v, skipped := e.link(t)
		if skipped == nil {
			return v
		}
		return e.add(slices.Clone(v), always, skipped)
	case "call":
		return e.call(t, nil)
	case "if":
		yes, no := e.truth(t.Arg(0), "`? :` needs true or false")
		return e.add(e.add(nil, yes, e.within(yes).eval(t.Arg(1))), no, e.within(no).eval(t.Arg(2)))
	case "let":
		bound := e.eval(t.Arg(0))
		e.locals = &local{t.Name(), bound, e.locals}
		return e.restrict(e.eval(t.Arg(1)), e.defined(bound))
	case "array":
		items := make([]value, t.Len())
		for i := range items {
			items[i] = e.eval(t.Arg(i))
		}
		return e.arrayFrom(items)
	case "object":
		return e.objectLiteral(t)
	}
	return e.unknown()
}

func (w *world) arrayFrom(items []value) value {
	parts, defined := make([]part, len(items)), always
	for i, item := range items {
		parts[i], defined = part{when: always, one: item}, w.and(defined, w.defined(item))
	}
	return w.restrict(only(w.newArray(parts)), defined)
}

func (e evaluator) objectLiteral(t term) value {
	fields, defined, computed := map[string]value{}, always, false
	for i := 0; i < t.Len(); i += 2 {
		key, field := e.present(t.Arg(i), "a key cannot be nil"), e.eval(t.Arg(i+1))
		name, isFixed := "", false
		if len(key) == 1 {
			name, isFixed = nameOf(key[0].symbol)
		}
		fields[name], computed = field, computed || !isFixed
		defined = e.and(defined, e.and(e.defined(key), e.defined(field)))
	}
	if computed {
		return e.restrict(only(e.bareObject(e.newSymbol(kindUnknown))), defined)
	}
	return e.restrict(only(e.literalObject(fields)), defined)
}

// present evaluates a term in a place where nil fails.
func (e evaluator) present(t term, consequence string) value {
	return e.withoutNil(t, e.eval(t), consequence)
}

func (e evaluator) withoutNil(t term, v value, consequence string) value {
	if slices.ContainsFunc(v, isUntyped) {
		e.noteRisk(e.when)
	}
	return e.refuseNil(v, e.when, func() subject { return e.subjectOf(t) }, consequence)
}

func isUntyped(c choice) bool { return c.kind == kindUnknown }

func (e evaluator) subjectOf(t term) subject {
	start, end := t.Bounds()
	return subject{span: e.expr.Sub(start, end), text: e.expr.Text[start:end], expr: e.expr}
}

func (e evaluator) truth(t term, consequence string) (yes, no formula) {
	return e.truthOf(e.present(t, consequence))
}

func (w *world) truthOf(v value) (yes, no formula) {
	for _, c := range v {
		holds, fails := truly(c.constant == true), truly(c.constant == false)
		if c.kind != kindBoolean {
			holds, fails = w.is(c.symbol, w.fixed(true).id), w.is(c.symbol, w.fixed(false).id)
		}
		yes, no = w.or(yes, w.and(c.when, holds)), w.or(no, w.and(c.when, fails))
	}
	return yes, no
}

// apply has the real evaluator work out an operator or a function of constants.
func (e evaluator) apply(t term, symbols []*symbol, when formula) value {
	args := make([]any, len(symbols))
	for i, s := range symbols {
		args[i], _ = concrete(s)
	}
	e.spend(4)
	result, failure, ok := t.Apply(args)
	switch {
	case ok && failure == "":
		return e.literal(result)
	case !ok, allLiteral(t): // a mistake in a literal is another check's
		return e.unknown()
	}
	e.report(e.and(e.when, when), func() Fault {
		return e.subjectOf(t).fault("can fail: "+failure, "test the value first, or narrow its schema")
	})
	return nil
}

func allLiteral(t term) bool {
	for i := range t.Len() {
		if t.Arg(i).Form() != "literal" {
			return false
		}
	}
	return true
}

// link evaluates one link of a chain such as `a?.b[0].c`. Skipped has the nil
// of the runs in which a `?.` has ended the chain.
func (e evaluator) link(t term) (v, skipped value) {
	from := t.Arg(0)
	if key, ok := stateKeyOf(t); ok {
		return e.readState(t, key), nil
	}
	var base value
	if form := from.Form(); form == "member" || form == "slice" || form == "method" {
		base, skipped = e.link(from)
	} else {
		base = e.eval(from)
	}
	if t.Optional() {
		missing := e.where(base, e.isNil)
		for _, c := range base {
			switch c.kind {
			case kindUnknown:
				skipped = e.add(skipped, e.and(c.when, missing), e.quietNil())
			case kindNil:
				skipped = e.add(skipped, always, value{c})
			}
		}
		base = e.restrict(base, e.not(missing))
	} else {
		base = e.withoutNil(from, base, noFields)
	}
	e = e.within(e.defined(base))
	switch t.Form() {
	case "method":
		return e.call(t, base), skipped
	case "slice":
		return e.combine([]value{base, e.eval(t.Arg(1)), e.eval(t.Arg(2))}, func(when formula, s []*symbol) value { return e.slice(t, s, when) }), skipped
	}
	key := e.present(t.Arg(1), "an index or a key cannot be nil")
	if len(base) == 1 && len(key) == 1 {
		when := e.and(base[0].when, key[0].when)
		return e.restrict(e.member(t, base[0].symbol, key[0].symbol, when), when), skipped
	}
	return e.combine([]value{base, key}, func(when formula, s []*symbol) value { return e.member(t, s[0], s[1], when) }), skipped
}

const noFields = "nothing can be read from nil"

func stateKeyOf(t term) (string, bool) {
	if t.Form() != "member" || t.Arg(0).Form() != "name" || t.Arg(0).Name() != "state" {
		return "", false
	}
	key, ok := t.Arg(1).Value().(string)
	return key, ok
}

func (e evaluator) readState(t term, key string) value {
	v := e.read(key)
	if unset := e.where(v, func(s *symbol) formula { return truly(s.isUnset(key)) }); !e.silent && e.meet(e.guard, e.and(e.when, unset)) {
		start, _ := t.Bounds()
		e.found.unset[unsetRead{e.visit.node, e.expr, start}] = true
	}
	if k := e.keys[key]; k != nil && !e.silent {
		at := keyAt{e.visit.node, key}
		e.found.written[at] = e.found.written[at] || e.view.values[k].written
	}
	return v
}

func (s *symbol) isUnset(key string) bool { return s.kind == kindNil && s.absence.unset == key }

func (e evaluator) member(t term, base, key *symbol, when formula) value {
	switch {
	case base.kind == kindObject:
		return base.object.field(key)
	case base.kind == kindString:
		return e.opaque(ask("character", base, key), kindString)
	case base.kind != kindArray:
		return only(e.placeOf(base, key))
	}
	item, exists := e.at(base, key)
	e.noteFailing(e.when, e.minus(when, exists))
	// How long an array from outside is, is not promised. One that the graph has built is known.
	if key.fixed && !slices.ContainsFunc(base.parts, func(p part) bool { return p.many != nil && !p.many.filtered }) {
		e.report(e.minus(e.and(e.when, when), exists), func() Fault {
			return e.subjectOf(t.Arg(0)).fault("may have no item "+show(key.constant)+", and reading it fails", "test its `len()` first, or use `first()` or `get()` with `??`")
		})
	}
	return item
}

func (e evaluator) slice(t term, s []*symbol, when formula) value {
	base, q := s[0], ask("slice", s...)
	if _, known := concrete(base); known && s[1].fixed && s[2].fixed {
		return e.apply(t, s, when)
	}
	switch base.kind {
	case kindString:
		return e.opaque(q, kindString)
	case kindArray:
		// `[:3]` and `[-3:]` leave something of an array that has anything.
		from, _ := e.bounds(s[1])
		to, _ := e.bounds(s[2])
		keeps := (s[1].kind == kindNil || s[1].constant == 0) && (s[2].kind == kindNil || to > 0) || s[1].fixed && from < 0 && s[2].kind == kindNil
		if keeps {
			return e.sample(q, base, e.someOf(1))
		}
		return e.sample(q, base, func(whole value) value {
			if skipped, ok := s[1].constant.(int); ok && s[2].kind == kindNil {
				return e.extreme(e.sum(whole, e.literal(-skipped)), e.literal(0), true)
			}
			return e.someOf(0)(whole)
		})
	}
	return e.opaque(q, kindUnknown)
}
