package report

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
)

// WriteGitHub prints the workflow commands that GitHub Actions turns into
// annotations, one line for each diagnostic.
func (r *Report) WriteGitHub(w io.Writer) error {
	inMessage := strings.NewReplacer("%", "%25", "\n", "%0A")
	inProperty := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	out := bufio.NewWriter(w)
	for _, d := range r.diagnostics {
		file := inProperty.Replace(terminal.Clean(checkoutPath(d.File)))
		fmt.Fprintf(out, "::%s file=%s,line=%d,endLine=%d", d.Severity, file, d.Line, d.EndLine)
		if d.EndLine == d.Line { // GitHub takes no columns for several lines
			fmt.Fprintf(out, ",col=%d,endColumn=%d", d.Column, d.EndColumn)
		}
		message := terminal.Clean(d.Message)
		for _, related := range d.Related {
			message += "\nnote: " + terminal.Clean(note(related, d.File))
		}
		if d.Help != "" {
			message += "\nhelp: " + terminal.CleanLines(d.Help, "")
		}
		fmt.Fprintf(out, ",title=%s::%s\n", inProperty.Replace(string(d.Code)), inMessage.Replace(message))
	}
	return out.Flush()
}

// checkoutPath names a file as CI services match it: with slashes, and from
// the working folder if it lies below that.
func checkoutPath(file string) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(file))
}
