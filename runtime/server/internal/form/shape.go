package form

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/graphc/graphc/schema/jsonvalue"
)

type kind int

const (
	jsonKind     kind = iota // a box for what cannot be a field
	textKind                 // one line or several
	numberKind               // typed as text, so that every digit is kept
	choiceKind               // one of the options
	ticksKind                // any of the options
	listKind                 // rows that can be added and removed
	groupKind                // a field for each property
	optionalKind             // a group that may be missing: a list of at most one row
	fixedKind                // a required `const`
)

const (
	// orderKeyword has the order in which properties were written, where the parser has noted it.
	orderKeyword = "x-graphc-order"
	maxDepth     = 8
	maxOptions   = 1000
)

// shape is what a schema asks of a person. Its parts are made when they are
// first needed, since a schema may contain itself.
type shape struct {
	kind     kind
	source   any    // the schema as written
	keywords object // the same, flattened
	document document
	depth    int // 0 for the whole document
	nullable bool
	integer  bool
	options  []option
	isInputs bool // it has no schema, and each member has a document of its own

	knownMembers []member
	knownItem    *shape
	knownOthers  *shape
	knownRules   []*rule
	size         int // 0 until it is measured
}

type member struct {
	key      string
	shape    *shape
	required bool
}

type option struct {
	token, label string
	value        any
}

func newDocumentShape(source object) *shape { return newShape(source, source, 0) }

func newShape(d document, source any, depth int) *shape {
	flat := d.flatten(source, map[string]bool{})
	s := &shape{source: source, keywords: flat, document: d, depth: depth}
	named := slices.DeleteFunc(slices.Clone(types(flat)), func(name any) bool { return name == "null" })
	s.nullable = len(named) < len(types(flat))
	if slices.Contains(named, "number") {
		named = slices.DeleteFunc(named, func(name any) bool { return name == "integer" })
	}
	values := constants(flat)
	switch {
	case len(values) > 0 && len(values) <= maxOptions:
		s.nullable = slices.Contains(values, nil) && (s.nullable || len(named) == 0)
		s.offer(values)
	case len(named) != 1:
	case named[0] == "boolean":
		s.offer([]any{true, false})
	case named[0] == "string":
		s.kind = textKind
	case named[0] == "integer" || named[0] == "number":
		s.kind, s.integer = numberKind, named[0] == "integer"
	case depth >= maxDepth:
	case named[0] == "object" && s.namesAllProperties():
		s.kind = groupKind
	case named[0] == "array" && flat["items"] != nil && flat["prefixItems"] == nil:
		s.kind = listKind
		if s.item().isTickable() {
			s.kind, s.options = ticksKind, s.item().options
		}
	}
	return s
}

func (s *shape) offer(values []any) {
	s.kind = choiceKind
	labels, _ := s.keywords[labelsKeyword].(object)
	for _, value := range values {
		if value != nil { // null is the field left empty
			title, _ := labels[token(value)].(string)
			s.options = append(s.options, option{token(value), cmp.Or(title, label(value)), value})
		}
	}
}

// isTickable leaves a list of booleans to rows: there the order is what matters.
func (s *shape) isTickable() bool {
	return s.kind == choiceKind && constants(s.keywords) != nil && !s.nullable
}

// token is what a browser sends for a choice. No two values share one, and none is empty.
func token(value any) string {
	text, isText := value.(string)
	if isText && text != "" && !json.Valid([]byte(text)) && !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	encoded, _ := jsonvalue.Encode(value) // a JSON value always encodes
	return string(encoded)
}

// label is how a person reads a value.
func label(value any) string {
	switch value {
	case true:
		return "Yes"
	case false:
		return "No"
	case nil:
		return "None"
	case "":
		return "(empty)"
	}
	return jsonvalue.Text(value)
}

// namesAllProperties reports whether an object has properties, and no alternative of it has others.
func (s *shape) namesAllProperties() bool {
	own := properties(s.keywords)
	for _, branch := range s.document.branches(s.keywords, map[string]bool{})[1:] {
		for name := range properties(branch) {
			if _, isOwn := own[name]; !isOwn {
				return false
			}
		}
	}
	return len(own) > 0
}

// members has the properties in their written order, if the plan has kept that.
// Otherwise the required ones come first, and the others by name.
func (s *shape) members() []member {
	if s.knownMembers != nil || s.isInputs {
		return s.knownMembers
	}
	all := properties(s.keywords)
	required := map[string]bool{}
	for _, name := range list(s.keywords["required"]) {
		required[jsonvalue.Text(name)] = true
	}
	var names []string
	for _, name := range slices.Concat(list(s.keywords[orderKeyword]), list(s.keywords["required"])) {
		names = append(names, jsonvalue.Text(name))
	}
	taken := map[string]bool{}
	for _, name := range append(names, slices.Sorted(maps.Keys(all))...) {
		property, isNamed := all[name]
		if taken[name] || property == false || (!isNamed && !required[name]) {
			continue
		}
		if !isNamed {
			property = object{}
		}
		taken[name] = true
		s.knownMembers = append(s.knownMembers, member{name, newShape(s.document, property, s.depth+1), required[name]})
	}
	return s.knownMembers
}

func (s *shape) item() *shape {
	if s.knownItem == nil {
		s.knownItem = newShape(s.document, s.keywords["items"], s.depth+1)
	}
	return s.knownItem
}

// others is the box for the properties that an object takes beside those that it names, or nil.
func (s *shape) others() *shape {
	if s.knownOthers == nil && takesOtherFields(s.keywords) {
		source := object{"type": "object"}
		for _, keyword := range []string{"additionalProperties", "patternProperties", "propertyNames"} {
			if s.has(keyword) {
				source[keyword] = s.keywords[keyword]
			}
		}
		s.knownOthers = newShape(s.document, source, s.depth+1)
	}
	return s.knownOthers
}

func (s *shape) text(keyword string) string {
	text, _ := s.keywords[keyword].(string)
	return text
}

func (s *shape) has(keyword string) bool {
	_, found := s.keywords[keyword]
	return found
}

// isLine reports whether a text is of a kind that has only one line.
func (s *shape) isLine() bool {
	const longestLine = 100
	most, isBounded := s.keywords["maxLength"].(int)
	return s.isCode() || (isBounded && most <= longestLine)
}

// isCode reports whether a text has a set form, and so is not prose.
func (s *shape) isCode() bool {
	pattern := s.text("pattern")
	allowsLines := strings.Contains(pattern, `\n`) || strings.Contains(pattern, `(?s`) || strings.Contains(pattern, `\s\S`)
	return s.text("format") != "" || (strings.HasPrefix(pattern, "^") && !allowsLines)
}
