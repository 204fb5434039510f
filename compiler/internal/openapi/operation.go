package openapi

import (
	"cmp"
	"slices"
	"strings"
)

// Operation is a method of a path.
type Operation struct {
	Method               string
	Path                 *Path
	Summary, Description string
	Deprecated           bool
	Details              func() *Details
}

// String names the operation, as in "GET /pets/{id}".
func (op *Operation) String() string { return op.Method + " " + op.Path.Template }

// Details is what an operation takes and gives.
type Details struct {
	Parameters []Parameter
	Body       Content // nil if it takes none
	NeedsBody  bool
	Replies    map[string]Content // by "200", "2XX" or "DEFAULT"
}

// Parameter is a value of a request outside its body.
type Parameter struct {
	Field
	In string // "path", "query", "header" or "cookie"
}

// Content has the forms that a body can take.
type Content []Media

// Media is a body of one media type.
type Media struct {
	Type   string // in lower case, and without parameters
	Schema *Schema
}

// The media types of forms.
const (
	URLEncoded = "application/x-www-form-urlencoded"
	Multipart  = "multipart/form-data"
)

// MediaType gives a `Content-Type` in lower case, and without its parameters.
func MediaType(header string) string {
	name, _, _ := strings.Cut(header, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

// Find returns the first of some media types that there is, or nil.
func (c Content) Find(types ...string) *Media {
	for _, name := range types {
		if i := slices.IndexFunc(c, func(m Media) bool { return m.Type == name }); i >= 0 {
			return &c[i]
		}
	}
	return nil
}

// JSON returns the body as JSON, or nil.
func (c Content) JSON() *Media {
	types := []string{"application/json"}
	for _, m := range c {
		if strings.HasSuffix(m.Type, "+json") || m.Type == "text/json" {
			types = append(types, m.Type)
		}
	}
	return c.Find(append(types, "application/*", "*/*")...)
}

// Types lists the media types.
func (c Content) Types() []string {
	var types []string
	for _, m := range c {
		types = append(types, m.Type)
	}
	return types
}

// detailsOf takes the operation's own parameters before those of its path.
func (d *Document) detailsOf(op *node, parameters []*node) *Details {
	r := newSchemaReader()
	details := &Details{Replies: map[string]Content{}}
	consumes := either(op.get("consumes"), d.root.get("consumes"))
	form := &Schema{Types: []string{"object"}}
	seen := map[[2]string]bool{}
	for _, written := range parameters {
		written = written.resolved()
		p := r.parameter(written)
		id := [2]string{p.In, p.Name}
		if seen[id] {
			continue
		}
		seen[id] = true
		switch p.In {
		case "body": // this and the next are 2.0's ways to describe a body
			details.Body, details.NeedsBody = contentIn(consumes, p.Schema), p.Required
		case "formData":
			form.Fields, details.NeedsBody = append(form.Fields, p.Field), details.NeedsBody || p.Required
			details.Body = Content{{URLEncoded, form}, {Multipart, form}}
		default:
			details.Parameters = append(details.Parameters, p)
		}
	}
	if body := op.get("requestBody").resolved(); body != nil {
		details.Body, details.NeedsBody = r.content(body), body.get("required").isTrue()
		if details.Body == nil {
			details.Body = Content{{"*/*", &Schema{}}}
		}
	}
	replies := op.get("responses").resolved()
	for _, status := range replies.names() {
		reply := replies.get(status).resolved()
		content := r.content(reply)
		if schema := reply.get("schema"); schema != nil {
			content = contentIn(either(op.get("produces"), d.root.get("produces")), r.read(schema))
		}
		details.Replies[strings.ToUpper(status)] = content
	}
	return details
}

func (r *schemaReader) parameter(written *node) Parameter {
	p := Parameter{In: written.get("in").text(), Field: Field{
		Name: written.get("name").text(), Description: written.get("description").text(), Deprecated: written.get("deprecated").isTrue(),
	}}
	schema := either(written.get("schema"), written) // in 2.0 a parameter is its own schema
	p.Schema = r.read(schema)
	p.Required = written.get("required").isTrue() && (p.In == "body" || schema.resolved().get("default") == nil)
	p.Description = cmp.Or(p.Description, p.Schema.Description)
	return p
}

func (r *schemaReader) content(owner *node) Content {
	var content Content
	written := owner.get("content").resolved()
	for _, name := range written.names() {
		content = append(content, Media{MediaType(name), r.read(written.get(name).resolved().get("schema"))})
	}
	return content
}

// contentIn gives one schema to each of 2.0's `consumes` or `produces`.
func contentIn(types *node, schema *Schema) Content {
	var content Content
	for _, name := range types.list() {
		content = append(content, Media{MediaType(name.text()), schema})
	}
	if content == nil {
		return Content{{"*/*", schema}}
	}
	return content
}
