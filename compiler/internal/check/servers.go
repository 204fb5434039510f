package check

// An `mcp` node calls one tool of a server that stands under `tools`.

import (
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// serverOf gives the server that a node's action names. The action may be nil.
func serverOf(action *dsl.Action) (dsl.Name, bool) {
	if !isMCP(action) {
		return dsl.Name{}, false
	}
	value := action.Args.Field("server")
	text, ok := constantText(value)
	if !ok {
		return dsl.Name{}, false
	}
	return dsl.Name{Text: text, Span: value.Span}, true
}

func isMCP(action *dsl.Action) bool { return action != nil && action.Kind.Text == string(plan.MCP) }

// placeOf is that of a tool's templates. A shared server serves every run, as a service does.
func placeOf(tool *dsl.Tool) place {
	if isMCP(tool.Action) {
		if shared := tool.Action.Args.Field("shared"); shared != nil && shared.Scalar == true {
			return inService
		}
	}
	return inTool
}

// checkServerCall holds a node to its server, once that is known to be declared.
func (p *pass) checkServerCall(n *node) {
	name, _ := serverOf(n.Action)
	id, declared := p.tools.ids[name.Text]
	if !declared || p.tree.Tools[id].Action == nil {
		return
	}
	server := p.tree.Tools[id].Action
	if !isMCP(server) {
		p.report(name.Span, "the tool `%s` is no MCP server", name.Text).
			help("only a model can call it: to do the same here, give this node its own `%s`", server.Kind.Text)
		return
	}
	var listed []string
	for _, item := range items(server.Args.Field("tools")) {
		text, _ := constantText(item)
		listed = append(listed, text)
	}
	value := n.argument(plan.MCP, "tool")
	if tool, ok := constantText(value); ok && tool != "" && listed != nil && !slices.Contains(listed, tool) {
		meant, _ := diag.Suggest(tool, listed)
		p.report(value.Span, "`%s` is not among the `tools` of the server `%s`", tool, name.Text).
			help("add it to that list").suggest(value.Span, tool, meant)
	}
}

// checkServerPolicies reports the keys of a server's entry that look as if they held for a node's call.
func (p *pass) checkServerPolicies(n *node) {
	if n == nil || len(n.tools) == 0 || !isMCP(n.tools[0].Action) {
		return
	}
	server := n.tools[0]
	name, _ := serverOf(n.Action)
	if server.Approve != nil {
		p.report(name.Span, "`approve` of `%s` holds only for a model's calls, so `%s` asks nobody", name.Text, n.name()).
			help("put an `interrupt` node before it, and give it an entry under `tools` that has no `approve`")
		return
	}
	offers := func(other *node) bool { return other.kind == plan.LLM && slices.Contains(other.tools, server) }
	if (server.Timeout.Given || server.Concurrency.Given) && !isIncluded(server.Name) && !slices.ContainsFunc(p.nodes, offers) {
		p.report(name.Span, "`timeout` and `concurrency` of `%s` hold only for a model's calls, and no model has it", name.Text).
			help("set them on this node")
	}
}
