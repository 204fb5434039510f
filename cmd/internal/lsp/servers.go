package lsp

// Completion in an `mcp` node.

import (
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

func (m *menu) offerServers(g *dsl.Graph) {
	for _, tool := range g.Tools {
		if tool.Action != nil && tool.Action.Kind.Text == string(plan.MCP) {
			m.offer(kindModule, tool.Name.Text, "", tool.Description, "")
		}
	}
}

// offerServerTools offers those that the node's server lists. An editor starts no server to ask it.
func (m *menu) offerServerTools(g *dsl.Graph, node string) {
	i := slices.IndexFunc(g.Nodes, func(n *dsl.Node) bool { return n.Name.Text == node && n.Action != nil })
	if i < 0 {
		return
	}
	server := g.Nodes[i].Action.Args.Field("server").JSON()
	for _, tool := range g.Tools {
		if tool.Action == nil || server != tool.Name.Text {
			continue
		}
		listed, _ := tool.Action.Args.Field("tools").JSON().([]any)
		for _, item := range listed {
			if name, ok := item.(string); ok {
				m.offer(kindFunction, name, "", "", "")
			}
		}
	}
}
