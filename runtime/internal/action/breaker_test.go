package action

import (
	"fmt"
	"testing"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

func TestIdleBreakersAreDroppedAndOneInUseStaysOpen(t *testing.T) {
	x := NewExecutor(nil, nil)
	fail := func(graph string) (refused bool) {
		attempt := &sched.Attempt{Graph: graph, Node: "a", Breaker: &plan.Breaker{Threshold: 1, Reset: plan.Duration(time.Hour)}}
		f := x.NewFlight(t.Context(), &Run{}, attempt, nil)
		refused = f.passBreaker() != nil
		f.passage.Load().end(&event.Event{Type: event.AttemptFailed, Fault: &event.Fault{Code: event.Connection}})
		return refused
	}
	fail("busy")
	for n := range 3 * registrySize {
		if fail(fmt.Sprint(n)) || !fail("busy") {
			t.Fatalf("after %d others, a new breaker is open or the busy one is closed", n)
		}
	}
	if kept := len(x.breakers.entries); kept > registrySize {
		t.Errorf("%d breakers are kept", kept)
	}
}
