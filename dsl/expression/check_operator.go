package expression

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strconv"
)

func (c *checker) binary(t *term) *Type {
	first, second := t.args[0], t.args[1]
	switch t.name {
	case "&&", "||":
		operator := c.text[t.token.start:t.token.end]
		for _, arg := range t.args {
			if got := c.check(arg); !got.fits(kindBool) {
				help := conversionHelp(got.kinds, kindBool)
				if t.name == "||" {
					help = "for a default value write `??`; otherwise " + help
				}
				c.mismatch(arg, c.wrongKind(arg, got.Describe(), kindBool, operator), help)
				return nil
			}
		}
		return Boolean
	case "contains", "startsWith", "endsWith", "matches":
		if got := c.check(first); !got.fits(kindString | kindNil) {
			c.mismatch(first, c.wrongKind(first, got.Describe(), kindString, t.name), searchHelp(got.kinds))
		}
		c.expect(second, kindString|kindNil, t.name)
		if pattern, ok := second.literalText(); ok && t.name == "matches" {
			if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
				c.mismatch(second, badPattern(err), "patterns have RE2's syntax")
			}
		}
		return Boolean
	case "..":
		c.expect(first, kindInt, t.name)
		c.expect(second, kindInt, t.name)
		return ArrayOf(Integer)
	}
	if first.form == formUnary && first.name == "!" && (t.name == "==" || t.name == "!=" || isOrdering(t.name)) {
		return c.negatedComparison(t)
	}
	left, right := c.check(first), c.check(second)
	switch t.name {
	case "??":
		if left.possible() == kindAny {
			return nil
		}
		if left.IsNil() {
			return right
		}
		return unionOf(left.with(left.kinds&^kindNil), right)
	case "==", "!=":
		c.comparable(t, first, left, second, right)
		return Boolean
	case "in":
		c.membership(t, left, right)
		return Boolean
	}
	result := resultKinds(t.name, left.possible(), right.possible())
	if result == 0 {
		message, help := c.badOperands(t, left.possible(), right.possible())
		c.mismatch(t, message, help)
	}
	switch {
	case isOrdering(t.name):
		return Boolean
	case result == 0, result&kindTime != 0 && (left == nil || right == nil):
		if result&^kindTime == kindNumber && !c.usesTime {
			return Number
		}
		return nil
	}
	return &Type{kinds: result}
}

// negatedComparison checks `not a == b`, which negates a alone. That is right
// only between booleans.
func (c *checker) negatedComparison(t *term) *Type {
	negated, other := c.check(t.args[0].args[0]), c.check(t.args[1])
	if isOrdering(t.name) || !negated.fits(kindBool) || !other.fits(kindBool) {
		c.mismatch(t, fmt.Sprintf("`not` applies to %s alone, before `%s` compares", c.quote(t.args[0].args[0]), t.name),
			fmt.Sprintf("to negate the comparison, put it in parentheses: `not (a %s b)`", t.name))
	}
	return Boolean
}

func searchHelp(got kinds) string {
	if got&(kindArray|kindObject) != 0 {
		return "to look for an item or a key, write `x in collection`"
	}
	return conversionHelp(got, kindString)
}

func badPattern(err error) string {
	var invalid *syntax.Error
	if errors.As(err, &invalid) {
		return "the pattern is not valid: " + invalid.Code.String()
	}
	return "the pattern is not valid"
}

func isOrdering(operator string) bool { return operator[0] == '<' || operator[0] == '>' }

// resultKinds returns what an arithmetic or ordering operator can give for
// such operands, which is nothing when it accepts none of them.
func resultKinds(operator string, a, b kinds) (result kinds) {
	rule := func(left, right, gives kinds) {
		if a&left != 0 && b&right != 0 {
			result |= gives
		}
	}
	if isOrdering(operator) {
		rule(b.numeric()&kindOrdered, kindAny, kindBool)
		return result
	}
	if operator == "%" {
		rule(kindInt, kindInt, kindInt)
		return result
	}
	rule(kindInt, kindInt, kindInt)
	rule(kindFraction, kindNumber, kindNumber)
	rule(kindNumber, kindFraction, kindNumber)
	switch operator {
	case "+":
		rule(kindString, kindString, kindString)
		rule(kindDate, kindDuration, kindDate)
		rule(kindDuration, kindDate, kindDate)
		rule(kindDuration, kindDuration, kindDuration)
	case "-":
		rule(kindDate, kindDate, kindDuration)
		rule(kindDate, kindDuration, kindDate)
		rule(kindDuration, kindDuration, kindDuration)
	case "*":
		rule(kindDuration, kindNumber, kindDuration)
		rule(kindNumber, kindDuration, kindDuration)
	default:
		rule(kindInt, kindInt, kindNumber)
	}
	return result
}

func (e *Expr) badOperands(t *term, a, b kinds) (message, help string) {
	describe := func(k kinds) string {
		if k == kindAny {
			return "another value"
		}
		return k.present().String()
	}
	message = fmt.Sprintf("`%s` does not work on %s (%s) and %s (%s)",
		t.name, describe(a), e.quote(t.args[0]), describe(b), e.quote(t.args[1]))
	switch either := a.present() | b.present(); {
	case a == kindNil || b == kindNil:
		help = "give a missing value a default with `??`"
	case t.name == "+" && a&b&kindArray != 0:
		help = "join arrays with `concat(a, b)`"
	case t.name == "+" && a&b&kindObject != 0:
		help = "join objects with `merge(a, b)`"
	case a == kindAny || b == kindAny:
	case either&kindString != 0 && either&kindTime != 0:
		help = "convert the string with `date()` or `duration()`"
	case t.name == "+" && either&kindString != 0:
		help = "convert with `string()` to join text, or with `int()` or `float()` to add"
	case either&kindString != 0 && either&kindNumber != 0:
		help = "convert the string with `int()` or `float()`"
	case either&kindArray != 0 && either&kindNumber != 0:
		help = "for the number of items, write `len()`"
	case t.name == "%":
		help = "`%` needs integers"
	}
	return message, help
}

// comparable reports two values that can never be equal. Anything may be
// compared with nil, since any key may be unset and any field missing.
func (c *checker) comparable(t, first *term, left *Type, second *term, right *Type) {
	switch {
	case left.IsNil() || right.IsNil():
	case !left.fits(right.possible().present().numeric()):
		help := ""
		if either := left.kinds | right.kinds; either&kindString != 0 && either&(kindNumber|kindBool) != 0 {
			help = "check the quotes, or convert one side with `string()`, `int()` or `float()`"
		}
		c.mismatch(t, fmt.Sprintf("%s is %s and %s is %s, so they are never equal",
			c.quote(first), left.Describe(), c.quote(second), right.Describe()), help)
	default:
		c.withinEnum(second, left, func() string { return c.quote(first) })
		c.withinEnum(first, right, func() string { return c.quote(second) })
	}
}

// withinEnum reports a string literal that a value of type of can never be.
func (c *checker) withinEnum(literal *term, of *Type, subject func() string) {
	text, ok := literal.literalText()
	if !ok || of == nil || !of.isEnum {
		return
	}
	near, found := of.lookUp(text)
	if found {
		return
	}
	c.mismatch(literal, fmt.Sprintf("%s is never %s", subject(), quoteText(text)), "it is "+alternatives(sample(of.texts, quoteText)))
	if near != "" {
		problem := &c.problems[len(c.problems)-1]
		problem.Help = fmt.Sprintf("did you mean %s?", quoteText(near))
		// In the author's own quotes, which the YAML around them allows.
		quote, quoted := c.text[problem.Start:problem.Start+1], strconv.Quote(near)
		if quoted == `"`+near+`"` && indexCode(near, 0, quote) < 0 {
			problem.Suggestion = quote + near + quote
		}
	}
}

func (c *checker) membership(t *term, item, collection *Type) {
	first, second := t.args[0], t.args[1]
	switch {
	case !collection.fits(kindArray | kindObject | kindNil):
		c.mismatch(second, c.wrongKind(second, collection.Describe(), kindArray|kindObject, "in"), membershipHelp(collection.kinds))
	case collection.possible().present() != kindArray, item.IsNil(), collection.Element().IsNil():
	case !item.fits(collection.Element().possible().present().numeric()):
		c.mismatch(t, fmt.Sprintf("%s is %s, so it is never in %s, which is %s",
			c.quote(first), item.Describe(), c.quote(second), collection.Describe()), "")
	default:
		c.withinEnum(first, collection.Element(), func() string { return "an item of " + c.quote(second) })
		if second.form == formArray {
			for _, choice := range second.args {
				c.withinEnum(choice, item, func() string { return c.quote(first) })
			}
		}
	}
}

func membershipHelp(collection kinds) string {
	if collection&kindString != 0 {
		return "to look inside a string, write `text contains part`"
	}
	return ""
}
