package form

// The box for a value that cannot be a field.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const curlyQuotes = "“”„«»"

// readJSON also takes plain text, if the schema does. Where both would do, JSON wins, as it does for `-i`.
func (s *shape) readJSON(text string) (value any, problem string) {
	text = strings.TrimSpace(text)
	cleaned := cleanJSON(text)
	value, err := jsonvalue.Parse([]byte(cleaned))
	mayBeText := s.takes("") && strings.IndexAny(cleaned, "{[") != 0
	switch {
	case mayBeText && (err != nil || !s.takes(value)):
		return text, ""
	case err == nil:
		return value, s.document.unknownField([]any{s.source}, value)
	}
	problem = "This is not JSON: " + JSONFault(cleaned, err) + "."
	if strings.ContainsAny(text, "‘’'") || s.takes("") {
		problem += ` Put each name and text in double quotes, like "this".`
	}
	return nil, problem
}

// takes reports whether the schema allows the type of a value.
func (s *shape) takes(value any) bool {
	isAlike := func(other any) bool { return typeOf(other) == typeOf(value) }
	for _, branch := range s.document.branches(s.keywords, map[string]bool{}) {
		takesInteger := slices.Contains(types(branch), "integer") && jsonvalue.Describe(value) == "an integer"
		if takesInteger || slices.Contains(types(branch), any(typeOf(value))) || slices.ContainsFunc(constants(branch), isAlike) {
			return true
		}
	}
	return types(s.keywords) == nil && constants(s.keywords) == nil && !s.has("anyOf") && !s.has("oneOf")
}

func typeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case []any:
		return "array"
	case object:
		return "object"
	}
	return "number"
}

// cleanJSON undoes what a phone does to JSON: curly quotes around a text, a capital
// in True, and other kinds of space and minus. It leaves what is inside a text alone.
func cleanJSON(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '"' || strings.ContainsRune(curlyQuotes, r):
			inside, rest, isClosed := cutQuoted(text[size:], r != '"')
			out.WriteString(`"` + inside)
			if isClosed {
				out.WriteByte('"')
			}
			text = rest
			continue
		case r == '−' || r == '–':
			r = '-'
		case unicode.IsSpace(r) && r != '\n':
			r = ' '
		}
		out.WriteRune(unicode.ToLower(r))
		text = text[size:]
	}
	return out.String()
}

// cutQuoted finds the end of a quoted text. A curly quote ends one that began
// with a curly quote, but only where JSON can go on after it.
func cutQuoted(text string, isCurly bool) (inside, rest string, isClosed bool) {
	isEscaped := false
	for at, r := range text {
		switch {
		case isEscaped:
			isEscaped = false
		case r == '\\':
			isEscaped = true
		case r == '"':
			return text[:at], text[at+1:], true
		case isCurly && strings.ContainsRune(curlyQuotes, r):
			rest = text[at+utf8.RuneLen(r):]
			if next := strings.TrimLeftFunc(rest, unicode.IsSpace); next == "" || strings.IndexByte(":,]}", next[0]) >= 0 {
				return text[:at], rest, true
			}
		}
	}
	return text, "", false
}

// JSONFault says where a text is broken that did not parse.
func JSONFault(text string, notJSON error) string {
	if errors.Is(notJSON, io.ErrUnexpectedEOF) {
		return "it ends too early, so a quote or a bracket is not closed"
	}
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	if !ok {
		return notJSON.Error()
	}
	before := text[:max(syntax.Offset-1, 0)]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	message := syntax.Error()
	if r, size := utf8.DecodeRuneInString(text[len(before):]); size > 1 { // the message has only its first byte
		message = strings.Replace(message, strconv.QuoteRune(rune(text[len(before)])), strconv.QuoteRune(r), 1)
	}
	return fmt.Sprintf("%s, at line %d, column %d", message, strings.Count(before, "\n")+1, utf8.RuneCountInString(line)+1)
}

// unknownField gives the error for a field that none of some schemas names, or "".
// The validator accepts such a field, but a graph cannot read it: to the type checker,
// an object with `properties` has no others unless `additionalProperties` says so.
func (d document) unknownField(schemas []any, values ...any) string {
	var branches []object
	followed := map[string]bool{}
	for _, source := range schemas {
		branches = append(branches, d.branches(d.flatten(source, followed), followed)...)
	}
	named, isOpen := map[string][]any{}, false
	var ofItems, ofOthers []any
	for _, branch := range branches {
		for name, property := range properties(branch) {
			named[name] = append(named[name], property)
		}
		for _, name := range list(branch["required"]) {
			named[jsonvalue.Text(name)] = append(named[jsonvalue.Text(name)], object{})
		}
		ofItems = append(append(ofItems, branch["items"]), list(branch["prefixItems"])...)
		ofOthers = append(ofOthers, branch["additionalProperties"])
		isOpen = isOpen || takesOtherFields(branch)
	}
	isOpen = isOpen || !slices.ContainsFunc(branches, func(branch object) bool { return len(properties(branch)) > 0 })

	// All the values at one place go down together, so that its schemas are read once.
	var items, others []any
	fields := map[string][]any{}
	for _, value := range values {
		items = append(items, list(value)...)
		own, _ := value.(object)
		for _, name := range slices.Sorted(maps.Keys(own)) {
			switch {
			case named[name] != nil:
				fields[name] = append(fields[name], own[name])
			case isOpen:
				others = append(others, own[name])
			default:
				return noSuchField(name, slices.Sorted(maps.Keys(named)))
			}
		}
	}
	problem := ""
	look := func(schemas, values []any) {
		if problem == "" && len(values) > 0 {
			problem = d.unknownField(schemas, values...)
		}
	}
	look(ofItems, items)
	look(ofOthers, others)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		look(named[name], fields[name])
	}
	return problem
}

func takesOtherFields(flat object) bool {
	isAnyObject := flat["type"] == "object" && flat["properties"] == nil && flat["anyOf"] == nil && flat["oneOf"] == nil
	return isAnyObject || flat["patternProperties"] != nil || (flat["additionalProperties"] != nil && flat["additionalProperties"] != false)
}

func noSuchField(name string, known []string) string {
	problem := fmt.Sprintf("There is no field %.80q.", name)
	if meant, ok := diag.Suggest(name, known); ok {
		return fmt.Sprintf("%s Did you mean %q?", problem, meant)
	}
	return fmt.Sprintf("%s The fields are: %.300s.", problem, strings.Join(known, ", "))
}

func indented(value any) string {
	var out bytes.Buffer
	encoded, _ := jsonvalue.Encode(value) // a JSON value always encodes
	_ = json.Indent(&out, encoded, "", "  ")
	return out.String()
}
