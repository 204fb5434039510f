package rules

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
)

// pick gives the actors that a selector selects.
func (c *Compilation) pick(selector *dsl.Selector) Selection {
	s := Selection{has: make([]bool, len(c.actors))}
	var names []string
	for _, name := range selector.Names {
		names = append(names, name.Text)
	}
	s.Text = "`" + strings.Join(names, "` or `") + "`"
	listed := func(name dsl.Name) bool { return slices.Contains(names, name.Text) }
	for _, a := range c.actors {
		if selector.Condition != nil && selector.Key.Text == "for" || listed(a.Name) || slices.ContainsFunc(a.tags, listed) {
			s.Actors, s.has[a.ID] = append(s.Actors, a), true
		}
	}
	return s
}
