package check

// A document is often wrong, so nothing that it says may give an error. The other
// checks therefore run without it. This one checks the graph's values a second time,
// with the types that the documents give, and reports as its own what is new.

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/internal/openapi"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

const openAPIExample = `name: greet
services:
  crm: {base_url: "https://crm.example.com", openapi: crm.yaml}
start: fetch
nodes:
  fetch:
    http: {service: crm, url: /customers/7}
    next: end
`

var openAPI = Check{
	Code:     "openapi",
	Severity: diag.Warning,
	Summary:  "A call, or the use of its reply, does not agree with the service's OpenAPI document.",
	Reason: "The document has no such path, method, parameter or field, gives it another type, requires one that is " +
		"missing, or calls it deprecated. Documents are often wrong, so this is a warning, and can be silenced.",
	Bad:  strings.Replace(openAPIExample, "/customers/", "/custmers/", 1),
	Good: openAPIExample,
	run:  checkOpenAPI,
}

func checkOpenAPI(p *pass) {
	if !p.namesDocuments {
		return
	}
	typed := newPass(p.tree, p.parsed, p.outside, true)
	typed.check, typed.keySchemas = p.check, p.keySchemas
	for a := range typed.actionsInUse() {
		if c := typed.callOf(a); c != nil {
			c.check()
		}
	}
	p.findings = append(p.findings, typed.findings...)
	isSound := !slices.ContainsFunc(p.findings, func(f *finding) bool { return f.Severity == diag.Error })
	told := map[diag.Location]bool{}
	for _, f := range p.findings {
		told[f.Location] = true
	}
	adopt := func(check func(*pass), isNew func(*finding) bool) {
		typed.findings = nil
		check(typed)
		p.findings = append(p.findings, slices.DeleteFunc(typed.findings, func(f *finding) bool { return told[f.Location] || !isNew(f) })...)
	}
	for _, check := range []func(*pass){checkNames, checkTypes} {
		adopt(check, func(*finding) bool { return true })
	}
	if !isSound {
		return
	}
	// On a line that has a finding, a fault of a value would most likely follow from it.
	lines := map[diag.Location]bool{}
	for _, f := range p.findings {
		lines[diag.Location{File: f.File, Line: f.Line}] = true
	}
	typed.reportedUnset = p.reportedUnset
	for _, check := range []*Check{&mayBeNil, &mayNotFit} {
		adopt(check.run, func(f *finding) bool { return !lines[diag.Location{File: f.File, Line: f.Line}] })
	}
}

// checkDocuments reports those of the services in use that cannot be read.
func checkDocuments(p *pass) {
	told := map[*dsl.Service]bool{}
	for a := range p.actionsInUse() {
		if service := p.documentedService(a); service != nil && !told[service] {
			told[service] = true
			if _, err := p.outside.Document(service.OpenAPI); err != nil {
				p.reportFileError(service.OpenAPI.Span, err)
			}
		}
	}
}

// documentedService gives the service that an action calls, if that has a document.
func (p *pass) documentedService(a actionUse) *dsl.Service {
	name, _ := serviceOf(a.args)
	if id, ok := p.services.ids[name.Text]; ok && a.kind == plan.HTTP && p.tree.Services[id].OpenAPI.Text != "" {
		return p.tree.Services[id]
	}
	return nil
}

// A call is a request to a service that has a document.
type call struct {
	*pass
	actionUse
	service  *dsl.Service
	document *openapi.Document

	base, url string // with holes
	method    string // "" if it is computed
	route     openapi.Route
	operation *openapi.Operation // nil if it is not known
}

// callOf is nil for any other action.
func (p *pass) callOf(a actionUse) *call {
	service := p.documentedService(a)
	if service == nil {
		return nil
	}
	document, err := p.outside.Document(service.OpenAPI)
	if err != nil {
		return nil
	}
	c := &call{pass: p, actionUse: a, service: service, document: document, base: outline(service.Args.Field("base_url")), url: outline(a.args.Field("url"))}
	if written := a.args.Field("method"); written != nil {
		c.method, _ = constantText(written)
		c.method = strings.ToUpper(c.method)
	} else if c.method = "GET"; c.body().Value != nil {
		c.method = "POST"
	}
	if !strings.HasPrefix(c.url, "/") {
		c.route.Uncertain = true
		return c
	}
	key := routeKey{document, c.method, c.base, c.url}
	route, known := p.knownRoutes[key]
	if !known {
		route = document.Route(c.method, c.base, c.url)
		p.knownRoutes[key] = route
	}
	if c.route = route; route.Path != nil {
		c.operation = route.Path.Operation(c.method)
	}
	return c
}

type routeKey struct {
	document          *openapi.Document
	method, base, url string
}

// argument gives the first of some arguments that the call has.
func (c *call) argument(names ...string) dsl.Field {
	for _, name := range names {
		if i := slices.IndexFunc(c.args.Fields, func(f dsl.Field) bool { return f.Key.Text == name }); i >= 0 {
			return c.args.Fields[i]
		}
	}
	return dsl.Field{}
}

func (c *call) body() dsl.Field { return c.argument("json", "form", "files", "body", "body_file") }

// sentHeader gives the call's header, or else its service's.
func (c *call) sentHeader(name string) *dsl.Value {
	if own := c.header(name); own != nil {
		return own
	}
	return actionUse{args: c.service.Args}.header(name)
}

func (c *call) check() {
	at := c.args.Field("url")
	switch {
	case c.route.Uncertain:
	case c.route.Squeezed != nil:
		c.report(at.Span, "one value stands for both `%s` and `%s` in `%s`, and a `/` in it is sent as `%%2F`", c.route.Shared[0], c.route.Shared[1], c.route.Squeezed.Template).
			help("give each its own `${{ }}`; for a text such as \"a/b\", take `split(TEXT, \"/\")[0]` and `[1]`")
	case c.route.Path == nil:
		c.reportPath(at)
	case c.operation != nil:
		if prefix := c.document.MissingPrefix(c.base, c.url); prefix != "" {
			c.report(c.service.Args.Field("base_url").Span, "on this host, the document's paths are under `%s`", prefix).help("add `%s` to `base_url`", prefix)
		}
		if c.operation.Deprecated {
			c.report(at.Span, "`%s` is deprecated", c.operation).help("see what the document says to use in its place")
		}
		if c.checkParameterPlaces(at) {
			c.checkPathValues(at)
			c.checkQuery()
			c.checkHeaderParameters()
		}
		c.checkRequestBody()
	case c.method != "":
		c.reportMethod(at)
	}
}

func (c *call) reportPath(url *dsl.Value) {
	path, _, _ := strings.Cut(c.url, "?")
	f := c.report(url.Span, "the service `%s` has no path `%s`", c.service.Name.Text, strings.ReplaceAll(path, hole, "{…}"))
	if c.suggestPath(f, url) {
		return
	}
	// A prefix that `base_url` has too.
	for rest := path; strings.Count(rest, "/") > 1; {
		rest = rest[1+strings.Index(rest[1:], "/"):]
		if prefix := strings.TrimSuffix(path, rest); strings.HasSuffix(strings.TrimRight(c.base, "/"), prefix) && c.document.Route(c.method, c.base, rest).Path != nil {
			f.help("`base_url` has `%s` already: leave it out here", prefix).replace(url.Span, prefix+"/", "/")
			return
		}
	}
	f.help("see `paths` in `%s`", c.service.OpenAPI.Text)
	for start := path; strings.Count(start, "/") > 0; {
		start = start[:strings.LastIndex(start, "/")]
		var templates []string
		for _, sequel := range c.document.Sequels(c.base, start) {
			templates = append(templates, sequel.Path.Template)
		}
		if templates != nil {
			f.help("it has %s", quoted(templates))
			return
		}
	}
}

// suggestPath offers the path that a misspelt one is near to, if there is one.
func (c *call) suggestPath(f *finding, url *dsl.Value) bool {
	if c.route.Near == nil {
		return false
	}
	f.help("did you mean `%s`?", c.route.Near.Template)
	slip := c.route.Slips[0]
	if len(c.route.Slips) == 1 && strings.Count(c.tree.Source.TextAt(url.Span), "/"+slip.Word) == 1 {
		f.replace(url.Span, "/"+slip.Word, "/"+slip.Meant)
	}
	return true
}

func (c *call) reportMethod(url *dsl.Value) {
	written, methods := c.args.Field("method"), c.route.Path.Methods()
	if near := c.route.Near; near != nil && near.Operation(c.method) != nil {
		c.suggestPath(c.report(url.Span, "`%s` does not take %s", c.route.Path.Template, c.method), url)
		return
	}
	if written == nil {
		written = url
	}
	f := c.report(written.Span, "`%s` does not take %s", c.route.Path.Template, c.method)
	switch {
	case len(methods) == 0:
		f.help("the document gives it no method")
	case written == url:
		f.help("give a `method`: it takes %s", quoted(methods))
	case len(methods) == 1:
		f.suggest(written.Span, strings.Trim(c.tree.Source.TextAt(written.Span), `"'`), methods[0])
	default:
		f.help("it takes %s", quoted(methods))
	}
}
