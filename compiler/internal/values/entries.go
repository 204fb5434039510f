package values

import "math"

// maxEntries is how many declared fields of an object `keys`, `values` and `toPairs` tell apart.
const maxEntries = 32

// entries is `keys`, `values` or `toPairs`.
func (w *world) entries(q question, name string, s *symbol) value {
	return w.remember(q, func() value {
		entry := func(key, field value) value {
			switch name {
			case "keys":
				return key
			case "values":
				return field
			}
			return w.arrayFrom([]value{key, field})
		}
		if isLiteral(s) {
			var items []value
			for _, name := range sortedNames(s.object.fields) {
				items = append(items, entry(w.literal(name), s.object.fields[name]))
			}
			return w.arrayFrom(items)
		}
		items := w.newStream(w.length(s), func(string) value { return w.anyEntry(s, entry) })
		items.untyped = s.form == nil || s.form.others() == nil && (declaredFields(s) == nil || !s.form.listsRequired())
		return w.arrayOf(items)
	})
}

// declaredFields gives the names in an object's schema, unless they are too many.
func declaredFields(s *symbol) []string {
	if s.kind != kindObject || s.form == nil || len(s.form.properties()) > maxEntries {
		return nil
	}
	return sortedNames(s.form.properties())
}

// anyEntry is one of the fields that an object has: a declared one, or another if its schema allows others.
func (w *world) anyEntry(s *symbol, entry func(key, field value) value) value {
	o, names := w.objectOf(s), declaredFields(s)
	other := w.newText(0, math.Inf(1))
	other.text.vouched = true
	if names == nil {
		field := o.field(other)
		if s.form == nil {
			field = w.hushed(field)
		}
		return w.restrict(entry(only(other), field), o.has(other))
	}
	var item value
	choices, undeclared := w.newChoice(len(names)+1), truly(!s.form.isClosed())
	for i, name := range names {
		key := w.fixed(name)
		item = w.add(item, w.and(choices[i], o.has(key)), entry(only(key), o.field(key)))
		undeclared = w.minus(undeclared, w.isText(other, key))
	}
	return w.add(item, w.and(choices[len(names)], undeclared), entry(only(other), w.typed(w.newSymbol(kindUnknown), s.form.others())))
}

// fieldCount is `len` of an object that has a schema.
func (w *world) fieldCount(s *symbol) value {
	least := s.form.limit("minProperties", 0)
	if required, _ := s.form.keywords["required"].([]any); len(required) > 0 || least > 0 {
		return only(w.newCount(max(least, 1), math.Inf(1)))
	}
	some, names := never, declaredFields(s)
	for _, name := range names {
		some = w.or(some, s.object.has(w.fixed(name)))
	}
	if names == nil || !s.form.isClosed() {
		some = w.or(some, w.newBit())
	}
	return w.either(some, only(w.newCount(1, math.Inf(1))), w.literal(0))
}
