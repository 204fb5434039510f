package diagram

import (
	"slices"

	"github.com/graphc/graphc/compiler/plan"
)

// Overlay is what a run has done so far, to be drawn on its plan.
type Overlay struct {
	// Run and Status stand beside the graph's name. Either may be empty.
	Run, Status string
	// Steps has the nodes that have started, by their names in the run:
	// "parent/child" inside a subgraph.
	Steps map[string]Step
}

// Step is what one node has done, over all its passes and items.
type Step struct {
	State State
	Note  string // a few words under the state, such as "2× timeout"
	// First says that no other node led to it, so its graph's `start` or `finally` did.
	First bool
	// Next and Fallback have the targets of each route that it took.
	Next, Fallback [][]string
}

// State is how a step stands. It is also the step's class in an SVG.
type State string

// The states of a step.
const (
	NotRun     State = "not-run"
	Running    State = "running"
	Waiting    State = "waiting" // for an answer or for a time
	Succeeded  State = "succeeded"
	Retried    State = "retried" // it succeeded after failed attempts
	Reused     State = "reused"  // a repair took its earlier result
	Skipped    State = "skipped" // its `if` was false
	FellBack   State = "fell-back"
	DeadLetter State = "dead-letter"
	Failed     State = "failed"
	CutOff     State = "cut-off" // the run ended while it was under way
)

// A badge shows a state on a step. Its words tell it from the others without colour.
type badge struct {
	state      State
	words      string
	meaning    string
	text, fill string
}

// badges is in the order of the legend.
var badges = []badge{
	{Succeeded, "✓ succeeded", "ran without a failure", good, goodTint},
	{Retried, "↻ retried", "succeeded after failed attempts", caution, cautionTint},
	{FellBack, "↳ fell back", "failed, and took its fallback", warmInk, warmFill},
	{DeadLetter, "✗ dead letter", "failed, and left a gap", white, alarm},
	{Failed, "✗ failed", "failed, with nothing to fall back on", white, grave},
	{Running, "▶ running", "under way, or about to try again", white, cool},
	{Waiting, "◷ waiting", "waits for an answer or a time", white, patient},
	{Reused, "≡ reused", "the repair kept its earlier result", muted, greyTint},
	{Skipped, "» skipped", "its condition was false", muted, greyTint},
	{CutOff, "■ cut off", "under way when the run ended", white, muted},
	{NotRun, "not run", "the run has not come this way", faintInk, white},
}

func badgeOf(state State) *badge {
	for i := range badges {
		if badges[i].state == state {
			return &badges[i]
		}
	}
	return badgeOf(NotRun)
}

// worstFirst orders the states for a collapsed node, which shows the worst that it holds.
var worstFirst = []State{Failed, DeadLetter, FellBack, CutOff, Waiting, Running, Retried, Succeeded, Reused, Skipped, NotRun}

// markRun gives each step its badge, and fades all that the run has not reached.
func (p *picture) markRun(run *Overlay) {
	p.overlaid = true
	for _, e := range p.edgesAndMarkers() {
		e.faded, e.to.reached = !e.taken && !e.link, e.to.reached || e.taken
		e.from.reached = e.from.reached || e.taken
	}
	for _, n := range p.nodes {
		if n.kind == stepNode || n.hidden != nil {
			n.badge, n.note = run.worstOf(n)
			n.reached = n.badge.state != NotRun
		}
		n.faded = !n.reached
	}
}

// worstOf gives the badge and note of a node, or those of a worse step that is collapsed into it.
func (o *Overlay) worstOf(n *node) (worst *badge, note string) {
	worst, note = badgeOf(o.Steps[n.id].State), o.Steps[n.id].Note
	for _, inner := range n.hidden {
		did := o.Steps[inner.id]
		if slices.Index(worstFirst, badgeOf(did.State).state) >= slices.Index(worstFirst, worst.state) {
			continue
		}
		worst, note = badgeOf(did.State), inner.title
		switch {
		case did.State == Succeeded || did.State == Reused:
			note = ""
		case did.Note != "":
			note += ": " + did.Note
		}
	}
	return worst, clipTo(note, noteWidth)
}

// took says whether the run went along a route of the edge that leaves a node.
func (o *Overlay) took(u *use, from *node, e *plan.Edge, route plan.Route, fallback bool) bool {
	if o == nil {
		return false
	}
	if e == &u.graph.Start || from.kind == finallyNode {
		return o.startedAlong(u, e, route)
	}
	taken := o.Steps[from.id].Next
	if fallback {
		taken = o.Steps[from.id].Fallback
	}
	return slices.ContainsFunc(taken, func(targets []string) bool { return slices.Equal(targets, route.To) })
}

// startedAlong tells the route of a `start` or a `finally`, which no event names, from the nodes that came first.
func (o *Overlay) startedAlong(u *use, e *plan.Edge, route plan.Route) bool {
	firsts := func(r plan.Route) (count int) {
		for _, target := range r.To {
			step, started := o.Steps[u.id(target)]
			if !started && len(e.Routes) > 1 {
				return 0
			}
			if step.First {
				count++
			}
		}
		return count
	}
	own := firsts(route)
	widerFits := func(other plan.Route) bool { return slices.Contains(other.To, route.To[0]) && firsts(other) > own }
	return own > 0 && !slices.ContainsFunc(e.Routes, widerFits)
}
