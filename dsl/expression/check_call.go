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
	if t.name == "min" || t.name == "max" {
		return c.extreme(args)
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
	case "callback":
		if !isLiteral && args[0].fits(kindString) {
			c.mismatch(last, "`callback` needs the name of a node, written out in quotes", "as in `callback(\"done\")`")
		}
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
	case "min", "max":
		for i := range args {
			items(i, kindOrdered|kindArray, "")
		}
		c.alike(t, args)
	case "mean", "median":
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

// alike reports the arguments of `min` or `max` that cannot be compared.
func (c *checker) alike(t *term, args []*Type) {
	common := kindOrdered
	for i, arg := range args {
		own := comparedAs(arg)
		text, isLiteral := t.args[i].literalText()
		if _, isMoment := ParseMoment(text); isLiteral && !isMoment {
			message, help := notTimestamp(t.name, quoteText(text))
			c.mismatch(t.args[i], message, help)
			return
		}
		if own&common == 0 {
			c.mismatch(t.args[i], fmt.Sprintf("`%s` cannot compare %s, which is %s, with the arguments before it", t.name, c.quote(t.args[i]), arg.Describe()),
				"convert a string with `int()` or `float()`, or a number with `fromUnix()`")
			return
		}
		common &= own
	}
}

// comparedAs gives the kinds that `min` and `max` may take an argument or its items for.
func comparedAs(t *Type) kinds {
	if t.possible().present() == kindArray {
		t = t.Element()
	}
	k := t.possible().numeric()
	if k&kindArray != 0 || k&kindOrdered == 0 { // unknown, or reported already
		return kindOrdered
	}
	if k&kindString != 0 {
		k |= kindDate
	}
	return k & kindOrdered &^ kindString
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
	case "abs":
		return numberLike(args[0])
	}
	return nil
}

// extreme types `min` and `max`. An unknown argument is like the others.
func (c *checker) extreme(args []*Type) *Type {
	common := kindOrdered
	var given, missing kinds
	for _, arg := range args {
		common &= comparedAs(arg)
		if arg.possible().present() == kindArray {
			arg, missing = arg.Element(), kindNil
		}
		if given |= arg.possible(); arg.possible()&kindArray != 0 {
			given |= kindOrdered
		}
	}
	if common&kindDate != 0 {
		common |= kindString
	}
	if !c.usesTime {
		given &^= kindTime
	}
	if common == kindOrdered || given&common == 0 {
		return nil
	}
	if given&kindFraction != 0 {
		given |= kindInt
	}
	return &Type{kinds: given&common | missing}
}

func numberLike(t *Type) *Type {
	if t.possible().present() == kindInt {
		return Integer
	}
	return Number
}
