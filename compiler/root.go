package compiler

// Checking a stranger's graph must not show a file of the machine that checks it.
// So the files that a graph includes or reads lie inside a root, and are not hidden.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// bounds are the resolved folders that paths are held against.
type bounds struct{ root, graph string }

func (l *loader) limits() *bounds {
	if l.bounds == nil {
		graph := l.system.resolve(l.system.beside(l.main, "."))
		l.bounds = &bounds{l.system.root(l.project.Root, graph), graph}
	}
	return l.bounds
}

// locate gives the name of the file that a path in another file means, if it may be read.
func (l *loader) locate(from *dsl.Source, relative string) (string, error) {
	switch {
	case strings.Contains(relative, "://"):
		return "", fmt.Errorf("`%s` is a URL, and checking a graph fetches nothing; save the file beside the graph", relative)
	case path.IsAbs(relative) || strings.Contains(relative, ":"):
		return "", fmt.Errorf("`%s` is not a relative path; write the path from the folder of this file", relative)
	case strings.Contains(relative, `\`):
		return "", fmt.Errorf("`%s` has a backslash; write `/` between folders, on Windows too", relative)
	}
	name := l.system.beside(from.Name, relative)
	resolved, b := l.system.resolve(name), l.limits()
	if !isBelow(b.root, resolved) {
		return "", fmt.Errorf("`%s` leads out of the root, `%s`; move the file inside, or name another root with `--root`", relative, b.root)
	}
	// The graph itself may live in a hidden folder, such as `.github`.
	way, _ := filepath.Rel(b.graph, resolved)
	if slices.ContainsFunc(strings.Split(filepath.ToSlash(way), "/"), isHidden) {
		return "", fmt.Errorf("`%s` leads to a hidden file or folder, which may hold credentials; give it a name that does not start with a dot", relative)
	}
	return name, nil
}

func isHidden(name string) bool { return name != "." && name != ".." && strings.HasPrefix(name, ".") }

func isBelow(folder, name string) bool {
	way, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(way)
}

func (f osFiles) resolve(name string) string {
	name = absolute(name)
	resolved, err := filepath.EvalSymlinks(name)
	if parent := filepath.Dir(name); err != nil && parent != name {
		return filepath.Join(f.resolve(parent), filepath.Base(name))
	}
	return resolved
}

func (f osFiles) root(given, graph string) string {
	if given != "" {
		return f.resolve(given)
	}
	for dir := graph; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if here := f.resolve("."); isBelow(here, graph) {
		return here
	}
	return graph
}

// A file system is its own root, and has only what the program has put in it.
func (fsFiles) resolve(name string) string  { return name }
func (fsFiles) root(given, _ string) string { return path.Clean(given) }

// Read is a part of [dsl.Files].
func (l *loader) Read(from *dsl.Source, relative string) (name string, data []byte, err error) {
	if name, err = l.locate(from, relative); err != nil {
		return "", nil, err
	}
	data, err = l.read(name)
	return name, data, l.unreadable(name, err)
}

// unreadable words an error from the file system as a diagnostic's message.
func (l *loader) unreadable(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		if meant, ok := l.fileMeant(name); ok {
			return fmt.Errorf("`%s` does not exist; did you mean `%s`?", name, meant)
		}
		return fmt.Errorf("`%s` does not exist", name)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("`%s` cannot be read: %w", name, cause.Err)
	}
	return err
}

// fileMeant finds the file in a folder that a misspelt name most likely means. It
// compares names without their extensions, which would make any two look alike.
func (l *loader) fileMeant(name string) (string, bool) {
	stemOf := func(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }
	entries, _ := l.system.list(l.system.beside(name, ".")) // they are only for a suggestion
	var stems []string
	files := map[string]string{}
	for _, entry := range entries {
		if file := entry.Name(); !isHidden(file) && file != filepath.Base(name) {
			stems, files[stemOf(file)] = append(stems, stemOf(file)), file
		}
	}
	stem := stemOf(filepath.Base(name))
	if files[stem] == "" {
		stem, _ = diag.Suggest(stem, stems)
	}
	return files[stem], files[stem] != ""
}
