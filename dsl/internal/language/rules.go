package language

import (
	"encoding/json"
	"slices"
	"strings"
)

// The keys of rules, and what a selector knows of a node.

// RulesFileName is the name of a file whose rules hold for every graph in and below its folder.
const RulesFileName = "graphc.rules.yaml"

var (
	tags = &Shape{Kind: Special, Schema: `"type": "array", "items": {"$ref": "#/$defs/tag"}, "uniqueItems": true`}

	selector = &Shape{Kind: Special, Def: "selector", Schema: `"anyOf": [
		{"description": "Names of nodes and tools, and tags.", "type": "array", "items": {"$ref": "#/$defs/tag"}, "minItems": 1, "uniqueItems": true},
		{"description": "A condition on ` + "`node`" + `.", "type": ["string", "boolean"]}]`}

	ruleList = &Shape{Kind: Special, Schema: `"type": ["array", "null"], "items": {"$ref": "#/$defs/rule"}`}
)

// Rule is an item of `rules`.
var Rule = &Shape{
	Name: "a rule", Def: "rule", Example: "{name: Payouts are approved, for: [pay], after: [approve]}",
	Keys: []Key{
		{Name: "name", Shape: word, Required: true, Doc: "What the rule promises, in a sentence. Its errors quote it."},
		{Name: "description", Shape: prose, Doc: "Why the rule exists, or whom to ask. Its errors show it."},
		{Name: "for", Shape: selector, Required: true, Doc: "The nodes and tools that the rule is about: a list of names and tags, or a condition on `node`."},
		{Name: "require", Shape: expression, Doc: "A condition on `node` that each of them must meet."},
		{Name: "after", Shape: selector, Doc: "Whenever one of them acts, such a node has succeeded before it."},
		{Name: "only_if", Shape: expression, Doc: "Whenever one of them acts, this condition on `inputs` and `state` holds."},
		{Name: "then", Shape: selector, Doc: "Whenever one of them succeeds, such a node starts later, whatever else fails."},
		{Name: "never_reads", Shape: selector, Doc: "No value from the result of such a node reaches their arguments."},
	},
	Choices: []Choice{{
		Keys: []string{"require", "after", "only_if", "then", "never_reads"}, Required: true, Several: true,
		Help: "say what must hold for the nodes that `for` selects, such as `after: [approve]`",
	}},
	Synonyms: []Synonym{
		{Words: "title id message", Key: "name"},
		{Words: "reason why help", Key: "description"},
		{Words: "select selector match nodes node target targets appliesto given where on", Key: "for"},
		{Words: "requires must assert ensure check expect", Key: "require"},
		{Words: "needs dependson precededby", Key: "after"},
		{Words: "if when condition guard", Key: "only_if"},
		{Words: "followedby eventually finally next", Key: "then"},
		{Words: "neverread notfrom neveruses taint", Key: "never_reads"},
		{Words: "before", Help: "write `then` for a node that must follow, or `after` for one that must come first"},
		{Words: "severity level", Help: "a broken rule is always an error"},
		{Words: "except exclude unless ignore", Help: "leave nodes out with a condition: `for: node.action == \"exec\" and \"trusted\" not in node.tags`"},
	},
}

// RulesFile is a whole `graphc.rules.yaml`.
var RulesFile = &Shape{
	Name: "a rules file", Def: "rulesFile", Schema: Graph.Schema, Example: "{rules: [" + Rule.Example + "]}",
	Keys: []Key{
		{Name: "description", Shape: prose, Doc: "What these rules are for."},
		{Name: "rules", Shape: ruleList, Required: true, Doc: "What the compiler must prove of every graph in and below this folder."},
	},
	Synonyms: []Synonym{
		{Words: "policies policy checks invariants", Key: "rules"},
		{Words: "include import imports extends", Help: "the rules files of the folders above hold here too, and need not be named"},
	},
}

// RuleNode has the fields of `node` in a selector's condition and in `require`.
// Each is published with its type, which is where the checks and the language server read it.
var RuleNode = &Shape{
	Name: "`node`", Def: "ruleNode",
	Keys: []Key{
		{Name: "name", Shape: special(`"type": "string"`), Required: true, Doc: "The name of the node or tool."},
		{Name: "graph", Shape: special(`"type": "string"`), Required: true, Doc: "The `name` of the graph that it stands in."},
		{Name: "tags", Shape: special(`"type": "array", "items": {"type": "string"}`), Required: true, Doc: "Its tags. An `mcp` node has those of its server too."},
		{Name: "action", Shape: wordOrNil(actionNames(OnNode | OnTool)), Required: true, Doc: "The key of its action, or nil without one."},
		{Name: "service", Shape: special(`"type": ["string", "null"]`), Required: true, Doc: "The `service` of an `http` action, or nil."},
		{Name: "method", Shape: wordOrNil(Methods.Words), Required: true, Doc: "The method of an `http` action, in capitals, or nil."},
		{Name: "timeout", Shape: special(`"type": ["number", "null"]`), Required: true, Doc: "The limit on one attempt, in seconds. Nil if there is none, and 0 for what needs none."},
		{Name: "attempts", Shape: special(`"type": "integer"`), Required: true, Doc: "The most attempts that it makes, the first included, times those of the `graph` nodes around it."},
		{Name: "tier", Shape: Tiers, Required: true, Doc: "`core` or `supplementary`."},
		{Name: "has_fallback", Shape: boolean, Required: true, Doc: "Whether it has a `fallback` that can lead elsewhere than to `fail`."},
		{Name: "approve", Shape: boolean, Required: true, Doc: "Whether it is a tool whose calls wait for a person."},
		{Name: "idempotent", Shape: boolean, Required: true, Doc: "Whether its arguments use `node.key`, and no retry of a `graph` node around it can change that key."},
	},
}

// RuleNodeSchema is the JSON Schema of [RuleNode].
func RuleNodeSchema() map[string]any {
	text, _ := json.Marshal(new(writer).mapping(RuleNode)) // it holds only JSON values
	return parse(string(text[1 : len(text)-1]))
}

func wordOrNil(words []string) *Shape {
	return special(`"enum": ["` + strings.Join(slices.Compact(slices.Clone(words)), `", "`) + `", null]`)
}
