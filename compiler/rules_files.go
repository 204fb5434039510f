package compiler

// The rules file of each folder from a graph's own up to the root holds for it.
// One that is there and cannot be used is an error, so that no graph passes unguarded.

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// folderRules is what one folder adds. It is never changed once it is read.
type folderRules struct {
	tree   *dsl.Graph // nil without a rules file that can be read
	found  []diag.Diagnostic
	unread []*dsl.Source // the files that found names without having read them
}

// A folderKey has all that decides what a folder's rules come to.
type folderKey struct{ rulesFile, root string }

// findRules adds to a graph the rules files that hold for it, the nearest first.
func (l *loader) findRules(f *file) {
	root := l.limits().root
	for folder := l.system.resolve(l.system.beside(f.name, ".")); ; folder = l.system.beside(folder, ".") {
		rules := l.rulesOf(folder)
		l.diagnostics, f.unread = append(l.diagnostics, rules.found...), append(f.unread, rules.unread...)
		if rules.tree != nil {
			f.rulesFiles = append(f.rulesFiles, rules.tree)
		}
		if folder == root || !isBelow(root, folder) {
			return
		}
	}
}

func (l *loader) rulesOf(folder string) *folderRules {
	key := folderKey{l.system.nameIn(folder, dsl.RulesFileName, l.main), l.limits().root}
	cache := &l.project.folders
	if !l.sharesFiles() {
		cache = &l.folders
	}
	read, _ := cache.LoadOrStore(key, sync.OnceValue(func() *folderRules { return l.readRules(folder, key.rulesFile) }))
	return read.(func() *folderRules)()
}

func (l *loader) readRules(folder, name string) *folderRules {
	rules := &folderRules{}
	refuse := func(file string, severity diag.Severity, err error) {
		source := &dsl.Source{Name: file}
		message, help, _ := strings.Cut(err.Error(), "; ")
		rules.unread = append(rules.unread, source)
		rules.found = append(rules.found, diag.Diagnostic{Location: source.Locate(dsl.Span{}), Severity: severity, Code: "bad-file", Message: message, Help: help})
	}
	// A folder that cannot be listed may still let its rules file be read.
	entries, listErr := l.system.list(folder)
	listed := false
	for _, entry := range entries {
		listed = listed || entry.Name() == dsl.RulesFileName
		if severity := missesRulesName(entry.Name()); severity != "" && !entry.IsDir() {
			refuse(l.system.beside(name, entry.Name()), severity, fmt.Errorf(
				"the rules in `%s` are not read, since a rules file is named `%s`; rename it, or move its rules into that file", entry.Name(), dsl.RulesFileName))
		}
	}
	_, isOpen := l.unsaved[l.system.identity(name)]
	if listErr != nil {
		_, err := l.system.stat(name)
		listed = err == nil
	}
	if !listed && !isOpen {
		return rules
	}
	data, err := l.readRulesFile(folder, name)
	if err != nil {
		refuse(name, diag.Error, err)
		return rules
	}
	tree, found := dsl.ParseRules(name, data)
	rules.tree, rules.found = tree, append(rules.found, found...)
	return rules
}

func (l *loader) readRulesFile(folder, name string) ([]byte, error) {
	resolved, root := l.system.resolve(name), l.limits().root
	if !isBelow(root, resolved) {
		return nil, fmt.Errorf("this rules file lies outside the root, `%s`, so it is not read; move it inside, or name another root with `--root`", root)
	}
	if way, _ := filepath.Rel(folder, resolved); slices.ContainsFunc(strings.Split(filepath.ToSlash(way), "/"), isHidden) {
		return nil, errors.New("this rules file is a link to a hidden file or folder, which may hold credentials; put the rules in the file itself")
	}
	data, err := l.read(name)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, fmt.Errorf("this rules file cannot be read: %w; make it a plain file that can be read, or remove it", err)
	}
	return data, nil
}

// missesRulesName is the severity for a file that seems meant as a rules file, or "".
// A name without `graphc` in it may be another tool's, and a backup is no attempt at one.
func missesRulesName(name string) diag.Severity {
	lower := strings.ToLower(name)
	if name == dsl.RulesFileName || !strings.Contains(lower, "gr") || strings.HasPrefix(name, "._") || strings.ContainsAny(name, "#~") {
		return ""
	}
	for _, extension := range []string{".txt", ".json", ".yaml", ".yml"} {
		lower = strings.TrimSuffix(lower, extension)
	}
	letters := strings.Join(strings.FieldsFunc(lower, func(char rune) bool { return !unicode.IsLetter(char) && !unicode.IsDigit(char) }), "")
	meant, _ := diag.Suggest(letters, []string{"graphcrules"})
	switch {
	case letters == "graphcrules", letters == "graphcrule", letters == "rulesgraphc":
		return diag.Error
	case meant != "" && len(lower) < len(name) && !strings.HasSuffix(lower, ".graph") && len(letters) <= len(meant)+1 && len(letters) >= len(meant)-1:
		return diag.Warning
	}
	return ""
}

// nameIn gives one name to a file of a resolved folder, whichever graph leads to it.
// It is relative if the main graph's name is.
func (f osFiles) nameIn(folder, file, main string) string {
	if !filepath.IsAbs(main) {
		if way, err := filepath.Rel(f.resolve("."), folder); err == nil && f.resolve(way) == folder {
			return filepath.Join(way, file)
		}
		return filepath.Join(folder, file)
	}
	// An editor knows the file by the name that it has given to the folders.
	for above := filepath.Dir(main); above != filepath.Dir(above); above = filepath.Dir(above) {
		if above == folder || f.resolve(above) == folder {
			return filepath.Join(above, file)
		}
	}
	return filepath.Join(folder, file)
}

func (f fsFiles) nameIn(folder, file, _ string) string { return f.beside(folder+"/"+file, file) }

// checkRulesFile stands in for a compilation where the file that is named holds rules.
func checkRulesFile(name string, data []byte) *Result {
	tree, found := dsl.ParseRules(name, data)
	noPlan := func() (*plan.Plan, error) {
		return nil, fmt.Errorf("%s is a rules file, not a graph: it holds for the graphs in and below its folder", name)
	}
	return &Result{Diagnostics: append([]diag.Diagnostic{}, found...), files: []*file{{name: name, tree: tree}}, plan: noPlan, lowered: noPlan}
}
