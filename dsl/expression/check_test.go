package expression

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func schemaType(t testing.TB, text string) *Type {
	t.Helper()
	return TypeOf(fromJSON(t, text).(map[string]any))
}

// testEnv describes testScope.
func testEnv(t testing.TB) typeEnv {
	return typeEnv{"result": nil, "state": schemaType(t, `{"type": "object", "properties": {
		"n": {"type": "integer"}, "half": {"type": "number"}, "name": {"type": "string"}, "ok": {"type": "boolean"},
		"no": {}, "none": {"type": ["integer", "null"]}, "status": {"enum": ["open", "closed"]},
		"xs": {"type": "array", "items": {"type": "integer"}},
		"user": {"$ref": "#/$defs/user"},
		"gaps": {"type": "array", "items": {"properties": {"tier": {"enum": ["core", "extra"]}, "n": {"type": "integer"}}}}},
		"$defs": {"user": {"type": "object", "properties": {"name": {"type": "string"}, "no": {"$ref": "#/$defs/user"},
			"tags": {"type": "array", "items": {"type": "string"}}}}}}`)}
}

func TestCheckTypes(t *testing.T) {
	for _, row := range rows(`
		state.n * 2 % 3 ==> integer
		state.n / 2 ==> number
		state.half % 2 ==> integer
		state.none + 1 ==> integer
		state.none ==> integer | nil
		state.none ?? "x" ==> integer | string
		state.user?.tags[1:] ==> array of string | nil
		state.user.no.anything ==> any
		state.user ?? {} ==> {name: string | nil, no: any, tags: array of string | nil}
		result.a[0] + elsewhere.b ==> any
		result.a - 1 ==> number
		map(state.gaps, .tier) ==> array of ("core" | "extra")
		groupBy(state.gaps, .tier).core[0].n ==> integer
		let g = find(state.gaps, .n > 1); g.n ==> integer
		concat([], state.xs) ==> array of integer
		{at: date(state.name) + duration("1h")} ==> {at: string}
		(state.status ?? "new") == "new" ==> boolean
		state.n == nil || state.half == 1 || state.n == 0.5 ==> boolean`) {
		got, problems := mustParse(t, row[0]).Check(testEnv(t))
		if got.String() != row[1] || problems != nil {
			t.Errorf("%s: got %s %v, want %s", row[0], got, problems, row[1])
		}
	}
	for line := range strings.Lines(strings.TrimSpace(sharedWithExpr)) {
		if _, problems := mustParse(t, line).Check(testEnv(t)); problems != nil {
			t.Errorf("%s: %v", line, problems)
		}
	}
}

func TestCheckProblems(t *testing.T) {
	for _, row := range rows(`
		state.anme + 1 > 2 ==> name «anme»→name 'state' has no key 'anme'; did you mean 'name'?
		state["User"] ==> name «"User"»→"user"
		any(state.gaps, .teir == "core") ==> name «teir»→tier
		state.user.email ==> it has 'name', 'no', 'tags'
		uper(state.name) ==> name «uper»→upper there is no function
		state.name.trim() ==> call a function instead: 'trim(text, characters?)'
		now() ==> name «now»→ there is no 'now()'
		map(state.xs, #acc) ==> name «#acc»
		any(state.gaps, .tier == 'Core') ==> type «'Core'»→'core' '.tier' is never "Core"
		state.status in ["open", "done"] ==> type «"done"»→ 'state.status' is never "done"; it is "open" or "closed"
		state.n == "7" ==> never equal
		state.name in state.xs ==> never in
		"a" in state.name ==> text contains part
		state.xs contains "a" ==> x in collection
		(state.name + 1) * 2 ==> type «state.name + 1»
		state.xs + [1] ==> concat(a, b)
		state.xs > 0 ==> write 'len()'
		state.n % 0.5 ==> needs integers
		state.xs.length ==> write 'len(state.xs)'
		state.gaps.tier ==> pick an item
		state.n[0] ==> cannot be indexed
		!state.n ==> needs a boolean
		state.name || "x" ==> for a default value write '??'
		filter(state.xs, # + 1) ==> type «# + 1»
		upper(len(state.xs)) ==> type «len(state.xs)»
		join(state.xs, ",") ==> is an array of integers
		trim() ==> type «trim()»→ too few
		sort(state.xs, "down") ==> "asc" or "desc"
		duration("2d") ==> is not a duration
		state.name matches "(" ==> missing closing )`) {
		_, problems := mustParse(t, row[0]).Check(testEnv(t))
		got := ""
		if len(problems) == 1 {
			p := problems[0]
			got = plain(fmt.Sprintf("%s «%s»→%s %s; %s", map[bool]string{true: "name", false: "type"}[p.UnknownName],
				row[0][p.Start:p.End], p.Suggestion, p.Message, p.Help))
		}
		if !strings.Contains(got, row[1]) {
			t.Errorf("%s\n got %s %v\nwant %s", row[0], got, problems, row[1])
		}
	}
}

func TestAssignableTo(t *testing.T) {
	const person = `{"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}`
	for _, row := range rows(`
		state.half AS {"type": "integer"} ==> ok
		state.none AS {"type": "integer"} ==> ok
		result AS {"type": "integer"} ==> ok
		0.5 + 0.5 AS {"type": "integer"} ==> ok
		-0.5 AS {"type": "integer"} ==> the value has a fraction, so it is not an integer
		nil AS {"type": "string"} ==> the value is nil, not a string
		nil AS {"anyOf": [{"type": "string"}, {"type": "null"}]} ==> ok
		[] AS {"items": {"type": "string"}} ==> ok
		["a", 1] AS {"items": {"type": "string"}} ==> item '[1]' is an integer, not a string
		["a", 1] AS {"type": "array", "prefixItems": [{"type": "string"}], "items": {"type": "integer"}} ==> ok
		state.xs AS {"items": {"type": "string"}} ==> each item is an integer, not a string
		"opne" AS {"enum": ["open", 1]} ==> the value is "opne", not "open" (did you mean "open"?)
		state.name AS {"enum": ["open"]} ==> ok
		state.user AS ` + person + ` ==> ok
		{name: 1} AS ` + person + ` ==> field 'name' is an integer, not a string
		{} AS ` + person + ` ==> field 'name' is required, but missing
		{anme: ""} AS ` + person + ` ==> field 'anme' is not in the schema (did you mean 'name'?)
		{name: "", b: 1} AS {"allOf": [` + person + `, {"properties": {"b": {}}}]} ==> ok
		{a: {b: [true]}} AS {"type": "object", "additionalProperties": {"properties": {"b": {"items": {"type": "number"}}}}} ==> field 'a.b[0]' is a boolean, not a number
		1 AS {"$ref": "#"} ==> ok
		1 AS {"$ref": "other.json#/a"} ==> ok
		1 AS {"$ref": "#/$defs/a~1b", "$defs": {"a/b": {"type": "string"}}} ==> the value is an integer, not a string`) {
		text, schema, _ := strings.Cut(row[0], " AS ")
		got, _ := mustParse(t, text).Check(testEnv(t))
		reason, ok := got.AssignableTo(schemaType(t, schema))
		if ok {
			reason = "ok"
		}
		if plain(reason) != row[1] {
			t.Errorf("%s\n got %s\nwant %s", row[0], reason, row[1])
		}
	}
}

// randomExpr has no construct that skips a part, tests for equality or names a
// missing field: there the checker rightly objects to what evaluation lets by.
func randomExpr(r *rand.Rand, depth int, inPredicate bool) string {
	pick := func(list string) string {
		choices := strings.Split(list, ";")
		return choices[r.IntN(len(choices))]
	}
	if depth == 0 || r.IntN(4) == 0 {
		if inPredicate && r.IntN(2) == 0 {
			return "#"
		}
		return "(" + pick(`1;2;0.5;"a";true;[1, 2];[0.5, 1];["a"];{a: 1};state.n;state.half;state.name;state.ok;state.xs;state.user;state.user.tags;state.gaps;result.text;date("2026-01-01");duration("1h")`) + ")"
	}
	shape := pick(`@ + @;@ - @;@ * @;@ / @;@ % @;@ ** @;@ < @;@ >= @;-@;!@;@ ?? 1;@[0];@[@];[@, @];{a: @}.a;@?.[0];@ contains @;1..3;true ? @ : 1;` +
		`len(@);first(@);last(@);reverse(@);sort(@);concat(@, @);values(@);keys(@);sum(@);max(@, @);min(@);abs(@);round(@);int(@);string(@);join(@);upper(@);flatten(@);uniq(@);` +
		`map([@], $);map(state.xs, $);sum([@], $);find([@], $);sortBy([@], $);groupBy([@], $);reduce([@, 1], $);@.Hours();@.Year()`)
	var out strings.Builder
	for _, c := range shape {
		if c == '@' || c == '$' {
			out.WriteString(randomExpr(r, depth-1, inPredicate || c == '$'))
		} else {
			out.WriteRune(c)
		}
	}
	return "(" + out.String() + ")"
}

func TestCheckerAcceptsWhatEvaluates(t *testing.T) {
	r, env, scope := rand.New(rand.NewPCG(1, 2)), testEnv(t), testScope(t)
	evaluated := 0
	for range 40_000 {
		text := randomExpr(r, 3, false)
		e := mustParse(t, text)
		value, err := e.Eval(scope)
		if err != nil {
			continue
		}
		wantJSON(t, text, value)
		got, problems := e.Check(env)
		if len(problems) > 0 && problems[0].UnknownName {
			continue
		}
		evaluated++
		if len(problems) > 0 {
			t.Fatalf("%s gives %v, but: %s", text, value, problems[0].Message)
		}
		if kindOf(value)&(got.possible()|kindNil) == 0 {
			t.Fatalf("%s gives %v, which is not %s", text, value, got)
		}
	}
	if evaluated < 10_000 {
		t.Errorf("only %d expressions had a value", evaluated)
	}
}

func BenchmarkParseAndCheck(b *testing.B) {
	for _, count := range []int{1_000, 10_000} {
		fields, texts := map[string]*Type{}, make([]string, count)
		for i := range texts {
			fields[fmt.Sprint("key", i)] = Integer
			texts[i] = fmt.Sprintf("state.key%d > 3", i)
		}
		env := typeEnv{"state": ObjectOf(fields)}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				for _, text := range texts {
					e, _ := Parse(text)
					if _, problems := e.Check(env); problems != nil || len(e.Reads()) != 1 {
						b.Fatal(problems)
					}
				}
			}
		})
	}
}
