package values

import (
	"math"
	"slices"
)

// maxListed is the widest range of integers that gets a case for each member.
const maxListed = 12

// typed views an unknown as a value that fits a shape. What has been learnt of
// the unknown, such as that a field is not nil, holds of the view too.
func (w *world) typed(origin *symbol, s shape) value {
	if !s.allowsNil() || s == nil {
		return w.typedNotNil(origin, s)
	}
	return w.either(w.isNil(origin), w.nilBecause(s.whyNil("its schema allows null")), w.typedNotNil(origin, s))
}

func (w *world) typedNotNil(origin *symbol, s shape) value {
	if s == nil {
		return only(origin)
	}
	forms := slices.DeleteFunc(slices.Clone(s), func(f *form) bool { return f.kind == kindNil })
	if len(forms) == 0 {
		return w.nilBecause(s.whyNil("its schema allows only null"))
	}
	var v value
	for i, when := range w.newChoice(len(forms)) {
		v = w.add(v, when, w.instance(origin, forms[i]))
	}
	return v
}

func (w *world) instance(origin *symbol, f *form) value {
	members := f.members
	if f.kind == kindBoolean && !f.listed {
		members = []any{true, false}
	}
	low, high := f.bounds()
	factor, _ := f.keywords["multipleOf"].(int)
	if f.integer && !f.listed && high-low < maxListed && math.Abs(low) < exactBelow && factor == 0 {
		for member := low; member <= high; member++ {
			members = append(members, int(member))
		}
	}
	if f.kind != kindArray && f.kind != kindObject && len(members) > 0 && len(members) < maxChoices {
		return w.oneOf(origin, members)
	}
	var s *symbol
	switch f.kind {
	case kindNumber:
		whole := always
		if !f.integer && factor == 0 {
			whole = w.newBit()
		}
		if s = w.newNumber(low, high, whole); !s.fixed {
			s.factor, s.estimated = factor, f.listed
		}
	case kindString:
		s = w.newText(f.limit("minLength", 0), f.limit("maxLength", math.Inf(1)))
		s.text.vouched = f.keywords["pattern"] != nil
		for _, member := range members {
			s.text.members = append(s.text.members, member.(string))
		}
	case kindArray:
		items := w.newStream(only(w.newCount(f.limit("minItems", 0), f.limit("maxItems", math.Inf(1)))), func(tag string) value {
			return w.typed(w.inside(origin, "item", tag), f.items())
		})
		s = w.newArray([]part{{when: always, many: items}})
	case kindObject:
		s = w.typedObject(origin, f)
	default:
		return only(origin)
	}
	if !s.fixed {
		s.form, s.origin = f, origin
	}
	return only(s)
}

// oneOf has a case for each member. The last takes the runs that are left.
func (w *world) oneOf(origin *symbol, members []any) value {
	var v value
	rest := always
	for i, member := range members {
		when := rest
		if i < len(members)-1 {
			when = w.and(rest, w.is(origin, w.fixed(member).id))
		}
		v, rest = w.add(v, when, w.literal(member)), w.minus(rest, when)
	}
	return v
}

func (w *world) typedObject(origin *symbol, f *form) *symbol {
	s := w.newObject(&object{})
	// describe gives a field's shape, and whether it must be there.
	describe := func(key *symbol) (shape, bool) {
		if name, ok := nameOf(key); ok {
			return f.property(name), f.requires(name)
		}
		if len(f.properties()) > 0 {
			return nil, false
		}
		return f.others(), false
	}
	s.object.field = func(key *symbol) value {
		return w.remember(ask("field", s, key), func() value {
			place := w.placeOf(origin, key)
			inner, required := describe(key)
			if required || inner.allowsNil() && inner != nil {
				return w.typed(place, inner)
			}
			missing := w.quietNil()
			if name, named := nameOf(key); f.listsRequired() && (f.properties()[name] != nil || named && inner != nil) {
				missing = w.nilBecause(quote(name) + " is not in its schema's `required` list")
			} else if inner == nil {
				return only(place)
			}
			return w.either(w.isNil(place), missing, w.typedNotNil(place, inner))
		})
	}
	s.object.has = func(key *symbol) formula {
		inner, required := describe(key)
		if required {
			return always
		}
		place := w.placeOf(origin, key)
		if inner.allowsNil() {
			return w.or(w.not(w.isNil(place)), w.bit(ask("given", place)))
		}
		return w.not(w.isNil(place))
	}
	return s
}

// retyped gives the parts of a value that have no type the one that a check has just held them to.
func (w *world) retyped(v value, s shape) value {
	if s == nil {
		return v
	}
	return w.each(v, func(sym *symbol) value {
		if sym.kind == kindUnknown {
			return w.typed(sym, s)
		}
		forms := s.ofKind(sym.kind)
		if len(forms) != 1 {
			return only(sym)
		}
		switch f := forms[0]; {
		case sym.kind == kindArray && f.items() != nil && (sym.form == nil || sym.form.items() == nil):
			return only(w.newArray(w.mapped(sym.parts, func(item value, _ string) value {
				fits := w.not(w.anyMisfit(w.misfits(item, f.items(), 0)))
				return w.retyped(w.restrict(item, fits), f.items())
			})))
		case sym.kind != kindObject || f.properties() == nil:
		case isLiteral(sym):
			fields := make(map[string]value, len(sym.object.fields))
			for _, name := range sortedNames(sym.object.fields) {
				fields[name] = w.retyped(sym.object.fields[name], f.property(name))
			}
			return only(w.literalObject(fields))
		case sym.origin != nil && (sym.form == nil || sym.form.properties() == nil):
			return w.instance(sym.origin, f)
		}
		return only(sym)
	})
}

func (s shape) ofKind(k kind) shape {
	var forms shape
	for _, f := range s {
		if f.kind == k {
			forms = append(forms, f)
		}
	}
	return forms
}
