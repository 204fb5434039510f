package testreport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/scenario"
)

// FaultsText says how each run with failing actions ended. A pair of which one
// was never tried is only counted: its run is that of the other alone.
func (f *File) FaultsText(paint terminal.Painter) string {
	var singles, pairs [][2]string
	ends, repeats := map[event.Status]int{}, 0
	for _, run := range f.Faults {
		row := [2]string{strings.Join(run.Failing, " + "), ending(run, paint)}
		switch {
		case len(run.Failing) == 1:
			singles = append(singles, row)
		case run.Reached:
			pairs = append(pairs, row)
		default:
			repeats++
		}
		if run.Reached && run.Outcome != nil {
			ends[run.Outcome.Status]++
		}
	}
	var out strings.Builder
	path := paint.Paint(terminal.Bold, terminal.Clean(f.Path))
	if len(singles) > 0 {
		fmt.Fprintf(&out, "%s: when one action fails\n%s", path, columns(singles))
	}
	if len(pairs)+repeats > 0 {
		fmt.Fprintf(&out, "%s: when two fail\n%s", path, columns(pairs))
	}
	if repeats > 0 {
		fmt.Fprintf(&out, "  in %s, one of the two is never reached\n", terminal.Count(repeats, "other pair"))
	}
	if problem := f.faultsProblem(); problem != "" {
		fmt.Fprintf(&out, "%s: %s %s\n\n", path, paint.Paint(terminal.Red, "--faults:"), terminal.Clean(problem))
	} else {
		fmt.Fprintf(&out, "%s: with faults, %d completed, %d degraded, %d failed\n\n", path, ends[event.Completed], ends[event.Degraded], ends[event.Failed])
	}
	return out.String()
}

// faultsProblem is empty if every run was taken to its end.
func (f *File) faultsProblem() string {
	if f.FaultsError != nil {
		return f.FaultsError.Error()
	}
	for _, run := range f.Faults {
		if run.Problem != "" {
			return fmt.Sprintf("with %s failing under the shared mocks, %s", strings.Join(run.Failing, " and "), run.Problem)
		}
	}
	return ""
}

func ending(run scenario.FaultRun, paint terminal.Painter) string {
	o := run.Outcome
	switch {
	case o == nil:
		return paint.Paint(terminal.Red, "unknown") + ": " + terminal.Clean(run.Problem)
	case !run.Reached:
		return paint.Paint(terminal.Faint, "not reached")
	case o.Error != nil:
		return paint.Paint(terminal.Red, "failed") + ": " + terminal.Clean(o.Error.Message)
	case o.Status == event.Degraded:
		var sources []string
		for _, gap := range o.DeadLetters {
			if !slices.Contains(sources, gap.Source) {
				sources = append(sources, gap.Source)
			}
		}
		return paint.Paint(terminal.Yellow, "degraded") + ": without " + strings.Join(sources, ", ")
	}
	return paint.Paint(terminal.Green, string(o.Status))
}
