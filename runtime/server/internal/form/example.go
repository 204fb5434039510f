package form

import (
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// example gives JSON that the box accepts, or "" if it finds none. It only
// guesses values, and the validator picks among them.
func (s *shape) example() string {
	const longest = 300
	// The validator's time to compile a schema grows with the square of its size, and a hint is not worth that.
	const largestDocument = 20_000
	if len(jsonvalue.Text(object(s.document))) > largestDocument {
		return ""
	}
	compiled, err := s.document.compilePart(s.source)
	if err != nil {
		return ""
	}
	for _, withOptional := range []bool{true, false} {
		g := guesser{document: s.document, withOptional: withOptional, room: 200}
		for _, guess := range g.guesses(s.source, 0) {
			encoded, _ := jsonvalue.Encode(guess) // a JSON value always encodes
			_, problem := s.readJSON(string(encoded))
			if len(encoded) <= longest && problem == "" && compiled.Validate(guess) == nil {
				return string(encoded)
			}
		}
	}
	return ""
}

type guesser struct {
	document     document
	withOptional bool
	room         int // how many more schemas it may look at
}

// guesses has the most telling value first.
func (g *guesser) guesses(source any, depth int) []any {
	g.room--
	if g.room < 0 {
		return nil
	}
	flat := g.document.flatten(source, map[string]bool{})
	found := slices.Concat(list(flat["examples"]), constants(flat))
	for _, keyword := range []string{"anyOf", "oneOf"} {
		for _, alternative := range list(flat[keyword]) {
			rest := maps.Clone(flat)
			delete(rest, keyword)
			found = append(found, g.guesses(object{"allOf": []any{alternative, rest}}, depth)...)
		}
	}
	names := types(flat)
	if names == nil {
		names = []any{"string", "integer"}
	}
	for _, name := range names {
		found = append(found, g.ofType(name, flat, depth)...)
	}
	if value, hasDefault := flat["default"]; hasDefault {
		found = append(found, value)
	}
	return found
}

func (g *guesser) first(source any, depth int) any {
	if found := g.guesses(source, depth); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (g *guesser) ofType(name any, flat object, depth int) []any {
	const mostRepeats = 100
	withOptional := g.withOptional && depth < 2
	switch name {
	case "boolean":
		return []any{true}
	case "integer", "number":
		return []any{guessNumber(flat)}
	case "string":
		least, _ := flat["minLength"].(int)
		text := "text" + strings.Repeat("x", min(max(least-len("text"), 0), mostRepeats))
		if most, isBounded := flat["maxLength"].(int); isBounded {
			text = text[:min(most, len(text))]
		}
		return []any{text}
	case "array":
		items := []any{}
		for _, item := range list(flat["prefixItems"]) {
			items = append(items, g.first(item, depth+1))
		}
		least, _ := flat["minItems"].(int)
		for len(items) < min(least, mostRepeats) || (len(items) == 0 && withOptional) {
			items = append(items, g.first(flat["items"], depth+1))
		}
		return []any{items}
	case "object":
		fields := object{}
		for _, key := range slices.Sorted(maps.Keys(properties(flat))) {
			if withOptional || slices.Contains(list(flat["required"]), any(key)) {
				fields[key] = g.first(properties(flat)[key], depth+1)
			}
		}
		if properties(flat) == nil && withOptional {
			fields["name"] = g.first(flat["additionalProperties"], depth+1)
		}
		return []any{fields}
	}
	return []any{nil}
}

func guessNumber(flat object) any {
	for _, keyword := range []string{"minimum", "multipleOf", "maximum"} {
		if bound, found := flat[keyword]; found {
			return bound
		}
	}
	if bound, found := flat["exclusiveMinimum"].(int); found {
		return bound + 1
	}
	if bound, found := flat["exclusiveMaximum"].(int); found {
		return bound - 1
	}
	return 1
}
