package expression

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// wantResults takes rows whose right side is JSON, or a part of the error after "error: ".
func wantResults(t *testing.T, table string) {
	t.Helper()
	for _, row := range rows(table) {
		value, err := mustParse(t, row[0]).Eval(testScope(t))
		if part, fails := strings.CutPrefix(row[1], "error: "); fails {
			if err == nil || !strings.Contains(plain(err.Error()), part) {
				t.Errorf("%s gives %v, %v, want the error %s", row[0], value, err, part)
			}
		} else if got := jsonvalue.Text(value); err != nil || got != jsonvalue.Text(fromJSON(t, row[1])) {
			t.Errorf("%s gives %s, %v, want %s", row[0], got, err, row[1])
		}
	}
}

func TestWideNumbers(t *testing.T) {
	wantResults(t, strings.NewReplacer("ID", "12345678901234567891", "NEXT", "12345678901234567892", "ROUND", "12345678901234567000").Replace(`
		["é", ID, -ID, 12_345_678_901_234_567_891, 0xAB54A98CEB1F0AD3, "99999999999999999999", -9223372036854775808] ==> ["é", ID, -ID, ID, ID, "99999999999999999999", -9223372036854775808]
		[ID == NEXT, ID == ROUND, ID < NEXT, -ID < -NEXT, ID > 0.5, ID in [NEXT], ID in [1, ID], ID == "ID"] ==> [false, false, true, false, true, false, true, false]
		[9223372036854775807 < 9223372036854775808, 1e21 == 1000000000000000000000] ==> [true, true]
		uniq([ID, NEXT, ID, "ID", [ID], [NEXT], 1e21, 1000000000000000000000]) ==> [ID, NEXT, "ID", [ID], [NEXT], 1e21]
		[sort([NEXT, ID, 1, ROUND]), min(NEXT, ID), max([ID, NEXT])] ==> [[1, ROUND, ID, NEXT], ID, NEXT]
		let g = groupBy([ID, NEXT], #); [keys(g), g[ID], get(g, NEXT), ID in g, get([1], ID)] ==> [["ID", "NEXT"], [ID], [NEXT], true, null]
		[int("ID"), int(" -ID"), float("ID"), float("ID.0"), int(ID), floor(ID), round(ROUND), abs(-ID)] ==> [ID, -ID, ID, ID, ID, ID, ROUND, ID]
		[string(ID), toJSON(ID), fromJSON("[ID]"), type(ID), type(ROUND), type(1e30)] ==> ["ID", "ID", [ID], "int", "int", "float"]
		[ID + 1, ROUND + 891, NEXT - ID, ID % 10, NEXT / 2, NEXT * 0.5, sum([ID, 1])] ==> [NEXT, ID, 1, 1, 6172839450617283946, 6172839450617283946, NEXT]
		[ID / 1e18, 1e18 / 3, 1e30 / 4, ID ** 1, 1 ** ID, log2(18446744073709551616)] ==> [12.345678901234567, 333333333333333312, 2.5e29, ID, 1, 64]
		[floor(11999999999999999999 / 1e18), ceil(12000000000000000001 / 1e18)] ==> [11, 13]
		[median(1, ID, NEXT), mean(ID, ID + 2), mean(10000000000000000000000, 0)] ==> [ID, NEXT, 5e21]
		ID / 2 ==> error: would lose digits
		ID + 0.5 ==> error: would lose digits
		ID ** 1.5 ==> error: would lose digits
		state.big / 2 ==> error: would lose digits
		state.big * 1.5 ==> error: would lose digits
		mean(ID, NEXT) ==> error: would lose digits
		ID % 0 ==> error: divides by zero
		ID % 0.5 ==> error: needs integers
		ID ** 60 ==> error: more than 1000 digits
		2 ** ID ==> error: more than 1000 digits
		int(repeat("9", 1001)) ==> error: more than 1000 digits
		bitand(ID, 1) ==> error: does not fit in a 64-bit integer
		1..ID ==> error: does not fit in a 64-bit integer
		duration("1s") * ID ==> error: does not fit in a 64-bit integer
		let n = int(repeat("7", 1000)); count(1..1000000, n / n == 1) ==> error: budget`))
}

func TestWideArithmeticIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		x := new(big.Int).SetUint64(1<<63 | random.Uint64())
		x.Sub(x, big.NewInt(1)).Quo(x, big.NewInt(1000)).Add(x, big.NewInt(1)).Mul(x, big.NewInt(1000)) // often a float's digits
		x.Add(x, big.NewInt(random.Int64N(2)))
		y := big.NewInt(int64(random.Uint64())>>random.IntN(60) | 1)
		for operator, apply := range map[string]func(z, x, y *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "%": (*big.Int).Rem} {
			text := fmt.Sprint(x, " ", operator, " ", y)
			got, err := mustParse(t, text).Eval(nil)
			if want := fromJSON(t, apply(new(big.Int), x, y).String()); got != want {
				t.Fatalf("%s gives %#v, %v, want %#v", text, got, err, want)
			}
		}
	}
}

func TestTheFirstReleaseRefusesArgumentsThatItWouldRound(t *testing.T) {
	prepared := Prepared{Value: []any{json.Number("12345678901234567891")}}
	data, _ := json.Marshal(prepared)
	if json.Unmarshal(data, new(struct{ Holes []hole })) == nil {
		t.Errorf("it reads %s", data)
	}
	var sent Prepared
	if err := json.Unmarshal(data, &sent); err != nil || !sent.Equal(prepared) {
		t.Errorf("got %v, %v", sent, err)
	}
}
