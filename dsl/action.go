package dsl

import (
	"path"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

var httpMethods = section{keys: []string{
	"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "QUERY", "PURGE",
	"PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT", "SEARCH",
}}

func (p *parser) action(f Field) *Action {
	v := f.Value
	switch f.Key.Text {
	case "http":
		p.arguments(f, &httpSection)
		p.exclusive(v, []string{"json", "form", "body"}, "a request has one body")
	case "exec":
		p.arguments(f, &execSection)
	case "llm":
		p.llm(f)
	case "call":
		p.arguments(f, &callSection)
	case "graph":
		p.arguments(f, &subgraphSection)
	case "interrupt":
		p.arguments(f, &interruptSection)
	case "mcp":
		p.mcp(f)
	case "wait":
		if p.template(v); len(v.Exprs) == 0 && p.duration(f).Given && v.Scalar == 0 {
			v.Scalar = "0s"
		}
	case "fail":
		p.template(v)
		if _, ok := v.text(); !ok {
			p.wrong(f, "a message", "say why the node fails: `fail: a core source is missing`")
		}
	}
	return &Action{Kind: f.Key, Args: v}
}

// arguments reads a mapping of templates. One `${{ }}` may stand for a value of
// any shape, which is then checked when the graph runs.
func (p *parser) arguments(f Field, s *section) {
	for _, field := range p.fields(f, s) {
		switch field.Key.Text {
		case "func", "file", "tools", "models", "inputs", "ok":
			p.fixedArgument(field)
		default:
			if p.template(field.Value); !field.Value.Whole {
				p.argument(field)
			}
		}
	}
}

// fixedArgument checks the arguments whose shape must be known before the run.
func (p *parser) fixedArgument(f Field) {
	switch f.Key.Text {
	case "func":
		p.word(f)
	case "file":
		if file, ok := p.word(f); ok && (path.IsAbs(file.Text) || strings.Contains(file.Text, ":")) {
			p.wrong(f, "a relative path", "write the path from the folder of this file")
		}
	case "tools":
		p.words(f, "[search]")
	case "inputs":
		p.template(f.Value)
		p.mappingOf(f, nil)
	case "ok":
		p.listOf(f, "[404]", func(status Field) {
			if code, _ := status.Value.Scalar.(int); code < 100 || code > 599 {
				p.wrong(status, "an HTTP status from 100 to 599", "list the error statuses to accept, such as `ok: [404, 409]`")
			}
		})
	}
}

// argument checks the other arguments. A key means the same in every action that has it.
func (p *parser) argument(f Field) {
	switch f.Key.Text {
	case "url", "base_url":
		p.url(f)
	case "method":
		p.method(f)
	case "query", "form":
		p.mappingOf(f, p.parameter)
	case "headers":
		p.mappingOf(f, p.header)
	case "env":
		p.mappingOf(f, p.scalarArgument)
	case "command":
		p.command(f)
	case "with":
		p.mappingOf(f, nil)
	case "params":
		p.mappingOf(f, p.param)
	case "body", "dir", "system", "prompt", "message", "api_key":
		if f.Key.Text == "body" && f.Value.isCollection() {
			p.wrong(f, "text", "use `json` or `form` to send fields")
		}
		p.text(f)
	case "model":
		p.modelName(f)
	case "fallback_models":
		p.listOf(f, "[provider/name]", p.modelName)
	case "messages":
		p.listOf(f, "[{role: user, content: Hello}]", p.message)
	case "attachments":
		p.listOf(f, "[{url: ..., media_type: image/png}]", p.attachment)
	case "max_turns":
		p.count(f, 1)
	case "stream":
		p.boolean(f)
	}
}

func (p *parser) mappingOf(f Field, check func(Field)) {
	if f.Value.Kind != MappingValue {
		p.wrong(f, "a mapping", "write each entry as `name: value`")
	}
	for _, field := range f.Value.Fields {
		if check != nil {
			check(field)
		}
	}
}

func (p *parser) listOf(f Field, example string, check func(Field)) {
	items, _ := p.list(f, example)
	for _, v := range items {
		if !v.Whole {
			check(item(f, v))
		}
	}
}

// scalarArgument reads a value that is sent as text. So `3.10` and `007` stay as they are written.
func (p *parser) scalarArgument(f Field) {
	v := f.Value
	if v.isCollection() {
		p.wrong(f, "text, a number or a boolean", "quote it if it is meant as text")
	} else if _, isText := v.text(); !isText && v.Scalar != nil && !v.has(flagQuoted|flagBlock) {
		if written := p.source.text(v.Span); written != jsonvalue.Text(v.Scalar) {
			v.Scalar = written
		}
	}
}

func (p *parser) parameter(f Field) {
	if f.Value.Kind == ListValue {
		p.listOf(f, "", p.scalarArgument)
	} else {
		p.scalarArgument(f)
	}
}

func (p *parser) header(f Field) {
	name := f.Key.Text
	if !strings.Contains(name, "${{") && (name == "" || strings.ContainsFunc(name, func(char rune) bool { return !isNameChar(char) && !strings.ContainsRune("-!#$%&'*+.^`|~", char) })) {
		p.misshapen(f.Key.Span, quote(name)+" cannot name a header", "use letters, digits and `-`")
	}
	p.scalarArgument(f)
}

func (p *parser) url(f Field) {
	text, ok := p.text(f)
	fixed, _, templated := strings.Cut(strings.ToLower(text), "${{")
	for _, scheme := range []string{"http://", "https://"} {
		if strings.HasPrefix(fixed, scheme) || templated && strings.HasPrefix(scheme, fixed) {
			return
		}
	}
	if ok {
		p.wrong(f, "a URL", "start it with `https://`, `http://` or an expression")
	}
}

func (p *parser) method(f Field) {
	v := f.Value
	if len(v.Exprs) > 0 {
		return
	}
	if text, ok := v.text(); ok {
		v.Scalar = strings.ToUpper(text)
	}
	if method, ok := p.oneOf(f, &httpMethods); ok {
		v.Scalar = method
	}
}

func (p *parser) command(f Field) {
	v := f.Value
	if len(v.Items) == 0 {
		text, _ := v.text()
		p.wrong(f, "a list of the program and its arguments", splitHelp(text))
		return
	}
	if text, _ := v.Items[0].text(); isCommandLine(text) {
		p.misshapen(v.Items[0].Span, "the whole of "+quote(text)+" would be taken for the name of the program", splitHelp(text))
	}
	p.listOf(f, "", func(word Field) {
		if word.Value.isNull() {
			p.text(word)
		}
		p.scalarArgument(word)
	})
}

// isCommandLine reports whether a program's name has arguments in it. A path may have spaces.
func isCommandLine(program string) bool {
	fixed, _, _ := strings.Cut(program, "${{")
	return strings.Contains(fixed, " ") && !strings.ContainsAny(program, `/\`)
}

func splitHelp(line string) string {
	example := "[program, argument]"
	if line != "" && !strings.ContainsAny(line, "\"'$|&;<>*,[]{}\n") {
		example = "[" + strings.Join(strings.Fields(line), ", ") + "]"
	}
	return "no shell splits it, so write " + quote("command: "+example)
}
