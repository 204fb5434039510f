package dsl

import (
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// ParseTyped reads the text of an argument or a variable as a value that its
// schema accepts: 007 is text for a string and 7 for an integer. Where both would
// do, JSON wins. Where none does, the caller's check of the value says why.
func ParseTyped(text string, schemaJSON map[string]any) any {
	accepted, err := schema.Compile(schemaJSON)
	if err != nil || schemaJSON["type"] == "string" {
		return text
	}
	if value, err := jsonvalue.Parse([]byte(text)); err == nil && accepted.Validate(value) == nil {
		return value
	}
	if accepted.Validate(text) == nil {
		return text
	}
	// YAML takes what is easier to type in a shell: [a, b].
	if value, _, diagnostics := ParseData("", []byte(text)); len(diagnostics) == 0 && value.JSON() != nil {
		return value.JSON()
	}
	return text
}
