package server

// Which plan is served under which name, as the graphs' files change.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/compiler/faults"
	"github.com/graphc/graphc/compiler/plan"
)

// A catalog has the served graphs by name. A change makes a new one.
type catalog map[string]*entry

// An entry is a graph's file, or a plan that was given without one.
type entry struct {
	name, file string
	version    // the last good one, or none
	findings   // in the file as it is now
}

// A version is a plan, with what is worked out from it once.
type version struct {
	plan   *plan.Plan
	hash   string
	faults func() faults.Table
}

func versionOf(p *plan.Plan) version {
	plain := func(text string) string { return text }
	return version{p, p.Hash(), sync.OnceValue(func() faults.Table { return faults.Analyze(p).Table(plain, plain) })}
}

func catalogOf(plans []*plan.Plan) (catalog, error) {
	c := catalog{}
	for _, p := range plans {
		name := p.Main().Name
		if c[name] != nil {
			return nil, fmt.Errorf("two graphs are named `%s`", name)
		}
		c[name] = &entry{name: name, version: versionOf(p)}
	}
	return c, nil
}

// A candidate is a file that is yet to get its place in a catalog.
type candidate struct {
	Source
	findings
	// now is what the file compiles to, and last is what it was served with. Either may be empty.
	now, last version
	placed    bool
}

// with gives the catalog in which sources take the place of all earlier files.
func (c catalog) with(sources []Source) catalog {
	next := catalog{}
	for name, e := range c {
		if e.file == "" {
			next[name] = e
		}
	}
	candidates := c.candidates(sources)
	// A file keeps its name against a newcomer, such as a copy of it.
	for _, file := range candidates {
		if file.now.plan == nil {
			next.place(file, file.last)
		} else if file.last.plan != nil && file.last.plan.Main().Name == file.now.plan.Main().Name {
			next.place(file, file.now)
		}
	}
	for _, file := range candidates {
		next.place(file, file.now)
	}
	for _, file := range candidates {
		if !file.placed && file.now.plan != nil {
			file.addError(nameTaken(file.Source, next[file.now.plan.Main().Name]))
			next.place(file, file.last)
		}
	}
	for _, file := range candidates {
		if !file.placed {
			name := next.freeName(file.Source)
			next[name] = &entry{name: name, file: file.File, findings: file.findings}
		}
	}
	return next
}

func (c catalog) candidates(sources []Source) []*candidate {
	before, present := c.byFile(), map[string]bool{}
	for _, source := range sources {
		present[source.File] = true
	}
	candidates := make([]*candidate, len(sources))
	for i, source := range sources {
		file := &candidate{Source: source}
		if e := before[source.File]; e != nil {
			file.last = e.version
		} else if e := c[source.declaredName()]; e != nil && e.file != "" && !present[e.file] { // it was renamed
			file.last = e.version
		}
		var p *plan.Plan
		p, file.findings = examine(source)
		if p == file.last.plan {
			file.now = file.last
		} else if p != nil {
			file.now = versionOf(p)
		}
		candidates[i] = file
	}
	return candidates
}

func (c catalog) byFile() map[string]*entry {
	entries := make(map[string]*entry, len(c))
	for _, e := range c {
		entries[e.file] = e
	}
	return entries
}

// place serves a file with a version, if there is one and its name is free.
func (c catalog) place(file *candidate, v version) {
	if file.placed || v.plan == nil {
		return
	}
	if name := v.plan.Main().Name; c[name] == nil {
		c[name], file.placed = &entry{name, file.File, v, file.findings}, true
	}
}

// freeName is for the page of a file that has no plan.
func (c catalog) freeName(source Source) string {
	stem, _, _ := strings.Cut(filepath.Base(source.File), ".")
	stem = cmp.Or(asName(stem), "graph")
	names := []string{cmp.Or(asName(source.declaredName()), stem), stem}
	if free := slices.IndexFunc(names, func(name string) bool { return c[name] == nil }); free >= 0 {
		return names[free]
	}
	for n := 2; ; n++ {
		if name := fmt.Sprint(stem, "-", n); c[name] == nil {
			return name
		}
	}
}

// asName keeps of a text what is safe in an address.
func asName(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(char rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", char)
	}), "-")
}
