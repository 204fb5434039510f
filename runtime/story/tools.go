package story

// The calls of tools that make no attempt, and approvals.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

func toolStarted(f *Fold, v *Visit, e *event.Event) {
	v.Node.part(e.Label).Calls++
	f.begin(v, e, Running, Activity{Tool: e.Label})
}

// toolFinished ends what the call's subgraph has left open, though the node goes on.
func toolFinished(f *Fold, v *Visit, e *event.Event) {
	f.hearFrom(v, e)
	for inner := range v.inside {
		if inner.Call != e.Call {
			continue
		}
		f.stopClock(inner)
		f.abandon(inner)
		if n := inner.Node; f.clocks[n].visits == 0 && (n.State == Running || n.State == Waiting) {
			n.State = inner.State
		}
	}
}

func awaitApproval(v *Visit, e *event.Event) {
	v.Node.part(e.Label).Asked++
	v.Approvals = append(v.Approvals, e.Interrupt)
}

func (f *Fold) takeVerdict(v *Visit, e *event.Event) {
	v.Approvals = slices.DeleteFunc(v.Approvals, func(q *event.Interrupt) bool { return q.ID == e.Interrupt.ID })
	if p := v.Node.part(e.Label); sched.Approves(e.Result) {
		p.Approved++
	} else {
		p.Refused++
		f.change.Refused = e.Label
	}
}

func (n *Node) refusals() (count int) {
	for _, p := range n.Parts {
		count += p.Refused
	}
	return count
}

// callName gives "Call 2 (book)".
func callName(e *event.Event) string {
	return fmt.Sprintf("Call %d (%s)", e.Call, strings.TrimPrefix(e.Label, sched.ToolLabel))
}

func toolCallNote(e *event.Event) *Note {
	return &Note{Text: callName(e) + " was made with:", Value: new(e.Result)}
}

// toolReplyNote leaves the cause of a failure to the event that follows.
func toolReplyNote(e *event.Event) *Note {
	if e.Fault != nil {
		return &Note{State: Failed, Text: callName(e) + " failed."}
	}
	return &Note{Text: callName(e) + " replied:", Value: new(e.Result)}
}

func verdictNote(e *event.Event) *Note {
	text := callName(e) + " was refused"
	if sched.Approves(e.Result) {
		text = callName(e) + " was approved"
	}
	if fields, _ := e.Result.(map[string]any); fields["note"] != nil {
		return &Note{Text: text + ":", Value: new(fields["note"])}
	}
	return &Note{Text: text + "."}
}
