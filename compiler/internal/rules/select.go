package rules

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
)

// Select gives the actors that one of a rule's selectors picks. `for` picks only in
// the graphs that the rule holds for, and the others in the whole compilation.
//
// An actor of which a condition cannot be decided is guarded, and is not to be read.
// It does not count as coming before or after.
func (c *Compilation) Select(rule *Rule, selector *dsl.Selector) Selection {
	s := Selection{has: make([]bool, len(c.actors))}
	var picks func(a *Actor) bool
	if selector.Condition == nil {
		listed, quoted := map[string]bool{}, []string(nil)
		for _, name := range selector.Names {
			listed[name.Text], quoted = true, append(quoted, quote(name.Text))
		}
		isListed := func(name dsl.Name) bool { return listed[name.Text] }
		s.Text = strings.Join(quoted, " or ")
		picks = func(a *Actor) bool {
			return isListed(a.Name) || slices.ContainsFunc(a.allTags(), isListed) || a.server != nil && isListed(a.server.Name)
		}
	} else {
		test, least := newNodeTest(selector.Condition.Parsed), decidedYes
		if selector == rule.For || selector == rule.NeverReads {
			least = undecided
		}
		s.Text = "a node with " + quote(selector.Condition.Text)
		picks = func(a *Actor) bool { return test.decide(a.fields()) >= least }
	}
	governed := c.withSubgraphs(rule.Graphs)
	for _, a := range c.actors {
		acts := a.Tool == nil || len(a.Users) > 0
		if acts && (selector != rule.For || governed[a.Graph.Index]) && picks(a) {
			s.Actors, s.has[a.ID] = append(s.Actors, a), true
		}
	}
	return s
}

// withSubgraphs marks, by index, some graphs and all that they run.
func (c *Compilation) withSubgraphs(indexes []int) []bool {
	marked := make([]bool, len(c.Graphs))
	for _, i := range indexes {
		marked[i] = true
	}
	for i, g := range c.Graphs {
		marked[i] = marked[i] || slices.ContainsFunc(g.Callers, func(caller *Actor) bool { return marked[caller.Graph.Index] })
	}
	return marked
}
