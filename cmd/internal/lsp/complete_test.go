package lsp

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const declarations = `name: shop
inputs:
  city: {type: string, default: Oslo, description: "Where *to* look"}
state:
  price: number
  offers: {type: array, reducer: append, items: {type: object, properties: {shop: string, tags: {type: array, items: {type: object, properties: {label: string}}}}}}
secrets: [KEY]
providers: {local: {base_url: "http://localhost"}}
tools:
  search: {description: Search, exec: {command: [cat]}}
start: first
nodes:
  first: {next: last}
  here:
`

func (b *tab) completions() (labels []string, items []completionItem) {
	b.Helper()
	b.check(b.ask("completion", object{}, &items))
	for _, item := range items {
		labels = append(labels, item.Label)
	}
	return labels, items
}

func TestCompletion(t *testing.T) {
	const nodes, state = "first here last end", "dead_letters failures offers price"
	// A want that starts with "+" or "-" lists some that are offered and some that are not.
	cases := []struct{ body, want string }{
		{"‸", "+http +next -name -first"},
		{"wait: 1s\nne‸", "+next -wait -http -retry"},
		{"ne‸\nwait: 1s", "+next -wait"},
		{"ne‸xt: end", "+next"},
		{"{description: 😀, ‸}", "+next -description"},
		{`{"description": "😀", "ne‸`, "+next -description"},
		{"retry:\n  delay: 1s\n  ‸", "errors factor jitter max_attempts max_delay"},
		{"http: {json: 1, ‸", "headers method ok query read redirects service url"},
		{"set:\n  price: 1\n  ‸", "offers"},
		{"reset: [‸", "price offers"},
		{"llm: {tools: [‸]}", "search"},
		{"tier: ‸", "core supplementary"},
		{"repair: ‸", "true false"},
		{"next: ‸", nodes},
		{`next: "la‸`, nodes},
		{"{description: 😀, next: [first, l‸", nodes},
		{"next:\n  - ‸", "else to when " + nodes},
		{"next:\n  - when: true\n    ‸", "to"},
		{"next:\n  - when: true\n    to: ‸", nodes},
		{"fallback: ‸", nodes + " dead_letter fail"},
		{"fallback: {choose: error.code, among: [‸]}", nodes},
		{"if: ‸", "+inputs +state +len -result -secrets -item"},
		{"if: state.‸", state},
		{"if: len(state.o‸", state},
		{"if: true and\n  state?.‸", state},
		{"if: state.offers[0].‸", "shop tags"},
		{"if: first(state.offers)?.‸", "shop tags"},
		{`if: any(state.offers, .shop == "(" or .‸`, "shop tags"},
		{`if: "any(state.offers, any(.tags, len(#.‸`, "label"},
		{"if: state.offers | filter(.‸", "shop tags"},
		{"next:\n  - when: state.‸", state},
		{"fallback:\n  - when: error.‸\n    to: last", "+code +status"},
		{"http:\n  url: ${{ ‸", "+secrets +node -result"},
		{"http: {url: \"http://x/😀/${{ inputs.city }}/${{ inputs.‸", "city"},
		{"http:\n  headers:\n    key: ${{ secrets.‸ }}", "KEY"},
		{"llm:\n  prompt: |\n    Find: 😀\n    ${{ inputs.‸\n    more", "city"},
		{"foreach: state.offers\nset:\n  price: ${{ item.‸ }}", "shop tags"},
		{"exec: {command: [date]}\nreturns: {type: object, properties: {day: integer}}\nexpect: result.‸", "day"},
		{"http: {url: \"http://x\"}\nexpect: meta.‸", "attempts finished_at headers status url"},
		{"graph: {file: child.graph.yaml}\nexpect: result.‸", "place"},
		{"llm: {model: ‸", "local/"},
		{"llm:\n  fallback_models: [‸]", "local/"},
		{"retry: [1,\ntimeout\nnext: ‸", nodes},
		{"if: state.‸\nset: {price: \"", state},
		{`if: inputs.city == "state.‸`, ""},
		{"fail: ${{ inputs.city }} and state.‸", ""},
		{"description: st‸", ""},
		{"next: end # state.‸", ""},
	}
	asSaved(t, func(e *editor, saved func(string) string) {
		e.open("child.graph.yaml", childGraph)
		for _, c := range cases {
			b := e.open("a.graph.yaml", saved(declarations+"    "+strings.ReplaceAll(c.body, "\n", "\n    ")+"\n  last: {next: end}\n"))
			labels, _ := b.completions()
			ok := strings.Join(labels, " ") == c.want
			if strings.HasPrefix(c.want, "+") {
				ok = !slices.ContainsFunc(strings.Fields(c.want), func(want string) bool { return slices.Contains(labels, want[1:]) != (want[0] == '+') })
			}
			if !ok {
				e.Errorf("%q: got %v, want %s", c.body, labels, c.want)
			}
		}
	})
}

func TestCompletionsGoInPlace(t *testing.T) {
	cases := []struct{ text, label, detail, want string }{
		{"‸", "nodes", "", "nodes: "},
		{"name: a\nsta‸", "start", "", "name: a\nstart: "},
		{"{description: 😀, no‸: {}}", "nodes", "", "{description: 😀, nodes: {}}"},
		{"{\n\"na‸\"\n\"nodes\": {}}", "name", "", "{\n\"name\"\n\"nodes\": {}}"},
		{"secrets: [KEY]\nproviders:\n  p: {api_key: \"${{ secrets.‸ }}\"}", "KEY", "string", "secrets: [KEY]\nproviders:\n  p: {api_key: \"${{ secrets.KEY }}\"}"},
		{"state:\n  n: {type: integer, reducer: {expr: cur‸}}", "current", "integer", "state:\n  n: {type: integer, reducer: {expr: current}}"},
		{declarations + "    fail: 😀 ${{ state.pr‸ }}", "price", "number", declarations + "    fail: 😀 ${{ state.price }}"},
	}
	asSaved(t, func(e *editor, saved func(string) string) {
		for _, c := range cases {
			b := e.open("a.graph.yaml", saved(c.text))
			labels, items := b.completions()
			i := slices.Index(labels, c.label)
			if i < 0 {
				e.Fatalf("%q: got %v, want %s", c.text, labels, c.label)
			}
			if b.apply(items[i].TextEdit); b.text != saved(c.want) || items[i].Detail != c.detail {
				e.Errorf("%q: %+v gave %q", c.text, items[i], b.text)
			}
		}
	})
}

// The server logs any panic, which fails the test.
func TestEveryKeystrokeIsAnswered(t *testing.T) {
	e := start(t)
	text := []rune(shop)
	for i := range text {
		// The rest of the line is yet to be typed, and at first the rest of the file too.
		_, below, _ := strings.Cut(string(text[i:]), "\n")
		b := e.open("a.graph.yaml", fmt.Sprint(string(text[:i]), caret, []string{"", "\n" + below}[i%2]))
		for _, method := range []string{"completion", "hover", "definition", "references", "codeAction"} {
			e.check(b.ask(method, object{"range": textRange{End: b.cursor}}, nil))
		}
		_ = b.ask("rename", object{"newName": "other"}, nil) // mostly refused
	}
}
