package scenario

// What a mock stands for within an `llm` node: a model, or an MCP server.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// modelRequest is the node's arguments, with the model that is asked and the
// turns so far, and without what only an executor needs.
func modelRequest(a *sched.Attempt) map[string]any {
	args, _ := a.Request.Value.(map[string]any)
	request := maps.Clone(args)
	for _, key := range []string{chat.ArgProvider, chat.ArgModel, chat.ArgOffered, chat.ArgReturns, chat.ArgModelParams, chat.ArgStructured, chat.ArgForeign} {
		delete(request, key)
	}
	turns, _ := args[chat.ArgTurns].([]any)
	request["model"], request["turns"] = a.Label, append([]any{}, turns...)
	return request
}

// message is the answer as a model would send it, or nil if it is empty.
func (a *answer) message(attemptID int) any {
	message := map[string]any{"role": "assistant", "content": nil}
	if a.result != nil && strings.TrimSpace(jsonvalue.Text(a.result)) != "" {
		message["content"] = jsonvalue.Text(a.result)
	} else if len(a.toolCalls) == 0 {
		return nil
	}
	var calls []any
	for i, item := range a.toolCalls {
		call, _ := item.(map[string]any)
		arguments := "{}"
		if call["args"] != nil {
			arguments = jsonvalue.Text(call["args"])
		}
		calls = append(calls, map[string]any{
			"id": fmt.Sprintf("call_%d_%d", attemptID, i), "type": "function",
			"function": map[string]any{"name": jsonvalue.Text(call["name"]), "arguments": arguments},
		})
		message["tool_calls"] = calls
	}
	return message
}

// serverTools is what an MCP server offers: the tools that the graph picks from
// it, and those that have a mock or approvals.
func (r *run) serverTools(node, key string) []any {
	server, _ := r.suite.nodes.find(key)
	names := listedBy(server.tool)
	for _, mocks := range []map[string]*mock{r.test.mocks, r.suite.shared.mocks} {
		for _, m := range mocks {
			path := m.target.path
			if name, ok := strings.CutPrefix(path, node+"/"); ok && m.target.tool == server.tool && path != key {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	tools := []any{}
	for _, name := range slices.Compact(names) {
		tools = append(tools, map[string]any{"name": name, "description": "", "parameters": map[string]any{"type": "object"}})
	}
	return tools
}
