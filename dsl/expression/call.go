package expression

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/builtin"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// call evaluates a function, or a method of receiver. The arguments are held to
// the signature here, so the functions themselves may assert their types.
func (m *machine) call(t *term, receiver any) any {
	s := t.signature
	if s == nil {
		message, help, _ := unknownCall(t)
		m.fail(message, help)
		return nil
	}
	if fault := s.countFault(len(t.args)); fault != "" {
		m.fail(fault, "")
	}
	m.step(4)
	if s.predicate {
		return m.loop(t)
	}
	base := len(m.stack)
	for i, arg := range t.args {
		value := receiver
		if i > 0 || t.form != formMethod {
			value = m.eval(arg)
		}
		m.stack = append(m.stack, m.require(arg, value, s.param(i), t.name))
	}
	var result any
	if t.form == formMethod {
		result = m.method(t, m.stack[base:])
	} else {
		result = m.function(t, m.stack[base:])
	}
	m.stack = pop(m.stack, base)
	return result
}

func (m *machine) function(t *term, args []any) any {
	switch t.name {
	case "len":
		return m.length(args[0])
	case "string":
		return m.toText(args[0])
	case "toJSON":
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(m.writable(args[0])) // a JSON value always encodes
		m.step(out.Len() / 2)
		return strings.TrimSuffix(out.String(), "\n")
	case "type":
		if k := kindOf(args[0]); k&kindTime != 0 {
			return k.names()[0]
		}
		if m.isWide(args[0]) {
			return "int"
		}
		return builtin.Type(args[0])
	case "int", "float", "abs", "ceil", "floor", "round", "log2":
		return m.numberFunction(t, args[0])
	case "min", "max":
		return m.extreme(t, args)
	case "mean", "median":
		return m.average(t, args)
	case "bitand", "bitor", "bitxor", "bitnand", "bitnot", "bitshl", "bitshr", "bitushr":
		return m.bitFunction(t, args)
	case "callback":
		return m.callback(args[0].(string))
	case "fromUnix":
		return m.fromUnix(t, args[0])
	case "date", "duration", "timezone":
		return m.timeFunction(t, args)
	}
	if text, ok := args[0].(string); ok {
		return m.textFunction(t, text, args)
	}
	return m.collectionFunction(t, args)
}

// toText gives a value as it appears inside longer text.
func (m *machine) toText(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case bool:
		return strconv.FormatBool(v)
	}
	text := jsonvalue.Text(m.writable(value))
	m.step(20 + len(text)/4)
	return text
}

// writable readies a value for encoding as JSON.
func (m *machine) writable(value any) any {
	m.weigh(value, 0)
	if m.usesTime {
		return m.withoutTime(value, 0)
	}
	return value
}

// library calls expr's own function of that name.
func (m *machine) library(t *term, args []any) any {
	var result any
	var err error
	switch f := builtin.Builtins[builtin.Index[t.name]]; {
	case f.Fast != nil:
		result = f.Fast(args[0])
	case f.Safe != nil:
		result, _, err = f.Safe(math.MaxInt, args...) // the caller has charged our own budget
	default:
		result, err = f.Func(args...)
	}
	if err != nil { // its text may quote a secret
		m.failf("%s has no value for these arguments", m.quote(t))
	}
	return result
}

func (m *machine) textFunction(t *term, text string, args []any) any {
	for _, arg := range args {
		if part, ok := arg.(string); ok {
			m.scan(part)
		}
	}
	switch t.name {
	case "upper", "lower", "toBase64":
		m.allocate(len(text), 2)
	case "trim":
		if len(args) > 1 { // each character is looked for in the set
			m.step(len(text) * (len(args[1].(string)) / (32 * bytesPerStep)))
		}
	case "repeat":
		count := m.notNegative(t, args[1])
		m.allocate(count, len(text))
		return strings.Repeat(text, count)
	case "replace":
		matches := atMost(strings.Count(text, args[1].(string)), args, 3)
		m.step(matches)
		m.allocate(matches, len(args[2].(string)))
		m.allocate(len(text), 1)
	case "split", "splitAfter":
		m.allocate(atMost(strings.Count(text, args[1].(string))+1, args, 2), 2*bytesPerItem)
		pieces := m.library(t, args).([]string)
		array := m.newArray(len(pieces))
		for _, piece := range pieces {
			array = append(array, piece)
		}
		return array
	case "indexOf", "lastIndexOf":
		if offset := m.library(t, args).(int); offset >= 0 {
			return utf8.RuneCountInString(text[:offset])
		}
		return -1
	case "fromBase64":
		m.allocate(len(text), 2)
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil || !utf8.Valid(data) {
			m.failf("%s is not UTF-8 text in Base64", m.quote(t.args[0]))
		}
		return string(data)
	case "fromJSON":
		m.allocate(len(text), 8)
		m.step(100 + 2*len(text))
		value, err := m.semantics.ParseJSON([]byte(text))
		if err != nil {
			m.failf("%s is not JSON: it is %s", m.quote(t.args[0]), m.show(text))
		}
		return value
	}
	return m.library(t, args)
}

// atMost applies the optional limit in args[i], where a negative one means none.
func atMost(count int, args []any, i int) int {
	if i < len(args) && args[i].(int) >= 0 {
		return min(count, args[i].(int))
	}
	return count
}

func (m *machine) notNegative(t *term, count any) int {
	if count.(int) < 0 {
		m.failf("`%s` needs a count of 0 or more, not %s", t.name, m.show(count))
	}
	return count.(int)
}

func (m *machine) numberFunction(t *term, value any) any {
	if text, ok := value.(string); ok {
		value = m.parseNumber(t, text)
	}
	number, _ := jsonvalue.Float(value)
	switch {
	case t.name == "log2":
		return m.finite(t, math.Log2(number))
	case t.name == "abs" && number < 0:
		return m.negate(t, value)
	case t.name == "abs", t.name == "float", kindOf(value) == kindInt, m.isWide(value):
		return value
	case t.name == "int":
		value = math.Trunc(number)
	default:
		value = m.library(t, []any{number})
	}
	whole, ok := settle(value.(float64)).(int)
	if !ok {
		m.overflow(t)
	}
	return whole
}

func (m *machine) parseNumber(t *term, text string) any {
	m.step(len(text))
	trimmed := strings.TrimSpace(text) // a command's output may keep a carriage return
	whole, err := strconv.Atoi(trimmed)
	switch {
	case err == nil:
		return whole
	case m.semantics >= Semantics2 && isDigits(withoutSign(trimmed)):
		return m.fromDigits(t, trimmed)
	case t.name == "int" && errors.Is(err, strconv.ErrRange):
		m.overflow(t)
	case t.name == "int":
		m.failf("%s is not an integer: it is %s", m.quote(t.args[0]), m.show(text))
	}
	number, err := strconv.ParseFloat(trimmed, 64)
	if err != nil {
		m.failf("%s is not a number: it is %s", m.quote(t.args[0]), m.show(text))
	}
	if exact, err := jsonvalue.From(json.Number(trimmed)); err == nil && m.semantics >= Semantics2 {
		return exact // "9007199254740993.0"
	}
	return m.finite(t, number)
}

func withoutSign(number string) string {
	if number != "" && (number[0] == '-' || number[0] == '+') {
		return number[1:]
	}
	return number
}

func (m *machine) bitFunction(t *term, args []any) any {
	if strings.Contains(t.name, "sh") {
		m.notNegative(t, args[1])
	}
	result := m.library(t, args)
	if t.name == "bitshl" && result.(int)>>args[1].(int) != args[0].(int) {
		m.overflow(t)
	}
	return result
}
