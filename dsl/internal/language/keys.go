package language

import (
	"slices"
	"strings"
)

// The keys of a graph and its parts, and what other tools call them.

// EdgesHelp is for edges that are written in another tool's way.
const EdgesHelp = "edges point forwards from a node: give each node a `next`, and name the first under `start`. A node waits for all that lead to it"

const retriesHelp = "write `retry: {max_attempts: 4}`; the first try counts as an attempt"

// section is a top-level mapping of the user's own names, of which some may be reserved.
func section(each *Shape, mayBeEmpty bool, reserved ...string) *Shape {
	names := `"propertyNames": {"$ref": "#/$defs/name"}`
	if reserved != nil {
		names = `"propertyNames": {"$ref": "#/$defs/name", "not": {"enum": ["` + strings.Join(reserved, `", "`) + `"]}}`
	}
	return &Shape{Kind: Special, Each: each, MayBeEmpty: mayBeEmpty, Schema: names}
}

// Graph is a whole file.
var Graph = &Shape{
	Name: "a graph",
	Keys: []Key{
		{
			Name: "name", Required: true, Doc: "The graph's name, used in file names and URLs.",
			Shape: special(`"type": "string", "pattern": "^[A-Za-z0-9_][-A-Za-z0-9_]*$", "maxLength": 128`),
		},
		{Name: "description", Shape: prose, Doc: "What the graph does."},
		{Name: "version", Shape: special(`"const": 1`), Doc: "The version of the language."},
		{
			Name: "include", Doc: "Shared files, relative to this one, whose `env`, `secrets`, `defaults`, `schemas`, `services`, `providers` and `tools` this graph can use.",
			Shape: special(`"type": ["array", "null"], "items": {"$ref": "#/$defs/fixedText", "pattern": "^[^/:][^:]*$"}, "uniqueItems": true`),
		},
		{
			Name: "env", Doc: "Settings that are read from the environment when a run starts, as `env.NAME`. One is required unless it has a `default`.",
			Shape: &Shape{Kind: Special, Each: valueSchema, MayBeEmpty: true, Schema: `"propertyNames": {"$ref": "#/$defs/name", "not": {"pattern": "^GRAPHC_"}}`},
		},
		{
			Name: "schemas", Doc: "Schemas whose names, which start with a capital, stand wherever a type can.",
			Shape: &Shape{Kind: Special, Each: valueSchema, MayBeEmpty: true, Schema: `"propertyNames": {"pattern": "^[A-Z][A-Za-z0-9_]*$"}`},
		},
		{Name: "services", Shape: section(Service, true), Doc: "The HTTP services that nodes and tools call, with their credentials and limits."},
		{Name: "inputs", Shape: section(valueSchema, true), Doc: "What a run is given. An input is required unless it has a `default`."},
		{Name: "state", Shape: section(defined("stateKey"), true, "failures", "dead_letters"), Doc: "The keys that nodes write."},
		{
			Name: "secrets", Doc: "The environment variables that actions may read as `secrets.NAME`.",
			Shape: special(`"type": ["array", "null"], "items": {"$ref": "#/$defs/name"}, "uniqueItems": true`),
		},
		{Name: "defaults", Shape: Defaults, Doc: "Settings for every `http`, `exec`, `llm`, `mcp` and `call` node. A node's own fields win."},
		{Name: "limits", Shape: Limits, Doc: "Bounds on a run."},
		{Name: "providers", Shape: section(Provider, true), Doc: "The endpoints that `llm` nodes use."},
		{Name: "tools", Shape: section(Tool, true), Doc: "What a model may call, and the MCP servers that nodes call."},
		{Name: "thread", Shape: Thread, Doc: "State keys that one run hands on to the next run with the same `id`."},
		{Name: "start", Shape: defined("edge"), Required: true, Doc: "The edge that a run begins with."},
		{Name: "finally", Shape: defined("edge"), Doc: "The edge taken once the rest of the run has ended, however it ended. Its nodes read `run.status` and `run.error`."},
		{Name: "nodes", Shape: section(Node, false, "end", "fail", "dead_letter"), Required: true, Doc: "The steps of the graph, by name."},
		{Name: "outputs", Shape: section(template, true), Doc: "What a run gives back. Without it, the state keys that are set."},
		{Name: "rules", Shape: ruleList, Doc: "What the compiler must prove of this graph, its subgraphs and its tools."},
	},
	Synonyms: []Synonym{
		{Words: "entry entrypoint startat begin initial", Key: "start"},
		{Words: "steps jobs tasks states stages", Key: "nodes"},
		{Words: "params parameters args", Key: "inputs"},
		{Words: "vars variables channels", Key: "state"},
		{Words: "title id", Key: "name"},
		{Words: "edges conditionaledges transitions connections", Help: EdgesHelp},
		{Words: "onexit always cleanup ensure teardown defer post", Key: "finally"},
		{Words: "onerror onfailure catch errorhandler", Key: "finally", Help: "write `finally: [{when: run.status == \"failed\", to: NODE}, {else: end}]`"},
		{Words: "threadid sessionid session checkpointer memory", Key: "thread", Help: "write `thread: " + threadExample + "`"},
		{Words: "policies invariants", Key: "rules"},
		{Words: "recursionlimit", Help: "write `limits: {max_steps: 50}`"},
		{Words: "environment config settings", Key: "env"},
		{Words: "import imports includes extends", Key: "include"},
		{Words: "types definitions defs $defs", Key: "schemas"},
		{Words: "$schema", Help: "point an editor at the schema with a comment: `# yaml-language-server: $schema=FILE`"},
	},
	Schema: `"patternProperties": {"^x-": {"description": "Ignored: a place for YAML anchors."}}`,
}

const threadExample = `{id: "${{ inputs.chat }}", keys: [messages]}`

// Thread is the `thread` section.
var Thread = &Shape{
	Name: "`thread`", Example: threadExample,
	Keys: []Key{
		{
			Name: "id", Required: true, Doc: "Which thread a run belongs to: fixed text, or a template that reads `inputs` and `env`.",
			Shape: special(`"type": ["string", "integer"], "minLength": 1`),
		},
		{Name: "keys", Shape: &Shape{Kind: Words, Schema: `"minItems": 1`}, Required: true, Doc: "The state keys that the thread carries."},
	},
	Synonyms: []Synonym{{Words: "threadid sessionid name", Key: "id"}, {Words: "state carry keep persist channels", Key: "keys"}},
}

// SharedFile is a file that graphs include.
var SharedFile = func() *Shape {
	shared := &Shape{Name: "a shared file"}
	for _, name := range [...]string{"description", "include", "env", "secrets", "defaults", "schemas", "services", "providers", "tools"} {
		shared.Keys = append(shared.Keys, *Graph.Key(name))
	}
	return shared
}()

// Node is an entry of `nodes`.
var Node = &Shape{
	Name: "a node", Def: "node", Example: "{next: end}", MayBeEmpty: true,
	Keys: slices.Concat(actionKeys(OnNode), []Key{
		{Name: "if", Shape: expression, Doc: "When false, the action and `set` are skipped and the node follows `next`."},
		{Name: "foreach", Shape: expression, Doc: "A list. The action runs once for each `item`."},
		{
			Name: "concurrency", Shape: fromOne, Doc: "Items at once. 8 by default.",
			Needs: "foreach", NeedsHelp: "remove it; `limits.concurrency` bounds the whole run",
		},
		{
			Name: "enough", Shape: fromOne, Doc: "The node succeeds as soon as this many items have. The others are cancelled.",
			Needs: "foreach", NeedsHelp: "list what is to be tried under `foreach`, or remove it",
		},
	}, Defaults.Keys, []Key{
		{Name: "returns", Shape: valueSchema, Doc: "The schema of `result`. A result that breaks it is the failure `bad_result`."},
		{Name: "expect", Shape: expression, Doc: "A condition on `result`. When false, the attempt fails with `bad_result`."},
		{Name: "set", Shape: &Shape{Kind: Entries, Each: template, MayBeEmpty: true}, Doc: "State keys to write, all or none."},
		{Name: "reset", Shape: &Shape{Kind: Words}, Doc: "State keys to put back to their starting value before `set`."},
		{Name: "next", Shape: defined("edge"), Doc: "The edge taken on success."},
		{Name: "fallback", Shape: defined("fallback"), Doc: "The edge taken when the node fails after its retries. Without one the run fails."},
		{Name: "tier", Shape: Tiers, Doc: "Whether a gap left by this source must be acted on. `supplementary` by default."},
		{Name: "repair", Shape: boolean, Doc: "`false` keeps `graphc repair` from trying this source again."},
		{Name: "undoes", Shape: &Shape{Kind: Words}, Doc: "On a node of `finally`: the nodes whose work it takes back. A resume or a repair runs them anew."},
		{Name: "tags", Shape: tags, Doc: "Words by which rules select the node."},
		{Name: "description", Shape: prose, Doc: "Shown in diagrams and hovers."},
	}),
	Choices: []Choice{{Keys: actionNames(OnNode), Help: "a node has one action: split this one in two, joined by `next`"}},
	Synonyms: []Synonym{
		{Words: "onerror onfailure onfail catch except rescue errorhandler", Key: "fallback"},
		{Words: "then goto to onsuccess", Key: "next"},
		{Words: "edges transitions routes", Key: "next", Help: "write `next`: a node, a list of nodes, or a list of `when` and `to`"},
		{Words: "dependson needs after requires upstream dependencies", Help: EdgesHelp},
		{Words: "end terminal", Key: "next", Help: "write `next: end`"},
		{Words: "continueonerror ignoreerrors allowfailure", Key: "fallback", Help: "write `fallback: dead_letter`, which records the gap and carries on"},
		{Words: "retries maxretries attempts maxattempts", Key: "retry", Help: retriesHelp},
		{Words: "retrypolicy", Key: "retry"},
		{Words: "circuitbreaker", Key: "breaker"},
		{Words: "timeoutseconds timeoutminutes timeoutms", Key: "timeout", Help: "write `timeout` with a unit, such as `timeout: 30s`"},
		{Words: "when condition", Key: "if"},
		{Words: "loop each map withitems items", Key: "foreach"},
		{Words: "race first any firstcompleted", Key: "enough", Help: "write `enough: 1` beside a `foreach` over what is to be raced"},
		{Words: "quorum minsuccess minsuccesses atleast", Key: "enough"},
		{Words: "undo compensates reverts releases", Key: "undoes"},
		{Words: "finally onexit always cleanup ensure compensate rollback", Help: "`finally` is a key of the graph, beside `start`: it leads to the nodes that clean up"},
		{Words: "labels", Key: "tags"},
		{Words: "sleep", Key: "wait"},
		{Words: "subgraph", Key: "graph"},
		{Words: "assign writes update output outputs", Key: "set"},
		{Words: "assert", Key: "expect"},
		{Words: "run shell script", Key: "exec", Help: "write `exec: {command: [program, argument]}`"},
		{Words: "type action uses kind", Help: "the action is a key of its own: " + Join(actionNames(OnNode), "or")},
		{Words: "name id", Help: "a node's name is its key under `nodes`; `description` takes a longer label"},
		{Words: "choose among else", Key: "next", Help: "it belongs under `next`"},
	},
}

// AfterSuccess has the keys of a node that act only when it succeeds, or is skipped.
var AfterSuccess = []string{"next", "set", "reset"}

// Tool is an entry of `tools`.
var Tool = &Shape{
	Name: "a tool", Def: "tool", Example: "{call: {func: lookup}}",
	Keys: append([]Key{
		{Name: "description", Shape: word, Doc: "What the model is told about the tool."},
		{Name: "parameters", Shape: valueSchema, Doc: "The schema of `args`."},
		{Name: "timeout", Shape: duration, Doc: "The longest that one call may take: 300s by default, and no limit for a `graph`."},
		{Name: "concurrency", Shape: fromOne, Doc: "How many of its calls run at once."},
		{Name: "approve", Shape: expression, Doc: "`true`, or a condition on `args`. The call then waits until a person approves it."},
		{Name: "tags", Shape: tags, Doc: "Words by which rules select the tool."},
	}, actionKeys(OnTool)...),
	Choices: []Choice{{Keys: actionNames(OnTool), Required: true, Help: "a tool does one thing when the model calls it"}},
	Synonyms: []Synonym{
		{Words: "params args schema inputschema", Key: "parameters"},
		{Words: "approval requiresapproval requireapproval needsapproval confirm requiresconfirmation interruptbefore", Key: "approve"},
		{Words: "interrupt", Key: "approve", Help: "write `approve: true` to have each call approved; to ask anything else, use a `graph` with an `interrupt` node"},
		{Words: "returndirect final terminal", Key: "exit"},
		{Words: "handoff handover transfer goto next", Key: "exit", Help: "write `exit: true`, and route on `meta.exit` in the `next` of the node"},
		{Words: "subgraph", Key: "graph"},
		{Words: "agent llm", Key: "graph", Help: "put the `llm` node in a graph of its own, and write `graph: {file: FILE}`"},
		{Words: "reply response value", Key: "result"},
		{Words: "maxconcurrency parallelism", Key: "concurrency"},
	},
}

// Defaults has the policies, which a node can have too.
var Defaults = &Shape{
	Name: "`defaults`", Example: "{timeout: 30s, retry: true}", MayBeEmpty: true,
	Keys: []Key{
		{Name: "timeout", Shape: duration, Doc: "The longest that one attempt may take: 900s by default, 0 for no limit."},
		{Name: "retry", Shape: Retry, Doc: "Whether and how a failed attempt is made again. `true` takes the defaults."},
		{Name: "breaker", Shape: Breaker, Doc: "A circuit breaker, shared by the runs of one process. `true` takes the defaults."},
	},
	Synonyms: []Synonym{{Words: "retries maxretries attempts maxattempts", Key: "retry", Help: retriesHelp}},
}

// Limits is the `limits` section.
var Limits = &Shape{
	Name: "`limits`", Example: "{max_steps: 50, deadline: 10m}", MayBeEmpty: true,
	Keys: []Key{
		{Name: "max_steps", Shape: fromZero, Doc: "The longest chain of nodes in a run: 25 by default in a graph with a loop, 0 for no limit."},
		{Name: "concurrency", Shape: fromOne, Doc: "Actions at once. 64 by default."},
		{Name: "deadline", Shape: duration, Doc: "The longest that a run may take, pauses aside."},
		{Name: "max_tokens", Shape: fromOne, Doc: "The tokens of all the run's requests and replies. Past them, an `llm` node fails with `budget`."},
		{Name: "max_cost", Shape: special(`"type": "number", "exclusiveMinimum": 0`), Doc: "The cost of all the run's requests, by each model's `price`. Past it, an `llm` node fails with `budget`."},
	},
	Synonyms: []Synonym{
		{Words: "recursionlimit steps", Key: "max_steps"}, {Words: "timeout", Key: "deadline"}, {Words: "maxconcurrency", Key: "concurrency"},
		{Words: "tokens tokenlimit totaltokens totaltokenslimit", Key: "max_tokens"}, {Words: "cost budget maxbudget", Key: "max_cost"},
	},
}

// Retry is the value of `retry`.
var Retry = &Shape{
	Name: "`retry`", Def: "retry", Example: "{max_attempts: 4}", Switch: true,
	Keys: []Key{
		{Name: "max_attempts", Shape: fromOne, Doc: "Attempts in all, the first included. 4 by default."},
		{Name: "delay", Shape: duration, Doc: "The wait after the first failure. 1s by default."},
		{Name: "factor", Shape: special(`"type": "number", "minimum": 1`), Doc: "What each wait is multiplied by. 2 by default."},
		{Name: "max_delay", Shape: duration, Doc: "The longest wait, `Retry-After` included. 30s by default."},
		{Name: "jitter", Shape: boolean, Doc: "Vary the waits at random. On by default."},
		{Name: "errors", Shape: &Shape{Kind: List, Each: RetryableCodes}, Doc: "The failures to retry. By default timeout, connection, bad_result, 429 and 5xx."},
	},
	Synonyms: []Synonym{
		{Words: "attempts maximumattempts tries max", Key: "max_attempts"},
		{Words: "retries maxretries count limit", Key: "max_attempts", Help: "write `max_attempts`, which counts the first try too"},
		{Words: "interval initialinterval initialdelay", Key: "delay"},
		{Words: "backofffactor backoffrate backoffcoefficient multiplier", Key: "factor"},
		{Words: "backoff", Help: "the wait starts at `delay` and grows by `factor`, up to `max_delay`"},
		{Words: "maxinterval maximuminterval", Key: "max_delay"},
		{Words: "on retryon", Key: "errors"},
	},
}

// RetryableCodes has the words that `retry.errors` takes beside statuses.
var RetryableCodes = &Shape{
	Kind:     OneOf,
	Words:    []string{"timeout", "connection", "http", "exit", "bad_result", "failed", "model", "circuit_open", "subgraph", "4xx", "5xx"},
	Synonyms: []Synonym{{Words: "network", Key: "connection"}, {Words: "ratelimit", Key: "429"}},
	Schema:   `"anyOf": [{"$ref": "#/$defs/status"}, {"type": "string", "pattern": "^[1-5][0-9][0-9]$"}]`,
}

// Breaker is the value of `breaker`.
var Breaker = &Shape{
	Name: "`breaker`", Def: "breaker", Example: "{threshold: 5, reset: 30s}", Switch: true,
	Keys: []Key{
		{Name: "threshold", Shape: fromOne, Doc: "Failures in a row that open it. 5 by default."},
		{Name: "reset", Shape: duration, Doc: "How long it stays open. 30s by default."},
	},
	Synonyms: []Synonym{{Words: "failures failurethreshold", Key: "threshold"}, {Words: "cooldown resettimeout", Key: "reset"}},
}

// Tiers has the values of `tier`.
var Tiers = &Shape{
	Kind: OneOf, Words: []string{"core", "supplementary"},
	Synonyms: []Synonym{{Words: "critical required", Key: "core"}, {Words: "optional supplemental", Key: "supplementary"}},
}

// Route is an item of an edge with conditions. What its targets may be depends on the edge.
var Route = &Shape{
	Name: "a route", Example: "{when: state.done, to: end}",
	Keys: []Key{
		{Name: "when", Shape: expression, Doc: "A condition. The first that holds wins."},
		{Name: "to", Doc: "Where to go when the condition holds."},
		{Name: "else", Doc: "Where to go when no condition holds. It is the last item."},
	},
	Synonyms: []Synonym{{Words: "if condition", Key: "when"}, {Words: "then goto next target", Key: "to"}, {Words: "default otherwise", Key: "else"}},
}

// Choose is an edge that computes its target.
var Choose = &Shape{
	Name: "an edge that chooses", Example: "{choose: result.team, among: [billing, support]}",
	Keys: []Key{
		{Name: "choose", Shape: expression, Required: true, Doc: "An expression that gives the name of one target."},
		{Name: "among", Required: true, Doc: "Every target that `choose` may name."},
	},
	Synonyms: []Synonym{{Words: "switch", Key: "choose"}, {Words: "options choices targets from", Key: "among"}},
}

// Join reads like "`a`, `b` or `c`".
func Join(words []string, conjunction string) string {
	last := len(words) - 1
	if last == 0 {
		return "`" + words[0] + "`"
	}
	return "`" + strings.Join(words[:last], "`, `") + "` " + conjunction + " `" + words[last] + "`"
}
