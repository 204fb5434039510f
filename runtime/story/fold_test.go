package story_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
)

// wantAttempts checks how each attempt, its item and its visit stand after some events.
func (r *told) wantAttempts(events []event.Event, want ...string) {
	r.Helper()
	var fold story.Fold
	var attempts []*story.Attempt
	for i := range events {
		for _, a := range fold.Add(&events[i]).Attempts {
			if !slices.Contains(attempts, a) {
				attempts = append(attempts, a)
			}
		}
	}
	var got []string
	for _, a := range attempts {
		got = append(got, fmt.Sprintf("%s after %s; item %d ended %t, failed %t; visit %s",
			a.State, a.Ended.Sub(a.Started), a.Item.Index, a.Item.Ended, a.Item.Failure != nil, a.Visit.State))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFoldGivesVisitsItemsAndAttempts(t *testing.T) {
	tell(t, `a: {foreach: "[1, 2]", concurrency: 2, `+work("item")+`, next: end, fallback: dead_letter}`, "", []int{2}, func(r *told) {
		events := r.history("r")
		r.wantAttempts(events,
			"succeeded after 1s; item 0 ended true, failed false; visit dead letter",
			"failed after 2s; item 1 ended true, failed true; visit dead letter")

		first := slices.IndexFunc(events, func(e event.Event) bool { return e.Type == event.ItemFinished })
		if _, err := r.engine.Fork(r.Context(), "r", events[first].Seq, "copy"); err != nil {
			r.Fatal(err)
		}
		r.wantAttempts(r.history("copy"),
			"succeeded after 1s; item 0 ended true, failed false; visit cut off",
			"cut off after 1s; item 1 ended false, failed false; visit cut off")
	})
}
