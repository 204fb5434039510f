package check

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema"
)

var typeMismatch = Check{
	Code:     "type-mismatch",
	Severity: diag.Error,
	Summary:  "A value cannot have the type that its place needs.",
	Reason: "Schemas give inputs, state keys and results their types, and those are followed through expressions, " +
		"conditions, writes, reducers, defaults, action arguments and a subgraph's inputs and outputs. Only what " +
		"is certain to go wrong is reported: a value of unknown type passes, and is checked when the graph runs.",
	Bad: `name: tags
inputs:
  tag: string
state:
  tags: {type: array, reducer: append}
start: add
nodes:
  add:
    set:
      tags: ${{ inputs.tag }}
    next: end
`,
	Good: `name: tags
inputs:
  tag: string
state:
  tags: {type: array, reducer: append}
start: add
nodes:
  add:
    set:
      tags:
        - ${{ inputs.tag }}
    next: end
`,
	run: checkTypes,
}

func checkTypes(p *pass) {
	p.fitting, p.misfits = map[[2]*expression.Type]bool{}, map[*dsl.Value]bool{}
	for _, s := range p.sites {
		for _, problem := range s.problems {
			if !problem.UnknownName {
				p.reportProblem(s, problem)
			}
		}
		p.checkSiteType(s)
	}
	for _, in := range slices.Concat(p.tree.Inputs, p.tree.Env) {
		p.checkDefault(in.Name, in.Schema, in.Default)
	}
	for _, key := range p.tree.State {
		if !key.Broken {
			p.checkKey(key)
		}
	}
	for _, key := range p.tree.State[len(p.keySchemas):] {
		compiled, _ := schema.Compile(key.Schema.JSON) // the parser has reported a bad one
		p.keySchemas = append(p.keySchemas, compiled)
	}
	for a := range p.actionsInUse() {
		p.checkArguments(a)
		p.checkSubgraphTypes(a)
	}
	for _, n := range p.nodes {
		p.checkExitAndReturns(n)
		for _, write := range n.Set {
			if id, key := p.stateKey(write.Key.Text); key != nil && !key.Broken && p.keyTypes[id] != nil {
				p.checkWrite(n, write.Value, id, p.keySchemas[id])
			}
		}
	}
}

// checkSiteType holds an expression's type against what its place takes.
func (p *pass) checkSiteType(s *Site) {
	at, t, place := s.Expr.Span, s.Type, s.Scope.place
	switch {
	case t == nil:
	case place == inThread && s.value.Whole:
		if !t.Allows("string") && !t.Allows("integer") {
			p.report(at, "a thread's `id` must be text or a whole number, and this is %s", t.Describe()).help("use a field that tells one thread from another, or fixed text")
		}
	case s.value != nil:
		if !s.value.Whole && t.IsNil() {
			p.report(at, "this is always nil, which cannot stand inside text").help("give it a value with `?? \"\"`, or remove it")
		}
	case place == inForeach:
		if !t.Allows("array") {
			p.report(at, "`foreach` needs an array, and this is %s", t.Describe()).help("for an object use `keys(...)` or `values(...)`, and for a count `1..n`")
		}
	case place == inReducer:
		if reason, ok := t.AssignableTo(s.Scope.own); !ok {
			p.report(at, "the reducer's result does not fit `%s`: %s", s.key, reason).help("change the expression, or the key's schema")
		}
	case place == inNext && s.Expr == s.Scope.node.Next.Choose:
		p.checkChoose(s, s.Scope.node.Next)
	case place == inFallback && s.Expr == s.Scope.node.Fallback.Choose:
		p.checkChoose(s, s.Scope.node.Fallback)
	case !t.Allows("boolean"):
		p.report(at, "a condition must be true or false, and this is %s", t.Describe()).
			help("compare it with something, as in `x > 0`, `x != \"\"` or `x != nil`")
	}
}

func (p *pass) checkChoose(s *Site, edge *dsl.Edge) {
	if !s.Type.Allows("string") {
		p.report(s.Expr.Span, "`choose` needs the name of a target, and this is %s", s.Type.Describe()).
			help("to route on a condition, use `when`, `to` and `else`")
		return
	}
	values := s.Type.Strings()
	listed := func(r dsl.Route) bool { return len(r.Targets) == 0 || slices.Contains(values, r.Targets[0].Text) }
	if len(values) > 0 && !edge.Broken && len(p.misses) == 0 && !slices.ContainsFunc(edge.Routes, listed) {
		p.report(s.Expr.Span, "this gives only %s, and `among` has no such target", quoted(values)).help("list the targets that it can name under `among`")
	}
}

func (p *pass) checkDefault(name dsl.Name, declared dsl.Schema, value *dsl.Value) bool {
	if value == nil || !isConstant(value) {
		return true
	}
	compiled, _ := schema.Compile(declared.JSON) // the parser has reported a bad one
	err := compiled.Validate(value.JSON())
	if err != nil {
		f := p.report(value.Span, "the default of `%s` does not fit its schema: %v", name.Text, err).help("change the default, or the schema")
		if kind, ok := declared.JSON["type"].(string); ok && value.JSON() == nil {
			f.help("to allow null, write `type: [%s, \"null\"]`", kind)
		} else if help := p.spellingHelp(value, expression.TypeOf(declared.JSON), nil); help != "" {
			f.help("%s", help)
		}
		p.misfits[value] = true
	}
	return err == nil
}

func (p *pass) checkKey(key *dsl.StateKey) {
	if key.Reducer.Text == "" && key.Default == nil {
		return
	}
	t, kind, reducer := expression.TypeOf(key.Schema.JSON), reducedKind(key), key.Reducer.Text
	fits := func(t *expression.Type) bool { return kind == "" || fitsReducer(t, kind) }
	takes := kind + "s"
	if reducer == "min" || reducer == "max" {
		fits, takes = func(t *expression.Type) bool { return fitsReducer(t, "number") || t.Allows("string") }, "numbers and strings"
	}
	if !fits(t) {
		p.report(key.Reducer.Span, "the reducer `%s` works on %s, and `%s` is %s", reducer, takes, key.Name.Text, t.Describe()).
			help("`append` joins arrays, `merge` objects and `sum` numbers, and `last` takes any type")
	} else if p.checkDefault(key.Name, key.Schema, key.Default) && key.Default != nil && isConstant(key.Default) {
		if start := expression.Literal(key.Default.JSON()); !fits(start) && (kind != "" || !start.IsNil()) {
			p.report(key.Default.Span, "the reducer `%s` works on %s, and the default of `%s` is %s", reducer, takes, key.Name.Text, start.Describe()).
				help("change the default, or leave it out")
		}
	}
}

func (p *pass) checkWrite(n *node, value *dsl.Value, id int, compiled *schema.Schema) {
	key, t := p.tree.State[id], p.typeOf(value, n)
	pair := [2]*expression.Type{t, p.keyTypes[id]}
	if value.Whole && p.fitting[pair] {
		return
	}
	reason, ok := fit(value, t, p.keyTypes[id], compiled)
	if ok {
		if value.Whole && t != nil {
			p.fitting[pair] = true
		}
		return
	}
	p.misfits[value] = true
	f := p.report(value.Span, "this does not fit `%s`: %s", key.Name.Text, reason).
		note(key.Name.Span, "`%s` is declared as %s", key.Name.Text, p.keyTypes[id].Describe()).
		help("change the value, or the key's schema")
	if help := p.spellingHelp(value, p.keyTypes[id], n); help != "" {
		f.help("%s", help)
	} else if key.Reducer.Text == "append" && !t.Allows("array") {
		f.help("`append` joins arrays: to add one item, write a list of one")
	}
}

// spellingHelp is for a scalar that has the wrong type only by the way that it
// is written. The node is nil for a default.
func (p *pass) spellingHelp(value *dsl.Value, want *expression.Type, n *node) string {
	text, isText := value.Scalar.(string)
	trimmed := strings.TrimSpace(text)
	switch {
	case value.Kind != dsl.ScalarValue || value.Scalar == nil || value.Whole:
	case !isText && want.Allows("string") && !want.Allows("number") && !want.Allows("boolean"):
		return "put it in quotes to make it text"
	case !isText || want.Allows("string"):
	case len(value.Exprs) == 1 && strings.HasPrefix(trimmed, "${{") && strings.HasSuffix(trimmed, "}}"):
		return "the space or line break beside `${{ }}` makes this text: remove it, or start a block with `|-`"
	case len(value.Exprs) > 0:
	case n != nil && p.bareExpression(text, &Scope{pass: p, node: n, place: inSet}) != nil:
		return "this is text; to evaluate it, write `${{ " + trimmed + " }}`"
	case want.Allows("boolean") && slices.Contains([]string{"yes", "no", "on", "off", "true", "false"}, strings.ToLower(text)):
		return "write `true` or `false`, without quotes"
	}
	return ""
}

// fit holds a template against a type, and one without expressions against the
// whole schema, as the run would.
func fit(value *dsl.Value, t, want *expression.Type, compiled *schema.Schema) (reason string, ok bool) {
	if reason, ok = t.AssignableTo(want); ok && isConstant(value) {
		if err := compiled.Validate(value.JSON()); err != nil {
			return err.Error(), false
		}
	}
	return reason, ok
}

// checkArguments types the arguments that are one expression. The parser has
// checked those that are written out.
func (p *pass) checkArguments(a actionUse) {
	action := a.action
	if action.Args == nil {
		return
	}
	spec := dsl.SpecOf(action.Kind.Text)
	check := func(name, argument string, value *dsl.Value) {
		if kind, _ := spec.Argument(argument); kind != "" && value.Whole {
			if t := p.typeIn(a.owner, value); !t.IsNil() && !t.Allows(kind) {
				want := expression.TypeOf(map[string]any{"type": kind})
				p.report(value.Span, "`%s` must be %s, and this is %s", name, want.Describe(), t.Describe()).
					help("change the expression, or the schema that gives the value its type")
			}
		}
	}
	check(action.Kind.Text, spec.ScalarArg(), action.Args)
	for _, field := range action.Args.Fields {
		check(field.Key.Text, field.Key.Text, field.Value)
	}
}
