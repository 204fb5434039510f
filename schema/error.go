package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// Error is a fault in a value, or in a schema that was being compiled.
type Error struct {
	// Path leads to the fault: a string is an object's key, an int an array's index.
	Path    []any
	Message string
}

// Error reads like "at `people[2].age`: expected integer, but got a string".
func (e *Error) Error() string {
	if len(e.Path) == 0 {
		return e.Message
	}
	var place strings.Builder
	for _, step := range e.Path {
		key, isKey := step.(string)
		switch {
		case !isKey:
			fmt.Fprintf(&place, "[%d]", step)
		case key == "" || strings.ContainsFunc(key, func(r rune) bool { return strings.ContainsRune(" .[]`", r) || !strconv.IsPrint(r) }):
			fmt.Fprintf(&place, "[%q]", key)
		default:
			place.WriteString("." + key)
		}
	}
	return fmt.Sprintf("at `%s`: %s", strings.TrimPrefix(place.String(), "."), e.Message)
}

// explain picks one fault from the library's tree of them, whose order is random.
func explain(err error, value any) *Error {
	tree, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return &Error{Message: withoutResource(strings.TrimPrefix(err.Error(), "jsonschema: "))}
	}
	return firstFault(tree, value)
}

// restoreDigits puts a long bound into the messages as the schema has it. The library shows it rounded.
func restoreDigits(tree *jsonschema.ValidationError, schemaJSON map[string]any) {
	for _, cause := range tree.Causes {
		restoreDigits(cause, schemaJSON)
	}
	_, pointer, _ := strings.Cut(tree.AbsoluteKeywordLocation, "#")
	_, bound := follow(pointer, schemaJSON)
	digits, _ := jsonvalue.Digits(bound)
	if rounded, _ := strconv.ParseFloat(digits, 64); math.Abs(rounded) >= 1<<53 { // 0 if the keyword has no whole number
		tree.Message = strings.Replace(tree.Message, fmt.Sprint(" ", rounded), " "+digits, 1)
	}
}

func firstFault(tree *jsonschema.ValidationError, root any) *Error {
	keyword := path.Base(tree.KeywordLocation)
	place, value := follow(tree.InstanceLocation, root)
	if len(tree.Causes) == 0 || keyword == "minContains" {
		return &Error{Path: place, Message: reword(keyword, tree.Message, value)}
	}
	faults := make([]*Error, len(tree.Causes))
	for i, cause := range tree.Causes {
		faults[i] = firstFault(cause, root)
	}
	if tree.Message != "anyOf failed" && tree.Message != "oneOf failed" {
		return slices.MinFunc(faults, compareFaults)
	}
	// The alternative that got furthest into the value is most likely the one meant.
	deepest := slices.MaxFunc(faults, func(a, b *Error) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	if len(deepest.Path) > len(place) || len(faults) == 1 {
		return deepest
	}
	reasons := make([]string, len(faults))
	for i, fault := range faults {
		reasons[i] = fault.Message
	}
	return &Error{Path: place, Message: "fits none of the alternatives: " + strings.Join(firstFew(slices.Compact(reasons)), "; ")}
}

func compareFaults(a, b *Error) int {
	order := slices.CompareFunc(a.Path, b.Path, func(a, b any) int {
		if i, ok := a.(int); ok {
			j, _ := b.(int)
			return cmp.Compare(i, j)
		}
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	})
	return cmp.Or(order, cmp.Compare(a.Message, b.Message))
}

// follow resolves a JSON pointer, which the library also escapes as a URL's path.
func follow(pointer string, value any) (steps []any, found any) {
	for _, token := range strings.Split(pointer, "/")[1:] {
		if unescaped, err := url.PathUnescape(token); err == nil {
			token = unescaped
		}
		token = strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
		array, _ := value.([]any)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(array) {
			steps, value = append(steps, i), array[i]
			continue
		}
		object, _ := value.(map[string]any)
		steps, value = append(steps, token), object[token]
	}
	return steps, value
}

func reword(keyword, message string, value any) string {
	switch keyword {
	case "type":
		if expected, _, ok := strings.Cut(message, ", but got "); ok {
			return expected + ", but got " + jsonvalue.Describe(value)
		}
	case "additionalProperties":
		if list, ok := strings.CutPrefix(message, "additionalProperties '"); ok {
			names := strings.Split(strings.TrimSuffix(list, "' not allowed"), "', '")
			slices.Sort(names)
			return "properties that are not allowed: '" + strings.Join(firstFew(names), "', '") + "'"
		}
	}
	return message
}

func firstFew(texts []string) []string {
	const few = 5
	if len(texts) > few {
		return append(texts[:few:few], "...")
	}
	return texts
}

func withoutResource(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, resource, ""), "graphc:///", "")
}
