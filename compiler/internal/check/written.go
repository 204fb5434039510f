package check

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

// This file reads actions and expressions as their author wrote them, for the
// checks that ask what the author meant.

// An actionUse is the action of a node or a tool.
type actionUse struct {
	owner
	action *dsl.Action
	kind   plan.ActionKind
	args   *dsl.Value
	sites  []*Site
}

func (p *pass) actionsInUse() iter.Seq[actionUse] {
	return func(yield func(actionUse) bool) {
		for id, tool := range p.tree.Tools {
			if tool.Action != nil && !yield(actionUse{owner{tool: tool}, tool.Action, kindOfAction(tool.Action), tool.Action.Args, p.toolSites[id]}) {
				return
			}
		}
		for _, n := range p.nodes {
			if n.Action != nil && !yield(actionUse{owner{node: n}, n.Action, n.kind, n.Action.Args, n.sites}) {
				return
			}
		}
	}
}

// kindOfAction is "" for no action.
func kindOfAction(action *dsl.Action) plan.ActionKind {
	if action == nil {
		return ""
	}
	return plan.ActionKind(action.Kind.Text)
}

// header returns the value of a header, in whatever case its name is written, or nil.
func (a actionUse) header(name string) *dsl.Value {
	for _, field := range entries(a.args.Field("headers")) {
		if strings.EqualFold(field.Key.Text, name) {
			return field.Value
		}
	}
	return nil
}

// sitesIn returns the expressions of one string, or nil if one of them did not parse.
// The list holds them in a row, in the order of the text.
func sitesIn(sites []*Site, value *dsl.Value) []*Site {
	if value == nil || len(value.Exprs) == 0 {
		return nil
	}
	first := slices.IndexFunc(sites, func(s *Site) bool { return s.value == value })
	end := first + len(value.Exprs)
	if first < 0 || end > len(sites) || sites[end-1].Expr != value.Exprs[len(value.Exprs)-1] {
		return nil
	}
	return sites[first:end]
}

func entries(value *dsl.Value) []dsl.Field {
	if value == nil {
		return nil
	}
	return value.Fields
}

// hole stands for an expression in what [outline] returns.
const hole = "\x00"

// outline returns a string's text with a hole for each expression. It is "" for any other value.
func outline(value *dsl.Value) string {
	if value == nil {
		return ""
	}
	text, _ := value.Scalar.(string)
	text = strings.ReplaceAll(text, hole, " ")
	if len(value.Exprs) == 0 {
		return text
	}
	parts, _ := expression.Split(text) // the parser has reported what does not split
	var out strings.Builder
	for _, part := range parts {
		if part.IsExpr {
			out.WriteString(hole)
		} else {
			out.WriteString(text[part.Start:part.End])
		}
	}
	return out.String()
}

// walkStrings is [walkScalars] for the strings alone.
func walkStrings(key string, root *dsl.Value, visit func(key string, value *dsl.Value)) {
	walkScalars(key, root, func(key string, value *dsl.Value) {
		if _, isText := value.Scalar.(string); isText {
			visit(key, value)
		}
	})
}

// walkScalars visits the scalars of a template, each with the key that it stands under.
func walkScalars(key string, value *dsl.Value, visit func(key string, value *dsl.Value)) {
	if value == nil {
		return
	}
	if value.Scalar != nil {
		visit(key, value)
	}
	for _, item := range value.Items {
		walkScalars(key, item, visit)
	}
	for _, field := range value.Fields {
		walkScalars(field.Key.Text, field.Value, visit)
	}
}

// walkTerms visits each part of an expression once, although `a < b < c` holds b twice.
func walkTerms(root expression.Term, visit func(expression.Term)) {
	seen := map[expression.Term]bool{}
	var walk func(expression.Term)
	walk = func(t expression.Term) {
		if seen[t] {
			return
		}
		seen[t] = true
		visit(t)
		for i := range t.Len() {
			walk(t.Arg(i))
		}
	}
	walk(root)
}

func termText(t expression.Term) (string, bool) {
	text, ok := t.Value().(string)
	return text, ok && t.Form() == "literal"
}

// termPath spells a term such as `state.order.id`. It is "" for any but a name with fixed fields.
func termPath(t expression.Term) string {
	if t.Form() == "name" {
		return t.Name()
	}
	if t.Form() != "member" {
		return ""
	}
	field, isFixed := termText(t.Arg(1))
	if owner := termPath(t.Arg(0)); isFixed && owner != "" {
		return owner + "." + field
	}
	return ""
}

func isCall(t expression.Term, names ...string) bool {
	return t.Form() == "call" && slices.Contains(names, t.Name())
}

func isBinary(t expression.Term, operator string) bool {
	return t.Form() == "binary" && t.Name() == operator
}

func (s *Site) term() expression.Term { return s.Expr.Parsed.Term() }

func (s *Site) spanOf(t expression.Term) dsl.Span { return s.Expr.Sub(t.Bounds()) }

// declaration returns the schema and the default of `inputs.x` or `state.x`.
func (p *pass) declaration(path string) (schema map[string]any, byDefault *dsl.Value) {
	section, name, _ := strings.Cut(path, ".")
	if id, ok := p.inputs.ids[name]; ok && section == "inputs" {
		return p.tree.Inputs[id].Schema.JSON, p.tree.Inputs[id].Default
	}
	if _, key := p.stateKey(name); key != nil && section == "state" {
		return key.Schema.JSON, key.Default
	}
	return nil, nil
}

// replace offers a text in place of a word, which must stand in the span as it is.
func (f *finding) replace(at dsl.Span, word, text string) *finding {
	if i := strings.Index(f.source.TextAt(at), word); i >= 0 {
		f.Fix = &diag.Fix{Location: f.source.Locate(at.Sub(i, i+len(word))), Title: "change to `" + text + "`", Text: text}
	}
	return f
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// pattern compiles a regular expression on first use, so that it costs a start nothing.
func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}
