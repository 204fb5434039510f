package schema

import _ "embed"

//go:embed graph.schema.json
var language string

// Language returns the JSON Schema of a graph file, for editors. graphc itself
// does not use it: the parser checks the same shapes with better messages, and
// a test in package dsl holds the two to the same verdicts.
func Language() []byte { return []byte(language) }
