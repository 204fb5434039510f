// Package plan is the compiled form of a graph: all that the runtime knows.
//
// A plan holds no comments and no positions, and every default is filled in,
// so the same source always gives the same bytes and a later change of a
// default does not change a stored run. Do not modify a plan once it is in use.
package plan

// Plan is a graph and the subgraphs that it includes.
type Plan struct {
	// Format can hold the plan. [Plan.JSON] writes the lowest one that can.
	Format int `json:"format"`
	// Graphs starts with the main graph. A subgraph stands once however often
	// it is used, and after every graph that uses it.
	Graphs []*Graph `json:"graphs"`
	// Dir is the folder of the file that the plan came from, where `exec`
	// runs its programs. It is no part of the plan's JSON or hash.
	Dir string `json:"-"`
}

// Graph is one compiled file. Templates and schemas are JSON values, and
// expressions are their source text.
type Graph struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Dir         string   `json:"dir,omitempty"` // relative to the main graph's folder, with slashes
	Inputs      []Input  `json:"inputs,omitempty"`
	State       []Key    `json:"state,omitempty"`
	Env         []Input  `json:"env,omitempty"`
	Secrets     []string `json:"secrets,omitempty"`
	// HiddenSecrets are those of included files that the graph does not use. A run
	// does not need them, and its programs do not inherit them.
	HiddenSecrets []string   `json:"hidden_secrets,omitempty"`
	Limits        Limits     `json:"limits"`
	Services      []Service  `json:"services,omitempty"`
	Providers     []Provider `json:"providers,omitempty"`
	Tools         []Tool     `json:"tools,omitempty"`
	Start         Edge       `json:"start"`
	Nodes         []Node     `json:"nodes"` // in file order
	// Levels starts with the graph's own level. Each other one is a loop, and
	// stands after the level that holds it.
	Levels []Level `json:"levels"`
	// Outputs is nil when the outputs are the state keys that are set.
	Outputs map[string]any `json:"outputs"`
	Finally *Finally       `json:"finally,omitempty"`
	Thread  *Thread        `json:"thread,omitempty"`
}

// Finally is what runs once the rest of a graph has ended. Its nodes stand in
// [Graph.Nodes], but not in [Graph.Levels], and no edge joins them to the rest.
type Finally struct {
	Edge     Edge    `json:"edge"`
	Levels   []Level `json:"levels"`    // as [Graph.Levels]
	MaxSteps int     `json:"max_steps"` // zero for no limit
}

// Thread carries state keys from one run to the next. Only the main graph can have one.
type Thread struct {
	ID   string   `json:"id"` // a template
	Keys []string `json:"keys"`
}

// Input is a value that a run is given, or a setting that it reads from the environment.
type Input struct {
	Name     string         `json:"name"`
	Schema   map[string]any `json:"schema,omitempty"`
	Required bool           `json:"required,omitempty"`
	Default  any            `json:"default,omitempty"`
}

// Reducer says how a write joins a state key's value.
type Reducer string

// Replace is what a key without a reducer does.
const (
	Replace Reducer = ""
	Append  Reducer = "append"
	Merge   Reducer = "merge"
	Sum     Reducer = "sum"
	Min     Reducer = "min"
	Max     Reducer = "max"
	Last    Reducer = "last"
	Custom  Reducer = "expr"
)

// Key is a declared state key.
type Key struct {
	Name    string         `json:"name"`
	Schema  map[string]any `json:"schema,omitempty"`
	Reducer Reducer        `json:"reducer,omitempty"`
	Expr    string         `json:"expr,omitempty"`
	Keep    int            `json:"keep,omitempty"`
	// StartsSet says that the key starts as Start: its default, or else its
	// reducer's starting value.
	StartsSet bool `json:"starts_set,omitempty"`
	Start     any  `json:"start,omitempty"`
}

// Limits bound a run. Zero means no limit.
type Limits struct {
	MaxSteps    int      `json:"max_steps"`
	Concurrency int      `json:"concurrency"`
	Deadline    Duration `json:"deadline,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
	MaxCost     float64  `json:"max_cost,omitempty"`
}

// Service is an HTTP service that `http` actions name.
type Service struct {
	Name string         `json:"name"`
	Dir  string         `json:"dir,omitempty"` // as that of a [Tool]
	Args map[string]any `json:"args"`          // templates of all its keys but `openapi`
}

// Provider is an OpenAI-compatible endpoint.
type Provider struct {
	Name string         `json:"name"`
	Dir  string         `json:"dir,omitempty"` // as that of a [Tool]
	Args map[string]any `json:"args"`          // templates of all its keys but `models`
	// Accepts has the media that a model takes, for the models that say.
	Accepts map[string][]string `json:"accepts,omitempty"`
	// Models has the other settings, for the models that have any.
	Models map[string]Model `json:"models,omitempty"`
}

// Tool is something that a model may call.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Dir is the folder of the included file that defines it, from its graph's folder, with slashes.
	Dir        string         `json:"dir,omitempty"`
	Parameters map[string]any `json:"parameters,omitempty"`
	Timeout    Duration       `json:"timeout,omitempty"`
	Action     Action         `json:"action"`
	// Concurrency is how many of its calls run at once, or zero for any number.
	Concurrency int `json:"concurrency,omitempty"`
	// Approve is a condition. A call for which it holds waits for a person.
	Approve string `json:"approve,omitempty"`
}

// Node is a step of a graph, with `defaults` applied.
type Node struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Action      *Action        `json:"action,omitempty"`
	If          string         `json:"if,omitempty"`
	Foreach     string         `json:"foreach,omitempty"`
	Concurrency int            `json:"concurrency,omitempty"` // items at once
	Timeout     Duration       `json:"timeout,omitempty"`     // zero for none
	Retry       *Retry         `json:"retry,omitempty"`
	Breaker     *Breaker       `json:"breaker,omitempty"`
	Returns     map[string]any `json:"returns,omitempty"`
	Expect      string         `json:"expect,omitempty"`
	Set         map[string]any `json:"set,omitempty"`
	Reset       []string       `json:"reset,omitempty"`
	Next        *Edge          `json:"next,omitempty"` // nil only on a `fail` node
	Fallback    *Edge          `json:"fallback,omitempty"`
	Core        bool           `json:"core,omitempty"`
	NoRepair    bool           `json:"no_repair,omitempty"`
	Enough      int            `json:"enough,omitempty"` // items that must succeed; zero for all
	Undoes      []string       `json:"undoes,omitempty"` // only on a node of `finally`
}

// ActionKind is an action's key in the language.
type ActionKind string

// MCP on a tool is a server, and on a node one call to such a server.
const (
	HTTP      ActionKind = "http"
	Exec      ActionKind = "exec"
	LLM       ActionKind = "llm"
	Call      ActionKind = "call"
	Subgraph  ActionKind = "graph"
	Interrupt ActionKind = "interrupt"
	Wait      ActionKind = "wait"
	Fail      ActionKind = "fail"
	MCP       ActionKind = "mcp"
)

// These are kinds for tools only. A Result has its template under "value".
const (
	Result ActionKind = "result"
	Exit   ActionKind = "exit"
)

// Action is what a node or a tool does.
type Action struct {
	Kind ActionKind `json:"kind"`
	// Args has the templates under the action's key, as written. The scalar of
	// `wait` stands under "duration", and that of `fail` under "message".
	Args map[string]any `json:"args"`
	// Graph is a subgraph's index in [Plan.Graphs].
	Graph int `json:"graph,omitempty"`
}

// Retry says when and how often a failed attempt is made again.
type Retry struct {
	MaxAttempts int      `json:"max_attempts"`
	Delay       Duration `json:"delay"`
	Factor      float64  `json:"factor"`
	MaxDelay    Duration `json:"max_delay"`
	Jitter      bool     `json:"jitter"`
	Errors      []string `json:"errors"` // failure codes, statuses ("429") and classes ("5xx")
}

// Breaker opens after Threshold failed attempts in a row, for Reset.
type Breaker struct {
	Threshold int      `json:"threshold"`
	Reset     Duration `json:"reset"`
}

// The targets of an edge that are not nodes.
const (
	ToEnd        = "end"
	ToFail       = "fail"
	ToDeadLetter = "dead_letter"
)

// Edge picks one of its routes: the one whose only target Choose names, or
// else the first whose condition holds.
type Edge struct {
	Choose string  `json:"choose,omitempty"`
	Routes []Route `json:"routes"`
}

// Route leads to all of its targets. An empty When always holds.
type Route struct {
	When string   `json:"when,omitempty"`
	To   []string `json:"to"`
}

// Level is the graph itself or one loop, with the loops inside it collapsed
// and its repeat edges left out, which makes it acyclic.
type Level struct {
	Heads   []string `json:"heads,omitempty"` // a loop's, in file order
	Members []Member `json:"members"`         // in canonical order
}

// Member is a node or an inner loop.
type Member struct {
	Node string `json:"node,omitempty"`
	Loop int    `json:"loop,omitempty"` // an index in [Graph.Levels]
	// WaitsFor has the members of the same level with an edge to this one, as
	// ascending indexes.
	WaitsFor []int `json:"waits_for,omitempty"`
}
