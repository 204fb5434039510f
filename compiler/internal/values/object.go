package values

import (
	"maps"
	"slices"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// An object answers for its fields when they are asked for. A key is a symbol,
// since it may be computed.
type object struct {
	field func(key *symbol) value
	has   func(key *symbol) formula
	// fields is set for an object that is written out, and so has no others.
	fields map[string]value
}

// nameOf gives a constant key as the text that the run would look up.
func nameOf(key *symbol) (string, bool) {
	if !key.fixed || key.kind == kindTime || key.kind == kindNil {
		return "", false
	}
	if name, ok := key.constant.(string); ok {
		return name, true
	}
	return jsonvalue.Text(key.constant), true
}

func (w *world) newObject(o *object) *symbol {
	s := w.newSymbol(kindObject)
	s.object = o
	return s
}

func (w *world) literalObject(fields map[string]value) *symbol {
	// lookUp visits the fields that a key may name, and gives the runs in which it names one.
	lookUp := func(key *symbol, visit func(when formula, field value)) (found formula) {
		if name, ok := nameOf(key); ok {
			if field, has := fields[name]; has {
				visit(always, field)
				return always
			}
			return never
		}
		if key.kind == kindNumber {
			key = w.inside(key, "as text", "")
		}
		w.spend(len(fields))
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			named, _ := w.same(key, w.fixed(name))
			visit(named, fields[name])
			found = w.or(found, named)
		}
		return found
	}
	return w.newObject(&object{
		fields: fields,
		has:    func(key *symbol) formula { return lookUp(key, func(formula, value) {}) },
		field: func(key *symbol) (field value) {
			found := lookUp(key, func(when formula, one value) { field = w.add(field, when, one) })
			missing := w.nilBecause("the object may have no such field")
			if name, ok := nameOf(key); ok {
				missing = w.nilBecause("no field " + quote(name) + " has been put there")
			} else if key.kind != kindString || key.text.vouched || key.text.members != nil {
				missing = w.quietNil()
			}
			return w.add(field, w.not(found), missing)
		},
	})
}

// placeOf is the unknown that stands at a key of another.
func (w *world) placeOf(s, key *symbol) *symbol {
	if name, ok := nameOf(key); ok {
		return w.inside(s, "field", name)
	}
	return w.inside(s, "computed field", tagOf("", key.id))
}

// bareObject views an unknown as the object that it may be.
func (w *world) bareObject(origin *symbol) *symbol {
	s := w.newObject(&object{
		field: func(key *symbol) value { return only(w.placeOf(origin, key)) },
		has: func(key *symbol) formula {
			place := w.placeOf(origin, key)
			return w.or(w.not(w.isNil(place)), w.bit(ask("given", place)))
		},
	})
	s.origin = origin
	return s
}

func (w *world) objectOf(s *symbol) *object {
	if s.kind == kindObject {
		return s.object
	}
	return w.remember(ask("object", s), func() value { return only(w.bareObject(s)) })[0].object
}

// fieldOf reads a field of whichever object a value is.
func (w *world) fieldOf(v value, key *symbol) value {
	return w.each(v, func(s *symbol) value { return w.objectOf(s).field(key) })
}

func (w *world) hasField(v value, key *symbol) formula {
	return w.where(v, func(s *symbol) formula { return w.objectOf(s).has(key) })
}

// anyObject is one symbol for several.
func (w *world) anyObject(v value) *symbol {
	return w.newObject(&object{
		field: func(key *symbol) value { return w.fieldOf(v, key) },
		has:   func(key *symbol) formula { return w.hasField(v, key) },
	})
}

// merged is under, with the fields of over in the runs that have it.
func (w *world) merged(under, over value) value {
	if len(under) == 1 && len(over) == 1 && over[0].when == always && isLiteral(under[0].symbol) && isLiteral(over[0].symbol) {
		fields := maps.Clone(under[0].object.fields)
		maps.Copy(fields, over[0].object.fields)
		w.spend(len(fields))
		return value{{under[0].when, w.literalObject(fields)}}
	}
	// An object with computed keys may have brought any field.
	known := !slices.ContainsFunc(over, func(c choice) bool { return !isLiteral(c.symbol) })
	s := w.newObject(&object{})
	s.object.has = func(key *symbol) formula { return w.or(w.hasField(over, key), w.hasField(under, key)) }
	s.object.field = func(key *symbol) value {
		return w.remember(ask("field", s, key), func() value {
			replaced := w.hasField(over, key)
			if replaced == always {
				return w.fieldOf(over, key)
			}
			older := w.fieldOf(under, key)
			if !known {
				older = w.hushed(older)
			}
			return w.either(replaced, w.fieldOf(over, key), older)
		})
	}
	return value{{w.defined(under), s}}
}

func isLiteral(s *symbol) bool { return s.kind == kindObject && s.object.fields != nil }

// hushed is the same value, with every nil in it a quiet one.
func (w *world) hushed(v value) value {
	return w.each(v, func(s *symbol) value {
		if s.kind == kindNil {
			return w.quietNil()
		}
		return only(s)
	})
}
