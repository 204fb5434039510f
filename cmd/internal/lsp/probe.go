package lsp

// To learn what may stand at the cursor, the word there is replaced by a
// marker, and the line is finished in one likely way after another until the
// text is YAML. The marker's path in that document is the answer.

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
)

const marker = "graphc_cursor"

// A probe is the cursor's place in a finished copy of the text.
type probe struct {
	*spot
	text  string
	isKey bool
}

// probeAt returns nil in a comment, and where no ending helps.
func probeAt(text string, word dsl.Span) *probe {
	line := lineAround(text, word.Start)
	// Other lines are blanked only if no ending is enough, since a wrong ending makes them look wrong.
	for _, blanks := range []int{0, mostBlanks} {
		for _, ending := range endings(text[line.Start:word.Start], text[word.End:line.End]) {
			finished, root := mend(text[:word.Start]+marker+ending+text[line.End:], word.Start, blanks)
			if found := search(root, hasMarker); found != nil {
				return &probe{found, finished, strings.Contains(found.key.Text, marker)}
			}
		}
	}
	return nil
}

func hasMarker(s *spot) bool {
	scalar, _ := s.value.Scalar.(string)
	return strings.Contains(s.key.Text, marker) || strings.Contains(scalar, marker)
}

// endings lists what the rest of a line may be meant to be, the likeliest first.
func endings(before, after string) []string {
	quote, brackets := unclosed(before)
	asKey := quote + ": ~"
	list := []string{after, asKey + strings.TrimPrefix(after, quote)}
	// The word may be the end of a name such as `X-Team`.
	indent := strings.TrimRightFunc(before, func(char rune) bool { return isWordChar(char) || char == '-' })
	if strings.Trim(indent, " -") == "" && !strings.Contains(after, ":") { // YAML would take a lone word for a value
		slices.Reverse(list)
	}
	return append(list, quote+brackets, asKey+brackets, quote+brackets+",", asKey+brackets+",")
}

// unclosed returns what would close the quote and the brackets that a line has opened.
func unclosed(line string) (quote, brackets string) {
	startsValue := true
	for i := 0; i < len(line); i++ {
		switch char := line[i : i+1]; {
		case quote == `"` && char == `\`, quote == "'" && strings.HasPrefix(line[i:], "''"):
			i++
		case quote != "":
			if char == quote {
				quote, startsValue = "", false
			}
		case char == " ":
		case startsValue && (char == `"` || char == "'"):
			quote = char
		case startsValue && char == "[":
			brackets = "]" + brackets
		case startsValue && char == "{":
			brackets = "}" + brackets
		case strings.HasPrefix(brackets, char):
			brackets, startsValue = brackets[1:], false
		default:
			startsValue = char == ":" || char == "-" && startsValue || char == "," && brackets != ""
		}
	}
	return quote, brackets
}

// expression returns the expression that the cursor is in, up to the cursor's word.
func (p *probe) expression() (before string, ok bool) {
	if p.isKey {
		return "", false
	}
	before, _, _ = strings.Cut(p.value.Scalar.(string), marker)
	if open := strings.LastIndex(before, "${{"); open >= 0 {
		before = before[open+len("${{"):]
		return before, strings.Count(before, "}") < strings.Count(before, "{")+len("}}")
	}
	return before, shapesAt(p.path()).isExpression()
}

// scopeAt asks the compiler for the names at a probe, with a sound expression
// in place of the half-typed one.
func (d *document) scopeAt(p *probe) scope {
	if path := p.path(); isInRule(path) {
		return d.ruleScope(p, path[2])
	}
	span, before, after := p.value.Span, `"${{ `, ` }}"`
	if path := p.path(); p.key.Text == "when" && shapesAt(path).isExpression() { // the route may lack its `to`
		span, before, after = p.parent.value.Span, `{when: "`, `", to: end}`
	}
	text, root := splice(p.text, span, before+"nil"+after), p.spot
	for root.parent != nil {
		root = root.parent
	}
	if root.value.Field("start") == nil && root.value.Field("nodes") == nil { // typed from the top down, it is no graph yet
		text += "\nnodes:\n"
	}
	return d.workspace.compile(d.path, text).NamesAt(span.Start + len(before))
}
