package values

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// A setting is a moment in a node: the runs that get there, and what its names
// hold. It does not change, so an expression can be evaluated in it again later.
type setting struct {
	*run
	visit *visit
	guard formula
	// silent is set where faults are not looked for.
	silent bool
	view   *view
	names  *local // `error`, `item` and the like
	// forItem is set for an item of a `foreach`.
	forItem bool
	// untyped makes every name an unknown.
	untyped bool
}

func (s *setting) under(runs formula) *setting {
	if runs == always {
		return s
	}
	narrower := *s
	narrower.guard = s.and(s.guard, runs)
	return &narrower
}

func (s *setting) with(name string, v value) *setting {
	wider := *s
	wider.names = &local{name, v, s.names}
	return &wider
}

func (s *setting) silenced() *setting {
	if s.silent {
		return s
	}
	quiet := *s
	quiet.silent = true
	return &quiet
}

func (s *setting) name(name string) value {
	for bound := s.names; bound != nil; bound = bound.outer {
		if bound.name == name {
			return bound.value
		}
	}
	switch {
	case s.untyped:
	case name == "inputs":
		return s.inputs
	case name == "env":
		return s.env
	case name == "state":
		return s.wholeState()
	case name == "run" && s.endedRun != nil:
		return s.endedRun
	case name == "error":
		return s.causeOf(s.visit)
	}
	return s.opaque(question{topic: "name", detail: name}, kindUnknown)
}

func (s *setting) read(key string) value {
	if s.untyped || s.keys[key] == nil {
		return s.opaque(question{topic: "state", detail: key}, kindUnknown)
	}
	return s.readKey(s.view, s.keys[key])
}

func (s *setting) wholeState() value {
	field := func(key *symbol) value {
		if name, ok := nameOf(key); ok {
			return s.read(name)
		}
		return s.unknown()
	}
	return only(s.newObject(&object{field: field, has: func(key *symbol) formula {
		name, ok := nameOf(key)
		if !ok {
			return s.newBit()
		}
		return s.where(field(key), func(held *symbol) formula { return truly(!held.isUnset(name)) })
	}}))
}

// render gives the value of a template.
func (s *setting) render(template *dsl.Value) value {
	switch {
	case template.Kind == dsl.BrokenValue:
		return s.unknown()
	case template.Kind == dsl.ListValue:
		items := make([]value, len(template.Items))
		for i, item := range template.Items {
			items[i] = s.render(item)
		}
		return s.arrayFrom(items)
	case template.Kind == dsl.MappingValue:
		fields, defined := make(map[string]value, len(template.Fields)), always
		for _, field := range template.Fields {
			v := s.render(field.Value)
			fields[field.Key.Text], defined = v, s.and(defined, s.defined(v))
		}
		return s.restrict(only(s.literalObject(fields)), defined)
	case template.Whole:
		return s.evaluate(template.Exprs[0])
	case len(template.Exprs) > 0:
		return s.renderText(template)
	}
	return s.literal(template.Scalar)
}

func (s *setting) renderText(template *dsl.Value) value {
	const mostWays = 16
	pieces := make([]value, len(template.Exprs))
	defined, ways := always, 1
	for i, expr := range template.Exprs {
		pieces[i] = s.refuseNil(s.evaluate(expr), always, func() subject { return subjectOfExpr(expr) }, "nil cannot be part of text")
		defined, ways = s.and(defined, s.defined(pieces[i])), min(ways*len(pieces[i]), mostWays+1)
		if slices.ContainsFunc(pieces[i], func(c choice) bool { return !c.fixed }) {
			ways = mostWays + 1
		}
	}
	written, _ := template.Scalar.(string)
	if ways > mostWays {
		shortest := 0
		if !strings.HasPrefix(written, "${{") || !strings.HasSuffix(written, "}}") {
			shortest = 1
		}
		return s.restrict(s.joined(s.literal(shortest)), defined)
	}
	parts, _ := expression.Split(written) // the parser has split it before
	return s.combine(pieces, func(_ formula, symbols []*symbol) value {
		var text strings.Builder
		for _, part := range parts {
			if part.IsExpr {
				text.WriteString(jsonvalue.Text(symbols[0].constant))
				symbols = symbols[1:]
			} else {
				text.WriteString(written[part.Start:part.End])
			}
		}
		s.spend(text.Len() / 64)
		return s.literal(text.String())
	})
}

func isComputed(template *dsl.Value) bool {
	return len(template.Exprs) > 0 || slices.ContainsFunc(template.Items, isComputed) ||
		slices.ContainsFunc(template.Fields, func(field dsl.Field) bool { return isComputed(field.Value) })
}
