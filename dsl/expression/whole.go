package expression

// Whole numbers that a float cannot hold. From semantics 2 on they keep every
// digit, or the evaluation fails.

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/graphc/graphc/schema/jsonvalue"
)

const (
	// A float holds every whole number below floatLimit, and no fraction from half of it on.
	floatLimit = 1 << 53
	// It also holds any number of floatDigits digits, however many zeros follow.
	floatDigits = 15
)

// isWide reports whether a value is a whole number that does not fit an int.
// Its kind is kindFraction, so that whatever has kindInt is an int.
func (m *machine) isWide(value any) bool {
	if kindOf(value) != kindFraction || m.semantics < Semantics2 {
		return false
	}
	_, whole := jsonvalue.Digits(value)
	return whole
}

// pastFloats reports whether either float may have lost digits that count.
func (m *machine) pastFloats(x, y float64) bool {
	return (math.Abs(x) >= floatLimit || math.Abs(y) >= floatLimit) && m.semantics >= Semantics2
}

// digitSteps is the cost of reading a number past floatLimit.
func digitSteps(value any) int {
	digits, _ := value.(json.Number)
	return 10 + len(digits)/2
}

// isLong reports whether a value is a whole number with more digits than a float keeps.
func isLong(value any) bool {
	if float, _ := jsonvalue.Float(value); math.Abs(float) < floatLimit {
		return false
	}
	digits, _ := jsonvalue.Digits(value)
	return len(strings.Trim(digits, "-0")) > floatDigits
}

// ratio takes a float for the decimal that it is written as.
func (m *machine) ratio(number any) *big.Rat {
	text, whole := jsonvalue.Digits(number)
	if !whole {
		text = strconv.FormatFloat(number.(float64), 'f', -1, 64)
	}
	m.step(50 + 2*len(text))
	ratio, _ := new(big.Rat).SetString(text)
	return ratio
}

// exactly works on two numbers of which one is past floatLimit. It returns nil
// where that is left to floats.
func (m *machine) exactly(t *term, operator string, a, b any) any {
	_, aWhole := jsonvalue.Digits(a)
	_, bWhole := jsonvalue.Digits(b)
	whole, long := aWhole && bWhole, isLong(a) || isLong(b)
	if !whole && !long {
		return nil
	}
	x, y := m.ratio(a), m.ratio(b)
	if y.Sign() == 0 && (operator == "/" || operator == "%") {
		m.failf("%s divides by zero", m.quote(t))
	}
	switch operator {
	case "+":
		x.Add(x, y)
	case "-":
		x.Sub(x, y)
	case "*":
		x.Mul(x, y)
	case "/":
		x.Quo(x, y)
	case "%":
		if !whole {
			return nil
		}
		x.SetInt(new(big.Int).Rem(x.Num(), y.Num()))
	default:
		if !whole || y.Sign() < 0 {
			return m.roughPower(t, a, b, long)
		}
		x.SetInt(m.power(t, x.Num(), y.Num()))
	}
	if !long && !x.IsInt() {
		return nil
	}
	return m.fromRatio(t, x)
}

func (m *machine) power(t *term, base, exponent *big.Int) *big.Int {
	const bitsPerDigit = 4 // rounded up
	times, _ := exponent.Float64()
	if base.BitLen() > 1 && float64(base.BitLen()-1)*times > bitsPerDigit*jsonvalue.MaxDigits {
		m.tooManyDigits(t)
	}
	return new(big.Int).Exp(base, exponent, nil)
}

func (m *machine) roughPower(t *term, base, exponent any, long bool) any {
	x, _ := jsonvalue.Float(base)
	y, _ := jsonvalue.Float(exponent)
	power := math.Pow(x, y)
	if long && math.Abs(power) >= floatLimit/2 {
		m.losesDigits(t)
	}
	return m.finite(t, power)
}

func (m *machine) fromRatio(t *term, ratio *big.Rat) any {
	if ratio.IsInt() {
		return m.fromDigits(t, ratio.Num().String())
	}
	float, _ := ratio.Float64()
	if math.Abs(float) >= floatLimit/2 {
		m.losesDigits(t)
	}
	if float == math.Trunc(float) { // `floor` and `ceil` must still see on which side it is
		side := ratio.Cmp(new(big.Rat).SetFloat64(float))
		float = math.Nextafter(float, math.Inf(side))
	}
	return float
}

func (m *machine) fromDigits(t *term, digits string) any {
	m.allocate(len(digits), 1)
	m.step(50 + 2*len(digits))
	whole, err := jsonvalue.From(json.Number(digits))
	if err != nil {
		m.tooManyDigits(t)
	}
	return whole
}

func (m *machine) tooManyDigits(t *term) {
	m.failf("%s has more than %d digits", m.quote(t), jsonvalue.MaxDigits)
}

func (m *machine) losesDigits(t *term) {
	m.fail(m.quote(t)+" would lose digits: it is too large to have a fraction", "keep it whole, as in `(a - a % b) / b`")
}

// exactAverage is `mean` or `median` of numbers of which one is long.
func (m *machine) exactAverage(t *term, numbers []any) any {
	if t.name == "median" {
		numbers = m.sortBy(t, numbers, numbers, nil)
		numbers = numbers[(len(numbers)-1)/2 : len(numbers)/2+1]
	}
	total := new(big.Rat)
	for _, number := range numbers {
		total.Add(total, m.ratio(number))
		m.step(total.Num().BitLen())
	}
	return m.fromRatio(t, total.Quo(total, big.NewRat(int64(len(numbers)), 1)))
}

// wideKey is the same for two numbers that are equal: 1e21 may also be written out.
func wideKey(number json.Number) any {
	float, _ := jsonvalue.Float(number)
	if jsonvalue.Equal(number, float) {
		return float
	}
	return number
}

// hideWideLiterals writes zeros over the whole numbers that expr's parser refuses
// for their size, and returns their values by their place in the text, in runes.
func hideWideLiterals(text string) (hidden string, values map[int]any) {
	tokens, _ := lexer.Lex(file.NewSource(text)) // the parser will meet the same error
	runes, values := []rune(text), map[int]any{}
	for _, token := range tokens {
		if token.Kind != lexer.Number {
			continue
		}
		if value, ok := wideLiteral(token.Value); ok {
			values[token.From] = value
			copy(runes[token.From:], slices.Repeat([]rune{'0'}, token.To-token.From))
		}
	}
	return string(runes), values
}

func wideLiteral(text string) (any, bool) {
	text = strings.ReplaceAll(text, "_", "")
	base := 0 // as its prefix says
	if isDigits(text) {
		base = 10 // whatever zeros it starts with
	}
	if len(text) > 4*jsonvalue.MaxDigits {
		return nil, false
	}
	whole, ok := new(big.Int).SetString(text, base)
	if !ok || whole.IsInt64() {
		return nil, false
	}
	value, err := jsonvalue.From(json.Number(whole.String()))
	return value, err == nil
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
