package dsl

// `file("PATH")` is replaced by the file's text while the graph is parsed, so
// the checks, the plan and the run see an ordinary template.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/dsl/expression"
)

// A textFile is a file that is read as a template.
type textFile struct {
	source *Source
	parts  []expression.Part
	exprs  []*Expr
}

// fileCalls finds the calls of `file` in an expression, in the order of its text.
func fileCalls(e *Expr) (calls []expression.Term) {
	if e.Parsed == nil || !strings.Contains(e.Text, "file") {
		return nil
	}
	var walk func(t expression.Term)
	walk = func(t expression.Term) {
		if t.Form() == "call" && t.Name() == "file" {
			calls = append(calls, t)
			return
		}
		for i := range t.Len() {
			walk(t.Arg(i))
		}
	}
	walk(e.Parsed.Term())
	start := func(t expression.Term) int { from, _ := t.Bounds(); return from }
	slices.SortFunc(calls, func(a, b expression.Term) int { return start(a) - start(b) })
	return slices.CompactFunc(calls, func(a, b expression.Term) bool { return start(a) == start(b) })
}

// readText reads the file of a call. It is nil if that has been reported.
func (p *parser) readText(e *Expr, call expression.Term) *textFile {
	at := e.Sub(call.Bounds())
	var path string
	if call.Len() == 1 {
		path, _ = call.Arg(0).Value().(string)
	}
	switch {
	case p.inTextFile:
		p.report(codeBadExpression, at, "`file` cannot be used inside a file that `file` reads", "join the two in the graph: `${{ file('a.md') }}${{ file('b.md') }}`")
		return nil
	case path == "":
		p.report(codeBadExpression, at, "`file` takes one path in quotes, since it is read when the graph is compiled",
			"write `file('prompts/lead.md')`; to pick one, `kind == 'a' ? file('a.md') : file('b.md')`")
		return nil
	}
	file, known := p.textFiles[path]
	if !known {
		name, data, err := p.files.Read(p.source, path)
		if err != nil {
			p.badFile(at, err)
			return nil
		}
		if len(data) > MaxFileSize {
			p.badFile(at, tooLarge(name))
			return nil
		}
		file = p.parseText(at, name, data)
		p.textFiles[path] = file
	}
	if file != nil && !p.expand(at, len(file.parts), len(file.source.Text)) {
		return nil
	}
	return file
}

func (p *parser) parseText(at Span, name string, data []byte) *textFile {
	inner := newParser(newSharedReader(name), p.files)
	inner.inTextFile = true
	defer func() { p.adopt([]*Source{inner.source}, p.namedAt(at, inner.diagnostics())) }()
	if !inner.decodeText(data) {
		return nil
	}
	// Git may check the same file out with either line end.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(inner.source.Text)
	inner.source.Text = text
	whole := Expr{Text: text, Span: inner.source.span(0, len(text))}
	parts, err := expression.Split(text)
	if err != nil {
		inner.badExpression(&whole, err)
		return nil
	}
	file := &textFile{source: inner.source, parts: parts}
	for _, part := range parts {
		if part.IsExpr {
			e := whole.slice(part.Start, part.End)
			if err := inner.parseExpr(e); err != nil {
				inner.badExpression(e, err)
			}
			for _, call := range fileCalls(e) {
				inner.readText(e, call)
			}
			file.exprs = append(file.exprs, e)
		}
	}
	if len(inner.found) > 0 {
		return nil
	}
	return file
}

// spliceFiles rewrites a string whose expressions call `file`. A call that is a
// whole `${{ }}` gives way to the file's text.
func (p *parser) spliceFiles(v *Value, text string, parts []expression.Part) {
	if p.files == nil || !slices.ContainsFunc(v.Exprs, func(e *Expr) bool { return fileCalls(e) != nil }) {
		return
	}
	var out strings.Builder
	var exprs []*Expr
	rest := v.Exprs
	for _, part := range parts {
		if !part.IsExpr {
			out.WriteString(text[part.Start:part.End])
			continue
		}
		e := rest[0]
		rest = rest[1:]
		if calls := fileCalls(e); len(calls) != 1 || calls[0] != e.Parsed.Term() {
			e = p.inlineFiles(e)
			out.WriteString("${{ " + e.Text + " }}")
			exprs = append(exprs, e)
			continue
		}
		file := p.readText(e, e.Parsed.Term())
		if file == nil {
			v.discard()
			return
		}
		out.WriteString(file.source.Text)
		exprs = append(exprs, file.exprs...)
		if v.Whole && len(file.parts) == 1 && file.exprs != nil { // it is text, even if it holds just one expression
			empty := &Expr{Text: `""`, Span: e.Span, pieces: []piece{{0, 2, e.Span}}}
			empty.Parsed, _ = expression.Parse(empty.Text)
			out.WriteString(`${{ "" }}`)
			exprs = append(exprs, empty)
		}
		v.Whole = false
	}
	v.Scalar, v.Exprs = out.String(), exprs
}

// inlineFiles gives an expression in which each call of `file` is the sum of that file's pieces.
func (p *parser) inlineFiles(e *Expr) *Expr {
	calls := fileCalls(e)
	if calls == nil || p.files == nil {
		return e
	}
	inlined := &Expr{Span: e.Span}
	var out strings.Builder
	add := func(text string, from Span) {
		inlined.pieces = append(inlined.pieces, piece{out.Len(), out.Len() + len(text), from})
		out.WriteString(text)
	}
	done := 0
	for _, call := range calls {
		file := p.readText(e, call)
		if file == nil {
			return &Expr{Text: e.Text, Span: e.Span}
		}
		start, end := call.Bounds()
		at, exprs := e.Sub(start, end), file.exprs
		add(e.Text[done:start], e.Sub(done, start))
		add(`(""`, at)
		for _, part := range file.parts {
			if !part.IsExpr {
				add(" + "+strconv.Quote(file.source.Text[part.Start:part.End]), at)
				continue
			}
			add(" + string(", at)
			add(exprs[0].Text, exprs[0].Span)
			add(")", at)
			exprs = exprs[1:]
		}
		add(")", at)
		done = end
	}
	add(e.Text[done:], e.Sub(done, len(e.Text)))
	inlined.Text = out.String()
	if err := p.parseExpr(inlined); err != nil {
		p.report(codeLimit, e.Span, "with its files put in, "+err.Message, "give a large file a `${{ file('...') }}` of its own")
	}
	return inlined
}
