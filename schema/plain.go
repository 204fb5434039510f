package schema

// The library takes a few hundred microseconds to compile even a tiny schema,
// and allocates for every value that it visits. Nearly all schemas in a graph
// use a handful of keywords, so those are recognised here: they are known to
// be well formed without compiling, and good values pass without allocating.
// This file never rejects anything. Whatever it is unsure of goes to the library.

import (
	"encoding/json"
	"regexp/syntax"
	"slices"

	"github.com/graphc/graphc/schema/jsonvalue"
)

type plainSchema struct {
	types       []any // empty for any type
	enum        []any
	items       *plainSchema
	properties  map[string]*plainSchema
	required    []any
	closed      bool
	constrained bool // it has a constraint that only the library checks
}

// newPlainSchema returns nil for a schema with a rare or malformed keyword.
func newPlainSchema(schemaJSON any) *plainSchema {
	keywords, ok := schemaJSON.(map[string]any)
	if !ok {
		return nil
	}
	s := &plainSchema{}
	for keyword, value := range keywords {
		if !s.take(keyword, value) {
			return nil
		}
	}
	return s
}

func (s *plainSchema) take(keyword string, value any) (ok bool) {
	switch keyword {
	case "default":
		return true
	case "title", "description", "format":
		_, ok = value.(string)
	case "examples":
		_, ok = value.([]any)
	case "const":
		s.constrained = true
		return true
	case "uniqueItems":
		s.constrained = true
		_, ok = value.(bool)
	case "pattern":
		s.constrained = true
		pattern, ok := value.(string)
		_, err := syntax.Parse(pattern, syntax.Perl)
		return ok && err == nil
	case "type":
		if s.types, ok = value.([]any); !ok {
			s.types = []any{value}
		}
		return len(s.types) > 0 && distinctStrings(s.types) && !slices.ContainsFunc(s.types, isNoType)
	case "enum":
		s.enum, _ = value.([]any)
		return len(s.enum) > 0
	case "required":
		s.required, ok = value.([]any)
		return ok && distinctStrings(s.required)
	case "additionalProperties":
		open, ok := value.(bool)
		s.closed = !open // other fields, if they have a schema, are for the library
		return ok || newPlainSchema(value) != nil
	case "items":
		s.items = newPlainSchema(value)
		return s.items != nil
	case "properties":
		properties, ok := value.(map[string]any)
		s.properties = make(map[string]*plainSchema, len(properties))
		for name, property := range properties {
			if s.properties[name] = newPlainSchema(property); s.properties[name] == nil {
				return false
			}
		}
		return ok
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		s.constrained = true
		return hasType(value, "number")
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		s.constrained = true
		count, ok := value.(int)
		return ok && count >= 0
	}
	return ok
}

func (s *plainSchema) surelyAccepts(value any) bool {
	if s.constrained ||
		len(s.types) > 0 && !slices.ContainsFunc(s.types, func(name any) bool { return hasType(value, name) }) ||
		len(s.enum) > 0 && !slices.ContainsFunc(s.enum, func(allowed any) bool { return jsonvalue.Equal(allowed, value) }) {
		return false
	}
	switch value := value.(type) {
	case []any:
		return s.items == nil || !slices.ContainsFunc(value, func(item any) bool { return !s.items.surelyAccepts(item) })
	case map[string]any:
		for _, name := range s.required {
			if _, ok := value[name.(string)]; !ok {
				return false
			}
		}
		known := 0
		for name, property := range s.properties {
			if field, ok := value[name]; ok {
				if known++; !property.surelyAccepts(field) {
					return false
				}
			}
		}
		return !s.closed || known == len(value)
	}
	return true
}

func hasType(value, name any) bool {
	switch value.(type) {
	case nil:
		return name == "null"
	case bool:
		return name == "boolean"
	case int, json.Number:
		return name == "integer" || name == "number"
	case float64:
		return name == "number"
	case string:
		return name == "string"
	case []any:
		return name == "array"
	case map[string]any:
		return name == "object"
	}
	return false
}

func isNoType(name any) bool {
	switch name {
	case "null", "boolean", "integer", "number", "string", "array", "object":
		return false
	}
	return true
}

func distinctStrings(values []any) bool {
	seen := make(map[string]bool, len(values))
	for _, value := range values {
		text, ok := value.(string)
		if !ok || seen[text] {
			return false
		}
		seen[text] = true
	}
	return true
}
