package compiler

import (
	"path/filepath"

	"github.com/graphc/graphc/compiler/internal/check"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// CompileUnsaved is [CompileSource] for an editor: a file whose path is in
// unsaved is read from there, whether or not it exists.
func CompileUnsaved(path string, data []byte, unsaved map[string][]byte) *Result {
	return new(Project).CompileUnsaved(path, data, unsaved)
}

// CompileUnsaved is the function of that name, within the project.
func (p *Project) CompileUnsaved(path string, data []byte, unsaved map[string][]byte) *Result {
	system := p.files()
	byIdentity := make(map[string][]byte, len(unsaved))
	for name, text := range unsaved {
		byIdentity[system.identity(name)] = text
	}
	result := newLoader(p, system, byIdentity).compile(path, data)
	if p.FS == nil {
		result.dir = absolute(filepath.Dir(path))
	}
	return result
}

// NamesAt returns the names in scope, with their types, for the expression at
// a byte offset in the main graph's source. It is nil where no expression that
// parses stands.
func (r *Result) NamesAt(offset int) map[string]*expression.Type {
	main := r.files[0]
	if main.facts == nil { // a rules file
		return nil
	}
	outside := main.outside
	outside.Include = func(action *dsl.Action, _ dsl.Name) (*check.Interface, error) {
		if child := main.children[action]; child != nil {
			return child.face, nil
		}
		return nil, nil
	}
	for _, site := range check.Sites(main.tree, outside) {
		if span := site.Expr.Span; span.File == nil && span.Start <= offset && offset <= span.End {
			names := map[string]*expression.Type{}
			for _, name := range site.Scope.Names() {
				names[name], _ = site.Scope.Type(name)
			}
			return names
		}
	}
	return nil
}
