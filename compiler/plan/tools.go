package plan

import "slices"

// ToolsOf returns the tools that an `llm` node offers to its model, in the node's order.
func (g *Graph) ToolsOf(n *Node) (tools []*Tool) {
	if n.Action == nil || n.Action.Kind != LLM {
		return nil
	}
	names, _ := n.Action.Args["tools"].([]any)
	for _, name := range names {
		if i := slices.IndexFunc(g.Tools, func(tool Tool) bool { return tool.Name == name }); i >= 0 {
			tools = append(tools, &g.Tools[i])
		}
	}
	return tools
}

// splicesMessages holds for a `prompt` beside `messages`, and for a list that is written out among them.
func splicesMessages(a Action, _ place) bool {
	_, hasPrompt := a.Args["prompt"]
	messages, hasMessages := a.Args["messages"]
	items, _ := messages.([]any)
	isList := func(item any) bool { _, ok := item.([]any); return ok }
	return a.Kind == LLM && (hasPrompt && hasMessages || slices.ContainsFunc(items, isList))
}
