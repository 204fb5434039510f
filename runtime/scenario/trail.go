package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// trail folds a run's events into the path that it took.
type trail struct {
	nodes  *catalog
	visits []*visit
	byID   map[int]*visit
	ran    map[string]bool
	taken  map[edgeID]bool
}

// visit is one run of a node.
type visit struct {
	node            string
	pass            int
	skipped         bool
	items, failed   int
	faults          int // attempts that failed
	fault           string
	failure         *event.Failure
	next, fallback  []string
	tools           []string // that a model called, each once
	finished, asked bool
}

func newTrail(nodes *catalog) *trail {
	return &trail{nodes: nodes, byID: map[int]*visit{}, ran: map[string]bool{}, taken: map[edgeID]bool{}}
}

func (t *trail) start(targets []string) { t.taken[edgeID{to: joinTargets(targets)}] = true }

func (t *trail) follow(path string, fallback bool, targets []string) {
	from, _ := t.nodes.find(path)
	t.taken[edgeID{from.graph, from.node.Name, fallback, joinTargets(targets)}] = true
}

func (t *trail) take(e *event.Event) {
	if e.Visit == 0 {
		return
	}
	v := t.byID[e.Visit]
	if v == nil {
		v = &visit{node: e.Node}
		t.byID[e.Visit], t.visits = v, append(t.visits, v)
	}
	switch e.Type {
	case event.NodeStarted:
		v.pass, v.skipped = e.Pass, e.Skipped
		t.ran[e.Node] = t.ran[e.Node] || !e.Skipped
	case event.AttemptStarted:
		if tool, ok := strings.CutPrefix(e.Label, sched.ToolLabel); ok && !slices.Contains(v.tools, tool) {
			v.tools = append(v.tools, tool)
		}
	case event.AttemptFailed:
		v.faults, v.fault = v.faults+1, describeFault(e.Fault.Code, e.Fault.Status)
		if e.Label != "" {
			v.fault += " from " + e.Label
		}
	case event.Interrupted:
		v.asked = true
	case event.ItemFinished:
		v.items++
	case event.NodeFailed:
		if v.failure = cmp.Or(v.failure, e.Failure); e.Index != nil {
			v.items, v.failed = v.items+1, v.failed+1
		}
	case event.FellBack:
		v.fallback = e.Next
		t.follow(e.Node, true, e.Next)
	case event.NodeFinished:
		v.next, v.finished = e.Next, true
		t.follow(e.Node, false, e.Next)
	}
}

func (t *trail) steps() []Step {
	steps := make([]Step, len(t.visits))
	for i, v := range t.visits {
		steps[i] = Step{v.node, v.story()}
	}
	return steps
}

func (v *visit) story() string {
	story := v.ending()
	if v.tools != nil {
		story = "called " + strings.Join(v.tools, ", ") + "; " + story
	}
	if v.pass > 1 {
		story = fmt.Sprintf("pass %d: %s", v.pass, story)
	}
	if v.fallback != nil {
		story += ", fell back to " + joinTargets(v.fallback)
	}
	if v.next != nil {
		story += " -> " + joinTargets(v.next)
	}
	return story
}

func (v *visit) ending() string {
	switch {
	case v.failure != nil:
		what := "failed"
		if v.failed > 0 {
			what = fmt.Sprintf("%d of %d items failed", v.failed, v.items)
		}
		if v.failure.Attempts > 1 {
			what += fmt.Sprintf(" after %d attempts", v.failure.Attempts)
		}
		return fmt.Sprintf("%s (%s: %s)", what, v.failure.Code, v.failure.Message)
	case v.skipped:
		return "skipped, since its `if` is false"
	case !v.finished && v.asked:
		return "waits for an answer"
	case !v.finished:
		return "did not finish"
	case v.faults == 1:
		return fmt.Sprintf("ok after a failed attempt (%s)", v.fault)
	case v.faults > 1:
		return fmt.Sprintf("ok after %d failed attempts (%s)", v.faults, v.fault)
	}
	return "ok"
}

func joinTargets(targets []string) string { return strings.Join(targets, ", ") }
