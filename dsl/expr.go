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
	if strings.HasPrefix(trimmed, "${{") {
		parts, err := expression.Split(trimmed)
		if err != nil {
			p.badExpression(v, whole.slice(start, end), err)
			return &Expr{Span: v.Span}
		}
		if len(parts) == 1 {
			start, end = start+parts[0].Start, start+parts[0].End
		}
	}
	return p.parseExpr(v, whole.slice(start, end))
}

func exampleExpression(key string) string {
	switch key {
	case "foreach":
		return "inputs.urls"
	case "choose":
		return "result.team"
	case "expr":
		return "current + update"
	case "expect":
		return "result != nil"
	}
	return "state.score > 0.5"
}

// scalarText is a whole string as an Expr that is only good for slicing.
func (p *parser) scalarText(v *Value, text string) Expr {
	whole := Expr{Text: text, Span: v.Span}
	if v.has(flagQuoted) {
		whole.Span = Span{v.Span.Start + 1, v.Span.End - 1}
	}
	if p.source.text(whole.Span) != text {
		align(p.source.Text, v.Span.Start, v.flags, text, func(part piece) { whole.pieces = append(whole.pieces, part) })
		if whole.pieces == nil { // only white space
			whole.pieces = []piece{{0, 0, v.Span}}
		}
	}
	return whole
}

func (e *Expr) slice(start, end int) *Expr {
	return &Expr{Text: e.Text[start:end], Span: e.Sub(start, end), pieces: e.pieces, offset: start}
}

// parseExpr parses e, which stands in the string v.
func (p *parser) parseExpr(v *Value, e *Expr) *Expr {
	if e.Parsed = p.expressions[e.Text]; e.Parsed != nil {
		return e
	}
	parsed, err := expression.Parse(e.Text)
	if err != nil {
		p.badExpression(v, e, err)
		return e
	}
	e.Parsed, p.expressions[e.Text] = parsed, parsed
	return e
}

func (p *parser) badExpression(v *Value, e *Expr, err *expression.Error) {
	at := e.Sub(err.Start, err.End)
	comment, hasComment := p.commentAfter(v)
	text, _ := v.text()
	switch open := strings.Index(e.Text, "${{"); {
	case err.Limit:
		p.report(codeLimit, at, err.Message, err.Help)
	case hasComment && !isBalanced(text) && isBalanced(text+p.source.text(comment)):
		p.cutAtComment(v, comment)
	case open >= 0 && err.Start >= open && e.Text == strings.TrimSpace(text) && strings.Count(e.Text, "${{") <= strings.Count(e.Text, "}}") && v.Exprs == nil:
		p.report(codeBadExpression, e.Span, "this key holds one bare expression, so `${{ }}` cannot stand inside it", "remove the `${{` and the `}}`")
	default:
		p.report(codeBadExpression, at, err.Message, cmp.Or(err.Help, "check the operators, brackets and quotes of "+quote(e.Text)))
	}
}

// commentAfter finds a comment on the line on which an unquoted string ends.
func (p *parser) commentAfter(v *Value) (Span, bool) {
	text := p.source.Text
	start := len(text) - len(strings.TrimLeft(text[v.Span.End:], " \t"))
	if v.has(flagQuoted|flagBlock|flagEmpty) || !strings.HasPrefix(text[start:], "#") {
		return Span{}, false
	}
	return Span{start, start + len(strings.TrimRight(text[start:endOfLine(text, start)], " \t"))}, true
}

func (p *parser) cutAtComment(v *Value, comment Span) {
	// A real comment may follow what was taken for one.
	for at := comment.Start + 1; at < min(comment.End, comment.Start+1000); at++ {
		if strings.HasPrefix(p.source.Text[at:], " #") && isBalanced(p.source.Text[v.Span.Start:at]) {
			comment.End = len(strings.TrimRight(p.source.Text[:at], " \t"))
		}
	}
	p.askForQuotes(codeBadExpression, Span{v.Span.Start, comment.End}, "YAML takes the ` #` in this value for the start of a comment, and drops the rest")
}

// template finds and parses the expressions in all the strings of a value.
func (p *parser) template(v *Value) {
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
	if !isText || v.Exprs != nil {
		return
	}
	if comment, ok := p.commentAfter(v); ok && strings.HasPrefix(p.source.text(comment), "#${{") {
		p.cutAtComment(v, comment)
		v.discard()
		return
	}
	if !strings.Contains(text, "${{") {
		return
	}
	whole := p.scalarText(v, text)
	parts, err := expression.Split(text)
	v.Exprs = make([]*Expr, 0, (len(parts)+1)/2)
	if err != nil {
		p.badExpression(v, &whole, err)
		v.discard()
		return
	}
	for _, part := range parts {
		if part.IsExpr {
			v.Exprs = append(v.Exprs, p.parseExpr(v, whole.slice(part.Start, part.End)))
		}
	}
	v.Whole = len(parts) == 1 && parts[0].IsExpr
}
