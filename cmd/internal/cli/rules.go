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

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

const (
	idleRule = "idle-rule"
	// rulesKind stands for `graphc.rules.yaml` among the kinds of file to find.
	rulesKind = "rules"
	// strayKind stands for names such as `team.rules.yaml`, which other tools use too.
	strayKind = "stray rules"
)

func isRulesFile(path string) bool { return filepath.Base(path) == dsl.RulesFileName }

// findWithRules lists graphs and rules files. A rules file that is named brings all that
// it holds for. The strays are the files in folders that only have a name like a rules file's.
func findWithRules(paths []string) (files, strays []string, errs []error) {
	var all []string
	for _, path := range paths {
		all = append(all, path)
		if _, err := os.Stat(path); isRulesFile(path) && err == nil {
			below, walkErrs := filesBelow(filepath.Dir(path), []string{"graph", rulesKind})
			all, errs = append(all, below...), append(errs, walkErrs...)
		}
	}
	found, findErrs := find(all, "graph", rulesKind, strayKind)
	for _, file := range found {
		isGiven := func(path string) bool { return filepath.Clean(path) == filepath.Clean(file) }
		if isNamed(filepath.Base(file), strayKind) && !slices.ContainsFunc(paths, isGiven) {
			strays = append(strays, file)
		} else {
			files = append(files, file)
		}
	}
	return files, strays, append(errs, findErrs...)
}

// reportStrays warns of each stray that really holds rules, unless a compilation has told of it.
func reportStrays(cmd *cobra.Command, strays []string, results []*compiler.Result, to *report.Report) {
	if len(strays) == 0 {
		return
	}
	told := map[string]bool{}
	for _, result := range results {
		for i := 0; result != nil && i < len(result.Diagnostics); i++ {
			if d := result.Diagnostics[i]; d.Code == "bad-file" {
				told[resolved(d.File)] = true
			}
		}
	}
	for _, file := range strays {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || told[resolved(file)] {
			continue
		}
		data, name, err := ReadFile(cmd, file)
		if err != nil {
			continue // it may be another tool's
		}
		if tree, _ := dsl.ParseRules(name, data); len(tree.Rules) > 0 {
			warnIdle(tree, diag.Diagnostic{
				Location: tree.Source.Locate(tree.Rules[0].Name.Span),
				Message:  fmt.Sprintf("the rules in `%s` are not read, since a rules file is named `%s`", filepath.Base(file), dsl.RulesFileName),
				Help:     "rename it, or move its rules into that file",
			}, to)
		}
	}
}

// A ruleUse is what is kept of a compilation to judge its rules.
type ruleUse struct {
	main      string        // the file that was compiled
	rulesFile *dsl.Graph    // its tree, if it is a rules file
	holders   []*dsl.Graph  // the graphs that have rules, and the rules files
	words     map[word]bool // what its nodes and tools can be selected by
	partial   bool          // a mistake may hide some of those
}

// A word is a text that a selector can ask for.
type word struct{ sort, text string }

// The sorts of word, as a message names them.
const (
	nameOrTag   = "has the name or tag"
	serviceName = "calls the service"
	graphNamed  = "stands in a graph named"
)

func ruleUseOf(result *compiler.Result) ruleUse {
	graphs, rulesFiles := result.Trees()
	use := ruleUse{main: result.Tree().Source.Name, holders: rulesFiles, words: map[word]bool{}}
	if isRulesFile(use.main) {
		use.rulesFile = result.Tree()
	}
	for _, g := range graphs {
		if len(g.Rules) > 0 && !isRulesFile(g.Source.Name) {
			use.holders = append(use.holders, &dsl.Graph{Source: g.Source, Rules: g.Rules, Ignores: g.Ignores})
		}
	}
	if len(use.holders) == 0 {
		return use
	}
	add := func(name dsl.Name, tags []dsl.Name, action *dsl.Action) {
		use.words[word{nameOrTag, name.Text}] = true
		for _, tag := range tags {
			use.words[word{nameOrTag, tag.Text}] = true
		}
		if action == nil || action.Kind.Text != "http" {
			return
		}
		if service, ok := action.Args.Field("service").JSON().(string); ok {
			use.words[word{serviceName, service}] = true
		}
	}
	for _, g := range graphs {
		use.words[word{graphNamed, g.Name.Text}] = true
		for _, node := range g.Nodes {
			add(node.Name, node.Tags, node.Action)
		}
		for _, tool := range g.Tools {
			add(tool.Name, tool.Tags, tool.Action)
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
	whole := map[string]*dsl.Graph{} // those rules files, by their resolved folders
	for _, use := range uses {
		if use.rulesFile != nil {
			whole[filepath.Dir(resolved(use.main))] = use.rulesFile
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
		if file := resolved(holder.Source.Name); !isRulesFile(file) || whole[filepath.Dir(file)] != nil {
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
	words := map[word]bool{}
	for _, use := range uses {
		if use.partial {
			return
		}
		maps.Copy(words, use.words)
	}
	texts := map[string][]string{}
	for w := range words {
		texts[w.sort] = append(texts[w.sort], w.text)
	}
	spellers := map[string]*diag.Speller{}
	check := func(sort string, names []dsl.Name) {
		for _, name := range names {
			if words[word{sort, name.Text}] {
				continue
			}
			d := diag.Diagnostic{
				Location: holder.Source.Locate(name.Span),
				Message:  fmt.Sprintf("no node or tool that this rule holds for %s `%s`", sort, name.Text),
				Help:     "mend the name, or take it out of the rule",
			}
			if sort == nameOrTag {
				d.Help = fmt.Sprintf("add `tags: [%s]` to the nodes that are meant, or take it out of the rule", name.Text)
			}
			if spellers[sort] == nil {
				spellers[sort] = diag.NewSpeller(texts[sort])
			}
			if meant, ok := spellers[sort].Suggest(name.Text); ok {
				d.Help = "did you mean `" + meant + "`?"
				d.Fix = &diag.Fix{Location: d.Location, Title: "change to `" + meant + "`", Text: strings.Replace(holder.Source.TextAt(name.Span), name.Text, meant, 1)}
			}
			warnIdle(holder, d, to)
		}
	}
	for _, rule := range holder.Rules {
		for _, selector := range rule.Selectors() {
			check(nameOrTag, selector.Mentions())
			check(serviceName, selector.Seeks("service"))
			check(graphNamed, selector.Seeks("graph"))
		}
	}
}

// warnIdle adds the warning, unless a comment silences it.
func warnIdle(holder *dsl.Graph, d diag.Diagnostic, to *report.Report) {
	silences := func(ignore dsl.Ignore) bool {
		return ignore.Code.Text == idleRule && ignore.Line <= d.Line && d.Line <= max(ignore.Line, ignore.EndLine)
	}
	if !slices.ContainsFunc(holder.Ignores, silences) {
		d.Severity, d.Code = diag.Warning, idleRule
		to.Add(d, holder.Source)
	}
}

// reportUnguarded reports a rules file with no graph below it, or one that lies above the root of such
// a graph. That happens where there is no Git repository, and the current folder is elsewhere.
func reportUnguarded(rules *dsl.Graph, all, guarded []ruleUse, to *report.Report) {
	rulesFile := rules.Source.Name
	folder, isGuarded, hasGraph := filepath.Dir(resolved(rulesFile)), map[string]bool{}, len(guarded) > 0
	for _, use := range guarded {
		isGuarded[use.main] = true
	}
	for _, use := range all {
		if isGuarded[use.main] || isRulesFile(use.main) {
			continue
		}
		if way, err := filepath.Rel(folder, resolved(use.main)); err != nil || !filepath.IsLocal(way) {
			continue
		}
		if hasGraph = true; !use.partial {
			to.Add(diag.Diagnostic{
				Location: diag.Location{File: rulesFile, Line: 1, Column: 1, EndLine: 1, EndColumn: 1}, Severity: diag.Error, Code: "bad-file",
				Message: fmt.Sprintf("these rules were not proved of `%s`, since they lie above its root", use.main),
				Help:    fmt.Sprintf("add `--root %s`", filepath.Dir(rulesFile)),
			}, nil)
			return
		}
	}
	if !hasGraph && len(rules.Rules) > 0 {
		warnIdle(rules, diag.Diagnostic{
			Location: rules.Source.Locate(rules.Rules[0].Name.Span),
			Message:  "these rules were proved of nothing, since no `*.graph.yaml` file is in or below their folder",
			Help:     "name each graph `NAME.graph.yaml`, or move this file to a folder above the graphs",
		}, to)
	}
}
