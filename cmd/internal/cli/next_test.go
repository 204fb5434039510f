package cli

import (
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

func TestANodeIsFoundInsideASubgraphOrATool(t *testing.T) {
	child := plan.Action{Kind: plan.Subgraph, Graph: 1}
	nodes := planNodes{&plan.Plan{Graphs: []*plan.Graph{
		{
			Tools: []plan.Tool{{Name: "research", Action: child}},
			Nodes: []plan.Node{
				{Name: "part", Action: &child},
				{Name: "ask", Action: &plan.Action{Kind: plan.LLM, Args: map[string]any{"tools": []any{"research"}}}},
			},
		},
		{Nodes: []plan.Node{{Name: "once", NoRepair: true}, {Name: "again"}}},
	}}}
	for path, want := range map[string]bool{
		"part/once": true, "ask/research/once": true, "ask/research/again": false, "ask/research": false, "ask/once": false, "once": false,
	} {
		if got := nodes.barsRepair(event.Failure{Source: path}); got != want {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}
