package openapi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// Schema is a schema of any version of OpenAPI, with its references followed and its
// `allOf` joined. It may contain itself. The zero Schema allows anything.
//
// What it cannot hold is left out, so it may allow more than the document does.
type Schema struct {
	Description string
	Types       []string // as in JSON Schema; nil for any
	Enum        []any
	Items       *Schema // nil for any
	Fields      []Field
	// Others is the schema of the fields that are not listed. It is nil if none are expected.
	Others *Schema
	// Choices has the alternatives, each of them whole. Then only Description is set beside it.
	Choices []*Schema

	sealed bool           // the document forbids other fields
	limits map[string]any // such as `maximum`
}

// Field is a field of an object.
type Field struct {
	Name, Description    string
	Schema               *Schema
	Required, Deprecated bool
	// ReadOnly and WriteOnly mark a field of replies alone, and of requests alone.
	ReadOnly, WriteOnly bool
}

// Field returns the field with a name, or nil.
func (s *Schema) Field(name string) *Field {
	if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return &s.Fields[i]
	}
	return nil
}

// Allows reports whether a value may have a type. It goes by a schema without choices.
func (s *Schema) Allows(name string) bool {
	return s.Types == nil || slices.Contains(s.Types, name) || name == "integer" && slices.Contains(s.Types, "number")
}

// IsAny reports whether the schema says nothing of a value.
func (s *Schema) IsAny() bool {
	return s == nil || s.Types == nil && s.Enum == nil && s.Fields == nil && s.Choices == nil && s.Others == nil
}

// Alternatives lists the choices, at any depth, or else the schema itself.
func (s *Schema) Alternatives() []*Schema {
	var found []*Schema
	seen := map[*Schema]bool{}
	var add func(*Schema)
	add = func(s *Schema) {
		if seen[s] {
			return
		}
		if seen[s] = true; s.Choices == nil {
			found = append(found, s)
		}
		for _, choice := range s.Choices {
			add(choice)
		}
	}
	if add(s); found == nil {
		return []*Schema{{}}
	}
	return found
}

// maxSteps bounds the work on one operation or component, since choices multiply. What lies past it allows anything.
const maxSteps = 200_000

type schemaReader struct {
	known map[string]*Schema // by the nodes that it was read from
	steps int
}

func newSchemaReader() *schemaReader { return &schemaReader{known: map[string]*Schema{}} }

// read gives the schema of a value that fits all of some written ones.
func (r *schemaReader) read(written ...*node) *Schema { return r.readChosen(written, nil) }

// readChosen leaves out the `oneOf` and `anyOf` lists from which a choice has been made.
func (r *schemaReader) readChosen(written, chosen []*node) *Schema {
	parts := r.partsOf(written)
	if r.steps += 1 + len(chosen); r.steps > maxSteps {
		return &Schema{}
	}
	var key strings.Builder
	for _, n := range slices.Concat(parts, chosen) {
		fmt.Fprintf(&key, "%p", n)
	}
	if s := r.known[key.String()]; s != nil {
		return s
	}
	s := &Schema{Description: keyword(parts, "description").text()}
	r.known[key.String()] = s
	for _, part := range parts {
		for _, choices := range [...]*node{part.get("oneOf"), part.get("anyOf")} {
			if len(choices.list()) == 0 || slices.Contains(chosen, choices) {
				continue
			}
			for _, choice := range choices.items {
				s.Choices = append(s.Choices, r.readChosen(append(slices.Clip(parts), choice), append(slices.Clip(chosen), choices)))
			}
			return s
		}
	}
	s.readTypes(parts)
	s.readLimits(parts)
	if items := mappingsUnder(parts, "items"); items != nil && s.Allows("array") && keyword(parts, "prefixItems") == nil {
		s.Items = r.read(items...)
	}
	if s.Allows("object") {
		r.readFields(s, parts, len(chosen) > 0)
	}
	return s
}

// partsOf lists, each once, some schemas and those that they take in with `$ref` and `allOf`.
func (r *schemaReader) partsOf(written []*node) []*node {
	var parts []*node
	seen := map[*node]bool{}
	var add func(*node)
	add = func(n *node) {
		if r.steps++; !n.isMapping() || seen[n] || r.steps > maxSteps {
			return
		}
		if seen[n] = true; n.target == nil || len(n.keys) > 1 {
			parts = append(parts, n)
		}
		add(n.target)
		for _, inner := range n.get("allOf").list() {
			add(inner)
		}
	}
	for _, n := range written {
		add(n)
	}
	return parts
}

// keyword gives the value in the first part that has it.
func keyword(parts []*node, name string) *node {
	for _, part := range parts {
		if value := part.get(name); value != nil {
			return value
		}
	}
	return nil
}

func mappingsUnder(parts []*node, name string) []*node {
	var found []*node
	for _, part := range parts {
		if value := part.get(name); value.isMapping() {
			found = append(found, value)
		}
	}
	return found
}

func flagged(parts []*node, name string) bool {
	return slices.ContainsFunc(parts, func(part *node) bool { return part.get(name).isTrue() })
}

func (s *Schema) readTypes(parts []*node) {
	for _, part := range parts {
		s.narrowTypes(typesOf(part))
	}
	switch {
	case s.Types != nil:
	case keyword(parts, "properties") != nil:
		s.Types = []string{"object"}
	case keyword(parts, "items") != nil:
		s.Types = []string{"array"}
	}
	for _, part := range parts {
		s.narrowEnum(part)
	}
	if flagged(parts, "nullable") || flagged(parts, "x-nullable") {
		if !s.Allows("null") {
			s.Types = append(s.Types, "null")
		}
		if s.Enum != nil && !slices.Contains(s.Enum, nil) {
			s.Enum = append(s.Enum, nil)
		}
	}
}

// typesOf is nil for a type that JSON lacks, such as 2.0's `file`.
func typesOf(part *node) []string {
	written := part.get("type").list()
	if written == nil {
		written = []*node{part.get("type")}
	}
	var types []string
	for _, one := range written {
		if !slices.Contains([]string{"string", "integer", "number", "boolean", "array", "object", "null"}, one.text()) {
			return nil
		}
		if !slices.Contains(types, one.text()) {
			types = append(types, one.text())
		}
	}
	return types
}

// narrowTypes takes the later of two parts that contradict each other, as that is meant to replace the other.
func (s *Schema) narrowTypes(types []string) {
	if common := slices.DeleteFunc(slices.Clone(types), func(name string) bool { return !s.Allows(name) }); len(common) > 0 {
		s.Types = common
	} else if types != nil {
		s.Types = types
	}
}

func (s *Schema) narrowEnum(part *node) {
	written := part.get("enum").list()
	if only := part.get("const"); only != nil {
		written = []*node{only}
	}
	var members []any
	seen := map[string]bool{}
	for _, member := range written {
		if member.tag == "" { // a list or a mapping
			return
		}
		value := member.value()
		if value != nil && s.Allows("string") && !s.Allows("integer") && !s.Allows("boolean") {
			value = member.scalar // the quotes were forgotten
		}
		if id := fmt.Sprintf("%T %s", value, jsonvalue.Text(value)); !seen[id] {
			seen[id], members = true, append(members, value)
		}
	}
	if members != nil && (s.Enum == nil || len(members) <= len(s.Enum)) {
		s.Enum = members
	}
}

func (s *Schema) readLimits(parts []*node) {
	s.limits = map[string]any{}
	for _, name := range [...]string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"} {
		if limit := keyword(parts, name); limit != nil && (limit.tag == "!!int" || limit.tag == "!!float") && limit.value() != limit.scalar {
			s.limits[name] = limit.value()
		}
	}
	for _, name := range [...]string{"Minimum", "Maximum"} { // before 3.1, a flag beside the bound
		if bound := s.limits[strings.ToLower(name)]; bound != nil && flagged(parts, "exclusive"+name) {
			s.limits["exclusive"+name] = bound
		}
	}
	for _, name := range [...]string{"minLength", "maxLength", "minItems", "maxItems"} {
		if limit := keyword(parts, name); limit != nil {
			if count, ok := limit.value().(int); ok && count >= 0 {
				s.limits[name] = count
			}
		}
	}
	if pattern := keyword(parts, "pattern").text(); pattern != "" {
		if _, err := regexp.Compile(pattern); err == nil {
			s.limits["pattern"] = pattern
		}
	}
}

func (r *schemaReader) readFields(s *Schema, parts []*node, isChoice bool) {
	var names []string
	written, required := map[string][]*node{}, map[string]bool{}
	add := func(name string, schema *node) {
		if r.steps++; written[name] == nil {
			names = append(names, name)
		}
		written[name] = append(written[name], schema)
	}
	for _, part := range parts {
		properties := part.get("properties").resolved()
		for _, name := range properties.names() {
			add(name, properties.get(name))
		}
	}
	open := len(names) == 0
	for _, part := range parts {
		for _, name := range part.get("required").list() {
			add(name.text(), nil)
			required[name.text()] = true
		}
	}
	for _, name := range names {
		own := r.partsOf(written[name])
		f := Field{
			Name: name, Schema: r.read(written[name]...), Required: required[name],
			Deprecated: flagged(own, "deprecated"), ReadOnly: flagged(own, "readOnly"), WriteOnly: flagged(own, "writeOnly"),
		}
		f.Description = cmp.Or(f.Schema.Description, keyword(own, "title").text())
		s.Fields = append(s.Fields, f)
	}
	// A schema with a discriminator and no choices stands for those that extend it.
	isBase := !isChoice && len(parts) > 0 && len(mappingsUnder(parts, "properties")) == 1 && keyword(parts, "discriminator") != nil
	addsFields := slices.ContainsFunc([]string{"patternProperties", "then", "else", "dependentSchemas", "$dynamicRef"}, func(name string) bool { return keyword(parts, name) != nil })
	hasAnchor := slices.ContainsFunc(parts, func(part *node) bool { return part.target == nil && part.get("$ref") != nil })
	switch others := keyword(parts, "additionalProperties"); {
	case isBase || addsFields || hasAnchor || others.isTrue() || keyword(parts, "unevaluatedProperties").isMapping():
		s.Others = &Schema{}
	case others.isMapping():
		s.Others = r.read(others)
	case others != nil:
		s.sealed = true
	case open:
		s.Others = &Schema{}
	}
}
