// Package format lays out graph and scenario files in one style.
//
// Writing a syntax tree back out loses comments, and changes quotes and folded
// strings. So the text itself is cut into tokens, with the parser saying where
// each string lies, and only the white space around them is written anew. No
// line is split or joined, so a `# graphc:ignore` keeps to the line it is for.
// The result is then parsed, and given up if its data differs in any way.
package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// Source formats a YAML or JSON file as UTF-8. Lines end as its first line
// does. With diagnostics, which refer to the source, there is no result.
func Source(name string, data []byte) (formatted []byte, source *dsl.Source, problems []diag.Diagnostic) {
	root, source, problems := dsl.ParseData(name, data)
	if len(problems) > 0 {
		return nil, source, problems
	}
	text := layOut(newScanner(source.Text, root))
	refuse := func(code diag.Code, at dsl.Span, message, help string) ([]byte, *dsl.Source, []diag.Diagnostic) {
		return nil, source, []diag.Diagnostic{{Location: source.Locate(at), Severity: diag.Error, Code: code, Message: message, Help: help}}
	}
	if len(text) > dsl.MaxFileSize {
		return refuse("limit", dsl.Span{}, fmt.Sprintf("formatted, the file would pass the limit of %d MiB", dsl.MaxFileSize>>20), "split it")
	}
	if changed := changedValue(source.Text, root, text); changed != nil {
		return refuse("syntax", changed.Span, "this value cannot be formatted without a change of meaning", "write it in a plainer way, such as in double quotes")
	}
	return []byte(text), source, nil
}

// changedValue gives the part of the root that formatting has not kept, if any.
func changedValue(given string, root *dsl.Value, formatted string) *dsl.Value {
	if formatted == given {
		return nil
	}
	after, _, problems := dsl.ParseData("", []byte(formatted))
	if len(problems) > 0 || withoutSpace(formatted) != withoutSpace(given) {
		return root
	}
	return firstDifference(root, after)
}

// firstDifference gives the value in a that b does not have in the same place.
func firstDifference(a, b *dsl.Value) *dsl.Value {
	sameKey := func(a, b dsl.Field) bool { return a.Key.Text == b.Key.Text }
	if a.Kind != b.Kind || a.Scalar != b.Scalar || len(a.Items) != len(b.Items) || !slices.EqualFunc(a.Fields, b.Fields, sameKey) {
		return a
	}
	for i, item := range a.Items {
		if changed := firstDifference(item, b.Items[i]); changed != nil {
			return changed
		}
	}
	for i, field := range a.Fields {
		if changed := firstDifference(field.Value, b.Fields[i].Value); changed != nil {
			return changed
		}
	}
	return nil
}

func withoutSpace(text string) string {
	return strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace(text)
}
