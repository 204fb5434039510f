package dsl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/internal/language"
)

const codeUnknownName diag.Code = "unknown-name"

// A namedRef stands under namedKeyword where a schema's name was written, until bundle replaces it.
type namedRef Name

const namedKeyword = "$named"

func isNamedRef(value any) bool {
	_, ok := value.(namedRef)
	return ok
}

// A schemaDocument is what a `$ref` that starts with `#` points into.
type schemaDocument struct {
	root    map[string]any // nil if it has been reported
	from    *Source        // the file that its paths are relative to
	label   string         // for the names under `$defs`
	file    string         // its name, if it is a whole file
	written *Value         // of a whole file
	// inline marks a schema outside `schemas`, whose own references stay as they are.
	inline bool
	// sharesParts marks a component. What it refers to is used more than once, and stays a reference.
	sharesParts bool
}

// namedSchemas holds the schemas that a file can name.
type namedSchemas struct {
	named     map[string]*NamedSchema
	documents map[string]*schemaDocument // by a schema's name, or a file's
}

func isSchemaName(text string) bool { return isName(text) && 'A' <= text[0] && text[0] <= 'Z' }

// meansName reports whether a word is a schema's name, or a slip for one, and no slip for a type such as `String`.
func (p *parser) meansName(text string) bool {
	if service, component, dotted := strings.Cut(text, "."); dotted {
		return isName(service) && component != "" && (p.namesElsewhere || len(p.graph.Services) > 0)
	}
	if !isSchemaName(text) {
		return false
	}
	meant, _ := guess(language.TypeNames, text)
	return p.named[text] != nil || meant == "" || p.namesElsewhere
}

func (p *parser) namesType(text string) bool {
	meant, _ := guess(language.TypeNames, text)
	return meant != "" || p.meansName(text)
}

// namedIn gives the named schema that a written one is, or has as its `type`.
func (p *parser) namedIn(written *Value) *NamedSchema {
	text, _ := cmp.Or(written.Field("type"), written).text()
	return p.named[text]
}

// declareSchemas reads `schemas`, whose entries may name each other in any order.
func (p *parser) declareSchemas(f Field) {
	g := p.graph
	p.named, p.documents = map[string]*NamedSchema{}, map[string]*schemaDocument{}
	var entries []Field
	if f.Value != nil {
		var complete bool
		entries, complete = p.entries(f, "write each schema under its name: `Order: {type: object}`")
		p.namesElsewhere = p.namesElsewhere || !complete
	}
	for _, entry := range entries {
		if !isSchemaName(entry.Key.Text) {
			p.misshapen(entry.Key.Span, quote(entry.Key.Text)+" cannot name a schema", "start with a capital, and go on with letters, digits and `_`")
		}
		named := &NamedSchema{Name: entry.Key, written: entry.Value}
		g.Schemas, p.named[entry.Key.Text] = append(g.Schemas, named), named
	}
	for _, file := range p.included {
		for _, named := range file.Schemas {
			if name := named.Name.Text; p.named[name] == nil {
				p.named[name], p.documents[name] = named, &schemaDocument{root: named.Schema.JSON, from: file.Source, label: name}
			}
		}
	}
	for _, entry := range entries {
		p.documents[entry.Key.Text] = &schemaDocument{root: p.writtenSchema(entry, nil), from: p.source, label: entry.Key.Text}
	}
	for i, entry := range entries {
		document := p.documents[entry.Key.Text]
		if g.Schemas[i].Schema = p.finishSchema(entry, document); len(g.Schemas[i].Schema.JSON) == 0 {
			document.root = map[string]any{} // it may be wrong, which its uses need not repeat
		}
	}
	p.inheritSchemas()
}

// documentNamed finds an entry of `schemas` or a component. It is nil if that has been reported.
func (p *parser) documentNamed(name Name) *schemaDocument {
	if document := p.documents[name.Text]; document != nil {
		return document
	}
	if service, component, dotted := strings.Cut(name.Text, "."); dotted {
		return p.component(name, service, component)
	}
	if !p.namesElsewhere {
		f := p.report(codeUnknownName, name.Span, "there is no schema named "+quote(name.Text), "declare it under `schemas`, or include the file that has it")
		if meant, ok := diag.Suggest(name.Text, slices.Sorted(maps.Keys(p.named))); ok {
			f.Help = "did you mean " + quote(meant) + "?"
			f.respell(name.Span, meant)
		}
	}
	return nil
}

// component finds a name such as `crm.Customer`.
func (p *parser) component(name Name, service, component string) *schemaDocument {
	var names []string
	for _, s := range p.graph.Services {
		switch names = append(names, s.Name.Text); {
		case s.Name.Text != service:
			continue
		case s.OpenAPI.Text == "":
			p.report(codeUnknownName, name.Span, "the service "+quote(service)+" has no `openapi` to take "+quote(component)+" from", "give it one")
			return nil
		case p.files == nil:
			return nil
		}
		schema, components, err := p.files.Component(cmp.Or(s.Name.Span.File, p.source), s.OpenAPI.Text, component)
		if err != nil {
			p.badFile(s.OpenAPI.Span, err)
		} else if schema == nil {
			f := p.report(codeUnknownName, name.Span, quote(s.OpenAPI.Text)+" has no schema named "+quote(component), "name one of the document's schemas")
			if meant, ok := diag.Suggest(component, components); ok {
				f.Help = "did you mean " + quote(service+"."+meant) + "?"
				f.respell(name.Span, service+"."+meant)
			}
			return nil
		}
		p.documents[name.Text] = &schemaDocument{root: schema, from: p.source, label: component, sharesParts: true}
		return p.documents[name.Text]
	}
	if !p.namesElsewhere {
		help := "declare it under `services`"
		if meant, ok := diag.Suggest(service, names); ok {
			help = "did you mean " + quote(meant) + "?"
		}
		p.report(codeUnknownName, name.Span, "there is no service named "+quote(service), help)
	}
	return nil
}
