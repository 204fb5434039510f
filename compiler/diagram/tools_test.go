package diagram

import (
	"slices"
	"testing"
)

func TestARunIsPlacedInsideAToolsSubgraph(t *testing.T) {
	p := compile(t, "testdata/agent.graph.yaml")
	reached := func(steps map[string]Step) (ids []string) {
		for _, n := range pictureOf(t, p, &Overlay{Steps: steps}).nodes {
			if !n.faded && n.kind != startNode {
				ids = append(ids, n.id)
			}
		}
		return ids
	}
	steps := map[string]Step{"desk": {State: Running, First: true}}
	if got := reached(steps); !slices.Equal(got, []string{"desk"}) {
		t.Errorf("before any call: %q", got)
	}
	steps["desk/research/search"] = Step{State: FellBack, First: true, Fallback: [][]string{{"cache"}}}
	steps["desk/research/cache"] = Step{State: Running}
	if got := reached(steps); !slices.Equal(got, []string{"desk", "desk/research", "desk/research/search", "desk/research/cache"}) {
		t.Errorf("during a call: %q", got)
	}
}
