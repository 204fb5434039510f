package valueproof

import "strings"

// A kind is what a place in an expression needs.
type kind int

const (
	integer kind = iota
	number
	boolean
	color  // red, green or blue
	narrow // red or green
	text
	integers // an array of them
)

// A term reads a value. Under one of its right guards it is of its kind. The wrong ones only look alike.
type term struct {
	text         string
	kind         kind
	right, wrong []string
	// nilable says that `??` is enough to make it safe.
	nilable bool
}

// A domain is a schema, values that stand for all that it allows, and ways to read one, which is called `$`.
type domain struct {
	schema string
	values []any
	terms  []term
	item   *domain // of an array
}

func (d *domain) termsAt(root string) []term {
	at := func(texts []string) (placed []string) {
		for _, t := range texts {
			placed = append(placed, strings.ReplaceAll(t, "$", root))
		}
		return placed
	}
	var terms []term
	for _, t := range d.terms {
		terms = append(terms, term{strings.ReplaceAll(t.text, "$", root), t.kind, at(t.right), at(t.wrong), t.nilable})
	}
	return terms
}

func safe(text string, k kind) term { return term{text: text, kind: k} }

// risky takes its guards as lists with ` ; ` between them.
func risky(text string, k kind, right, wrong string) term {
	return term{text: text, kind: k, right: strings.Split(right, " ; "), wrong: strings.Split(wrong, " ; ")}
}

// optional is a term that may be nil, with the usual guards and perhaps more.
func optional(text string, k kind, right, wrong string) term {
	t := risky(text, k, text+" != nil ; not ("+text+" == nil)"+right, text+" == nil"+wrong)
	t.nilable = true
	return t
}

type object = map[string]any

// arraysOf gives the arrays of up to two items, and some of three and four.
func arraysOf(items []any, minItems int) []any {
	var arrays []any
	if minItems == 0 {
		arrays = append(arrays, []any{})
	}
	for _, a := range items {
		arrays = append(arrays, []any{a}, []any{a, a, a})
		for _, b := range items {
			arrays = append(arrays, []any{a, b})
		}
	}
	return append(arrays, []any{items[0], items[1], items[len(items)-1], items[1]})
}

var (
	flags      = &domain{schema: "type: boolean", values: []any{true, false}, terms: []term{safe("$", boolean)}}
	maybeFlags = &domain{schema: `type: [boolean, "null"]`, values: []any{true, false, nil}, terms: []term{
		optional("$", boolean, " ; $ == true ; $ == false", " ; $ != true ; $ != false"),
	}}
	colors = &domain{schema: "type: string, enum: [red, green, blue]", values: []any{"red", "green", "blue"}, terms: []term{
		safe("$", color),
		risky("$", narrow, `$ != "blue" ; $ in ["red", "green"] ; $ == "red" || $ == "green" ; $ not in ["blue"]`,
			`$ != "red" ; $ in ["red", "blue"] ; $ != "blue" || $ != "green"`),
	}}
	maybeColors = &domain{schema: "enum: [red, green, null]", values: []any{"red", "green", nil}, terms: []term{
		optional("$", narrow, ` ; $ == "red" ; $ in ["red", "green"]`, ` ; $ != "red" ; $ not in ["green"]`),
	}}
	texts = &domain{schema: "type: string", values: []any{"", "red", "green", "blue", "x", "xy", "other"}, terms: []term{
		safe("$", text),
		risky("$", narrow, `$ in ["red", "green"] ; $ == "green"`, `$ != "blue" ; $ != ""`),
	}}
	smallIntegers = &domain{schema: "type: integer, minimum: 0, maximum: 2", values: []any{0, 1, 2}, terms: []term{safe("$", integer)}}
	anyIntegers   = &domain{schema: "type: integer", values: []any{-9, -2, -1, 0, 1, 2, 3, 4, 5, 12}, terms: []term{safe("$", integer)}}
	maybeIntegers = &domain{schema: `type: [integer, "null"], minimum: 0, maximum: 2`, values: []any{0, 1, 2, nil}, terms: []term{
		optional("$", integer, " ; ($ ?? 0) > 0 ; $ == 1 ; $ in [1, 2]", " ; ($ ?? 0) >= 0 ; $ != 0 ; ($ ?? 1) > 0"),
	}}
	numbers = &domain{schema: "type: number", values: []any{-7.5, -1, -0.5, 0, 0.25, 0.5, 1, 1.5, 2, 2.25, 3, 3.5, 9}, terms: []term{
		safe("$", number),
		risky("$", integer, "$ == 1 ; $ in [0, 2]", "$ >= 1 ; $ != 0.5"),
	}}
	users = &domain{
		schema: "type: object, required: [admin], properties: {admin: boolean, age: {type: integer, minimum: 0, maximum: 2}}",
		values: []any{
			object{"admin": true}, object{"admin": true, "age": 0}, object{"admin": true, "age": 1}, object{"admin": true, "age": 2},
			object{"admin": false}, object{"admin": false, "age": 0}, object{"admin": false, "age": 1}, object{"admin": false, "age": 2},
		},
		terms: []term{
			safe("$.admin", boolean),
			optional("$.age", integer, ` ; "age" in $ ; $.admin && $.age != nil`, ` ; $.admin ; "admin" in $ ; $.admin || $.age != nil`),
			optional(`get($, "age")`, integer, " ; $.age != nil", " ; $ != nil"),
		},
	}
	orders = &domain{
		schema: `type: [object, "null"], required: [], properties: {box: {type: object, required: [paid], ` +
			`properties: {paid: boolean, tint: {enum: [red, green]}}}}`,
		values: []any{
			nil, object{}, object{"box": object{"paid": true}}, object{"box": object{"paid": false}},
			object{"box": object{"paid": true, "tint": "red"}}, object{"box": object{"paid": false, "tint": "red"}},
			object{"box": object{"paid": true, "tint": "green"}}, object{"box": object{"paid": false, "tint": "green"}},
		},
		terms: []term{
			risky("$.box.paid", boolean, "$?.box != nil ; $ != nil && $.box != nil ; $?.box?.paid == true ; $?.box?.tint != nil",
				"$ != nil ; $.box != nil ; $?.box?.paid != false"),
			risky("$.box.tint", narrow, `$?.box?.tint != nil ; $?.box?.tint == "red"`, `$?.box != nil ; $?.box?.tint != "red" ; $?.box.tint != nil`),
			optional("$?.box?.paid", boolean, " ; $?.box != nil", " ; $ != nil"),
			optional("$?.box?.tint", narrow, "", " ; $?.box != nil"),
		},
	}
	lists       = listDomain("", 0)
	filledLists = listDomain(", minItems: 1", 1)
	rows        = &domain{
		schema: "type: object, required: [ok], properties: {ok: boolean, score: {type: integer, minimum: 1, maximum: 1}}",
		values: []any{object{"ok": true}, object{"ok": true, "score": 1}, object{"ok": false}, object{"ok": false, "score": 1}},
		terms:  []term{safe("$.ok", boolean), optional("$.score", integer, ` ; "score" in $`, " ; $.ok")},
	}
	tables = &domain{schema: "type: array, items: {" + rows.schema + "}", values: arraysOf(rows.values, 0), item: rows, terms: []term{
		safe("count($, .ok)", integer), safe("any($, .ok)", boolean), safe("all($, .score != nil)", boolean), safe("map($, .score ?? 0)", integers),
		risky("first($).ok", boolean, "len($) > 0 ; any($, .ok) ; first($) != nil", "len($) >= 0 ; all($, .ok)"),
		risky("find($, .ok).ok", boolean, "any($, .ok) ; count($, .ok) > 0 ; find($, .ok) != nil", "len($) > 0 ; all($, .ok) ; any($, not .ok)"),
		optional("find($, .ok)?.score", integer, "", " ; any($, .ok)"),
		risky("map($, .score)", integers, "all($, .score != nil) ; none($, .score == nil) ; len($) == 0", "any($, .score != nil) ; all($, .ok)"),
		safe("($ | filter(.score != nil) | map(.score))", integers),
		risky("($ | filter(.ok) | map(.score))", integers, "all($, .score != nil)", "any($, .ok)"),
		risky("any($, .score > 0)", boolean, "all($, .score != nil)", "len($) > 0"),
		safe("any($, .score != nil && .score > 0)", boolean),
	}}

	domains = []*domain{flags, maybeFlags, colors, colors, maybeColors, texts, smallIntegers, anyIntegers, maybeIntegers, numbers, users, orders, lists, filledLists, tables}
	// Every call multiplies the runs by the size of its domain, so results have the smaller ones.
	resultDomains = []*domain{flags, maybeFlags, colors, colors, maybeColors, smallIntegers, maybeIntegers, rows, users, orders}
)

var listTerms = []term{
	safe("$", integers), safe("len($)", integer), safe("sum($)", integer), safe("count($, # > 0)", integer),
	safe("any($, # > 1)", boolean), safe("all($, # > 0)", boolean), safe("filter($, # > 0)", integers), safe("($ | map(# + 1))", integers),
	optional("first($)", integer, " ; len($) > 0 ; $ != [] ; any($, # > 0)", " ; len($) >= 0 ; all($, # > 0) ; len($) < 2"),
	optional("last($)", integer, " ; len($) >= 1 ; len($) != 0", " ; len($) != 1"),
	optional("max($)", integer, " ; len($) > 0", " ; $ != nil"),
	optional("find($, # > 1)", integer, " ; any($, # > 1) ; count($, # > 1) > 0", " ; any($, # > 0) ; len($) > 0"),
	optional("($ | filter(# > 0) | first())", integer, " ; any($, # > 0) ; len(filter($, # > 0)) > 0", " ; len($) > 0"),
	risky("map($, # / 2)", integers, "len($) == 0", "len($) > 0"),
}

func listDomain(limit string, minItems int) *domain {
	return &domain{
		schema: "type: array, items: {" + smallIntegers.schema + "}" + limit,
		values: arraysOf(smallIntegers.values, minItems), item: smallIntegers, terms: listTerms,
	}
}
