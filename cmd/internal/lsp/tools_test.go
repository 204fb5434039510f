package lsp

import (
	"strings"
	"testing"
)

const desk = `name: desk
state: {limit: {type: number, default: 100}, city: {type: string, default: ""}}
providers: {local: {base_url: "http://127.0.0.1:8099/v1"}}
tools:
  research: {graph: {file: research.graph.yaml}}
  book: {parameters: {properties: {price: number}, required: [price]}, approve: args.price > state.limit, result: Booked.}
  to_hotel: {parameters: {properties: {city: string}}, exit: true}
  give_up: {exit: true}
start: ask
nodes:
  ask:
    llm: {model: local/small, prompt: Hello, tools: [research, book, to_hotel, give_up]}
    set: {city: "${{ meta.exit in ['to_hotel'] ? meta.args.city : '' }}"}
    next: [{when: meta.exit == "to_hotel", to: ask}, {else: end}]
`

func TestRenameReachesExitsAndApprovals(t *testing.T) {
	for at, name := range map[string]string{`== "to_ho‸tel"`: "to_hotel", "  to_ho‸tel:": "to_hotel", "state.li‸mit": "limit", "[rese‸arch": "research"} {
		asSaved(t, func(e *editor, saved func(string) string) {
			b := e.openAt(saved, desk, at)
			e.check(b.rename("x"))
			if want := saved(strings.NewReplacer("research.graph", "research.graph", name, "x").Replace(desk)); b.text != want {
				e.Errorf("%s: got\n%s\nwant\n%s", at, b.text, want)
			}
		})
	}
}

func TestAToolThatTextSpeaksOfIsNotRenamed(t *testing.T) {
	e := start(t)
	for old, other := range map[string]string{"prompt: Hello": "prompt: Call to_hotel if you must", "when: meta.exit ==": "when: state.city =="} {
		err := e.openAt(strings.Clone, strings.Replace(desk, old, other, 1), "  to_ho‸tel:").rename("x")
		if err == nil || !strings.Contains(err.Error(), "may mean the tool") {
			t.Errorf("%s: got %v", other, err)
		}
	}
}

func TestCompletionForAgents(t *testing.T) {
	e := start(t)
	for _, c := range []struct{ old, typed, want string }{
		{`== "to_hotel"`, `== "‸"`, "to_hotel give_up"},
		{"['to_hotel']", "['to_hotel', '‸']", "to_hotel give_up"},
		{"meta.args.city", "meta.args.‸", "city"},
		{"meta.args.city", "meta.‸", "args attempts cut_short exit finished_at messages model usage"},
		{"args.price >", "args.‸ >", "price"},
		{"{exit: true}", "{exit: true, ‸}", "approve call description exec graph http mcp parameters result tags"},
		{"prompt: Hello", "prompt: Hello, last_turn: ‸", "fail answer"},
	} {
		labels, _ := e.open("a.graph.yaml", strings.Replace(desk, c.old, c.typed, 1)).completions()
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.typed, got, c.want)
		}
	}
}

func TestHoverOnTools(t *testing.T) {
	e := start(t)
	for at, want := range map[string]string{
		`== "to_ho‸tel"`: "A call ends the node",
		"bo‸ok, ":        "approval if `args.price > state.limit`",
		"[rese‸arch":     "It runs `research.graph.yaml`",
		"appr‸ove:":      "until a person approves",
	} {
		got := hover{Contents: &markup{}}
		if e.check(e.openAt(strings.Clone, desk, at).ask("hover", object{}, &got)); !strings.Contains(got.Contents.Value, want) {
			t.Errorf("%s: got %q, want %q", at, got.Contents.Value, want)
		}
	}
}

func TestAToolsFileCanBeGoneTo(t *testing.T) {
	e := start(t)
	var got location
	if e.check(e.openAt(strings.Clone, desk, "file: rese‸arch").ask("definition", object{}, &got)); !strings.HasSuffix(got.URI, "/research.graph.yaml") {
		t.Errorf("got %q", got.URI)
	}
}
