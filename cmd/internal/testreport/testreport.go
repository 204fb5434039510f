// Package testreport prints what came of scenarios: for people, and as JUnit XML.
package testreport

import (
	"fmt"
	"strings"

	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/scenario"
)

// Of a longer path, this many steps are shown at each end.
const pathEnds = 20

// File is what came of one file of scenarios.
type File struct {
	Path    string
	Suite   *scenario.Suite
	Results []scenario.Result
	// Unreadable is set in place of Suite.
	Unreadable error
	// Faults and FaultsError are set under --faults.
	Faults      []scenario.FaultRun
	FaultsError error
}

// Tally counts scenarios, and the files that did not run or whose faults could
// not all be tried.
type Tally struct{ Passed, Failed, Broken, Unswept int }

// Count sums up files.
func Count(files ...*File) (t Tally) {
	for _, f := range files {
		if f.Unreadable != nil || len(f.Suite.Diagnostics) > 0 {
			t.Broken++
		}
		if f.faultsProblem() != "" {
			t.Unswept++
		}
		for _, result := range f.Results {
			if len(result.Problems) > 0 {
				t.Failed++
			} else {
				t.Passed++
			}
		}
	}
	return t
}

// OK reports whether everything passed.
func (t Tally) OK() bool { return t.Failed+t.Broken+t.Unswept == 0 }

func (t Tally) String() string {
	text := fmt.Sprintf("%s: %d passed, %d failed", terminal.Count(t.Passed+t.Failed, "scenario"), t.Passed, t.Failed)
	if t.Broken > 0 {
		text += "; " + terminal.Count(t.Broken, "file") + " could not be run"
	}
	if t.Unswept > 0 {
		text += "; the faults of " + terminal.Count(t.Unswept, "file") + " could not all be tried"
	}
	return text
}

// Text has the file's errors, or else a line for each scenario and the details
// of those that failed. It ends with an empty line.
func (f *File) Text(paint terminal.Painter) string {
	if len(f.Suite.Diagnostics) > 0 {
		return f.diagnostics(paint)
	}
	var out strings.Builder
	fmt.Fprintln(&out, paint.Paint(terminal.Bold, terminal.Clean(f.Path)))
	for _, result := range f.Results {
		if len(result.Problems) == 0 {
			fmt.Fprintf(&out, "  %s    %s\n", paint.Paint(terminal.Green, "ok"), terminal.Clean(result.Name))
			continue
		}
		fmt.Fprintf(&out, "  %s  %s\n", paint.Paint(terminal.Red, "FAIL"), terminal.Clean(result.Name))
		for line := range strings.Lines(f.details(result)) {
			out.WriteString("        " + line)
		}
	}
	return out.String() + "\n"
}

func (f *File) diagnostics(paint terminal.Painter) string {
	var found report.Report
	for _, d := range f.Suite.Diagnostics {
		if source := f.Suite.Source(d.File); source != nil {
			found.Add(d, source)
		} else {
			found.Add(d, nil)
		}
	}
	var out strings.Builder
	_ = found.WriteText(&out, paint) // a builder takes everything
	return out.String()
}

// details shows expected against actual, and the path taken.
func (f *File) details(result scenario.Result) string {
	var out strings.Builder
	for _, problem := range result.Problems {
		fmt.Fprintf(&out, "%s:%d: %s\n", terminal.Clean(f.Path), problem.Line, terminal.Clean(problem.Message))
		for _, side := range [][2]string{{"  expected: ", problem.Expected}, {"  actual:   ", problem.Actual}} {
			if side[1] != "" {
				fmt.Fprintln(&out, side[0]+terminal.CleanLines(side[1], strings.Repeat(" ", len(side[0]))))
			}
		}
	}
	if len(result.Path) == 0 {
		return out.String()
	}
	var rows [][2]string
	for i, step := range result.Path {
		switch left := len(result.Path) - 2*pathEnds; {
		case left <= 1 || i < pathEnds || i >= pathEnds+left:
			rows = append(rows, [2]string{step.Node, terminal.Clean(step.Story)})
		case i == pathEnds:
			rows = append(rows, [2]string{"...", fmt.Sprintf("%d more", left)})
		}
	}
	return out.String() + "path taken:\n" + columns(rows)
}

// columns lines up rows whose first cell has only names, which are ASCII.
func columns(rows [][2]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	var out strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&out, "  %-*s  %s\n", width, row[0], row[1])
	}
	return out.String()
}
