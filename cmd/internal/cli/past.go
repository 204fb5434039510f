package cli

import (
	"context"
	"iter"
	"strings"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
)

// past is what the commands keep of a run's history, which may not fit in memory.
type past struct {
	settings *event.Settings // of its start
	walks    []*story.Walk
	// outOfBudget says that the run's error comes from a spent budget. Of a subgraph, only the events tell that.
	outOfBudget bool
}

func readPast(ctx context.Context, runs Runs, run *runtime.Run) (p past, err error) {
	p.walks, err = story.TellEach(func(yield func(event.Event, error) bool) {
		for e, err := range eventsOf(ctx, runs, run.ID) {
			switch {
			case e.Type == event.RunStarted:
				p.settings = e.Settings
			case e.Type == event.NodeFailed && e.Failure.Code == event.Budget && run.Error != nil:
				p.outOfBudget = p.outOfBudget || strings.Contains(run.Error.Message, e.Failure.Message)
			}
			if !yield(e, err) {
				return
			}
		}
	})
	return p, err
}

// eventsOf reads a history piece by piece where it can. A client of Temporal gets it whole.
func eventsOf(ctx context.Context, runs Runs, id string) iter.Seq2[event.Event, error] {
	if local, ok := runs.(interface {
		Events(ctx context.Context, id string, after int64) iter.Seq2[event.Event, error]
	}); ok {
		return local.Events(ctx, id, 0)
	}
	return func(yield func(event.Event, error) bool) {
		events, err := runs.History(ctx, id, 0)
		for _, e := range events {
			if !yield(e, nil) {
				return
			}
		}
		if err != nil {
			yield(event.Event{}, err)
		}
	}
}
