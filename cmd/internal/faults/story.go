package faults

import (
	"fmt"
	"slices"
)

// Story tells in Markdown what happens when one node fails.
func (a *Analysis) Story(node string) string {
	i := slices.IndexFunc(a.Faults, func(f Fault) bool { return f.Node == node })
	if i < 0 {
		return "It has no action or check that can fail."
	}
	f, m := &a.Faults[i], markdown()
	story := fmt.Sprintf("- Attempts: %s\n- Worst case: %s\n- Falls back to: %s\n- If all fail, the run is %s",
		f.attemptsCell(), f.timeCell(), f.chainCell(m), f.endsCell(m))
	if f.SinglePoint {
		story += "\n\nIt is a **single point of failure**."
	}
	return story
}
