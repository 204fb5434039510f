package plan

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
)

// DeriveLevels works out what Levels must be, from Start and Nodes. It fails
// if an edge names no node, or no path leads to a node.
func (g *Graph) DeriveLevels() ([]Level, error) {
	levels, _, err := g.deriveLevels()
	return levels, err
}

// DeriveFinallyLevels is [Graph.DeriveLevels] for the levels of [Finally].
func (g *Graph) DeriveFinallyLevels() ([]Level, error) {
	_, levels, err := g.deriveLevels()
	return levels, err
}

func (g *Graph) deriveLevels() (ofStart, ofFinally []Level, err error) {
	rest, err := g.topology(&g.Start)
	if err != nil {
		return nil, nil, err
	}
	var closing *flow.Graph
	if g.Finally != nil {
		if closing, err = g.topology(&g.Finally.Edge); err != nil {
			return nil, nil, err
		}
		ofFinally = g.levels(closing)
	}
	for id := range g.Nodes {
		switch inFinally := closing != nil && closing.Reached(id); {
		case inFinally && rest.Reached(id):
			return nil, nil, fmt.Errorf("both `start` and `finally` lead to node %q", g.Nodes[id].Name)
		case !inFinally && !rest.Reached(id):
			return nil, nil, fmt.Errorf("no path leads to node %q", g.Nodes[id].Name)
		}
	}
	return g.levels(rest), ofFinally, nil
}

// InFinally returns the names of the nodes that belong to `finally`, or nil.
func (g *Graph) InFinally() map[string]bool {
	if g.Finally == nil {
		return nil
	}
	names := map[string]bool{}
	for _, level := range g.Finally.Levels {
		for _, member := range level.Members {
			if member.Node != "" {
				names[member.Node] = true
			}
		}
	}
	return names
}

func (g *Graph) topology(entry *Edge) (*flow.Graph, error) {
	choices, err := g.choices(entry)
	if err != nil {
		return nil, err
	}
	return flow.New(len(g.Nodes), choices)
}

func (g *Graph) levels(topology *flow.Graph) []Level {
	levels := make([]Level, len(topology.Levels))
	for i, level := range topology.Levels {
		for _, head := range level.Heads {
			levels[i].Heads = append(levels[i].Heads, g.Nodes[head].Name)
		}
		levels[i].Members = make([]Member, len(level.Members))
		for j, from := range level.Members {
			member := &levels[i].Members[j]
			member.Loop = from.Loop
			if from.Node != flow.None {
				member.Node = g.Nodes[from.Node].Name
			}
			if len(from.WaitsFor) > 0 {
				member.WaitsFor = from.WaitsFor
			}
		}
	}
	return levels
}

func (g *Graph) choices(entry *Edge) ([]flow.Choice, error) {
	ids := make(map[string]int, len(g.Nodes))
	for id := range g.Nodes {
		ids[g.Nodes[id].Name] = id
	}
	choices := make([]flow.Choice, 0, len(g.Nodes)+1)
	add := func(from int, edges ...*Edge) error {
		// Levels depend on where edges lead, not on which are taken together.
		choice := flow.Choice{From: from}
		for _, edge := range edges {
			if edge == nil {
				continue
			}
			for _, route := range edge.Routes {
				for _, name := range route.To {
					if id, ok := ids[name]; ok {
						choice.To = append(choice.To, id)
					} else if !reserved(name) {
						return fmt.Errorf("an edge leads to %q, which is no node", name)
					}
				}
			}
		}
		slices.Sort(choice.To)
		choice.To = slices.Compact(choice.To)
		choices = append(choices, choice)
		return nil
	}
	for id := range g.Nodes {
		if err := add(id, g.Nodes[id].Next, g.Nodes[id].Fallback); err != nil {
			return nil, err
		}
	}
	err := add(len(g.Nodes), entry)
	return choices, err
}

func reserved(name string) bool { return name == ToEnd || name == ToFail || name == ToDeadLetter }

// HasFinally reports whether the graph or a subgraph has a `finally`, so that stopping a run may make calls.
func (p *Plan) HasFinally() bool {
	return slices.ContainsFunc(p.Graphs, func(g *Graph) bool { return g.Finally != nil })
}
