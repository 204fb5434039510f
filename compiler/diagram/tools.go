package diagram

import (
	"fmt"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// offeredTools names the tools that a node's model may call.
func offeredTools(n *plan.Node) []string {
	if n.Action == nil || n.Action.Kind != plan.LLM {
		return nil
	}
	tools, _ := n.Action.Args["tools"].([]any)
	if len(tools) == 0 {
		return nil
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = jsonvalue.Text(tool)
	}
	return wrap("tools: " + strings.Join(names, ", "))
}

// drawTools says on an `llm` node which of its tools end it or wait for a person, and
// draws those that are subgraphs beside it.
func (b *builder) drawTools(caller *node, tools []*plan.Tool) {
	var exits []string
	for _, tool := range tools {
		switch tool.Action.Kind {
		case plan.Exit:
			exits = append(exits, tool.Name)
		case plan.Subgraph:
			b.drawSubgraphTool(caller, tool)
		}
		switch tool.Approve {
		case "":
		case "true":
			caller.tools = append(caller.tools, wrap("◷ "+tool.Name+" needs approval")...)
		default:
			caller.tools = append(caller.tools, wrap("◷ "+tool.Name+" needs approval if "+tool.Approve)...)
		}
	}
	if exits != nil {
		caller.tools = append(caller.tools, wrap("→ exits by "+strings.Join(exits, ", "))...)
	}
}

func (b *builder) drawSubgraphTool(caller *node, tool *plan.Tool) {
	entry := b.add(&node{
		id: caller.id + "/" + tool.Name, kind: toolNode, box: caller.box, caller: caller, title: clip(tool.Name), standby: caller.standby,
		details: []string{clip("tool · graph " + b.plan.Graphs[tool.Action.Graph].Name)}, spares: []string{"a failure goes to the model"},
	})
	if tool.Concurrency > 0 {
		entry.details = append(entry.details, fmt.Sprintf("%d at once", tool.Concurrency))
	}
	if tool.Timeout > 0 {
		entry.details = append(entry.details, "timeout "+tool.Timeout.String())
	}
	b.link(caller, entry, "may call")
	b.drawSubgraph(b.plan.Graphs[tool.Action.Graph], entry)
}
