package plan

import (
	"fmt"
	"maps"
	"slices"
)

// place says where an action stands.
type place uint8

const (
	onNode place = 1 << iota
	onTool
	onProvider
	onService
)

// These stand for the entries of `providers` and `services`, which have arguments as an action does.
const (
	provider ActionKind = "provider"
	service  ActionKind = "service"
)

// vocabulary is what one format adds to what a plan may say of an action.
type vocabulary struct {
	kind     ActionKind
	places   place
	required string // the argument that a run cannot do without, if there is one
	optional []string
}

// firstVocabulary is that of the first format, and never changes: additions go
// under `features`. A test in dsl/internal/language holds the two to the table of actions.
var firstVocabulary = []vocabulary{
	{HTTP, onNode | onTool, "url", []string{"method", "query", "headers", "json", "form", "body", "ok"}},
	{Exec, onNode | onTool, "command", []string{"env", "stdin", "dir"}},
	{LLM, onNode, "model", []string{"fallback_models", "system", "prompt", "messages", "attachments", "tools", "max_turns", "params", "stream"}},
	{Call, onNode | onTool, "func", []string{"with"}},
	{Subgraph, onNode, "", []string{"file", "inputs"}},
	{Interrupt, onNode, "", []string{"message", "data"}},
	{Wait, onNode, "duration", nil},
	{Fail, onNode, "message", nil},
	{MCP, onTool, "", []string{"command", "env", "dir", "url", "headers", "tools"}},
	{provider, onProvider, "base_url", []string{"api_key"}},
}

// vocabularyOf joins what all formats say of an action.
func vocabularyOf(kind ActionKind) vocabulary {
	all := vocabulary{kind: kind}
	join := func(v vocabulary) {
		if v.kind != kind {
			return
		}
		all.places |= v.places
		all.optional = append(all.optional, v.optional...)
		if v.required != "" {
			all.required = v.required
		}
	}
	for _, v := range firstVocabulary {
		join(v)
	}
	for _, f := range features {
		join(f.adds)
	}
	return all
}

// verifyVocabulary refuses an unknown argument, since to skip one would run
// another graph than was meant.
func (a *Action) verifyVocabulary(at place) error {
	known := vocabularyOf(a.Kind)
	if known.places&at == 0 {
		return fmt.Errorf("unknown action %q", a.Kind)
	}
	if _, given := a.Args[known.required]; known.required != "" && !given {
		return fmt.Errorf("it has no %q", known.required)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Args)) {
		if (name == "" || name != known.required) && !slices.Contains(known.optional, name) {
			return fmt.Errorf("unknown argument %q of %q", name, a.Kind)
		}
	}
	return nil
}
