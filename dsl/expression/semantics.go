package expression

import "github.com/graphc/graphc/schema/jsonvalue"

// Semantics is a version of what expressions mean.
//
// Resuming a run evaluates its expressions again, and they must give what they
// gave before. So a wrong result is corrected only from some version on, and a
// run keeps the version that it started with. Text parses alike in all versions.
type Semantics int

// A version never changes once it is released. docs/expressions.md says how they differ.
const (
	Semantics1 Semantics = 1
	Semantics2 Semantics = 2

	// LatestSemantics is that of new runs, and of what [Parse] and [NewTemplate] return.
	LatestSemantics = Semantics2
)

// ParseJSON reads one JSON value as a run of this version does. Version 1 rounds
// a whole number that does not fit an int.
func (s Semantics) ParseJSON(data []byte) (any, error) {
	if s >= Semantics2 {
		return jsonvalue.Parse(data)
	}
	var raw any
	if err := jsonvalue.Decode(data, &raw); err != nil {
		return nil, err
	}
	return jsonvalue.Rounded(raw)
}

// Under returns the expression with the meaning that it has in that version.
func (e *Expr) Under(semantics Semantics) *Expr {
	if e.semantics == semantics {
		return e
	}
	other := *e
	other.semantics = semantics
	return &other
}

// Under returns the template with the meaning that it has in that version.
func (t *Template) Under(semantics Semantics) *Template {
	if t.semantics == semantics {
		return t
	}
	other := *t
	other.semantics = semantics
	return &other
}
