package expression

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/graphc/graphc/dsl/diag"
)

// Type is what is known about a value before the graph runs. A nil *Type is
// the unknown type, which passes everywhere; every method accepts it. Types
// never change, and may share their parts.
type Type struct {
	kinds kinds
	// texts lists the only strings that the value can be, if they are known.
	// They come from a schema when isEnum is set, and from literals otherwise.
	texts  []string
	isEnum bool
	index  *textIndex // of texts; may be nil
	// element is the type of an array's items. items has each one of a literal.
	element *Type
	items   []*Type
	object  *objectType // nil when nothing is known about the fields
}

type objectType struct {
	fields   map[string]*Type
	required []string
	open     bool  // other fields may be read,
	rest     *Type // and have this type
	sealed   bool  // other fields are refused at run time too
	literal  bool  // the value has exactly these fields

	once    sync.Once
	sorted  []string
	speller *diag.Speller
}

func (o *objectType) names() []string {
	o.once.Do(func() {
		o.sorted = slices.Sorted(maps.Keys(o.fields))
		o.speller = diag.NewSpeller(o.sorted)
	})
	return o.sorted
}

func (o *objectType) suggest(name string) (string, bool) {
	o.names()
	return o.speller.Suggest(name)
}

// A textIndex answers many questions about a long enum.
type textIndex struct {
	once    sync.Once
	has     map[string]bool
	speller *diag.Speller
}

// lookUp reports whether text is one of t's, and if not, the one that is near it.
func (t *Type) lookUp(text string) (near string, found bool) {
	index := t.index
	if index == nil {
		if slices.Contains(t.texts, text) {
			return "", true
		}
		near, _ = diag.Suggest(text, t.texts)
		return near, false
	}
	index.once.Do(func() {
		index.has, index.speller = make(map[string]bool, len(t.texts)), diag.NewSpeller(t.texts)
		for _, text := range t.texts {
			index.has[text] = true
		}
	})
	if index.has[text] {
		return "", true
	}
	near, _ = index.speller.Suggest(text)
	return near, false
}

// The types without parts.
var (
	Nil     = &Type{kinds: kindNil}
	Boolean = &Type{kinds: kindBool}
	Integer = &Type{kinds: kindInt}
	Number  = &Type{kinds: kindNumber}
	String  = &Type{kinds: kindString}
)

var (
	fractionType = &Type{kinds: kindFraction}
	dateType     = &Type{kinds: kindDate}
	durationType = &Type{kinds: kindDuration}
	zoneType     = &Type{kinds: kindZone}
	noValue      = &Type{} // of the items of an empty array
)

// OneOf is the type of a string that is one of these. It keeps the slice.
func OneOf(texts []string) *Type {
	return &Type{kinds: kindString, texts: texts, isEnum: true, index: &textIndex{}}
}

// ArrayOf is the type of an array of any length.
func ArrayOf(element *Type) *Type { return &Type{kinds: kindArray, element: element} }

// ObjectOf is the type of an object that has no other fields than these, such
// as `state`. It keeps the map.
func ObjectOf(fields map[string]*Type) *Type {
	return &Type{kinds: kindObject, object: &objectType{fields: fields}}
}

// OpenObjectOf is like [ObjectOf], but any other field has the type rest.
func OpenObjectOf(fields map[string]*Type, rest *Type) *Type {
	return &Type{kinds: kindObject, object: &objectType{fields: fields, open: true, rest: rest}}
}

// ArrayLiteral is the type of an array that is written out item by item.
func ArrayLiteral(items []*Type) *Type {
	return &Type{kinds: kindArray, element: unionOf(items...), items: items}
}

// ObjectLiteral is the type of an object that is written out field by field,
// so that a missing or an extra field is certain. It keeps the map.
func ObjectLiteral(fields map[string]*Type) *Type {
	return &Type{kinds: kindObject, object: &objectType{fields: fields, literal: true}}
}

// Literal is the type of one JSON value.
func Literal(value any) *Type {
	switch v := value.(type) {
	case bool:
		return Boolean
	case int:
		return Integer
	case float64:
		if _, whole := settle(v).(int); whole {
			return Integer
		}
		if v >= 1<<63 || v < -1<<63 { // whole, to a schema
			return Number
		}
		return fractionType
	case json.Number:
		return Number
	case string:
		return &Type{kinds: kindString, texts: []string{v}}
	case []any:
		items := make([]*Type, len(v))
		for i, item := range v {
			items[i] = Literal(item)
		}
		return ArrayLiteral(items)
	case map[string]any:
		fields := make(map[string]*Type, len(v))
		for name, field := range v {
			fields[name] = Literal(field)
		}
		return ObjectLiteral(fields)
	}
	return Nil
}

// Nullable is t, or nil.
func Nullable(t *Type) *Type {
	if t == nil || t.kinds&kindNil != 0 {
		return t
	}
	return t.with(t.kinds | kindNil)
}

func (t *Type) with(k kinds) *Type {
	changed := *t
	changed.kinds = k
	return &changed
}

// possible returns the kinds of value that t allows.
func (t *Type) possible() kinds {
	if t == nil || t.kinds == 0 {
		return kindAny
	}
	return t.kinds
}

// fits reports whether a value of t, nil aside, may be of a wanted kind.
func (t *Type) fits(want kinds) bool {
	return t.possible() == kindAny || t.kinds.present()&want != 0
}

// Allows reports whether a value of t, nil aside, may have the JSON Schema type
// of that name: "boolean", "integer", "number", "string", "array" or "object".
func (t *Type) Allows(name string) bool { return t.fits(kindNamed(name)) }

// IsNil reports whether the value is always nil, and so fails inside longer text.
func (t *Type) IsNil() bool { return t != nil && t.kinds == kindNil }

// Element returns the type of an array's items.
func (t *Type) Element() *Type {
	if t == nil || t.element == noValue {
		return nil
	}
	return t.element
}

// Fields lists the names of an object's known fields, sorted.
func (t *Type) Fields() []string {
	if t == nil || t.object == nil {
		return nil
	}
	return slices.Clone(t.object.names())
}

// Field returns a field's type, or false if the value cannot have that field.
func (t *Type) Field(name string) (*Type, bool) {
	if t == nil || t.object == nil {
		return nil, t.fits(kindObject)
	}
	if field, ok := t.object.fields[name]; ok {
		return field, true
	}
	return t.object.rest, t.object.open
}

// Strings lists the only strings that the value can be, or nil if it can be any.
func (t *Type) Strings() []string {
	if t == nil {
		return nil
	}
	return slices.Clone(t.texts)
}

// Describe names the type inside a sentence: "a string", "an array of integers".
func (t *Type) Describe() string {
	if t.possible().present() == kindArray && t.Element() != nil {
		if names := t.element.kinds.present().names(); len(names) == 1 {
			return "an array of " + names[0] + "s"
		}
	}
	if t.possible() == kindAny {
		return kindAny.String()
	}
	return t.kinds.present().String()
}

// String writes the type out for a hover, down to two levels:
// `{name: string, tags: array of string} | nil`.
func (t *Type) String() string { return t.format(2) }

func (t *Type) format(depth int) string {
	if t.possible() == kindAny {
		return "any"
	}
	names := t.kinds.names()
	for i, name := range names {
		switch {
		case name == "string" && t.isEnum && len(t.texts) > 0:
			names[i] = strings.Join(sample(t.texts, quoteText), " | ")
		case name == "array" && depth > 0 && t.Element() != nil:
			element := t.element.format(depth - 1)
			if len(t.element.kinds.names()) > 1 || t.element.isEnum {
				element = "(" + element + ")"
			}
			names[i] = "array of " + element
		case name == "object" && depth > 0 && t.object != nil && len(t.object.fields) > 0:
			fields := sample(t.object.names(), func(field string) string {
				return brief(field) + ": " + t.object.fields[field].format(depth-1)
			})
			names[i] = "{" + strings.Join(fields, ", ") + "}"
		}
	}
	return strings.Join(names, " | ")
}

// sample formats the first few of a list.
func sample(list []string, format func(string) string) []string {
	const most = 12
	var shown []string
	for i, item := range list {
		if i == most {
			return append(shown, "…")
		}
		shown = append(shown, format(item))
	}
	return shown
}

func quoteName(name string) string { return "`" + brief(name) + "`" }

func quoteText(text string) string {
	const most = 60
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strconv.Quote(text)
}
