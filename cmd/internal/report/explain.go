package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler"
)

const paragraphWidth = 80

// ListChecks prints one line for each check.
func ListChecks(w io.Writer, checks []compiler.Explanation) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, check := range checks {
		fmt.Fprintf(columns, "%s\t%s\t%s\n", check.Code, check.Severity, check.Summary)
	}
	return columns.Flush()
}

// Explain prints a check's reason, a graph with its mistake, and the fixed graph.
func Explain(w io.Writer, check compiler.Explanation) error {
	paint := terminal.PainterFor(w)
	indented := func(graph string) string {
		return "    " + strings.ReplaceAll(strings.Trim(graph, "\n"), "\n", "\n    ")
	}
	_, err := fmt.Fprintf(w, "%s: %s\n\n%s\n\n%s\n\n%s\n\n%s\n\n%s\n",
		label(paint, check.Severity, check.Code), check.Summary, paragraph(check.Reason),
		paint.Paint(terminal.Bold, "A graph with this mistake:"), indented(check.Bad),
		paint.Paint(terminal.Bold, "The same graph, fixed:"), indented(check.Good))
	return err
}

func paragraph(text string) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < paragraphWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
