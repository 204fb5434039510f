package dsl

// A rule's conditions are checked as they are read. They stand in no graph's scope,
// and a rules file is read once for all its graphs.

import (
	"cmp"
	"slices"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/dsl/internal/language"
)

const codeTypeMismatch diag.Code = "type-mismatch"

// A ruleScope has the names that a condition may use. A nil type is unknown.
type ruleScope map[string]*expression.Type

func (s ruleScope) Type(name string) (*expression.Type, bool) {
	t, ok := s[name]
	return t, ok
}

func (p *parser) nodeCondition(f Field) *Expr {
	return p.ruleCondition(f, ruleScope{"node": RuleNodeType()}, func(name string) string {
		switch {
		case language.RuleNode.Has(name):
			return "write " + quote("node."+name)
		case name == "inputs" || name == "state":
			return "this condition is decided before any run; one on `inputs` and `state` goes under `only_if`"
		case f.Key.Text != "require":
			return "a condition reads only `node`, and its text needs quotes; names and tags go in a list: " + quote(f.Key.Text+": ["+name+"]")
		}
		return "this condition reads only `node`, whose fields are " + language.Join(language.RuleNode.Names(), "and")
	})
}

func (p *parser) stateCondition(f Field) *Expr {
	return p.ruleCondition(f, ruleScope{"inputs": nil, "state": nil}, func(name string) string {
		if name == "node" {
			return "a condition on `node` goes under `require`"
		}
		return "`only_if` reads only `inputs` and `state`, as in `only_if: state.approved`"
	})
}

func (p *parser) ruleCondition(f Field, scope ruleScope, helpFor func(unknown string) string) *Expr {
	e := p.expression(f)
	if e.Parsed == nil {
		return e
	}
	for _, read := range e.Parsed.Reads() {
		if _, known := scope[read.Name]; !known {
			p.report(codeUnknownName, e.Sub(read.Start, read.Start+len(read.Name)), quote(f.Key.Text)+" cannot read "+quote(read.Name), helpFor(read.Name))
			return e
		}
	}
	t, problems := e.Parsed.Check(scope)
	for _, problem := range problems {
		code, at, help := codeTypeMismatch, e.Sub(problem.Start, problem.End), problem.Help
		if problem.UnknownName {
			code = codeUnknownName
		}
		if problem.Suggestion != "" {
			p.report(code, at, problem.Message, cmp.Or(help, "did you mean "+quote(problem.Suggestion)+"?")).fix(at, problem.Suggestion)
			continue
		}
		if !problem.UnknownName && slices.ContainsFunc(e.Parsed.Reads(), func(read expression.Read) bool { return read.Field == "timeout" && read.Name == "node" }) {
			help = "`node.timeout` is a number of seconds, as in `node.timeout <= 60`"
		}
		p.report(code, at, problem.Message, cmp.Or(help, "change the condition"))
	}
	if len(problems) == 0 && !t.Allows("boolean") {
		p.report(codeTypeMismatch, e.Span, quote(f.Key.Text)+" must be a condition, but this is "+t.Describe(), "compare it with something")
	}
	return e
}

// Mentions returns the names and tags that a selector spells out: those of its list, or
// those that its condition compares with `node.name` or looks for in `node.tags`.
func (s *Selector) Mentions() []Name {
	if s.Condition == nil {
		return s.Names
	}
	return s.Seeks("name", "tags")
}

// Seeks returns the texts that a selector's condition compares with these fields of `node`, or looks for in them.
func (s *Selector) Seeks(fields ...string) []Name {
	if s.Condition == nil {
		return nil
	}
	var names []Name
	add := func(t expression.Term) {
		if text, isText := t.Value().(string); t.Form() == "literal" && isText {
			names = append(names, Name{text, s.Condition.Sub(t.Bounds())})
		}
	}
	isField := func(t expression.Term) bool {
		return t.Form() == "member" && t.Arg(0).Form() == "name" && slices.ContainsFunc(fields, func(field string) bool { return t.Arg(1).Value() == field })
	}
	var walk func(t expression.Term)
	walk = func(t expression.Term) {
		switch {
		case t.Form() != "binary":
		case (t.Name() == "in" || t.Name() == "==") && isField(t.Arg(1)):
			add(t.Arg(0))
		case t.Name() == "==" && isField(t.Arg(0)):
			add(t.Arg(1))
		case t.Name() == "in" && isField(t.Arg(0)) && t.Arg(1).Form() == "array":
			for i := range t.Arg(1).Len() {
				add(t.Arg(1).Arg(i))
			}
		}
		if t.Form() == "unary" { // an exception that nothing makes use of does no harm
			return
		}
		for i := range t.Len() {
			walk(t.Arg(i))
		}
	}
	walk(s.Condition.Parsed.Term())
	return names
}
