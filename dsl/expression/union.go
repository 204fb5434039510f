package expression

import "slices"

// effort bounds a walk over types, which share their parts and so can be far
// larger than their text. What lies past it is unknown, and passes.
type effort int

func (e *effort) spend(amount int) bool {
	*e -= effort(amount)
	return *e >= 0
}

// unionOf is the type of a value that has any one of these types.
func unionOf(types ...*Type) *Type {
	union := noValue
	for _, t := range types {
		left := effort(500)
		union = left.union(union, t)
	}
	return union
}

func (e *effort) union(a, b *Type) *Type {
	switch {
	case a == b || b == noValue:
		return a
	case a == noValue:
		return b
	case a == nil || b == nil || !e.spend(1):
		return nil
	}
	// Each detail comes from the side that has its kind, or from both.
	u := &Type{kinds: a.kinds | b.kinds}
	for _, side := range [...]*Type{a, b} {
		if side.kinds&kindString != 0 {
			u.texts, u.isEnum = side.texts, side.isEnum
		}
		if side.kinds&kindArray != 0 {
			u.element = side.element
		}
		if side.kinds&kindObject != 0 {
			u.object = side.object
		}
	}
	both := a.kinds & b.kinds
	if both&kindString != 0 {
		u.texts, u.isEnum = nil, false
		if a.texts != nil && b.texts != nil && e.spend(len(a.texts)+len(b.texts)) {
			u.texts, u.isEnum = slices.Clone(a.texts), a.isEnum || b.isEnum
			for _, text := range b.texts {
				if !slices.Contains(a.texts, text) {
					u.texts = append(u.texts, text)
				}
			}
		}
	}
	if both&kindArray != 0 {
		u.element = e.union(a.element, b.element)
	}
	if both&kindObject != 0 {
		u.object = e.unionOfObjects(a.object, b.object)
	}
	return u
}

func (e *effort) unionOfObjects(a, b *objectType) *objectType {
	if a == b {
		return a
	}
	if a == nil || b == nil || !e.spend(len(a.fields)+len(b.fields)) {
		return nil
	}
	u := &objectType{fields: map[string]*Type{}, open: a.open || b.open}
	for _, name := range slices.Concat(a.names(), b.names()) {
		if _, done := u.fields[name]; !done {
			u.fields[name] = e.union(a.lookup(name), b.lookup(name))
		}
	}
	if u.open {
		u.rest = e.union(a.others(), b.others())
	}
	return u
}

// lookup gives the type of what reading a field returns.
func (o *objectType) lookup(name string) *Type {
	if field, ok := o.fields[name]; ok {
		return field
	}
	return o.others()
}

func (o *objectType) others() *Type {
	if o.open {
		return o.rest
	}
	return Nil
}

// anyField is the type of a field whose name is not known.
func (t *Type) anyField() *Type {
	const most = 32 // so that the cost does not grow with the state
	if t == nil || t.object == nil || len(t.object.fields) > most || !t.object.open && len(t.object.fields) == 0 {
		return nil
	}
	union := noValue
	if t.object.open {
		union = t.object.rest
	}
	for _, name := range t.object.names() {
		union = unionOf(union, t.object.fields[name])
	}
	return union
}

// asJSON is the type of a result, in which dates and durations have become strings.
func (e *effort) asJSON(t *Type) *Type {
	if t == nil || t == noValue {
		return t
	}
	if !e.spend(1) {
		return nil
	}
	result := &Type{kinds: t.kinds, texts: t.texts, isEnum: t.isEnum, element: e.asJSON(t.element)}
	if t.kinds&kindTime != 0 {
		result.kinds, result.texts, result.isEnum = t.kinds&^kindTime|kindString, nil, false
	}
	if o := t.object; o != nil && e.spend(len(o.fields)) {
		result.object = &objectType{fields: map[string]*Type{}, open: o.open, rest: e.asJSON(o.rest), literal: o.literal}
		for _, name := range o.names() {
			result.object.fields[name] = e.asJSON(o.fields[name])
		}
	}
	return result
}
