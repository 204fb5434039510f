package diff

// The meaning of a part of a plan is a JSON value that may also hold the types below.
// They keep the text as it was written, to be shown, and are compared by what it means.

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

type (
	fields   = map[string]any
	code     string    // a bare expression
	template string    // text with `${{ }}`
	routes   plan.Edge // with whatever has no order sorted
)

// put sets a field, unless the value is the zero of its type, which stands for "not given".
func put[T comparable](into fields, key string, value T) {
	var zero T
	if value != zero {
		into[key] = value
	}
}

// putAll is put for a list or a mapping.
func putAll[T []any | fields](into fields, key string, value T) {
	if len(value) > 0 {
		into[key] = value
	}
}

func same(a, b any) bool {
	switch a := a.(type) {
	case fields:
		b, ok := b.(fields)
		return ok && maps.EqualFunc(a, b, same)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, same)
	case code:
		b, ok := b.(code)
		return ok && (a == b || canonical(string(a)) == canonical(string(b)))
	case template:
		b, ok := b.(template)
		return ok && (a == b || fingerprint(a) == fingerprint(b))
	case routes:
		b, ok := b.(routes)
		return ok && same(code(a.Choose), code(b.Choose)) && slices.EqualFunc(a.Routes, b.Routes, func(x, y plan.Route) bool {
			return slices.Equal(x.To, y.To) && same(code(x.When), code(y.When))
		})
	}
	return fingerprint(a) == fingerprint(b)
}

// fingerprint is equal for values that are the same.
func fingerprint(value any) string {
	switch v := value.(type) {
	case string:
		return strconv.Quote(v)
	case fields:
		return "{" + strings.Join(each(sortedKeys(v), func(key string) string { return strconv.Quote(key) + fingerprint(v[key]) }), ",") + "}"
	case []any:
		return "[" + strings.Join(each(v, fingerprint), ",") + "]"
	case code:
		return "code " + canonical(string(v))
	case template:
		parts, err := expression.Split(string(v))
		if err != nil {
			return "template " + strconv.Quote(string(v))
		}
		return "template " + fingerprint(each(parts, func(part expression.Part) any {
			if part.IsExpr {
				return code(v[part.Start:part.End])
			}
			return string(v[part.Start:part.End])
		}))
	}
	return fmt.Sprint(value)
}

func canonical(source string) string {
	parsed, err := expression.Parse(source)
	if err != nil { // it is empty, or the plan was edited by hand
		return strconv.Quote(source)
	}
	return parsed.Canonical()
}

func sortedKeys[T any](of ...map[string]T) (keys []string) {
	for _, m := range of {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// asSet gives a list whose order and repeats mean nothing in one form.
func asSet[T any](list []T) []any {
	members := fields{}
	for _, member := range list {
		members[fingerprint(member)] = member
	}
	return each(sortedKeys(members), func(key string) any { return members[key] })
}

// templates copies a JSON value, and marks the strings that hold expressions.
func templates(value any) any {
	switch v := value.(type) {
	case string:
		if strings.Contains(v, "${{") {
			return withTrimmedFile(v)
		}
	case []any:
		return each(v, templates)
	case fields:
		return templateFields(v)
	}
	return value
}

func templateFields(written fields) fields {
	marked := make(fields, len(written))
	for key, field := range written {
		marked[key] = templates(field)
		if text, ok := field.(string); ok && strings.HasSuffix(key, "url") && strings.Contains(text, "${{") {
			marked[key] = template(text) // here, what an expression gives is escaped, so it is not as text would be
		}
	}
	return marked
}

// withTrimmedFile gives `${{ trim(file('prompt.md')) }}` as the text that it stands for. A plan
// has it as `${{ trim(("" + "Dear " + string(inputs.name) + ",\n")) }}`, which nobody wrote.
func withTrimmedFile(text string) any {
	parts, _ := expression.Split(text)
	if !strings.Contains(text, `((""`) || len(parts) != 1 {
		return template(text)
	}
	source := text[parts[0].Start:parts[0].End]
	parsed, err := expression.Parse(source)
	if err != nil || !isCall(parsed.Term(), "trim") {
		return template(text)
	}
	var pieces []string
	sum := parsed.Term().Arg(0)
	for ; sum.Form() == "binary" && sum.Name() == "+"; sum = sum.Arg(0) {
		literal, isText := sum.Arg(1).Value().(string)
		switch {
		case isText && !strings.Contains(literal, "${{"):
			pieces = append(pieces, literal)
		case isCall(sum.Arg(1), "string"):
			start, end := sum.Arg(1).Bounds()
			call := source[start:end]
			pieces = append(pieces, "${{ "+call[strings.Index(call, "(")+1:len(call)-1]+" }}")
		default:
			return template(text)
		}
	}
	if sum.Value() != "" {
		return template(text)
	}
	slices.Reverse(pieces)
	whole := strings.TrimSpace(strings.Join(pieces, ""))
	switch {
	case !strings.Contains(whole, "${{"):
		return whole
	case strings.HasPrefix(whole, "${{") || strings.HasSuffix(whole, "}}"): // `trim` may cut a value too
		return fields{"trim()": template(whole)}
	}
	return template(whole)
}

func isCall(t expression.Term, name string) bool {
	return t.Form() == "call" && t.Name() == name && t.Len() == 1
}

// reads reports whether a meaning has an expression for which a read matches.
func reads(value any, matches func(expression.Read) bool) bool {
	within := func(part any) bool { return reads(part, matches) }
	switch v := value.(type) {
	case fields:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), within)
	case []any:
		return slices.ContainsFunc(v, within)
	case routes:
		return within(code(v.Choose)) || slices.ContainsFunc(v.Routes, func(r plan.Route) bool { return within(code(r.When)) })
	case template:
		parts, _ := expression.Split(string(v))
		return slices.ContainsFunc(parts, func(part expression.Part) bool { return part.IsExpr && within(code(v[part.Start:part.End])) })
	case code:
		parsed, err := expression.Parse(string(v))
		return err == nil && slices.ContainsFunc(parsed.Reads(), matches)
	}
	return false
}

func encode(value any) string {
	text, _ := jsonvalue.Encode(value) // it came from JSON
	return string(text)
}
