package values

import (
	"math"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/expression"
)

// call evaluates a function, or a method of receiver.
func (e evaluator) call(t term, receiver value) value {
	takesNil, result, ok := t.Signature()
	if !ok {
		return e.unknown()
	}
	args := make([]value, 0, t.Len())
	for i := range t.Len() {
		switch {
		case i == 0 && t.Form() == "method":
			args = append(args, receiver)
		case i == 1 && takesPredicate(t.Name()):
		case takesNil[i]:
			args = append(args, e.eval(t.Arg(i)))
		default:
			args = append(args, e.present(t.Arg(i), "`"+t.Name()+"` fails on nil"))
		}
	}
	if takesPredicate(t.Name()) {
		return e.restrict(e.loop(t, e.allParts(args[0])), e.defined(args[0]))
	}
	return e.combine(args, func(when formula, s []*symbol) value {
		if readsText[t.Name()] && s[0].kind == kindString && !s[0].fixed {
			e.noteRisk(e.and(e.when, when))
		}
		scalars := !slices.ContainsFunc(s, func(s *symbol) bool { return !s.fixed || s.kind == kindNil })
		if !scalars && t.Form() == "call" {
			if v, followed := e.within(when).function(t, s); followed {
				return v
			}
		}
		if !slices.ContainsFunc(s, func(s *symbol) bool { _, known := concrete(s); return !known }) {
			return e.apply(t, s, when)
		}
		q := ask(t.Name(), s...)
		if bounds, ok := DateParts[t.Name()]; ok {
			return e.remember(q, func() value { return only(e.newNumber(bounds.Low, bounds.High, always)) })
		}
		return e.resultOf(q, result)
	})
}

// readsText has the functions that fail on text that they cannot read.
var readsText = map[string]bool{"int": true, "float": true, "date": true, "fromUnix": true, "min": true, "max": true, "duration": true, "timezone": true, "fromJSON": true, "fromBase64": true}

// DateParts has the ranges of the methods of a date.
var DateParts = map[string]struct{ Low, High float64 }{
	"Month": {1, 12}, "Day": {1, 31}, "Hour": {0, 23}, "Minute": {0, 59}, "Second": {0, 59}, "Weekday": {0, 6}, "YearDay": {1, 366},
}

// resultOf is a value of which only the type is known.
func (w *world) resultOf(q question, t *expression.Type) value {
	switch t {
	case nil:
		return w.opaque(q, kindUnknown)
	case expression.Integer:
		return w.remember(q, func() value { return only(w.estimate(math.Inf(-1), math.Inf(1), always)) })
	}
	for _, name := range [...]string{"boolean", "number", "string", "array", "object"} {
		if t.Allows(name) {
			return w.opaque(q, typeKinds[name])
		}
	}
	return w.opaque(q, kindTime)
}

// function follows the functions that say more of their result than its type.
func (e evaluator) function(t term, args []*symbol) (v value, followed bool) {
	name, s := t.Name(), args[0]
	q := ask(name, args...)
	switch name {
	case "len":
		return e.length(s), true
	case "type":
		return e.typeName(q, s), true
	case "int", "floor", "ceil", "round":
		return e.rounded(name, s), true
	case "abs":
		if s.kind != kindNumber {
			return e.opaque(q, kindUnknown), true
		}
		return e.either(e.reaches(s, 0, false), only(s), e.remember(q, func() value {
			low, _ := e.bounds(s)
			return only(e.estimate(math.SmallestNonzeroFloat64, -low, s.whole))
		})), true
	case "float":
		return only(s), s.kind == kindNumber
	case "string":
		return only(s), s.kind == kindString
	case "min", "max":
		return e.extremeOf(t, args), true
	case "first", "last", "get":
		return e.lookUp(name, args), true
	case "split", "splitAfter":
		if _, known := concrete(s); known {
			return nil, false
		}
		return e.remember(q, func() value { return e.strings(only(e.newCount(1, math.Inf(1)))) }), true
	case "join", "sort", "mean", "median":
		e.needItems(t, 0, s)
	case "keys", "values", "toPairs":
		return e.entries(q, name, s), true
	case "merge":
		v = only(s)
		for _, over := range args[1:] {
			v = e.merged(v, only(over))
		}
		return e.remember(q, func() value { return v }), true
	}
	if _, known := concrete(s); known && name != "concat" {
		return nil, false
	}
	return e.arrayFunction(q, name, args)
}

func (w *world) arrayFunction(q question, name string, args []*symbol) (v value, followed bool) {
	s := args[0]
	switch name {
	case "concat":
		return w.remember(q, func() value {
			var parts []part
			for _, arg := range args {
				parts = append(parts, w.partsOf(arg)...)
			}
			return only(w.newArray(parts))
		}), true
	case "sort", "reverse":
		return w.sample(q, s, nil), true
	case "uniq":
		return w.sample(q, s, w.someOf(1)), true
	case "take":
		return w.sample(q, s, func(whole value) value { return w.extreme(whole, only(w.asNumber(args[1])), false) }), true
	}
	return nil, false
}

func (w *world) strings(length value) value {
	return w.arrayOf(w.newStream(length, func(string) value { return only(w.newText(0, math.Inf(1))) }))
}

func (w *world) typeName(q question, s *symbol) value {
	switch s.kind {
	case kindUnknown, kindTime:
		return w.either(w.isNil(s), w.literal("nil"), w.opaque(q, kindString))
	case kindNumber:
		return w.either(w.isWhole(s), w.literal("int"), w.literal("float"))
	}
	return w.literal([...]string{kindNil: "nil", kindBoolean: "bool", kindString: "string", kindArray: "array", kindObject: "map"}[s.kind])
}

// lookUp is `first`, `last` and `get`, which give nil for what is not there.
func (w *world) lookUp(name string, args []*symbol) value {
	from, key, why := args[0], w.fixed(0), "`"+name+"` gives nil for an empty array"
	switch name {
	case "last":
		key = w.fixed(-1)
	case "get":
		key, why = args[1], "`get` gives nil for an index that is not there"
	}
	switch from.kind {
	case kindNil:
		return only(from)
	case kindObject:
		return from.object.field(key)
	case kindArray:
		item, exists := w.at(from, key)
		missing := w.nilBecause(why)
		if slices.ContainsFunc(from.parts, func(p part) bool { return p.many != nil && p.many.untyped }) {
			missing = w.quietNil()
		}
		return w.add(item, w.not(exists), missing)
	}
	return only(w.placeOf(from, key))
}

// needItems reports an item of an argument that may be nil, and gives an item that is not.
func (e evaluator) needItems(t term, arg int, array *symbol) value {
	parts := e.partsOf(array)
	return e.refuseNil(e.anyItem(parts, tagOf("each", array.id)), e.when, func() subject {
		s := e.subjectOf(t.Arg(arg))
		s.part = "an item of "
		return s
	}, "`"+t.Name()+"` fails on nil")
}

// extremeOf is `min` or `max`.
func (e evaluator) extremeOf(t term, args []*symbol) value {
	best := e.nilBecause("`" + t.Name() + "` gives nil for an empty array")
	for i, s := range args {
		candidate := only(s)
		if s.kind == kindArray {
			missing := e.nilBecause("`" + t.Name() + "` gives nil for an empty array")
			if slices.ContainsFunc(s.parts, func(p part) bool { return p.many != nil && p.many.untyped }) {
				missing = e.quietNil()
			}
			e.needItems(t, i, s)
			item := e.anyItem(s.parts, tagOf(t.Name(), s.id))
			if slices.ContainsFunc(item, func(c choice) bool { return c.kind != kindNumber && c.kind != kindNil }) {
				item = e.opaque(ask(t.Name(), s), kindUnknown)
			}
			candidate = e.either(e.nonEmpty(s.parts), e.restrict(item, e.not(e.where(item, e.isNil))), missing)
		}
		best = e.extreme(best, candidate, t.Name() == "max")
	}
	return best
}

func takesPredicate(name string) bool {
	switch name {
	case "all", "any", "one", "none", "count", "filter", "map", "sum", "groupBy", "sortBy", "reduce":
		return true
	}
	return strings.HasPrefix(name, "find")
}
