package language

// mcpCallArgs is `mcp` on a node. Under `tools` the same key has mcpArgs, and declares the server.
var mcpCallArgs = &Shape{
	Name: "a node's `mcp`", Example: "{server: library, tool: search, args: {query: cats}}",
	Keys: []Key{
		{Name: "server", Shape: word, Required: true, Timing: Fixed, Doc: "The entry of `tools` that is the MCP server."},
		{Name: "tool", Shape: word, Required: true, Timing: Fixed, Doc: "The name of the tool on that server."},
		{Name: "args", Shape: templates, Doc: "The tool's arguments."},
	},
	Synonyms: []Synonym{
		{Words: "name func function method", Key: "tool"},
		{Words: "tools", Key: "tool", Help: "a node calls one tool: write `tool: NAME`"},
		{Words: "arguments with params parameters input inputs", Key: "args"},
		{Words: "command url env dir headers auth shared", Key: "server", Help: "declare the server under `tools`, and name it here as `server`"},
	},
}
