package lsp

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
)

// shop has a node and a state key of one name, and that word as plain text too.
const shop = `name: shop
x-then: &then {fallback: dead_letter, next: total}
inputs: {city: {type: string, default: Oslo, description: "Where *to* look"}}
state:
  price: {type: number, reducer: sum}
start: [price, stock]
nodes:
  "price":
    description: 😀 the price
    exec: {command: [echo, "😀${{ inputs.city }}"]}
    timeout: 2s
    retry: {max_attempts: 3, delay: 1s, jitter: false}
    set: {price: 1}
    <<: *then
  stock: {expect: "true", <<: *then}
  total:
    reset: [price]
    expect: "state[\"price\"] > 0"
    next: {choose: 'inputs.city == "again" ? "again" : "end"', among: [again, end]}
  again: {set: {price: 2}, next: end}
outputs:
  price: >
    😀 ${{ state.price }}
    ${{ any(state.dead_letters, .source == 'price') }}
`

// openAt opens text with the cursor where a part of it has the caret.
func (e *editor) openAt(saved func(string) string, text, part string) *tab {
	e.Helper()
	plain := strings.Replace(part, caret, "", 1)
	if !strings.Contains(text, plain) {
		e.Fatalf("the text lacks %q", plain)
	}
	return e.open("a.graph.yaml", saved(strings.Replace(text, plain, part, 1)))
}

var halfTyped = strings.Replace(shop, "  again: {", "  draft:\n    http: {url: \"\n    nex\n  again: {", 1)

func TestDefinitionsAndReferences(t *testing.T) {
	cases := []struct{ at, name, lines string }{ // the declaration's line is first
		{"[pr‸ice, stock]", "price", "8: 6 24"},
		{"'price‸'", "price", "8: 6 24"},
		{"state.‸price", "price", "5: 13 17 18 20 23"},
		{"  ‸total:", "total", "16: 2"},
		{"[ag‸ain", "again", "20: 19 19"},
		{"😀${{ inputs.city‸", "city", "3: 10 19"},
	}
	asSaved(t, func(e *editor, saved func(string) string) {
		for _, text := range []string{shop, shop + "  half: [\"\nlim"} {
			for _, c := range cases {
				b := e.openAt(saved, text, c.at)
				var declared location
				var uses, all []location
				e.check(b.ask("definition", object{}, &declared))
				e.check(b.ask("references", object{}, &uses))
				e.check(b.ask("references", object{"context": object{"includeDeclaration": true}}, &all))
				lines := fmt.Sprint(declared.Range.Start.Line+1, ":")
				for _, use := range uses {
					lines += fmt.Sprint(" ", use.Range.Start.Line+1)
				}
				if lines != c.lines || len(all) != len(uses)+1 {
					e.Errorf("%s: got the lines %s and %d in all, want %s", c.at, lines, len(all), c.lines)
				}
				for _, place := range append(all, declared) {
					if place.URI != b.uri || b.textOf(place.Range) != c.name {
						e.Errorf("%s: %+v marks %q", c.at, place, b.textOf(place.Range))
					}
				}
			}
		}
		var found *location
		if e.check(e.openAt(saved, parentGraph, "child‸.graph").ask("definition", object{}, &found)); found.URI != e.uri("child.graph.yaml") {
			e.Errorf("the subgraph is at %+v", found)
		}
		if e.check(e.openAt(saved, shop, "the pr‸ice").ask("definition", object{}, &found)); found != nil {
			e.Errorf("plain text is defined at %+v", found)
		}
	})
}

func TestHover(t *testing.T) {
	const key = "`state.price: number`\n\nReducer: `sum`\n\nWritten by: `price`, `again`\n\nReset by: `total`"
	cases := []struct{ text, at, want string }{
		{shop, "state.pr‸ice", key},
		{halfTyped, "{pr‸ice: 1}", key},
		{shop, "[pr‸ice, stock]", "Node `price`: exec\n\n😀 the price\n\n- Attempts: 3 × 2s\n- Worst case: 9s\n- Falls back to: `dead_letter`\n- If all fail, the run is degraded"},
		{shop, "next: to‸tal", "single point of failure"},
		{shop, "  ag‸ain:", "no action or check that can fail"},
		{halfTyped, "[pr‸ice, stock]", "Falls back to: `dead_letter`\n\nAttempts and times are shown once"},
		{shop, "inputs.ci‸ty", "`inputs.city: string`\n\nWhere \\*to\\* look\n\nDefault: `\"Oslo\"`"},
		{shop, "dead_‸letter,", "Records the gap"},
		{shop, "max_‸attempts", "Attempts in all"},
		{shop, ".sou‸rce", "`source: \"price\" | \"stock\" | \"total\" | \"again\"`"},
		{shop, "state.dead‸_letters", "`dead_letters: array of"},
		{shop, "an‸y(", "`any("},
		{shop, "the pr‸ice", ""},
	}
	asSaved(t, func(e *editor, saved func(string) string) {
		for _, c := range cases {
			b := e.openAt(saved, c.text, c.at)
			got := hover{Contents: &markup{}}
			e.check(b.ask("hover", object{}, &got))
			if text := got.Contents.Value; !strings.Contains(text, c.want) || (text == "") != (c.want == "") {
				e.Errorf("%s: got %q, want %q", c.at, text, c.want)
			}
			if word := b.textOf(got.Range); c.want != "" && (word == "" || !strings.Contains(strings.Replace(c.at, caret, "", 1), word)) {
				e.Errorf("%s: marks %q", c.at, word)
			}
		}
	})
}

func (b *tab) rename(name string) error {
	var edit workspaceEdit
	err := b.ask("rename", object{"newName": name}, &edit)
	if err == nil {
		b.apply(edit.Changes[b.uri]...)
	}
	return err
}

func TestRename(t *testing.T) {
	cases := []struct {
		text, at string
		changes  []string
	}{
		{shop, `"pr‸ice":`, []string{"[price, s", "[x, s", `"price":`, `"x":`, "'price'", "'x'"}},
		{shop, "state.‸price", []string{"price: {", "x: {", "{price:", "{x:", "[price]", "[x]", `\"price\"`, `\"x\"`, "state.price", "state.x"}},
		{shop, "[again‸", []string{`? "again"`, `? "x"`, "[again", "[x", "again:", "x:"}},
		{shop, "  to‸tal:", []string{"total", "x"}},
		{strings.Replace(shop, "again: {", `again: {if: "'price' not in state", `, 1), "state.‸price",
			[]string{"price: {", "x: {", "{price:", "{x:", "[price]", "[x]", `\"price\"`, `\"x\"`, "state.price", "state.x", "'price' not", "'x' not"}},
		{strings.Replace(shop, ".source == 'price'", ".source == 'price' and state.price > 0 and .message == 'no price'", 1), `"pr‸ice":`,
			[]string{"[price, s", "[x, s", `"price":`, `"x":`, "'price'", "'x'"}},
		{halfTyped, "  to‸tal:", []string{"total", "x"}},
		{strings.Replace(shop, "again: {", `again: {foreach: state.failures, expect: "item.node in ['stock'] or item.code == 'stock'", `, 1),
			"  st‸ock:", []string{"stock]", "x]", "stock:", "x:", "['stock']", "['x']"}},
	}
	asSaved(t, func(e *editor, saved func(string) string) {
		for _, c := range cases {
			b := e.openAt(saved, c.text, c.at)
			var offered textRange
			e.check(b.ask("prepareRename", object{}, &offered))
			if old := b.textOf(offered); old == "" || !strings.Contains(c.changes[0], old) {
				e.Errorf("%s: offers to rename %q", c.at, old)
			}
			e.check(b.rename("x"))
			if want := saved(strings.NewReplacer(c.changes...).Replace(c.text)); b.text != want {
				e.Errorf("%s: got\n%s\nwant\n%s", c.at, b.text, want)
			}
		}
	})
}

func TestRenameRefuses(t *testing.T) {
	cases := []struct{ old, changed, at, name, want string }{
		{"", "", "  to‸tal:", "stock", "already a node"},
		{"", "", "  to‸tal:", "two words", "only letters"},
		{"", "", "  to‸tal:", "2nd", "only letters"},
		{"", "", "  to‸tal:", "", "only letters"},
		{"", "", "  to‸tal:", "end", "meaning of its own"},
		{"", "", "  to‸tal:", "null", "meaning of its own"},
		{"", "", "state.‸price", "failures", "meaning of its own"},
		{"", "", "inputs.‸city", "x", "only a node, a state key or a tool"},
		{"", "", "dead_‸letter,", "x", "declares no node"},
		{`? "again"`, "? inputs.city", "  ag‸ain:", "x", "`choose` on line 19"},
		{"set: {price: 2}", "set: &two {price: 2}, call: {func: f, with: *two}", "state.‸price", "x", "alias also uses the `price` on line 20"},
		{"] > 0", "] > 0 or get(state, 'price') > 1", "state.‸price", "x", "line 18 reads the whole of `state`"},
		{".source == 'price'", "let core = ['price']; .source in core", `"pr‸ice":`, "x", "line 24 reads the failures"},
		{".source == 'price'", ".source startsWith 'price/'", `"pr‸ice":`, "x", "line 24 reads the failures"},
		{".source == 'price'", `#["source"] == "price"`, `"pr‸ice":`, "x", "line 24 reads the failures"},
		{"any(state.dead_letters, .source == 'price')", "groupBy(state.failures, .source).price", `"pr‸ice":`, "x", "line 24 reads the failures"},
		{"set: {price: 2}", `set: {price: 2}, if: 'state["pri" + "ce"] != nil', expect: "let s = state; s.price > 0"`, "state.‸price", "x", "line 20"},
		{"] > 0", "] >", "state.‸price", "x", "line 18 may use `price`"},
		{"stock]", "stock, [", "  st‸ock:", "x", "line 6 may use `stock`"},
	}
	e := start(t)
	for _, c := range cases {
		b := e.openAt(strings.Clone, strings.Replace(shop, c.old, c.changed, 1), c.at)
		if err := b.rename(c.name); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s to %q: got %v, want %s", c.at, c.name, err, c.want)
		}
	}
}

func TestTheExampleSurvivesRenamingEverything(t *testing.T) {
	e := start(t)
	example, err := os.ReadFile("../../../examples/due-diligence/due-diligence.graph.yaml")
	e.check(err)
	b := e.open("a.graph.yaml", string(example))
	renamed := 0
	for _, m := range (workspace{project: new(compiler.Project)}).newDocument("", 0, b.text).mentions() {
		if m.role == declares && (m.kind == aNode || m.kind == aStateKey) {
			b.cursor = position{endOf(string(example[:m.span.Start])).Line, len("  ")}
			e.check(b.rename(m.name + "_2"))
			renamed++
		}
	}
	if _, err := (workspace{project: new(compiler.Project)}).compile("a.graph.yaml", b.text).Plan(); err != nil || renamed < 10 {
		t.Errorf("after %d renames: %v", renamed, err)
	}
}
