package language

import "slices"

// Trait is something that an action is or does, which other parts of graphc act on.
type Trait uint16

const (
	// OnNode and OnTool say where the action may stand.
	OnNode Trait = 1 << iota
	OnTool
	// ReachesOut says that it makes attempts on the outside world. Such an action
	// takes `defaults`, may read secrets, and needs a mock in a scenario.
	ReachesOut
	// Retries says that it is retried unless its node says otherwise.
	Retries
	// Waits says that it lets time pass, or waits for a person.
	Waits
	// AlwaysFails says that it never succeeds.
	AlwaysFails
	// HasParts says that its models, tools or nodes may fail and be recorded while it succeeds.
	HasParts
	// KeepsOrder says that the order of the properties under `returns` matters to it.
	KeepsOrder
)

// Action is an entry of the table of actions.
type Action struct {
	Name   string
	Doc    string
	Traits Trait
	Args   *Shape
	// ScalarArg is the name that a plan gives to Args, when that is no mapping.
	ScalarArg string
	// Refuses has the keys of a node or a tool that can do nothing beside it.
	Refuses []Refusal
	// Failures has the codes that its attempts can fail with, the usual one first.
	Failures []string
	// Result is the schema of `result` without `returns`, as JSON; "" for any.
	Result string
	// Meta has the schemas of the fields that it adds to `meta`, as a JSON object.
	Meta string
}

// Refusal says why some keys have no meaning beside an action.
type Refusal struct {
	Keys   []string
	Reason string // completes "`KEY` has no meaning ..."
}

// Is reports whether the action has a trait. A nil action has none.
func (a *Action) Is(trait Trait) bool { return a != nil && a.Traits&trait != 0 }

// Refusal returns why a key has no meaning beside the action, or "".
func (a *Action) Refusal(key string) string {
	for _, refusal := range a.Refuses {
		if slices.Contains(refusal.Keys, key) {
			return refusal.Reason
		}
	}
	return ""
}

// ActionNamed returns the first entry of [Actions] with that name, or nil.
func ActionNamed(name string) *Action { return ActionAt(OnNode|OnTool, name) }

// ActionAt returns the entry of [Actions] that a key means on a node or on a tool, or nil.
func ActionAt(place Trait, name string) *Action {
	for _, action := range Actions {
		if action.Name == name && action.Is(place) {
			return action
		}
	}
	return nil
}

// ArgumentsWith returns the arguments of the entry with that name that has the key, or nil.
func ArgumentsWith(name, key string) *Shape {
	for _, action := range Actions {
		if action.Name == name && action.Args.Has(key) {
			return action.Args
		}
	}
	return nil
}

// Actions is the table of actions. A name that means one thing on a node and
// another on a tool stands twice, the node's first, and the two share no argument.
var Actions = []*Action{
	{
		Name: "http", Doc: "Make an HTTP request. `result` is the body, parsed if it is JSON.",
		Traits: OnNode | OnTool | ReachesOut, Args: httpArgs,
		Failures: []string{"http", "timeout", "connection", "bad_result", "circuit_open"},
		Meta:     `{"status": {"type": "integer"}, "url": {"type": "string"}, "headers": {"type": "object", "additionalProperties": {"type": ["string", "null"]}}}`,
	},
	{
		Name: "exec", Doc: "Run a program. `result` is its standard output.",
		Traits: OnNode | OnTool | ReachesOut, Args: execArgs,
		Failures: []string{"exit", "timeout", "bad_result", "circuit_open"},
		Result:   `{"type": "string"}`, Meta: `{"stderr": {"type": "string"}, "status": {"type": "integer"}}`,
	},
	{
		Name: "llm", Doc: "Ask a model. `result` is its text, or the structured answer under `returns`.",
		Traits: OnNode | ReachesOut | Retries | HasParts | KeepsOrder, Args: llmArgs,
		Failures: []string{"http", "timeout", "connection", "bad_result", "model", "unsupported_media", "circuit_open", "failed", "exit", "budget"},
		Result:   `{"type": "string"}`,
		Meta: `{"model": {"type": "string"}, "messages": {"type": "array"}, "cut_short": {"type": "boolean"}, "usage": {"type": "object",
			"properties": {"prompt_tokens": {"type": "integer"}, "completion_tokens": {"type": "integer"}, "total_tokens": {"type": "integer"}},
			"required": ["prompt_tokens", "completion_tokens", "total_tokens"]}}`,
	},
	{
		Name: "call", Doc: "Call a Go function that the embedding program has registered.",
		Traits: OnNode | OnTool | ReachesOut, Args: callArgs,
		Failures: []string{"failed", "timeout", "connection", "http", "exit", "bad_result", "model", "circuit_open"},
	},
	{
		Name: "graph", Doc: "Run another graph. `result` is its outputs.",
		Traits: OnNode | OnTool | HasParts, Args: subgraphArgs,
		Failures: []string{"subgraph", "timeout"},
	},
	{
		Name: "interrupt", Doc: "Pause for an answer, which becomes `result`.",
		Traits: OnNode | Waits, Args: interruptArgs,
		Failures: []string{"timeout"},
		Refuses:  []Refusal{{[]string{"breaker"}, "on an `interrupt` node, which calls no service"}},
	},
	{
		Name: "wait", Doc: "Wait for a duration, or until a date.",
		Traits: OnNode | Waits, Args: &Shape{Kind: Moment}, ScalarArg: "duration",
		Refuses: []Refusal{{[]string{"timeout", "retry", "breaker", "returns"}, "on a `wait` node, which has no attempts and no result"}},
		Result:  `{"type": "null"}`,
	},
	{
		Name: "fail", Doc: "Fail with this message.",
		Traits: OnNode | AlwaysFails, ScalarArg: "message",
		Failures: []string{"failed"},
		Args:     &Shape{Kind: Text, Name: "a message", Help: "say why the node fails: `fail: a core source is missing`"},
		Refuses:  []Refusal{{[]string{"timeout", "retry", "breaker", "returns", "expect"}, "on a `fail` node, which fails at once and has no result"}},
	},
	{
		Name: "mcp", Doc: "Call one tool of an MCP server. `result` is its structured content, or else its text.",
		Traits: OnNode | ReachesOut, Args: mcpCallArgs,
		Failures: []string{"failed", "timeout", "connection", "http", "bad_result", "circuit_open"},
	},
	{
		Name: "mcp", Doc: "An MCP server, whose tools a model or an `mcp` node may call.",
		Traits: OnTool | ReachesOut, Args: mcpArgs,
		Refuses: []Refusal{{[]string{"parameters"}, "beside `mcp`, since the server describes its own tools"}},
	},
	{
		Name: "result", Doc: "Reply to the model with this value, and do nothing else.",
		Traits: OnTool, Args: &Shape{Kind: Template, Schema: `"not": {"type": "null"}`},
		Refuses: []Refusal{{[]string{"timeout", "concurrency"}, "beside `result`, which replies at once"}},
	},
	{
		Name: "exit", Doc: "`true`: a call ends the node. `meta.exit` has the tool's name, and `meta.args` its arguments.",
		Traits: OnTool, Args: &Shape{Kind: True, Help: "a tool that does not end the node needs another action, such as `result`"},
		Refuses: []Refusal{{[]string{"timeout", "concurrency"}, "beside `exit`, which ends the node and runs nothing"}},
	},
}

// actionKeys gives the actions that may stand in a place as keys of its mapping.
func actionKeys(place Trait) []Key {
	var keys []Key
	for _, action := range Actions {
		if action.Is(place) {
			keys = append(keys, Key{Name: action.Name, Doc: action.Doc, Shape: action.Args})
		}
	}
	return keys
}

func actionNames(place Trait) []string { return (&Shape{Keys: actionKeys(place)}).Names() }
