package dsl

import (
	"slices"

	"github.com/graphc/graphc/dsl/diag"
)

var (
	nodeActions = []string{"http", "exec", "llm", "call", "graph", "interrupt", "wait", "fail"}
	tierNames   = section{
		keys:     []string{"core", "supplementary"},
		synonyms: []synonym{{words: "critical required", key: "core"}, {words: "optional supplemental", key: "supplementary"}},
	}
)

func isReserved(name string) bool { return name == "end" || name == "fail" || name == "dead_letter" }

// isStrayKey reports whether an entry of `nodes` is rather a key of the node before it.
func isStrayKey(f Field) bool {
	v := f.Value
	if !slices.Contains(nodeSection.keys, f.Key.Text) || v.isNull() || v.Kind == BrokenValue {
		return false
	}
	return v.Kind != MappingValue || len(v.Fields) > 0 && !slices.ContainsFunc(v.Fields, func(field Field) bool {
		key, help := nodeSection.guess(field.Key.Text)
		return key != "" || help != ""
	})
}

func (p *parser) node(f Field) *Node {
	if isReserved(f.Key.Text) {
		p.misshapen(f.Key.Span, quote(f.Key.Text)+" cannot name a node, since it is a target with a meaning of its own", "give the node another name")
		p.edgesElsewhere = true
		return nil
	}
	if before := len(p.graph.Nodes) - 1; before >= 0 && isStrayKey(f) {
		p.misshapen(f.Key.Span, quote(f.Key.Text)+" is lined up with the nodes' names, so it is read as a node",
			"indent it under "+quote(p.graph.Nodes[before].Name.Text))
		p.graph.Nodes[before].Broken = true
		return &Node{Name: f.Key, Span: f.Key.Span, Broken: true}
	}
	p.checkName(f.Key, "a node")
	body, lost := f.Value, p.lost
	node := &Node{Name: f.Key, Span: Span{f.Key.Span.Start, max(f.Key.Span.End, body.Span.End)}}
	p.optionalFields(f, &nodeSection)
	action := p.exclusive(body, nodeActions, "a node has one action: split this one in two, joined by `next`")
	for _, field := range body.Fields {
		if p.hasMeaning(field, body, action.Key.Text) {
			p.nodeKey(node, field)
		}
	}
	node.Broken = p.lost > lost
	if action.Key.Text == "llm" && node.Returns != nil {
		keepOrder(body.Field("returns"), node.Returns.JSON)
	}
	if action.Key.Text == "fail" && node.Next == nil && !node.Broken && (node.If != nil || node.Foreach != nil) {
		p.report(codeDeadEnd, f.Key.Span, quote(f.Key.Text)+" does not always fail, and has no `next`", "say which node follows when it is skipped, or add `next: end`")
		node.Next = &Edge{Key: Name{"next", f.Key.Span}, Span: f.Key.Span, Broken: true}
	}
	if action.Key.Text == "fail" && node.Fallback != nil {
		p.refuseDeadLetter(node.Fallback)
	}
	return node
}

func (p *parser) nodeKey(node *Node, f Field) {
	switch f.Key.Text {
	case "description":
		node.Description = p.description(f)
	case "if":
		node.If = p.expression(f)
	case "foreach":
		node.Foreach = p.expression(f)
	case "concurrency":
		node.Concurrency = p.count(f, 1)
	case "timeout", "retry", "breaker":
		p.policy(&node.Policy, f)
	case "returns":
		returns := p.schema(f, nil)
		node.Returns = &returns
	case "expect":
		node.Expect = p.expression(f)
	case "set":
		var complete bool
		if node.Set, complete = p.entries(f, "write each write as `key: value`"); !complete {
			p.lost++
		}
		for _, write := range node.Set {
			p.template(write.Value)
		}
	case "reset":
		var complete bool
		if node.Reset, complete = p.words(f, "[key]"); !complete {
			p.lost++
		}
	case "next":
		node.Next = p.edge(f)
	case "fallback":
		node.Fallback = p.edge(f)
	case "tier":
		if tier, ok := p.oneOf(f, &tierNames); ok {
			node.Tier = given(tier, f.Value)
		}
	case "repair":
		node.Repair = p.boolean(f)
	default:
		node.Action = p.action(f)
	}
}

// hasMeaning reports a key that cannot do anything beside the node's others.
func (p *parser) hasMeaning(f Field, body *Value, action string) bool {
	key := f.Key.Text
	isPolicy := key == "timeout" || key == "retry" || key == "breaker"
	var reason, help string
	switch {
	case action == "" && body.has(flagPartial): // the unknown key may be its action
		return true
	case key == "concurrency" && body.Field("foreach") == nil:
		reason, help = "without `foreach`", "remove it; `limits.concurrency` bounds the whole run"
	case action == "wait" && (isPolicy || key == "returns"):
		reason, help = "on a `wait` node, which has no attempts and no result", "remove it"
	case action == "fail" && (isPolicy || key == "returns" || key == "expect"):
		reason, help = "on a `fail` node, which fails at once and has no result", "remove it"
	case action == "fail" && (key == "next" || key == "set" || key == "reset") && body.Field("if") == nil && body.Field("foreach") == nil:
		reason, help = "on a `fail` node, which never succeeds", "remove it, or add an `if` so that the node only fails sometimes"
		if key == "next" {
			help += "; `fallback` is the edge that a failure takes"
		}
		p.lost++
	case action == "interrupt" && key == "breaker":
		reason, help = "on an `interrupt` node, which calls no service", "remove it"
	case action == "" && key == "returns":
		reason, help = "on a node without an action, which has no result", "add an action, or remove it"
	case action == "" && isPolicy && (key == "timeout" || body.Field("expect") == nil):
		p.idlePolicy(f)
		return false
	default:
		return true
	}
	p.misshapen(f.Key.Span, quote(key)+" has no meaning "+reason, help)
	return false
}

// idlePolicy only warns, since the key does no harm and may come from an
// anchor that other nodes share.
func (p *parser) idlePolicy(f Field) {
	p.policy(&Policy{}, f)
	if usable(f.Value) != nil && !f.Value.has(flagPartial) {
		p.report(codeUnused, f.Key.Span, quote(f.Key.Text)+" does nothing on a node without an action", "add an action, or remove it").Severity = diag.Warning
	}
}

func (p *parser) refuseDeadLetter(fallback *Edge) {
	for i := range fallback.Routes {
		route := &fallback.Routes[i]
		route.Targets = slices.DeleteFunc(route.Targets, func(target Name) bool {
			if target.Text != "dead_letter" {
				return false
			}
			p.misshapen(target.Span, "a `fail` node cannot dead-letter", "fall back to a node, or remove the fallback so that the run fails")
			fallback.Broken = true
			return true
		})
	}
}
