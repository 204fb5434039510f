package expression

import "strings"

// Term is a part of an expression, for an analysis that follows its values.
type Term struct {
	expr *Expr
	term *term
}

// Term returns the whole expression.
func (e *Expr) Term() Term { return Term{e, e.root} }

var formNames = [...]string{
	formLiteral: "literal", formName: "name", formLocal: "local", formPointer: "pointer", formUnary: "unary", formBinary: "binary",
	formMember: "member", formSlice: "slice", formCall: "call", formMethod: "method", formIf: "if", formLet: "let",
	formArray: "array", formObject: "object",
}

// Form says what the term is, and so what its parts are:
//
//	literal  Value
//	name     Name, from the scope
//	local    Name, from a `let`
//	pointer  `#` followed by Name, which may be empty
//	unary    Name Arg(0), with `!` for `not`
//	binary   Arg(0) Name Arg(1), with `&&`, `||` and `**` for their other spellings
//	member   Arg(0)[Arg(1)]
//	slice    Arg(0)[Arg(1):Arg(2)]
//	call     Name(Arg(0), ...)
//	method   Arg(0).Name(Arg(1), ...)
//	if       Arg(0) ? Arg(1) : Arg(2)
//	let      let Name = Arg(0); Arg(1)
//	array    [Arg(0), ...]
//	object   {Arg(0): Arg(1), ...}
func (t Term) Form() string { return formNames[t.term.form] }

// Name returns the term's name or operator.
func (t Term) Name() string { return t.term.name }

// Value returns a literal's value.
func (t Term) Value() any { return t.term.value }

// Optional reports whether a member, slice or method is reached through `?.`.
func (t Term) Optional() bool { return t.term.optional }

// Len counts the term's parts.
func (t Term) Len() int { return len(t.term.args) }

// Arg returns one of the term's parts.
func (t Term) Arg(i int) Term { return Term{t.expr, t.term.args[i]} }

// Bounds returns where the term stands in the expression's text.
func (t Term) Bounds() (start, end int) { return t.expr.bounds(t.term) }

// Signature describes a call or a method: which of its parts may be nil, and
// the type that it gives, if that is always the same. It is not ok for an unknown
// function, or a wrong number of arguments.
func (t Term) Signature() (takesNil []bool, result *Type, ok bool) {
	s := t.term.signature
	if s == nil || s.countFault(t.Len()) != "" {
		return nil, nil, false
	}
	takesNil = make([]bool, t.Len())
	for i := range takesNil {
		takesNil[i] = s.param(i)&kindNil != 0
	}
	return takesNil, s.result, true
}

// Apply evaluates an operator, or a function without a predicate, with these
// values for its parts. It gives a value, or why that fails. It tries only briefly,
// and is not ok if it gave up. Dates, durations and zones stay those of package time.
func (t Term) Apply(args []any) (value any, failure string, ok bool) {
	from := t.term
	if from.form == formCall && from.name == "callback" { // only a run knows it
		return nil, "", false
	}
	applied := &term{form: from.form, name: from.name, signature: from.signature, token: from.token, extent: from.extent}
	for i, arg := range args {
		applied.args = append(applied.args, &term{value: arg, token: from.args[i].token, extent: from.args[i].extent})
	}
	value, err := t.expr.evalBriefly(applied)
	if err == nil {
		return value, "", true
	}
	failure = strings.TrimPrefix(err.Error(), "in `"+brief(t.expr.text)+"`: ")
	return nil, failure, !strings.HasPrefix(failure, overBudget)
}

const overBudget = "it is over its budget"

func (e *Expr) evalBriefly(t *term) (value any, err error) {
	m := startBriefly(nil)
	defer m.stop(&err)
	m.Expr = e
	if t.name == "date" || t.name == "timezone" {
		m.steps += 5_000 // what loading one zone costs
	}
	return m.eval(t), nil
}
