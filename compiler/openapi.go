package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"slices"
	"sync"

	"github.com/graphc/graphc/compiler/internal/check"
	"github.com/graphc/graphc/compiler/internal/openapi"
	"github.com/graphc/graphc/dsl"
)

// A sharedDocument is what a project has read of an OpenAPI document.
type sharedDocument struct {
	mutex sync.Mutex // held while it is read, so that other compilations wait for that
	parts []documentPart
	readDocument
}

type readDocument struct {
	document *openapi.Document
	err      error
}

// A documentPart is one file of a document, as it was before it was read.
type documentPart struct {
	path     string // from the document's folder
	size     int64
	modified int64
	checksum uint32 // of one that an editor has open
	refusal  string // why it could not be read
}

// document gives the OpenAPI document at a path. It is read again only if one of its files has changed.
func (l *loader) document(from *dsl.Source, relative string) (*openapi.Document, error) {
	name, err := l.locate(from, relative)
	if err != nil {
		return nil, err
	}
	known, ok := l.documents[name]
	if !ok {
		known = l.sharedDocument(&dsl.Source{Name: name}, path.Base(relative))
		if l.documents == nil {
			l.documents = map[string]readDocument{}
		}
		l.documents[name] = known
	}
	return known.document, known.err
}

func (l *loader) sharedDocument(main *dsl.Source, base string) readDocument {
	entry, _ := l.project.documents.LoadOrStore(l.system.identity(main.Name), new(sharedDocument))
	shared := entry.(*sharedDocument)
	shared.mutex.Lock()
	defer shared.mutex.Unlock()
	// Each file is located anew, since this graph may have another root.
	changed := slices.ContainsFunc(shared.parts, func(known documentPart) bool {
		_, part := l.documentPart(main, known.path)
		return part != known
	})
	if shared.parts == nil || changed {
		shared.parts, shared.document = nil, nil
		shared.document, shared.err = openapi.Read(base, func(path string) ([]byte, error) {
			name, part := l.documentPart(main, path)
			if shared.parts = append(shared.parts, part); part.refusal != "" {
				return nil, errors.New(part.refusal)
			}
			data, err := l.readDocumentPart(name)
			if err != nil {
				shared.parts[len(shared.parts)-1].size = -1 // the cause may pass with no change of size or time
			}
			return data, l.unreadable(name, err)
		})
	}
	return shared.readDocument
}

func (l *loader) documentPart(main *dsl.Source, path string) (name string, part documentPart) {
	name, err := l.locate(main, path)
	if err != nil {
		return "", documentPart{path: path, refusal: err.Error()}
	}
	if data, ok := l.unsaved[l.system.identity(name)]; ok {
		return name, documentPart{path: path, size: int64(len(data)), checksum: crc32.ChecksumIEEE(data)}
	}
	info, err := l.system.stat(name)
	switch {
	case err != nil:
		return "", documentPart{path: path, refusal: l.unreadable(name, err).Error()}
	case !info.Mode().IsRegular():
		return "", documentPart{path: path, refusal: fmt.Sprintf("`%s` is not a file", name)}
	}
	return name, documentPart{path: path, size: info.Size(), modified: info.ModTime().UnixNano()}
}

func (l *loader) readDocumentPart(name string) ([]byte, error) {
	if data, ok := l.unsaved[l.system.identity(name)]; ok {
		return data, nil
	}
	f, err := l.system.open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, openapi.MaxSize+1))
	return data, errors.Join(err, f.Close())
}

// documentsOf is [check.Outside.Document] for a graph.
func (l *loader) documentsOf(tree *dsl.Graph) func(dsl.Name) (*openapi.Document, error) {
	return func(path dsl.Name) (*openapi.Document, error) {
		return l.document(cmp.Or(path.Span.File, tree.Source), path.Text)
	}
}

// Component is a part of [dsl.Files].
func (l *loader) Component(from *dsl.Source, path, name string) (schema map[string]any, names []string, err error) {
	document, err := l.document(from, path)
	if err != nil {
		return nil, nil, err
	}
	component, err := document.Component(name)
	if component == nil {
		return nil, document.Components(), err
	}
	return check.ComponentSchema(name, component), nil, nil
}

// APIEntry is something that an OpenAPI document has at a place in a graph.
type APIEntry struct {
	Name string
	// Detail is one line, such as a type. It and Description are plain text.
	Detail, Description string
	// Values has the members of its enum.
	Values []string
}

// APIEntries lists, for an editor, what the services' OpenAPI documents have at a place in the main graph:
//
//	services, SERVICE                      its components
//	nodes, NODE, result, FIELD...          the fields of the reply
//	nodes, NODE, http                      the operation
//	nodes, NODE, http, url, START          the rest of each path that follows START, which ends with `/`
//	nodes, NODE, http, method              the methods of the path
//	nodes, NODE, http, ARGUMENT, FIELD...  the keys of `query`, `headers`, `json`, `form` or `files`
//
// Arrays are passed through, and `tools` may stand for `nodes`.
func (r *Result) APIEntries(place ...string) []APIEntry {
	var entries []APIEntry
	for _, entry := range check.APIEntries(r.files[0].tree, r.files[0].outside, place) {
		entries = append(entries, APIEntry(entry))
	}
	return entries
}
