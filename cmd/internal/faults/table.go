package faults

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

// A markup writes the parts of a table that differ between formats.
type markup struct {
	name   func(string) string // for text from the graph
	strong func(string) string
}

func markdown() markup {
	return markup{name: CodeSpan, strong: func(text string) string { return "**" + text + "**" }}
}

// A section is a table under a heading. Its first row names the columns.
type section struct {
	heading string
	rows    [][]string
}

// Text gives the analysis as aligned columns.
func (a *Analysis) Text(paint terminal.Painter) []byte {
	m := markup{name: terminal.Clean, strong: func(text string) string { return text }}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s: %s\n", paint.Paint(terminal.Bold, m.name(a.Graph)), a.headline())
	for _, s := range a.sections(m) {
		fmt.Fprintf(&out, "\n%s\n", paint.Paint(terminal.Bold, s.heading))
		widths := make([]int, len(s.rows[0]))
		for _, row := range s.rows {
			for i, cell := range row {
				widths[i] = max(widths[i], runewidth.StringWidth(cell))
			}
		}
		for n, row := range s.rows {
			line := ""
			for i, cell := range row {
				line += "  " + runewidth.FillRight(cell, widths[i])
			}
			if line = strings.TrimRight(line, " "); n == 0 {
				line = paint.Paint(terminal.Faint, line)
			}
			fmt.Fprintln(&out, line)
		}
	}
	if notes := a.notes(); len(notes) > 0 {
		fmt.Fprintf(&out, "\n%s\n", strings.Join(notes, "\n"))
	}
	return out.Bytes()
}

// Markdown gives the analysis as tables for a pull request.
func (a *Analysis) Markdown() []byte {
	m := markdown()
	var out bytes.Buffer
	fmt.Fprintf(&out, "### When a node of %s fails\n\n%s\n", m.name(a.Graph), a.headline())
	for _, s := range a.sections(m) {
		fmt.Fprintf(&out, "\n#### %s\n\n", s.heading)
		for n, row := range s.rows {
			for _, cell := range row {
				fmt.Fprintf(&out, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
			}
			fmt.Fprintln(&out, "|")
			if n == 0 {
				fmt.Fprintln(&out, strings.Repeat("|---", len(row))+"|")
			}
		}
	}
	if notes := a.notes(); len(notes) > 0 {
		fmt.Fprintf(&out, "\n- %s\n", strings.Join(notes, "\n- "))
	}
	return out.Bytes()
}

// CodeSpan fences text with more backticks than it holds.
func CodeSpan(text string) string {
	text = terminal.Clean(text)
	fence := strings.Repeat("`", strings.Count(text, "`")+1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// singlePoints counts the single points of failure, which stand first.
func (a *Analysis) singlePoints() int {
	if i := slices.IndexFunc(a.Faults, func(f Fault) bool { return !f.SinglePoint }); i >= 0 {
		return i
	}
	return len(a.Faults)
}

func (a *Analysis) headline() string {
	canFail := terminal.Count(len(a.Faults), "node") + " can fail"
	switch n := a.singlePoints(); {
	case len(a.Faults) == 0:
		return "No node has an action or a check that can fail."
	case n == 0:
		return canFail + ", with no single point of failure."
	default:
		return fmt.Sprintf("%s, with %s of failure.", canFail, terminal.Count(n, "single point"))
	}
}

func (a *Analysis) sections(m markup) []section {
	var sections []section
	add := func(heading string, faults []Fault) {
		if len(faults) == 0 {
			return
		}
		rows := [][]string{{"Node", "Attempts", "Worst case", "Falls back to", "If all fail, the run is"}}
		for _, f := range faults {
			rows = append(rows, []string{f.nodeCell(m), f.attemptsCell(), f.timeCell(), f.chainCell(m), f.endsCell(m)})
		}
		sections = append(sections, section{heading, rows})
	}
	n := a.singlePoints()
	add("Single points of failure", a.Faults[:n])
	if n == 0 {
		add("Nodes", a.Faults)
	} else {
		add("Other nodes", a.Faults[n:])
	}
	return sections
}

func (f *Fault) nodeCell(m markup) string {
	if f.Tier == event.Core {
		return m.name(f.Node) + " (core)"
	}
	return m.name(f.Node)
}

func (f *Fault) attemptsCell() string {
	cell := fmt.Sprint(f.Attempts)
	if f.Timeout.bounded() {
		cell += " × " + f.Timeout.String()
	}
	if len(f.Models) > 1 {
		cell += " per model"
	}
	return cell
}

func (f *Fault) timeCell() string {
	cell := f.WorstCase.String()
	if len(f.Per) > 0 && f.WorstCase.bounded() {
		cell += " per " + strings.Join(f.Per, " and ")
	}
	if f.ChainWorstCase > f.WorstCase {
		cell += fmt.Sprintf(" (%s with fallbacks)", f.ChainWorstCase)
	}
	return cell
}

func (f *Fault) chainCell(m markup) string {
	var links []string
	for _, model := range f.Models[min(len(f.Models), 1):] {
		links = append(links, "model "+m.name(model))
	}
	for _, link := range f.Chain {
		var routes []string
		for _, targets := range link.Routes {
			names := make([]string, len(targets))
			for i, target := range targets {
				names[i] = m.name(target)
			}
			routes = append(routes, strings.Join(names, " + "))
		}
		cell := strings.Join(routes, " or ")
		if strings.HasPrefix(f.Node, link.Routes[0][0]+"/") && len(link.Routes) == 1 {
			cell = "(" + cell + " fails)"
		}
		links = append(links, cell)
	}
	if len(links) == 0 {
		return "nothing"
	}
	return strings.Join(links, " → ")
}

func (f *Fault) endsCell(m markup) string {
	words := make([]string, len(f.Ends))
	for i, status := range f.Ends {
		if words[i] = string(status); status == event.Failed {
			words[i] = m.strong(words[i])
		}
	}
	cell := strings.Join(words, " or ")
	switch {
	case f.Action == plan.Fail:
		cell += ", on purpose"
	case f.leavesCoreGap():
		cell += ", with a core gap"
	}
	return cell
}

func (f *Fault) leavesCoreGap() bool {
	return f.Tier == event.Core && slices.Contains(f.Ends, event.Degraded)
}

func (a *Analysis) notes() []string {
	var notes []string
	some := func(holds func(Fault) bool) bool { return slices.ContainsFunc(a.Faults, holds) }
	if some(func(f Fault) bool { return f.Attempts > 1 }) {
		notes = append(notes, "The worst case has every attempt take its whole timeout, with back-off in between.")
	}
	if some(func(f Fault) bool { return f.RetryAfterWorstCase > f.WorstCase }) {
		notes = append(notes, "A server's `Retry-After` can stretch each pause to the node's `max_delay`.")
	}
	if some(func(f Fault) bool { return f.leavesCoreGap() }) {
		notes = append(notes, "After a core gap, the graph's own condition on `state.dead_letters` may still hold or fail the run.")
	}
	if a.Truncated {
		notes = append(notes, fmt.Sprintf("Only the first %d nodes inside subgraphs are listed.", maxInlined))
	}
	return notes
}
