package expression

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestSyntaxErrors(t *testing.T) {
	for _, row := range rows(`
		state.x = 1 ==> «=» unexpected '='; write '==' to compare
		"é日" === 1 ==> «=» unexpected '='; write '==', not '==='
		a !== 1 ==> not '!=='
		a <> 1 ==> write '!='
		a AND b ==> «AND» unexpected 'AND'; write 'and'
		a == True ==> «True» 'True' is spelt 'true' here
		a != None ==> write 'nil'
		a is None ==> as in 'x != nil'
		a if b else c ==> condition ? a : b
		filter(xs, x => x > 1) ==> a predicate needs no parameter
		map(xs, {id: .id}) ==> needs parentheses
		${{ a }} > 1 ==> «${{» '${{ }}' cannot appear inside an expression
		"${{" + ==> ends too early
		len(a + (b) ==> «(» '(' is never closed
		"abc ==> no closing quote
		a matches "\d" ==> double the backslash
		a == “x” ==> straight quotes
		.tier == 1 ==> only inside a predicate
		any(xs) ==> needs an array and a predicate
		a ?? 1 + 2 ==> write '(a ?? b) + c'
		a | upper ==> passes a value to a call
		a > 5s ==> duration("5s")
		1e999 ==> too large
		a; b ==> never used
		b"x" ==> no byte strings`) {
		_, err := Parse(row[0])
		if err == nil {
			t.Errorf("%s parses", row[0])
			continue
		}
		got := plain(fmt.Sprintf("«%s» %s; %s", row[0][err.Start:err.End], err.Message, err.Help))
		if !strings.Contains(got, row[1]) || err.Limit {
			t.Errorf("%s\n got %s\nwant %s", row[0], got, row[1])
		}
	}
}

func TestLimits(t *testing.T) {
	for name, text := range map[string]string{
		"length":      `"` + strings.Repeat("a", maxLength) + `"`,
		"terms":       "[" + strings.Repeat("1,", maxTerms) + "]",
		"depth":       strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
		"parentheses": strings.Repeat("(", 40_000) + "1" + strings.Repeat(")", 40_000),
		"doubling":    strings.Repeat("(", 60) + "a" + strings.Repeat(" ?: b)", 60),
	} {
		if _, err := Parse(text); err == nil || !err.Limit {
			t.Errorf("%s: %v", name, err)
		}
	}
	mustParse(t, strings.Repeat("state.x == 1 || ", 900)+"false")
}

func TestSplit(t *testing.T) {
	for _, row := range rows(`
		plain }} $ { ==> <plain }} $ {>
		é${{a}}${{  b  }}! ==> <é>[a][b]<!>
		${{ {a: {b: 1}}}} ==> [{a: {b: 1}}]
		${{ "}}\"" + '}}' }}} ==> ["}}\"" + '}}']<}>
		${{ "${{" }} ==> ["${{"]
		${{ a /* it's }} */ }}${{ b // it's }} ==> [a /* it's }} */][b // it's]
		a ${{ b } ==> 2: '${{' is never closed
		${{ "b }} ==> 4: a string inside '${{ }}' has no closing quote
		${{ }} ==> 0: '${{ }}' holds no expression`) {
		parts, err := Split(row[0])
		var got strings.Builder
		for _, part := range parts {
			fmt.Fprintf(&got, map[bool]string{true: "[%s]", false: "<%s>"}[part.IsExpr], row[0][part.Start:part.End])
		}
		if err != nil {
			fmt.Fprintf(&got, "%d: %s", err.Start, plain(err.Message))
		}
		if got.String() != row[1] {
			t.Errorf("%s\n got %s\nwant %s", row[0], &got, row[1])
		}
	}
}

// Each read shows as its text, its field, and "?" if it is guarded.
func TestReads(t *testing.T) {
	for _, row := range rows(`
		"é" + state.a.b + state["c"] + item ==> state.a/a state["c"]/c item/
		state[inputs.k] + len(state) ==> state/ inputs.k/k state/
		let state = inputs.a; state.b + null ==> inputs.a/a
		(let x = 1; x) + x + f(y) ==> x/ y/
		(state.a ?? state.b ?? 0) + state.a ==> state.a/a? state.b/b? state.a/a
		state.a ?? state.b ==> state.a/a? state.b/b
		state.a.b ?? state.c?.d.e ==> state.a/a state.c/c?
		state.a.b?.c != nil ==> state.a/a
		state.a > 1 && null != state.a && state.b ==> state.a/a? state.a/a? state.b/b
		state.a?.b != nil && state.a.b > 1 ==> state.a/a? state.a/a?
		state.a?.ok == true && state.a.n > 1 ==> state.a/a? state.a/a?
		state.a?.ok == true || state.a.n > 1 ==> state.a/a? state.a/a
		(state.a ?? false) ? state.a : state.a ==> state.a/a? state.a/a? state.a/a
		1 < state.a < 3 ==> state.a/a`) {
		var got []string
		for _, read := range mustParse(t, row[0]).Reads() {
			got = append(got, row[0][read.Start:read.End]+"/"+read.Field+map[bool]string{true: "?"}[read.Guarded])
		}
		if strings.Join(got, " ") != row[1] {
			t.Errorf("%s\n got %s\nwant %s", row[0], got, row[1])
		}
	}
}

func TestProvesSet(t *testing.T) {
	for _, row := range rows(`
		state.a != nil ==> [a] []
		!(nil != state.a) ==> [] [a]
		state.a != nil && state.b?.c != nil ==> [a b] []
		state.a == nil or state.b == null ==> [] [a b]
		state.a != nil || state.b != nil ==> [] []
		state.a == 1 || state.a == "x" && state.b != nil ==> [a] []
		state.a != "x" ==> [] [a]
		state.a?.ok ?? false ==> [a] []
		(state.a ?? state.b) != nil ==> [] []
		(state.a ?? 0) > 3 ==> [a] []
		(state.a ?? 5) > 3 ==> [] [a]
		len(state.a ?? []) == 0 ==> [] [a]
		(state.a ?? 0) > inputs.n ==> [] []
		inputs.a != nil ==> [] []`) {
		e := mustParse(t, row[0])
		if got := fmt.Sprint(e.ProvesSet(true), e.ProvesSet(false)); got != row[1] {
			t.Errorf("%s: got %s, want %s", row[0], got, row[1])
		}
	}
}

func TestConstantAndCanonical(t *testing.T) {
	for text, want := range map[string]any{"1 > 2": false, "true || state.x": true, "false || state.x": nil, "x": nil, "1 / 0": nil, "len(1..99999)": nil} {
		if got, ok := mustParse(t, text).Constant(); got != want || ok != (want != nil) {
			t.Errorf("%s: %v, %v", text, got, ok)
		}
	}
	canonical := func(text string) string { return mustParse(t, text).Canonical() }
	if canonical(`not(a["b"]=='x') and c!=null`) != canonical(`!(a.b == "x") && (c != nil)`) {
		t.Error("spelling matters")
	}
	seen := map[string]bool{}
	for _, text := range []string{"a.b", "a?.b", "a[b]", "1", `"1"`, "(1 - 2) - 3", "1 - (2 - 3)", "a[1:]", "a[:1]"} {
		if seen[canonical(text)] {
			t.Errorf("%s is taken for another expression", text)
		}
		seen[canonical(text)] = true
	}
}

// wantPathAgrees holds readPath to the machine's value, and reports whether it gave one.
func wantPathAgrees(t *testing.T, text string, scope Scope) bool {
	t.Helper()
	e, err := Parse(text)
	if err != nil {
		return false
	}
	value, ok := readPath(e.root, scope)
	if ok && !reflect.DeepEqual(value, start(scope, LatestSemantics).run(e)) {
		t.Fatalf("%s has two values", text)
	}
	return ok
}

func TestAPathIsReadWithoutAMachine(t *testing.T) {
	for text, want := range map[string]bool{
		"state": true, "state.n": true, "state.no": true, "state.user.name": true, `result["text"]`: true, "result.no": true,
		"state.no.x": false, "state.xs[0]": false, "state.n + 1": false,
	} {
		if got := wantPathAgrees(t, text, testScope(t)); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
