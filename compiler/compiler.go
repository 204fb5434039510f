// Package compiler finds a graph's mistakes and turns it into a plan.
//
// A mistake in a graph is a diagnostic, and one compilation reports them all.
// A Go error means that the compiler could not do its job.
package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// Result is what compiling a graph and its subgraphs found.
type Result struct {
	// Diagnostics has the errors and warnings, sorted by file and position.
	Diagnostics []diag.Diagnostic

	files []*file // the main graph first, and each subgraph after all that use it
	dir   string
	plan  func() (*plan.Plan, error)
	// lowered is the plan before its rules are proved.
	lowered func() (*plan.Plan, error)
}

// CompileFile compiles the graph in a file. It fails only if it cannot read it.
func CompileFile(path string) (*Result, error) { return new(Project).CompileFile(path) }

// CompileFS is [CompileFile] for a file system, such as an embedded one. The
// plan's programs run in the working directory.
func CompileFS(fsys fs.FS, name string) (*Result, error) {
	data, err := readAll(fsys.Open(name))
	if err != nil {
		return nil, err
	}
	return newLoader(new(Project), fsFiles{fsys}, nil).compile(name, data), nil
}

// CompileSource compiles text that is already in hand. The path names it in
// diagnostics, and the files that it names are read relative to it.
func CompileSource(path string, data []byte) *Result {
	return CompileUnsaved(path, data, nil)
}

func (l *loader) compile(name string, data []byte) *Result {
	if filepath.Base(name) == dsl.RulesFileName {
		return checkRulesFile(name, data)
	}
	l.main = name
	l.load(name, ".", data)
	slices.Reverse(l.done)
	result := &Result{Diagnostics: l.diagnostics, files: l.done}
	result.lowered = sync.OnceValues(result.lower)
	if !l.project.SkipRules {
		l.diagnostics = append(l.diagnostics, result.proveRules()...)
	}
	for i := range l.diagnostics {
		if l.diagnostics[i].Related == nil {
			l.diagnostics[i].Related = []diag.Related{}
		}
	}
	slices.SortStableFunc(l.diagnostics, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	// A graph and its subgraphs may include the same file.
	l.diagnostics = withoutRepeats(l.diagnostics)
	result.Diagnostics = l.diagnostics
	result.hideCredentials()
	failed := slices.DeleteFunc(slices.Clone(l.diagnostics), func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
	result.plan = sync.OnceValues(func() (*plan.Plan, error) {
		if len(failed) > 0 {
			return nil, listErrors(failed)
		}
		p, err := result.lowered()
		if err == nil {
			p.Dir = result.dir
		}
		return p, err
	})
	return result
}

func withoutRepeats(diagnostics []diag.Diagnostic) []diag.Diagnostic {
	type identity struct {
		diag.Location
		message string
	}
	seen := make(map[identity]bool, len(diagnostics))
	return slices.DeleteFunc(diagnostics, func(d diag.Diagnostic) bool {
		id := identity{d.Location, d.Message}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

// Plan returns the executable form of the graph, which it builds on the first
// call. If the graph has errors, the error lists them.
func (r *Result) Plan() (*plan.Plan, error) { return r.plan() }

// Tree returns the syntax tree of the main graph.
func (r *Result) Tree() *dsl.Graph { return r.files[0].tree }

// GraphFiles returns the file of each of the plan's graphs, in their order.
func (r *Result) GraphFiles() []string {
	names := make([]string, len(r.files))
	for i, f := range r.files {
		names[i] = f.name
	}
	return names
}

// EnvNames returns, sorted, the settings that the graph, its subgraphs and their
// included files declare. The plan leaves out the included ones that are not used.
func (r *Result) EnvNames() []string {
	var names []string
	for _, f := range r.files {
		for _, setting := range f.tree.Env {
			names = append(names, setting.Name.Text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Source returns the text of a file that a diagnostic names, or nil.
func (r *Result) Source(file string) *dsl.Source {
	for _, f := range r.files {
		if f.name == file {
			return f.tree.Source
		}
		for _, other := range slices.Concat(f.tree.Others, f.unread) {
			if other.Name == file {
				return other
			}
		}
		for _, tree := range f.rulesFiles {
			if tree.Source.Name == file {
				return tree.Source
			}
		}
	}
	return nil
}

func (r *Result) lower() (*plan.Plan, error) {
	indexes := make(map[*file]int, len(r.files))
	for i, f := range r.files {
		indexes[f] = i
	}
	p := &plan.Plan{}
	for i, f := range r.files {
		subgraphs := make(map[*dsl.Action]int, len(f.children))
		for action, child := range f.children {
			subgraphs[action] = indexes[child]
		}
		g, err := lower(f.inUse, i == 0, subgraphs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
		if dir := path.Clean(f.dir); dir != "." {
			g.Dir = dir
		}
		p.Graphs = append(p.Graphs, g)
	}
	if p.StartsPrograms() {
		for i, f := range r.files {
			p.Graphs[i].HiddenSecrets = hiddenSecrets(f)
		}
	}
	p.Format = p.LowestFormat()
	return p, nil
}

// hiddenSecrets lists the secrets that a graph includes and does not use.
func hiddenSecrets(f *file) []string {
	var names []string
	used := f.inUse.Secrets // in the same order
	for _, name := range f.tree.Secrets {
		if len(used) > 0 && used[0] == name {
			used = used[1:]
		} else {
			names = append(names, name.Text)
		}
	}
	slices.Sort(names)
	return names
}

func listErrors(diagnostics []diag.Diagnostic) error {
	lines := make([]string, len(diagnostics))
	for i, d := range diagnostics {
		lines[i] = fmt.Sprintf("%s:%d:%d: %s: %s", d.File, d.Line, d.Column, d.Code, d.Message)
	}
	return errors.New(strings.Join(lines, "\n"))
}
