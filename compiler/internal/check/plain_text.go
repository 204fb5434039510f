package check

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var plainText = Check{
	Code:     "plain-text",
	Severity: diag.Warning,
	Summary:  "Text reads like an expression, and is not evaluated; or a value turns into text.",
	Reason: "Conditions are bare expressions, but in an action, `set` and `outputs` only `${{ }}` is evaluated, and in a " +
		"`default` nothing is. `state.total`, `{{ inputs.name }}` or `${inputs.name}` there would be sent or stored " +
		"letter for letter, and so would `$TOKEN`. Where that is meant, write the text as `${{ 'state.total' }}`, or silence " +
		"the warning. A value keeps its type only if its `${{ }}` stands alone: even the line break that ends a `>` block makes it text.",
	Bad: `name: greet
inputs:
  name: string
start: greet
nodes:
  greet:
    next: end
outputs:
  greeted: inputs.name
`,
	Good: `name: greet
inputs:
  name: string
start: greet
nodes:
  greet:
    next: end
outputs:
  greeted: ${{ inputs.name }}
`,
	run: checkPlainText,
}

func checkPlainText(p *pass) {
	for _, in := range slices.Concat(p.tree.Inputs, p.tree.Env) {
		p.checkDefaultText(in.Default)
	}
	for _, key := range p.tree.State {
		p.checkDefaultText(key.Default)
	}
	for _, service := range p.tree.Services {
		p.checkTexts(service.Args, &Scope{pass: p, place: inService})
		p.checkUnfilled(service.Args, &Scope{pass: p, place: inService})
	}
	for _, provider := range p.tree.Providers {
		p.checkTexts(provider.Args, &Scope{pass: p, place: inProvider})
		p.checkUnfilled(provider.Args, &Scope{pass: p, place: inProvider})
	}
	for _, tool := range p.tree.Tools {
		if tool.Action != nil {
			scope := &Scope{pass: p, tool: tool, place: placeOf(tool)}
			p.checkTexts(tool.Action.Args, scope)
			p.checkUnfilled(tool.Action.Args, scope)
		}
	}
	for _, n := range p.nodes {
		if n.Action != nil {
			scope := &Scope{pass: p, node: n, place: inAction}
			p.checkTexts(n.Action.Args, scope)
			p.checkUnfilled(n.Action.Args, scope)
		}
		for _, write := range n.Set {
			p.checkTexts(write.Value, &Scope{pass: p, node: n, place: inSet})
		}
	}
	if thread := p.tree.Thread; thread != nil {
		p.checkTexts(thread.ID, &Scope{pass: p, place: inThread})
	}
	p.checkTexts(p.tree.Outputs, &Scope{pass: p, place: inOutputs})
	for _, settings := range p.accessSettings() {
		p.checkTokenText(settings)
	}
	p.checkTurnedToText()
	p.checkNestedTemplates()
}

func (p *pass) checkDefaultText(value *dsl.Value) {
	text, _ := constantText(value)
	_, rest, _ := strings.Cut(text, "${{")
	inner, _, closed := strings.Cut(rest, "}}")
	if !closed || p.misfits[value] {
		return
	}
	if reads := p.bareExpression(inner, &Scope{pass: p, place: inProvider}); reads != nil {
		p.markMeant(reads)
		p.report(value.Span, "a `default` is not evaluated, so this stays text").help("give a fixed value, and compute the real one in a node")
	}
}

// checkTexts looks at the strings of a template that hold no `${{ }}`, and at
// what stands around those of the others.
func (p *pass) checkTexts(value *dsl.Value, scope *Scope) {
	if value == nil || value.Whole || p.misfits[value] {
		return
	}
	for _, item := range value.Items {
		p.checkTexts(item, scope)
	}
	for _, field := range value.Fields {
		if scope.place != inAction || !scope.node.takesFixed(field.Key.Text) {
			p.checkTexts(field.Value, scope)
		}
	}
	text, _ := value.Scalar.(string)
	if len(value.Exprs) == 0 {
		if reads := p.bareExpression(text, scope); reads != nil && !isLabel(reads[0], scope.node) {
			p.markMeant(reads)
			p.reportText(value.Span, text, text)
			return
		}
	}
	if p.checkBrokenOpening(value, scope) || !strings.Contains(text, "{") {
		return
	}
	parts, _ := expression.Split(text) // the parser has reported what does not split
	reported := false                  // only the first is, as the same habit wrote the others
	for _, part := range parts {
		if part.IsExpr {
			continue
		}
		for piece := range strings.SplitAfterSeq(text[part.Start:part.End], "}") {
			if written, inner := p.placeholder(piece, scope); written != "" && !reported {
				p.reportText(value.Span, written, inner)
				reported = true
			}
		}
	}
}

// isLabel reports whether `item` or `result.csv` is likely meant as text,
// because the node reads that name properly elsewhere.
func isLabel(read expression.Read, n *node) bool {
	return (read.Name == "item" || read.Name == "result") && slices.ContainsFunc(n.sites, func(s *Site) bool {
		return s.value != nil && s.readsName(read.Name)
	})
}

// placeholder returns the `{{ x }}`, `${x}` or `{x}` that a piece of text ends in, and its x.
func (p *pass) placeholder(piece string, scope *Scope) (written, inner string) {
	open := strings.LastIndexByte(piece, '{')
	if open < 0 || !strings.HasSuffix(piece, "}") {
		return "", ""
	}
	inner = piece[open+1 : len(piece)-1]
	reads := p.bareExpression(inner, scope)
	// A lone word in single braces is common in prompts and in programs.
	if reads == nil || reads[0].Field == "" && !strings.HasSuffix(piece[:open], "{") {
		return "", ""
	}
	p.markMeant(reads)
	written = piece[len(strings.TrimRight(piece[:open], "${")):]
	return written + strings.Repeat("}", strings.Count(written, "{")-1), inner
}

func (p *pass) reportText(within dsl.Span, written, meant string) {
	p.report(p.narrow(within, written), "`%s` is text here, and is not evaluated", strings.TrimSpace(written)).help("write `${{ %s }}`", strings.TrimSpace(meant))
}

// markMeant keeps `unused` from reporting what the text was meant to read.
func (p *pass) markMeant(reads []expression.Read) {
	for _, read := range reads {
		if space := p.spaceOf(read.Name); space != nil {
			space.meant[read.Field] = true
		}
	}
}

// bareExpression returns the reads of a short text that would be a sound
// expression in the scope, and starts with one of its names. Otherwise it is nil.
func (p *pass) bareExpression(text string, scope *Scope) []expression.Read {
	const longest = 200
	text = strings.TrimSpace(text)
	name := text
	if end := strings.IndexFunc(text, func(r rune) bool { return !isWordChar(r) }); end >= 0 {
		name = text[:end]
	}
	hasField := strings.HasPrefix(text[len(name):], ".")
	switch {
	case len(text) > longest || !scope.has(name) || strings.Contains(text, "\n"):
		return nil
	case name == "result" && scope.node.kind != "", name == "item":
		if !hasField && name != text {
			return nil
		}
	case p.spaceOf(name) == nil && name != "args" || !hasField: // the other names are everyday words
		return nil
	}
	parsed, err := expression.Parse(text)
	if err != nil {
		return nil
	}
	reads := parsed.Reads()
	if _, problems := parsed.Check(scope); len(problems) > 0 || slices.ContainsFunc(reads, func(read expression.Read) bool { return !scope.has(read.Name) }) {
		return nil
	}
	return reads
}

func isWordChar(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
