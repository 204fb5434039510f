// Package faults prints what the compiler's analysis of faults finds.
package faults

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/faults"
	"github.com/graphc/graphc/compiler/plan"
)

// Report is an analysis that can be printed.
type Report struct {
	// File tells the graph from others in a report on several. It may be empty.
	File string `json:"file,omitempty"`
	*faults.Analysis
}

// Analyze gives the report on a plan.
func Analyze(p *plan.Plan) Report { return Report{Analysis: faults.Analyze(p)} }

func markdownTable(analysis *faults.Analysis) faults.Table {
	return analysis.Table(CodeSpan, func(text string) string { return "**" + text + "**" })
}

// Text gives the analysis as aligned columns.
func (r Report) Text(paint terminal.Painter) []byte {
	table := r.Table(terminal.Clean, func(text string) string { return text })
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s%s: %s\n", paint.Paint(terminal.Bold, terminal.Clean(r.Graph)), r.place(terminal.Clean), table.Headline)
	for _, s := range table.Sections {
		fmt.Fprintf(&out, "\n%s\n", paint.Paint(terminal.Bold, s.Heading))
		widths := make([]int, len(s.Rows[0]))
		for _, row := range s.Rows {
			for i, cell := range row {
				widths[i] = max(widths[i], runewidth.StringWidth(cell))
			}
		}
		for n, row := range s.Rows {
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
	if len(table.Notes) > 0 {
		fmt.Fprintf(&out, "\n%s\n", strings.Join(table.Notes, "\n"))
	}
	return out.Bytes()
}

// Markdown gives the analysis as tables for a pull request.
func (r Report) Markdown() []byte {
	table := markdownTable(r.Analysis)
	var out bytes.Buffer
	fmt.Fprintf(&out, "### When a node of %s fails%s\n\n%s\n", CodeSpan(r.Graph), r.place(CodeSpan), table.Headline)
	for _, s := range table.Sections {
		fmt.Fprintf(&out, "\n#### %s\n\n", s.Heading)
		for n, row := range s.Rows {
			for _, cell := range row {
				fmt.Fprintf(&out, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
			}
			fmt.Fprintln(&out, "|")
			if n == 0 {
				fmt.Fprintln(&out, strings.Repeat("|---", len(row))+"|")
			}
		}
	}
	if len(table.Notes) > 0 {
		fmt.Fprintf(&out, "\n- %s\n", strings.Join(table.Notes, "\n- "))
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

func (r Report) place(name func(string) string) string {
	if r.File == "" {
		return ""
	}
	return " (" + name(r.File) + ")"
}
