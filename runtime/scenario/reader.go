package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const maxDiagnostics = 100

// The codes are those of the same mistakes in a graph.
const (
	codeSchema        diag.Code = "schema"
	codeUnknownNode   diag.Code = "unknown-node"
	codeUnknownName   diag.Code = "unknown-name"
	codeBadExpression diag.Code = "bad-expression"
)

// reader checks the shapes of a file's values, and collects its mistakes.
type reader struct {
	project *compiler.Project
	suite   *Suite
	source  *dsl.Source
	// hasPlan says that the suite was given its plan, so that no graph is compiled.
	hasPlan bool
}

func (r *reader) line(span dsl.Span) int { return r.source.Locate(span).Line }

func (r *reader) report(code diag.Code, span dsl.Span, help, format string, args ...any) {
	d := diag.Diagnostic{
		Location: r.source.Locate(span), Severity: diag.Error, Code: code,
		Message: fmt.Sprintf(format, args...), Help: help, Related: []diag.Related{},
	}
	// A mistake under an anchor is met again at each alias.
	repeats := func(other diag.Diagnostic) bool { return other.Location == d.Location && other.Message == d.Message }
	if found := &r.suite.Diagnostics; len(*found) < maxDiagnostics && !slices.ContainsFunc(*found, repeats) {
		*found = append(*found, d)
	}
}

func (r *reader) wrong(f dsl.Field, want, help string) {
	span := f.Value.Span
	if r.line(span) != r.line(f.Key.Span) {
		span = f.Key.Span
	}
	is := jsonvalue.Describe(f.Value.JSON())
	switch {
	case f.Value.Kind == dsl.MappingValue:
		is = "a mapping"
	case f.Value.Kind == dsl.ListValue:
		is = "a list"
	case f.Value.Scalar == nil || f.Value.Scalar == "":
		is = "empty"
	}
	r.report(codeSchema, span, help, "`%s` must be %s, but this is %s", f.Key.Text, want, is)
}

// didYouMean is the help for a word that is none of the known ones.
func didYouMean(word string, known []string) string {
	const listed = 15
	if meant, ok := diag.Suggest(word, known); ok {
		return "did you mean `" + meant + "`?"
	}
	switch {
	case len(known) == 0:
		return "there are none"
	case len(known) > listed:
		return "check its spelling"
	}
	return "use one of `" + strings.Join(known, "`, `") + "`"
}

// entries reads a mapping of the user's own names. Nothing counts as an empty one.
func (r *reader) entries(f dsl.Field, example string) []dsl.Field {
	if f.Value != nil && f.Value.Kind != dsl.MappingValue && f.Value.JSON() != nil {
		r.wrong(f, "a mapping", "write `"+example+"`")
	}
	if f.Value == nil {
		return nil
	}
	return f.Value.Fields
}

// keys reads a mapping with fixed keys. A misspelt one is reported, and read as meant.
func (r *reader) keys(f dsl.Field, what, example string, known ...string) map[string]dsl.Field {
	fields := map[string]dsl.Field{}
	for _, field := range r.entries(f, example) {
		key := field.Key.Text
		if !slices.Contains(known, key) {
			if strings.HasPrefix(key, "x-") {
				continue
			}
			r.report(codeSchema, field.Key.Span, didYouMean(key, known), "%s has no key `%s`", what, key)
			key, _ = diag.Suggest(key, known)
		}
		fields[key] = field // under "" if it could be any
	}
	return fields
}

// items reads a list. One value stands for a list of itself.
func items(f dsl.Field) []dsl.Field {
	switch {
	case f.Value == nil:
		return nil
	case f.Value.Kind != dsl.ListValue:
		return []dsl.Field{f}
	}
	list := make([]dsl.Field, len(f.Value.Items))
	for i, item := range f.Value.Items {
		list[i] = dsl.Field{Key: dsl.Name{Text: f.Key.Text, Span: item.Span}, Value: item}
	}
	return list
}

// text is empty if the key is absent or wrong.
func (r *reader) text(f dsl.Field) string {
	if f.Value == nil {
		return ""
	}
	text, _ := f.Value.Scalar.(string)
	if text == "" {
		r.wrong(f, "text", "put it in quotes if it is a number, has `: ` in it or starts with a bracket")
	}
	return text
}

func (r *reader) oneOf(f dsl.Field, known ...string) string {
	word := r.text(f)
	if word != "" && !slices.Contains(known, word) {
		r.report(codeSchema, f.Value.Span, didYouMean(word, known), "`%s` cannot be `%s`", f.Key.Text, word)
	}
	return word
}

// target resolves the name of a node or a tool.
func (r *reader) target(path string, span dsl.Span) (target, bool) {
	t, meant := r.suite.nodes.find(path)
	if t.node == nil {
		help := "name a node as `node`, one inside a subgraph as `node/child`, and a model's tool as `node/tool`"
		if meant != "" {
			help = "did you mean `" + meant + "`?"
		}
		r.report(codeUnknownNode, span, help, "`%s` has nothing named `%s`", r.suite.program.Name(), path)
	}
	return t, t.node != nil
}

// vocabulary has the names that an expression may read, each with its fields
// if those are known.
type vocabulary map[string][]string

// Type makes a vocabulary an [expression.TypeEnv] that knows no types.
func (v vocabulary) Type(name string) (*expression.Type, bool) {
	_, ok := v[name]
	return nil, ok
}

// condition reads one bare expression, or one inside a single `${{ }}`.
func (r *reader) condition(f dsl.Field, names vocabulary) *expression.Expr {
	if f.Value.Kind != dsl.ScalarValue || f.Value.Scalar == nil {
		r.wrong(f, "an expression", "put it in quotes if it has `: ` in it or starts with a bracket")
		return nil
	}
	text := strings.TrimSpace(jsonvalue.Text(f.Value.Scalar))
	if parts, _ := expression.Split(text); len(parts) == 1 {
		text = text[parts[0].Start:parts[0].End]
	}
	return r.expression(text, f.Value.Span, names)
}

// template reads a value whose strings may hold `${{ }}`.
func (r *reader) template(v *dsl.Value, names vocabulary) *expression.Template {
	r.checkTemplate(v, names)
	template, _ := expression.NewTemplate(v.JSON()) // its mistakes have been reported
	return template
}

func (r *reader) checkTemplate(v *dsl.Value, names vocabulary) {
	for _, item := range v.Items {
		r.checkTemplate(item, names)
	}
	for _, field := range v.Fields {
		r.checkTemplate(field.Value, names)
	}
	text, _ := v.Scalar.(string)
	parts, err := expression.Split(text)
	if err != nil {
		r.report(codeBadExpression, v.Span, err.Help, "%s", err.Message)
	}
	for _, part := range parts {
		if part.IsExpr {
			r.expression(text[part.Start:part.End], v.Span, names)
		}
	}
}

// expression parses text that stands within a span, and checks its names.
func (r *reader) expression(text string, within dsl.Span, names vocabulary) *expression.Expr {
	at := func(start, end int) dsl.Span {
		offset := strings.Index(r.source.TextAt(within), text)
		if offset < 0 { // escapes or line breaks have changed it
			return within
		}
		return within.Sub(offset+start, offset+end)
	}
	parsed, err := expression.Parse(text)
	if err != nil {
		if strings.HasPrefix(strings.TrimLeft(r.source.Text[within.End:], " \t"), "#") {
			err.Help = "YAML takes ` #` for the start of a comment: if it is part of the expression, quote the whole value"
		}
		r.report(codeBadExpression, at(err.Start, err.End), err.Help, "%s", err.Message)
		return nil
	}
	for _, read := range parsed.Reads() {
		switch fields, known := names[read.Name]; {
		case !known:
			r.report(codeUnknownName, at(read.Start, read.End), didYouMean(read.Name, sortedKeys(names)), "there is nothing named `%s` here", read.Name)
		case read.Field == "":
		case read.Name == "calls":
			r.target(read.Field, at(read.Start, read.End))
		case read.Name == "approvals":
			r.approvalOf(read.Field, at(read.Start, read.End))
		case fields != nil && !slices.Contains(fields, read.Field):
			r.report(codeUnknownName, at(read.Start, read.End), didYouMean(read.Field, fields), "`%s` has no `%s`", read.Name, read.Field)
		}
	}
	_, problems := parsed.Check(names)
	for _, problem := range problems {
		if problem.Help == "" && problem.Suggestion != "" {
			problem.Help = "did you mean `" + problem.Suggestion + "`?"
		}
		r.report(codeBadExpression, at(problem.Start, problem.End), problem.Help, "%s", problem.Message)
	}
	return parsed
}
