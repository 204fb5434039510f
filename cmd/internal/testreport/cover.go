package testreport

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime/scenario"
)

// Coverage says which edges the scenarios took. An edge counts once, and as
// taken whether its graph was tested by itself or as a subgraph.
type Coverage struct {
	tested []coveredGraph
	// untested has a row for each graph that no scenario enters.
	untested [][2]string
	taken    map[edgeKey]bool // it has every edge
	// Uncounted is how many graphs have errors, so that their edges are not known.
	Uncounted int
}

type coveredGraph struct {
	path  string
	edges []scenario.Edge
}

type edgeKey struct {
	file, from, to string
	fallback       bool
}

func keyOf(edge scenario.Edge) edgeKey {
	node := edge.From[strings.LastIndex(edge.From, "/")+1:]
	return edgeKey{absolute(edge.File), node, edge.To, edge.Fallback}
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

// Cover adds up the scenarios of all files. Of graphs, it names those that none of them enters.
func Cover(files []*File, project *compiler.Project, graphs []string) *Coverage {
	c := &Coverage{taken: map[edgeKey]bool{}}
	entered := map[string]bool{}
	for _, f := range files {
		if len(f.Results) == 0 {
			continue
		}
		edges := f.Suite.Cover(f.Results)
		c.count(edges)
		if graph := absolute(f.Suite.Graph); !entered[graph] {
			entered[graph], c.tested = true, append(c.tested, coveredGraph{f.Suite.Graph, edges})
		}
	}
	for key, taken := range c.taken {
		entered[key.file] = entered[key.file] || taken
	}
	for _, path := range graphs {
		if !entered[absolute(path)] {
			c.addUntested(project, path)
		}
	}
	return c
}

func (c *Coverage) count(edges []scenario.Edge) {
	for _, edge := range edges {
		key := keyOf(edge)
		c.taken[key] = c.taken[key] || edge.Taken
	}
}

func (c *Coverage) addUntested(project *compiler.Project, path string) {
	var edges []scenario.Edge
	result, err := project.CompileFile(path)
	if err == nil {
		edges, err = scenario.Edges(result)
	}
	c.count(edges)
	size := terminal.Count(len(edges), "edge")
	if err != nil {
		c.Uncounted++
		size = "not counted: `graphc validate` refuses it"
	}
	c.untested = append(c.untested, [2]string{terminal.Clean(path), size})
}

// Total gives how many edges were taken, and how many there are.
func (c *Coverage) Total() (taken, all int) {
	for _, isTaken := range c.taken {
		if isTaken {
			taken++
		}
	}
	return taken, len(c.taken)
}

// Text lists the edges that no scenario took for each graph, then the graphs
// with no scenario, and then the total if there is more than one graph.
func (c *Coverage) Text(paint terminal.Painter) string {
	var out strings.Builder
	for _, graph := range c.tested {
		edges := slices.Clone(graph.edges)
		for i := range edges {
			edges[i].Taken = c.taken[keyOf(edges[i])]
		}
		fallbacks, fallbackCount := untaken(edges, true)
		others, otherCount := untaken(edges, false)
		fmt.Fprintf(&out, "%s: %d of %d fallback edges and %d of %d other edges were taken\n", paint.Paint(terminal.Bold, terminal.Clean(graph.path)),
			fallbackCount-len(fallbacks), fallbackCount, otherCount-len(others), otherCount)
		fmt.Fprintln(&out, columns(append(fallbacks, others...)))
	}
	if len(c.untested) > 0 {
		fmt.Fprintln(&out, paint.Paint(terminal.Bold, "no scenario runs "+terminal.Count(len(c.untested), "graph")+":"))
		fmt.Fprintln(&out, columns(c.untested))
	}
	if taken, all := c.Total(); len(c.tested)+len(c.untested) > 1 && all > 0 {
		fmt.Fprintf(&out, "in all, %d of %d edges were taken (%d%%)\n", taken, all, 100*taken/all)
	}
	return out.String()
}

func untaken(edges []scenario.Edge, fallback bool) (rows [][2]string, all int) {
	label := "edge not taken"
	if fallback {
		label = "fallback not taken"
	}
	for _, edge := range edges {
		if edge.Fallback != fallback {
			continue
		}
		if all++; edge.Taken {
			continue
		}
		text := edge.From + " -> " + edge.To
		if edge.When != "" {
			text += " (when " + terminal.Clean(strings.Join(strings.Fields(edge.When), " ")) + ")"
		}
		rows = append(rows, [2]string{label, text})
	}
	return rows, all
}
