package chat

import (
	"maps"
	"slices"
	"strings"
)

// ArgInstructions stands in a request whose MCP servers have instructions for the model.
const ArgInstructions = "server_instructions"

// Instructions says whose the text is, so that a model can tell it from the graph's own words.
func Instructions(server, text string) string {
	return "\n\nThe MCP server `" + server + "` says of its tools:\n" + strings.TrimSpace(text)
}

// withInstructions adds them to the first system message, since many chat templates refuse a second one.
func withInstructions(messages []any, args object) []any {
	text, _ := args[ArgInstructions].(string)
	if text == "" {
		return messages
	}
	first, _ := messages[0].(object)
	if first["role"] != "system" && first["role"] != "developer" {
		return slices.Concat([]any{object{"role": "system", "content": strings.TrimSpace(text)}}, messages)
	}
	first = maps.Clone(first)
	if parts, isList := first["content"].([]any); isList {
		first["content"] = append(slices.Clip(parts), object{"type": "text", "text": strings.TrimSpace(text)})
	} else {
		own, _ := first["content"].(string)
		first["content"] = strings.TrimSpace(own + text)
	}
	return slices.Concat([]any{first}, messages[1:])
}
