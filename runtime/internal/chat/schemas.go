package chat

// Endpoints take only a part of JSON Schema. These functions fit a schema to it.
// The answer is still checked against the schema as it was written.

import (
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// mapSubschemas copies a schema, and changes each schema directly inside it.
func mapSubschemas(schema object, change func(object) object) object {
	one := func(value any) any {
		if inner, ok := value.(object); ok {
			return change(inner)
		}
		return value
	}
	copied := make(object, len(schema))
	for keyword, value := range schema {
		switch keyword {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			if named, ok := value.(object); ok {
				named = maps.Clone(named)
				for name, inner := range named {
					named[name] = one(inner)
				}
				value = named
			}
		case "anyOf", "oneOf", "allOf", "prefixItems", "items", "additionalProperties", "contains", "not", "if", "then", "else":
			if listed, ok := value.([]any); ok {
				listed = slices.Clone(listed)
				for i, inner := range listed {
					listed[i] = one(inner)
				}
				value = listed
			}
			value = one(value)
		}
		copied[keyword] = value
	}
	return copied
}

func hasType(schema object, name string) bool {
	types, _ := schema["type"].([]any)
	return schema["type"] == name || slices.Contains(types, any(name))
}

// withItems gives every array its `items`, without which OpenAI and Gemini refuse a request.
func withItems(schema object) object {
	schema = mapSubschemas(schema, withItems)
	if hasType(schema, "array") && schema["items"] == nil {
		schema["items"] = object{}
	}
	return schema
}

// strictKeywords are those that every endpoint with `strict` takes.
var strictKeywords = []string{
	"type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf", "$ref", "$defs", "definitions",
	"title", "description", orderKeyword,
}

// asStrict closes every object and requires all its properties, of which the optional
// ones may then be null. Other rules go into the description. It is not ok for a schema
// that leaves a value's type or an object's properties open, since `strict` cannot say that.
func asStrict(schema object) (strict object, ok bool) {
	ok = true
	var convert func(object) object
	convert = func(schema object) object {
		ok = ok && !mayHaveUnlistedProperties(schema)
		schema = mapSubschemas(withStrictKeywords(schema), convert)
		if schema["type"] == nil && isObject(schema) {
			schema["type"] = "object"
		}
		if words, _ := schema["enum"].([]any); schema["type"] == nil && len(words) > 0 && !slices.ContainsFunc(words, isNotText) {
			schema["type"] = "string"
		}
		properties, _ := schema["properties"].(object)
		switch {
		case schema["type"] == nil && schema["anyOf"] == nil && schema["$ref"] == nil:
			ok = false
		case hasType(schema, "object") && len(properties) == 0:
			ok = false
		case hasType(schema, "object"):
			requireAll(schema, properties)
		}
		return schema
	}
	strict = convert(schema)
	return strict, ok
}

// mayHaveUnlistedProperties reports whether a schema asks for any beyond its `properties`, which a closed object would forbid.
func mayHaveUnlistedProperties(schema object) bool {
	properties, _ := schema["properties"].(object)
	required, _ := schema["required"].([]any)
	has := func(keyword string) bool { return schema[keyword] != nil && schema[keyword] != false }
	return slices.ContainsFunc([]string{"additionalProperties", "patternProperties", "allOf", "then", "else"}, has) ||
		slices.ContainsFunc(required, func(name any) bool { return properties[jsonvalue.Text(name)] == nil })
}

func isNotText(value any) bool {
	_, isText := value.(string)
	return !isText
}

func withStrictKeywords(schema object) object {
	if reference := schema["$ref"]; reference != nil && schema["$defs"] == nil {
		return object{"$ref": reference} // nothing may stand beside it
	}
	kept, others := object{}, object{}
	for keyword, value := range schema {
		switch {
		case slices.Contains(strictKeywords, keyword):
			kept[keyword] = value
		case keyword == "oneOf" && schema["anyOf"] == nil:
			kept["anyOf"] = value
		default:
			others[keyword] = value
		}
	}
	if len(others) > 0 {
		description, _ := kept["description"].(string)
		rules, _ := jsonvalue.Encode(inWrittenOrder(others)) // it came from JSON
		kept["description"] = strings.TrimSpace(description + " " + string(rules))
	}
	return kept
}

func requireAll(schema, properties object) {
	required, _ := schema["required"].([]any)
	var all []any
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		all = append(all, name)
		if !slices.Contains(required, any(name)) {
			properties[name] = object{"anyOf": []any{properties[name], object{"type": "null"}}}
		}
	}
	schema["required"], schema["additionalProperties"] = all, false
}

// maxReferences ends a chain of `$ref` that leads round in a circle.
const maxReferences = 32

// dropNulls removes the nulls that stand for absent properties under [asStrict], and reports whether there were any.
func dropNulls(value any, schema, root object, references int) (dropped bool) {
	if reference, ok := schema["$ref"].(string); ok && references < maxReferences {
		target := root
		for _, step := range strings.Split(reference, "/")[1:] {
			target, _ = target[step].(object)
		}
		return dropNulls(value, target, root, references+1)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		forms, _ := schema[keyword].([]any)
		for _, form := range forms {
			form, _ := form.(object)
			dropped = dropNulls(value, form, root, references) || dropped
		}
	}
	switch value := value.(type) {
	case []any:
		each, _ := schema["items"].(object)
		for _, item := range value {
			dropped = dropNulls(item, each, root, 0) || dropped
		}
	case object:
		properties, _ := schema["properties"].(object)
		required, _ := schema["required"].([]any)
		if !maps.EqualFunc(value, properties, func(_, _ any) bool { return true }) {
			break // it has the form of another schema, since a strict answer has every property
		}
		for name, field := range value {
			if field == nil && !slices.Contains(required, any(name)) {
				delete(value, name)
				dropped = true
			}
			inner, _ := properties[name].(object)
			dropped = dropNulls(field, inner, root, 0) || dropped
		}
	}
	return dropped
}
