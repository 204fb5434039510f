package check

// A call of an exit tool ends an `llm` node, which then has `meta.exit` and `meta.args`.

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

func (n *node) exits() []*dsl.Tool { return values.Exits(n.tools) }

// mayHideTools reports whether a mistake leaves it open which tools the node has, or what they do.
func (n *node) mayHideTools() bool {
	named := n.argument(plan.LLM, "tools")
	return n.Broken || named != nil && (named.Kind == dsl.BrokenValue || len(named.Items) > len(n.tools)) ||
		slices.ContainsFunc(n.tools, func(tool *dsl.Tool) bool { return tool.Action == nil || tool.Broken })
}

func (p *pass) metaType(n *node) *expression.Type {
	if n.Broken || n.meta != nil {
		return n.meta
	}
	n.meta = p.typesOf(n.spec).meta
	exits := n.exits()
	if len(exits) == 0 && !n.mayHideTools() {
		return n.meta
	}
	meta := fieldsOf(n.meta)
	meta["exit"], meta["args"] = nil, nil
	if !n.mayHideTools() {
		var args []*expression.Type
		for _, tool := range exits {
			if tool.Parameters == nil {
				args = append(args, expression.ObjectOf(nil))
			} else {
				args = append(args, p.declaredType(tool.Parameters.JSON))
			}
		}
		meta["exit"] = expression.Nullable(expression.OneOf(toolNames(exits)))
		meta["args"] = expression.Nullable(expression.ArrayLiteral(args).Element()) // any one of them
	}
	n.meta = expression.ObjectOf(meta)
	return n.meta
}

func toolNames(tools []*dsl.Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name.Text
	}
	return names
}

func (p *pass) checkExitAndReturns(n *node) {
	if exits := n.exits(); len(exits) > 0 && n.Returns != nil {
		p.report(n.Returns.Span, "`%s` cannot have `returns`: when `%s` ends it, `result` is only the text that came with the call", n.name(), exits[0].Name.Text).
			note(exits[0].Action.Kind.Span, "`%s` is an exit tool", exits[0].Name.Text).
			help("make the schema the `parameters` of one more exit tool, and read the answer from `meta.args`")
	}
}

// checkExitIsRead reports a choice between exits that decides nothing. A single exit may
// just be the model's way to say that it is done, unless it hands over arguments.
func (p *pass) checkExitIsRead(n *node) {
	exits := n.exits()
	isRead := slices.ContainsFunc(n.sites, func(s *Site) bool {
		return s.readsField("meta", "exit") || s.readsField("meta", "args") || s.readsField("meta", "messages") || s.readsName("args") || len(s.problems) > 0
	})
	if isRead || len(exits) == 0 || p.flawed || n.Returns != nil {
		return
	}
	at := n.argument(plan.LLM, "tools").Span
	switch first := exits[0]; {
	case len(exits) > 1:
		p.report(at, "nothing reads `meta.exit`, so the run goes on in the same way after %s", quoted(toolNames(exits))).
			help("test it in `next`, as in `[{when: meta.exit == \"%s\", to: ...}, {else: end}]`, or keep it with `set`", first.Name.Text)
	case first.Parameters != nil && first.Parameters.JSON["properties"] != nil:
		p.report(at, "nothing reads `meta.args`, so what the model gives to `%s` is lost", first.Name.Text).help("keep it with `set`, or remove the tool's `parameters`")
	}
}
