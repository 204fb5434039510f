package expression

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr"

	"github.com/graphc/graphc/schema/jsonvalue"
)

type mapScope map[string]any

func (s mapScope) Value(name string) any { return s[name] }
func (s mapScope) State(key string) any  { return s["state"].(map[string]any)[key] }

func fromJSON(t testing.TB, text string) any {
	t.Helper()
	value, err := jsonvalue.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func mustParse(t testing.TB, text string) *Expr {
	t.Helper()
	e, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", brief(text), err)
	}
	return e
}

func testScope(t testing.TB) mapScope {
	return fromJSON(t, `{
		"state": {"n": 7, "half": 0.5, "name": "Zoë", "ok": true, "xs": [3, 1, 2], "status": "open", "big": 9007199254740993,
			"user": {"name": "Ada", "tags": ["a", "b"]},
			"gaps": [{"tier": "core", "n": 2}, {"tier": "extra", "n": 1}, {"tier": "core", "n": 1}]},
		"inputs": {"api": "http://127.0.0.1:1/v1", "q": "a b/c?d&e=+é", "data": "${{ secrets.KEY }}"},
		"result": {"text": "hi"}}`).(map[string]any)
}

// rows splits a table of lines such as `input ==> output`.
func rows(table string) (pairs [][2]string) {
	for line := range strings.Lines(strings.TrimSpace(table)) {
		input, output, _ := strings.Cut(strings.TrimSpace(line)+" ", " ==> ")
		pairs = append(pairs, [2]string{input, strings.TrimSpace(output)})
	}
	return pairs
}

// These mean here just what they mean to expr's own virtual machine.
const sharedWithExpr = `
	state.n + 1 - 2 * 3
	[state.n / 2, 6 / 3, state.n % 4, -7 % 4, 2 ** 10, 2 ^ -1, -state.half, +1, 1e3, 0x10, 1_000]
	[1 < 2, 2 <= 2, 2 > 2, 2 >= 3, 1 < state.n < 7, "a" < "b", 0.5 < 1, 1 == 1.0, nil == nil, 1 != nil]
	[state.xs == [3, 1, 2], state.user == {name: "Ada", tags: ["a", "b"]}, state.xs == [3], {a: 1} == {b: 1}]
	[true and false, true || state.no.x, not state.ok, false && state.no.x, !false]
	[state.no ?? state.none ?? 3, state.no?.a.b, state.user?.name, state.no?.[0], state["n"], state.user.no]
	[2 in state.xs, 5 not in state.xs, "name" in state.user, 1 in state.no, "n" in state]
	[state.name contains "o", state.name startsWith "Z", state.name endsWith "x", state.name matches "^Z.+$", state.no contains "x"]
	[state.xs[0], state.xs[-1], state.xs[1:], state.xs[:-1], state.xs[5:], state.xs[2:1], "hello"[1:3], 1..3, 3..1]
	state.ok ? "a" : "b"
	if state.n > 9 { 1 } else if state.n > 5 { 2 } else { 3 }
	let a = state.n; let b = (let c = 2; c * a); [a, b]
	state.xs | map(# * 2) | filter(# > 2)
	[all(state.xs, # > 0), any(state.gaps, .tier == "core"), one(state.xs, # > 1), one(state.xs, # > 2), none(state.xs, # > 2), all([], false)]
	[find(state.xs, # < 3), findLast(state.xs, # < 3), findIndex(state.xs, # == 1), findLastIndex(state.xs, # > 0), find(state.xs, # > 9), findIndex(state.xs, # > 9)]
	[count(state.xs, # > 1), count([true, false]), sum(state.xs), sum(state.gaps, .n), sum([]), sum([0.5, 1])]
	map(state.xs, map(1..#, #index) | concat([#]))
	[reduce(state.xs, #acc + #), reduce(state.xs, #acc + #index, 10), reduce([], 1, 5)]
	[sortBy(state.gaps, .n), sortBy(state.xs, #, "desc"), sort(state.xs), sort(["b", "a"], "desc"), reverse(state.xs)]
	[len(state.name), len(state.xs), len(state.user), first(state.xs), last(state.xs), first([]), get(state.xs, 9), get(state.xs, -2), get(state.user, "name"), take(state.xs, 2), take(state.xs, 9)]
	[uniq([1, 1, "1", [1], [1], nil, nil]), concat(state.xs, [4], []), flatten([1, [2, [3]], []]), join(state.user.tags, "-"), join([])]
	[min(state.xs), max(1, 2.5), max(state.xs, 9), mean(state.xs), median([1, 2, 3, 10]), mean([]), max([]), abs(-2), abs(-0.5), ceil(0.2), floor(-0.2), round(2.5), log2(8)]
	[trim("  a "), trim("xax", "x"), trimPrefix("ab", "a"), trimSuffix("ab", "b"), upper(state.name), lower("Ä"), split("a,b,c", ","), split("a,b,c", ",", 2), splitAfter("a,b", ",")]
	[replace("aaa", "a", "b"), replace("aaa", "a", "b", 1), repeat("ab", 2), indexOf("abb", "b"), lastIndexOf("abb", "b"), indexOf("a", "z"), hasPrefix("ab", "a"), hasSuffix("ab", "a")]
	[int("12"), int(2.9), int(-2.9), float("1.5"), string(12), string(true), toJSON(state.user), fromJSON("[1, {}]"), toBase64("é"), fromBase64("w6k=")]
	map([nil, true, 1, 0.5, "", [], {}], type(#))
	[bitand(6, 3), bitor(6, 3), bitxor(6, 3), bitnand(6, 3), bitnot(6), bitshl(1, 4), bitshr(-8, 1), bitushr(8, 1)]
	[date("2026-03-01") > date("2026-02-28T23:00:00Z"), (date("2026-03-01") - date("2026-02-28")).Hours(), date("1/2/2026", "1/2/2006").Day(), duration("1h") == duration("60m")]`

func TestAgreesWithExpr(t *testing.T) {
	scope := testScope(t)
	for line := range strings.Lines(strings.TrimSpace(sharedWithExpr)) {
		theirs, err := expr.Eval(line, map[string]any(scope))
		if err != nil {
			t.Errorf("expr refuses %s: %v", line, err)
			continue
		}
		want, _ := jsonvalue.From(theirs)
		if got, err := mustParse(t, line).Eval(scope); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %v, %v\nwant %v", line, got, err, want)
		}
	}
	if !reflect.DeepEqual(scope, testScope(t)) {
		t.Error("the scope was modified")
	}
}

func TestEval(t *testing.T) {
	defer func(local *time.Location) { time.Local = local }(time.Local)
	time.Local = time.FixedZone("CET", 3600)
	for _, row := range rows(`
		[null, state.no == null] ==> [null, true]
		[state.big + 2, state.big / 1, 3 ** 39, -9223372036854775807 - 1] ==> [9007199254740995, 9007199254740993, 4052555153018976267, -9223372036854775808]
		[(0.5 + 1.5) % 2, 4 / 2 % 2, type(1.0), string(1e6), string(0.25), fromJSON("1e6") % 7] ==> [0, 0, "int", "1000000", "0.25", 1]
		fromJSON("9007199254740993") ==> 9007199254740993
		let o = {b: 1, c: 2, a: 3}; [keys(o), values(o), toPairs(o)[0], fromPairs(toPairs(o)) == o] ==> [["a","b","c"], [3,1,2], ["a",3], true]
		groupBy(state.xs, # % 2) ==> {"0": [2], "1": [3, 1]}
		[groupBy(state.xs, # % 2)[0], merge({a: 1, b: 1}, {b: 2}), {(1 + 1): 2}] ==> [[2], {"a": 1, "b": 2}, {"2": 2}]
		[state.name[2], state.name[-1:], "日本語"[1:2], indexOf("日本語", "語"), int(" 12\r")] ==> ["ë", "ë", "本", 2, 12]
		[string(state.xs), string({a: "<"}), toJSON("<")] ==> ["[3,1,2]", "{\"a\":\"<\"}", "\"<\""]
		{at: date("2026-01-31") + duration("36h"), took: [2 * duration("45m") - duration("1s") * 0.5]} ==> {"at": "2026-02-01T12:00:00Z", "took": ["1h29m59.5s"]}
		date("Sat, 31 Jan 2026 10:00:00 EST").Unix() == date("2026-01-31T15:00:00Z").Unix() ==> true
		date("2026-07-01").In(timezone("Europe/Zurich")).Format("15:04") ==> "02:00"
		date("2026-07-01 12", "2006-01-02 15", "Asia/Tokyo").UTC().AddDate(0, 1, 0) ==> "2026-08-01T03:00:00Z"
		sort(map(["2026-02-01", "2026-01-01"], date(#)))[0].Month() ==> 1
		[state.no?.Year(), state.no?.a[0].b, filter([], true), split("", ",", 0)] ==> [null, null, [], []]
		let state = {n: 1}; state.n ==> 1`) {
		got, err := mustParse(t, row[0]).Eval(testScope(t))
		if want := fromJSON(t, row[1]); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %#v, %v\nwant %#v", row[0], got, err, want)
		}
	}
}

// plain makes a message easy to write in a raw string.
func plain(message string) string { return strings.ReplaceAll(message, "`", "'") }

func TestEvalErrors(t *testing.T) {
	for _, row := range rows(`
		state.no.x ==> in 'state.no.x': 'state.no' is nil, so it has no field 'x'; use '?.' if it may be missing
		state.xs.length ==> write 'len(state.xs)'
		state.xs[3] ==> 'state.xs' has no index 3: its length is 3
		state.xs[0.5] ==> 'state.xs' is an array, which cannot be indexed by a number
		(state.n + 1) * state.no ==> '*' does not work on an integer ('state.n + 1') and nil ('state.no')
		"n=" + state.n ==> convert with 'string()'
		state.no < 1 ==> default with '??'
		state.no && true ==> 'and' needs a boolean, but 'state.no' is nil
		filter(state.xs, #) ==> 'filter' needs a boolean, but '#' is an integer
		len(state.no) ==> 'len' needs a string, an array or an object, but 'state.no' is nil
		string(state.no) ==> 'string' needs a value
		len() ==> too few arguments for 'len(value)'
		9223372036854775807 + 1 ==> does not fit
		-9223372036854775807 - 2 ==> does not fit
		state.big * state.big ==> does not fit
		2 ** 63 ==> does not fit
		abs(-9223372036854775807 - 1) ==> does not fit
		(-9223372036854775807 - 1) / -1 ==> does not fit
		sum([9223372036854775807, 1]) ==> does not fit
		int(1e30) ==> does not fit
		bitshl(1, 63) ==> does not fit
		duration("2000000h") * 2 ==> does not fit
		1 / 0 ==> divides by zero
		1 % 0 ==> divides by zero
		1e308 * 10 ==> not a finite number
		float("NaN") ==> not a finite number
		int("x") ==> is not an integer: it is "x"
		fromBase64("/w==") ==> not UTF-8 text
		now() ==> use 'run.started_at'
		timezone("Local") ==> is not a time zone
		timezone("localtime") ==> is not a time zone
		date("2026-01-01").Local() ==> there is no method 'Local'
		state.name.toUpperCase() ==> 'upper(text)'
		sort([1, "a"]) ==> cannot compare
		join(state.xs) ==> each item to be a string
		reduce([], #acc) ==> needs an initial value
		"a" matches state.name + "(" ==> missing closing )
		repeat("abc", 9223372036854775807) ==> budget of 256 MB
		-9223372036854775807..9223372036854775807 ==> budget of 256 MB
		replace(repeat("a", 100000), "", repeat("b", 100000)) ==> budget of 256 MB
		reduce(1..99, #acc + #acc, "x") ==> budget of 256 MB
		let xs = 1..9999; any(xs, any(xs, any(xs, false))) ==> budget of 50 million steps
		reduce(1..99, [#acc, #acc], 1) ==> over its budget
		let a = reduce(1..99, [#acc, #acc], 1); a == a ==> over its budget
		reduce(1..999, [#acc], 1) ==> nests more than 500
		repeat("a", 1000000) matches "(a?){1000}b" ==> over its budget`) {
		got, err := mustParse(t, row[0]).Eval(testScope(t))
		if err == nil || !strings.Contains(plain(err.Error()), row[1]) {
			t.Errorf("%s\n got %v, %v\nwant %s", row[0], got != nil, err, row[1])
		}
	}
}

func TestConditionsAreStrictlyBoolean(t *testing.T) {
	for _, text := range []string{"state.no", "state.n", `"true"`} {
		if _, err := mustParse(t, text).Test(testScope(t)); err == nil || !strings.Contains(err.Error(), "true or false") {
			t.Errorf("%s: %v", text, err)
		}
	}
	if holds, err := mustParse(t, "state.n > 1").Test(testScope(t)); !holds || err != nil {
		t.Error(holds, err)
	}
}

// keysOnly fails a test that asks for the whole state.
type keysOnly map[string]any

func (s keysOnly) Value(name string) any { panic("asked for all of " + name) }
func (s keysOnly) State(key string) any  { return s[key] }

func TestLargeValues(t *testing.T) {
	array := make([]any, 1_000_000, 1_000_001)
	for i := range array {
		array[i] = i
	}
	scope := keysOnly{"xs": array, "text": strings.Repeat("word ", 120_000)}
	for text, want := range map[string]any{
		`sum(filter(map(state.xs, # * 2), # % 4 == 0 && # > 1))`: 499_999_000_000,
		`len(sort(state.xs, "desc"))`:                            1_000_000,
		`len(concat(state.xs, [1]))`:                             1_000_001,
		`len(map(state.xs, ({id: #}))[0])`:                       1,
		`len(split(upper(state.text + state.text), " "))`:        240_001,
		`state["te" + "xt"] matches "^(\\w+ )+$"`:                true,
	} {
		if got, err := mustParse(t, text).Eval(scope); err != nil || got != want {
			t.Errorf("%s = %v, %v", text, got, err)
		}
	}
	if array[:cap(array)][len(array)] != nil {
		t.Error("the array's spare capacity was written to")
	}
	for _, text := range []string{"state.xs", "state.no ?? state.xs", "let a = state.xs; len(a) > 0 ? a : []", "{a: state.xs}.a", "take(state.xs, 5)"} {
		if got, err := mustParse(t, text).Eval(scope); err != nil || &got.([]any)[0] != &array[0] {
			t.Errorf("%s copied the array (%v)", text, err)
		}
	}
}

func TestEveryFunctionTakesWhatItsSignatureAllows(t *testing.T) {
	samples := strings.Split(`nil;true;-1;2;0.5;"";"é";[];[1, 2];["a"];[["k", 1]];({a: 1});date("2026-01-01");duration("1s");timezone("UTC")`, ";")
	var try func(s *signature, args []string) (worked bool)
	try = func(s *signature, args []string) (worked bool) {
		if len(args) >= s.required {
			text := s.Name + "(" + strings.Join(args, ", ") + ")"
			if s.Name[0] == '.' {
				text = args[0] + s.Name + "(" + strings.Join(args[1:], ", ") + ")"
			}
			e := mustParse(t, text)
			value, err := e.Eval(nil)
			if worked = err == nil; worked {
				wantJSON(t, text, value)
				got, _ := e.Check(typeEnv{})
				if reason, ok := Literal(value).AssignableTo(Nullable(got)); !ok {
					t.Errorf("%s: %s", text, reason)
				}
			}
		}
		for _, sample := range samples {
			if len(args) < len(s.params) && kindOf(start(nil, LatestSemantics).evalRaw(mustParse(t, sample)))&s.param(len(args)) != 0 {
				worked = try(s, append(args, sample)) || worked
			}
		}
		return worked
	}
	needText := map[string]bool{"callback": true, "date": true, "duration": true, "timezone": true, "fromJSON": true}
	for name, s := range signatures() {
		if !try(s, nil) && !needText[name] {
			t.Errorf("%s never gave a value", name)
		}
	}
}

func (m *machine) evalRaw(e *Expr) any {
	m.Expr = e
	return m.eval(e.root)
}

func wantJSON(t *testing.T, text string, value any) {
	t.Helper()
	if settled, err := jsonvalue.From(value); err != nil || !reflect.DeepEqual(settled, value) {
		t.Errorf("%s gave %#v, which is not a JSON value", text, value)
	}
}

type typeEnv map[string]*Type

func (e typeEnv) Type(name string) (*Type, bool) {
	t, ok := e[name]
	return t, ok
}
