package dsl

import (
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

type valueFlags uint8

const (
	flagQuoted   valueFlags = 1 << iota // a scalar in quotes
	flagBlock                           // a scalar after `|` or `>`
	flagEmpty                           // nothing was written
	flagTwice                           // its key was given again, and the other value dropped
	flagPartial                         // a mapping that lost an entry to a mistake
	flagTemplate                        // its expressions have been parsed
)

func (v *Value) has(flags valueFlags) bool { return v.flags&flags != 0 }

// JSON returns the value as package jsonvalue defines it. A template's strings
// stay as written. A nil or broken Value gives nil.
func (v *Value) JSON() any {
	if v == nil {
		return nil
	}
	switch v.Kind {
	case ListValue:
		array := make([]any, len(v.Items))
		for i, item := range v.Items {
			array[i] = item.JSON()
		}
		return array
	case MappingValue:
		object := make(map[string]any, len(v.Fields))
		for _, field := range v.Fields {
			object[field.Key.Text] = field.Value.JSON()
		}
		return object
	}
	return v.Scalar
}

// Field returns the value of a mapping's key, or nil. It may be called on nil.
func (v *Value) Field(key string) *Value { return v.entry(key).Value }

func (v *Value) entry(key string) Field {
	if v != nil {
		for _, field := range v.Fields {
			if field.Key.Text == key {
				return field
			}
		}
	}
	return Field{}
}

func (v *Value) text() (string, bool) {
	text, ok := v.Scalar.(string)
	return text, ok
}

func (v *Value) isNull() bool { return v.Kind == ScalarValue && v.Scalar == nil }

func (v *Value) isCollection() bool { return v.Kind == ListValue || v.Kind == MappingValue }

func (v *Value) looksTemplated() bool {
	text, _ := v.text()
	return strings.Contains(text, "${{")
}

// discard turns a value that has been reported into a placeholder.
func (v *Value) discard() { *v = Value{Kind: BrokenValue, Span: v.Span, flags: v.flags} }

// describe completes "but this is ...".
func (v *Value) describe() string {
	switch {
	case v.Kind == ListValue && len(v.Items) == 0:
		return "an empty list"
	case v.Kind == ListValue:
		return "a list"
	case v.Kind == MappingValue:
		return "a mapping"
	case v.has(flagEmpty) || v.Scalar == "":
		return "empty"
	case v.Scalar == nil:
		return "`null`"
	}
	switch scalar := v.Scalar.(type) {
	case string:
		return "the text " + quote(scalar)
	case bool:
		return quote(jsonvalue.Text(scalar))
	}
	return "the number " + jsonvalue.Text(v.Scalar)
}
