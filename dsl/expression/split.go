package expression

import "strings"

const spaces = " \t\r\n"

// Part is a stretch of a template's string: literal text, or what stands
// inside `${{ }}` without the spaces around it.
type Part struct {
	Start, End int
	IsExpr     bool
}

// Split finds the expressions in a string. Braces and quotes nest inside them.
// No literal part is empty.
func Split(text string) ([]Part, *Error) {
	var parts []Part
	for at := 0; at < len(text); {
		open := strings.Index(text[at:], "${{")
		if open < 0 {
			return append(parts, Part{Start: at, End: len(text)}), nil
		}
		open += at
		if open > at {
			parts = append(parts, Part{Start: at, End: open})
		}
		inside := open + len("${{")
		end, err := closingBraces(text, inside)
		if err != nil {
			return nil, err
		}
		at = end + len("}}")
		start := end - len(strings.TrimLeft(text[inside:end], spaces))
		if start == end {
			return nil, &Error{Start: open, End: at, Message: "`${{ }}` holds no expression", Help: literalHelp}
		}
		parts = append(parts, Part{Start: start, End: start + len(strings.TrimRight(text[start:end], spaces)), IsExpr: true})
	}
	return parts, nil
}

const literalHelp = "for the characters themselves, write `${{ \"${{\" }}`"

// closingBraces finds the `}}` that ends the expression that starts at from.
func closingBraces(text string, from int) (int, *Error) {
	depth := 0
	for at := from; at < len(text); {
		next := skip(text, at)
		switch {
		case next > len(text):
			return 0, &Error{Start: at, End: at + 1, Message: "a string inside `${{ }}` has no closing quote"}
		case text[at] == '{':
			depth++
		case text[at] == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[at:], "}}"):
			return at, nil
		}
		at = next
	}
	return 0, &Error{Start: from - len("${{"), End: from, Message: "`${{` is never closed", Help: "end it with `}}`; " + literalHelp}
}

// skip steps over one byte of code, or a whole string or comment. After a
// string that is never closed, it returns more than len(text).
func skip(text string, at int) int {
	switch first := text[at]; first {
	case '"', '\'', '`':
		for at++; at < len(text); at++ {
			if text[at] == first {
				return at + 1
			}
			if text[at] == '\\' && first != '`' {
				at++
			}
		}
		return len(text) + 1
	case '/':
		if strings.HasPrefix(text[at:], "/*") {
			if length := strings.Index(text[at+2:], "*/"); length >= 0 {
				return at + length + 4
			}
			return len(text)
		}
		if strings.HasPrefix(text[at:], "//") { // ends with its line, or with the expression
			for at < len(text) && text[at] != '\n' && !strings.HasPrefix(text[at:], "}}") {
				at++
			}
			return at
		}
	}
	return at + 1
}

// indexCode finds word outside strings and comments, or returns -1.
func indexCode(text string, from int, word string) int {
	for at := from; at < len(text); at = skip(text, at) {
		if strings.HasPrefix(text[at:], word) {
			return at
		}
	}
	return -1
}

// unclosed lists the offsets of the brackets that text leaves open.
func unclosed(text string) []int {
	open, _ := unmatched(text)
	return open
}

// unmatched also counts the brackets that text closes without opening them.
func unmatched(text string) (open []int, closed int) {
	for at := 0; at < len(text); at = skip(text, at) {
		switch text[at] {
		case '(', '[', '{':
			open = append(open, at)
		case ')', ']', '}':
			if len(open) == 0 {
				closed++
			} else {
				open = open[:len(open)-1]
			}
		}
	}
	return open, closed
}
