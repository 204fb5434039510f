package expression

import (
	"cmp"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/schema/jsonvalue"
)

func (m *machine) binary(t *term) any {
	first, second := t.args[0], t.args[1]
	switch t.name {
	case "&&":
		return m.boolean(first, "and") && m.boolean(second, "and")
	case "||":
		return m.boolean(first, "or") || m.boolean(second, "or")
	case "??":
		if value := m.eval(first); value != nil {
			return value
		}
		return m.eval(second)
	}
	a, b := m.eval(first), m.eval(second)
	switch t.name {
	case "==":
		return m.equal(a, b, 0)
	case "!=":
		return !m.equal(a, b, 0)
	case "<", "<=", ">", ">=":
		order, ok := m.compare(a, b)
		if !ok {
			m.fail(m.badOperands(t, kindOf(a), kindOf(b)))
		}
		if order == 0 {
			return len(t.name) == 2
		}
		return (order < 0) == (t.name[0] == '<')
	case "in":
		return m.has(t, b, a)
	case "contains", "startsWith", "endsWith", "matches":
		return m.search(t, a, b)
	case "..":
		return m.count(m.require(first, a, kindInt, t.name).(int), m.require(second, b, kindInt, t.name).(int))
	}
	result := m.arithmetic(t, t.name, a, b)
	if result == nil {
		m.fail(m.badOperands(t, kindOf(a), kindOf(b)))
	}
	return result
}

func (m *machine) equal(a, b any, depth int) bool {
	m.step(1)
	switch x := a.(type) {
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, func(a, b any) bool { return m.equal(a, b, m.descend(depth)) })
	case map[string]any:
		y, ok := b.(map[string]any)
		if !ok || len(x) != len(y) {
			return false
		}
		for _, key := range m.sortedKeys(x) { // in order, so that the cost is the same every time
			if other, ok := y[key]; !ok || !m.equal(x[key], other, m.descend(depth)) {
				return false
			}
		}
		return true
	case *time.Location:
		y, ok := b.(*time.Location)
		return ok && x.String() == y.String()
	case nil, bool:
		return a == b
	}
	order, ok := m.compare(a, b)
	return ok && order == 0
}

// compare orders two numbers, strings, dates or durations.
func (m *machine) compare(a, b any) (order int, ok bool) {
	switch x := a.(type) {
	case int:
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), true
		}
	case string:
		y, ok := b.(string)
		m.step(min(len(x), len(y)) / (8 * bytesPerStep))
		return strings.Compare(x, y), ok
	case time.Time:
		y, ok := b.(time.Time)
		return x.Compare(y), ok
	case time.Duration:
		y, ok := b.(time.Duration)
		return cmp.Compare(x, y), ok
	}
	x, xOK := jsonvalue.Float(a)
	y, yOK := jsonvalue.Float(b)
	if m.pastFloats(x, y) {
		m.step(digitSteps(a) + digitSteps(b))
		return jsonvalue.Compare(a, b)
	}
	return cmp.Compare(x, y), xOK && yOK
}

func (m *machine) has(t *term, collection, item any) bool {
	switch c := collection.(type) {
	case nil:
	case []any:
		return slices.ContainsFunc(c, func(other any) bool { return m.equal(item, other, 0) })
	case map[string]any:
		if kindOf(item)&kindKey != 0 {
			_, ok := c[m.key(item)]
			return ok
		}
	default:
		m.fail(m.wrongKind(t.args[1], kindOf(c).String(), kindArray|kindObject, "in"), membershipHelp(kindOf(c)))
	}
	return false
}

func (m *machine) search(t *term, a, b any) bool {
	if got := kindOf(a); got&(kindString|kindNil) == 0 {
		m.fail(m.wrongKind(t.args[0], got.String(), kindString, t.name), searchHelp(got))
	}
	text, hasText := a.(string)
	part, hasPart := m.require(t.args[1], b, kindString|kindNil, t.name).(string)
	if !hasText || !hasPart {
		return false
	}
	m.scan(part)
	switch t.name {
	case "startsWith":
		return strings.HasPrefix(text, part)
	case "endsWith":
		return strings.HasSuffix(text, part)
	case "contains":
		m.scan(text)
		return strings.Contains(text, part)
	}
	p := m.pattern(t, part)
	m.step(8 + (len(text)+1)*p.size/4) // matching is linear in both
	return p.MatchString(text)
}

type pattern struct {
	*regexp.Regexp
	size int
}

// pattern compiles the right side of `matches`, only once if it is a small literal.
func (m *machine) pattern(t *term, source string) *pattern {
	if known := t.pattern.Load(); known != nil {
		return known
	}
	literal := t.args[1].form == formLiteral
	if !literal {
		m.step(200 + 100*len(source))
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		m.fail(badPattern(err), "")
	}
	p := &pattern{size: patternSize(tree)}
	// What is kept is free, so that the first evaluation costs what later ones do.
	keep := literal && p.size <= 2_000
	if !keep {
		m.step(200 + 50*(p.size+len(source)))
	}
	if p.Regexp, err = regexp.Compile(source); err != nil {
		m.fail(badPattern(err), "")
	}
	if keep {
		t.pattern.Store(p)
	}
	return p
}

// patternSize estimates how many instructions a pattern compiles to.
func patternSize(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += patternSize(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(tree.Min, tree.Max, 1)
	}
	return size
}

// count gives the range from..to.
func (m *machine) count(from, to int) []any {
	if from > to {
		return []any{}
	}
	length := int(min(uint64(to-from), maxMemory)) + 1
	m.allocate(length, 8)
	array := m.newArray(length)
	for i := range length {
		array = append(array, from+i)
	}
	return array
}

func (m *machine) overflow(t *term) {
	m.failf("%s does not fit in a 64-bit integer", m.quote(t))
}

// finite settles the result of a calculation with floats.
func (m *machine) finite(t *term, number float64) any {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		m.failf("%s is not a finite number", m.quote(t))
	}
	return settle(number)
}

// arithmetic returns nil if the operator does not work on such operands.
func (m *machine) arithmetic(t *term, operator string, a, b any) any {
	switch x := a.(type) {
	case int:
		if y, ok := b.(int); ok {
			return m.integers(t, operator, x, y)
		}
	case string:
		if y, ok := b.(string); ok && operator == "+" {
			m.allocate(len(x)+len(y), 1)
			m.step(4)
			return x + y
		}
	}
	x, xOK := jsonvalue.Float(a)
	y, yOK := jsonvalue.Float(b)
	if !xOK || !yOK {
		return m.timeArithmetic(t, operator, a, b)
	}
	if m.pastFloats(x, y) {
		if result := m.exactly(t, operator, a, b); result != nil {
			return result
		}
	}
	switch operator {
	case "+":
		return m.finite(t, x+y)
	case "-":
		return m.finite(t, x-y)
	case "*":
		return m.finite(t, x*y)
	case "/":
		if y == 0 {
			m.failf("%s divides by zero", m.quote(t))
		}
		return m.finite(t, x/y)
	case "**":
		return m.finite(t, math.Pow(x, y))
	}
	return nil
}

func (m *machine) integers(t *term, operator string, x, y int) any {
	switch operator {
	case "+":
		if sum := x + y; (sum > x) == (y > 0) {
			return sum
		}
	case "-":
		if difference := x - y; (difference < x) == (y > 0) {
			return difference
		}
	case "*":
		return m.multiply(t, x, y)
	case "**":
		if y < 0 {
			return m.finite(t, math.Pow(float64(x), float64(y)))
		}
		power := 1
		for ; y > 0; y /= 2 {
			if y%2 == 1 {
				power = m.multiply(t, power, x)
			}
			if y > 1 {
				x = m.multiply(t, x, x)
			}
		}
		return power
	default:
		switch {
		case y == 0:
			m.failf("%s divides by zero", m.quote(t))
		case operator == "%":
			return x % y
		case x%y != 0 && m.semantics >= Semantics2 && (isLong(x) || isLong(y)):
			return m.exactly(t, operator, x, y)
		case x%y != 0:
			return settle(float64(x) / float64(y))
		case x != math.MinInt || y != -1:
			return x / y
		}
	}
	m.overflow(t)
	return nil
}

func (m *machine) multiply(t *term, x, y int) int {
	product := x * y
	if x != 0 && (product/x != y || x == -1 && y == math.MinInt) {
		m.overflow(t)
	}
	return product
}
