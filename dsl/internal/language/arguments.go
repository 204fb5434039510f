package language

import "slices"

// The arguments of the actions and of providers.

var httpArgs = &Shape{
	Name: "`http`", Def: "http", Example: `{url: "https://example.com"}`,
	Keys: slices.Concat([]Key{
		{Name: "url", Shape: &Shape{Kind: Address}, Required: true, Doc: urlDoc + " With `service`, it is a path that starts with `/`."},
	}, requestKeys, []Key{
		{Name: "service", Shape: word, Timing: Fixed, Doc: "The entry of `services` that gives the address, the credentials and the limits."},
		{Name: "read", Shape: ReadModes, Timing: Fixed, Doc: "How to read the reply, whatever its `Content-Type` says. `file` streams it into `run.dir`."},
		{Name: "body_file", Shape: filePath, NotNil: true, Doc: "A file to send as the body."},
		{Name: "files", Shape: &Shape{Kind: Entries, Each: filePath}, Doc: "Files to send by field name, beside `form`, as multipart."},
		{Name: "redirects", Shape: boolean, Timing: Fixed, Doc: "`false` makes a 3xx reply the result."},
	}),
	Choices: []Choice{
		{Keys: []string{"json", "form", "body", "body_file"}, Help: "a request has one body"},
		{Keys: []string{"json", "body", "body_file", "files"}, Help: "`files` are sent as a form: give the other fields under `form`"},
	},
	Synonyms: requestSynonyms,
	Schema: `"if": {"required": ["service"]}, "then": {"properties": {"url": {"pattern": "^(/|\\$\\{\\{)"}}},
		"else": {"properties": {"url": {"$ref": "#/$defs/url"}}}`,
}

const urlDoc = "The address. An expression at its start is taken as it is, and later ones are percent-escaped."

// requestKeys has what any request can have beside its URL.
var requestKeys = []Key{
	{Name: "method", Shape: Methods, Doc: "GET by default, or POST with a body."},
	{Name: "query", Shape: parameters, Doc: "Query parameters. A nil value is left out."},
	{Name: "headers", Shape: headers, Doc: headersDoc},
	{Name: "json", Shape: template, Doc: "A body, sent as JSON."},
	{Name: "form", Shape: parameters, Doc: "A body, sent as a form."},
	{Name: "body", Shape: &Shape{Kind: Text, Help: "use `json` or `form` to send fields"}, Doc: "A body, sent as it is."},
	{Name: "ok", Shape: &Shape{Kind: List, Each: &Shape{Kind: Status}, Example: "[404]"}, Timing: Fixed, Doc: "Statuses of 400 or more that count as success."},
}

var requestSynonyms = []Synonym{{Words: "uri endpoint", Key: "url"}, {Words: "params", Key: "query"}, {Words: "data payload", Key: "json"}}

// ReadModes has the values of `read`.
var ReadModes = &Shape{
	Kind: OneOf, Words: []string{"json", "text", "base64", "file"},
	Synonyms: []Synonym{{Words: "string", Key: "text"}, {Words: "binary bytes", Key: "base64"}, {Words: "stream download", Key: "file"}},
}

// Methods is the shape of an HTTP method, in any case.
var Methods = &Shape{Kind: Method, Words: []string{
	"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "QUERY", "PURGE",
	"PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT", "SEARCH",
}}

const (
	headersDoc = "Request headers. A nil value is left out."
	commandDoc = "The program and its arguments. No shell is involved."
	envDoc     = "Environment variables to add."
	argsHelp   = "the arguments follow the program in `command`"
)

// programKeys has what any program is started with.
var programKeys = []Key{
	{Name: "command", Shape: command, Required: true, Doc: commandDoc},
	{Name: "env", Shape: variables, Doc: envDoc},
	{Name: "stdin", Shape: template, Doc: "Standard input. Anything but a string is sent as JSON."},
	{Name: "dir", Shape: filePath, Doc: "The working folder, from the folder of this file."},
}

var execArgs = &Shape{
	Name: "`exec`", Def: "exec", Example: "{command: [program, argument]}",
	Keys: append(slices.Clone(programKeys), Key{
		Name: "ok", Shape: &Shape{Kind: List, Each: &Shape{Kind: ExitCode}, Example: "[1]"}, Timing: Fixed,
		Doc: "Exit codes that succeed besides 0. `meta.status` has the code.",
	}),
	Synonyms: []Synonym{
		{Words: "cmd argv", Key: "command"}, {Words: "cwd workdir workingdirectory", Key: "dir"}, {Words: "environment", Key: "env"},
		{Words: "args", Help: argsHelp},
	},
}

var llmArgs = &Shape{
	Name: "`llm`", Def: "llm", Example: "{model: provider/name, prompt: Hello}",
	Keys: []Key{
		{Name: "model", Shape: model, Required: true, Doc: "`provider/name`."},
		{Name: "fallback_models", Shape: &Shape{Kind: List, Each: model, Example: "[provider/name]"}, Doc: "Models to try in turn when the one before fails."},
		{Name: "system", Shape: text, Doc: "The system prompt."},
		{Name: "prompt", Shape: text, Doc: "One message from the user, after any `messages`."},
		{
			Name: "messages", Doc: "A conversation, as the OpenAI chat API writes it. An item that is an array is spliced in.",
			Shape: &Shape{Kind: List, Each: &Shape{Kind: Message}, Example: "[{role: user, content: Hello}]"},
		},
		{
			Name: "attachments", Doc: "Files for the model to read.",
			Shape: &Shape{Kind: List, Each: &Shape{Kind: Attachment}, Example: "[{url: ..., media_type: image/png}]"},
		},
		{Name: "tools", Shape: toolNames, Timing: Fixed, Doc: "The entries of `tools` that the model may call."},
		{Name: "max_turns", Shape: fromOne, Doc: "The most model requests. 10 by default."},
		{Name: "last_turn", Shape: lastTurns, Timing: Fixed, Doc: "`answer` tells the model to answer with what it has on its last turn. `fail` by default."},
		{Name: "params", Shape: params, Doc: "Further fields of the request, such as `temperature`."},
		{Name: "stream", Shape: boolean, Doc: "Receive the answer as it is written."},
	},
	Choices: []Choice{{
		Keys: []string{"prompt", "messages"}, Required: true, Several: true,
		Help: "`prompt` is one message from the user, and `messages` a whole conversation: give one of them, or both",
	}},
	Synonyms: []Synonym{
		{Words: "systemprompt instructions", Key: "system"},
		{Words: "earlystoppingmethod onmaxturns", Key: "last_turn", Help: "write `last_turn: answer`"},
		{Words: "handoffs", Help: "declare a tool with `exit: true` for each, and route on `meta.exit` in `next`"},
		{Words: "temperature maxtokens topp seed stop", Help: "put the model's own settings under `params`"},
		{Words: "responseformat schema", Help: "give the node a `returns` schema to get a structured answer"},
	},
}

var lastTurns = &Shape{Kind: OneOf, Words: []string{"fail", "answer"}, Synonyms: []Synonym{{Words: "generate force respond", Key: "answer"}, {Words: "error", Key: "fail"}}}

var toolNames = &Shape{Kind: Words, Example: "[search]"}

var params = &Shape{Kind: Params, Words: []string{"model", "messages", "stream"}}

// Roles has the roles of a message.
var Roles = &Shape{
	Kind: OneOf, Words: []string{"system", "developer", "user", "assistant", "tool"},
	Synonyms: []Synonym{{Words: "human", Key: "user"}, {Words: "ai model", Key: "assistant"}},
}

// AttachmentFields is an attachment that is more than a URL.
var AttachmentFields = &Shape{
	Name: "an attachment", Example: `{url: "https://example.com/a.png", media_type: image/png}`,
	Keys: []Key{
		{Name: "url", Shape: special(anyURL), Doc: "Where the file is."},
		{Name: "data", Shape: text, Doc: "The file in base64."},
		{Name: "media_type", Shape: text, Doc: "Such as `image/png`."},
		{Name: "name", Shape: text, Doc: "The file's name."},
	},
	Choices:  []Choice{{Keys: []string{"url", "data"}, Required: true, Help: "an attachment is at a `url`, or given as `data` in base64"}},
	Synonyms: []Synonym{{Words: "type mimetype contenttype", Key: "media_type"}, {Words: "filename", Key: "name"}},
	Schema:   `"dependentRequired": {"data": ["media_type"]}`,
}

var callArgs = &Shape{
	Name: "`call`", Def: "call", Example: "{func: lookup, with: {id: 1}}",
	Keys: []Key{
		{Name: "func", Shape: word, Required: true, Timing: Fixed, Doc: "The name that the function was registered under."},
		{Name: "with", Shape: templates, Doc: "The function's arguments."},
	},
	Synonyms: []Synonym{{Words: "function fn name", Key: "func"}, {Words: "args params inputs", Key: "with"}},
}

var subgraphArgs = &Shape{
	Name: "`graph`", Example: "{file: child.graph.yaml}",
	Keys: []Key{
		{Name: "file", Shape: &Shape{Kind: Path}, Required: true, Timing: Fixed, Doc: "The graph's file, relative to this one."},
		{Name: "inputs", Shape: templates, Timing: WrittenOut, Doc: "Its inputs."},
	},
	Synonyms: []Synonym{{Words: "path", Key: "file"}, {Words: "with args", Key: "inputs"}},
}

var interruptArgs = &Shape{
	Name: "`interrupt`", Example: "{message: Approve this?}",
	Keys: []Key{
		{Name: "message", Shape: text, Doc: "The question."},
		{Name: "data", Shape: template, Doc: "What the person needs in order to answer."},
		{Name: "form", Shape: boolean, Timing: Fixed, Doc: "Whoever opens this question's `callback()` URL in a browser sees it, with a form to answer it."},
	},
	Synonyms: []Synonym{{Words: "prompt question", Key: "message"}},
}

var mcpArgs = &Shape{
	Name: "`mcp`", Example: "{command: [server, --stdio]}",
	Keys: []Key{
		{Name: "command", Shape: command, Doc: commandDoc},
		{Name: "env", Shape: variables, With: "command", Doc: envDoc},
		{Name: "dir", Shape: filePath, With: "command", Doc: "The server's working folder."},
		{Name: "url", Shape: address, Doc: "The address of a running server."},
		{Name: "headers", Shape: headers, With: "url", Doc: headersDoc},
		{Name: "tools", Shape: toolNames, Timing: Fixed, Doc: "Which of the server's tools may be called."},
		{Name: "shared", Shape: boolean, Timing: Fixed, Doc: "One session serves all the runs of the process, so what the server has loaded stays loaded."},
		{Name: "auth", Shape: auth, With: "url", Timing: WrittenOut, Doc: authDoc},
	},
	Choices:  []Choice{{Keys: []string{"command", "url"}, Required: true, Help: "graphc starts the server with `command`, or reaches it at `url`"}},
	Synonyms: []Synonym{{Words: "args", Help: argsHelp}, {Words: "cwd", Key: "dir"}, {Words: "persistent keepalive reuse", Key: "shared"}},
}

// Provider is an entry of `providers`.
var Provider = &Shape{
	Name: "a provider", Def: "provider", Example: `{base_url: "https://example.com/v1"}`,
	Keys: append([]Key{
		{Name: "base_url", Shape: address, Required: true, Doc: "The root of an OpenAI-compatible API."},
		{Name: "api_key", Shape: text, Doc: "Usually `${{ secrets.NAME }}`."},
		{Name: "models", Shape: &Shape{Kind: Special, Each: ModelSettings, MayBeEmpty: true}, Timing: Fixed, Doc: "What is known of each model."},
	}, accessKeys...),
	Choices:  []Choice{{Keys: []string{"api_key", "auth"}, Help: "`api_key` is short for `auth: {bearer: ...}`: give one of them"}},
	Synonyms: []Synonym{{Words: "url endpoint apibase", Key: "base_url"}, {Words: "key token", Key: "api_key"}},
}

// ModelSettings is an entry of a provider's `models`.
var ModelSettings = &Shape{
	Name: "a model", Example: "{accepts: [text, image]}", MayBeEmpty: true,
	Keys: []Key{
		{Name: "accepts", Shape: &Shape{Kind: List, Each: MediaKinds}, Doc: "The kinds of media, or media types, that the model takes."},
		{Name: "params", Shape: params, Doc: "Fields of this model's requests, over the node's `params`. Nil removes one."},
		{Name: "price", Shape: Price, Doc: "What a million tokens cost."},
		{Name: "structured", Shape: Structured, Doc: "How `returns` is asked for. `schema` by default."},
	},
	Synonyms: []Synonym{
		{Words: "cost pricing prices", Key: "price"},
		{Words: "temperature maxtokens topp seed stop", Help: "put the fields of the request under `params`"},
		{Words: "strict responseformat", Help: "say how `returns` is asked for, as in `structured: strict`"},
	},
}

// Price is a model's `price`.
var Price = &Shape{
	Name: "`price`", Example: "{input: 0.15, output: 0.6}",
	Keys: []Key{
		{Name: "input", Shape: amount, Required: true, Doc: "For a million tokens of the request."},
		{Name: "cached_input", Shape: amount, Doc: "For a million that the endpoint had cached. As `input` by default."},
		{Name: "output", Shape: amount, Required: true, Doc: "For a million tokens of the reply."},
	},
	Synonyms: []Synonym{{Words: "prompt in", Key: "input"}, {Words: "cached cacheread", Key: "cached_input"}, {Words: "completion out", Key: "output"}},
}

var amount = special(`"type": "number", "minimum": 0`)

// Structured has the ways to ask a model for `returns`.
var Structured = &Shape{
	Kind: OneOf, Words: []string{"schema", "strict", "tool", "prompt"},
	Synonyms: []Synonym{{Words: "jsonschema native", Key: "schema"}, {Words: "functioncalling function", Key: "tool"}},
}

// MediaKinds has the words that `accepts` takes beside media types.
var MediaKinds = &Shape{
	Kind: OneOf, Words: []string{"text", "image", "audio", "video", "pdf", "file"},
	Synonyms: []Synonym{{Words: "vision", Key: "image"}},
	Schema:   `"anyOf": [{"$ref": "#/$defs/fixedText", "pattern": "^[^/]+/."}]`,
}
