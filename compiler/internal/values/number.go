package values

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// A number is a variable plus a constant, so that `n + 1 > 3` and `n > 2` are one test.
type number struct {
	line   variable
	offset float64
	whole  formula // the runs in which it has no fraction
	factor int     // a whole number that divides it, or 0
	// estimated says that its bounds are only worked out, and may never be reached.
	estimated bool
	counts    bool // it is the length of something
}

func (w *world) newNumber(low, high float64, whole formula) *symbol {
	if whole == always {
		low, high = math.Ceil(low), math.Floor(high)
	}
	if low == high && low == math.Trunc(low) && math.Abs(low) < exactBelow {
		return w.fixed(int(low))
	}
	s := w.newSymbol(kindNumber)
	s.number = number{line: w.newVariable(domain{low: low, high: max(low, high), whole: whole == always}), whole: whole}
	return s
}

func (w *world) estimate(low, high float64, whole formula) *symbol {
	if math.IsNaN(low) || math.IsNaN(high) {
		low, high = math.Inf(-1), math.Inf(1)
	}
	low, high = widened(low, high)
	s := w.newNumber(low, high, whole)
	s.estimated = !s.fixed
	return s
}

// exactBelow is where floats begin to skip whole numbers.
const exactBelow = 1 << 53

// widened moves a bound that may have been rounded outwards, so that it still holds.
func widened(low, high float64) (float64, float64) {
	const slack = 1.0 / (1 << 50) // a few roundings
	if size := math.Abs(low); size >= exactBelow && !math.IsInf(low, 0) {
		low -= size * slack
	}
	if size := math.Abs(high); size >= exactBelow && !math.IsInf(high, 0) {
		high += size * slack
	}
	return low, high
}

func (w *world) newCount(low, high float64) *symbol {
	s := w.newNumber(low, high, always)
	s.counts = !s.fixed
	return s
}

// anyNumber is one symbol for several.
func (w *world) anyNumber(v value) *symbol {
	low, high := w.rangeOf(v)
	var whole formula
	if !w.affords(maxWorkForOperator, func() { whole = w.where(v, w.isWhole) }) {
		whole = w.vagueBit()
	}
	s := w.estimate(low, high, whole)
	if w.within(w.defined(v), s.whole) {
		s = w.estimate(low, high, always)
	}
	if !s.fixed {
		w.variables[s.line].vague = true
	}
	return s
}

// wideNumber is a whole number that neither an int nor a float holds.
type wideNumber = json.Number

func toFloat(json any) float64 {
	number, _ := jsonvalue.Float(json)
	return number
}

// isLong reports whether bounds, which are floats, cannot tell a constant from its neighbours when it is
// compared with a number. A round one has no round neighbours, unless the number is shifted.
func isLong(constant any, compared *symbol) bool {
	digits, _ := jsonvalue.Digits(constant)
	size := math.Abs(toFloat(constant))
	if compared.offset != 0 {
		return size+math.Abs(compared.offset) >= exactBelow
	}
	return size >= exactBelow && len(strings.Trim(digits, "-0")) > 15
}

// asNumber views an unknown as the number that it may be.
func (w *world) asNumber(s *symbol) *symbol {
	if s.kind == kindNumber {
		return s
	}
	return w.opaque(ask("number", s), kindNumber)[0].symbol
}

func (w *world) bounds(s *symbol) (low, high float64) {
	switch {
	case s.kind != kindNumber:
		return math.Inf(-1), math.Inf(1)
	case s.fixed:
		return toFloat(s.constant), toFloat(s.constant)
	}
	d := w.variables[s.line]
	return d.low + s.offset, d.high + s.offset
}

func (w *world) rangeOf(v value) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, c := range v {
		from, to := w.bounds(c.symbol)
		low, high = min(low, from), max(high, to)
	}
	return low, high
}

func (w *world) isWhole(s *symbol) formula {
	switch {
	case s.kind != kindNumber:
		return always // nothing is held against an unknown
	case s.fixed:
		number := toFloat(s.constant)
		return truly(number == math.Trunc(number))
	}
	return s.whole
}

// reaches gives the runs in which a number is at least a bound, or above it.
func (w *world) reaches(s *symbol, bound float64, strictly bool) formula {
	switch {
	case s.fixed:
		return truly(toFloat(s.constant) > bound || !strictly && toFloat(s.constant) == bound)
	case strictly:
		return w.above(s.line, bound-s.offset)
	}
	return w.atLeast(s.line, bound-s.offset)
}

func (w *world) positive(v value) formula {
	return w.where(v, func(s *symbol) formula { return w.reaches(w.asNumber(s), 0, true) })
}

// greater gives the runs in which a is above b, or at least b, and those in which it is not.
func (w *world) greater(a, b *symbol, strictly bool) (yes, no formula) {
	switch {
	case a.fixed && b.fixed:
		order, _ := jsonvalue.Compare(a.constant, b.constant)
		yes = truly(order > 0 || !strictly && order == 0)
	case b.fixed && isLong(b.constant, a) && strictly:
		yes = w.bit(ask(">", a, b))
	case b.fixed && isLong(b.constant, a):
		yes = w.or(w.bit(ask(">", a, b)), w.bit(ask("==", a, b)))
	case b.fixed:
		yes = w.reaches(a, toFloat(b.constant), strictly)
	case a.fixed, a.line < b.line:
		no, yes = w.greater(b, a, !strictly)
		return yes, no
	case a.line == b.line:
		yes = truly(a.offset > b.offset || !strictly && a.offset == b.offset)
	default:
		// Their difference is a variable of its own. Each side also bounds the other.
		x, y := w.variables[a.line], w.variables[b.line]
		line := w.line(question{topic: "-", about: [3]int32{int32(a.line), int32(b.line)}},
			domain{low: x.low - y.high, high: x.high - y.low, whole: x.whole && y.whole, vague: x.vague || y.vague})
		yes = w.reaches(&symbol{number: number{line: line, offset: a.offset - b.offset}}, 0, strictly)
		aLow, aHigh := w.bounds(a)
		bLow, bHigh := w.bounds(b)
		no = w.minus(w.and(w.not(yes), w.reaches(b, aLow, !strictly)), w.reaches(a, bHigh, strictly))
		yes = w.minus(w.and(yes, w.reaches(a, bLow, strictly)), w.reaches(b, aHigh, !strictly))
		return yes, no
	}
	return yes, w.not(yes)
}

func (w *world) sameNumber(a, b *symbol) (yes, no formula) {
	atLeast, below := w.greater(a, b, false)
	above, atMost := w.greater(a, b, true)
	yes, no = w.and(atLeast, atMost), w.or(below, above)
	if a.estimated || b.estimated {
		return yes, no
	}
	// A number with a fraction equals none without one.
	unlike := w.or(w.minus(w.isWhole(a), w.isWhole(b)), w.minus(w.isWhole(b), w.isWhole(a)))
	return w.minus(yes, unlike), w.or(no, w.and(yes, unlike))
}

// sum adds two values that hold numbers.
func (w *world) sum(a, b value) value {
	return w.combine([]value{a, b}, func(_ formula, s []*symbol) value { return w.arithmetic("+", s[0], s[1]) })
}

// arithmetic leaves it to the caller to find a divisor of zero.
func (w *world) arithmetic(operator string, a, b *symbol) value {
	if (operator == "+" || operator == "*") && (a.fixed && !b.fixed || !b.fixed && a.id > b.id) {
		a, b = b, a
	}
	shift, byWhole := b.constant.(int)
	if operator == "-" && byWhole {
		operator, shift, b = "+", -shift, w.fixed(-shift)
	}
	switch {
	case a.kind != kindNumber || b.kind != kindNumber:
		// An unknown stays one, unless this very step may give it a fraction.
		if operator == "/" || b.kind == kindNumber && b.fixed && w.isWhole(b) == never {
			return w.opaque(ask(operator, a, b), kindNumber)
		}
		return w.opaque(ask(operator, a, b), kindUnknown)
	case byWhole && (operator == "+" && shift == 0 || shift == 1 && (operator == "*" || operator == "/")):
		return only(a)
	}
	return w.remember(ask(operator, a, b), func() value {
		if operator != "+" || !byWhole || a.fixed || math.Abs(a.offset)+math.Abs(float64(shift)) >= exactBelow/2 {
			return w.calculate(operator, a, b)
		}
		shifted := w.newSymbol(kindNumber)
		shifted.number = number{line: a.line, offset: a.offset + float64(shift), whole: a.whole, estimated: a.estimated}
		return only(shifted)
	})
}

func (w *world) calculate(operator string, a, b *symbol) value {
	aLow, aHigh := w.bounds(a)
	bLow, bHigh := w.bounds(b)
	whole := w.and(w.isWhole(a), w.isWhole(b))
	if operator == "+" || operator == "-" { // the result may be small, and their rounding is not
		aLow, aHigh = widened(aLow, aHigh)
		bLow, bHigh = widened(bLow, bHigh)
	}
	corners := func(f func(x, y float64) float64) (low, high float64) {
		all := []float64{f(aLow, bLow), f(aLow, bHigh), f(aHigh, bLow), f(aHigh, bHigh)}
		return slices.Min(all), slices.Max(all)
	}
	switch operator {
	case "+":
		if aLow == 0 && bLow == 0 && whole == always && !a.fixed { // two lengths: keep track of their both being 0
			some := w.or(w.reaches(a, 0, true), w.reaches(b, 0, true))
			return w.either(some, only(w.estimate(1, aHigh+bHigh, always)), w.literal(0))
		}
		return only(w.estimate(aLow+bLow, aHigh+bHigh, whole))
	case "-":
		return only(w.estimate(aLow-bHigh, aHigh-bLow, whole))
	case "*":
		low, high := corners(func(x, y float64) float64 {
			if x == 0 || y == 0 {
				return 0
			}
			return x * y
		})
		product := w.estimate(low, high, whole)
		if by, ok := b.constant.(int); ok && whole == always && !product.fixed {
			product.factor = by
		}
		return only(product)
	case "%":
		if by, ok := b.constant.(int); ok && by != 0 && a.factor != 0 && a.factor%by == 0 {
			return w.literal(0)
		}
		most := max(math.Abs(bLow), math.Abs(bHigh)) - 1
		return only(w.estimate(max(min(aLow, 0), -most), min(max(aHigh, 0), most), always))
	case "/":
		if a.fixed && b.fixed && bLow != 0 && max(math.Abs(aLow), math.Abs(bLow)) >= exactBelow {
			return only(w.estimate(math.Inf(-1), math.Inf(1), w.newBit())) // rounding hides whether it has a fraction
		}
		if quotient := aLow / bLow; a.fixed && b.fixed && bLow != 0 && quotient != math.Trunc(quotient) {
			return w.literal(quotient)
		} else if a.fixed && b.fixed && bLow != 0 {
			return only(w.estimate(quotient, quotient, always))
		}
		low, high := math.Inf(-1), math.Inf(1)
		if bLow > 0 || bHigh < 0 {
			low, high = corners(func(x, y float64) float64 { return x / y })
		}
		if aLow >= 0 && bLow >= 0 && (low < 0 || math.IsNaN(low) || math.IsNaN(high)) {
			low, high = 0, math.Inf(1)
		}
		even := w.where(w.arithmetic("%", a, b), func(rest *symbol) formula { yes, _ := w.sameNumber(rest, w.fixed(0)); return yes })
		zero, _ := w.sameNumber(a, w.fixed(0))
		return only(w.estimate(low, high, w.or(zero, w.and(whole, even))))
	}
	low := math.Inf(-1) // a power
	if aLow >= 0 {
		low = 0
	}
	return only(w.estimate(low, math.Inf(1), w.and(whole, w.reaches(b, 0, false))))
}

// rounded is `int`, `floor`, `ceil` or `round` of a number.
func (w *world) rounded(name string, s *symbol) value {
	if s.kind == kindNumber && s.whole == always {
		return only(s)
	}
	return w.remember(ask(name, s), func() value {
		round := map[string]func(float64) float64{"int": math.Trunc, "floor": math.Floor, "ceil": math.Ceil, "round": math.Round}[name]
		low, high := w.bounds(s)
		result := only(w.estimate(round(low), round(high), always))
		if s.kind != kindNumber {
			return result
		}
		return w.either(s.whole, only(s), result)
	})
}

// extreme is the greater or the lesser of two values.
func (w *world) extreme(a, b value, greatest bool) value {
	return w.combine([]value{a, b}, func(_ formula, s []*symbol) value {
		switch {
		case s[0].kind == kindNil || s[1].kind == kindNil:
			return only(s[max(0, slices.IndexFunc(s, func(s *symbol) bool { return s.kind != kindNil }))])
		case s[0].kind != kindNumber || s[1].kind != kindNumber:
			return w.either(w.bit(ask("greater", s[0], s[1])), only(s[0]), only(s[1]))
		}
		first, second := w.greater(s[0], s[1], false)
		if !greatest {
			first, second = second, first
		}
		return w.add(w.add(nil, first, only(s[0])), second, only(s[1]))
	})
}
