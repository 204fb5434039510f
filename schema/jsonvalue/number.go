package jsonvalue

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// MaxDigits is how long a whole number may be. Arithmetic and schemas take more
// than linear time in the digits.
const MaxDigits = 1000

// From this size on, JSON writes a float with an exponent.
const leastWithExponent = 1e21

func fromFloat(float float64) (any, error) {
	if math.IsNaN(float) || math.IsInf(float, 0) {
		return nil, fmt.Errorf("%v is not a number that JSON can hold", float)
	}
	if float == math.Trunc(float) && fitsInt(float) {
		return int(float), nil
	}
	return float, nil
}

func fitsInt(float float64) bool { return float >= math.MinInt64 && float < math.MaxInt64 }

func fromNumber(number json.Number) (any, error) {
	text := string(number)
	if whole, fraction, ok := strings.Cut(text, "."); ok && fraction != "" && strings.Trim(fraction, "0") == "" {
		text = whole // as databases write their decimals
	}
	if whole, err := strconv.Atoi(text); err == nil {
		return whole, nil
	}
	digits := strings.TrimLeft(text, "+-")
	if digits == "" || len(text)-len(digits) > 1 || strings.Trim(digits, "0123456789") != "" {
		return roundNumber(number)
	}
	if digits = strings.TrimLeft(digits, "0"); len(digits) > MaxDigits {
		return nil, fmt.Errorf("the number %.20s... has more than %d digits", digits, MaxDigits)
	}
	if text[0] == '-' {
		digits = "-" + digits
	}
	if float, err := strconv.ParseFloat(digits, 64); err == nil {
		if written, ok := Digits(float); ok && written == digits {
			return float, nil
		}
	}
	return json.Number(digits), nil
}

func roundNumber(number json.Number) (any, error) {
	if whole, err := strconv.Atoi(string(number)); err == nil {
		return whole, nil
	}
	float, err := number.Float64()
	if err != nil {
		return nil, fmt.Errorf("the number %.40s is out of range", string(number))
	}
	return fromFloat(float)
}

// Digits returns the sign and the digits of a whole number, whichever type holds
// it. It is not ok for any other value, or for a float that is written with an exponent.
func Digits(value any) (digits string, ok bool) {
	switch v := value.(type) {
	case int:
		return strconv.Itoa(v), true
	case json.Number:
		return string(v), true
	case float64:
		if !fitsInt(v) && math.Abs(v) < leastWithExponent {
			return strconv.FormatFloat(v, 'f', -1, 64), true
		}
	}
	return "", false
}

// Float returns the float that is nearest to a number. It is not ok for any other value.
func Float(value any) (float float64, ok bool) {
	switch v := value.(type) {
	case int:
		return float64(v), true
	case float64:
		return v, true
	case json.Number:
		float, _ = v.Float64() // the error says that it is infinite
		return max(-math.MaxFloat64, min(float, math.MaxFloat64)), true
	}
	return 0, false
}

// Compare orders two numbers by all their digits. It is not ok for other values.
func Compare(a, b any) (order int, ok bool) {
	x, xOK := Float(a)
	y, yOK := Float(b)
	if x != y || !xOK || !yOK || math.Abs(x) < 1<<53 {
		return cmp.Compare(x, y), xOK && yOK
	}
	// Both are whole and of one sign, and differ only in digits that a float lacks.
	first, second := allDigits(a), allDigits(b)
	if x < 0 {
		first, second = second, first
	}
	return cmp.Or(cmp.Compare(len(first), len(second)), cmp.Compare(first, second)), true
}

func allDigits(whole any) string {
	if float, ok := whole.(float64); ok {
		return strconv.FormatFloat(float, 'f', -1, 64)
	}
	digits, _ := Digits(whole)
	return digits
}

// Rounded is [From] as the first release had it, which made a float of every
// number that is not written as an int.
func Rounded(value any) (any, error) {
	converted, _, err := converter(roundNumber).convert(value, 0)
	return converted, err
}

// NeedsDigits reports whether a value holds a number that [Rounded] would change.
func NeedsDigits(value any) bool {
	switch v := value.(type) {
	case json.Number:
		return true
	case []any:
		return slices.ContainsFunc(v, NeedsDigits)
	case map[string]any:
		for _, field := range v {
			if NeedsDigits(field) {
				return true
			}
		}
	}
	return false
}
