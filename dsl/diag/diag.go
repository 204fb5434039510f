// Package diag describes a mistake in a graph as data.
package diag

// Severity says whether a diagnostic keeps a graph from compiling.
type Severity string

// An error keeps a graph from compiling. A warning does not.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code names a kind of mistake, such as "unknown-node".
type Code string

// Location is a stretch of a file. Lines and columns count from 1, columns
// count Unicode code points, and the end is exclusive.
type Location struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"end_line"`
	EndColumn int    `json:"end_column"`
}

// Diagnostic is one mistake, with its evidence and its fix.
type Diagnostic struct {
	Location
	Severity Severity  `json:"severity"`
	Code     Code      `json:"code"`
	Message  string    `json:"message"`
	Help     string    `json:"help"`
	Related  []Related `json:"related"`
	// Fix is set when one edit is very likely what the author meant.
	Fix *Fix `json:"fix,omitempty"`
}

// Related is a piece of evidence at another place.
type Related struct {
	Location
	Message string `json:"message"`
}

// Fix replaces the text at its location, which may be empty, with Text.
type Fix struct {
	Location
	Title string `json:"title"`
	Text  string `json:"text"`
}
