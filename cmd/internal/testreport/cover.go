package testreport

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/scenario"
)

// Cover lists, for each graph, the edges that no scenario of any file took.
func Cover(files []*File, paint terminal.Painter) string {
	var suites []*scenario.Suite
	results := map[string][]scenario.Result{}
	graphOf := func(s *scenario.Suite) string {
		if path, err := filepath.Abs(s.Graph); err == nil {
			return path
		}
		return s.Graph
	}
	for _, f := range files {
		if len(f.Results) == 0 {
			continue
		}
		graph := graphOf(f.Suite)
		if results[graph] == nil {
			suites = append(suites, f.Suite)
		}
		results[graph] = append(results[graph], f.Results...)
	}
	var out strings.Builder
	for _, s := range suites {
		edges := s.Cover(results[graphOf(s)])
		fallbacks, fallbackCount := untaken(edges, true)
		others, otherCount := untaken(edges, false)
		fmt.Fprintf(&out, "%s: %d of %d fallback edges and %d of %d other edges were taken\n", paint.Paint(terminal.Bold, terminal.Clean(s.Graph)),
			fallbackCount-len(fallbacks), fallbackCount, otherCount-len(others), otherCount)
		fmt.Fprintln(&out, columns(append(fallbacks, others...)))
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
