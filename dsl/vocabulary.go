package dsl

// The keys of each part of the language, and what other tools call them.

const edgesHelp = "edges point forwards from a node: give each node a `next`, and name the first under `start`. A node waits for all that lead to it"

var graphSection = section{
	name: "a graph",
	keys: []string{"name", "description", "version", "inputs", "state", "secrets", "defaults", "limits", "providers", "tools", "start", "nodes", "outputs"},
	synonyms: []synonym{
		{words: "entry entrypoint startat begin initial", key: "start"},
		{words: "steps jobs tasks states stages", key: "nodes"},
		{words: "params parameters args", key: "inputs"},
		{words: "vars variables channels", key: "state"},
		{words: "title id", key: "name"},
		{words: "edges conditionaledges transitions connections", help: edgesHelp},
		{words: "recursionlimit", help: "write `limits: {max_steps: 50}`"},
		{words: "env", help: "list the environment variables under `secrets`, and read them as `${{ secrets.NAME }}`"},
		{words: "$schema", help: "point an editor at the schema with a comment: `# yaml-language-server: $schema=FILE`"},
	},
}

var nodeSection = section{
	name: "a node", example: "{next: end}",
	keys: []string{
		"http", "exec", "llm", "call", "graph", "interrupt", "wait", "fail", "if", "foreach", "concurrency", "timeout", "retry", "breaker",
		"returns", "expect", "set", "reset", "next", "fallback", "tier", "repair", "description",
	},
	synonyms: []synonym{
		{words: "onerror onfailure onfail catch except rescue errorhandler", key: "fallback"},
		{words: "then goto to onsuccess", key: "next"},
		{words: "edges transitions routes", key: "next", help: "write `next`: a node, a list of nodes, or a list of `when` and `to`"},
		{words: "dependson needs after requires upstream dependencies", help: edgesHelp},
		{words: "end terminal", key: "next", help: "write `next: end`"},
		{words: "continueonerror ignoreerrors allowfailure", key: "fallback", help: "write `fallback: dead_letter`, which records the gap and carries on"},
		{words: "retries maxretries attempts maxattempts", key: "retry", help: retriesHelp},
		{words: "retrypolicy", key: "retry"},
		{words: "circuitbreaker", key: "breaker"},
		{words: "timeoutseconds timeoutminutes timeoutms", key: "timeout", help: "write `timeout` with a unit, such as `timeout: 30s`"},
		{words: "when condition", key: "if"},
		{words: "loop each map withitems items", key: "foreach"},
		{words: "sleep", key: "wait"},
		{words: "subgraph", key: "graph"},
		{words: "assign writes update output outputs", key: "set"},
		{words: "assert", key: "expect"},
		{words: "run shell script", key: "exec", help: "write `exec: {command: [program, argument]}`"},
		{words: "type action uses kind", help: "the action is a key of its own: `http`, `exec`, `llm`, `call`, `graph`, `interrupt`, `wait` or `fail`"},
		{words: "name id", help: "a node's name is its key under `nodes`; `description` takes a longer label"},
		{words: "choose among else", key: "next", help: "it belongs under `next`"},
	},
}

const retriesHelp = "write `retry: {max_attempts: 4}`; the first try counts as an attempt"

var (
	defaultsSection = section{
		name: "`defaults`", keys: []string{"timeout", "retry", "breaker"}, example: "{timeout: 30s, retry: true}",
		synonyms: []synonym{{words: "retries maxretries attempts maxattempts", key: "retry", help: retriesHelp}},
	}
	limitsSection = section{
		name: "`limits`", keys: []string{"max_steps", "concurrency", "deadline"}, example: "{max_steps: 50, deadline: 10m}",
		synonyms: []synonym{{words: "recursionlimit steps", key: "max_steps"}, {words: "timeout", key: "deadline"}, {words: "maxconcurrency", key: "concurrency"}},
	}
	retrySection = section{
		name: "`retry`", keys: []string{"max_attempts", "delay", "factor", "max_delay", "jitter", "errors"}, example: "{max_attempts: 4}",
		synonyms: []synonym{
			{words: "attempts maximumattempts tries max", key: "max_attempts"},
			{words: "retries maxretries count limit", key: "max_attempts", help: "write `max_attempts`, which counts the first try too"},
			{words: "interval initialinterval initialdelay", key: "delay"},
			{words: "backofffactor backoffrate backoffcoefficient multiplier", key: "factor"},
			{words: "backoff", help: "the wait starts at `delay` and grows by `factor`, up to `max_delay`"},
			{words: "maxinterval maximuminterval", key: "max_delay"},
			{words: "on retryon", key: "errors"},
		},
	}
	breakerSection = section{
		name: "`breaker`", keys: []string{"threshold", "reset"}, example: "{threshold: 5, reset: 30s}",
		synonyms: []synonym{{words: "failures failurethreshold", key: "threshold"}, {words: "cooldown resettimeout", key: "reset"}},
	}
	reducerSection = section{name: "`reducer`", keys: []string{"expr"}, required: []string{"expr"}, example: "{expr: current + update}"}
	routeSection   = section{
		name: "a route", keys: []string{"when", "to", "else"}, example: "{when: state.done, to: end}",
		synonyms: []synonym{{words: "if condition", key: "when"}, {words: "then goto next target", key: "to"}, {words: "default otherwise", key: "else"}},
	}
	chooseSection = section{
		name: "an edge that chooses", keys: []string{"choose", "among"}, required: []string{"choose", "among"},
		example:  "{choose: result.team, among: [billing, support]}",
		synonyms: []synonym{{words: "switch", key: "choose"}, {words: "options choices targets from", key: "among"}},
	}
	httpSection = section{
		name: "`http`", keys: []string{"url", "method", "query", "headers", "json", "form", "body", "ok"}, required: []string{"url"},
		example:  `{url: "https://example.com"}`,
		synonyms: []synonym{{words: "uri endpoint", key: "url"}, {words: "params", key: "query"}, {words: "data payload", key: "json"}},
	}
	execSection = section{
		name: "`exec`", keys: []string{"command", "env", "stdin", "dir"}, required: []string{"command"}, example: "{command: [program, argument]}",
		synonyms: []synonym{
			{words: "cmd argv", key: "command"}, {words: "cwd workdir workingdirectory", key: "dir"}, {words: "environment", key: "env"},
			{words: "args", help: "the arguments follow the program in `command`"},
		},
	}
	llmSection = section{
		name: "`llm`", required: []string{"model"}, example: "{model: provider/name, prompt: Hello}",
		keys: []string{"model", "fallback_models", "system", "prompt", "messages", "attachments", "tools", "max_turns", "params", "stream"},
		synonyms: []synonym{
			{words: "systemprompt instructions", key: "system"},
			{words: "temperature maxtokens topp seed stop", help: "put the model's own settings under `params`"},
			{words: "responseformat schema", help: "give the node a `returns` schema to get a structured answer"},
		},
	}
	attachmentSection = section{
		name: "an attachment", keys: []string{"url", "data", "media_type", "name"}, example: `{url: "https://example.com/a.png", media_type: image/png}`,
		synonyms: []synonym{{words: "type mimetype contenttype", key: "media_type"}, {words: "filename", key: "name"}},
	}
	callSection = section{
		name: "`call`", keys: []string{"func", "with"}, required: []string{"func"}, example: "{func: lookup, with: {id: 1}}",
		synonyms: []synonym{{words: "function fn name", key: "func"}, {words: "args params inputs", key: "with"}},
	}
	subgraphSection = section{
		name: "`graph`", keys: []string{"file", "inputs"}, required: []string{"file"}, example: "{file: child.graph.yaml}",
		synonyms: []synonym{{words: "path", key: "file"}, {words: "with args", key: "inputs"}},
	}
	interruptSection = section{
		name: "`interrupt`", keys: []string{"message", "data"}, example: "{message: Approve this?}",
		synonyms: []synonym{{words: "prompt question", key: "message"}},
	}
	providerSection = section{
		name: "a provider", keys: []string{"base_url", "api_key", "models"}, required: []string{"base_url"}, example: `{base_url: "https://example.com/v1"}`,
		synonyms: []synonym{{words: "url endpoint apibase", key: "base_url"}, {words: "key token", key: "api_key"}},
	}
	modelSection = section{name: "a model", keys: []string{"accepts"}, example: "{accepts: [text, image]}"}
	toolSection  = section{
		name: "a tool", keys: []string{"description", "parameters", "timeout", "http", "exec", "call", "mcp"}, example: "{call: {func: lookup}}",
		synonyms: []synonym{{words: "params args schema inputschema", key: "parameters"}},
	}
	mcpSection = section{
		name: "`mcp`", keys: []string{"command", "env", "dir", "url", "headers", "tools"}, example: "{command: [server, --stdio]}",
		synonyms: []synonym{{words: "args", help: "the arguments follow the program in `command`"}, {words: "cwd", key: "dir"}},
	}
)
