package expression

import (
	"fmt"
	"slices"
	"strings"
)

// TypeEnv gives the types of the names in scope.
type TypeEnv interface {
	// Type returns false for a name that is not in scope. Check treats such a
	// name as unknown, and leaves reporting it to the caller.
	Type(name string) (*Type, bool)
}

// Problem is a mistake that Check found.
type Problem struct {
	Error
	// UnknownName marks a field or function that does not exist. Any other
	// problem is a type mismatch.
	UnknownName bool
	// Suggestion, if not empty, is the text to put between Start and End.
	Suggestion string
}

// Check returns the type of the expression's result, and what is certain to go
// wrong in it. A part that is wrong counts as unknown from there on, so one
// mistake gives one problem.
func (e *Expr) Check(env TypeEnv) (*Type, []Problem) {
	c := checker{Expr: e, env: env}
	result := c.check(e.root)
	if e.usesTime {
		left := effort(10_000)
		result = left.asJSON(result)
	}
	if result == noValue {
		result = nil
	}
	slices.SortStableFunc(c.problems, func(a, b Problem) int { return a.Start - b.Start })
	return result, slices.Compact(c.problems)
}

type checker struct {
	*Expr
	env      TypeEnv
	locals   []*Type
	item     *Type // of `#`
	reducing bool  // whether `#acc` exists
	problems []Problem
}

func (c *checker) mismatch(t *term, message, help string) {
	start, end := c.bounds(t)
	c.problems = append(c.problems, Problem{Error: Error{Start: start, End: end, Message: message, Help: help}})
}

func (c *checker) unknown(at span, message, help, suggestion string) {
	c.problems = append(c.problems, Problem{
		Error:       Error{Start: int(at.start), End: int(at.end), Message: message, Help: help},
		UnknownName: true, Suggestion: suggestion,
	})
}

// expect checks t, which user needs to be of a wanted kind.
func (c *checker) expect(t *term, want kinds, user string) *Type {
	got := c.check(t)
	if got.fits(want) {
		return got
	}
	help := conversionHelp(got.kinds.present(), want)
	if got.kinds.present()&^kindNumber == 0 && got.kinds.present() != 0 && (user == "date" || want.present() == kindDate) {
		help = unixHelp
	}
	c.mismatch(t, c.wrongKind(t, got.Describe(), want, user), help)
	return nil
}

func (e *Expr) wrongKind(t *term, got string, want kinds, user string) string {
	if want == kindAny&^kindNil {
		return fmt.Sprintf("`%s` needs a value, but %s is nil", user, e.quote(t))
	}
	return fmt.Sprintf("`%s` needs %s, but %s is %s", user, want.present(), e.quote(t), got)
}

func conversionHelp(got, want kinds) string {
	switch {
	case got == kindNil:
		return "give it a default with `??`"
	case want == kindBool:
		return "compare it with something, as in `x != nil` or `len(x) > 0`"
	case got == kindString && want&kindNumber != 0:
		return "convert it with `int()` or `float()`"
	case got == kindString && want&kindDate != 0:
		return "convert it with `date()`"
	case want.present() == kindString && got&kindArray == 0:
		return "convert it with `string()`"
	case got == kindObject && want&kindArray != 0:
		return "take its `keys()`, `values()` or `toPairs()`"
	}
	return ""
}

func (c *checker) check(t *term) *Type {
	switch t.form {
	case formLiteral:
		return Literal(t.value)
	case formName:
		if known, ok := c.env.Type(t.name); ok {
			return known
		}
	case formLocal:
		return c.locals[t.slot]
	case formPointer:
		return c.pointer(t)
	case formUnary:
		if t.name == "!" {
			c.expect(t.args[0], kindBool, "not")
			return Boolean
		}
		return c.expect(t.args[0], kindNumber|kindDuration, t.name).only(kindNumber | kindDuration)
	case formBinary:
		return c.binary(t)
	case formMember:
		return chained(t, c.member(t))
	case formSlice:
		return chained(t, c.slice(t))
	case formCall, formMethod:
		return chained(t, c.call(t))
	case formIf:
		c.expect(t.args[0], kindBool, "? :")
		return unionOf(c.check(t.args[1]), c.check(t.args[2]))
	case formLet:
		value := c.check(t.args[0])
		c.locals = append(c.locals, value)
		result := c.check(t.args[1])
		c.locals = c.locals[:len(c.locals)-1]
		return result
	case formArray:
		items := make([]*Type, len(t.args))
		for i, arg := range t.args {
			items[i] = c.check(arg)
		}
		return ArrayLiteral(items)
	case formObject:
		return c.object(t)
	}
	return nil
}

// only narrows a type to the kinds that an operation lets through.
func (t *Type) only(k kinds) *Type {
	if t.possible() == kindAny {
		return nil
	}
	return &Type{kinds: t.kinds & k, element: t.element}
}

func (c *checker) pointer(t *term) *Type {
	switch {
	case t.name == "":
		return c.item
	case t.name == "index":
		return Integer
	case t.name != "acc" || !c.reducing:
		c.unknown(t.token, "there is no "+quoteName("#"+t.name)+" here", pointerHelp, "")
	}
	return nil
}

const pointerHelp = "a predicate has `#`, `#.field` and `#index`, and that of `reduce` also `#acc`"

func (c *checker) object(t *term) *Type {
	fields, computed := make(map[string]*Type, len(t.args)/2), false
	for pair := range slices.Chunk(t.args, 2) {
		c.expect(pair[0], kindKey, "{key: value}")
		name, known := pair[0].literalText()
		fields[name], computed = c.check(pair[1]), computed || !known
	}
	if computed {
		return OpenObjectOf(nil, nil)
	}
	return ObjectLiteral(fields)
}

// kindKey is what can become an object's key, as text.
const kindKey = kindOrdered | kindBool

func (c *checker) member(t *term) *Type {
	base := c.check(t.args[0])
	name, isName := t.args[1].literalText()
	key := String
	if !isName {
		key = c.check(t.args[1])
	}
	if base.possible() == kindAny || base.IsNil() && skipsNil(t) {
		return nil
	}
	if isName {
		return c.field(t, base, name)
	}
	result := noValue
	if base.fits(kindObject) && key.fits(kindKey) {
		result = nil // a computed key may name no field at all
		if base.object != nil && base.object.open {
			result = base.anyField()
		}
	}
	if base.fits(kindArray) && key.fits(kindInt) {
		result = unionOf(result, base.Element())
	}
	if base.fits(kindString) && key.fits(kindInt) {
		result = unionOf(result, String)
	}
	if result == noValue {
		c.mismatch(t, c.badIndex(t, base.Describe(), key.Describe()), "")
		return nil
	}
	return result
}

func chained(t *term, result *Type) *Type {
	if skipsNil(t) {
		return Nullable(result)
	}
	return result
}

// skipsNil reports whether a `?.` here or earlier in the chain can stop it.
func skipsNil(t *term) bool {
	for ; t.form == formMember || t.form == formSlice || t.form == formMethod; t = t.args[0] {
		if t.optional {
			return true
		}
	}
	return false
}

func (e *Expr) badIndex(t *term, base, key string) string {
	return fmt.Sprintf("%s is %s, which cannot be indexed by %s", e.quote(t.args[0]), base, key)
}

func (c *checker) field(t *term, base *Type, name string) *Type {
	if field, ok := base.Field(name); ok {
		return field
	}
	if !base.fits(kindObject) {
		message, help := c.noFields(t, base.kinds.present(), name)
		c.mismatch(t, message, help)
		return nil
	}
	key, help, suggestion := t.args[1], "", ""
	if near, ok := base.object.suggest(name); ok {
		help, suggestion = fmt.Sprintf("did you mean %s?", quoteName(near)), near
		if c.text[key.token.start:key.token.end] != name { // written as ["name"]
			suggestion = fmt.Sprintf("%q", near)
		} else if strings.ContainsAny(near, " -./:") {
			suggestion = ""
		}
	} else if len(base.object.fields) > 0 {
		help = "it has " + strings.Join(sample(base.object.names(), quoteName), ", ")
	}
	noun := "field"
	if t.args[0].form == formName && t.args[0].name == "state" {
		noun = "key"
	}
	c.unknown(key.token, fmt.Sprintf("%s has no %s %s", c.quote(t.args[0]), noun, quoteName(name)), help, suggestion)
	return nil
}

// noFields explains the reading of a field from what is not an object.
func (e *Expr) noFields(t *term, base kinds, name string) (message, help string) {
	of := e.quote(t.args[0])
	message = fmt.Sprintf("%s is %s, so it has no field %s", of, base, quoteName(name))
	of = strings.Trim(of, "`")
	switch {
	case base == kindNil:
		help = "use `?.` if it may be missing"
	case base&(kindArray|kindString) != 0 && (name == "length" || name == "size" || name == "len" || name == "count"):
		help = fmt.Sprintf("write `len(%s)`", of)
	case base == kindArray:
		help = fmt.Sprintf("pick an item, as in `%s[0]`, or use `map`", of)
	case base == kindString:
		help = "if it holds JSON, read it with `fromJSON()`"
	}
	return message, help
}

func (c *checker) slice(t *term) *Type {
	want := kindArray | kindString
	if skipsNil(t) {
		want |= kindNil
	}
	base := c.expect(t.args[0], want, "[:]")
	c.expect(t.args[1], kindInt|kindNil, "[:]")
	c.expect(t.args[2], kindInt|kindNil, "[:]")
	return base.only(want)
}
