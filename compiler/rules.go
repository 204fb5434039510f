package compiler

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/rules"
	"github.com/graphc/graphc/dsl/diag"
)

func isError(d diag.Diagnostic) bool { return d.Severity == diag.Error }

// proveRules reports what cannot be proved of a compilation that has no other errors.
func (l *loader) proveRules(r *Result) (found []diag.Diagnostic) {
	hasRules := slices.ContainsFunc(r.files, func(f *file) bool { return len(f.tree.Rules) > 0 })
	if !hasRules || l.project.SkipRules || slices.ContainsFunc(l.diagnostics, isError) {
		return nil
	}
	p, err := r.lower()
	if err != nil {
		return nil // Plan gives this error
	}
	sources := make([]rules.Source, len(r.files))
	for i, f := range r.files {
		sources[i] = rules.Source{Tree: f.inUse, Facts: f.facts()}
	}
	compilation := rules.New(p, sources)
	for _, f := range r.files {
		for _, rule := range f.tree.Rules {
			found = append(found, compilation.Prove(rule, f.tree.Source)...)
		}
	}
	return found
}
