package lsp

import (
	"strings"

	"github.com/graphc/graphc/dsl/expression"
)

// A scope has the names that an expression may use.
type scope map[string]*expression.Type

func (s scope) Type(name string) (*expression.Type, bool) {
	t, ok := s[name]
	return t, ok
}

// A fragment is an expression up to the cursor's word.
type fragment struct {
	text string
	code string // the text, with blanks inside its strings
}

func newFragment(text string) fragment {
	code := []byte(text)
	for _, s := range literals(text) {
		copy(code[s.Start:], strings.Repeat(" ", s.End-s.Start))
	}
	return fragment{text, string(code)}
}

func (f fragment) inString() bool {
	all := literals(f.text)
	return len(all) > 0 && all[len(all)-1].End == len(f.text)
}

// owner returns the type of what stands before the fragment's last dot, and
// false if it does not end with one.
func (f fragment) owner(s scope) (*expression.Type, bool) {
	code, ok := strings.CutSuffix(f.code, ".")
	if !ok || strings.HasSuffix(code, ".") {
		return nil, false
	}
	return f.typeBefore(len(strings.TrimSuffix(code, "?")), s), true
}

// typeBefore types the chain of names, fields, indexes and calls that ends at an offset.
func (f fragment) typeBefore(end int, s scope) *expression.Type {
	start := end
	for start > 0 {
		char := f.code[start-1]
		if char == ')' || char == ']' {
			start = max(f.opener(start-1), 0)
		} else if isWordChar(rune(char)) || char == '.' || char == '#' || strings.HasPrefix(f.code[start-1:], "?.") {
			start--
		} else {
			break
		}
	}
	chain := f.text[start:end]
	if chain == "" || chain[0] == '.' || chain[0] == '#' {
		s, chain = scope{"it": f.predicateItem(start, s)}, "it"+strings.TrimPrefix(chain, "#")
	}
	parsed, err := expression.Parse(chain)
	if err != nil {
		return nil
	}
	t, _ := parsed.Check(s)
	return t
}

// opener finds the innermost bracket that is open at an offset, or -1.
func (f fragment) opener(offset int) int {
	for depth, i := 0, offset-1; i >= 0; i-- {
		switch f.code[i] {
		case ')', ']', '}':
			depth++
		case '(', '[', '{':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// predicateItem is the type of `#` at an offset: an item of the list that the
// call around it takes, through a pipe or as its first argument.
func (f fragment) predicateItem(offset int, s scope) *expression.Type {
	for open := f.opener(offset); open >= 0; offset, open = open, f.opener(open) {
		name := wordAround(f.code, open).Start
		if f.code[open] != '(' || name == open {
			continue
		}
		if list, piped := strings.CutSuffix(strings.TrimSpace(f.code[:name]), "|"); piped && !strings.HasSuffix(list, "|") {
			return f.typeBefore(len(strings.TrimRight(f.code[:strings.LastIndexByte(f.code[:name], '|')], " \n")), s).Element()
		}
		for i := open + 1; i < offset; i++ {
			if f.code[i] == ',' && f.opener(i) == open {
				return f.typeBefore(len(strings.TrimRight(f.code[:i], " \n")), s).Element()
			}
		}
	}
	return nil
}
