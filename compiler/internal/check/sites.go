package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// Site is an expression at one of its places: an alias can give it several.
type Site struct {
	Expr  *dsl.Expr
	Scope Scope
	Type  *expression.Type

	reads    []expression.Read
	problems []expression.Problem
	value    *dsl.Value // the string that holds it, in a template
	login    *dsl.Value // the `auth.login` of the settings that hold it
	key      string     // the state key that it helps to set, or the reducer's
	route    int        // the index of its route, in an edge
}

// Sites returns every expression of a tree with the names in scope there, and
// their types. It is what an editor needs to complete and to explain a name.
func Sites(tree *dsl.Graph, outside Outside) []*Site { return newPass(tree, nil, outside, true).sites }

// An owner is the node or the tool that a template stands in, or neither.
type owner struct {
	node *node
	tool *dsl.Tool
}

// isBroken reports whether a part of the owner could not be read.
func (o owner) isBroken() bool {
	return o.node != nil && o.node.Broken || o.tool != nil && o.tool.Broken
}

type wholeKey struct {
	value *dsl.Value
	owner
}

func (p *pass) collectSites() {
	p.wholes = map[wholeKey]*expression.Type{}
	collect := func(add func()) []*Site {
		from := len(p.sites)
		add()
		return p.sites[from:len(p.sites):len(p.sites)]
	}
	for id, key := range p.tree.State {
		p.addExpr(Site{Scope: Scope{pass: p, place: inReducer, own: p.keyTypes[id]}, key: key.Name.Text}, key.Reduce)
	}
	for _, service := range p.tree.Services {
		p.addTemplate(Site{Scope: Scope{pass: p, place: inService}, login: loginOf(service.Args)}, service.Args)
	}
	for _, provider := range p.tree.Providers {
		p.providerSites = append(p.providerSites, collect(func() {
			p.addTemplate(Site{Scope: Scope{pass: p, place: inProvider}, login: loginOf(provider.Args)}, provider.Args)
		}))
	}
	for _, tool := range p.tree.Tools {
		p.toolSites = append(p.toolSites, collect(func() {
			site := Site{Scope: Scope{pass: p, tool: tool, place: placeOf(tool)}}
			if tool.Parameters != nil {
				site.Scope.own = p.declaredType(tool.Parameters.JSON)
			}
			if tool.Action != nil {
				site.login = loginOf(tool.Action.Args)
				p.addTemplate(site, tool.Action.Args)
			}
			site.Scope.place = inApprove
			p.addExpr(site, tool.Approve)
		}))
	}
	if thread := p.tree.Thread; thread != nil {
		p.addTemplate(Site{Scope: Scope{pass: p, place: inThread}}, thread.ID)
	}
	for _, n := range p.nodes {
		n.sites = collect(func() { p.addNode(n) })
	}
	p.outputs = collect(func() { p.addTemplate(Site{Scope: Scope{pass: p, place: inOutputs}}, p.tree.Outputs) })
}

func loginOf(settings *dsl.Value) *dsl.Value { return settings.Field("auth").Field("login") }

func (p *pass) addNode(n *node) {
	at := func(place place) Site { return Site{Scope: Scope{pass: p, node: n, place: place}} }
	n.result = p.resultType(n)
	p.addExpr(at(inIf), n.If)
	n.item = p.addExpr(at(inForeach), n.Foreach).Element()
	if n.Action != nil {
		p.addTemplate(at(inAction), n.Action.Args)
	}
	p.addExpr(at(inExpect), n.Expect)
	for _, write := range n.Set {
		site := at(inSet)
		site.key = write.Key.Text
		p.addTemplate(site, write.Value)
	}
	for i, edge := range n.edges() {
		if edge == nil {
			continue
		}
		site := at([]place{inNext, inFallback}[i])
		p.addExpr(site, edge.Choose)
		for site.route = range edge.Routes {
			p.addExpr(site, edge.Routes[site.route].When)
		}
	}
}

func (p *pass) addTemplate(site Site, value *dsl.Value) {
	if value == nil {
		return
	}
	if value.Kind == dsl.BrokenValue && site.Scope.node != nil {
		site.Scope.node.unparseable = true
	}
	if site.value = value; value == site.login.Field("token") {
		site.Scope.place, site.Scope.loginKind = inToken, "http"
		if site.login.Field("exec") != nil {
			site.Scope.loginKind = "exec"
		}
	}
	for _, expr := range value.Exprs {
		if t := p.addExpr(site, expr); value.Whole && t != nil {
			p.wholes[wholeKey{value, owner{site.Scope.node, site.Scope.tool}}] = t
		}
	}
	for _, item := range value.Items {
		p.addTemplate(site, item)
	}
	for _, field := range value.Fields {
		p.addTemplate(site, field.Value)
	}
}

// addExpr types an expression, which may be nil, and returns its type.
func (p *pass) addExpr(place Site, expr *dsl.Expr) *expression.Type {
	if expr == nil {
		return nil
	}
	if expr.Parsed == nil {
		if place.Scope.node != nil {
			place.Scope.node.unparseable = true
		}
		return nil
	}
	site := new(Site)
	*site = place
	site.Expr, site.reads = expr, expr.Parsed.Reads()
	var env expression.TypeEnv = &site.Scope
	for _, read := range site.reads {
		if p.undeclared(read) != nil {
			env = retyped{env, read.Name, nil} // unknown-name has a better message for it
		} else if t := site.wholeWithoutAdditions(read); t != nil {
			env = retyped{env, read.Name, t}
		}
	}
	site.Type, site.problems = expr.Parsed.Check(env)
	if n := site.Scope.node; n != nil && n.partlyDocumented && site.readsName("result") {
		site.problems = slices.DeleteFunc(site.problems, func(problem expression.Problem) bool { return problem.Suggestion == "" })
	}
	p.sites = append(p.sites, site)
	return site.Type
}

// wholeWithoutAdditions is the type of `run`, `error` or `meta` read as a whole, or nil for
// any other read. A field that a later release has added exists only where it is named.
func (s *Site) wholeWithoutAdditions(read expression.Read) *expression.Type {
	var added []string
	switch n := s.Scope.node; {
	case read.Field != "" || !s.Scope.has(read.Name):
	case read.Name == "run":
		added = []string{"dir"}
	case read.Name == "error":
		added = []string{"messages"}
	case read.Name == "meta" && n != nil && !n.Broken:
		added = n.addedMeta()
	}
	added = slices.DeleteFunc(added, func(field string) bool { return s.readsField(read.Name, field) })
	if len(added) == 0 {
		return nil
	}
	whole, _ := s.Scope.Type(read.Name)
	kept := fieldsOf(whole)
	for _, field := range added {
		delete(kept, field)
	}
	return expression.ObjectOf(kept)
}

func fieldsOf(object *expression.Type) fields {
	all := fields{}
	for _, name := range object.Fields() {
		all[name], _ = object.Field(name)
	}
	return all
}

// addedMeta lists the fields of the node's `meta` that the first release lacks.
func (n *node) addedMeta() []string {
	return map[plan.ActionKind][]string{plan.HTTP: {"url"}, plan.Exec: {"status"}, plan.LLM: {"exit", "args", "cut_short"}}[n.kind]
}

func (s *Site) readsField(name, field string) bool {
	return slices.ContainsFunc(s.reads, func(read expression.Read) bool { return read.Name == name && read.Field == field })
}

// retyped gives one name another type, which is nil for unknown.
type retyped struct {
	expression.TypeEnv
	name string
	to   *expression.Type
}

func (r retyped) Type(name string) (*expression.Type, bool) {
	if name == r.name {
		return r.to, true
	}
	return r.TypeEnv.Type(name)
}

// spaceOf returns the name space of a top-level name's fields, or nil.
func (p *pass) spaceOf(name string) *names {
	switch name {
	case "inputs":
		return &p.inputs
	case "state":
		return &p.keys
	case "env":
		if len(p.tree.Env) > 0 { // or else the name is unknown, which has its own advice
			return &p.env
		}
	case "secrets":
		return &p.secrets
	}
	return nil
}

// undeclared returns the name space in which a read's field is missing, or nil.
func (p *pass) undeclared(read expression.Read) *names {
	space := p.spaceOf(read.Name)
	if space == nil || read.Field == "" || space.has(read.Field) {
		return nil
	}
	return space
}

// typeOf returns the type of a template of a node, or with nil of one outside the nodes and tools.
func (p *pass) typeOf(value *dsl.Value, n *node) *expression.Type {
	return p.typeIn(owner{node: n}, value)
}

func (p *pass) typeIn(o owner, value *dsl.Value) *expression.Type {
	switch {
	case value.Kind == dsl.BrokenValue:
		return nil
	case value.Kind == dsl.ListValue:
		types := make([]*expression.Type, len(value.Items))
		for i, item := range value.Items {
			types[i] = p.typeIn(o, item)
		}
		return expression.ArrayLiteral(types)
	case value.Kind == dsl.MappingValue:
		types := make(map[string]*expression.Type, len(value.Fields))
		for _, field := range value.Fields {
			types[field.Key.Text] = p.typeIn(o, field.Value)
		}
		return expression.ObjectLiteral(types)
	case value.Whole:
		return p.wholes[wholeKey{value, o}]
	case len(value.Exprs) > 0:
		return expression.String
	}
	return expression.Literal(value.Scalar)
}

func (s *Site) span(read expression.Read) dsl.Span { return s.Expr.Sub(read.Start, read.End) }

// readsName reports whether the expression uses a top-level name.
func (s *Site) readsName(name string) bool {
	return slices.ContainsFunc(s.reads, func(read expression.Read) bool { return read.Name == name })
}

// readsKey reports whether the expression may read a state key. One that is
// not declared may be a slip for it.
func (s *Site) readsKey(key string) bool {
	return slices.ContainsFunc(s.reads, func(read expression.Read) bool {
		return read.Name == "state" && (read.Field == key || !s.Scope.pass.keys.has(read.Field)) || read.Name == key
	})
}

// decides reports whether the expression is a condition or a `choose`.
func (s *Site) decides() bool {
	place := s.Scope.place
	return place == inIf || place == inExpect || place == inNext || place == inFallback
}

// sharedSites returns the expressions of the providers and tools that a node uses.
func (p *pass) sharedSites(n *node) []*Site {
	var sites []*Site
	providers, tools := p.uses(n.id)
	for _, provider := range providers {
		sites = append(sites, p.providerSites[p.providers.ids[provider.Name.Text]]...)
	}
	for _, tool := range tools {
		sites = append(sites, p.toolSites[p.tools.ids[tool.Name.Text]]...)
	}
	return sites
}
