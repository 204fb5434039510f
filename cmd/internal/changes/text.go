package changes

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diff"
)

// Text gives the report for a terminal.
func (r *Report) Text(paint terminal.Painter) []byte {
	var out bytes.Buffer
	for _, g := range r.worthTelling() {
		fmt.Fprintf(&out, "%s: %s\n", paint.Paint(terminal.Bold, terminal.Clean(g.File)), g.headline(terminal.Clean))
		for _, problem := range g.problems(terminal.Clean) {
			fmt.Fprintf(&out, "  %s\n", problem)
		}
		for i, kind := range kinds {
			changes := g.changesOf(kind.Kind)
			if len(changes) > 0 {
				style := []terminal.Style{terminal.Red, terminal.Red, terminal.Yellow, terminal.Bold}[i]
				fmt.Fprintf(&out, "\n  %s\n", paint.Paint(style, kind.heading))
			}
			for _, c := range changes {
				writeChange(&out, c, paint)
			}
		}
		out.WriteByte('\n')
	}
	fmt.Fprintln(&out, r.summary())
	return out.Bytes()
}

func writeChange(out *bytes.Buffer, c diff.Change, paint terminal.Painter) {
	values, fits := inline(c, terminal.Clean)
	fmt.Fprintf(out, "    %s%s\n", terminal.Clean(c.Message), values)
	for i, step := range c.Path {
		fmt.Fprintf(out, "      %d. %s\n", i+1, terminal.Clean(step))
	}
	if fits {
		return
	}
	styles := map[byte]terminal.Style{'-': terminal.Red, '+': terminal.Green, ' ': terminal.Faint}
	for _, line := range lineDiff(c) {
		fmt.Fprintf(out, "      %s\n", paint.Paint(styles[line[0]], line))
	}
}

func (r *Report) worthTelling() (graphs []*Graph) {
	for _, g := range r.Graphs {
		if g.Status != Unchanged || g.MovedFrom != "" {
			graphs = append(graphs, g)
		}
	}
	return graphs
}

func (g *Graph) headline(quote func(string) string) string {
	var parts []string
	if g.MovedFrom != "" {
		parts = append(parts, "moved from "+quote(g.MovedFrom))
	}
	switch {
	case g.Status == Changed:
		for _, kind := range kinds {
			if n := len(g.changesOf(kind.Kind)); n == 1 {
				parts = append(parts, "1 "+kind.one)
			} else if n > 1 {
				parts = append(parts, fmt.Sprint(n, " ", kind.many))
			}
		}
	case g.Status == Added && g.after != nil:
		parts = append(parts, "added, with "+terminal.Count(len(g.after.Main().Nodes), "node"))
	default:
		parts = append(parts, g.Status.words())
	}
	return strings.Join(parts, ", ")
}

func (s Status) words() string { return strings.ReplaceAll(string(s), "_", " ") }

func (g *Graph) problems(quote func(string) string) (lines []string) {
	verb := " side does not compile: "
	if g.isUnreadable {
		verb = " side cannot be used: "
	}
	if g.OldError != "" {
		lines = append(lines, "The old"+verb+quote(g.OldError))
	}
	if g.NewError != "" {
		lines = append(lines, "The new"+verb+quote(g.NewError))
	}
	return lines
}

func (r *Report) summary() string {
	counts := map[Status]int{}
	for _, g := range r.Graphs {
		counts[g.Status]++
	}
	total := terminal.Count(len(r.Graphs), "graph") + ": "
	if counts[Unchanged] == len(r.Graphs) {
		return total + "no change in meaning"
	}
	var parts []string
	for _, status := range []Status{Changed, Added, Deleted, NotCompared, Unchanged} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status.words()))
		}
	}
	return total + strings.Join(parts, ", ")
}
