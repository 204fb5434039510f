package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/graphc/graphc/compiler/internal/check"
	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// maxSubgraphDepth is how deeply graphs may include each other.
const maxSubgraphDepth = 32

// A file is one graph of a compilation.
type file struct {
	name     string
	dir      string // relative to the main graph's folder, with slashes
	tree     *dsl.Graph
	inUse    *dsl.Graph // the tree without what it includes and does not use
	outside  check.Outside
	facts    func() *values.Graph
	children map[*dsl.Action]*file
	face     *check.Interface // nil for the main graph, and where a mistake may hide part of it

	rulesFiles []*dsl.Graph
	unread     []*dsl.Source // the rules files that were refused
}

// A loader parses and checks a graph and, depth first, those that it includes.
type loader struct {
	project     *Project
	system      fileSystem
	main        string
	unsaved     map[string][]byte // by identity
	seen        map[string]*file  // by identity
	open        []*file           // the chain of inclusion
	done        []*file           // each before those that include it
	diagnostics []diag.Diagnostic

	includes
	bounds    *bounds                 // nil until a file is named
	documents map[string]readDocument // by name
	folders   sync.Map                // as that of a project
}

func newLoader(project *Project, system fileSystem, unsaved map[string][]byte) *loader {
	return &loader{project: project, system: system, unsaved: unsaved, seen: map[string]*file{}, diagnostics: []diag.Diagnostic{}}
}

func (l *loader) load(name, dir string, data []byte) *file {
	tree, parsed := dsl.ParseWith(name, data, l)
	f := &file{name: name, dir: dir, tree: tree, children: map[*dsl.Action]*file{}}
	l.diagnostics = append(l.diagnostics, parsed...)
	l.seen[l.system.identity(name)] = f
	l.open = append(l.open, f)
	f.outside.InRoot = func(path dsl.Name) error {
		_, err := l.locate(cmp.Or(path.Span.File, tree.Source), path.Text)
		return err
	}
	f.outside.Document = l.documentsOf(tree)
	f.outside.Include = func(action *dsl.Action, relative dsl.Name) (*check.Interface, error) {
		child, err := l.include(f, cmp.Or(relative.Span.File, tree.Source), relative.Text)
		if err != nil {
			return nil, err
		}
		f.children[action] = child
		return child.face, nil
	}
	run := check.Run
	if l.project.SkipWarnings {
		run = check.RunForErrors
	}
	checked := run(tree, parsed, f.outside)
	for i, d := range checked.Found {
		// What a shared file may read depends on the graph that uses it.
		if d.File != name && tree.Name.Text != "" {
			checked.Found[i].Related = append(d.Related, diag.Related{Location: tree.Source.Locate(tree.Name.Span), Message: "found with the graph `" + tree.Name.Text + "`"})
		}
	}
	f.inUse, l.diagnostics = checked.InUse, append(l.diagnostics, checked.Found...)
	f.facts = checked.Facts
	l.findRules(f)
	if l.open = l.open[:len(l.open)-1]; len(l.open) > 0 {
		f.face = checked.Face()
	}
	l.done = append(l.done, f)
	return f
}

// include returns the file that a `graph` action names in from, which is the parent's
// own file or a shared one. Its error is a whole message.
func (l *loader) include(parent *file, from *dsl.Source, relative string) (*file, error) {
	name := l.system.beside(from.Name, relative)
	if known := l.seen[l.system.identity(name)]; known != nil {
		var ring []string
		for _, f := range l.open {
			if f == known || ring != nil {
				ring = append(ring, filepath.Base(f.name))
			}
		}
		if ring != nil {
			return nil, fmt.Errorf("`%s` includes itself: %s", ring[0], strings.Join(append(ring, ring[0]), " → "))
		}
		return known, nil
	}
	if len(l.open) > maxSubgraphDepth {
		return nil, fmt.Errorf("%w: the limit is %d", check.ErrTooDeep, maxSubgraphDepth)
	}
	data, err := l.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the subgraph `%s` does not exist", name)
	}
	if err != nil {
		return nil, fmt.Errorf("the subgraph cannot be read: %w", err)
	}
	// A subgraph may lie anywhere, but a diagnostic must not show some other file of the machine.
	if _, outside := l.locate(from, relative); outside != nil {
		if tree, _ := dsl.Parse(name, data); tree.Broken && len(tree.Nodes) == 0 {
			return nil, fmt.Errorf("`%s` is not a valid graph, and is not shown since it is hidden or outside the root", name)
		}
	}
	return l.load(name, path.Join(parent.dir, wayBetween(parent.tree.Source, from), path.Dir(relative)), data), nil
}

// wayBetween is the path from one file's folder to another's, with slashes, or "" if they are the same.
func wayBetween(from, to *dsl.Source) string {
	if from == to {
		return ""
	}
	way, err := filepath.Rel(absolute(filepath.Dir(from.Name)), absolute(filepath.Dir(to.Name)))
	if err != nil || way == "." {
		return ""
	}
	return filepath.ToSlash(way)
}

// read refuses what is not a plain file, since a pipe or a terminal would block.
func (l *loader) read(name string) ([]byte, error) {
	if len(l.unsaved) > 0 {
		if data, ok := l.unsaved[l.system.identity(name)]; ok {
			return data, nil
		}
	}
	info, err := l.system.stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("`%s` is not a file", name)
	}
	return readAll(l.system.open(name))
}

// readAll stops just past the size limit, which is enough for the parser to refuse it.
func readAll(f fs.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, dsl.MaxFileSize+1))
	return data, errors.Join(err, f.Close())
}

// A fileSystem finds subgraphs. Unlike an [fs.FS], the operating system's can
// follow `..` out of the main graph's folder.
type fileSystem interface {
	beside(name, relative string) string
	// identity is the same for all names of one file.
	identity(name string) string
	// resolve follows links, as far as the path exists.
	resolve(name string) string
	// root is the resolved folder that a graph's other files must lie in.
	root(given, graph string) string
	nameIn(folder, file, main string) string
	stat(name string) (fs.FileInfo, error)
	open(name string) (fs.File, error)
	list(dir string) ([]fs.DirEntry, error)
}

type osFiles struct{}

func (osFiles) beside(name, relative string) string {
	return filepath.Join(filepath.Dir(name), filepath.FromSlash(relative))
}

// identity follows links to folders, through which a file could include itself
// under ever new names. A link to a file has its own folder, and so its own subgraphs.
func (osFiles) identity(name string) string {
	dir, base := filepath.Split(absolute(name))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, base)
}

func (osFiles) stat(name string) (fs.FileInfo, error) { return os.Stat(name) }
func (osFiles) open(name string) (fs.File, error)     { return os.Open(name) } //nolint:gosec // the graph names the file

func (osFiles) list(dir string) ([]fs.DirEntry, error) { return os.ReadDir(dir) }

type fsFiles struct{ fs.FS }

func (fsFiles) beside(name, relative string) string     { return path.Join(path.Dir(name), relative) }
func (fsFiles) identity(name string) string             { return name }
func (f fsFiles) stat(name string) (fs.FileInfo, error) { return fs.Stat(f.FS, name) }
func (f fsFiles) open(name string) (fs.File, error)     { return f.Open(name) }

func (f fsFiles) list(dir string) ([]fs.DirEntry, error) { return fs.ReadDir(f.FS, dir) }

// absolute leaves a path as it is when there is no working directory.
func absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return name
}
