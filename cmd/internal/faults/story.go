package faults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/faults"
)

// Story tells in Markdown what happens when one node fails.
func (r Report) Story(node string) string {
	i := slices.IndexFunc(r.Faults, func(f faults.Fault) bool { return f.Node == node })
	if i < 0 {
		return "It has no action or check that can fail."
	}
	f := &r.Faults[i]
	cells := markdownTable(&faults.Analysis{Faults: r.Faults[i : i+1]}).Sections[0].Rows[1]
	story := fmt.Sprintf("- Attempts: %s\n- Worst case: %s\n- Falls back to: %s\n- If all fail, the run is %s",
		cells[1], cells[2], cells[3], cells[4])
	if f.InFinally {
		story += "\n\nIt belongs to `finally`, so a run that has failed or was stopped keeps that status."
	}
	if f.Enough > 0 {
		story += fmt.Sprintf("\n\nIt fails only when it cannot get %s to succeed.", terminal.Count(f.Enough, "item"))
	}
	if len(f.Approvals) > 0 {
		story += "\n\nA call of " + CodeSpan(strings.Join(f.Approvals, ", ")) + " may wait for a person."
	}
	if f.Budget {
		story += "\n\nIt fails with `budget` once the limit on tokens or cost is reached."
	}
	if f.SinglePoint {
		story += "\n\nIt is a **single point of failure**."
	}
	return story
}
