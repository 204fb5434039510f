package chat

import "strings"

// ArgInstructions stands in a request whose MCP servers have instructions for the model.
const ArgInstructions = "server_instructions"

// Instructions says whose the text is, so that a model can tell it from the graph's own words.
func Instructions(server, text string) string {
	return "\n\nThe MCP server `" + server + "` says of its tools:\n" + strings.TrimSpace(text)
}
