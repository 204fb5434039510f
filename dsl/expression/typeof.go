package expression

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// TypeOf reads the type that a JSON Schema describes. What it cannot follow is
// unknown: a `$ref` that leaves the schema, or one that is inside itself.
func TypeOf(schemaJSON map[string]any) *Type {
	if name, ok := schemaJSON["type"].(string); ok && len(schemaJSON) == 1 {
		for _, plain := range [...]*Type{String, Integer, Number, Boolean} {
			if plain.kinds == kindNamed(name) {
				return plain
			}
		}
	}
	r := schemaReader{root: schemaJSON}
	return r.read(schemaJSON)
}

type schemaReader struct {
	root map[string]any
	refs map[string]*Type
}

func (r *schemaReader) sub(value any) *Type {
	schema, _ := value.(map[string]any)
	if schema["$id"] != nil { // its references start from a root of its own
		return TypeOf(schema)
	}
	return r.read(schema)
}

func (r *schemaReader) read(schema map[string]any) *Type {
	t := &Type{kinds: declaredKinds(schema)}
	values, listed := schema["enum"].([]any)
	if value, ok := schema["const"]; ok {
		values, listed = []any{value}, true
	}
	if listed {
		var present kinds
		for _, value := range values {
			present |= Literal(value).kinds
			if text, ok := value.(string); ok {
				t.texts, t.isEnum = append(t.texts, text), true
			}
		}
		t.kinds, t.index = t.kinds&present, &textIndex{}
	}
	if t.kinds == kindAny {
		if other := r.delegated(schema); other != nil && schema["properties"] == nil {
			return other
		}
		switch {
		case schema["properties"] != nil:
			t.kinds = kindObject
		case schema["items"] != nil:
			t.kinds = kindArray
		}
	}
	if t.kinds == kindAny || t.kinds == 0 {
		return nil
	}
	if t.kinds&kindArray != 0 && schema["prefixItems"] == nil {
		t.element = r.sub(schema["items"])
	}
	if t.kinds&kindObject != 0 {
		t.object = r.object(schema)
	}
	return t
}

func declaredKinds(schema map[string]any) kinds {
	switch declared := schema["type"].(type) {
	case string:
		return kindNamed(declared)
	case []any:
		var all kinds
		for _, name := range declared {
			text, _ := name.(string)
			all |= kindNamed(text)
		}
		return all
	}
	return kindAny
}

// delegated reads a schema that leaves its type to other schemas.
func (r *schemaReader) delegated(schema map[string]any) *Type {
	var parts []*Type
	if ref, ok := schema["$ref"].(string); ok {
		parts = append(parts, r.follow(ref))
	}
	all, _ := schema["allOf"].([]any)
	for _, part := range all {
		parts = append(parts, r.sub(part))
	}
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		if choices, _ := schema[keyword].([]any); len(choices) > 0 {
			union := noValue
			for _, choice := range choices {
				union = unionOf(union, r.sub(choice))
			}
			parts = append(parts, union)
		}
	}
	if len(parts) == 1 && !addsFields(schema) && schema["additionalProperties"] == nil {
		return parts[0]
	}
	common := kindAny
	for _, part := range parts {
		common &= part.possible()
	}
	if common == kindAny || common == 0 {
		return nil
	}
	return &Type{kinds: common}
}

// addsFields reports whether the schema can describe fields in a way that is not followed here.
func addsFields(schema map[string]any) bool {
	return hasAny(schema, "patternProperties", "then", "else", "dependentSchemas", "unevaluatedProperties", "$dynamicRef")
}

func hasAny(schema map[string]any, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return schema[keyword] != nil })
}

func (r *schemaReader) object(schema map[string]any) *objectType {
	properties, closed := schema["properties"].(map[string]any)
	o := &objectType{fields: make(map[string]*Type, len(properties)), open: !closed}
	// In order, since which use of a recursive reference is cut short depends on it.
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		o.fields[name] = r.sub(properties[name])
	}
	switch more := schema["additionalProperties"].(type) {
	case bool:
		o.open, o.sealed = more, !more
	case map[string]any:
		o.open, o.rest = true, r.sub(more)
	}
	if addsFields(schema) || hasAny(schema, "$ref", "allOf", "anyOf", "oneOf") {
		o.open, o.sealed, o.rest = true, false, nil
	}
	required, _ := schema["required"].([]any)
	for _, value := range required {
		if name, ok := value.(string); ok {
			o.required = append(o.required, name)
			if _, declared := o.fields[name]; !declared {
				o.fields[name] = o.rest
			}
		}
	}
	return o
}

func (r *schemaReader) follow(ref string) *Type {
	if t, seen := r.refs[ref]; seen {
		return t
	}
	if r.refs == nil {
		r.refs = map[string]*Type{}
	}
	r.refs[ref] = nil // what the reference means inside itself
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	var target any = r.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch parent := target.(type) {
		case map[string]any:
			target = parent[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return nil
			}
			target = parent[index]
		default:
			return nil
		}
	}
	if pointer == "#" {
		r.refs[ref] = r.read(r.root)
	} else {
		r.refs[ref] = r.sub(target)
	}
	return r.refs[ref]
}
