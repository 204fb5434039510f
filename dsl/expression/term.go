package expression

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
)

// form says what a term is, and so what its fields hold.
type form uint8

const (
	formLiteral form = iota // value
	formName                // name, from the scope
	formLocal               // name, bound by the let at slot
	formPointer             // `#` followed by name, which may be empty
	formUnary               // name args[0]
	formBinary              // args[0] name args[1]
	formMember              // args[0][args[1]]
	formSlice               // args[0][args[1]:args[2]]; a bound left out is a nil literal
	formCall                // name(args...)
	formMethod              // args[0].name(args[1:]...)
	formIf                  // args[0] ? args[1] : args[2]
	formLet                 // let name = args[0]; args[1]
	formArray               // [args...]
	formObject              // {args[0]: args[1], ...}
)

// term is a node of expr's syntax tree, with byte offsets, one spelling for
// each operator, and its variables resolved.
type term struct {
	form     form
	optional bool // reached through `?.`
	slot     int32
	size     int32 // how many terms this one is made of
	// token is the operator, name or literal. extent runs from the first token
	// of all the term's parts to the last, and so may leave out brackets.
	token, extent span
	name          string
	value         any
	args          []*term
	signature     *signature              // of a call, unless there is no such function
	pattern       atomic.Pointer[pattern] // of `matches` with a literal, once it has run
}

type span struct{ start, end int32 }

func (t *term) isNil() bool { return t.form == formLiteral && t.value == nil }

// literalText returns the value of a string literal.
func (t *term) literalText() (string, bool) {
	text, ok := t.value.(string)
	return text, ok && t.form == formLiteral
}

// bounds returns a term's extent with its brackets balanced.
func (e *Expr) bounds(t *term) (start, end int) {
	start, end = int(t.extent.start), int(t.extent.end)
	open, closed := unmatched(e.text[start:end])
	for ; closed > 0; closed-- {
		start = max(strings.LastIndexByte(e.text[:start], '('), 0)
	}
	for depth := len(open); depth > 0 && end < len(e.text); end = skip(e.text, end) {
		switch e.text[end] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
	}
	return start, min(end, len(e.text))
}

// quote shows a term in a message.
func (e *Expr) quote(t *term) string {
	start, end := e.bounds(t)
	return "`" + brief(e.text[start:end]) + "`"
}

// builder turns expr's tree into terms.
type builder struct {
	expr         *Expr
	offsets      []int
	wide         map[int]any // see hideWideLiterals
	locals       []local
	terms, depth int
	err          *Error
}

type local struct {
	name string
	used bool
}

func (b *builder) offset(position int) int {
	switch {
	case b.offsets == nil:
		return max(min(position, len(b.expr.text)), 0)
	case position < len(b.offsets):
		return b.offsets[max(position, 0)]
	}
	return len(b.expr.text)
}

func (b *builder) refuse(t *term, message, help string) {
	if b.err == nil {
		b.err = &Error{Start: int(t.token.start), End: int(t.token.end), Message: message, Help: help}
	}
}

func (b *builder) build(node ast.Node) *term {
	if predicate, ok := node.(*ast.PredicateNode); ok {
		node = predicate.Node
	}
	// expr ends a chain at `[`. Here `?.` skips all that follows it, as in `a?.b[0]`.
	if chain, ok := node.(*ast.ChainNode); ok {
		node = chain.Node
	}
	t := &term{size: 1}
	// Terms are counted again here: expr shares the operands of `a ?: b` and
	// `a < b < c`, so that nesting them doubles the tree at each level.
	if b.terms++; b.terms > maxTerms && b.err == nil {
		b.err = tooLarge(b.expr.text, fmt.Sprintf("has more than %d terms", maxTerms))
	}
	if b.depth >= maxDepth && b.err == nil {
		b.err = tooLarge(b.expr.text, fmt.Sprintf("nests more than %d levels deep", maxDepth))
	}
	if node == nil || b.err != nil {
		return t
	}
	at := node.Location()
	t.token = span{int32(b.offset(at.From)), int32(b.offset(at.To))}
	t.extent = t.token
	b.depth++
	b.fill(t, node)
	b.depth--
	for _, arg := range t.args {
		t.size += arg.size
		if arg.extent.end > 0 {
			t.extent = span{min(t.extent.start, arg.extent.start), max(t.extent.end, arg.extent.end)}
		}
	}
	return t
}

func (b *builder) all(nodes ...ast.Node) []*term {
	terms := make([]*term, len(nodes))
	for i, node := range nodes {
		terms[i] = b.build(node)
	}
	return terms
}

func (b *builder) fill(t *term, node ast.Node) {
	switch n := node.(type) {
	case *ast.NilNode:
	case *ast.BoolNode:
		t.value = n.Value
	case *ast.IntegerNode:
		t.value = n.Value
		if value, ok := b.wide[n.Location().From]; ok {
			t.value = value
		}
	case *ast.FloatNode:
		t.value = settle(n.Value)
	case *ast.StringNode:
		t.value = n.Value
		if !utf8.ValidString(n.Value) {
			b.refuse(t, "the string is not valid UTF-8", "")
		}
	case *ast.IdentifierNode:
		b.identifier(t, n.Value)
	case *ast.PointerNode:
		t.form, t.name = formPointer, n.Name
		if strings.HasPrefix(b.expr.text[t.token.end:], n.Name) {
			t.token.end += int32(len(n.Name))
			t.extent = t.token
		}
	case *ast.UnaryNode:
		t.form, t.name, t.args = formUnary, operatorName(n.Operator), b.all(n.Node)
		if number, ok := t.args[0].value.(int); ok && t.name == "-" && number != math.MinInt {
			t.token.end = t.args[0].extent.end
			*t = term{size: 1, token: t.token, extent: t.token, value: -number}
		}
	case *ast.BinaryNode:
		t.form, t.name, t.args = formBinary, operatorName(n.Operator), b.all(n.Left, n.Right)
	case *ast.MemberNode:
		t.form, t.optional, t.args = formMember, n.Optional, b.all(n.Node, n.Property)
	case *ast.SliceNode:
		t.form, t.optional, t.args = formSlice, n.Optional, b.all(n.Node, n.From, n.To)
	case *ast.BuiltinNode:
		b.call(t, n.Name, b.all(n.Arguments...))
	case *ast.CallNode:
		b.otherCall(t, n)
	case *ast.ConditionalNode:
		t.form, t.args = formIf, b.all(n.Cond, n.Exp1, n.Exp2)
		t.token, t.extent = t.args[0].extent, t.args[0].extent // expr gives it no place of its own
	case *ast.VariableDeclaratorNode:
		value := b.build(n.Value)
		b.locals = append(b.locals, local{name: n.Name})
		t.form, t.name, t.args = formLet, n.Name, []*term{value, b.build(n.Expr)}
		b.locals = b.locals[:len(b.locals)-1]
	case *ast.ArrayNode:
		t.form, t.args = formArray, b.all(n.Nodes...)
	case *ast.MapNode:
		t.form = formObject
		for _, node := range n.Pairs {
			if pair, ok := node.(*ast.PairNode); ok {
				t.args = append(t.args, b.build(pair.Key), b.build(pair.Value))
			}
		}
	case *ast.SequenceNode:
		t.token = span{0, int32(len(b.expr.text))}
		b.refuse(t, "the value before `;` is never used", "only `let name = value` goes before `;`")
	default:
		b.refuse(t, "there are no byte strings", "leave out the `b`")
	}
}

func (b *builder) identifier(t *term, name string) {
	for slot := range slices.Backward(b.locals) {
		if local := &b.locals[slot]; local.name == name {
			b.expr.repeats = b.expr.repeats || local.used
			local.used = true
			t.form, t.name, t.slot = formLocal, name, int32(slot)
			return
		}
	}
	if ours := foreignLiteral(name); ours != "" {
		b.refuse(t, fmt.Sprintf("`%s` is spelt `%s` here", name, ours), fmt.Sprintf("write `%s`", ours))
	}
	if name != "null" {
		t.form, t.name = formName, name
	}
}

func (b *builder) call(t *term, name string, args []*term) {
	t.form, t.name, t.args, t.signature = formCall, name, args, signatures()[name]
	if open := strings.IndexByte(b.expr.text[t.token.end:], '('); open >= 0 {
		t.extent.end += int32(open + 1)
	}
	switch name {
	case "date", "fromUnix", "duration", "timezone":
		b.expr.usesTime = true
	case "map", "reduce":
		b.expr.repeats = true
	}
}

// otherCall builds a method call, or a call of a function that expr does not know.
func (b *builder) otherCall(t *term, n *ast.CallNode) {
	switch callee := n.Callee.(type) {
	case *ast.IdentifierNode:
		b.call(t, callee.Value, b.all(n.Arguments...))
	case *ast.MemberNode:
		b.call(t, b.expr.text[t.token.start:t.token.end], append(b.all(callee.Node), b.all(n.Arguments...)...))
		t.form, t.optional, t.signature = formMethod, callee.Optional, signatures()["."+t.name]
	default:
		b.refuse(t, "only a function can be called", "")
	}
}

func operatorName(operator string) string {
	switch operator {
	case "and":
		return "&&"
	case "or":
		return "||"
	case "not":
		return "!"
	case "^":
		return "**"
	}
	return operator
}

// settle makes a whole float an int, as JSON values have it.
func settle(number float64) any {
	if number == math.Trunc(number) && number >= math.MinInt64 && number < math.MaxInt64 {
		return int(number)
	}
	return number
}
