package valueproof

import (
	"fmt"
	"slices"
)

// A scope has what an expression can read, and those of the terms that a guard on the way has tested.
type scope struct{ terms, guarded []term }

func (s scope) with(terms ...term) scope {
	// Twice, since what is near is read more often.
	return scope{slices.Concat(s.terms, terms, terms), s.guarded}
}

func (s scope) guarding(t term) scope { return scope{s.terms, append(slices.Clip(s.guarded), t)} }

func pick[T any](g *generator, from ...T) T { return from[g.random.IntN(len(from))] }

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

// slips decides whether the graph's author makes a mistake here.
func (g *generator) slips() bool { return g.chance(g.slipRate) }

func (g *generator) literal(k kind) string {
	return pick(g, [...][]string{
		integer: {"0", "1", "2"}, number: {"0.5", "1", "1.5"}, boolean: {"true", "false"}, color: {`"red"`, `"green"`, `"blue"`},
		narrow: {`"red"`, `"green"`}, text: {`"x"`, `"red"`}, integers: {"[]", "[1]", "[0, 2]"},
	}[k]...)
}

func (t term) isA(k kind) bool {
	return t.kind == k || t.kind == integer && k == number || t.kind == narrow && (k == color || k == text) || t.kind == color && k == text
}

func termsOf(terms []term, k kind) []term {
	return slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return !t.isA(k) })
}

func (g *generator) guard(t term) string {
	if g.slips() {
		return pick(g, t.wrong...)
	}
	return pick(g, t.right...)
}

// condition gives a guard with the scope that it protects, or else any condition.
func (g *generator) condition(s scope) (string, scope) {
	risks := slices.DeleteFunc(slices.Clone(s.terms), func(t term) bool { return t.right == nil })
	if len(risks) > 0 && g.chance(55) {
		t := pick(g, risks...)
		return g.guard(t), s.guarding(t)
	}
	return g.test(s, 1), s
}

// read gives a term with or without a guard, or a literal if there is no term of that kind.
func (g *generator) read(s scope, k kind) string {
	if guarded := termsOf(s.guarded, k); len(guarded) > 0 && g.chance(80) {
		return pick(g, guarded...).text
	}
	terms := termsOf(s.terms, k)
	if len(terms) == 0 {
		return g.literal(k)
	}
	t, other := pick(g, terms...), g.literal(k)
	switch {
	case t.right == nil || g.slips() && g.chance(50):
		return t.text
	case t.nilable && g.chance(40):
		return fmt.Sprintf("(%s ?? %s)", t.text, other)
	case t.nilable && g.chance(25):
		g.lets++
		return fmt.Sprintf("(let v%d = %s; v%[1]d == nil ? %[3]s : v%[1]d)", g.lets, t.text, other)
	case k == boolean && g.chance(60):
		return fmt.Sprintf(pick(g, "((%s) && %s)", "(not (%s) || %s)"), g.guard(t), t.text)
	case g.chance(25):
		return fmt.Sprintf("(not (%s) ? %s : %s)", g.guard(t), other, t.text)
	}
	return fmt.Sprintf("(%s ? %s : %s)", g.guard(t), t.text, other)
}

// someKind is the kind of a term that is in scope.
func (g *generator) someKind(s scope) kind {
	if len(s.guarded) > 0 && g.chance(80) {
		return s.guarded[len(s.guarded)-1].kind
	}
	return pick(g, s.terms...).kind
}

func (g *generator) test(s scope, depth int) string {
	if depth > 0 && g.chance(25) {
		return fmt.Sprintf(pick(g, "(%s) && (%s)", "(%s) || (%s)", "not (%s) and (%s)"), g.test(s, depth-1), g.test(s, depth-1))
	}
	switch k := g.someKind(s); k {
	case boolean:
		return pick(g, "", "not ") + g.read(s, k)
	case integer, number:
		return g.value(s, k, depth-1) + pick(g, " > ", " >= ", " < ", " <= ", " == ", " != ") + g.literal(k)
	case integers:
		return fmt.Sprintf(pick(g, "len(%s) > 0", "len(%s) == 1", "1 in %s", "any(%s, # > 0)"), g.read(s, k))
	default:
		return g.read(s, k) + pick(g, " == ", " != ") + g.literal(narrow)
	}
}

func (g *generator) value(s scope, k kind, depth int) string {
	if depth <= 0 || g.chance(50) {
		return g.read(s, k)
	}
	if g.chance(30) {
		condition, inside := g.condition(s)
		return fmt.Sprintf("(%s ? %s : %s)", condition, g.value(inside, k, depth-1), g.read(s, k))
	}
	switch k {
	case integer:
		if g.slips() {
			return fmt.Sprintf("(%s / 2)", g.read(s, k))
		}
		if g.chance(30) {
			return fmt.Sprintf(pick(g, "int(%s / 2)", "round(%s)", "ceil(%s)"), g.read(s, number))
		}
		return fmt.Sprintf(pick(g, "(%s + 1)", "(%s * 2)", "(2 - %s)", "abs(%s)", "min(%s, 1)", "(%s %% 2)"), g.read(s, k))
	case number:
		return fmt.Sprintf(pick(g, "(%s / 2)", "(%s + 0.5)", "(-%s)"), g.read(s, k))
	case boolean:
		return "(" + g.test(s, depth-1) + ")"
	case text:
		return fmt.Sprintf(pick(g, "upper(%s)", `(%s + "y")`), g.read(s, k))
	case integers:
		return fmt.Sprintf("[%s]", g.value(s, integer, depth-1))
	}
	return g.read(s, k)
}

func embed(expression string) string { return "${{ " + expression + " }}" }

// sentence is a text with a value inside, where nil fails.
func (g *generator) sentence(s scope) string { return "is " + embed(g.value(s, g.someKind(s), 1)) }
