// Package openapi reads an OpenAPI document, in version 2.0, 3.0 or 3.1, for what a call to it must look like.
//
// libopenapi parses the files. Its model is not built, since a graph needs a few
// operations of a thousand: each is worked out when it is first asked for. So no
// library follows a `$ref`, and every file comes through a [ReadFile].
package openapi

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// MaxSize is the most bytes that a document and the files that it refers to may have together.
const MaxSize = 32 << 20

// ReadFile gives a file by its path from the document's folder. It need not read more than one byte past [MaxSize].
type ReadFile func(path string) ([]byte, error)

// Document never changes, and is safe for concurrent use.
type Document struct {
	// Paths is in the document's order.
	Paths []*Path
	// Credentials has the query parameters and headers that hold a key, and that any call may have.
	Credentials []Parameter

	root    *node
	schemas *node
	servers []server
}

// Path is an entry of `paths`.
type Path struct {
	Template   string
	Operations []*Operation

	segments []segment
}

// Read reads the document in a file. An error is a whole message, and after "; " its help.
func Read(name string, read ReadFile) (*Document, error) {
	l := linker{read: read, files: map[string]*node{}, visited: map[place]bool{}}
	root, err := l.file(name)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(root); err != nil {
		return nil, fmt.Errorf("`%s` %w", name, err)
	}
	l.visit(place{node: root, file: name})
	if err := l.link(); err != nil {
		return nil, err
	}
	components := root.get("components").resolved()
	d := &Document{root: root, schemas: either(components.get("schemas"), root.get("definitions")).resolved()}
	schemes := either(components.get("securitySchemes"), root.get("securityDefinitions")).resolved()
	for _, name := range schemes.names() {
		if scheme := schemes.get(name).resolved(); scheme.get("type").text() == "apiKey" {
			d.Credentials = append(d.Credentials, Parameter{
				Field: Field{Name: scheme.get("name").text(), Schema: &Schema{}, Description: scheme.get("description").text()},
				In:    scheme.get("in").text(),
			})
		}
	}
	d.addServers(root)
	paths := root.get("paths").resolved()
	if paths != nil && !paths.isMapping() {
		return nil, fmt.Errorf("`%s` has `paths` that is not a mapping; write each path as a key", name)
	}
	for _, template := range paths.names() {
		if !strings.HasPrefix(template, "x-") {
			d.addPath(template, paths.get(template).resolved())
		}
	}
	return d, nil
}

func checkVersion(root *node) error {
	version := either(root.get("openapi"), root.get("swagger"))
	if version == nil {
		return fmt.Errorf("is not an OpenAPI document, as it has no `openapi` or `swagger` at the top; %s", versionHelp)
	}
	if major, _, _ := strings.Cut(version.text(), "."); major != "2" && major != "3" {
		return fmt.Errorf("has the version `%s`; %s", version.text(), versionHelp)
	}
	return nil
}

const versionHelp = "name a document in OpenAPI 2.0, 3.0 or 3.1"

func either(first, second *node) *node {
	if first != nil {
		return first
	}
	return second
}

func isMethod(key string) bool {
	return slices.Contains([]string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}, key)
}

func (d *Document) addPath(template string, item *node) {
	// Some documents tell two operations on one path apart by a `#` or a query.
	p := &Path{Template: template, segments: segmentsOf(withoutQuery(template))}
	d.addServers(item)
	d.Paths = append(d.Paths, p)
	for _, method := range item.names() {
		written := item.get(method).resolved()
		if !isMethod(method) || !written.isMapping() {
			continue
		}
		d.addServers(written)
		parameters := slices.Concat(written.get("parameters").list(), item.get("parameters").list())
		p.markWideSegments(parameters)
		p.Operations = append(p.Operations, &Operation{
			Method: strings.ToUpper(method), Path: p, Deprecated: written.get("deprecated").isTrue(),
			Summary: written.get("summary").text(), Description: written.get("description").text(),
			Details: sync.OnceValue(func() *Details { return d.detailsOf(written, parameters) }),
		})
	}
}

// Operation returns the one with a method, or nil.
func (p *Path) Operation(method string) *Operation {
	for _, op := range p.Operations {
		if op.Method == method {
			return op
		}
	}
	return nil
}

// Methods lists those that the path has.
func (p *Path) Methods() []string {
	var methods []string
	for _, op := range p.Operations {
		methods = append(methods, op.Method)
	}
	return methods
}

// Components lists the names of the document's schemas.
func (d *Document) Components() []string { return d.schemas.names() }

// Description is that of a component.
func (d *Document) Description(component string) string {
	schema := d.schemas.get(component).resolved()
	return either(schema.get("description"), schema.get("title")).text()
}

// Component returns the schema with a name, or nil.
func (d *Document) Component(name string) (*Schema, error) {
	written := d.schemas.get(name)
	if written == nil {
		return nil, nil
	}
	r := newSchemaReader()
	schema := r.read(written)
	if r.steps > maxSteps {
		return nil, fmt.Errorf("the schema `%s` has too many parts to be read; write the fields that you need under `schemas`", name)
	}
	return schema, nil
}
