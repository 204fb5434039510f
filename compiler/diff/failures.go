package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/faults"
	"github.com/graphc/graphc/compiler/plan"
)

// findFailures compares how the run ends when each node fails. Nodes with the same news share a message.
func (c *comparison) findFailures() {
	old, now := faults.Analyze(c.before), faults.Analyze(c.after)
	before := byName(old.Faults, func(f *faults.Fault) string { return f.Node })
	var found groups[string]
	for i := range now.Faults {
		is := &now.Faults[i]
		// Past the limit on subgraphs, a node may be missing from the old list and yet not be new.
		if was := before[is.Node]; was != nil || !old.Truncated || !strings.Contains(is.Node, "/") {
			if news := failureNews(was, is); news != "" {
				found.add(news, is.Node)
			}
		}
	}
	for _, news := range found.keys {
		nodes := found.members[news]
		c.add(Change{Kind: Failure, Message: fmt.Sprintf(news, listed(nodes, "or")), Nodes: nodes})
	}
}

// failureNews gives a format with a place for the node, or "". was is nil for a node that could not fail before.
func failureNews(was, is *faults.Fault) string {
	switch {
	case was == nil && is.SinglePoint:
		return "a new single point of failure: if %s fails, so does the run"
	case was == nil:
		return ""
	case is.SinglePoint && !was.SinglePoint:
		return "if %s fails, that alone can now fail the run"
	case !slices.Equal(was.Ends, is.Ends):
		who := "if %s fails"
		if len(is.Chain) > 0 && !slices.Contains([]string{plan.ToDeadLetter, plan.ToEnd, plan.ToFail}, is.Chain[0].Routes[0][0]) {
			who += ", and its fallbacks too"
		}
		return who + ", the run now ends " + strings.Join(is.Ends, " or ") + " (before: " + strings.Join(was.Ends, " or ") + ")"
	case was.SinglePoint && !is.SinglePoint:
		return "if %s fails, that alone no longer fails the run"
	case is.CoreGap && !was.CoreGap:
		return "if %s fails, the gap can now be of tier `core`"
	case was.CoreGap && !is.CoreGap:
		return "if %s fails, the gap is no longer of tier `core`"
	}
	return ""
}
