package report

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/dsl/diag"
)

// An excerpt shows at most excerptLength characters of a line. Of a longer
// one, it starts excerptLead characters before the mistake.
const (
	excerptLength = 120
	excerptLead   = 40
)

// WriteText prints each diagnostic with its source line, evidence and fix, and
// an empty line after it.
func (r *Report) WriteText(w io.Writer, paint terminal.Painter) error {
	out := &textWriter{Writer: bufio.NewWriter(w), Painter: paint, hidden: r.linesWithCredentials()}
	for _, d := range r.diagnostics {
		out.diagnostic(d, r.sources[d.File])
	}
	return out.Flush()
}

type fileLine struct {
	file string
	line int
}

// linesWithCredentials returns the lines that no excerpt may show.
func (r *Report) linesWithCredentials() map[fileLine]bool {
	lines := map[fileLine]bool{}
	for _, d := range r.diagnostics {
		if d.Code != "plain-secret" {
			continue
		}
		for line := d.Line; line <= max(d.Line, d.EndLine); line++ {
			lines[fileLine{filepath.Clean(d.File), line}] = true
		}
	}
	return lines
}

type textWriter struct {
	*bufio.Writer
	terminal.Painter
	hidden map[fileLine]bool
	// The last line shown is kept, since a minified file has all of its
	// mistakes on one very long line.
	shown diag.Location
	line  []rune
}

func (w *textWriter) diagnostic(d diag.Diagnostic, source Lines) {
	number := strconv.Itoa(d.Line)
	margin := strings.Repeat(" ", len(number))
	fmt.Fprintf(w, "%s: %s\n", label(w.Painter, d.Severity, d.Code), w.Paint(terminal.Bold, terminal.Clean(d.Message)))
	fmt.Fprintf(w, "%s%s %s\n", margin, w.Paint(terminal.Blue, "-->"), terminal.Clean(place(d.Location, "")))
	if line := w.lineAt(d.Location, source); len(line) > 0 {
		text, indent, width := excerpt(line, d.Location)
		bar := w.Paint(terminal.Blue, margin+" |")
		fmt.Fprintf(w, "%s\n%s %s\n", bar, w.Paint(terminal.Blue, number+" |"), text)
		fmt.Fprintf(w, "%s %s%s\n", bar, strings.Repeat(" ", indent), w.Paint(styleOf(d.Severity), strings.Repeat("^", width)))
	}
	for _, related := range d.Related {
		fmt.Fprintf(w, "%s: %s\n", w.Paint(terminal.Bold, "note"), terminal.Clean(note(related, d.File)))
	}
	if d.Help != "" {
		fmt.Fprintf(w, "%s: %s\n", w.Paint(terminal.Bold, "help"), terminal.CleanLines(d.Help, "      "))
	}
	fmt.Fprintln(w)
}

func styleOf(severity diag.Severity) terminal.Style {
	if severity == diag.Warning {
		return terminal.Yellow
	}
	return terminal.Red
}

func label(paint terminal.Painter, severity diag.Severity, code diag.Code) string {
	return paint.Paint(styleOf(severity), fmt.Sprintf("%s[%s]", severity, code))
}

func (w *textWriter) lineAt(at diag.Location, source Lines) []rune {
	if source == nil || w.hidden[fileLine{filepath.Clean(at.File), at.Line}] {
		return nil
	}
	if at.File != w.shown.File || at.Line != w.shown.Line {
		w.shown, w.line = at, []rune(strings.TrimRight(source.Line(at.Line), " \r\n"))
	}
	return w.line
}

// place gives "file:line:column", without the file if it is currentFile.
func place(at diag.Location, currentFile string) string {
	if at.File == currentFile {
		return fmt.Sprintf("%d:%d", at.Line, at.Column)
	}
	return fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column)
}

func note(related diag.Related, currentFile string) string {
	return fmt.Sprintf("%s (%s)", related.Message, place(related.Location, currentFile))
}

// excerpt gives a line as it is printed, and the screen columns before and
// within the mistake. A mistake of several lines is marked on its first.
func excerpt(line []rune, at diag.Location) (text string, indent, width int) {
	start, end := min(max(at.Column-1, 0), len(line)), len(line)
	if at.EndLine <= at.Line {
		end = min(max(at.EndColumn-1, start), end)
	}
	from := 0
	if end > excerptLength {
		from = max(start-excerptLead, 0)
	}
	to := min(from+excerptLength, len(line))
	end = min(end, to)
	before, marked, after := printable(line[from:start]), printable(line[start:end]), printable(line[end:to])
	if from > 0 {
		before = "..." + before
	}
	if to < len(line) {
		after += "..."
	}
	return before + marked + after, runewidth.StringWidth(before), max(runewidth.StringWidth(marked), 1)
}

// printable turns tabs into spaces, since a terminal's tab stops are unknown.
func printable(text []rune) string {
	return terminal.Clean(strings.ReplaceAll(string(text), "\t", "    "))
}
