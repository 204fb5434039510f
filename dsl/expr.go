package dsl

import (
	"cmp"
	"strings"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// expression reads a key that holds one bare expression. The result is never nil.
func (p *parser) expression(f Field) *Expr {
	v := f.Value
	text, isText := v.text()
	if !isText {
		if v.Kind == ScalarValue && v.Scalar != nil { // `if: true`
			text = jsonvalue.Text(v.Scalar)
			parsed, _ := expression.Parse(text)
			return &Expr{Text: text, Parsed: parsed, Span: v.Span, pieces: []piece{{0, len(text), v.Span}}}
		}
		if v.Kind == ListValue && f.Key.Text == "foreach" {
			list, _ := jsonvalue.Encode(v.JSON())
			p.wrong(f, "an expression", "quote the list, which makes it one: "+quote("foreach: "+yamlString(string(list))))
		} else {
			p.wrong(f, "an expression", "write one, such as "+quote(f.Key.Text+": "+exampleExpression(f.Key.Text))+"; quote it if it starts with a bracket")
		}
		return &Expr{Span: v.Span}
	}

	whole := p.scalarText(v, text)
	trimmed := strings.TrimSpace(text)
	start := strings.Index(text, trimmed)
	end := start + len(trimmed)
	parts, splitErr := expression.Split(trimmed)
	if len(parts) == 1 {
		start, end = start+parts[0].Start, start+parts[0].End
	}
	e := whole.slice(start, end)
	switch err := p.parseExpr(e); {
	case err == nil || p.cutAtComment(v, true):
	case splitErr != nil && strings.HasPrefix(trimmed, "${{"):
		p.badExpression(e, splitErr)
	case len(parts) > 1 && !err.Limit:
		p.report(codeBadExpression, e.Span, "this key holds one bare expression, so `${{ }}` cannot stand inside it", "remove the `${{` and the `}}`")
	default:
		p.badExpression(e, err)
	}
	return p.inlineFiles(e)
}

func exampleExpression(key string) string {
	switch key {
	case "foreach":
		return "inputs.urls"
	case "choose":
		return "result.team"
	case "expr":
		return "current + update"
	case "approve":
		return "args.price > 100"
	case "require":
		return "node.has_fallback"
	case "expect":
		return "result != nil"
	}
	return "state.score > 0.5"
}

// scalarText is a whole string as an Expr that is only good for slicing.
func (p *parser) scalarText(v *Value, text string) Expr {
	whole := Expr{Text: text, Span: v.Span}
	if v.has(flagQuoted) {
		whole.Span = p.source.span(v.Span.Start+1, v.Span.End-1)
	}
	if p.source.TextAt(whole.Span) != text {
		p.source.align(v.Span.Start, v.flags, text, func(part piece) { whole.pieces = append(whole.pieces, part) })
		if whole.pieces == nil { // only white space
			whole.pieces = []piece{{0, 0, v.Span}}
		}
	}
	return whole
}

func (e *Expr) slice(start, end int) *Expr {
	return &Expr{Text: e.Text[start:end], Span: e.Sub(start, end), pieces: e.pieces, offset: start}
}

func (p *parser) parseExpr(e *Expr) *expression.Error {
	if e.Parsed = p.expressions[e.Text]; e.Parsed != nil {
		return nil
	}
	parsed, err := expression.Parse(e.Text)
	if err == nil {
		e.Parsed, p.expressions[e.Text] = parsed, parsed
	}
	return err
}

func (p *parser) badExpression(e *Expr, err *expression.Error) {
	code := codeBadExpression
	if err.Limit {
		code = codeLimit
	}
	p.report(code, e.Sub(err.Start, err.End), err.Message, cmp.Or(err.Help, "check the operators, brackets and quotes of "+quote(e.Text)))
}

// cutAtComment reports an unquoted string whose end YAML took for a comment:
// a bracket or a quote closes only there, or the comment starts `#${{`.
func (p *parser) cutAtComment(v *Value, broken bool) bool {
	const mostHashes = 20
	text := p.source.Text
	rest := strings.TrimLeft(text[v.Span.End:], " \t")
	if v.has(flagQuoted|flagBlock) || !strings.HasPrefix(rest, "#") ||
		!strings.HasPrefix(rest, "#${{") && (!broken || isBalanced(p.source.TextAt(v.Span))) {
		return false
	}
	// A real comment may follow what was taken for one.
	end := len(text) - len(rest) - len(" #")
	for _, part := range strings.SplitN(rest[:endOfLine(rest, 0)], " #", mostHashes) {
		end += len(" #") + len(part)
		if whole := strings.TrimRight(text[v.Span.Start:end], " \t"); isBalanced(whole) {
			p.askForQuotes(codeBadExpression, p.source.span(v.Span.Start, v.Span.Start+len(whole)),
				"YAML takes the ` #` in this value for the start of a comment, and drops the rest")
			return true
		}
	}
	return false
}

// lostToComment reports `channel: #alerts`, which YAML reads as no value.
func (p *parser) lostToComment(v *Value) {
	if !v.has(flagEmpty) || v.Kind != ScalarValue {
		return
	}
	text := p.source.Text
	rest, afterKey := strings.CutPrefix(text[v.Span.End:], ":")
	if rest = strings.TrimLeft(rest, " \t"); !afterKey || !strings.HasPrefix(rest, "#") {
		return
	}
	word, _, _ := strings.Cut(rest[:endOfLine(rest, 0)], " #")
	if word = strings.TrimRight(word, " \t"); len(word) > 1 && (!strings.ContainsAny(word, " \t") || strings.HasPrefix(word, "#${{")) {
		start := len(text) - len(rest)
		p.askForQuotes(codeBadExpression, p.source.span(start, start+len(word)), "YAML takes this value for a comment, and leaves the key empty")
		v.discard()
	}
}

// template finds and parses the expressions in all the strings of a value.
func (p *parser) template(v *Value) {
	if v.has(flagTemplate) {
		return
	}
	v.flags |= flagTemplate
	for _, item := range v.Items {
		p.template(item)
	}
	for _, field := range v.Fields {
		if strings.Contains(field.Key.Text, "${{") {
			p.misshapen(field.Key.Span, "a key cannot hold `${{ }}`", "build the whole mapping in one expression: `\"${{ {(item.id): result} }}\"`")
		}
		p.template(field.Value)
	}
	text, isText := v.text()
	if !isText {
		p.lostToComment(v)
		return
	}
	if p.cutAtComment(v, false) {
		v.discard()
		return
	}
	if !strings.Contains(text, "${{") {
		return
	}
	whole := p.scalarText(v, text)
	parts, err := expression.Split(text)
	if err != nil {
		if !p.cutAtComment(v, true) {
			p.badExpression(&whole, err)
		}
		v.discard()
		return
	}
	v.Exprs = make([]*Expr, 0, (len(parts)+1)/2)
	for _, part := range parts {
		if part.IsExpr {
			e := whole.slice(part.Start, part.End)
			if err := p.parseExpr(e); err != nil {
				p.badExpression(e, err)
			}
			v.Exprs = append(v.Exprs, e)
		}
	}
	v.Whole = len(parts) == 1 && parts[0].IsExpr
	p.spliceFiles(v, text, parts)
}
