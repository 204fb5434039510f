// Package changes is `graphc diff`: it finds the old and the new graphs, pairs and
// compares them, and prints what has changed.
package changes

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/diff"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/event"
)

// Status says what has become of a graph.
type Status string

// NotCompared is for a graph of which a side cannot be read or does not compile.
const (
	Unchanged   Status = "unchanged"
	Changed     Status = "changed"
	Added       Status = "added"
	Deleted     Status = "deleted"
	NotCompared Status = "not_compared"
)

// Report has every graph that was looked at, those with the heaviest changes first.
type Report struct {
	Breaking bool     `json:"breaking"`
	Graphs   []*Graph `json:"graphs"`
	// Errors has one for each path at which nothing could be compared.
	Errors []error `json:"-"`
}

// Graph is the comparison of one graph.
type Graph struct {
	File      string `json:"file"`
	MovedFrom string `json:"moved_from,omitempty"`
	Name      string `json:"name,omitempty"`
	Status    Status `json:"status"`
	// OldError and NewError say why a side has no plan.
	OldError string        `json:"old_error,omitempty"`
	NewError string        `json:"new_error,omitempty"`
	Changes  []diff.Change `json:"changes"`

	key           string
	before, after *plan.Plan
	isUnreadable  bool
}

// A version is one side of a graph.
type version struct {
	key  string // the same for both sides of a graph that has not moved; with slashes
	file string // as it is shown
	// open and project read and compile it, under the name source.
	source  string
	open    func() (io.ReadCloser, error)
	project *compiler.Project

	name   string
	plan   *plan.Plan
	result *compiler.Result // nil for a plan
	err    error
}

func (v *version) load() {
	file, err := v.open()
	if err != nil {
		v.err = err
		return
	}
	defer file.Close()
	v.plan, v.result, v.err = cli.LoadQuietly(v.project, file, v.source)
	switch {
	case v.result != nil:
		v.name = v.result.Tree().Name.Text
	case v.err == nil:
		v.name = v.plan.Main().Name
	}
}

func inParallel[T any](list []T, do func(T)) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range list {
		workers.Go(func() error { do(item); return nil })
	}
	_ = workers.Wait() // none gives an error
}

// A match is the two sides of a graph. One may be nil.
type match struct{ old, now *version }

// matchUp pairs versions by their place, and the rest by a graph's name if only one
// on each side has it. elsewhere has old versions that count only if they have moved.
func matchUp(old, now, elsewhere []*version) (matches []match) {
	inParallel(slices.Concat(old, now, elsewhere), (*version).load)
	oldAt, partner := map[string]*version{}, map[*version]*version{}
	for _, v := range old {
		oldAt[v.key] = v
	}
	for _, v := range now {
		if was := oldAt[v.key]; was != nil {
			partner[v], partner[was] = was, v
		}
	}
	leftByName := func(versions []*version) map[string][]*version {
		named := map[string][]*version{}
		for _, v := range versions {
			if partner[v] == nil && v.name != "" {
				named[v.name] = append(named[v.name], v)
			}
		}
		return named
	}
	gone := leftByName(slices.Concat(old, elsewhere))
	for name, come := range leftByName(now) {
		if len(come) == 1 && len(gone[name]) == 1 {
			partner[come[0]], partner[gone[name][0]] = gone[name][0], come[0]
		}
	}
	for _, v := range now {
		matches = append(matches, match{partner[v], v})
	}
	for _, v := range old {
		if partner[v] == nil {
			matches = append(matches, match{old: v})
		}
	}
	return matches
}

// isNoGraph is for a file that was named outright, and is a shared file, a rules file or a prompt.
func (v *version) isNoGraph() bool {
	if v.result == nil || cli.IsGraphFile(filepath.Base(v.file)) {
		return false
	}
	tree, isSyntax := v.result.Tree(), func(d diag.Diagnostic) bool { return d.Code == "syntax" }
	return tree.Name.Text == "" && len(tree.Nodes) == 0 && !slices.ContainsFunc(v.result.Diagnostics, isSyntax)
}

func (r *Report) compare(matches []match) {
	matches = slices.DeleteFunc(matches, func(m match) bool {
		if m.old != nil && !m.old.isNoGraph() || m.now != nil && !m.now.isNoGraph() {
			return false
		}
		r.Errors = append(r.Errors, fmt.Errorf("%s is not a graph: give the graphs that it affects, or a folder that holds them, and its change shows in each", cmp.Or(m.now, m.old).file))
		return true
	})
	graphs := make([]*Graph, len(matches))
	indexes := make([]int, len(matches))
	for i := range indexes {
		indexes[i] = i
	}
	inParallel(indexes, func(i int) { graphs[i] = matches[i].compare() })
	r.Graphs = append(r.Graphs, graphs...)
	slices.SortStableFunc(r.Graphs, func(a, b *Graph) int { return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.File, b.File)) })
	r.Breaking = slices.ContainsFunc(r.Graphs, func(g *Graph) bool { return len(g.changesOf(diff.Breaking)) > 0 })
}

func (m match) compare() *Graph {
	latest := cmp.Or(m.now, m.old)
	g := &Graph{File: latest.file, Name: latest.name, key: latest.key, Status: NotCompared, Changes: []diff.Change{}}
	if m.old != nil {
		g.before, g.OldError = m.old.plan, messageOf(m.old.err)
		if m.old.key != latest.key {
			g.MovedFrom = m.old.file
		}
	}
	if m.now != nil {
		g.after, g.NewError = m.now.plan, messageOf(m.now.err)
	}
	g.isUnreadable = m.old.isUnreadable() || m.now.isUnreadable()
	switch {
	case m.now == nil:
		if g.Status = Deleted; g.OldError == "" {
			g.Changes = append(g.Changes, diff.Change{Kind: diff.Breaking, Message: "the graph `" + g.Name + "` is deleted"})
		}
	case m.old == nil:
		g.Status = Added
	case g.OldError == "" && g.NewError == "":
		g.Changes = append(g.Changes, m.changes()...)
		if g.Status = Changed; len(g.Changes) == 0 {
			g.Status, g.before, g.after = Unchanged, nil, nil
		}
	}
	return g
}

// changes leaves out the rules if a side is a plan, which has none.
func (m match) changes() []diff.Change {
	if m.old.result == nil || m.now.result == nil {
		return diff.Plans(m.old.plan, m.now.plan)
	}
	changes, _ := diff.Graphs(m.old.result, m.now.result) // both have their plans
	return changes
}

// isUnreadable tells a file that could not be read from one that has mistakes.
func (v *version) isUnreadable() bool {
	return v != nil && v.err != nil && !errors.As(v.err, new(*event.Error))
}

func messageOf(err error) string {
	if refused, ok := errors.AsType[*event.Error](err); ok {
		return refused.Message
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

// kinds is in the order of weight.
var kinds = []struct {
	diff.Kind
	heading, one, many string
}{
	{diff.Breaking, "Breaks callers or threads", "breaking change", "breaking changes"},
	{diff.Guarantee, "Guarantees lost", "guarantee lost", "guarantees lost"},
	{diff.Failure, "Failures that end differently", "failure ends differently", "failures end differently"},
	{diff.Edit, "Nodes, edges and settings", "edit", "edits"},
}

func (g *Graph) changesOf(kind diff.Kind) []diff.Change {
	return slices.DeleteFunc(slices.Clone(g.Changes), func(c diff.Change) bool { return c.Kind != kind })
}

func (g *Graph) rank() int {
	if g.OldError != "" || g.NewError != "" {
		return -1 // nobody knows what it weighs
	}
	for i, kind := range kinds {
		if len(g.Changes) > 0 && g.Changes[0].Kind == kind.Kind {
			return i
		}
	}
	if g.Status == Unchanged {
		return len(kinds) + 1
	}
	return len(kinds)
}

// Exit gives the command's exit status. An old side with mistakes is no failure, or else
// nothing could mend it.
func (r *Report) Exit(failIfBreaking bool) cli.Exit {
	switch {
	case len(r.Errors) > 0, slices.ContainsFunc(r.Graphs, func(g *Graph) bool { return g.isUnreadable }):
		return cli.ExitUsage
	case failIfBreaking && r.Breaking, slices.ContainsFunc(r.Graphs, func(g *Graph) bool { return g.NewError != "" }):
		return cli.ExitFailed
	}
	return cli.ExitOK
}
