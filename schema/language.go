package schema

import _ "embed"

//go:embed graph.schema.json
var language string

// Language returns the JSON Schema of a graph file, for editors and the language
// server. It is generated from the table that the parser reads, and a test in
// package dsl holds the two to the same verdicts.
func Language() []byte { return []byte(language) }
