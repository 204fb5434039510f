package cli

// Whether a rule's name or tag matches anything is decided here, over all the graphs
// of one check. A rules file is judged only if all the graphs below it were checked:
// a hook that checks one file must not hear about the tags of another.

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

const (
	idleRule = "idle-rule"
	// rulesKind stands for `graphc.rules.yaml` among the kinds of file to find.
	rulesKind = "rules"
)

func isRulesFile(path string) bool { return filepath.Base(path) == dsl.RulesFileName }

// findWithRules lists graphs and rules files. A rules file that is named brings all that
// it holds for.
func findWithRules(paths []string) (files []string, errs []error) {
	var all []string
	for _, path := range paths {
		all = append(all, path)
		if _, err := os.Stat(path); isRulesFile(path) && err == nil {
			below, walkErrs := filesBelow(filepath.Dir(path), []string{"graph", rulesKind})
			all, errs = append(all, below...), append(errs, walkErrs...)
		}
	}
	files, findErrs := find(all, "graph", rulesKind)
	return files, append(errs, findErrs...)
}

// A ruleUse is what is kept of a compilation to judge its rules.
type ruleUse struct {
	main    string          // the file that was compiled
	holders []*dsl.Graph    // the graphs that have rules, and the rules files
	words   map[string]bool // the names and tags of its nodes and tools
	partial bool            // a mistake may hide some of those
}

func ruleUseOf(result *compiler.Result) ruleUse {
	graphs, rulesFiles := result.Trees()
	use := ruleUse{main: result.Tree().Source.Name, holders: rulesFiles, words: map[string]bool{}}
	for _, g := range graphs {
		if len(g.Rules) > 0 && !isRulesFile(g.Source.Name) {
			use.holders = append(use.holders, &dsl.Graph{Source: g.Source, Rules: g.Rules, Ignores: g.Ignores})
		}
	}
	if len(use.holders) == 0 {
		return use
	}
	add := func(name dsl.Name, tags []dsl.Name) {
		use.words[name.Text] = true
		for _, tag := range tags {
			use.words[tag.Text] = true
		}
	}
	for _, g := range graphs {
		for _, node := range g.Nodes {
			add(node.Name, node.Tags)
		}
		for _, tool := range g.Tools {
			add(tool.Name, tool.Tags)
		}
	}
	use.partial = slices.ContainsFunc(result.Diagnostics, func(d diag.Diagnostic) bool {
		return slices.Contains([]diag.Code{"syntax", "schema", "limit", "duplicate-key", "bad-file", "bad-subgraph"}, d.Code)
	})
	return use
}

// reportRules reports what takes all the graphs to see. Each rules file among
// the uses' own files was checked with all the graphs below it.
func reportRules(uses []ruleUse, to *report.Report) {
	byHolder, holders := map[string][]ruleUse{}, []*dsl.Graph(nil)
	whole := map[string]string{} // the names of those rules files, by their resolved folders
	for _, use := range uses {
		if isRulesFile(use.main) {
			whole[filepath.Dir(resolved(use.main))] = use.main
		}
		for _, holder := range use.holders {
			file := resolved(holder.Source.Name)
			if byHolder[file] == nil {
				holders = append(holders, holder)
			}
			byHolder[file] = append(byHolder[file], use)
		}
	}
	for _, holder := range holders {
		if file := resolved(holder.Source.Name); !isRulesFile(file) || whole[filepath.Dir(file)] != "" {
			reportIdle(holder, byHolder[file], to)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(whole)) {
		reportUnguarded(whole[folder], uses, byHolder[filepath.Join(folder, dsl.RulesFileName)], to)
	}
}

// resolved gives all the names of a file the same form. A link to a file stays as it is.
func resolved(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		name = full
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
		return filepath.Join(folder, filepath.Base(name))
	}
	return name
}

func reportIdle(holder *dsl.Graph, uses []ruleUse, to *report.Report) {
	words := map[string]bool{}
	for _, use := range uses {
		if use.partial {
			return
		}
		maps.Copy(words, use.words)
	}
	speller := diag.NewSpeller(slices.Collect(maps.Keys(words)))
	for _, rule := range holder.Rules {
		for _, selector := range rule.Selectors() {
			for _, name := range selector.Mentions() {
				at := holder.Source.Locate(name.Span)
				silences := func(ignore dsl.Ignore) bool {
					return ignore.Code.Text == idleRule && ignore.Line <= at.Line && at.Line <= max(ignore.Line, ignore.EndLine)
				}
				if words[name.Text] || slices.ContainsFunc(holder.Ignores, silences) {
					continue
				}
				d := diag.Diagnostic{
					Location: at, Severity: diag.Warning, Code: idleRule,
					Message: fmt.Sprintf("no node or tool that this rule holds for has the name or tag `%s`", name.Text),
					Help:    fmt.Sprintf("add `tags: [%s]` to the nodes that are meant, or take it out of the rule", name.Text),
				}
				if meant, ok := speller.Suggest(name.Text); ok {
					d.Help = "did you mean `" + meant + "`?"
					d.Fix = &diag.Fix{Location: at, Title: "change to `" + meant + "`", Text: strings.Replace(holder.Source.TextAt(name.Span), name.Text, meant, 1)}
				}
				to.Add(d, holder.Source)
			}
		}
	}
}

// reportUnguarded reports a rules file that lies above the root of a graph below it. That
// happens where there is no Git repository, and the current folder is elsewhere.
func reportUnguarded(rulesFile string, all, guarded []ruleUse, to *report.Report) {
	folder, isGuarded := filepath.Dir(resolved(rulesFile)), map[string]bool{}
	for _, use := range guarded {
		isGuarded[use.main] = true
	}
	for _, use := range all {
		if isGuarded[use.main] || isRulesFile(use.main) || use.partial {
			continue
		}
		if way, err := filepath.Rel(folder, resolved(use.main)); err == nil && filepath.IsLocal(way) {
			to.Add(diag.Diagnostic{
				Location: diag.Location{File: rulesFile, Line: 1, Column: 1, EndLine: 1, EndColumn: 1}, Severity: diag.Error, Code: "bad-file",
				Message: fmt.Sprintf("these rules were not proved of `%s`, since they lie above its root", use.main),
				Help:    fmt.Sprintf("add `--root %s`", filepath.Dir(rulesFile)),
			}, nil)
			return
		}
	}
}
