package lsp

import (
	"slices"
	"strings"
	"testing"
)

const ruledGraph = `name: g
state: {paid: {type: boolean, default: false}}
start: pay
nodes:
  pay:
    tags: [money]
    exec: {command: [pay]}
    set: {paid: true}
    next: end
`

const teamRules = `rules:
  - name: Payments are tried once
    for: [pay, risky]
    require: node.attempts == 1
`

func TestAGraphIsCheckedAnewWhenItsRulesChange(t *testing.T) {
	e := start(t)
	graph := e.open("a.graph.yaml", ruledGraph)
	e.await(graph.uri)
	rules := e.open("graphc.rules.yaml", strings.Replace(teamRules, "== 1", "== 2", 1))
	if shown := e.await(graph.uri, "rule"); shown[0].Related[len(shown[0].Related)-1].Location.URI != rules.uri {
		t.Errorf("the notes are %+v", shown[0].Related)
	}
	rules.replace("attempts", "atempts")
	e.await(rules.uri, "unknown-name")
	rules.replace("atempts == 2", "attempts == 1")
	e.await(rules.uri)
	e.await(graph.uri)
}

func TestRulesAreCompleted(t *testing.T) {
	for _, c := range []struct{ file, text, want, not string }{
		{"graphc.rules.yaml", "‸", "rules", "nodes"},
		{"graphc.rules.yaml", "rules:\n  - name: a\n    ‸", "never_reads", "name"},
		{"graphc.rules.yaml", "rules:\n  - for: [‸]", "money", "node"},
		{"graphc.rules.yaml", "rules:\n  - after:\n      - ‸", "pay", "node"},
		{"graphc.rules.yaml", "rules:\n  - for: node.‸", "has_fallback", "key"},
		{"graphc.rules.yaml", "rules:\n  - only_if: state.‸", "paid", "name"},
		{"a.graph.yaml", ruledGraph + "rules:\n  - require: node.‸", "idempotent", "key"},
		{"a.graph.yaml", ruledGraph + "rules:\n  - then: [‸]", "pay", "end"},
		{"a.graph.yaml", ruledGraph + "    # more\n  other:\n    tags: [‸]", "risky", "pay"},
	} {
		e := start(t)
		e.open("a.graph.yaml", ruledGraph)
		e.open("graphc.rules.yaml", teamRules)
		if labels, _ := e.open(c.file, c.text).completions(); !slices.Contains(labels, c.want) || slices.Contains(labels, c.not) {
			t.Errorf("%q offers %v", c.text, labels)
		}
	}
}

func TestRulesAreExplained(t *testing.T) {
	for part, want := range map[string]string{"rul‸es:": "below this folder", "requ‸ire": "must meet", "node.att‸empts": "the first included"} {
		e := start(t)
		b := e.open("graphc.rules.yaml", strings.Replace(teamRules, strings.Replace(part, caret, "", 1), part, 1))
		var shown hover
		if e.check(b.ask("hover", object{}, &shown)); shown.Contents == nil || !strings.Contains(shown.Contents.Value, want) {
			t.Errorf("%s shows %+v", part, shown.Contents)
		}
	}
}

func TestARenameKeepsRulesInForce(t *testing.T) {
	e := start(t)
	b := e.open("a.graph.yaml", strings.Replace(ruledGraph, "pay:", "p‸ay:", 1)+teamRules)
	if e.check(b.rename("buy")); !strings.Contains(b.text, "for: [buy, risky]") {
		t.Errorf("the rule is left behind:\n%s", b.text)
	}
	e.open("graphc.rules.yaml", strings.Replace(teamRules, "pay", "buy", 1))
	if err := b.rename("pay"); err == nil || !strings.Contains(err.Error(), "graphc.rules.yaml uses `buy`") {
		t.Errorf("a name that a rules file uses gives %v", err)
	}
}
