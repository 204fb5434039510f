package expression

import (
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/graphc/graphc/schema/jsonvalue"
)

func (m *machine) eval(t *term) any {
	switch t.form {
	case formLiteral:
		return t.value
	case formName:
		return m.names().Value(t.name)
	case formLocal:
		return m.locals[t.slot]
	case formPointer:
		return m.pointer(t)
	case formUnary:
		return m.unary(t)
	case formBinary:
		return m.binary(t)
	case formMember, formSlice, formMethod:
		value, _ := m.link(t)
		return value
	case formCall:
		return m.call(t, nil)
	case formIf:
		if m.boolean(t.args[0], "? :") {
			return m.eval(t.args[1])
		}
		return m.eval(t.args[2])
	case formLet:
		value := m.eval(t.args[0])
		m.locals = append(m.locals, value)
		result := m.eval(t.args[1])
		m.locals = pop(m.locals, len(m.locals)-1)
		return result
	case formArray:
		array := m.newArray(len(t.args))
		for _, arg := range t.args {
			array = append(array, m.eval(arg))
		}
		m.built = true
		return array
	}
	object := m.newObject(len(t.args) / 2)
	for i := 0; i < len(t.args); i += 2 {
		key := m.key(m.expect(t.args[i], kindKey, "{key: value}"))
		object[key] = m.eval(t.args[i+1])
	}
	m.built = true
	return object
}

// pop shortens a stack, and lets go of what it held.
func pop(stack []any, length int) []any {
	clear(stack[length:])
	return stack[:length]
}

func (m *machine) names() Scope {
	if m.scope == nil {
		m.failf("no names are in scope")
	}
	return m.scope
}

func (m *machine) newArray(capacity int) []any {
	m.allocate(capacity, bytesPerItem)
	m.step(4 + capacity)
	return make([]any, 0, capacity)
}

func (m *machine) newObject(capacity int) map[string]any {
	m.allocate(1+capacity, bytesPerField)
	m.step(8 + 4*capacity)
	return make(map[string]any, capacity)
}

func (m *machine) expect(t *term, want kinds, user string) any {
	return m.require(t, m.eval(t), want, user)
}

// require returns the value of t, if it is of a kind that user wants.
func (m *machine) require(t *term, value any, want kinds, user string) any {
	if kindOf(value)&want == 0 {
		m.refuseKind(t, value, want, user)
	}
	return value
}

// refuseKind fails, but for a wide number that is only looked up.
func (m *machine) refuseKind(t *term, value any, want kinds, user string) {
	got := kindOf(value)
	switch {
	case user == "date" && got&kindNumber != 0:
		m.fail(m.wrongKind(t, got.String(), want, user), unixHelp)
	case want&kindInt == 0 || !m.isWide(value):
		m.fail(m.wrongKind(t, got.String(), want, user), conversionHelp(got, want))
	case user != "get":
		m.overflow(t)
	}
}

func (m *machine) boolean(t *term, user string) bool {
	value := m.eval(t)
	holds, ok := value.(bool)
	if !ok {
		m.require(t, value, kindBool, user)
	}
	return holds
}

// key turns a value of kindKey into an object's key.
func (m *machine) key(value any) string {
	key := m.toText(value)
	m.scan(key)
	return key
}

func (m *machine) pointer(t *term) any {
	switch {
	case t.name == "":
		return m.item
	case t.name == "index":
		return m.index
	case t.name != "acc" || !m.reducing:
		m.fail("there is no "+quoteName("#"+t.name)+" here", pointerHelp)
	}
	return m.acc
}

func (m *machine) unary(t *term) any {
	if t.name == "!" {
		return !m.boolean(t.args[0], "not")
	}
	value := m.expect(t.args[0], kindNumber|kindDuration, t.name)
	if t.name == "+" {
		return value
	}
	return m.negate(t, value)
}

func (m *machine) negate(t *term, value any) any {
	switch v := value.(type) {
	case int:
		if v == math.MinInt {
			m.overflow(t)
		}
		return -v
	case time.Duration:
		return time.Duration(m.negate(t, int(v)).(int))
	}
	if m.isWide(value) {
		return m.exactly(t, "-", 0, value)
	}
	float, _ := jsonvalue.Float(value)
	return settle(-float)
}

// link evaluates one link of a chain such as `a?.b[0].c`. Once a `?.` has met
// nil, the rest of the chain is skipped.
func (m *machine) link(t *term) (value any, skipped bool) {
	from := t.args[0]
	if t.form == formMember && from.form == formName && from.name == "state" {
		key, ok := t.args[1].literalText()
		if !ok {
			key = m.key(m.expect(t.args[1], kindKey, "state[]"))
		}
		return m.names().State(key), false
	}
	var base any
	if from.form == formMember || from.form == formSlice || from.form == formMethod {
		base, skipped = m.link(from)
	} else {
		base = m.eval(from)
	}
	switch {
	case skipped || base == nil && t.optional:
		return nil, true
	case t.form == formSlice:
		return m.slice(t, base), false
	case t.form == formMethod:
		return m.call(t, base), false
	}
	return m.member(t, base, m.eval(t.args[1])), false
}

func (m *machine) member(t *term, base, key any) any {
	if object, ok := base.(map[string]any); ok && kindOf(key)&kindKey != 0 {
		return object[m.key(key)]
	}
	if index, ok := key.(int); ok {
		switch v := base.(type) {
		case []any:
			return v[m.position(t, index, len(v))]
		case string:
			index = m.position(t, index, m.length(v))
			return characters(v, index, index+1)
		}
	}
	if name, ok := t.args[1].literalText(); ok {
		m.fail(m.noFields(t, kindOf(base), name))
	}
	m.fail(m.badIndex(t, kindOf(base).String(), kindOf(key).String()), "")
	return nil
}

// position checks an index, which counts from the end if it is negative.
func (m *machine) position(t *term, index, length int) int {
	if index >= length || index < -length {
		m.fail(fmt.Sprintf("%s has no index %s: its length is %s", m.quote(t.args[0]), m.show(index), m.show(length)), "")
	}
	if index < 0 {
		return index + length
	}
	return index
}

func (m *machine) length(value any) int {
	switch v := value.(type) {
	case []any:
		return len(v)
	case string:
		m.scan(v)
		return utf8.RuneCountInString(v)
	}
	return len(value.(map[string]any))
}

func (m *machine) slice(t *term, base any) any {
	length := m.length(m.require(t.args[0], base, kindArray|kindString, "[:]"))
	bound := func(arg *term, missing int) int {
		index, given := m.expect(arg, kindInt|kindNil, "[:]").(int)
		switch {
		case !given:
			return missing
		case index < 0:
			return max(index+length, 0)
		}
		return min(index, length)
	}
	from, to := bound(t.args[1], 0), bound(t.args[2], length)
	from = min(from, to)
	if array, ok := base.([]any); ok {
		return array[from:to:to]
	}
	return characters(base.(string), from, to)
}

// characters slices text by code points, as `len` counts them.
func characters(text string, from, to int) string {
	start, count := len(text), 0
	for offset := range text {
		if count == from {
			start = offset
		}
		if count == to {
			return text[start:offset]
		}
		count++
	}
	return text[start:]
}
