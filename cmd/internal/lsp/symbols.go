package lsp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// A kind is a name space of a graph.
type kind string

const (
	aNode     kind = "node"
	aStateKey kind = "state key"
	anInput   kind = "input"
	aSecret   kind = "secret"
	aTool     kind = "tool"
	aSetting  kind = "setting"
	aService  kind = "service"
)

type symbol struct {
	kind kind
	name string
}

type role uint8

const (
	declares role = iota
	names         // as a YAML key or value
	reads         // inside an expression
)

// A mention is a symbol at one place. Aliases give one place several mentions.
type mention struct {
	symbol
	role role
	span dsl.Span // without quotes
}

type index struct {
	text     string
	mentions []mention // in file order
	// wholeReads are the expressions that take `state` as a whole, or by a computed key.
	wholeReads []*dsl.Expr
	// failureReads are the expressions that can see which node has failed.
	failureReads []*dsl.Expr
	// overFailures is set inside a node whose `item` is a failure.
	overFailures bool
}

func indexOf(g *dsl.Graph) *index {
	x := &index{text: g.Source.Text}
	for _, input := range g.Inputs {
		x.add(anInput, declares, input.Name)
	}
	for _, key := range g.State {
		x.add(aStateKey, declares, key.Name)
	}
	x.add(aSecret, declares, g.Secrets...)
	for _, setting := range g.Env {
		x.add(aSetting, declares, setting.Name)
	}
	for _, service := range g.Services {
		x.add(aService, declares, service.Name)
		x.template(service.Args)
	}
	for _, provider := range g.Providers {
		x.template(provider.Args)
	}
	for _, tool := range g.Tools {
		x.add(aTool, declares, tool.Name)
		x.action(tool.Action)
		x.expression(tool.Approve)
	}
	if g.Thread != nil {
		x.template(g.Thread.ID)
		x.add(aStateKey, names, g.Thread.Keys...)
	}
	x.edge(g.Start)
	x.edge(g.Finally)
	for _, node := range g.Nodes {
		x.node(node)
	}
	x.template(g.Outputs)
	x.rules(g)
	slices.SortStableFunc(x.mentions, func(a, b mention) int { return cmp.Compare(a.span.Start, b.span.Start) })
	return x
}

func (x *index) add(kind kind, role role, list ...dsl.Name) {
	for _, name := range list {
		x.mentions = append(x.mentions, mention{symbol{kind, name.Text}, role, bare(x.text, name.Span)})
	}
}

// bare narrows the span of a one-word scalar to the word.
func bare(text string, span dsl.Span) dsl.Span {
	written := text[span.Start:span.End]
	switch {
	case len(written) < 2:
	case written[0] == '"' || written[0] == '\'':
		return dsl.Span{Start: span.Start + 1, End: span.End - 1}
	case written[0] == '|' || written[0] == '>':
		return wordAround(text, span.End)
	}
	return span
}

func (x *index) node(node *dsl.Node) {
	x.add(aNode, declares, node.Name)
	x.expression(node.If)
	x.expression(node.Foreach)
	x.overFailures = node.Foreach != nil && x.seesFailures(node.Foreach)
	x.expression(node.Expect)
	x.action(node.Action)
	for _, write := range node.Set {
		x.add(aStateKey, names, write.Key)
		x.template(write.Value)
	}
	x.add(aStateKey, names, node.Reset...)
	x.add(aNode, names, node.Undoes...)
	x.overFailures = false
	x.edge(node.Next)
	x.edge(node.Fallback)
}

func (x *index) action(action *dsl.Action) {
	if action == nil {
		return
	}
	x.template(action.Args)
	if service := action.Args.Field("service"); service != nil {
		if name, ok := service.Scalar.(string); ok {
			x.add(aService, names, dsl.Name{Text: name, Span: service.Span})
		}
	}
	if server := action.Args.Field("server"); server != nil {
		if name, ok := server.Scalar.(string); ok {
			x.add(aTool, names, dsl.Name{Text: name, Span: server.Span})
		}
	}
	if tools := action.Args.Field("tools"); tools != nil && action.Kind.Text == string(plan.LLM) {
		for _, tool := range tools.Items {
			if name, ok := tool.Scalar.(string); ok {
				x.add(aTool, names, dsl.Name{Text: name, Span: tool.Span})
			}
		}
	}
}

func (x *index) edge(edge *dsl.Edge) {
	if edge == nil {
		return
	}
	x.expression(edge.Choose)
	for _, route := range edge.Routes {
		x.expression(route.When)
		x.add(aNode, names, route.Targets...)
		if edge.Choose != nil {
			x.add(aNode, reads, chosen(edge.Choose, route.Targets[0].Text)...)
		}
	}
}

func (x *index) template(value *dsl.Value) {
	if value == nil {
		return
	}
	for _, expr := range value.Exprs {
		x.expression(expr)
	}
	for _, item := range value.Items {
		x.template(item)
	}
	for _, field := range value.Fields {
		x.template(field.Value)
	}
}

func (x *index) expression(expr *dsl.Expr) {
	if expr == nil || expr.Parsed == nil {
		return
	}
	for _, read := range expr.Parsed.Reads() {
		if read.Name == "state" && read.Field == "" {
			if key, ok := askedFor(expr, read); ok {
				x.add(aStateKey, reads, key)
			} else {
				x.wholeReads = append(x.wholeReads, expr)
			}
		}
		kind := kindReadBy(read.Name)
		if at := strings.LastIndex(expr.Text[read.Start:read.End], read.Field); kind != "" && read.Field != "" && at >= 0 {
			x.add(kind, reads, wordOf(expr, read.Start+at, read.Start+at+len(read.Field)))
		}
	}
	for _, name := range expr.Parsed.Callbacks() {
		start, end := name.Bounds()
		x.add(aNode, reads, wordOf(expr, start+1, end-1))
	}
	x.add(aTool, reads, exitsIn(expr)...)
	if x.seesFailures(expr) {
		x.add(aNode, reads, blamed(expr)...)
		x.failureReads = append(x.failureReads, expr)
	}
}

func (x *index) seesFailures(expr *dsl.Expr) bool {
	return expr.Parsed != nil && slices.ContainsFunc(expr.Parsed.Reads(), func(read expression.Read) bool {
		return read.Name == "error" || read.Name == "run" && read.Field == "error" || read.Name == "item" && x.overFailures ||
			read.Name == "state" && (read.Field == "failures" || read.Field == "dead_letters")
	})
}

func kindReadBy(name string) kind {
	switch name {
	case "state":
		return aStateKey
	case "inputs":
		return anInput
	case "env":
		return aSetting
	case "secrets":
		return aSecret
	}
	return ""
}

func wordOf(expr *dsl.Expr, start, end int) dsl.Name {
	return dsl.Name{Text: expr.Text[start:end], Span: expr.Sub(start, end)}
}

// mentionAt returns the mention under the cursor.
func (d *document) mentionAt(at position) (mention, bool) {
	offset, all := d.offset(at), d.mentions()
	if i := slices.IndexFunc(all, func(m mention) bool { return touches(m.span, offset) }); i >= 0 {
		return all[i], true
	}
	return mention{}, false
}

// placesOf lists a symbol's mentions, one for each place.
func placesOf(s symbol, all []mention) []mention {
	var found []mention
	for _, m := range all {
		if m.symbol == s {
			found = append(found, m)
		}
	}
	return slices.CompactFunc(found, func(a, b mention) bool { return a.span == b.span })
}

func (d *document) declaration(s symbol) (mention, bool) {
	all := d.mentions()
	if i := slices.IndexFunc(all, func(m mention) bool { return m.symbol == s && m.role == declares }); i >= 0 {
		return all[i], true
	}
	return mention{}, false
}
