package compiler

import (
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/compiler/internal/rules"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// Rule is a rule in force, in a form that can be compared with another compilation's.
type Rule struct {
	Name string
	// Demands has what must hold of the nodes that `for` selects, as sorted texts of the form
	// "KEY: PART". A condition has a part for each side of an `and`, and `never_reads` one for
	// each name. Layout does not change them. They are for comparing, not for showing.
	Demands []string
	// Text has the demands as they are written, one to a line.
	Text string
	// These have the sorted names of the nodes and tools that each selector selects.
	// One of a subgraph is named GRAPH/NAME, by that graph's `name`.
	For, After, Then, NeverReads []string

	findings func() []rules.Finding
}

// Broken says why the rule cannot be proved of the first node that breaks it, with the
// steps of a path that shows it. It gives "" if the rule holds. The first call does the proofs.
func (r Rule) Broken() (why string, path []string) {
	if r.findings == nil || len(r.findings()) == 0 {
		return "", nil
	}
	first := r.findings()[0]
	for _, step := range first.Path {
		path = append(path, step.Words)
	}
	return first.Why, path
}

// Rules returns the rules that hold for the graph and its subgraphs, whether or not they
// are broken. It is empty if the graph has other errors.
func (r *Result) Rules() (list []Rule) {
	compilation := r.compilation()
	if compilation == nil {
		return nil
	}
	inForce := r.rulesInForce()
	findings := sync.OnceValue(func() [][]rules.Finding { return compilation.Findings(inForce) })
	for i, rule := range inForce {
		selected := func(selector *dsl.Selector) (names []string) {
			if selector == nil {
				return nil
			}
			for _, a := range compilation.Select(rule, selector).Actors {
				name := a.Name.Text
				if a.Graph.Index > 0 {
					name = a.Graph.Plan.Name + "/" + name
				}
				names = append(names, name)
			}
			slices.Sort(names)
			return slices.Compact(names)
		}
		list = append(list, Rule{
			Name: rule.Name.Text, Demands: demandsOf(rule.Rule), Text: textOf(rule.Rule), findings: func() []rules.Finding { return findings()[i] },
			For: selected(rule.For), After: selected(rule.After), Then: selected(rule.Then), NeverReads: selected(rule.NeverReads),
		})
	}
	return list
}

func demandsOf(rule *dsl.Rule) (demands []string) {
	for key, condition := range map[string]*dsl.Expr{"require": rule.Require, "only_if": rule.OnlyIf} {
		if condition == nil {
			continue
		}
		for _, part := range rules.Conjuncts(condition.Parsed) {
			demands = append(demands, key+": "+part.Canonical())
		}
	}
	for _, selector := range rule.Selectors()[1:] {
		parts := slices.Sorted(slices.Values(texts(selector.Names)))
		switch {
		case selector.Condition != nil:
			parts = []string{selector.Condition.Parsed.Canonical()}
		case selector != rule.NeverReads: // any one of them will do
			parts = []string{strings.Join(parts, ", ")}
		}
		for _, part := range parts {
			demands = append(demands, selector.Key.Text+": "+part)
		}
	}
	slices.Sort(demands)
	return slices.Compact(demands)
}

func textOf(rule *dsl.Rule) string {
	var lines []string
	add := func(key string, condition *dsl.Expr) {
		if condition != nil {
			lines = append(lines, key+": "+strings.Join(strings.Fields(condition.Text), " "))
		}
	}
	add("require", rule.Require)
	add("only_if", rule.OnlyIf)
	for _, selector := range rule.Selectors()[1:] {
		if add(selector.Key.Text, selector.Condition); selector.Condition == nil {
			lines = append(lines, selector.Key.Text+": ["+strings.Join(texts(selector.Names), ", ")+"]")
		}
	}
	return strings.Join(lines, "\n")
}

// Trees returns the syntax trees of the graph and its subgraphs, and those of the rules files that hold for them.
func (r *Result) Trees() (graphs, rulesFiles []*dsl.Graph) {
	for _, f := range r.files {
		graphs = append(graphs, f.tree)
		for _, tree := range f.rulesFiles {
			if !slices.Contains(rulesFiles, tree) {
				rulesFiles = append(rulesFiles, tree)
			}
		}
	}
	return graphs, rulesFiles
}

// rulesInForce lists each rule once, with the graphs that have it or lie under its file.
func (r *Result) rulesInForce() (list []*rules.Rule) {
	known := map[*dsl.Rule]*rules.Rule{}
	for i, f := range r.files {
		for _, tree := range append([]*dsl.Graph{f.tree}, f.rulesFiles...) {
			for _, rule := range tree.Rules {
				if known[rule] == nil {
					known[rule] = &rules.Rule{Rule: rule, Source: tree.Source}
					list = append(list, known[rule])
				}
				known[rule].Graphs = append(known[rule].Graphs, i)
			}
		}
	}
	return list
}

// compilation is nil if there are no rules, or if there is an error that is not a broken rule.
func (r *Result) compilation() *rules.Compilation {
	if len(r.rulesInForce()) == 0 || slices.ContainsFunc(r.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Error && d.Code != "rule" }) {
		return nil
	}
	p, err := r.lowered()
	if err != nil {
		return nil // there is then no plan either
	}
	sources := make([]rules.Source, len(r.files))
	for i, f := range r.files {
		sources[i] = rules.Source{Tree: f.inUse, Facts: f.facts()}
	}
	return rules.New(p, sources)
}

func (r *Result) proveRules() []diag.Diagnostic {
	if compilation := r.compilation(); compilation != nil {
		return compilation.Prove(r.rulesInForce())
	}
	return nil
}
