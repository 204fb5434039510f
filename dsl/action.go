package dsl

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/dsl/internal/language"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// action reads what stands under an action's key, on a node or on a tool.
func (p *parser) action(f Field, place language.Trait) *Action {
	switch v, args := f.Value, language.ActionAt(place, f.Key.Text).Args; args.Kind {
	case language.Mapping:
		p.arguments(f, args)
	case language.Moment:
		if p.template(v); len(v.Exprs) == 0 && !p.isDate(f) && p.duration(f).Given && v.Scalar == 0 {
			v.Scalar = "0s"
		}
	case language.Template:
		if p.template(v); v.isNull() {
			p.wrong(f, "a value", "write what the model is told, such as `result: Done.`")
		}
		// Under a name of its own, none of the user's fields can be taken for an argument.
		f.Value = &Value{Kind: MappingValue, Span: v.Span, Fields: []Field{{Name{"value", f.Key.Span}, v}}}
	case language.True:
		if on := p.boolean(f); on.Given && !on.Value {
			p.wrong(f, "`true`", args.Help)
		}
	default:
		p.template(v)
		if _, ok := v.text(); !ok {
			p.wrong(f, args.Name, args.Help)
		}
	}
	return &Action{Kind: f.Key, Args: f.Value}
}

// arguments reads a mapping of templates. One `${{ }}` may stand for a value of
// any shape, which is then checked when the graph runs.
func (p *parser) arguments(f Field, s *language.Shape) {
	for _, field := range p.fields(f, s) {
		key := s.Key(field.Key.Text)
		if key.Timing != language.Fixed {
			p.template(field.Value)
		}
		switch {
		case key.Timing == language.Computed && field.Value.Whole:
		case key.Shape.Kind == language.Address && f.Value.Field("service") != nil:
			p.servicePath(field)
		default:
			p.argument(field, key.Shape)
		}
	}
	for _, choice := range s.Choices {
		chosen := p.choose(f, choice).Key.Text
		for _, field := range f.Value.Fields {
			if with := s.Key(field.Key.Text).With; chosen != "" && with != chosen && slices.Contains(choice.Keys, with) {
				p.misshapen(field.Key.Span, quote(field.Key.Text)+" has no meaning beside "+quote(chosen), pairings(s, choice))
			}
		}
	}
}

// pairings reads like "`env` and `dir` go with `command`, and `headers` with `url`".
func pairings(s *language.Shape, choice language.Choice) string {
	var pairs []string
	for _, owner := range choice.Keys {
		var keys []string
		for _, key := range s.Keys {
			if key.With == owner {
				keys = append(keys, key.Name)
			}
		}
		if keys != nil {
			pairs = append(pairs, language.Join(keys, "and")+" with "+quote(owner))
		}
	}
	return strings.Replace(strings.Join(pairs, ", and "), " with ", " go with ", 1)
}

// argument checks a value that is written out against its shape.
func (p *parser) argument(f Field, s *language.Shape) {
	each := func(entry Field) { p.argument(entry, s.Each) }
	switch s.Kind {
	case language.Mapping:
		p.arguments(f, s)
	case language.Entries:
		p.mappingOf(f, each)
	case language.List:
		p.listOf(f, s.Example, each)
	case language.Text, language.String:
		if s.Help != "" && f.Value.isCollection() {
			p.wrong(f, "text", s.Help)
		}
		p.text(f)
	case language.Word:
		p.word(f)
	case language.Words:
		p.words(f, s.Example)
	case language.OneOf:
		p.oneOf(f, s)
	case language.Scalar:
		p.scalarArgument(f)
	case language.Parameter:
		p.parameter(f)
	case language.Boolean:
		p.boolean(f)
	case language.Count:
		p.count(f, s.Least)
	case language.Duration:
		p.duration(f)
	case language.Status:
		if code, _ := f.Value.Scalar.(int); code < 100 || code > 599 {
			p.wrong(f, "an HTTP status from 100 to 599", "list the error statuses to accept, such as `ok: [404, 409]`")
		}
	case language.ExitCode:
		if code, _ := f.Value.Scalar.(int); code < 1 || code > 255 {
			p.wrong(f, "an exit code from 1 to 255", "0 always succeeds: list the others to accept, such as `ok: [1]`")
		}
	case language.Rate:
		p.rate(f)
	case language.URL, language.Address:
		p.url(f)
	case language.Path:
		p.path(f)
	case language.Method:
		p.method(f)
	case language.Headers:
		p.mappingOf(f, p.header)
	case language.Command:
		p.command(f)
	case language.Model:
		p.modelName(f)
	case language.Params:
		p.mappingOf(f, func(param Field) { p.param(param, s.Words) })
	case language.Message:
		p.messages(f)
	case language.Attachment:
		p.attachment(f)
	}
}

// path reads a fixed path that is relative to this file.
func (p *parser) path(f Field) (Name, bool) {
	file, ok := p.word(f)
	if ok && (path.IsAbs(file.Text) || strings.Contains(file.Text, ":")) {
		p.wrong(f, "a relative path", "write the path from the folder of this file")
		return file, false
	}
	return file, ok
}

// isDate reports whether a `wait` is meant as a date, and reports one that is none.
func (p *parser) isDate(f Field) bool {
	text, _ := f.Value.text()
	if len(text) < len(time.DateOnly) || !consistsOf(text[:4], "0123456789") || text[4] != '-' {
		return false
	}
	if _, ok := expression.ParseMoment(text); !ok {
		p.wrong(f, "a date", "write one such as `2027-01-31` or `2027-01-31T09:30:00Z`")
	}
	return true
}

func (p *parser) mappingOf(f Field, check func(Field)) {
	if f.Value.Kind != MappingValue {
		p.wrong(f, "a mapping", "write each entry as `name: value`")
	}
	for _, field := range f.Value.Fields {
		check(field)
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
		if written := p.source.TextAt(v.Span); written != jsonvalue.Text(v.Scalar) || jsonvalue.NeedsDigits(v.Scalar) {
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
		help := "start it with `https://`, `http://` or an expression"
		if strings.HasPrefix(text, "/") && len(p.graph.Services) > 0 {
			help += "; or name a `service` beside it"
		}
		p.wrong(f, "a URL", help)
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
	if method, ok := p.oneOf(f, language.Methods); ok {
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
