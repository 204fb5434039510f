package values

import "math"

func (e evaluator) unary(t term) value {
	if t.Name() == "!" {
		yes, no := e.truth(t.Arg(0), "`not` needs true or false")
		return e.boolean(no, yes)
	}
	return e.each(e.present(t.Arg(0), "`"+t.Name()+"` needs a number"), func(s *symbol) value {
		switch {
		case t.Name() == "+":
			return only(s)
		case s.fixed:
			return e.apply(t, []*symbol{s}, always)
		}
		return e.arithmetic("-", e.fixed(0), s)
	})
}

func (e evaluator) binary(t term) value {
	switch name := t.Name(); name {
	case "&&":
		yes, no := e.truth(t.Arg(0), "`and` needs true or false")
		also, but := e.within(yes).truth(t.Arg(1), "`and` needs true or false")
		return e.boolean(e.and(yes, also), e.or(no, e.and(yes, but)))
	case "||":
		yes, no := e.truth(t.Arg(0), "`or` needs true or false")
		but, nor := e.within(no).truth(t.Arg(1), "`or` needs true or false")
		return e.boolean(e.or(yes, e.and(no, but)), e.and(no, nor))
	case "??":
		first := e.eval(t.Arg(0))
		missing := e.where(first, e.isNil)
		return e.add(e.add(nil, e.not(missing), first), missing, e.within(missing).eval(t.Arg(1)))
	case "==", "!=":
		return e.caseByCase(e.eval(t.Arg(0)), e.eval(t.Arg(1)), func(a, b value) value {
			yes, no := e.sameValue(a, b)
			if name == "!=" {
				yes, no = no, yes
			}
			return e.boolean(yes, no)
		})
	case "in":
		return e.combine([]value{e.eval(t.Arg(0)), e.eval(t.Arg(1))}, func(_ formula, s []*symbol) value {
			return e.boolean(e.holdsItem(s[1], s[0]))
		})
	case "contains", "startsWith", "endsWith", "matches":
		return e.combine([]value{e.eval(t.Arg(0)), e.eval(t.Arg(1))}, func(when formula, s []*symbol) value { return e.search(t, s, when) })
	}
	consequence := operatorNeeds[t.Name()]
	a := e.present(t.Arg(0), consequence)
	b := e.within(e.defined(a)).present(t.Arg(1), consequence)
	if len(a) == 1 && len(b) == 1 { // the usual case, without the cost of combine
		when := e.and(a[0].when, b[0].when)
		return e.restrict(e.operate(t, a[0].symbol, b[0].symbol, when), when)
	}
	return e.caseByCase(a, b, func(a, b value) value {
		return e.combine([]value{a, b}, func(when formula, s []*symbol) value { return e.operate(t, s[0], s[1], when) })
	})
}

const maxWorkForOperator = 3_000

// caseByCase applies an operator to two values. Each pair of their cases may bring a
// test of its own, and the union of those can grow exponentially, as when one counter
// is compared with another. Then each value is taken as one case.
func (w *world) caseByCase(a, b value, operator func(a, b value) value) (result value) {
	if len(a)*len(b) <= 1 {
		return operator(a, b)
	}
	if !w.affords(maxWorkForOperator, func() { result = operator(a, b) }) {
		return operator(w.collapse(a), w.collapse(b))
	}
	return result
}

var operatorNeeds = func() map[string]string {
	needs := map[string]string{}
	for _, operator := range [...]string{"<", "<=", ">", ">=", "+", "-", "*", "/", "%", "**", ".."} {
		needs[operator] = "`" + operator + "` fails on nil"
	}
	return needs
}()

func (e evaluator) search(t term, s []*symbol, when formula) value {
	switch {
	case s[0].kind == kindNil || s[1].kind == kindNil:
		return e.literal(false)
	case s[0].fixed && s[1].fixed:
		return e.apply(t, s, when)
	case s[0].text != nil && t.Name() == "matches":
		s[0].text.vouched = true
	}
	found := e.minus(e.bit(ask(t.Name(), s...)), e.isNil(s[0]))
	return e.boolean(found, e.not(found))
}

func (e evaluator) operate(t term, a, b *symbol, when formula) value {
	switch operator := t.Name(); {
	case a.fixed && b.fixed && operator != "..":
		return e.apply(t, []*symbol{a, b}, when)
	case operator[0] == '>':
		return e.boolean(e.order(a, b, operator == ">"))
	case operator[0] == '<':
		return e.boolean(e.order(b, a, operator == "<"))
	case operator == "..":
		return e.rangeFrom(e.asNumber(a), e.asNumber(b))
	case a.kind == kindTime || b.kind == kindTime:
		return e.opaque(ask(operator, a, b), kindTime)
	case a.kind == kindString || b.kind == kindString:
		return e.remember(ask("join", a, b), func() value { return e.joined(e.length(a), e.length(b)) })
	case operator == "/":
		quotient := e.each(e.pinned(a, when), func(a *symbol) value { return e.arithmetic(operator, a, b) })
		return e.restrict(quotient, e.notZero(t.Arg(1), b, when))
	case operator == "%":
		whole := e.and(e.needWhole(t.Arg(0), a, when), e.needWhole(t.Arg(1), b, when))
		return e.restrict(e.arithmetic(operator, a, b), e.and(whole, e.notZero(t.Arg(1), b, when)))
	}
	return e.arithmetic(t.Name(), a, b)
}

// joined is a string made of pieces with these lengths.
func (w *world) joined(lengths ...value) value {
	shortest := 0.0
	for _, length := range lengths {
		if low, _ := w.rangeOf(length); low > 0 && !math.IsInf(low, 0) {
			shortest += low
		}
	}
	return only(w.newText(shortest, math.Inf(1)))
}

// pinned has a case for each integer that the conditions on the way have left of a number, if those are few.
func (e evaluator) pinned(s *symbol, when formula) value {
	const most = 4
	if s.kind != kindNumber || s.fixed {
		return only(s)
	}
	v := only(s)
	for runs := e.and(e.guard, e.and(e.when, when)); runs != never; {
		some, tested := e.witness(runs)[s.line]
		number := some + s.offset
		if !tested || len(v) > most || math.Abs(number) >= 1<<53 || number != math.Trunc(number) {
			return only(s)
		}
		here := e.equals(s.line, some)
		v, runs = e.either(here, e.literal(int(number)), v), e.minus(runs, here)
	}
	return v
}

// needWhole gives the runs in which an operand of `%` has no fraction, and reports the others.
func (e evaluator) needWhole(t term, s *symbol, when formula) formula {
	e.report(e.minus(e.and(e.when, when), e.isWhole(s)), func() Fault {
		return e.subjectOf(t).fault("may have a fraction, and `%` needs integers", "round it with `int()`, `round()` or `ceil()`")
	})
	return e.isWhole(s)
}

// notZero gives the runs in which a divisor is not zero. It reports the others
// where zero is a value that the graph itself provides for.
func (e evaluator) notZero(t term, divisor *symbol, when formula) formula {
	if divisor.kind != kindNumber {
		return always
	}
	zero, other := e.sameNumber(divisor, e.fixed(0))
	if low, _ := e.bounds(divisor); low != 0 || divisor.estimated {
		e.noteRisk(e.and(e.and(e.when, when), zero))
		return always
	}
	e.report(e.and(e.and(e.when, when), zero), func() Fault {
		return e.subjectOf(t).fault("may be 0, and dividing by it fails", "test it first, as in `n > 0 ? total / n : 0`")
	})
	return other
}

func (w *world) rangeFrom(from, to *symbol) value {
	return w.remember(ask("..", from, to), func() value {
		first, _ := from.constant.(int)
		if last, _ := to.constant.(int); from.fixed && to.fixed && toFloat(last)-toFloat(first) < maxExactItems {
			var items []any
			for i := 0; toFloat(i) <= toFloat(last)-toFloat(first); i++ {
				items = append(items, first+i)
			}
			return w.literal(append([]any{}, items...))
		}
		low, _ := w.bounds(from)
		_, high := w.bounds(to)
		some, _ := w.greater(to, from, false)
		length := w.either(some, w.sum(w.difference(to, from), w.literal(1)), w.literal(0))
		return w.arrayOf(w.newStream(length, func(string) value { return only(w.estimate(low, high, always)) }))
	})
}

// difference is a - b, for an a that is at least b.
func (w *world) difference(a, b *symbol) value {
	if b.fixed {
		return w.arithmetic("-", a, b)
	}
	return only(w.estimate(0, math.Inf(1), always))
}
