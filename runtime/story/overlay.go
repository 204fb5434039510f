package story

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/runtime/event"
)

// Overlay tells the latest walk of a history, which may still be going on, for
// a diagram. Events do not hold their run's id, so that is left to the caller.
func Overlay(events []event.Event) *diagram.Overlay {
	overlay, _ := OverlayEach(each(events)) // a slice has no error
	return overlay
}

// OverlayEach is [Overlay] for a history that is read one event at a time. It ends at the first error.
func OverlayEach(events iter.Seq2[event.Event, error]) (*diagram.Overlay, error) {
	overlay := &diagram.Overlay{Status: string(event.Running), Steps: map[string]diagram.Step{}}
	var f Fold
	var taken *routes
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		change := f.Add(&e)
		if taken == nil || taken.walk != change.Walk {
			taken = &routes{walk: change.Walk, steps: map[string]diagram.Step{}, ledTo: map[string]bool{}}
		}
		taken.add(change)
	}
	if taken == nil {
		return overlay, nil
	}
	overlay.Steps = taken.steps
	walk := f.walk
	underWay := map[*Node]bool{}
	for _, v := range f.unfinished() {
		underWay[v.Node] = walk.Outcome == nil
	}
	for _, n := range walk.Nodes {
		step := overlay.Steps[n.Name]
		step.State, step.Note = n.drawnState(underWay[n]), n.note()
		if n.LostAModel() && n.State == Succeeded && step.State != diagram.DeadLetter {
			step.State = diagram.FellBack
		}
		// A run can also fail at a node whose action did not, as in a condition.
		if o := walk.Outcome; o != nil && o.Error != nil && o.Error.Node == n.Name && o.Error.Cause == nil {
			step.State, step.Note = diagram.Failed, string(o.Error.Code)
		}
		overlay.Steps[n.Name] = step
	}
	if walk.Outcome != nil {
		overlay.Status = string(walk.Outcome.Status)
	}
	if walk.Repair > 0 {
		overlay.Status += fmt.Sprintf(" (repair %d)", walk.Repair)
	}
	return overlay, nil
}

// routes has the routes that each node of a walk took, and marks the nodes that none led to.
type routes struct {
	walk  *Walk
	steps map[string]diagram.Step
	ledTo map[string]bool
}

func (r *routes) add(change Change) {
	if change.Visit == nil {
		return
	}
	name := change.Visit.Node.Name
	step, seen := r.steps[name]
	if !seen {
		step.First = !r.ledTo[name]
	}
	var targets []string
	switch {
	case change.Finished:
		targets = change.Visit.Next
		step.Next = withRoute(step.Next, targets)
	case change.FellBack:
		targets = change.Visit.Fallback
		step.Fallback = withRoute(step.Fallback, targets)
	}
	r.steps[name] = step
	subgraph := name[:strings.LastIndex(name, "/")+1]
	for _, target := range targets {
		r.ledTo[subgraph+target] = true
	}
}

func withRoute(routes [][]string, targets []string) [][]string {
	if slices.ContainsFunc(routes, func(known []string) bool { return slices.Equal(known, targets) }) {
		return routes
	}
	return append(routes, slices.Clone(targets))
}

// drawnState does not let a pass or an item that went well hide one that did not.
func (n *Node) drawnState(underWay bool) diagram.State {
	switch {
	case n.State == Running:
		return diagram.Running
	case n.State == Waiting:
		return diagram.Waiting
	case n.State == CutOff || n.State == Cancelled:
		return diagram.CutOff
	case n.State == Failed:
		return diagram.Failed
	case n.DeadLetters > 0:
		return diagram.DeadLetter
	case slices.ContainsFunc(n.Fallback, func(target string) bool { return target != "fail" }):
		return diagram.FellBack
	case underWay && n.Failures == 0: // for another item of the subgraph around it
		return diagram.Running
	case n.Faults > 0 || n.Failures > 0:
		return diagram.Retried
	case n.State == Skipped && n.Attempts+n.Reused == 0:
		return diagram.Skipped
	case n.Reused > 0 && n.Attempts == 0:
		return diagram.Reused
	}
	return diagram.Succeeded
}

// note says how often the node ran, and what went wrong.
func (n *Node) note() string {
	var parts []string
	switch {
	case n.Items > 0 && n.Failures > 0:
		parts = append(parts, fmt.Sprintf("%d of %d", n.Failures, n.Items))
	case n.Items > 1:
		parts = append(parts, fmt.Sprintf("%d items", n.Items))
	case n.Runs > 1:
		parts = append(parts, fmt.Sprintf("%d runs", n.Runs))
	}
	if n.CancelledItems > 0 {
		parts = append(parts, fmt.Sprintf("%d cancelled", n.CancelledItems))
	} else if n.State == Cancelled {
		parts = append(parts, string(Cancelled))
	}
	if refused := n.refusals(); refused > 0 {
		parts = append(parts, fmt.Sprintf("%d refused", refused))
	}
	switch {
	case n.Failure != nil && n.Failure.Code == event.Budget && n.Items == 0: // no attempt is behind it
		parts = append(parts, string(event.Budget))
	case n.Fault != nil && (n.Items == 0 || n.Failures == 0):
		wording := "%d× %s"
		if n.causesDiffer {
			wording = "%d failed, last %s"
		}
		parts = append(parts, fmt.Sprintf(wording, n.Faults, cause(n.Fault.Code, n.Fault.Status)))
		if n.Label != "" {
			parts = append(parts, n.Label)
		}
	case n.Failure != nil:
		status := 0
		if n.Failure.Status != nil {
			status = *n.Failure.Status
		}
		parts = append(parts, cause(n.Failure.Code, status))
		if n.Reused > 0 && n.Attempts == 0 {
			parts = append(parts, "as before")
		}
	}
	return strings.Join(parts, " · ")
}

func cause(code event.Code, status int) string {
	if status != 0 && (code == event.HTTPStatus || code == event.ExitStatus) {
		return fmt.Sprintf("%s %d", code, status)
	}
	return string(code)
}
