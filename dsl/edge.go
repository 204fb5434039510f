package dsl

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/internal/language"
)

// edge reads a `start`, `finally`, `next` or `fallback`. The result is never nil.
func (p *parser) edge(f Field) *Edge {
	v, lost := f.Value, p.lost
	edge := &Edge{Key: f.Key, Span: v.Span, Broken: v.has(flagTwice)}
	switch {
	case v.Field("when") != nil || v.Field("to") != nil || v.Field("else") != nil:
		p.wrong(f, "a list when it has conditions", "start each `when` and the `else` with `- `")
		edge.Broken = true
	case v.Kind == MappingValue:
		p.choice(edge, f)
	case slices.ContainsFunc(v.Items, func(item *Value) bool { return item.Kind == MappingValue }):
		p.routes(edge, f)
	default:
		edge.Routes = []Route{p.route(edge, nil, f)}
	}
	edge.Broken = edge.Broken || p.lost > lost
	return edge
}

func (p *parser) choice(edge *Edge, f Field) {
	edge.Choose = &Expr{Span: f.Value.Span}
	for _, field := range p.fields(f, language.Choose) {
		if field.Key.Text == "choose" {
			edge.Choose = p.expression(field)
			continue
		}
		if field.Value.Kind != ListValue {
			p.list(field, "[billing, support]")
		}
		for _, target := range p.targets(edge, field) {
			edge.Routes = append(edge.Routes, Route{Targets: []Name{target}, Span: target.Span})
		}
	}
	edge.Broken = edge.Broken || len(edge.Routes) == 0
}

// routes reads a list of `when` and `to` that ends with an `else`.
func (p *parser) routes(edge *Edge, f Field) {
	var otherwise Field
	unsure := false // whether an item that could not be read was the `else`
	for _, v := range p.joinSplitRoutes(f.Value.Items) {
		if v.Kind != MappingValue {
			p.wrong(item(f, v), "`when` with `to`, or `else`, like the others", "for the last way out write `- else: NODE`; `to` takes a list to fan out")
			unsure = true
			continue
		}
		p.fields(item(f, v), language.Route)
		when, to, last := v.entry("when"), v.entry("to"), v.entry("else")
		if otherwise.Value != nil {
			p.misshapen(v.Span, "this route follows `else`, so it is never taken", "keep one `else`, and put it last").note(otherwise.Key.Span, "`else` is here")
			edge.Broken = true
			return
		}
		switch {
		case when.Value != nil && to.Value != nil && last.Value == nil:
			edge.Routes = append(edge.Routes, p.route(edge, p.expression(when), to))
		case when.Value == nil && to.Value == nil && last.Value != nil:
			otherwise = last
			edge.Routes = append(edge.Routes, p.route(edge, nil, last))
		default:
			p.badRoute(v, when, to, last)
			edge.Broken = true
			unsure = unsure || when.Value == nil || last.Value != nil
		}
	}
	if otherwise.Value == nil {
		edge.Broken = true
		if !unsure {
			p.report(codeMissingElse, f.Key.Span, quote(f.Key.Text)+" has no `else`, so there is no way on when no condition holds",
				"end the list with `- else: NODE`, or `- else: end`")
		}
	}
}

// joinSplitRoutes reports a `- to` that follows a `- when`, and reads the two as one.
func (p *parser) joinSplitRoutes(items []*Value) []*Value {
	only := func(v *Value, key string) bool { return len(v.Fields) == 1 && v.Fields[0].Key.Text == key }
	joined := make([]*Value, 0, len(items))
	for i, v := range items {
		if i == 0 || !only(v, "to") || !only(items[i-1], "when") {
			joined = append(joined, v)
			continue
		}
		p.misshapen(v.Fields[0].Key.Span, "`to` belongs to the `when` above it, not in an item of its own", "remove its `-`, and keep it lined up with `when`")
		whole := *items[i-1]
		whole.Fields = []Field{whole.Fields[0], v.Fields[0]}
		joined[len(joined)-1] = &whole
	}
	return joined
}

func (p *parser) badRoute(v *Value, when, to, last Field) {
	switch {
	case v.has(flagPartial):
	case last.Value != nil && when.Value != nil:
		p.misshapen(last.Key.Span, "`else` is an item of its own", "start it with `- `, lined up with `- when`")
	case last.Value != nil:
		p.misshapen(to.Key.Span, "`else` takes no `to`", "put the target after it: `- else: NODE`")
	case when.Value != nil:
		p.misshapen(when.Key.Span, "this `when` has no `to`", "add `to: NODE` on the next line, lined up with `when`")
	default:
		p.misshapen(v.Span, "this route has no `when`", "add a condition, or write `- else: NODE` for the last way out")
	}
}

func (p *parser) route(edge *Edge, when *Expr, f Field) Route {
	route := Route{When: when, Targets: p.targets(edge, f), Span: f.Value.Span}
	if len(route.Targets) > 1 {
		route.Targets = slices.DeleteFunc(route.Targets, func(target Name) bool {
			alone := target.Text == "dead_letter" || target.Text == "fail"
			if alone {
				p.misshapen(target.Span, quote(target.Text)+" cannot be part of a fan-out", "let it stand alone, or fall back to nodes only")
				edge.Broken = true
			}
			return alone
		})
	}
	return route
}

// targets reads one target or a list of them.
func (p *parser) targets(edge *Edge, f Field) []Name {
	if len(f.Value.Items) == 0 {
		if target, ok := p.target(edge, f); ok {
			return []Name{target}
		}
		return nil
	}
	targets := make([]Name, 0, len(f.Value.Items))
	seen := make(map[string]Span, len(f.Value.Items))
	for _, v := range f.Value.Items {
		target, ok := p.target(edge, item(f, v))
		if first, again := seen[target.Text]; ok && again {
			p.misshapen(target.Span, quote(target.Text)+" is named twice in this list", "remove one; `foreach` runs an action several times").note(first, "the first is here")
		} else if ok {
			seen[target.Text], targets = target.Span, append(targets, target)
		}
	}
	return targets
}

func (p *parser) target(edge *Edge, f Field) (Name, bool) {
	v := f.Value
	text, _ := v.text()
	edge.Broken = edge.Broken || v.has(flagTwice)
	switch {
	case text == "" && v.Kind == ScalarValue && p.nodeNames()[p.source.TextAt(v.Span)] && !v.has(flagEmpty):
		p.text(f) // a node called `true` or `null`
	case text == "":
		p.wrong(f, "the name of a node", "name a node or a list of nodes; `end` ends the branch")
	case v.looksTemplated():
		p.wrong(f, "the name of a node", "to compute the target, write `{choose: EXPRESSION, among: [a, b]}`")
	case strings.Contains(text, ",") && !p.nodeNames()[text]:
		p.wrong(f, "the name of one node", "put several in brackets: "+quote("["+text+"]"))
	case (text == "fail" || text == "dead_letter") && edge.Key.Text != "fallback":
		if !p.nodeNames()[text] { // or else the node's name is the mistake
			p.misshapen(v.Span, quote(text)+" is a target only for `fallback`", "name a node or `end`; to fail on purpose, go to a node with `fail: MESSAGE`")
		}
	default:
		return Name{text, v.Span}, true
	}
	edge.Broken = true
	return Name{}, false
}
