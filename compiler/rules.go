package compiler

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/internal/rules"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// Rule is a rule in force, in a form that can be compared with another compilation's.
type Rule struct {
	Name string
	// Demands is what must hold of the nodes that `for` selects. Layout, and the order of
	// keys and names, do not change it. It is for comparing, not for showing.
	Demands string
	// These have the sorted names of the nodes and tools that each selector selects.
	// One of a subgraph is named GRAPH/NAME, by that graph's `name`.
	For, After, Then, NeverReads []string
}

// Rules returns the rules that hold for the graph and its subgraphs, whether or not they
// are broken. It is empty if the graph has other errors.
func (r *Result) Rules() (list []Rule) {
	compilation := r.compilation()
	if compilation == nil {
		return nil
	}
	for _, rule := range r.rulesInForce() {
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
			Name: rule.Name.Text, Demands: demandsOf(rule.Rule),
			For: selected(rule.For), After: selected(rule.After), Then: selected(rule.Then), NeverReads: selected(rule.NeverReads),
		})
	}
	return list
}

func demandsOf(rule *dsl.Rule) string {
	var demands []string
	if rule.Require != nil {
		demands = append(demands, "require: "+rule.Require.Parsed.Canonical())
	}
	if rule.OnlyIf != nil {
		demands = append(demands, "only_if: "+rule.OnlyIf.Parsed.Canonical())
	}
	for _, selector := range rule.Selectors()[1:] {
		text := "[" + strings.Join(slices.Sorted(slices.Values(texts(selector.Names))), ", ") + "]"
		if selector.Condition != nil {
			text = selector.Condition.Parsed.Canonical()
		}
		demands = append(demands, selector.Key.Text+": "+text)
	}
	return strings.Join(demands, "; ")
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
