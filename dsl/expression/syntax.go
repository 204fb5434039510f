package expression

import (
	"fmt"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// syntaxError rewords what expr's parser found at text[start:end], and says
// what to write where the text looks like another language.
func syntaxError(text string, start, end int, message string) *Error {
	if strings.Contains(message, "maximum allowed nodes") {
		return tooLarge(text, fmt.Sprintf("has more than %d terms", maxTerms))
	}
	if strings.Contains(message, "maximum allowed nesting") {
		return tooLarge(text, fmt.Sprintf("nests more than %d levels deep", maxDepth))
	}
	if at := indexCode(text, 0, "${{"); at >= 0 && at <= start {
		return &Error{
			Start: at, End: at + len("${{"), Message: "`${{ }}` cannot appear inside an expression",
			Help: "this is an expression already: leave out `${{` and `}}`",
		}
	}
	if start >= end {
		start, end = len(strings.TrimRight(text, spaces)), len(text)
		if start == end {
			start = 0
		}
	}
	token := text[start:end]
	err := &Error{Start: start, End: end, Message: brief(message)}
	switch {
	case strings.Contains(message, "token EOF"), strings.Contains(message, "unexpected end"):
		err.Message, err.Help = "the expression ends too early", tokenHelp(text, "", "")
		if open := unclosed(text); len(open) > 0 {
			err.Start = open[len(open)-1]
			err.End = err.Start + 1
			err.Message = fmt.Sprintf("`%c` is never closed", text[err.Start])
		}
	case strings.Contains(message, "literal not terminated"):
		err.Message, err.Help = "a string has no closing quote", "close it on the same line; write a line break as \\n"
	case strings.Contains(message, "invalid char escape"):
		err.Message, err.Help = "a string has an unknown escape", "double the backslash, or put the string in backticks"
	case strings.Contains(message, "coalesce expressions"):
		err.Message = fmt.Sprintf("`??` and `%s` need parentheses to say which comes first", token)
		err.Help = fmt.Sprintf("write `(a ?? b) %s c`", token)
	case strings.Contains(message, "out of range"):
		err.Message, err.Help = "a number is too large", fmt.Sprintf("a whole number has up to %d digits, and any other is below 1.8e308", jsonvalue.MaxDigits)
	case strings.HasPrefix(message, "invalid") && strings.Contains(message, "literal"), strings.HasPrefix(message, "bad number"):
		err.Message, err.Help = "a number is malformed", "text needs quotes, and a duration is written `duration(\"5s\")`"
	case strings.HasPrefix(message, "expected at least"):
		err.Message, err.Help = "the function needs an array and a predicate", "as in `any(items, .price > 10)`"
	case message == "expected name":
		err.Message, err.Help = "a field's name must follow `.`", "write any other key as `x[\"some-key\"]`, and an index as `x[0]`"
	case strings.HasPrefix(message, "unexpected token"), strings.HasPrefix(message, "unrecognized character"):
		err.Message, err.Help = fmt.Sprintf("unexpected `%s`", brief(token)), tokenHelp(text[:start], token, text[end:])
	}
	return err
}

func tokenHelp(before, token, after string) string {
	const predicate = "a predicate needs no parameter: `#` is the item and `.x` its field, as in `filter(items, .price > 10)`"
	switch token {
	case "=":
		switch {
		case strings.HasSuffix(before, "=="):
			return "write `==`, not `===`"
		case strings.HasSuffix(before, "!="):
			return "write `!=`, not `!==`"
		case strings.HasPrefix(after, ">"):
			return predicate
		case strings.HasPrefix(after, "~"):
			return "write `text matches \"pattern\"`"
		}
		return "write `==` to compare"
	case ">":
		if strings.HasSuffix(before, "<") {
			return "write `!=`, not `<>`"
		}
		if strings.HasSuffix(before, "-") {
			return predicate
		}
	case "&", "AND", "And":
		return "write `and` or `&&`"
	case "OR", "Or":
		return "write `or` or `||`"
	case ":":
		if brace := strings.LastIndexByte(before, '{'); brace >= 0 && strings.HasSuffix(strings.TrimRight(before[:brace], spaces), ",") {
			return "an object that a predicate gives needs parentheses, as in `map(items, ({id: .id}))`"
		}
	case "contains", "startsWith", "endsWith", "matches":
		return fmt.Sprintf("it is an operator, not a function: write `text %s \"part\"`", token)
	case "is":
		return "write `==` or `!=`, as in `x != nil`"
	case "if":
		return "write `condition ? a : b`"
	case "for":
		return "write `map(items, # * 2)` or `filter(items, # > 0)`"
	case "#", ".":
		return "`#` and `.field` stand for the item only inside a predicate, as in `any(items, .price > 10)`"
	case "“", "”", "‘", "’":
		return "write straight quotes: \" or '"
	}
	if strings.HasSuffix(strings.TrimRight(before, spaces), "|") || strings.Contains(before, " | ") {
		return "`|` passes a value to a call, as in `name | upper()`; for a choice write `or`, and for a default `??`"
	}
	return ""
}

// foreignLiteral gives our spelling of another language's constant, or "".
func foreignLiteral(name string) string {
	switch name {
	case "True", "TRUE":
		return "true"
	case "False", "FALSE":
		return "false"
	case "None", "NULL", "Null", "Nil", "undefined":
		return "nil"
	}
	return ""
}
