package lsp

// The index of names has only a document's own text. What it includes is looked up
// in the compiler's tree.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

// found lists the document's diagnostics. A shared file's names and types are checked
// with the open graphs that include it.
func (d *document) found() []diag.Diagnostic {
	if !d.isShared() {
		return d.compiled().Diagnostics
	}
	_, found := dsl.ParseShared(d.path, []byte(d.source.Text), nil)
	return found
}

func (d *document) isShared() bool {
	if strings.Contains(filepath.Base(d.path), ".graph.") || d.isRulesFile() {
		return false
	}
	root, _, _ := dsl.ParseData(d.path, []byte(d.source.Text))
	return root != nil && len(root.Fields) > 0 && root.Field("name") == nil && root.Field("start") == nil && root.Field("nodes") == nil
}

// wholeTree is tree with what the graph includes.
func (d *document) wholeTree() *dsl.Graph {
	if text := d.tree().Source.Text; text != d.source.Text {
		return d.wholeTreeOf(text)
	}
	return d.compiled().Tree()
}

func (d *document) wholeTreeOf(text string) *dsl.Graph {
	if !strings.Contains(text, "include") { // then parsing is enough
		g, _ := dsl.Parse(d.path, []byte(text))
		return g
	}
	return d.workspace.compile(d.path, text).Tree()
}

// declaredIn finds the declaration of a name that a shared file may hold.
func declaredIn(g *dsl.Graph, s symbol) (dsl.Name, bool) {
	var declared []dsl.Name
	switch s.kind {
	case aSecret:
		declared = g.Secrets
	case aSetting:
		declared = namesOf(g.Env, func(setting *dsl.Input) dsl.Name { return setting.Name })
	case aService:
		declared = namesOf(g.Services, func(service *dsl.Service) dsl.Name { return service.Name })
	case aTool:
		declared = namesOf(g.Tools, func(tool *dsl.Tool) dsl.Name { return tool.Name })
	}
	if i := slices.IndexFunc(declared, func(name dsl.Name) bool { return name.Text == s.name }); i >= 0 {
		return declared[i], true
	}
	return dsl.Name{}, false
}

func namesOf[T any](entries []T, name func(T) dsl.Name) []dsl.Name {
	names := make([]dsl.Name, len(entries))
	for i, entry := range entries {
		names[i] = name(entry)
	}
	return names
}

func (d *document) locationOf(name dsl.Name) *location {
	b := d.buffer
	if file := name.Span.File; file != nil {
		b = newBuffer(d.workspace.uriOf(file.Name), file)
	}
	return &location{b.uri, b.rangeOf(name.Span)}
}

// schemaAt returns the named schema whose name stands at an offset, or nil.
func (d *document) schemaAt(offset int) *dsl.NamedSchema {
	span := wordAround(d.source.Text, offset)
	word := d.source.TextAt(span)
	if word == "" || word[0] < 'A' || word[0] > 'Z' {
		return nil
	}
	schemas := d.wholeTree().Schemas
	i := slices.IndexFunc(schemas, func(named *dsl.NamedSchema) bool { return named.Name.Text == word })
	if i < 0 {
		return nil
	}
	if at := probeAt(d.source.Text, span); at == nil || at.value.Scalar != marker || !slices.Contains(shapesAt(at.path()), language().Defs["schemaName"]) {
		return nil
	}
	return schemas[i]
}

// fileAt returns the included or read file whose path stands at an offset, or "".
func (d *document) fileAt(offset int) string {
	inPath := func(char rune) bool { return !strings.ContainsRune(" \t\r\n,[]{}()'\"#", char) }
	text := d.source.Text
	written := text[len(strings.TrimRightFunc(text[:offset], inPath)) : len(text)-len(strings.TrimLeftFunc(text[offset:], inPath))]
	name := filepath.Join(filepath.Dir(d.path), filepath.FromSlash(written))
	g := d.wholeTree()
	if slices.ContainsFunc(g.Others, func(other *dsl.Source) bool { return other.Name == name }) ||
		slices.ContainsFunc(g.Services, func(service *dsl.Service) bool { return written != "" && service.OpenAPI.Text == written }) {
		return name
	}
	return ""
}

// functions adds `file`, which the evaluator never sees, since the compiler puts the text in.
func functions() []expression.Function {
	return append(expression.Functions(), expression.Function{
		Name: "file", Signature: "file(path)", Summary: "The text of a file, as a template. The path is a literal, relative to this file.",
	})
}
