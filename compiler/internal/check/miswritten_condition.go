package check

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/expression"
)

// A short number or a version, which text does not order as people do. A year or a padded number is fine.
var numberLike = pattern(`^v?[1-9]\d{0,2}(\.\d+)*$`)

// checkOperator finds the conditions that are sound, and ask something other than they seem to.
func (c literalChecker) checkOperator(s *Site, t expression.Term) {
	c.checkUnits(s, t)
	switch t.Name() {
	case "<", "<=", ">", ">=":
		for i := range 2 {
			if text, _ := termText(t.Arg(i)); numberLike().MatchString(text) {
				c.report(s.spanOf(t), "this compares text letter by letter, so \"9\" comes after \"10\"").help("compare numbers: convert with `int()` or `float()`")
			}
		}
	case "==", "!=", "in", "contains", "startsWith", "endsWith":
		c.checkCase(s, t.Arg(0), t.Arg(1))
		if t.Name() == "==" || t.Name() == "!=" {
			c.checkCase(s, t.Arg(1), t.Arg(0))
		}
	case "||":
		c.checkGrouping(s, t)
	}
}

var timeUnits = map[string]string{"Unix": "seconds", "UnixMilli": "milliseconds", "UnixMicro": "microseconds", "UnixNano": "nanoseconds"}

// checkUnits reports two moments that are counted in different units.
func (c literalChecker) checkUnits(s *Site, t expression.Term) {
	if !slices.Contains([]string{"-", "<", "<=", ">", ">=", "==", "!="}, t.Name()) {
		return
	}
	if left, right := unitOf(t.Arg(0)), unitOf(t.Arg(1)); left != "" && right != "" && left != right {
		c.report(s.spanOf(t), "`%s()` counts %s, and `%s()` counts %s", left, timeUnits[left], right, timeUnits[right]).help("use the same one on both sides")
	}
}

// unitOf gives the method that a moment is counted by, also after a literal is added to it; or "".
func unitOf(t expression.Term) string {
	switch {
	case t.Form() == "method" && timeUnits[t.Name()] != "":
		return t.Name()
	case (isBinary(t, "+") || isBinary(t, "-")) && t.Arg(1).Form() == "literal":
		return unitOf(t.Arg(0))
	}
	return ""
}

// checkGrouping reports `ok and x == 1 or x == 2`, where `ok` was meant for both.
func (c literalChecker) checkGrouping(s *Site, or expression.Term) {
	for side := range 2 {
		and, alone := or.Arg(side), or.Arg(1-side)
		if !isBinary(and, "&&") || !isBinary(alone, "==") {
			continue
		}
		beside, subject := and.Arg(1-side), termPath(alone.Arg(0))
		start, end := and.Bounds()
		bracketed := strings.HasSuffix(strings.TrimSpace(s.Expr.Text[:start]), "(") && strings.HasPrefix(strings.TrimSpace(s.Expr.Text[end:]), ")")
		if subject != "" && isBinary(beside, "==") && termPath(beside.Arg(0)) == subject && !bracketed {
			c.report(s.spanOf(or), "`and` binds before `or`, so `%s` is enough by itself", c.tree.Source.TextAt(s.spanOf(alone))).
				help("write `%s in [...]`, or add the parentheses that you mean", subject)
		}
	}
}

// checkCase reports a literal that `upper` or `lower` can never give.
func (c literalChecker) checkCase(s *Site, call, wanted expression.Term) {
	if !isCall(call, "upper", "lower") {
		return
	}
	convert := strings.ToLower
	if call.Name() == "upper" {
		convert = strings.ToUpper
	}
	literals := []expression.Term{wanted}
	for i := 0; wanted.Form() == "array" && i < wanted.Len(); i++ {
		literals = append(literals, wanted.Arg(i))
	}
	for _, literal := range literals {
		text, _ := termText(literal)
		if meant := convert(text); meant != text {
			c.wrongCase[s.Expr] = true
			c.report(s.spanOf(literal), "`%s` gives only %[1]s case, so %q never matches", call.Name(), text).
				help("write %q", meant).replace(s.spanOf(literal), text, meant)
		}
	}
}
