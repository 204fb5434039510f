package dsl

import (
	"slices"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/internal/language"
)

func isReserved(name string) bool { return name == "end" || name == "fail" || name == "dead_letter" }

// isStrayKey reports whether an entry of `nodes` is rather a key of the node before it.
func isStrayKey(f Field) bool {
	v := f.Value
	if !language.Node.Has(f.Key.Text) || v.isNull() || v.Kind == BrokenValue {
		return false
	}
	return v.Kind != MappingValue || len(v.Fields) > 0 && !slices.ContainsFunc(v.Fields, func(field Field) bool {
		key, help := guess(language.Node, field.Key.Text)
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
	node := &Node{Name: f.Key, Span: p.source.span(f.Key.Span.Start, max(f.Key.Span.End, body.Span.End))}
	p.fields(f, language.Node)
	action := language.ActionNamed(p.choose(f, language.Node.Choices[0]).Key.Text)
	for _, field := range body.Fields {
		if !p.isIdle(field, body, action) {
			p.nodeKey(node, field)
		}
	}
	node.Broken = p.lost > lost
	isForm := body.Field("interrupt").Field("form").JSON() == true // its fields are shown in their order
	if (action.Is(language.KeepsOrder) || isForm) && node.Returns != nil {
		p.keepOrder(body.Field("returns"), node.Returns.JSON, 0)
	}
	if action.Is(language.AlwaysFails) && node.Next == nil && !node.Broken && (node.If != nil || node.Foreach != nil) {
		p.report(codeDeadEnd, f.Key.Span, quote(f.Key.Text)+" does not always fail, and has no `next`", "say which node follows when it is skipped, or add `next: end`")
		node.Next = &Edge{Key: Name{"next", f.Key.Span}, Span: f.Key.Span, Broken: true}
	}
	if action.Is(language.AlwaysFails) && node.Fallback != nil {
		p.refuseDeadLetter(node.Fallback)
	}
	return node
}

func (p *parser) nodeKey(node *Node, f Field) {
	switch f.Key.Text {
	case "description":
		node.Description = p.description(f)
	case "tags":
		node.Tags = p.tags(f)
	case "if":
		node.If = p.expression(f)
	case "foreach":
		node.Foreach = p.expression(f)
	case "concurrency":
		node.Concurrency = p.count(f, 1)
	case "enough":
		if node.Enough = p.count(f, 1); !node.Enough.Given {
			p.lost++
		}
	case "undoes":
		node.Undoes, _ = p.words(f, "[take_lock]")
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
		if tier, ok := p.oneOf(f, language.Tiers); ok {
			node.Tier = given(tier, f.Value)
		}
	case "repair":
		node.Repair = p.boolean(f)
	default:
		node.Action = p.action(f, language.OnNode)
	}
}

// isIdle reports a key that cannot do anything beside the node's others. The action may be nil.
func (p *parser) isIdle(f Field, body *Value, action *language.Action) bool {
	key := language.Node.Key(f.Key.Text)
	switch {
	case action == nil && body.has(flagPartial): // the unknown key may be its action
		return false
	case key.Needs != "" && body.Field(key.Needs) == nil:
		p.noMeaning(f, "without "+quote(key.Needs), key.NeedsHelp)
	case action.Is(language.AlwaysFails) && slices.Contains(language.AfterSuccess, key.Name) && body.Field("if") == nil && body.Field("foreach") == nil:
		help := "remove it, or add an `if` so that the node only fails sometimes"
		if key.Name == "next" {
			help += "; `fallback` is the edge that a failure takes"
		}
		p.noMeaning(f, "on a "+quote(action.Name)+" node, which never succeeds", help)
		p.lost++
	case action != nil:
		return p.refuses(action, f)
	case key.Name == "returns":
		p.noMeaning(f, "on a node without an action, which has no result", "add an action, or remove it")
	case language.Defaults.Has(key.Name) && (key.Name == "timeout" || body.Field("expect") == nil):
		p.idlePolicy(f)
	default:
		return false
	}
	return true
}

// refuses reports a key of a node or a tool that its action has no use for.
func (p *parser) refuses(action *language.Action, f Field) bool {
	reason := action.Refusal(f.Key.Text)
	if reason != "" {
		p.noMeaning(f, reason, "remove it")
	}
	return reason != ""
}

func (p *parser) noMeaning(f Field, reason, help string) {
	p.misshapen(f.Key.Span, quote(f.Key.Text)+" has no meaning "+reason, help)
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
