package lsp

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
)

// listItem stands in a path for any item of a list.
const listItem = "-"

// A spot is a value of a YAML document, and the way to it.
type spot struct {
	parent *spot    // nil for the whole document
	key    dsl.Name // listItem in a list
	value  *dsl.Value
}

func (s *spot) path() []string {
	if s.parent == nil {
		return nil
	}
	return append(s.parent.path(), s.key.Text)
}

// search returns the first spot that matches, or nil. What stands under an
// `x-` key is found where an alias uses it, since only there has it a meaning.
func search(root *dsl.Value, matches func(*spot) bool) *spot {
	if root == nil {
		return nil
	}
	used := *root
	used.Fields = slices.DeleteFunc(slices.Clone(root.Fields), func(f dsl.Field) bool { return strings.HasPrefix(f.Key.Text, "x-") })
	return (&spot{value: &used}).search(matches)
}

func (s *spot) search(matches func(*spot) bool) *spot {
	if matches(s) {
		return s
	}
	for _, field := range s.value.Fields {
		if found := (&spot{s, field.Key, field.Value}).search(matches); found != nil {
			return found
		}
	}
	for _, item := range s.value.Items {
		if found := (&spot{s, dsl.Name{Text: listItem}, item}).search(matches); found != nil {
			return found
		}
	}
	return nil
}
