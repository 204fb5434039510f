package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/diag"
)

// AssignableTo reports whether a value of t may be written where want is
// wanted. If not, reason is a clause such as "field `score` is a string, not a
// number" or "the value is nil, not an array". It refuses only what is certain:
// an unknown type passes, a nullable one passes as its type does, and a number
// passes as an integer unless it is a fractional literal.
func (t *Type) AssignableTo(want *Type) (reason string, ok bool) {
	left := effort(100_000)
	place, fault := left.mismatch(t, want)
	switch {
	case fault == "":
		return "", true
	case place == "":
		return "the value " + fault, false
	case place == "[]":
		return "each item " + fault, false
	case place[0] == '[':
		return "item " + quoteName(place) + " " + fault, false
	}
	return "field " + quoteName(place[1:]) + " " + fault, false
}

// mismatch returns the path to the first part of got that want refuses, and why.
func (e *effort) mismatch(got, want *Type) (place, fault string) {
	if got == want || got.possible() == kindAny || want.possible() == kindAny || !e.spend(1) {
		return "", ""
	}
	switch got.kinds.present() & want.kinds {
	case 0:
		if got.kinds == kindFraction && want.kinds&kindInt != 0 {
			return "", "has a fraction, so it is not an integer"
		}
		return "", fmt.Sprintf("is %s, not %s", got.Describe(), want.Describe())
	case kindString:
		return "", e.textMismatch(got, want)
	case kindArray:
		for i, item := range got.items {
			if place, fault := e.mismatch(item, want.element); fault != "" {
				return fmt.Sprintf("[%d]%s", i, place), fault
			}
		}
		if got.items == nil {
			if place, fault := e.mismatch(got.element, want.element); fault != "" {
				return "[]" + place, fault
			}
		}
	case kindObject:
		if got.object != nil && want.object != nil {
			return e.objectMismatch(got.object, want.object)
		}
	}
	return "", ""
}

func (e *effort) textMismatch(got, want *Type) string {
	if len(got.texts) == 0 || want.texts == nil {
		return ""
	}
	for _, text := range got.texts {
		if !e.spend(1+len(want.texts)/16) || slices.Contains(want.texts, text) {
			return ""
		}
	}
	fault := fmt.Sprintf("is %s, not %s", alternatives(sample(got.texts, quoteText)), alternatives(sample(want.texts, quoteText)))
	if near, ok := diag.Suggest(got.texts[0], want.texts); ok {
		fault += fmt.Sprintf(" (did you mean %s?)", quoteText(near))
	}
	return fault
}

func (e *effort) objectMismatch(got, want *objectType) (place, fault string) {
	for _, name := range got.names() {
		if !e.spend(1) {
			return "", ""
		}
		wanted, declared := want.fields[name]
		if !declared {
			wanted = want.rest
		}
		// A value from elsewhere may carry more fields than the schema cares to name.
		if !declared && !want.open && (got.literal || want.sealed && slices.Contains(got.required, name)) {
			fault = "is not in the schema"
			if near, ok := want.suggest(name); ok {
				fault += fmt.Sprintf(" (did you mean %s?)", quoteName(near))
			} else if len(want.fields) > 0 {
				fault += ", which has " + strings.Join(sample(want.names(), quoteName), ", ")
			}
			return "." + name, fault
		}
		if place, fault := e.mismatch(got.fields[name], wanted); fault != "" {
			return "." + name + place, fault
		}
	}
	for _, name := range want.required {
		if _, ok := got.fields[name]; !ok && (got.literal || got.sealed) {
			return "." + name, "is required, but missing"
		}
	}
	return "", ""
}
