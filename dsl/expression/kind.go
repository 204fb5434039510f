package expression

import (
	"encoding/json"
	"strings"
	"time"
)

// kinds is a set of the kinds of value. Dates, durations and zones exist only
// while an expression is evaluated.
type kinds uint16

const (
	kindBool kinds = 1 << iota
	kindInt
	kindFraction
	kindString
	kindArray
	kindObject
	kindDate
	kindDuration
	kindZone
	kindNil

	kindNumber  = kindInt | kindFraction
	kindTime    = kindDate | kindDuration | kindZone
	kindOrdered = kindNumber | kindString | kindDate | kindDuration
	kindAny     = kindNil<<1 - 1
)

func kindOf(value any) kinds {
	switch value.(type) {
	case bool:
		return kindBool
	case int:
		return kindInt
	case float64, json.Number: // see isWide
		return kindFraction
	case string:
		return kindString
	case []any:
		return kindArray
	case map[string]any:
		return kindObject
	case time.Time:
		return kindDate
	case time.Duration:
		return kindDuration
	case *time.Location:
		return kindZone
	}
	return kindNil
}

// kindNamed reads a JSON Schema type's name. Any other name allows everything.
func kindNamed(name string) kinds {
	switch name {
	case "null":
		return kindNil
	case "boolean":
		return kindBool
	case "integer":
		return kindInt
	case "number":
		return kindNumber
	case "string":
		return kindString
	case "array":
		return kindArray
	case "object":
		return kindObject
	}
	return kindAny
}

// present leaves out nil, unless nothing else is possible: a value that may be
// nil passes wherever its type does.
func (k kinds) present() kinds {
	if k == kindNil {
		return k
	}
	return k &^ kindNil
}

// numeric makes integers and fractions one kind, as comparisons have it.
func (k kinds) numeric() kinds {
	if k&kindNumber != 0 {
		return k | kindNumber
	}
	return k
}

func (k kinds) names() []string {
	if k&kindFraction != 0 {
		k &^= kindInt
	}
	var names []string
	for bit, name := range [...]string{"boolean", "integer", "number", "string", "array", "object", "date", "duration", "time zone", "nil"} {
		if k&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// String gives the words for a message: "a string or an array".
func (k kinds) String() string {
	if k == kindAny || k == 0 {
		return "any value"
	}
	names := k.names()
	for i, name := range names {
		switch name {
		case "nil":
		case "integer", "array", "object":
			names[i] = "an " + name
		default:
			names[i] = "a " + name
		}
	}
	return alternatives(names)
}

func alternatives(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
