package values

import (
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
)

// A shape is a JSON Schema, read as a list of alternatives of one kind each. A
// nil shape allows anything, and also stands for a schema that is not followed here.
type shape []*form

type keywords = map[string]any

type form struct {
	kind     kind
	integer  bool
	listed   bool  // it has an enum or a const,
	members  []any // of which these are of its kind
	keywords keywords
	root     keywords // where its references start
	inner    map[string]shape
}

const maxForms = 32

func shapeOf(schema keywords) shape { return readShape(schema, schema) }

func readShape(schema any, root keywords) shape {
	own, _ := schema.(keywords)
	var forms shape
	for _, alternative := range alternatives(own, root, 0) {
		more := formsOf(alternative, root)
		if more == nil {
			return nil
		}
		forms = append(forms, more...)
	}
	return forms
}

// alternatives spells out `$ref`, `allOf`, `anyOf` and `oneOf`.
func alternatives(schema, root keywords, depth int) []keywords {
	const deepest = 6
	unknown := []keywords{nil}
	if depth > deepest || schema["$id"] != nil && depth > 0 {
		return unknown
	}
	var groups [][]any // one of each must hold
	if ref, ok := schema["$ref"].(string); ok {
		groups = append(groups, []any{follow(root, ref)})
	}
	all, _ := schema["allOf"].([]any)
	groups = slices.AppendSeq(groups, slices.Chunk(all, 1))
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		if choices, ok := schema[keyword].([]any); ok {
			groups = append(groups, choices)
		}
	}
	result := []keywords{schema}
	for _, group := range groups {
		var wider []keywords
		for _, choice := range group {
			inner, _ := choice.(keywords)
			for _, added := range alternatives(inner, root, depth+1) {
				for _, earlier := range result {
					wider = append(wider, both(earlier, added))
				}
			}
			if len(wider) > maxForms || len(groups) > maxForms {
				return unknown
			}
		}
		result = wider
	}
	return result
}

func follow(root keywords, ref string) any {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	var target any = root
	for _, step := range strings.Split(pointer, "/")[1:] {
		parent, _ := target.(keywords)
		target = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return target
}

// both joins two schemas that must both hold. Where they have the same keyword,
// it keeps the second's, and so may allow more than they do.
func both(a, b keywords) keywords {
	joined := keywords{}
	maps.Copy(joined, a)
	maps.Copy(joined, b)
	if first, ok := a["required"].([]any); ok {
		second, _ := b["required"].([]any)
		joined["required"] = slices.Concat(first, second)
	}
	first, _ := a["properties"].(keywords)
	if second, _ := b["properties"].(keywords); first != nil && second != nil {
		properties := maps.Clone(first)
		for name, property := range second {
			if first[name] != nil {
				property = keywords{"allOf": []any{first[name], property}}
			}
			properties[name] = property
		}
		joined["properties"] = properties
	}
	return joined
}

var typeKinds = map[string]kind{
	"null": kindNil, "boolean": kindBoolean, "integer": kindNumber, "number": kindNumber, "string": kindString, "array": kindArray, "object": kindObject,
}

func typeOfJSON(json any) string {
	switch json.(type) {
	case bool:
		return "boolean"
	case int, float64, wideNumber:
		return "number"
	case string:
		return "string"
	case []any:
		return "array"
	case keywords:
		return "object"
	}
	return "null"
}

func formsOf(schema, root keywords) shape {
	members, listed := schema["enum"].([]any)
	if member, ok := schema["const"]; ok {
		members, listed = []any{member}, true
	}
	types, _ := schema["type"].([]any)
	switch {
	case types != nil:
	case schema["type"] != nil:
		types = []any{schema["type"]}
	case listed:
		for _, member := range members {
			if name := any(typeOfJSON(member)); !slices.Contains(types, name) {
				types = append(types, name)
			}
		}
	case schema["properties"] != nil:
		types = []any{"object"}
	case schema["items"] != nil:
		types = []any{"array"}
	}
	var forms shape
	for _, name := range types {
		name, _ := name.(string)
		f := &form{kind: typeKinds[name], integer: name == "integer", keywords: schema, root: root}
		for _, member := range members {
			if typeKinds[typeOfJSON(member)] == f.kind {
				f.members = append(f.members, member)
			}
		}
		if f.listed = listed && f.kind != kindArray && f.kind != kindObject; !listed || f.members != nil {
			forms = append(forms, f)
		}
	}
	return forms
}

func (f *form) sub(name string, schema any) shape {
	known, ok := f.inner[name]
	if !ok {
		if f.inner == nil {
			f.inner = map[string]shape{}
		}
		known = readShape(schema, f.root)
		f.inner[name] = known
	}
	return known
}

func (f *form) items() shape {
	if f.keywords["prefixItems"] != nil {
		return nil
	}
	return f.sub("", f.keywords["items"])
}

func (f *form) properties() keywords {
	properties, _ := f.keywords["properties"].(keywords)
	return properties
}

// property is the shape of a field, declared or not.
func (f *form) property(name string) shape {
	if schema := f.properties()[name]; schema != nil {
		return f.sub("."+name, schema)
	}
	return f.others()
}

func (f *form) others() shape {
	if f.keywords["patternProperties"] != nil {
		return nil
	}
	return f.sub("", f.keywords["additionalProperties"])
}

// isClosed reports whether an object may have only its declared fields.
func (f *form) isClosed() bool {
	return f.keywords["additionalProperties"] == false && f.keywords["patternProperties"] == nil
}

func (f *form) requires(name string) bool {
	required, _ := f.keywords["required"].([]any)
	return slices.Contains(required, any(name))
}

// listsRequired reports whether a field that `required` lacks is meant to be optional.
func (f *form) listsRequired() bool {
	for _, keyword := range [...]string{"if", "dependentRequired", "dependentSchemas", "dependencies", "minProperties", "not"} {
		if f.keywords[keyword] != nil {
			return false
		}
	}
	return f.keywords["required"] != nil
}

func (f *form) limit(keyword string, otherwise float64) float64 {
	if number := f.keywords[keyword]; typeOfJSON(number) == "number" {
		return toFloat(number)
	}
	return otherwise
}

func (f *form) bounds() (low, high float64) {
	up, down := math.Inf(1), math.Inf(-1)
	low, high = f.limit("minimum", down), f.limit("maximum", up)
	if bound := f.limit("exclusiveMinimum", down); bound > down {
		low = max(low, math.Nextafter(bound, up))
	}
	if bound := f.limit("exclusiveMaximum", up); bound < up {
		high = min(high, math.Nextafter(bound, down))
	}
	low, high = widened(low, high)
	if f.integer {
		return math.Ceil(low), math.Floor(high)
	}
	return low, high
}

func (s shape) allowsNil() bool {
	return s == nil || slices.ContainsFunc(s, func(f *form) bool { return f.kind == kindNil })
}

// hasLimits reports whether a schema asks for more than types, members and fields.
func hasLimits(schema any) bool {
	own, _ := schema.(keywords)
	for keyword, argument := range own {
		switch keyword {
		case "type", "enum", "const", "required", "title", "description", "default":
		case "items":
			if hasLimits(argument) {
				return true
			}
		case "properties":
			if properties, _ := argument.(keywords); slices.ContainsFunc(slices.Collect(maps.Values(properties)), hasLimits) {
				return true
			}
		default:
			return true
		}
	}
	return false
}
