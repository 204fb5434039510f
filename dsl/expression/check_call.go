package expression

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

func (c *checker) call(t *term) *Type {
	s := t.signature
	if s == nil {
		message, help, suggestion := unknownCall(t)
		c.unknown(t.token, message, help, suggestion)
		for _, arg := range t.args {
			c.check(arg)
		}
		return nil
	}
	if fault := s.countFault(len(t.args)); fault != "" {
		c.mismatch(t, fault, "")
		return s.result
	}
	args := make([]*Type, len(t.args))
	for i, arg := range t.args {
		want := s.param(i)
		if i == 0 && skipsNil(t) {
			want |= kindNil
		}
		if !s.predicate || i != 1 {
			args[i] = c.expect(arg, want, t.name)
			continue
		}
		item, reducing := c.item, c.reducing
		c.item, c.reducing = args[0].Element(), reducing || t.name == "reduce"
		args[i] = c.expect(arg, want, t.name)
		c.item, c.reducing = item, reducing
	}
	c.arguments(t, args)
	if s.result != nil {
		return s.result
	}
	return resultOf(t.name, args)
}

// arguments checks what a signature does not say: the items of an array, and
// the text of a literal.
func (c *checker) arguments(t *term, args []*Type) {
	items := func(i int, want kinds, help string) {
		if args[i].possible().present() == kindArray && !args[i].Element().fits(want) {
			c.mismatch(t.args[i], fmt.Sprintf("`%s` needs each item to be %s, but %s is %s",
				t.name, want, c.quote(t.args[i]), args[i].Describe()), help)
		}
	}
	last := t.args[len(t.args)-1]
	text, isLiteral := last.literalText()
	switch t.name {
	case "join":
		items(0, kindString, "convert them first: `map(items, string(#))`")
	case "fromPairs":
		items(0, kindArray, "")
	case "sum":
		if len(args) == 1 {
			items(0, kindNumber, "say what to add up, as in `sum(items, .price)`")
		}
	case "count":
		if len(args) == 1 {
			items(0, kindBool, "for the number of items, write `len()`")
		}
	case "min", "max", "mean", "median":
		for i := range args {
			items(i, kindNumber|kindArray, "")
		}
	case "sort", "sortBy":
		if t.name == "sort" {
			items(0, kindOrdered, "say what to sort by, as in `sortBy(items, .name)`")
		}
		if isLiteral && len(args) == len(t.signature.params) && text != "asc" && text != "desc" {
			c.mismatch(last, badOrder, "")
		}
	case "duration":
		if _, err := time.ParseDuration(text); isLiteral && err != nil {
			c.mismatch(last, quoteText(text)+" is not a duration", helpForDuration(text))
		}
	}
}

const (
	badOrder     = `the order must be "asc" or "desc"`
	durationHelp = `the units are ms, s, m and h, as in "1h30m"`
)

// helpForDuration gives a number of days or weeks in hours.
func helpForDuration(text string) string {
	for unit, hours := range map[string]int64{"d": 24, "w": 7 * 24} {
		number, found := strings.CutSuffix(text, unit)
		if count, err := strconv.ParseInt(number, 10, 16); found && err == nil {
			return `write "` + strconv.FormatInt(count*hours, 10) + `h": the largest unit is the hour`
		}
	}
	return durationHelp
}

// resultOf types the functions whose result depends on their arguments.
func resultOf(name string, args []*Type) *Type {
	element := args[0].Element()
	switch name {
	case "filter", "sortBy", "sort", "take", "reverse", "uniq":
		return ArrayOf(element)
	case "find", "findLast", "first", "last":
		return Nullable(element)
	case "map":
		return ArrayOf(args[1])
	case "groupBy":
		return OpenObjectOf(nil, ArrayOf(element))
	case "values":
		return ArrayOf(args[0].anyField())
	case "get":
		if args[0].possible().present() == kindArray {
			return Nullable(element)
		}
	case "concat":
		union := noValue
		for _, arg := range args {
			if arg == nil {
				return ArrayOf(nil)
			}
			union = unionOf(union, arg.element)
		}
		return ArrayOf(union)
	case "sum":
		if len(args) > 1 {
			element = args[1]
		}
		return numberLike(element)
	case "abs", "min", "max":
		result := Integer
		for _, arg := range args {
			if arg.possible().present() == kindArray {
				result = unionOf(result, Nullable(numberLike(arg.Element())))
			} else {
				result = unionOf(result, numberLike(arg))
			}
		}
		return result
	}
	return nil
}

func numberLike(t *Type) *Type {
	if t.possible().present() == kindInt {
		return Integer
	}
	return Number
}
