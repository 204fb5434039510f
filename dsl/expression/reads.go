package expression

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Read is one use of a name from the scope.
type Read struct {
	// `state.x` and `state["x"]` have the Name "state" and the Field "x". Field
	// is empty when the whole is used, or the field is computed.
	Name, Field string
	// Start and End cover the name and the field.
	Start, End int
	// Guarded says that the expression allows for nil here: with `??`, with
	// `?.`, or by comparing the same field with nil.
	Guarded bool
}

// Reads lists the names that the expression reads, in the order of its text.
func (e *Expr) Reads() []Read {
	r := reader{expr: e}
	r.walk(e.root, false)
	if r.compared != nil {
		for i, read := range r.reads {
			r.reads[i].Guarded = read.Guarded || r.compared[path{read.Name, read.Field}]
		}
	}
	// A pipe reorders terms, and `a < b < c` holds b twice.
	slices.SortStableFunc(r.reads, func(a, b Read) int { return a.Start - b.Start })
	return slices.CompactFunc(r.reads, func(a, b Read) bool { return a.Start == b.Start })
}

type path struct{ name, field string }

// asPath recognises `name` and `name.field`.
func asPath(t *term) (path, bool) {
	if t.form == formName {
		return path{name: t.name}, true
	}
	if t.form == formMember && t.args[0].form == formName {
		if field, ok := t.args[1].literalText(); ok && field != "" {
			return path{t.args[0].name, field}, true
		}
	}
	return path{}, false
}

// rootPath finds the path that a chain of fields and indexes starts from. If
// the chain's value is not nil, neither is the path's.
func rootPath(t *term) (root path, ok bool) {
	for {
		if root, ok = asPath(t); ok || t.form != formMember && t.form != formSlice {
			return root, ok
		}
		t = t.args[0]
	}
}

// allowsNil reports whether t gives nil, and no error, when its root path is nil.
func allowsNil(t *term) bool {
	optional := true
	for {
		if _, ok := asPath(t); ok {
			return optional
		}
		optional, t = t.optional, t.args[0]
	}
}

type reader struct {
	expr     *Expr
	reads    []Read
	compared map[path]bool // with nil, anywhere in the expression
	proven   []string      // state keys that the conditions around this place have tested
}

// walk visits t. It is guarded when whatever uses its value accepts nil.
func (r *reader) walk(t *term, guarded bool) {
	if p, ok := asPath(t); ok {
		start, end := r.expr.bounds(t)
		guarded = guarded || t.optional || p.name == "state" && slices.Contains(r.proven, p.field)
		r.reads = append(r.reads, Read{Name: p.name, Field: p.field, Start: start, End: end, Guarded: guarded})
		return
	}
	compared := comparedWithNil(t)
	if compared != nil {
		if root, ok := rootPath(compared); ok && allowsNil(compared) {
			if r.compared == nil {
				r.compared = map[path]bool{}
			}
			r.compared[root] = true
		}
	}
	outer := len(r.proven)
	for i, arg := range t.args {
		r.proven = append(r.proven, r.expr.guards(t, i)...)
		switch {
		case t.form == formBinary && t.name == "??":
			r.walk(arg, i == 0 || guarded)
		case t.form == formIf && i > 0, t.form == formLet && i == 1:
			r.walk(arg, guarded)
		default:
			r.walk(arg, arg == compared || i == 0 && t.optional)
		}
		r.proven = r.proven[:outer]
	}
}

// comparedWithNil returns the x of `x == nil` or `nil != x`.
func comparedWithNil(t *term) *term {
	if t.form == formBinary && (t.name == "==" || t.name == "!=") {
		for i, arg := range t.args {
			if arg.isNil() {
				return t.args[1-i]
			}
		}
	}
	return nil
}

// Canonical returns text that is the same for two expressions that differ only
// in spacing, comments, quotes, parentheses or the spelling of an operator.
func (e *Expr) Canonical() string {
	var out strings.Builder
	writeCanonical(&out, e.root)
	return out.String()
}

func writeCanonical(out *strings.Builder, t *term) {
	if t.form == formLiteral {
		if text, ok := t.literalText(); ok {
			out.WriteString(strconv.Quote(text))
		} else {
			fmt.Fprint(out, t.value)
		}
		return
	}
	out.WriteByte('(')
	out.WriteByte('A' + byte(t.form))
	out.WriteString(t.name)
	if t.optional {
		out.WriteByte('?')
	}
	for _, arg := range t.args {
		out.WriteByte(' ')
		writeCanonical(out, arg)
	}
	out.WriteByte(')')
}
