package form

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// document is a whole schema: what a `$ref` points into.
type document object

// flatten gives a schema as one new map of keywords. It puts in what `$ref` and
// `allOf` name, and writes a choice of constants as an `enum`, and "this or null"
// as a `type`. The result may accept more than the schema does, so the validator
// has the last word. Each `$ref` is followed once, which ends a circle.
func (d document) flatten(source any, followed map[string]bool) object {
	flat := object{}
	own, _ := source.(object)
	maps.Copy(flat, own)
	delete(flat, "$ref")
	delete(flat, "allOf")
	if ref, isRef := own["$ref"].(string); isRef && !followed[ref] {
		followed[ref] = true
		merge(flat, d.flatten(d.follow(ref), followed))
	}
	for _, part := range list(own["allOf"]) {
		merge(flat, d.flatten(part, followed))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		var alternatives []any
		for _, alternative := range list(own[keyword]) {
			alternatives = append(alternatives, d.flatten(alternative, followed))
		}
		if alternatives == nil {
			continue
		}
		flat[keyword] = alternatives
		if simple := simplify(alternatives); simple != nil {
			delete(flat, keyword)
			merge(flat, simple)
		}
	}
	return flat
}

// labelsKeyword has the titles of an `enum` that simplify has made, by their tokens.
const labelsKeyword = "x-graphc-labels"

// simplify gives flat alternatives as one schema, or nil if they are really different.
func simplify(alternatives []any) object {
	var values []any
	var others []object
	labels := object{}
	for _, alternative := range alternatives {
		flat := alternative.(object)
		own := constants(flat)
		if own == nil {
			others = append(others, flat)
		}
		if len(own) == 1 {
			labels[token(own[0])] = flat["title"]
		}
		values = append(values, own...)
	}
	switch {
	case len(others) == 0:
		return object{"enum": values, labelsKeyword: labels}
	case len(others) > 1:
		return nil
	case len(values) == 0:
		return others[0]
	case len(values) == 1 && values[0] == nil && len(types(others[0])) > 0:
		others[0]["type"] = append(slices.Clone(types(others[0])), "null")
		return others[0]
	}
	return nil
}

// constants lists all the values that a flat schema allows, if it names them.
func constants(flat object) []any {
	if value, isConstant := flat["const"]; isConstant {
		return []any{value}
	}
	if flat["type"] == "null" {
		return []any{nil}
	}
	return list(flat["enum"])
}

// types lists the types that a flat schema names, or that its keywords suggest.
func types(flat object) []any {
	switch {
	case list(flat["type"]) != nil:
		return list(flat["type"])
	case flat["type"] != nil:
		return []any{flat["type"]}
	case flat["properties"] != nil:
		return []any{"object"}
	case flat["items"] != nil:
		return []any{"array"}
	}
	return nil
}

// merge adds the keywords of a part. Where both have one, the outer schema wins.
func merge(outer, part object) {
	for keyword, value := range part {
		old, isTaken := outer[keyword]
		switch {
		case !isTaken:
			outer[keyword] = value
		case keyword == "required" || keyword == orderKeyword:
			outer[keyword] = slices.Concat(list(old), list(value))
		case keyword == "properties":
			both := object{}
			maps.Copy(both, properties(outer))
			for name, property := range properties(part) {
				if first, inBoth := both[name]; inBoth {
					property = object{"allOf": []any{first, property}}
				}
				both[name] = property
			}
			outer[keyword] = both
		}
	}
}

// branches lists a flat schema, and all those that may apply to the same value.
func (d document) branches(flat object, followed map[string]bool) []object {
	dependent, _ := flat["dependentSchemas"].(object)
	all := []object{flat}
	for _, inner := range slices.Concat(list(flat["anyOf"]), list(flat["oneOf"]), []any{flat["then"], flat["else"]}, slices.Collect(maps.Values(dependent))) {
		if inner != nil {
			all = append(all, d.branches(d.flatten(inner, followed), followed)...)
		}
	}
	return all
}

// follow gives nil for a `$ref` that is no JSON pointer.
func (d document) follow(ref string) any {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	var found any = object(d)
	for _, step := range steps[1:] {
		index, err := strconv.Atoi(step)
		if items := list(found); err == nil && index >= 0 && index < len(items) {
			found = items[index]
			continue
		}
		fields, _ := found.(object)
		found = fields[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
	}
	return found
}

// compilePart compiles a part of the document, whose `$ref`s keep their meaning.
func (d document) compilePart(part any) (*schema.Schema, error) {
	if !strings.Contains(jsonvalue.Text(part), `"$ref"`) {
		return schema.Compile(object{"allOf": []any{part}})
	}
	const address, name = "graphc:///document", "graphc-part"
	definitions := object{name: part}
	own, _ := d["$defs"].(object)
	maps.Copy(definitions, own)
	whole := maps.Clone(object(d))
	whole["$id"], whole["$defs"] = address, definitions
	return schema.Compile(object{"$defs": object{"document": whole}, "$ref": address + "#/$defs/" + name})
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func properties(flat object) object {
	named, _ := flat["properties"].(object)
	return named
}
