// Package language is the one table of the graph language: every key with the
// shape of its value, and every action with what it takes, gives and does.
//
// The parser checks a file against these shapes, [Schema] publishes them for
// editors and the language server, and the checks ask for an action's traits.
package language

import "slices"

// Kind says how a value is read.
type Kind uint8

const (
	Mapping Kind = iota // the keys in Shape.Keys
	Entries             // a mapping of the user's own names, each with a Shape.Each
	List                // each item is a Shape.Each
	OneOf               // one of Shape.Words

	Template   // any value
	Text       // a string; a computed value of any type is sent as text
	String     // a string, and nothing else even when it is computed
	Word       // a string that is neither empty nor a template
	Words      // a list of Word, each at most once
	Scalar     // anything but a collection, sent as it is written
	Parameter  // a Scalar, or a list of them
	Boolean    // true or false
	True       // true, and nothing else
	Count      // a whole number, Shape.Least or more
	Duration   // such as 30s
	Status     // an HTTP status
	URL        // text that starts with http://, https:// or an expression
	Address    // a URL, or beside `service` a path
	Rate       // such as 5/s
	Moment     // a Duration, or a date
	ExitCode   // from 1 to 255
	Path       // a fixed, relative path
	Method     // an HTTP method
	Headers    // Entries whose names are those of headers
	Command    // a program and its arguments
	Model      // provider/name
	Params     // Entries that go into a model's request
	Message    // one message of a conversation, or a list of them that is spliced in
	Attachment // a URL, or the mapping AttachmentFields
	Expression // one bare expression
	Subschema  // a schema inside another, which may be a boolean
	// Special is read by code of its own in the parser, and published as Shape.Schema.
	Special
)

// Shape is what a value may be.
type Shape struct {
	Kind    Kind
	Name    string // in messages, such as "a node"
	Example string // in messages: a whole value
	Help    string // in messages: what to write in place of a wrong value

	Keys     []Key
	Choices  []Choice
	Each     *Shape
	Words    []string
	Least    int
	Synonyms []Synonym
	// MayBeEmpty lets nothing at all stand for an empty mapping.
	MayBeEmpty bool
	// Switch lets `true` and `false` stand for a mapping of settings.
	Switch bool

	// Def is the shape's name under `$defs` in the published schema, if it has one.
	Def string
	// Schema has more keywords for the published schema, as the inside of a JSON object.
	Schema string
}

// Key is an entry of a mapping that the language defines.
type Key struct {
	Name     string
	Doc      string // one line for editors
	Shape    *Shape
	Required bool
	// NotNil says that a computed nil fails the action, and does not stand for leaving the key out.
	NotNil bool
	// Needs is a key without which this one can do nothing, and NeedsHelp says what to do then.
	Needs, NeedsHelp string
	// With is the one key of a choice that this key goes with.
	With string
	// Timing matters only among the arguments of an action or a provider.
	Timing Timing
}

// Timing says how much of an argument must be known before the run.
type Timing uint8

const (
	Computed   Timing = iota // one `${{ }}` may stand for the whole value
	WrittenOut               // its keys are written out, and their values are templates
	Fixed                    // it holds no `${{ }}`
)

// Choice is a group of keys of which a mapping has at most one.
type Choice struct {
	Keys     []string
	Required bool // it has one at least
	Several  bool // it may have more than one after all
	Help     string
}

// Synonym says what to write in place of other tools' words.
type Synonym struct {
	Words string // in lower case without `_`, separated by spaces
	Key   string // the key that they stand for, if there is one
	// Help is set when renaming the key is not enough. Its value is then not read.
	Help string
}

// Key returns one of a mapping's keys, or nil.
func (s *Shape) Key(name string) *Key {
	for i := range s.Keys {
		if s.Keys[i].Name == name {
			return &s.Keys[i]
		}
	}
	return nil
}

// Has reports whether a word is one of the shape's keys or words.
func (s *Shape) Has(word string) bool { return s.Key(word) != nil || slices.Contains(s.Words, word) }

// Names lists the shape's keys or words.
func (s *Shape) Names() []string {
	names := slices.Clone(s.Words)
	for _, key := range s.Keys {
		names = append(names, key.Name)
	}
	return names
}

// JSONType is the type that an expression must give to stand for the whole
// value, or "" where the run takes any.
func (s *Shape) JSONType() string {
	switch s.Kind {
	case String, URL, Address, Rate, Method, Model, Word, Duration, Moment:
		return "string"
	case Entries, Headers, Params:
		return "object"
	case List, Words, Command:
		return "array"
	case Count:
		return "integer"
	case Boolean:
		return "boolean"
	}
	return ""
}

// Wants is the schema of what the run takes for a computed value of this shape,
// where that says more than any value. It may be nil if optional is set.
func (s *Shape) Wants(optional bool) map[string]any {
	types := []any{s.JSONType()}
	schema := map[string]any{}
	switch s.Kind {
	case Duration, Moment:
		types = append(types, "integer") // 0 needs no unit
	case Command:
		schema["items"] = map[string]any{"type": anyButNil}
	case List:
		schema["items"] = s.Each.Wants(false)
	case Message:
		role := map[string]any{"type": "string"}
		schema["properties"], schema["required"] = map[string]any{"role": role}, []any{"role"}
		schema["items"] = map[string]any{"type": "object", "properties": schema["properties"], "required": schema["required"]}
		types = []any{"object", "array"}
	case Attachment:
		types = []any{"string", "object"}
	}
	switch {
	case types[0] == "" && optional:
		return nil
	case types[0] == "":
		types = anyButNil
	case optional:
		types = append(types, "null")
	}
	schema["type"] = types
	return schema
}

var anyButNil = []any{"string", "number", "boolean", "array", "object"}

// The shapes that many keys have.
var (
	template   = &Shape{Kind: Template}
	text       = &Shape{Kind: Text}
	filePath   = &Shape{Kind: String}
	word       = &Shape{Kind: Word}
	scalar     = &Shape{Kind: Scalar}
	boolean    = &Shape{Kind: Boolean}
	duration   = &Shape{Kind: Duration}
	address    = &Shape{Kind: URL}
	headers    = &Shape{Kind: Headers}
	command    = &Shape{Kind: Command}
	model      = &Shape{Kind: Model}
	expression = &Shape{Kind: Expression}
	fromZero   = &Shape{Kind: Count}
	fromOne    = &Shape{Kind: Count, Least: 1}
	templates  = &Shape{Kind: Entries, Each: template}
	variables  = &Shape{Kind: Entries, Each: scalar}
	parameters = &Shape{Kind: Entries, Each: &Shape{Kind: Parameter}}
	prose      = special(`"type": ["string", "null"]`)
)

func special(schema string) *Shape { return &Shape{Kind: Special, Schema: schema} }

// defined is a Special shape that stands under `$defs` in the published schema.
func defined(name string) *Shape { return special(`"$ref": "#/$defs/` + name + `"`) }
