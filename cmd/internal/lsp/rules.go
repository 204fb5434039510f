package lsp

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

func isRulesFile(path string) bool { return filepath.Base(path) == dsl.RulesFileName }

func (d *document) isRulesFile() bool { return isRulesFile(d.path) }

// isInRule reports whether a path leads to a key of a rule, or below it.
func isInRule(path []string) bool { return len(path) > 2 && path[0] == "rules" }

// shapesOf knows that a rules file differs from a graph only at its top.
func (d *document) shapesOf(at *spot) shapes {
	if at.parent == nil && d.isRulesFile() {
		return shapes{language().Defs["rulesFile"]}
	}
	return shapesAt(at.path())
}

// ruledGraphs lists the graphs whose names a rule here may use: the document's own
// with its subgraphs, or for a rules file the open ones that it holds for.
func (d *document) ruledGraphs(at *probe) (graphs []*dsl.Graph) {
	if !d.isRulesFile() {
		graphs, _ = d.workspace.compile(d.path, at.text).Trees()
		return graphs
	}
	for _, uri := range slices.Sorted(maps.Keys(d.workspace.documents)) {
		open := d.workspace.documents[uri]
		if way, err := filepath.Rel(filepath.Dir(d.path), open.path); err == nil && filepath.IsLocal(way) {
			trees, _ := open.compiled().Trees()
			graphs = append(graphs, trees...)
		}
	}
	return graphs
}

// ruleScope has the names for the condition under a key of a rule.
func (d *document) ruleScope(at *probe, key string) scope {
	if key != "only_if" {
		return scope{"node": dsl.RuleNodeType()}
	}
	inputs, state := scope{}, scope{}
	for _, g := range slices.Backward(d.ruledGraphs(at)) {
		for _, in := range g.Inputs {
			inputs[in.Name.Text] = expression.TypeOf(in.Schema.JSON)
		}
		for _, key := range g.State {
			state[key.Name.Text] = expression.TypeOf(key.Schema.JSON)
		}
	}
	return scope{"inputs": expression.ObjectOf(inputs), "state": expression.ObjectOf(state)}
}

func ruleNodeDescriptions(f fragment) map[string]string {
	descriptions := map[string]string{}
	for name, field := range language().Defs["ruleNode"].Properties {
		if strings.HasSuffix(f.code, "node.") {
			descriptions[name] = field.Description
		}
	}
	return descriptions
}

// offerRuleWords completes an item of a selector or of `tags`, and reports whether the cursor is at one.
func (d *document) offerRuleWords(m *menu, at *probe) bool {
	path := at.path()
	if at.isKey { // a word on a line of its own
		path = path[:len(path)-1]
	}
	if !slices.Contains(shapesAt(path), language().Defs["tag"]) {
		return false
	}
	add := func(kind completionKind, name dsl.Name, description string, tags []dsl.Name) {
		if isInRule(path) {
			m.offer(kind, name.Text, "", description, "")
		}
		for _, tag := range tags {
			if tag.Text != marker {
				m.offer(kindKeyword, tag.Text, "", "tag", "")
			}
		}
	}
	graphs := d.ruledGraphs(at)
	for _, g := range graphs {
		for _, node := range g.Nodes {
			add(kindModule, node.Name, node.Description, node.Tags)
		}
		for _, tool := range g.Tools {
			add(kindFunction, tool.Name, tool.Description, tool.Tags)
		}
	}
	if isInRule(path) {
		return true
	}
	// What the rules ask for, and no node is named, is a tag too.
	_, rulesFiles := d.workspace.compile(d.path, at.text).Trees()
	for _, holder := range append(rulesFiles, graphs[0]) {
		for _, name := range selectedNames(holder) {
			if !slices.ContainsFunc(graphs[0].Nodes, func(n *dsl.Node) bool { return n.Name.Text == name.Text }) {
				m.offer(kindKeyword, name.Text, "", "in a rule", "")
			}
		}
	}
	return true
}

func selectedNames(holder *dsl.Graph) (names []dsl.Name) {
	for _, rule := range holder.Rules {
		for _, selector := range rule.Selectors() {
			names = append(names, selector.Mentions()...)
		}
	}
	return names
}

// rules adds the graph's own nodes and tools where its rules list them.
func (x *index) rules(g *dsl.Graph) {
	if len(g.Rules) == 0 {
		return
	}
	declared := map[symbol]bool{}
	for _, m := range x.mentions {
		declared[m.symbol] = declared[m.symbol] || m.role == declares
	}
	for _, rule := range g.Rules {
		x.expression(rule.OnlyIf)
		for _, selector := range rule.Selectors() {
			for _, name := range selector.Names {
				if declared[symbol{aNode, name.Text}] {
					x.add(aNode, names, name)
				} else if declared[symbol{aTool, name.Text}] {
					x.add(aTool, names, name)
				}
			}
		}
	}
}

// ruled refuses a name that a rule uses where a rename does not reach: the rule would then guard less.
func (d *document) ruled(s symbol) error {
	graphs, rulesFiles := d.compiled().Trees()
	for _, holder := range append(rulesFiles, graphs[0]) {
		for _, rule := range holder.Rules {
			isOwn := holder == graphs[0]
			var uses bool
			if s.kind == aStateKey {
				uses = !isOwn && rule.OnlyIf != nil && slices.ContainsFunc(rule.OnlyIf.Parsed.Reads(), func(read expression.Read) bool {
					return read.Name == "state" && read.Field == s.name
				})
			} else {
				uses = slices.ContainsFunc(rule.Selectors(), func(selector *dsl.Selector) bool {
					return (!isOwn || selector.Condition != nil) && slices.ContainsFunc(selector.Mentions(), func(name dsl.Name) bool { return name.Text == s.name })
				})
			}
			if at := holder.Source.Locate(rule.Name.Span); uses {
				return fmt.Errorf("the rule on line %d of %s uses `%s`: change it there first", at.Line, at.File, s.name)
			}
		}
	}
	return nil
}
