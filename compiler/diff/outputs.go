package diff

// Outputs have no schemas. Their types come from those of the state and the inputs, as in the type checker.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
)

func (c *comparison) breakOutputs(p *pair) {
	before, after := outputTypes(p.before.Graph), outputTypes(p.after.Graph)
	for _, name := range sortedKeys(before) {
		subject := p.subject("output", name)
		now, isKept := after[name]
		if !isKept {
			c.breaksInstead(subject+" "+removed, "the %s is removed", subject)
		} else if reason := (widening{}).compare("", before[name], now); reason != "" {
			c.breaks("the %s has another type: %s", subject, reason)
		}
	}
}

type typeScope map[string]*expression.Type

func (s typeScope) Type(name string) (*expression.Type, bool) {
	t, ok := s[name]
	return t, ok
}

func outputTypes(g *plan.Graph) map[string]*expression.Type {
	state := typeScope{}
	for _, key := range g.State {
		state[key.Name] = expression.TypeOf(key.Schema)
	}
	if g.Outputs == nil {
		return state
	}
	state["failures"], state["dead_letters"] = expression.ArrayOf(nil), expression.ArrayOf(nil)
	typesOf := func(inputs []plan.Input) *expression.Type {
		types := typeScope{}
		for _, in := range inputs {
			types[in.Name] = expression.TypeOf(in.Schema)
		}
		return expression.ObjectOf(types)
	}
	return typeScope{"state": expression.ObjectOf(state), "inputs": typesOf(g.Inputs), "env": typesOf(g.Env)}.ofFields(g.Outputs)
}

func (s typeScope) ofFields(templates fields) map[string]*expression.Type {
	types := typeScope{}
	for name, field := range templates {
		types[name] = s.of(field)
	}
	return types
}

func (s typeScope) of(template any) *expression.Type {
	switch v := template.(type) {
	case fields:
		return expression.ObjectLiteral(s.ofFields(v))
	case []any:
		return expression.ArrayLiteral(each(v, s.of))
	case string:
		parts, _ := expression.Split(v)
		if len(parts) != 1 || !parts[0].IsExpr {
			return expression.String
		}
		parsed, err := expression.Parse(v[parts[0].Start:parts[0].End])
		if err != nil {
			return nil
		}
		t, _ := parsed.Check(s)
		return t
	}
	return expression.Literal(template)
}

// widening remembers the pairs of types that it has compared, since types share their parts.
type widening map[[2]*expression.Type]bool

// compare says how a value of the new type can surprise a caller who knows the old one, or
// gives "". Nothing can be said where a type is unknown.
func (seen widening) compare(place string, old, now *expression.Type) string {
	if old == nil || now == nil || seen[[2]*expression.Type{old, now}] {
		return ""
	}
	seen[[2]*expression.Type{old, now}] = true
	isNew := func(name string) bool { return allows(now, name) && !allows(old, name) }
	if slices.ContainsFunc(typeNames(), isNew) {
		return subjectAt(place) + " was " + quote(kindOf(old)) + ", and is now " + quote(kindOf(now))
	}
	if mayBeNil(now) && !mayBeNil(old) {
		return subjectAt(place) + " can now be nil"
	}
	if news := newText(old, now); news != "" {
		return subjectAt(place) + " can now be " + news
	}
	if now.Allows("object") {
		for _, name := range old.Fields() {
			was, _ := old.Field(name)
			is, isKept := now.Field(name)
			if !isKept {
				return subjectAt(place+"."+name) + " is removed"
			}
			if reason := seen.compare(place+"."+name, was, is); reason != "" {
				return reason
			}
		}
	}
	return seen.compare(place+"[]", old.Element(), now.Element())
}

// newText names a string that an old enum lacks and a new type allows, or gives "".
func newText(old, now *expression.Type) string {
	isOutside := func(text string) bool {
		_, fits := expression.Literal(text).AssignableTo(old)
		return !fits
	}
	known, texts := old.Strings(), now.Strings()
	switch {
	case len(known) == 0 || !now.Allows("string"):
	case texts == nil && isOutside(slices.Max(known)+"."): // not so if they are literals, which promise nothing
		return "any string"
	case slices.ContainsFunc(texts, isOutside):
		return quote(encode(texts[slices.IndexFunc(texts, isOutside)]))
	}
	return ""
}

func typeNames() []string {
	return []string{"boolean", "integer", "number", "string", "array", "object"}
}

// allows takes "number" for a fraction, which an integer cannot be.
func allows(t *expression.Type, name string) bool {
	if name != "number" {
		return t.Allows(name)
	}
	_, ok := expression.Literal(0.5).AssignableTo(t)
	return ok
}

func mayBeNil(t *expression.Type) bool {
	_, ok := expression.Nil.AssignableTo(t)
	return ok
}

// kindOf names a type without its parts, as a schema's `type` would.
func kindOf(t *expression.Type) string {
	names := slices.DeleteFunc(typeNames(), func(name string) bool {
		return !allows(t, name) || name == "integer" && allows(t, "number")
	})
	return cmp.Or(strings.Join(names, " | "), "nil")
}
