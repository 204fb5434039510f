package lsp

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/graphc/graphc/compiler"
)

// A workspace holds the open documents.
type workspace struct {
	documents map[string]*document // by URI
	project   *compiler.Project
}

func (w workspace) find(uri string) (*document, error) {
	if d := w.documents[uri]; d != nil {
		return d, nil
	}
	return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: uri + " is not open"}
}

// follow applies a notification, and reports whether diagnostics may have changed.
func (w workspace) follow(request *jsonrpc2.Request) (changed bool, err error) {
	event, ok := strings.CutPrefix(request.Method, "textDocument/did")
	if !ok {
		return false, nil
	}
	p, err := paramsOf(request)
	if err != nil {
		return false, err
	}
	uri := p.TextDocument.URI
	switch event {
	case "Open":
		w.documents[uri] = w.newDocument(uri, p.TextDocument.Version, p.TextDocument.Text)
	case "Change":
		for _, change := range p.ContentChanges {
			w.documents[uri] = w.newDocument(uri, p.TextDocument.Version, change.Text)
		}
	case "Close":
		delete(w.documents, uri)
	}
	for _, d := range w.documents {
		// A rules file holds for graphs that do not name it, and any save may have made one.
		if d.result != nil && (event != "Change" || isRulesFile(pathOf(uri)) || d.namesOtherFiles()) {
			d.result = nil
		}
	}
	return true, nil
}

// compile takes other files from the editor where it has them open.
func (w workspace) compile(path, text string) *compiler.Result {
	unsaved := make(map[string][]byte, len(w.documents))
	for _, d := range w.documents {
		unsaved[d.path] = []byte(d.source.Text)
	}
	return w.project.CompileUnsaved(path, []byte(text), unsaved)
}

// at returns the open document with a path, or nil.
func (w workspace) at(path string) *document {
	for _, d := range w.documents {
		if d.path == path {
			return d
		}
	}
	return nil
}

// uriOf spells the URI of an open file as the editor does.
func (w workspace) uriOf(path string) string {
	if d := w.at(path); d != nil {
		return d.uri
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// pathOf gives a buffer that has no file its URI for a name.
func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return uri
	}
	path := parsed.Path
	if filepath.Separator == '\\' {
		if path = strings.TrimPrefix(path, "/"); parsed.Host != "" {
			path = "//" + parsed.Host + "/" + path
		}
	}
	return filepath.Clean(filepath.FromSlash(path))
}
