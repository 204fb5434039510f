// Package runreport writes stored runs for a person to read.
package runreport

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/event"
)

// longestList keeps a section readable. The JSON has everything.
const longestList = 20

type page struct {
	bytes.Buffer
	terminal.Painter
}

// row is a line of a table. Its style is that of its first cell.
type row struct {
	style terminal.Style
	cells []string
}

func plain(cells ...string) row { return row{cells: cells} }

func (p *page) heading(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	fmt.Fprintln(p, p.Paint(terminal.Bold, terminal.Clean(fmt.Sprintf(format, args...))))
}

// section prints nothing for no rows, and at most longestList.
func (p *page) section(heading string, rows []row) {
	if len(rows) == 0 {
		return
	}
	p.heading("%s", heading)
	p.table("  ", rows[:min(len(rows), longestList)])
	if more := len(rows) - longestList; more > 0 {
		fmt.Fprintf(p, "  and %d more\n", more)
	}
}

func (p *page) table(indent string, rows []row) {
	var widths []int
	for _, r := range rows {
		for i, cell := range r.cells {
			if r.cells[i] = terminal.Clean(cell); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], runewidth.StringWidth(r.cells[i]))
		}
	}
	for _, r := range rows {
		line := indent
		for i, cell := range r.cells {
			if widths[i] == 0 {
				continue
			}
			gap := strings.Repeat(" ", widths[i]-runewidth.StringWidth(cell)+2)
			if i == 0 && r.style != "" {
				cell = p.Paint(r.style, cell)
			}
			line += cell + gap
		}
		fmt.Fprintln(p, strings.TrimRight(line, " "))
	}
}

func statusStyle(status event.Status) terminal.Style {
	switch status {
	case event.Completed:
		return terminal.Green
	case event.Failed, event.Killed:
		return terminal.Red
	case event.Running:
		return terminal.Blue
	}
	return terminal.Yellow
}

func moment(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

func span(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return fmt.Sprint(d.Milliseconds(), "ms")
}

func brief(text string) string {
	const widest = 140
	if len(text) > 4*widest {
		text = text[:4*widest]
	}
	return runewidth.Truncate(text, widest, "…")
}

// cause leaves out the one code that says nothing.
func cause(code event.Code, message string) string {
	if code == event.ActionFailed {
		return message
	}
	return fmt.Sprintf("%s: %s", code, message)
}

func indexed(name string, index *int) string {
	if index == nil {
		return name
	}
	return fmt.Sprintf("%s[%d]", name, *index)
}
