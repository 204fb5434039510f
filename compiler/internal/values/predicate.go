package values

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// predicate evaluates the predicate of a call for one item. Without one, it gives the item.
func (e evaluator) predicate(t term, item value) value {
	name := t.Name()
	if t.Len() < 2 {
		return e.refuseNil(item, e.when, func() subject {
			s := e.subjectOf(t.Arg(0))
			s.part = "an item of "
			return s
		}, "`"+name+"` fails on nil")
	}
	e.pointer, e.depth = item, e.depth+1
	if name == "map" || name == "reduce" {
		return e.restrict(e.eval(t.Arg(1)), e.defined(item))
	}
	return e.restrict(e.present(t.Arg(1), "`"+name+"` fails on nil"), e.defined(item))
}

// loop evaluates a function that takes a predicate. That is followed once for each
// single item, and once for an item that stands for all those of a stream.
func (e evaluator) loop(t term, parts []part) value {
	outcomes := make([]value, len(parts))
	failed, searching := never, always
	for step := range parts {
		i := step
		if strings.HasPrefix(t.Name(), "findLast") {
			i = len(parts) - 1 - step
		}
		item := parts[i].one
		if parts[i].many != nil {
			item = e.plainItem(parts[i].many, e.typicalTag())
		}
		before := e.refusals
		outcomes[i] = e.again().predicate(t, item)
		faulty := e.refusals > before // an item with no type can fail it too, which is not worth following
		if answer, stops := stopsAt(t.Name()); stops {
			found := e.nonEmpty(e.filter(t, parts[i:i+1], outcomes[i:i+1], answer))
			failed = e.or(failed, e.and(searching, e.within(searching).failsIn(t, parts[i], outcomes[i], faulty)))
			searching = e.minus(searching, found)
		} else {
			failed = e.or(failed, e.failsIn(t, parts[i], outcomes[i], faulty))
		}
	}
	e.noteFailing(e.when, failed)
	return e.restrict(e.gather(t, parts, outcomes), e.not(failed))
}

func (e evaluator) typicalTag() string { return "*" + strconv.Itoa(e.depth) }

// typicalItem stands for all the items of a part, in the runs in which it is one of them.
func (e evaluator) typicalItem(p part) (item value, possible formula) {
	if p.many == nil {
		return p.one, e.and(p.when, e.defined(p.one))
	}
	tag := e.typicalTag()
	return e.plainItem(p.many, tag), e.and(e.filled(p), e.defined(e.itemOf(p.many, tag)))
}

// stopsAt gives the answer of its predicate at which a function looks no further, if there is one.
func stopsAt(name string) (answer, stops bool) {
	return name != "all", name == "all" || name == "any" || name == "none" || strings.HasPrefix(name, "find")
}

// failsIn reports the faults of a predicate, and gives the runs in which it fails on an item of a part.
func (e evaluator) failsIn(t term, p part, outcome value, faulty bool) formula {
	if !faulty && e.silent {
		return never
	}
	item, possible := e.typicalItem(p)
	broken, fails := never, never
	if faulty {
		broken = e.minus(possible, e.defined(outcome))
	}
	switch {
	case !e.meet(e.guard, e.and(e.when, broken)):
	case p.many == nil:
		fails = broken
	default:
		fails = e.and(p.when, e.failsInStream(t, p.many, item))
	}
	if !e.silent {
		e.within(e.minus(possible, e.minus(broken, fails))).predicate(t, item)
	}
	return fails
}

// failsInStream looks at the first item that ends the call, by a fault or by an answer.
func (e evaluator) failsInStream(t term, items *stream, typical value) formula {
	answer, stops := stopsAt(t.Name())
	ends := func(item value) formula {
		outcome := e.again().predicate(t, item)
		goesOn := e.defined(outcome)
		if stops {
			_, goesOn = e.answers(outcome, answer)
		}
		return e.minus(e.defined(item), goesOn)
	}
	if key := ends(typical); key != e.defined(typical) {
		items = e.filteredStream(items, key, e.depth, ends)
	}
	tag := "0"
	if strings.HasPrefix(t.Name(), "findLast") {
		tag = "-1"
	}
	fails := e.minus(e.positive(items.length), e.defined(e.again().predicate(t, e.itemOf(items, tag))))
	if t.Name() == "one" { // it stops at a second match
		return e.and(fails, e.bit(question{topic: "reached", about: [3]int32{items.id}}))
	}
	return fails
}

// answers gives the runs in which a predicate has an answer, and those in which it has the other.
func (w *world) answers(outcome value, answer bool) (same, other formula) {
	yes, no := w.truthOf(outcome)
	if answer {
		return yes, no
	}
	return no, yes
}

// gather gives the result of a call from the outcomes of its predicate.
func (e evaluator) gather(t term, parts []part, outcomes []value) value {
	switch name := t.Name(); name {
	case "map":
		mapped := e.mapped(parts, func(item value, _ string) value { return e.again().predicate(t, item) })
		return e.remember(e.loopQuestion(name, parts, outcomes), func() value { return only(e.newArray(mapped)) })
	case "sum":
		return e.remember(e.loopQuestion(name, parts, outcomes), func() value { return e.total(parts, outcomes) })
	case "sortBy":
		return e.sample(e.loopQuestion(name, parts, outcomes), e.newArray(parts), nil)
	case "groupBy":
		return e.opaque(e.loopQuestion(name, parts, outcomes), kindObject)
	case "reduce":
		return e.unknown()
	case "all":
		some := e.nonEmpty(e.filter(t, parts, outcomes, false))
		return e.boolean(e.not(some), some)
	}
	kept := e.filter(t, parts, outcomes, true)
	switch some, name := e.nonEmpty(kept), t.Name(); name {
	case "any":
		return e.boolean(some, e.not(some))
	case "none":
		return e.boolean(e.not(some), some)
	case "one":
		return e.boolean(e.sameValue(e.lengthOf(kept), e.literal(1)))
	case "count":
		return e.lengthOf(kept)
	case "filter":
		return only(e.newArray(kept))
	default:
		missing := e.nilBecause("`" + name + "` gives nil when no item matches")
		if strings.HasSuffix(name, "Index") {
			return e.either(some, e.remember(e.loopQuestion(name, parts, outcomes), func() value { return only(e.estimate(0, math.Inf(1), always)) }), missing)
		}
		end := 0
		if name == "findLast" {
			end = -1
		}
		item, _ := e.at(e.newArray(kept), e.fixed(end))
		return e.add(item, e.not(some), missing)
	}
}

// again evaluates what has been looked at for faults already, for all runs.
func (e evaluator) again() evaluator {
	e.setting, e.when = e.silenced(), always
	return e
}

// loopQuestion is the same for two calls that make the same of the same items.
func (w *world) loopQuestion(name string, parts []part, outcomes []value) question {
	var key []byte
	add := func(number int32) { key = strconv.AppendInt(append(key, ' '), int64(number), 36) }
	for i, p := range parts {
		if add(int32(p.when)); p.many != nil {
			add(p.many.id)
		}
		for _, c := range slices.Concat(p.one, outcomes[i]) {
			add(int32(c.when))
			add(c.id)
		}
	}
	return question{topic: name, detail: string(key)}
}

// filter keeps the items for which the predicate has an answer.
func (e evaluator) filter(t term, parts []part, outcomes []value, answer bool) []part {
	var kept []part
	for i, p := range parts {
		switch passes, fails := e.answers(outcomes[i], answer); {
		case passes == never:
			continue
		case p.many == nil:
			p.when = e.and(p.when, passes)
		case fails != never:
			p.many = e.filteredStream(p.many, passes, e.depth, func(item value) formula {
				passes, _ := e.answers(e.again().predicate(t, item), answer)
				return passes
			})
		}
		kept = append(kept, p)
	}
	return kept
}

func (w *world) total(parts []part, outcomes []value) value {
	total := w.literal(0)
	for i, p := range parts {
		term := outcomes[i]
		if p.many != nil {
			term = w.manyTimes(term)
		}
		total = w.sum(total, w.either(w.filled(p), term, w.literal(0)))
	}
	return total
}

// manyTimes is the sum of one or more numbers that are each like this one.
func (w *world) manyTimes(v value) value {
	if slices.ContainsFunc(v, func(c choice) bool { return c.kind != kindNumber }) {
		return w.unknown()
	}
	low, high := w.rangeOf(v)
	if low < 0 {
		low = math.Inf(-1)
	}
	if high > 0 {
		high = math.Inf(1)
	}
	whole := always
	if w.where(v, w.isWhole) != w.defined(v) {
		whole = w.newBit()
	}
	return only(w.estimate(low, high, whole))
}
