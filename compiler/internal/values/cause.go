package values

import (
	"fmt"
	"math"
	"slices"
)

// An operand is what has been seen of the value that a comparison never holds for.
type operand struct {
	text      string
	members   []any
	low, high float64 // of the numbers that are not among the members; low is above high if there are none
	unclear   bool    // it does not explain the outcome in every run
}

// Cause says why a condition never holds, as in "`state.tries` is always 1 here", or is "".
func (c Condition) Cause() string {
	const most = 6
	o := c.operand
	if o == nil || o.unclear {
		return ""
	}
	low, high := o.low, o.high
	if low > high && len(o.members) > 0 && len(o.members) <= most {
		return quote(o.text) + " is always " + oneOfText(o.members) + " here"
	}
	for _, member := range o.members {
		if typeOfJSON(member) != "number" {
			return ""
		}
		low, high = min(low, toFloat(member)), max(high, toFloat(member))
	}
	switch {
	case low > high, math.IsInf(low, 0) && math.IsInf(high, 0):
		return ""
	case math.IsInf(high, 0):
		return fmt.Sprintf("%s is at least %s here", quote(o.text), showNumber(low, high))
	case math.IsInf(low, 0):
		return fmt.Sprintf("%s is at most %s here", quote(o.text), showNumber(high, low))
	}
	return fmt.Sprintf("%s is from %s to %s here", quote(o.text), showNumber(low, high), showNumber(high, low))
}

// noteOperand adds what this visit shows of a condition that has not held so far.
func (s *setting) noteOperand(c *Condition) {
	if c.Expr.Parsed == nil || c.operand != nil && c.operand.unclear {
		return
	}
	e := evaluator{setting: s.silenced(), expr: c.Expr, when: always}
	t, v, found := e.failingComparison(c.Expr.Parsed.Term())
	if !found {
		c.operand = &operand{unclear: true}
		return
	}
	text := e.subjectOf(t).text
	if c.operand == nil {
		c.operand = &operand{text: text, low: inf, high: -inf}
	}
	o := c.operand
	o.unclear = o.text != text
	for _, one := range v {
		switch low, high := s.bounds(one.symbol); {
		case one.fixed && one.kind != kindTime && len(o.members) < maxChoices:
			if !slices.Contains(o.members, one.constant) {
				o.members = append(o.members, one.constant)
			}
		case one.kind == kindNumber:
			o.low, o.high = min(o.low, low), max(o.high, high)
		default:
			o.unclear = true
		}
	}
}

// failingComparison finds a comparison with a literal that a condition needs, and that none of its operand's values passes.
func (e evaluator) failingComparison(t term) (subject term, v value, found bool) {
	switch {
	case t.Form() != "binary":
	case t.Name() == "&&":
		if subject, v, found = e.failingComparison(t.Arg(0)); found {
			return subject, v, true
		}
		return e.failingComparison(t.Arg(1))
	case slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, t.Name()) && t.Arg(0).Form() == "member" && t.Arg(1).Form() == "literal":
		v = e.pruned(e.eval(t.Arg(0)), e.guard)
		yes, _ := e.truthOf(e.eval(t))
		listed := !slices.ContainsFunc(v, func(c choice) bool { return !c.fixed })
		return t.Arg(0), v, yes == never || listed && !e.meet(e.guard, yes)
	}
	return t, nil, false
}
