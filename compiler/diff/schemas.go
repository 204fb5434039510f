package diff

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// propertyOrder stands for the keyword in which a plan keeps the order of `properties`, where a model or a form follows it.
const propertyOrder = "properties (order)"

// keepsOrder reports whether two schemas differ in their properties, but not in the order of those that both have.
func keepsOrder(before, after fields) bool {
	common := func(s, other fields) []any {
		order, _ := s[propertyOrder].([]any)
		named, _ := other["properties"].(fields)
		return slices.DeleteFunc(slices.Clone(order), func(name any) bool { return !has(named, jsonvalue.Text(name)) })
	}
	old, now := common(before, after), common(after, before)
	return !same(before["properties"], after["properties"]) && (len(old) < 2 && len(now) < 2 || same(old, now))
}

// schemaFields copies a JSON Schema, with the lists that have no order sorted.
func schemaFields(written fields) fields {
	f := make(fields, len(written))
	for keyword, value := range written {
		switch keyword {
		case "properties", "patternProperties", "dependentSchemas", "$defs":
			if named, ok := value.(fields); ok {
				inner := make(fields, len(named))
				for name, part := range named {
					inner[name] = subschemas(part)
				}
				value = inner
			}
		case "items", "prefixItems", "contains", "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties",
			"allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			value = subschemas(value)
		case "x-graphc-order":
			keyword = propertyOrder
		}
		f[keyword] = value
	}
	sortSets(f, "type", "required", "enum", "allOf", "anyOf")
	if types, ok := f["type"].([]any); ok && len(types) == 1 {
		f["type"] = types[0]
	}
	dropEmpty(f, "required", "items")
	return f
}

func subschemas(value any) any {
	switch v := value.(type) {
	case fields:
		return schemaFields(v)
	case []any:
		return each(v, subschemas)
	}
	return value
}

// narrowed says how a schema refuses a value that an older one took, or gives "". It goes
// keyword by keyword, and where it cannot tell, as between two patterns, it says that too.
// It assumes that nobody sends a field which the old schema does not name.
func narrowed(before, after fields) string {
	n := narrowing{before: schemaFields(before), after: schemaFields(after), followed: map[[2]string]string{}}
	if same(n.before, n.after) {
		return ""
	}
	return n.compare("", n.before, n.after)
}

type narrowing struct {
	before, after fields
	followed      map[[2]string]string // what came of each pair of references
	steps         int
}

// maxNarrowingSteps ends the search in schemas whose references and alternatives multiply.
const maxNarrowingSteps = 200_000

func (n *narrowing) compare(place string, before, after any) string {
	say := func(format string, args ...any) string { return subjectAt(place) + " " + fmt.Sprintf(format, args...) }
	old, _ := before.(fields)
	now, _ := after.(fields)
	switch n.steps++; {
	case before == false:
		return ""
	case after == false:
		return say("is no longer allowed")
	case len(now) == 0:
		return ""
	case n.steps > maxNarrowingSteps:
		return say("has changed in too many ways to follow")
	case has(old, "$ref") || has(now, "$ref"):
		return n.followReferences(place, old, now)
	}
	if values, ok := allowedValues(old); ok {
		if compiled, err := schema.Compile(now); err == nil {
			was, _ := schema.Compile(old)
			if i := slices.IndexFunc(values, func(v any) bool { return was.Validate(v) == nil && compiled.Validate(v) != nil }); i >= 0 {
				return say("can no longer be %s", quote(encode(values[i])))
			}
			return ""
		}
	}
	if branches, ok := old["anyOf"].([]any); ok {
		return firstReason(branches, func(branch any) string { return n.compare(place, joined(old, "anyOf", branch), now) })
	}
	if branches, ok := now["anyOf"].([]any); ok {
		if reason := n.compare(place, old, joined(now, "anyOf", nil)); reason != "" {
			return reason
		}
		return firstReason(typesOf(old), func(name string) string {
			one := joined(old, "type", fields{"type": name})
			if slices.ContainsFunc(branches, func(branch any) bool { return n.compare(place, one, branch) == "" }) {
				return ""
			}
			return say("may no longer fit any of `anyOf` as %s", quote(name))
		})
	}
	if reason := ownKeywords(old, now); reason != "" {
		return say("%s", reason)
	}
	return n.compareParts(place, old, now)
}

func subjectAt(place string) string {
	if place == "" {
		return "it"
	}
	return quote(strings.TrimPrefix(place, "."))
}

func firstReason[T any](list []T, reason func(T) string) string {
	for _, item := range list {
		if found := reason(item); found != "" {
			return found
		}
	}
	return ""
}

// joined puts the keywords of another schema in the place of one keyword. Where both have a
// keyword, one is dropped, so the result may take more values than the two together.
func joined(outer fields, keyword string, inner any) any {
	more, ok := inner.(fields)
	if !ok && inner == false {
		return false
	}
	all := maps.Clone(outer)
	if all == nil {
		all = fields{}
	}
	delete(all, keyword)
	maps.Copy(all, more)
	return all
}

func (n *narrowing) followReferences(place string, old, now fields) string {
	key := [2]string{fingerprint(old), fingerprint(now)}
	if reason, known := n.followed[key]; known {
		return reason
	}
	n.followed[key] = "" // for a schema that holds itself
	was := any(old)
	if reference, ok := old["$ref"].(string); ok {
		was = joined(old, "$ref", pointedAt(n.before, reference))
	}
	demands := []any{joined(now, "$ref", nil)}
	if reference, ok := now["$ref"].(string); ok {
		demands = append(demands, pointedAt(n.after, reference))
	}
	n.followed[key] = firstReason(demands, func(demand any) string { return n.compare(place, was, demand) })
	return n.followed[key]
}

func pointedAt(root any, reference string) any {
	for _, step := range strings.Split(reference, "/")[1:] {
		switch v := root.(type) {
		case fields:
			root = v[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v) {
				root = v[i]
			}
		}
	}
	return root
}

func allowedValues(s fields) ([]any, bool) {
	if has(s, "const") {
		return []any{s["const"]}, true
	}
	values, ok := s["enum"].([]any)
	return values, ok
}

func typesOf(s fields) []string {
	switch v := s["type"].(type) {
	case string:
		return []string{v}
	case []any:
		return each(v, jsonvalue.Text)
	}
	return []string{"string", "number", "boolean", "object", "array", "null"}
}

func mayBe(s fields, name string) bool {
	return slices.Contains(typesOf(s), name) || name == "integer" && slices.Contains(typesOf(s), "number")
}

// bounds has the keywords that limit a type from below (+1) or above (-1).
var bounds = []struct {
	keyword, of string
	tighter     int
}{
	{"minimum", "integer", +1}, {"exclusiveMinimum", "integer", +1}, {"maximum", "integer", -1}, {"exclusiveMaximum", "integer", -1},
	{"minLength", "string", +1}, {"maxLength", "string", -1}, {"minItems", "array", +1}, {"maxItems", "array", -1},
	{"minProperties", "object", +1}, {"maxProperties", "object", -1},
}

// opaqueKeywords can refuse values, and any new value of theirs is taken to.
var opaqueKeywords = []string{
	"enum", "const", "pattern", "multipleOf", "uniqueItems", "prefixItems", "contains", "minContains", "maxContains", "unevaluatedItems",
	"patternProperties", "propertyNames", "dependentRequired", "dependentSchemas", "unevaluatedProperties",
	"allOf", "oneOf", "not", "if", "then", "else",
}

// ownKeywords looks at all but the schemas of fields and items.
func ownKeywords(old, now fields) string {
	for _, name := range typesOf(old) {
		if !mayBe(now, name) {
			return "must now be of type " + listed(typesOf(now), "or")
		}
	}
	for _, b := range bounds {
		if !has(now, b.keyword) || !mayBe(old, b.of) || b.tighter > 0 && b.of != "integer" && now[b.keyword] == 0 {
			continue
		}
		if order, ok := jsonvalue.Compare(now[b.keyword], old[b.keyword]); !ok || order*b.tighter > 0 {
			return "now has " + quote(b.keyword+": "+encode(now[b.keyword]))
		}
	}
	for _, keyword := range opaqueKeywords {
		switch {
		case !has(now, keyword), keyword == "uniqueItems" && now[keyword] == false:
		case !has(old, keyword):
			return "must now meet " + quote(keyword)
		case !same(old[keyword], now[keyword]):
			return "must now meet another " + quote(keyword)
		}
	}
	return ""
}

func (n *narrowing) compareParts(place string, old, now fields) string {
	if mayBe(old, "array") {
		if reason := n.compare(place+"[]", old["items"], now["items"]); reason != "" {
			return reason
		}
	}
	if !mayBe(old, "object") {
		return ""
	}
	wasRequired, _ := old["required"].([]any)
	required, _ := now["required"].([]any)
	wasNeeded := placesOf(each(wasRequired, jsonvalue.Text))
	for _, name := range each(required, jsonvalue.Text) {
		if _, was := wasNeeded[name]; !was {
			return subjectAt(place+"."+name) + " is now required"
		}
	}
	oldFields, _ := old["properties"].(fields)
	newFields, _ := now["properties"].(fields)
	for _, name := range sortedKeys(oldFields, newFields) {
		was, is := oldFields[name], newFields[name]
		switch {
		case is == nil:
			is = now["additionalProperties"]
		case was == nil && oldFields != nil && !has(old, "additionalProperties"):
			continue
		case was == nil:
			was = old["additionalProperties"]
		}
		if reason := n.compare(place+"."+name, was, is); reason != "" {
			return reason
		}
	}
	if now["additionalProperties"] == false && old["additionalProperties"] != false {
		return subjectAt(place) + " can no longer have other fields"
	}
	return n.compare(place+".*", old["additionalProperties"], now["additionalProperties"])
}
