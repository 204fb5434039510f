// Package chat knows the shapes of the OpenAI-compatible chat API. It does no
// I/O, so the scheduler and the executor can both use it.
package chat

import (
	"fmt"
	"maps"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

type object = map[string]any

// A model's request is the arguments of its node, with these beside them.
const (
	ArgProvider = "provider"    // its settings, such as `base_url`
	ArgModel    = "model_index" // into [Models]
	ArgTurns    = "turns"       // what the model and its tools have added so far
	ArgOffered  = "offered"     // tools, as the API describes them
	ArgReturns  = "returns"     // the schema of the answer

	// These are left out where they say nothing.
	ArgModelParams = "model_params" // the `params` of the model that is asked
	ArgStructured  = "structured"   // its way to be asked for `returns`
	ArgForeign     = "foreign"      // the indexes of the turns in which another model called tools
	ArgLastTurn    = "answer_now"   // true if the model must answer with what it has
)

// Model is one of a node's models.
type Model struct{ Provider, Name string }

func (m Model) String() string { return m.Provider + "/" + m.Name }

// Models lists `model` and then `fallback_models`.
func Models(args object) ([]Model, error) {
	fallbacks, err := list(args, "fallback_models")
	if err != nil {
		return nil, err
	}
	var models []Model
	for _, value := range append([]any{args["model"]}, fallbacks...) {
		text, _ := value.(string)
		provider, name, _ := strings.Cut(text, "/")
		if provider == "" || name == "" {
			return nil, fmt.Errorf("a model is named `provider/name`, and not %.80q", jsonvalue.Text(value))
		}
		models = append(models, Model{provider, name})
	}
	return models, nil
}

func list(args object, key string) ([]any, error) {
	items, ok := args[key].([]any)
	if !ok && args[key] != nil {
		return nil, fmt.Errorf("`%s` is %s, not an array", key, jsonvalue.Describe(args[key]))
	}
	return items, nil
}

// ToolCall is a model's wish to call a tool. Arguments is JSON text, if the model got it right.
type ToolCall struct{ ID, Name, Arguments string }

// ToolCalls reads those of an assistant's message.
func ToolCalls(message any) []ToolCall {
	fields, _ := message.(object)
	items, _ := fields["tool_calls"].([]any)
	calls := make([]ToolCall, len(items))
	for i, item := range items {
		call, _ := item.(object)
		function, _ := call["function"].(object)
		calls[i].ID, _ = call["id"].(string)
		calls[i].Name, _ = function["name"].(string)
		calls[i].Arguments, _ = function["arguments"].(string)
	}
	return calls
}

// Offer describes a tool to a model.
func Offer(name, description string, parameters object) object {
	schema := object{"type": "object", "properties": object{}} // some endpoints insist on both
	maps.Copy(schema, parameters)
	function := object{"name": name, "parameters": schema}
	if description != "" {
		function["description"] = description
	}
	return object{"type": "function", "function": function}
}

// ToolName makes a name fit the API: up to 64 letters, digits, `_` and `-`.
func ToolName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || (r >= '0' && r <= '9') || (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z') {
			return r
		}
		return '_'
	}, name)
	return name[:min(len(name), 64)]
}

// ToolResult is the message that answers a call.
func ToolResult(call ToolCall, result any) object {
	return object{"role": "tool", "tool_call_id": call.ID, "content": jsonvalue.Text(result)}
}
