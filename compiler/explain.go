package compiler

import (
	"github.com/graphc/graphc/compiler/internal/check"
	"github.com/graphc/graphc/dsl/diag"
)

// Explanation describes one kind of mistake.
type Explanation struct {
	Code     diag.Code
	Severity diag.Severity
	Summary  string // one sentence
	Reason   string // one paragraph: why it matters
	// Bad is a whole graph with this mistake and no other. Good is the same
	// graph with the mistake fixed.
	Bad, Good string
}

// Explanations describes every check: the errors, and then the warnings.
func Explanations() []Explanation {
	var list []Explanation
	for _, c := range check.All() {
		list = append(list, Explanation{c.Code, c.Severity, c.Summary, c.Reason, c.Bad, c.Good})
	}
	return list
}

// Explain describes the check with a code, if there is one.
func Explain(code diag.Code) (Explanation, bool) {
	for _, e := range Explanations() {
		if e.Code == code {
			return e, true
		}
	}
	return Explanation{}, false
}
