// Package expression parses, types and evaluates the expressions and the
// `${{ }}` templates of a graph.
//
// The language is expr-lang, read by its own parser. Typing and evaluation
// walk that syntax tree here, because a graph needs what expr's checker and
// virtual machine do not give: optional types, JSON values only, checked
// integers, a budget on time, and messages that never show a secret.
package expression

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// The limits on one expression.
const (
	maxLength = 100_000 // bytes
	maxTerms  = 10_000
	maxDepth  = 1_000
)

// Error is a mistake in the text of an expression or a template.
type Error struct {
	// Start and End are byte offsets in the text that was given.
	Start, End    int
	Message, Help string
	// Limit says that the text is past a limit of size or nesting.
	Limit bool
}

func (e *Error) Error() string { return e.Message }

// Expr is a parsed expression. It is safe for concurrent use.
type Expr struct {
	text      string
	root      *term
	semantics Semantics
	// usesTime is set when the result may hold dates, which JSON does not have.
	usesTime bool
	// repeats is set when the result may hold one value many times over.
	repeats bool
}

// Parse reads one bare expression. It checks syntax only.
func Parse(text string) (*Expr, *Error) {
	switch {
	case len(text) > maxLength:
		return nil, tooLarge(text, fmt.Sprintf("is longer than %d bytes", maxLength))
	case strings.TrimSpace(text) == "":
		return nil, &Error{End: len(text), Message: "the expression is empty"}
	case !utf8.ValidString(text):
		return nil, &Error{End: len(text), Message: "the expression is not valid UTF-8"}
	}
	b := builder{expr: &Expr{text: text, semantics: LatestSemantics}, offsets: runeOffsets(text)}
	tree, err := parser.Parse(text)
	if err != nil && strings.Contains(err.Error(), "out of range") {
		var hidden string
		hidden, b.wide = hideWideLiterals(text)
		tree, err = parser.Parse(hidden)
	}
	if err != nil {
		var located *file.Error
		if !errors.As(err, &located) {
			return nil, &Error{End: len(text), Message: err.Error()}
		}
		return nil, syntaxError(text, b.offset(located.From), b.offset(located.To), located.Message)
	}
	b.expr.root = b.build(tree.Node)
	if b.err != nil {
		return nil, b.err
	}
	return b.expr, nil
}

// String returns the text that was parsed.
func (e *Expr) String() string { return e.text }

func tooLarge(text, how string) *Error {
	return &Error{
		End: len(text), Limit: true, Message: "the expression " + how,
		Help: "split it over several nodes, or move its data into an input or a state default",
	}
}

// runeOffsets maps expr's positions, which count runes, to bytes. It is nil
// when the two are the same.
func runeOffsets(text string) []int {
	count := utf8.RuneCountInString(text)
	if count == len(text) {
		return nil
	}
	offsets := make([]int, 0, count)
	for offset := range text {
		offsets = append(offsets, offset)
	}
	return offsets
}

// brief fits text on one short line of a message.
func brief(text string) string {
	const most = 80
	if len(text) > 4*most {
		text = strings.ToValidUTF8(text[:4*most], "") + "…"
	}
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
