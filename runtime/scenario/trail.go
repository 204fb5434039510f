package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/story"
)

// trail keeps the path that a run took.
type trail struct {
	nodes   *catalog
	fold    story.Fold
	visits  []*visit // in the order in which they started
	byVisit map[*story.Visit]*visit
	ran     map[string]bool
	taken   map[edgeID]bool
	tools   map[toolCall]string // their paths
}

type toolCall struct{ visit, number int }

// visit is one run of a node, with what the trail tells of its attempts.
type visit struct {
	*story.Visit
	faults    int // attempts that failed
	lastFault *story.Attempt
	tools     []string // that a model called, each once
	refused   []string // likewise those of which a person refused a call
}

func newTrail(nodes *catalog) *trail {
	return &trail{nodes: nodes, byVisit: map[*story.Visit]*visit{}, ran: map[string]bool{}, taken: map[edgeID]bool{}, tools: map[toolCall]string{}}
}

func (t *trail) start(targets []string) { t.taken[edgeID{to: joinTargets(targets)}] = true }

func (t *trail) follow(path string, fallback bool, targets []string) {
	from, _ := t.nodes.find(path)
	t.taken[edgeID{graph: from.graph, node: from.node.Name, fallback: fallback, to: joinTargets(targets)}] = true
}

// enterFinally takes the path of a `graph` node or tool, which is empty for the main graph.
func (t *trail) enterFinally(path string, targets []string) {
	id := edgeID{finally: true, to: joinTargets(targets)}
	if path != "" {
		around, _ := t.nodes.find(path)
		id.graph = around.action().Graph
	}
	t.taken[id] = true
}

func (t *trail) take(e *event.Event) {
	switch call := (toolCall{e.Visit, e.Call}); e.Type {
	case event.ToolStarted:
		t.tools[call] = pathOf(e)
	case event.FinallyStarted:
		t.enterFinally(cmp.Or(t.tools[call], e.Node), e.Next)
	}
	change := t.fold.Add(e)
	if change.Visit == nil {
		return
	}
	v := t.byVisit[change.Visit]
	if v == nil {
		v = &visit{Visit: change.Visit}
		t.byVisit[change.Visit] = v
		t.visits = append(t.visits, v)
		if v.State != story.Skipped {
			t.ran[v.Node.Name] = true
		}
	}
	for _, attempt := range change.Attempts {
		v.noteAttempt(attempt)
	}
	v.tools, v.refused = withTool(v.tools, v.Doing.Tool), withTool(v.refused, change.Refused)
	switch {
	case change.FellBack:
		t.follow(v.Node.Name, true, v.Fallback)
	case change.Finished:
		t.follow(v.Node.Name, false, v.Next)
	}
}

// withTool adds the tool that a label names, if it names a new one.
func withTool(tools []string, label string) []string {
	if tool, ok := strings.CutPrefix(label, sched.ToolLabel); ok && !slices.Contains(tools, tool) {
		return append(tools, tool)
	}
	return tools
}

// pathOf is that of an event's node, or of its tool if it has one.
func pathOf(e *event.Event) string {
	if tool, ok := strings.CutPrefix(e.Label, sched.ToolLabel); ok {
		return e.Node + "/" + tool
	}
	return e.Node
}

func (v *visit) noteAttempt(attempt *story.Attempt) {
	v.tools = withTool(v.tools, attempt.Label)
	if attempt.State == story.Failed {
		v.faults++
		v.lastFault = attempt
	}
}

func (t *trail) steps() []Step {
	steps := make([]Step, len(t.visits))
	for i, v := range t.visits {
		steps[i] = Step{v.Node.Name, v.describe()}
	}
	return steps
}

func (v *visit) describe() string {
	text := v.ending()
	if v.refused != nil {
		text = "was refused " + strings.Join(v.refused, ", ") + "; " + text
	}
	if v.tools != nil {
		text = "called " + strings.Join(v.tools, ", ") + "; " + text
	}
	if v.CancelledItems > 0 {
		text += fmt.Sprintf(", %d cancelled", v.CancelledItems)
	}
	if v.Pass > 1 {
		text = fmt.Sprintf("pass %d: %s", v.Pass, text)
	}
	if v.Call > 0 {
		text = fmt.Sprintf("call %d: %s", v.Call, text)
	}
	if v.Fallback != nil {
		text += ", fell back to " + joinTargets(v.Fallback)
	}
	if v.Next != nil {
		text += " -> " + joinTargets(v.Next)
	}
	return text
}

func (v *visit) ending() string {
	switch {
	case v.Failure != nil:
		what := "failed"
		if v.FailedItems > 0 {
			what = fmt.Sprintf("%d of %d items failed", v.FailedItems, v.Items)
		}
		if v.Failure.Attempts > 1 {
			what += fmt.Sprintf(" after %d attempts", v.Failure.Attempts)
		}
		return fmt.Sprintf("%s (%s: %s)", what, v.Failure.Code, v.Failure.Message)
	case v.State == story.Cancelled:
		return "cancelled"
	case v.State == story.Skipped:
		return "skipped, since its `if` is false"
	case v.State != story.Succeeded && len(v.Approvals) > 0:
		return "waits for approval"
	case v.State != story.Succeeded && v.Doing.Question != nil:
		return "waits for an answer"
	case v.State != story.Succeeded:
		return "did not finish"
	case v.faults == 1:
		return fmt.Sprintf("ok after a failed attempt (%s)", faultOf(v.lastFault))
	case v.faults > 1:
		return fmt.Sprintf("ok after %d failed attempts (%s)", v.faults, faultOf(v.lastFault))
	}
	return "ok"
}

func faultOf(attempt *story.Attempt) string {
	text := describeFault(attempt.Fault.Code, attempt.Fault.Status)
	if attempt.Label != "" {
		text += " from " + attempt.Label
	}
	return text
}

func joinTargets(targets []string) string { return strings.Join(targets, ", ") }
