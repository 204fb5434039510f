package jsonvalue

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEachNumberHasOneValue(t *testing.T) {
	for text, want := range map[json.Number]any{
		"9223372036854775807":     math.MaxInt64,
		"9007199254740993.00":     9007199254740993,
		"9223372036854775808":     json.Number("9223372036854775808"),
		"-9223372036854776000":    json.Number("-9223372036854776000"), // its float would become the least int
		"+0012345678901234567891": json.Number("12345678901234567891"),
		"12345678901234567891.0":  json.Number("12345678901234567891"),
		"1000000000000000000000":  json.Number("1000000000000000000000"),
		"12345678901234567000":    1.2345678901234567e19,
		"1e19":                    1e19,
		"1e21":                    1e21,
		"0.5":                     0.5,
	} {
		if got, err := From(text); got != want || err != nil {
			t.Errorf("%s gives %#v, %v, want %#v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-", "--1", "1x", "NaN", "1e999", strings.Repeat("9", MaxDigits+1)} {
		if got, err := From(json.Number(text)); err == nil {
			t.Errorf("%.20q gives %v", text, got)
		}
	}
}

func TestWholeNumbersKeepTheirDigitsAndOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parse := func(whole *big.Int) any {
		value, err := Parse([]byte(whole.String()))
		if digits, _ := Digits(value); err != nil || Text(value) != whole.String() || digits != whole.String() {
			t.Fatalf("%s became %#v, %v", whole, value, err)
		}
		return value
	}
	for range 5000 {
		zeros := []int64{0, 1, 3, 5, 20, MaxDigits - 20}[random.IntN(6)]
		x := big.NewInt(int64(random.Uint64()) >> random.IntN(20))
		x.Mul(x, new(big.Int).Exp(big.NewInt(10), big.NewInt(zeros), nil))
		y := new(big.Int).Add(x, big.NewInt(random.Int64N(5)-2))
		a, b := parse(x), parse(y)
		if order, ok := Compare(a, b); !ok || order != x.Cmp(y) || Equal(a, b) != (order == 0) {
			t.Fatalf("%s and %s compare as %d, %v", x, y, order, ok)
		}
	}
	if !Equal(1e21, json.Number("1000000000000000000000")) {
		t.Error("1e21 differs from itself, written out")
	}
}

// So the runs and plans that it stored need no version to be read.
func TestWhatTheFirstReleaseWroteIsReadAsItWas(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		held, _ := From(math.Ldexp(random.Float64()-0.5, 50+random.IntN(30)))
		if read, err := Parse([]byte(Text(held))); read != held || err != nil || NeedsDigits(read) {
			t.Fatalf("%#v is read as %#v, %v", held, read, err)
		}
	}
}
