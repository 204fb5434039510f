package dsl

import (
	"time"

	"github.com/graphc/graphc/dsl/expression"
)

// Span is a range of bytes in a [Source]'s text. The end is exclusive.
type Span struct {
	Start, End int
	// File is the file that the span is in, when that is not the graph's own.
	// [Source.Locate] and [Source.TextAt] go by it.
	File *Source
}

// Sub returns the part of the span between two offsets from its start.
func (s Span) Sub(start, end int) Span { return Span{s.Start + start, s.Start + end, s.File} }

// Name is a key or a word as it stands in the file.
type Name struct {
	Text string
	Span Span
}

// Setting is an optional value. Given is false when the key is absent or its
// value was reported as wrong.
type Setting[T any] struct {
	Value T
	Given bool
	Span  Span
}

// Graph is the syntax tree of one file. Lists keep file order and hold no name
// twice. A part that was reported as wrong is kept as a placeholder marked
// Broken, so that later phases can stay silent about its consequences. The
// entries of included files follow the graph's own, and their spans name their file.
type Graph struct {
	Source      *Source
	Name        Name
	Description string
	Inputs      []*Input
	State       []*StateKey
	Env         []*Input
	Schemas     []*NamedSchema
	Services    []*Service
	Secrets     []Name
	Defaults    Policy
	Limits      Limits
	Providers   []*Provider
	Tools       []*Tool
	Thread      *Thread // nil when absent
	Start       *Edge   // never nil; Broken when it is missing
	Finally     *Edge   // nil when absent
	Nodes       []*Node
	Outputs     *Value  // a mapping, or nil without `outputs`
	Rules       []*Rule // without those that have a mistake
	Ignores     []Ignore
	// Others has the other files that parts of the tree come from.
	Others []*Source
	// Broken is set when a whole section was unreadable or misspelt, so that
	// any name may have been declared, or used, in it.
	Broken bool
}

// Schema is a JSON Schema, with a bare type name spelt out and graphc's own
// keys (`reducer`, `default`, `keep`) taken out. JSON is empty for `any` and
// for a schema that was reported as wrong.
type Schema struct {
	JSON map[string]any
	Span Span
}

// NamedSchema is an entry of `schemas`.
type NamedSchema struct {
	Name   Name
	Schema Schema

	written *Value
}

// Service is an entry of `services`.
type Service struct {
	Name    Name
	Args    *Value // a mapping of all its keys but `openapi`
	OpenAPI Name   // a path, or ""
}

// Input is an entry of `inputs` or `env`.
type Input struct {
	Name    Name
	Schema  Schema
	Default *Value // plain data, or nil
}

// StateKey is an entry of `state`.
type StateKey struct {
	Name    Name
	Schema  Schema
	Reducer Name  // "", append, merge, sum, min, max, last or expr
	Reduce  *Expr // the expression of an `expr` reducer
	Default *Value
	Keep    Setting[int]
	Broken  bool // its reducer or default may be other than it looks
}

// Thread is the `thread` section.
type Thread struct {
	Key  Name
	ID   *Value // a template; nil when it is missing
	Keys []Name
}

// Limits is the `limits` section.
type Limits struct {
	MaxSteps    Setting[int]
	Concurrency Setting[int]
	Deadline    Setting[time.Duration]
	MaxTokens   Setting[int]
	MaxCost     Setting[float64]
}

// Policy holds the keys that `defaults` and a node share.
type Policy struct {
	Timeout Setting[time.Duration]
	Retry   *Retry   // nil when absent
	Breaker *Breaker // nil when absent
}

// Retry is a `retry` key. `retry: true` gives no field, and `retry: false` is Off.
type Retry struct {
	Span        Span
	Off         bool
	MaxAttempts Setting[int]
	Delay       Setting[time.Duration]
	Factor      Setting[float64]
	MaxDelay    Setting[time.Duration]
	Jitter      Setting[bool]
	Errors      Setting[[]string] // failure codes, statuses ("429") and classes ("5xx")
}

// Breaker is a `breaker` key. `breaker: true` gives no field, and `breaker: false` is Off.
type Breaker struct {
	Span      Span
	Off       bool
	Threshold Setting[int]
	Reset     Setting[time.Duration]
}

// Provider is an entry of `providers`.
type Provider struct {
	Name   Name
	Args   *Value // a mapping of all its keys but `models`
	Models []Model
}

// Model is an entry of a provider's `models`.
type Model struct {
	Name       Name
	Accepts    Setting[[]string]
	Params     *Value // a mapping without templates, or nil
	Price      *Price
	Structured string
}

// Price is what a million of a model's tokens cost.
type Price struct{ Input, CachedInput, Output float64 }

// Tool is an entry of `tools`.
type Tool struct {
	Name        Name
	Description string
	Tags        []Name
	Parameters  *Schema
	Timeout     Setting[time.Duration]
	Concurrency Setting[int]
	Approve     *Expr   // nil when absent or `false`
	Action      *Action // nil when it is missing
	// Broken is set when it had a key that could not be read or placed.
	Broken bool
}

// Node is an entry of `nodes`.
type Node struct {
	Name        Name
	Span        Span // from the name to the end of the body
	Description string
	Tags        []Name
	Action      *Action
	If          *Expr
	Foreach     *Expr
	Concurrency Setting[int]
	Enough      Setting[int]
	Policy
	Returns  *Schema
	Expect   *Expr
	Set      []Field
	Reset    []Name
	Next     *Edge // nil when absent
	Fallback *Edge // nil when absent
	Tier     Setting[string]
	Repair   Setting[bool]
	Undoes   []Name
	// Broken is set when the body was unreadable or had an unknown key that
	// could not be placed, so that it may have edges and writes not seen here.
	Broken bool
}

// Action is what a node or a tool does. Args is a mapping whose shape has been
// checked; for `wait`, `fail` and `exit` it is the scalar itself. A `result` stands under "value".
type Action struct {
	Kind Name
	Args *Value
}

// Edge is a `start`, `finally`, `next` or `fallback`. A plain target or a fan-out is one
// route without a condition. With Choose, each name in `among` is one route.
type Edge struct {
	Key    Name // `start`, `finally`, `next` or `fallback`
	Span   Span // the value
	Routes []Route
	Choose *Expr
	Broken bool // it may have routes or targets not seen here
}

// Route is one way out of an edge. When is nil for `else` and for a plain target.
type Route struct {
	When    *Expr
	Targets []Name // nodes, or `end`, `fail` and `dead_letter`
	Span    Span   // the targets
}

// ValueKind is the YAML shape of a [Value].
type ValueKind uint8

// BrokenValue stands in for a value that was reported as wrong.
const (
	ScalarValue ValueKind = iota
	ListValue
	MappingValue
	BrokenValue
)

// Value is a template, or plain data where the language takes no template.
type Value struct {
	Kind   ValueKind
	Whole  bool // the string is one `${{ }}` and nothing else
	flags  valueFlags
	Span   Span    // of the key, when nothing follows its colon
	Scalar any     // nil, bool, int, float64 or string
	Exprs  []*Expr // each `${{ }}` of a string, in order
	Items  []*Value
	Fields []Field
}

// Field is an entry of a mapping.
type Field struct {
	Key   Name
	Value *Value
}

// Expr is an expression and its place in the file.
type Expr struct {
	Text   string           // without `${{ }}` and the space around it
	Parsed *expression.Expr // nil when it was reported as wrong
	Span   Span

	pieces []piece // of the whole scalar; nil when Text stands in the file as it is
	offset int     // of Text in that scalar
}

// Ignore is a `# graphc:ignore CODE reason` comment.
type Ignore struct {
	Code   Name
	Reason string
	Line   int // the line that it silences
	// EndLine is past Line when a string starts there and runs over several
	// lines. They are silenced too, since no comment can stand among them.
	EndLine int
}
