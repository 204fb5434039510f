package lsp

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
)

func TestLifeCycle(t *testing.T) {
	e := launch(t)
	refused := func(method string, p any, code int64) {
		t.Helper()
		var got *jsonrpc2.Error
		if err := e.conn.Call(t.Context(), method, p, nil); !errors.As(err, &got) || got.Code != code {
			t.Errorf("%s gave %v, want code %d", method, err, code)
		}
	}
	refused("textDocument/codeAction", object{}, codeNotInitialized)
	e.check(e.conn.Call(t.Context(), "initialize", object{}, nil))
	refused("textDocument/moniker", object{}, jsonrpc2.CodeMethodNotFound)
	refused("textDocument/codeAction", nil, jsonrpc2.CodeInvalidParams)
	refused("textDocument/codeAction", object{"range": "all"}, jsonrpc2.CodeInvalidParams)
	refused("textDocument/codeAction", object{"textDocument": object{"uri": e.uri("closed")}}, jsonrpc2.CodeInvalidParams)
	e.check(e.conn.Notify(t.Context(), "$/cancelRequest", object{"id": 1}))
	e.check(e.conn.Call(t.Context(), "shutdown", nil, nil))
	refused("textDocument/codeAction", object{}, jsonrpc2.CodeInvalidRequest)
	e.check(e.conn.Notify(t.Context(), "exit", nil))
	e.check(e.process.Wait())

	e = start(t)
	e.check(e.conn.Notify(t.Context(), "exit", nil))
	if _ = e.process.Wait(); e.process.ProcessState.ExitCode() != 1 {
		t.Errorf("an exit without a shutdown gave %v", e.process.ProcessState)
	}
}

func TestDiagnosticsFollowTyping(t *testing.T) {
	asSaved(t, func(e *editor, saved func(string) string) {
		b := e.open("a.graph.yaml", saved(`{description: "😀é", name: a, start: frist,
 nodes: {first: {description: "🎉🎉", next: secnod}, second: {next: end}}}
`))
		shown := e.await(b.uri, "unknown-node", "unknown-node")
		for i, word := range []string{"frist", "secnod"} {
			if d := shown[i]; b.textOf(d.Range) != word || d.Severity != severityError || !strings.Contains(d.Message, "did you mean") {
				e.Errorf("%+v marks %q, want %q", d, b.textOf(d.Range), word)
			}
		}
		b.replace("frist", "first")
		b.replace("secnod", "second")
		e.await(b.uri)
		b.replace("name: a,", "name: a, inputs: {idle: string},")
		if d := e.await(b.uri, "unused")[0]; d.Severity != severityWarning || b.textOf(d.Range) != "idle" {
			e.Errorf("the warning is %+v", d)
		}
		b.notify("didChange", object{"contentChanges": []object{{"text": "nodes: [\n"}}})
		e.await(b.uri, "syntax")
		b.notify("didClose", object{})
		e.await(b.uri)
	})
}

func TestEvidenceIsRelated(t *testing.T) {
	e := start(t)
	b := e.open("a.graph.yaml", "name: a\nstate: {x: integer}\nstart: [a, b]\nnodes:\n  a: {set: {x: 1}, next: end}\n  b: {set: {x: 2}, next: end}\n")
	d := e.await(b.uri, "reducer-conflict")[0]
	if len(d.Related) == 0 || d.Related[0].Location.URI != b.uri || d.Related[0].Location.Range.Start.Line != 4 || d.Range.Start.Line != 5 {
		t.Errorf("got %+v", d)
	}
}

const (
	parentGraph = "name: parent\nstart: a\nnodes:\n  a:\n    graph: {file: child.graph.yaml, inputs: {city: Oslo}}\n    next: end\n"
	childGraph  = "name: child\ninputs: {city: string}\nstart: a\nnodes:\n  a: {next: end}\noutputs:\n  place: ${{ inputs.city }}\n"
)

func TestSubgraphsComeFromTheEditor(t *testing.T) {
	e := start(t)
	parent := e.open("parent.graph.yaml", parentGraph)
	e.await(parent.uri, "bad-subgraph")
	child := e.open("child.graph.yaml", childGraph) // never saved
	e.await(parent.uri)
	child.replace("string", "integer")
	e.await(parent.uri, "type-mismatch")
	child.replace("next: end", "next: nowhere")
	e.await(child.uri, "unknown-node") // once, though both graphs meet it

	e.check(os.WriteFile(filepath.Join(e.dir, "child.graph.yaml"), []byte(strings.Replace(childGraph, ".city", ".cty", 1)), 0o666))
	child.notify("didClose", object{})
	e.await(parent.uri)
	e.await(child.uri, "unknown-name")
	parent.notify("didClose", object{})
	e.await(child.uri)
}

func TestQuickFixes(t *testing.T) {
	const head = "name: a\ninputs: {deep: boolean}\nstart: a\nnodes:\n  b: {next: end}\n  a:\n"
	const routes = "    next:\n      - {when: inputs.deep, to: b}\n      - else: end\n"
	cases := []struct{ name, text, title, old, fixed string }{
		{"node", "    next: [{when: inputs.deep, to: b}, {else: ‸edn}]\n", "Change to `end`", "edn", "end"},
		{"key", "    ‸descrxption: x\n" + routes, "Write `description`", "descrxption", "description"},
		{"block scalar", "    exec:\n      command: [cat]\n      stdin: |\n        one\n        😀 ${{ inputs.‸depe }}\n" + routes, "Change to `deep`", "depe", "deep"},
		{"else", "    ‸next:\n      - when: inputs.deep\n        to: b # 😀\n\n    description: x\n", "Add `else: end`", "😀", "😀\n      - else: end"},
		{"else at the end", "    ‸next:\n    - to: b\n      when: >\n        inputs.deep", "Add `else: end`", "  inputs.deep", "  inputs.deep\n    - else: end"},
		{"else in brackets", "    ‸next: [{when: inputs.deep, to: b},]\n", "Add `else: end`", "b},", "b}, {else: end},"},
		{"else in JSON", `    ‸"next": [{"when": "inputs.deep", "to": "b"}]`, "Add `else: end`", `"b"}`, `"b"}, {"else": "end"}`},
		{"else of a fallback", "    expect: inputs.deep\n    next: end\n    ‸fallback:\n      - when: error.attempts > 1\n        to: b\n", "Add `else: fail`", "to: b", "to: b\n      - else: fail"},
	}
	asSaved(t, func(e *editor, saved func(string) string) {
		for _, c := range cases {
			b := e.open(c.name+".graph.yaml", saved(head+c.text))
			var actions []codeAction
			e.check(b.ask("codeAction", object{"range": textRange{b.cursor, b.cursor}}, &actions))
			if len(actions) == 0 || actions[0].Title != c.title {
				e.Fatalf("%s: got %+v, want %s", c.name, actions, c.title)
			}
			b.apply(actions[0].Edit.Changes[b.uri]...)
			if want := saved(head + strings.Replace(strings.Replace(c.text, caret, "", 1), c.old, c.fixed, 1)); b.text != want {
				e.Errorf("%s: got\n%q, want\n%q", c.name, b.text, want)
			}
			e.await(b.uri)
			if e.check(b.ask("codeAction", object{"range": textRange{End: endOf(b.text)}}, &actions)); len(actions) > 0 {
				e.Errorf("%s: still offers %+v", c.name, actions)
			}
		}
	})
}
