// Package faults prints what the compiler's analysis of faults finds.
package faults

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/faults"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

// Report is an analysis that can be printed.
type Report struct {
	// File tells the graph from others in a report on several. It may be empty.
	File string `json:"file,omitempty"`
	*faults.Analysis
}

// Analyze gives the report on a plan.
func Analyze(p *plan.Plan) Report { return Report{Analysis: faults.Analyze(p)} }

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
func (r Report) Text(paint terminal.Painter) []byte {
	m := markup{name: terminal.Clean, strong: func(text string) string { return text }}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s%s: %s\n", paint.Paint(terminal.Bold, m.name(r.Graph)), r.place(m), r.headline())
	for _, s := range r.sections(m) {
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
	if notes := r.notes(); len(notes) > 0 {
		fmt.Fprintf(&out, "\n%s\n", strings.Join(notes, "\n"))
	}
	return out.Bytes()
}

// Markdown gives the analysis as tables for a pull request.
func (r Report) Markdown() []byte {
	m := markdown()
	var out bytes.Buffer
	fmt.Fprintf(&out, "### When a node of %s fails%s\n\n%s\n", m.name(r.Graph), r.place(m), r.headline())
	for _, s := range r.sections(m) {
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
	if notes := r.notes(); len(notes) > 0 {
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
func (r Report) singlePoints() int {
	if i := slices.IndexFunc(r.Faults, func(f faults.Fault) bool { return !f.SinglePoint }); i >= 0 {
		return i
	}
	return len(r.Faults)
}

func (r Report) place(m markup) string {
	if r.File == "" {
		return ""
	}
	return " (" + m.name(r.File) + ")"
}

func (r Report) headline() string {
	canFail := terminal.Count(len(r.Faults), "node") + " can fail"
	switch n := r.singlePoints(); {
	case len(r.Faults) == 0:
		return "No node has an action or a check that can fail."
	case n == 0:
		return canFail + ", with no single point of failure."
	default:
		return fmt.Sprintf("%s, with %s of failure.", canFail, terminal.Count(n, "single point"))
	}
}

func (r Report) sections(m markup) []section {
	var sections []section
	add := func(heading string, listed []faults.Fault) {
		if len(listed) == 0 {
			return
		}
		rows := [][]string{{"Node", "Attempts", "Worst case", "Falls back to", "If all fail, the run is"}}
		for i := range listed {
			f := &listed[i]
			rows = append(rows, []string{nodeCell(f, m), attemptsCell(f), timeCell(f), chainCell(f, m), endsCell(f, m)})
		}
		sections = append(sections, section{heading, rows})
	}
	n := r.singlePoints()
	add("Single points of failure", r.Faults[:n])
	if n == 0 {
		add("Nodes", r.Faults)
	} else {
		add("Other nodes", r.Faults[n:])
	}
	return sections
}

func nodeCell(f *faults.Fault, m markup) string {
	var marks []string
	if f.Tier == string(event.Core) {
		marks = append(marks, "core")
	}
	if f.InFinally {
		marks = append(marks, "finally")
	}
	if f.Enough > 0 {
		marks = append(marks, fmt.Sprint("enough: ", f.Enough))
	}
	if f.Tool {
		marks = append(marks, "tool")
	}
	if f.Budget {
		marks = append(marks, "budget")
	}
	if marks == nil {
		return m.name(f.Node)
	}
	return m.name(f.Node) + " (" + strings.Join(marks, ", ") + ")"
}

func attemptsCell(f *faults.Fault) string {
	cell := fmt.Sprint(f.Attempts)
	if f.Timeout.Bounded() {
		cell += " × " + f.Timeout.String()
	}
	if len(f.Models) > 1 {
		cell += " per model"
	}
	return cell
}

func timeCell(f *faults.Fault) string {
	cell := f.WorstCase.String()
	if len(f.Per) > 0 && f.WorstCase.Bounded() {
		cell += " per " + strings.Join(f.Per, " and ")
	}
	if len(f.WaitsFor) > 0 && f.WorstCase.Bounded() {
		cell += " + queue"
	}
	if len(f.Approvals) > 0 && f.WorstCase.Bounded() {
		cell += " + approval"
	}
	if f.ChainWorstCase > f.WorstCase {
		cell += fmt.Sprintf(" (%s with fallbacks)", f.ChainWorstCase)
	}
	return cell
}

func chainCell(f *faults.Fault, m markup) string {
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
	if f.Tool {
		return "the model is told"
	}
	if len(links) == 0 {
		return "nothing"
	}
	return strings.Join(links, " → ")
}

func endsCell(f *faults.Fault, m markup) string {
	words := make([]string, len(f.Ends))
	for i, status := range f.Ends {
		words[i] = status
		if status == string(event.Failed) {
			words[i] = m.strong(status)
		}
	}
	cell := strings.Join(words, " or ")
	switch {
	case f.Action == plan.Fail:
		cell += ", on purpose"
	case f.CoreGap:
		cell += ", with a core gap"
	}
	return cell
}

func (r Report) notes() []string {
	var notes []string
	some := func(holds func(faults.Fault) bool) bool { return slices.ContainsFunc(r.Faults, holds) }
	if some(func(f faults.Fault) bool { return f.Attempts > 1 }) {
		notes = append(notes, "The worst case has every attempt take its whole timeout, with back-off in between.")
	}
	if some(func(f faults.Fault) bool { return f.RetryAfterWorstCase > f.WorstCase }) {
		notes = append(notes, "A server's `Retry-After` can stretch each pause to the node's `max_delay`.")
	}
	if some(func(f faults.Fault) bool { return len(f.WaitsFor) > 0 && f.WorstCase.Bounded() }) {
		notes = append(notes, "The queue is the wait for a `rate` or a `concurrency`, which no timeout bounds.")
	}
	if some(func(f faults.Fault) bool { return f.CoreGap }) {
		notes = append(notes, "After a core gap, the graph's own condition on `state.dead_letters` may still hold or fail the run.")
	}
	if some(func(f faults.Fault) bool { return f.InFinally }) {
		notes = append(notes, "No deadline holds in `finally`. A run that has failed or was stopped keeps that status, whatever fails there.")
	}
	if some(func(f faults.Fault) bool { return f.Enough > 0 }) {
		notes = append(notes, "A node with `enough` fails only when too few of its items succeed.")
	}
	if some(func(f faults.Fault) bool { return f.Tool }) {
		notes = append(notes, "A tool that fails does not fail its node: the model is told, and goes on.")
	}
	if some(func(f faults.Fault) bool { return len(f.Approvals) > 0 && f.WorstCase.Bounded() }) {
		notes = append(notes, "An approval is the wait for a person in a tool's call, which no deadline bounds.")
	}
	if some(func(f faults.Fault) bool { return f.Budget }) {
		notes = append(notes, "Once a budget is spent, every node marked with it fails at once, so such a node is no fallback for another.")
	}
	if r.Truncated {
		notes = append(notes, fmt.Sprintf("Only the first %d nodes inside subgraphs are listed.", faults.MaxSubgraphNodes))
	}
	return notes
}
