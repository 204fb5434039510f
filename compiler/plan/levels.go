package plan

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
)

// DeriveLevels works out what Levels must be, from Start and Nodes. It fails
// if an edge names no node, or no path leads to a node.
func (g *Graph) DeriveLevels() ([]Level, error) {
	choices, err := g.choices()
	if err != nil {
		return nil, err
	}
	topology, err := flow.New(len(g.Nodes), choices)
	if err != nil {
		return nil, err
	}
	for id := range g.Nodes {
		if !topology.Reached(id) {
			return nil, fmt.Errorf("no path leads to node %q", g.Nodes[id].Name)
		}
	}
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
	return levels, nil
}

func (g *Graph) choices() ([]flow.Choice, error) {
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
	err := add(len(g.Nodes), &g.Start)
	return choices, err
}

func reserved(name string) bool { return name == ToEnd || name == ToFail || name == ToDeadLetter }
