package progress

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/runtime/event"
)

func TestBoard(t *testing.T) {
	start := time.Unix(1000, 0)
	later := start.Add(2 * time.Second)
	var b board
	for _, e := range []event.Event{
		{Type: event.AttemptStarted, Node: "registry", Visit: 1, Attempt: 1, At: start},
		{Type: event.AttemptStarted, Node: "enrich", Visit: 2, Attempt: 1, At: start},
		{Type: event.AttemptStarted, Node: "news", Visit: 3, Attempt: 1, At: start},
		{Type: event.AttemptFailed, Node: "registry", Visit: 1, Attempt: 1, Fault: &event.Fault{Message: "503 \x1b[2J"}},
		{Type: event.RetryScheduled, Node: "registry", Visit: 1, Attempt: 2, Until: later.Add(time.Second)},
		{Type: event.AttemptFailed, Node: "enrich", Visit: 2, Attempt: 4, Fault: &event.Fault{Message: "empty"}},
		{Type: event.NodeFailed, Node: "enrich", Visit: 2, Failure: &event.Failure{Code: event.BadResult, Message: "empty", Attempts: 4}},
		{Type: event.FellBack, Node: "enrich", Visit: 2, Next: []string{"backup"}},
		{Type: event.NodeFinished, Node: "news", Visit: 3, At: later},
		{Type: event.AttemptStarted, Node: "backup", Visit: 4, Attempt: 1, At: later},
	} {
		b.record(e)
	}
	for _, c := range []struct{ got, want []string }{
		{b.log, []string{`! registry attempt 1: 503 \x1b[2J`, "✗ enrich failed after 4 attempts (bad_result): empty", "↳ enrich falls back to backup", "✓ news 2.0s"}},
		{b.rows(later, 80, 5), []string{"⠋ registry 2.0s retrying: attempt 2 in 1.0s", "⠋ backup 0s", "  2 running, 2 done, 2.0s"}},
		{b.rows(later, 13, 2), []string{"⠋ registry …", "  2 running…"}},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("(-want +got)\n%s", diff)
		}
	}
}

func TestBoardOfAnAgent(t *testing.T) {
	now := time.Unix(1000, 0)
	first, second := &event.Interrupt{ID: "ask/book-1", Approval: true}, &event.Interrupt{ID: "ask/book-2", Approval: true}
	var b board
	for _, e := range []event.Event{
		{Type: event.NodeStarted, Node: "ask", Visit: 1},
		{Type: event.Interrupted, Node: "ask", Visit: 1, Label: "tool book", Call: 1, Interrupt: first},
		{Type: event.Interrupted, Node: "ask", Visit: 1, Label: "tool book", Call: 2, Interrupt: second},
		{Type: event.ToolStarted, Node: "ask", Visit: 1, Label: "tool find", Call: 3},
		{Type: event.ToolStarted, Node: "ask", Visit: 1, Label: "tool find", Call: 4},
		{Type: event.NodeStarted, Node: "ask/find/get", Visit: 2, Parent: 1, Call: 3},
		{Type: event.NodeStarted, Node: "ask/find/get", Visit: 3, Parent: 1, Call: 4},
		{Type: event.Answered, Node: "ask", Visit: 1, Label: "tool book", Call: 1, Interrupt: first, Result: false},
	} {
		e.At = now
		b.record(e)
	}
	want := []string{
		"! ask tool book was refused",
		"⠋ ask 0s 1 call to approve, tool find", "⠋ ask/find/get (call 3) 0s", "⠋ ask/find/get (call 4) 0s", "  3 running, 0 done, 0s",
	}
	if diff := cmp.Diff(want, append(b.log, b.rows(now, 80, 5)...)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
