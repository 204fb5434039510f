package expression

import (
	"strconv"
	"strings"
)

// Most expressions in a graph are a path, such as `result.text`, or a path and
// a literal, such as `state.n < 3`. This file reads those without expr's parser,
// which is most of the cost of checking one, and evaluates a path without a
// machine. Tests hold both to the results of the general way.

// parseSimple returns nil unless text is a path, or a path, an operator and a
// plain literal with one space between them.
func parseSimple(text string) *term {
	end := wordEnd(text, 0)
	switch text[:end] {
	case "state", "inputs", "result", "item", "meta", "error":
	default:
		return nil
	}
	t := leaf(0, end, nil)
	t.form, t.name = formName, text[:end]
	for end < len(text) && text[end] == '.' {
		start := end + 1
		if end = wordEnd(text, start); end == start || text[start] <= '9' || t.size > 20 {
			return nil
		}
		key := leaf(start, end, text[start:end])
		t = branch(formMember, "", key.token, t, key)
	}
	if end == len(text) {
		return t
	}
	operator, literal, _ := strings.Cut(text[end+1:], " ")
	switch operator {
	case "==", "!=", "<", "<=", ">", ">=", "+", "-":
		if value, ok := plainLiteral(literal); ok && text[end] == ' ' {
			at := span{int32(end + 1), int32(end + 1 + len(operator))}
			return branch(formBinary, operator, at, t, leaf(len(text)-len(literal), len(text), value))
		}
	}
	return nil
}

func wordEnd(text string, at int) int {
	for ; at < len(text); at++ {
		if c := text[at]; c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			break
		}
	}
	return at
}

func plainLiteral(text string) (any, bool) {
	switch {
	case text == "nil":
		return nil, true
	case len(text) >= 2 && text[0] == '"' && text[wordEnd(text, 1):] == `"`:
		return text[1 : len(text)-1], true
	case text != "" && text[0] >= '0' && text[0] <= '9':
		number, err := strconv.Atoi(text)
		return number, err == nil
	}
	return nil, false
}

func leaf(start, end int, value any) *term {
	at := span{int32(start), int32(end)}
	return &term{size: 1, token: at, extent: at, value: value}
}

func branch(form form, name string, token span, left, right *term) *term {
	return &term{
		form: form, name: name, size: 1 + left.size + right.size, args: []*term{left, right},
		token: token, extent: span{left.extent.start, right.extent.end},
	}
}

// readPath gives the value of a path through objects. It returns false for any
// other term, and for a path that fails, which a machine will explain.
func readPath(t *term, scope Scope) (any, bool) {
	if t.form == formName && scope != nil {
		return scope.Value(t.name), true
	}
	if t.form != formMember || scope == nil {
		return nil, false
	}
	from := t.args[0]
	key, ok := t.args[1].literalText()
	if !ok {
		return nil, false
	}
	if from.form == formName && from.name == "state" {
		return scope.State(key), true
	}
	base, _ := readPath(from, scope)
	object, ok := base.(map[string]any)
	return object[key], ok
}
