package values

import (
	"cmp"
	"math"
	"slices"
)

// text is what is known of a string that is not a constant.
type text struct {
	length  *symbol
	members []string // all that it can be, if its enum is too long for a case each
	// vouched says that the author has tested it in a way that is not followed here.
	vouched bool
}

func (w *world) newText(shortest, longest float64) *symbol {
	s := w.newSymbol(kindString)
	s.text = &text{length: w.newCount(shortest, longest)}
	return s
}

// is gives the runs in which a string or an unknown is a constant. Its variable
// holds the id of that constant's symbol, or one of the two ids below.
func (w *world) is(s *symbol, id int32) formula {
	return w.equals(w.line(ask("is", s), domain{low: someNumber - 1, high: math.Inf(1), whole: true}), float64(id))
}

const (
	someNil    = -1
	someNumber = -2
)

func (w *world) isNil(s *symbol) formula {
	if s.kind == kindUnknown {
		return w.is(s, someNil)
	}
	return truly(s.kind == kindNil)
}

func (w *world) sameValue(a, b value) (yes, no formula) {
	for _, x := range a {
		for _, y := range b {
			if both := w.and(x.when, y.when); both != never {
				same, different := w.same(x.symbol, y.symbol)
				yes, no = w.or(yes, w.and(both, same)), w.or(no, w.and(both, different))
			}
		}
	}
	w.spend(len(a) * len(b) / 4)
	return yes, no
}

// same gives the runs in which `a == b` holds, and those in which it does not.
func (w *world) same(a, b *symbol) (yes, no formula) {
	if a.fixed || !b.fixed && a.id > b.id {
		a, b = b, a
	}
	switch {
	case a == b:
		yes = always
	case b.kind == kindNil:
		yes = w.isNil(a)
	case a.kind != b.kind && a.kind != kindUnknown && b.kind != kindUnknown:
	case a.kind == kindNumber && b.kind == kindNumber:
		return w.sameNumber(a, b)
	case a.kind == kindTime || b.kind == kindTime:
		yes = w.bit(ask("==", a, b))
	case a.fixed:
	case b.fixed && b.kind == kindNumber:
		yes, _ = w.sameNumber(w.asNumber(a), b)
		yes = w.and(w.is(a, someNumber), yes)
	case b.fixed && a.kind == kindString:
		yes = w.isText(a, b)
	case b.fixed:
		yes = w.is(a, b.id)
	case isEmptyLiteral(b):
		yes = w.and(w.not(w.positive(w.length(a))), w.hasKind(a, b.kind))
	case isEmptyLiteral(a):
		yes = w.and(w.not(w.positive(w.length(b))), w.hasKind(b, a.kind))
	default:
		yes = w.bit(ask("==", a, b))
	}
	return yes, w.not(yes)
}

func (w *world) hasKind(s *symbol, k kind) formula {
	if s.kind != kindUnknown {
		return truly(s.kind == k)
	}
	return w.is(s, w.fixed(kindWords[k]).id)
}

func isEmptyLiteral(s *symbol) bool {
	return s.kind == kindArray && len(s.parts) == 0 || s.kind == kindObject && s.object.fields != nil && len(s.object.fields) == 0
}

func (w *world) isText(s, constant *symbol) formula {
	wanted, _ := constant.constant.(string)
	filled := w.reaches(s.text.length, 0, true)
	switch {
	case s.text.members != nil && !slices.Contains(s.text.members, wanted):
		return never
	case wanted == "":
		return w.not(filled)
	}
	return w.and(filled, w.is(cmp.Or(s.origin, s), constant.id))
}

// order gives the runs in which a is above b, or at least b, and those in which it is not.
func (w *world) order(a, b *symbol, strictly bool) (yes, no formula) {
	if a.kind != kindNumber && b.kind != kindNumber {
		if a.id > b.id {
			no, yes = w.order(b, a, !strictly)
			return yes, no
		}
		difference := w.opaque(ask("order", a, b), kindNumber)[0].symbol
		return w.greater(difference, w.fixed(0), strictly)
	}
	numeric := always
	for _, s := range [...]*symbol{a, b} {
		if s.kind == kindUnknown {
			numeric = w.and(numeric, w.is(s, someNumber))
		}
	}
	yes, no = w.greater(w.asNumber(a), w.asNumber(b), strictly)
	return w.and(numeric, yes), w.and(numeric, no)
}

// holdsItem gives the runs in which `item in collection` holds, and those in which it does not.
func (w *world) holdsItem(collection, item *symbol) (yes, no formula) {
	switch collection.kind {
	case kindNil:
	case kindObject:
		yes = collection.object.has(item)
	case kindArray:
		no = always
		for _, p := range collection.parts {
			var found, missed formula
			if p.many == nil {
				found, missed = w.sameValue(only(item), p.one)
			} else {
				// If it is there, it is one of the items, and so has their type.
				there := w.and(w.positive(p.many.length), w.bit(question{topic: "in", about: [3]int32{p.many.id, item.id}}))
				found, _ = w.sameValue(only(item), w.itemOf(p.many, tagOf("in", item.id)))
				found, missed = w.and(found, there), w.not(there)
			}
			yes, no = w.or(yes, w.and(p.when, found)), w.minus(no, w.minus(p.when, missed))
		}
		return yes, no
	default:
		yes = w.bit(ask("in", collection, item))
	}
	return yes, w.not(yes)
}

// length is `len`.
func (w *world) length(s *symbol) value {
	switch {
	case s.kind == kindString && s.fixed:
		constant, _ := s.constant.(string)
		return w.literal(len([]rune(constant)))
	case s.kind == kindString:
		return only(s.text.length)
	case s.kind == kindObject && s.object.fields != nil:
		return w.literal(len(s.object.fields))
	}
	return w.remember(ask("len", s), func() value {
		if s.kind == kindArray {
			return w.lengthOf(s.parts)
		}
		if s.kind == kindObject && s.form != nil {
			return w.fieldCount(s)
		}
		return only(w.newCount(0, math.Inf(1)))
	})
}
