package admit

import (
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// Limits replace those of a graph, for one run.
type Limits struct {
	MaxSteps             *int
	Concurrency          int
	Timeout, ToolTimeout *time.Duration
}

// Settings checks the limits, and copies them: the caller may go on to change its own.
func (l Limits) Settings() (*event.Settings, *event.Error) {
	switch {
	case l.Concurrency < 0 || isNegative(l.MaxSteps):
		return nil, InvalidInput("the limits on steps and concurrency cannot be negative")
	case isNegative(l.Timeout) || isNegative(l.ToolTimeout):
		return nil, InvalidInput("a timeout cannot be negative")
	}
	return &event.Settings{
		MaxSteps: copyOf(l.MaxSteps), Concurrency: l.Concurrency, Timeout: copyOf(l.Timeout), ToolTimeout: copyOf(l.ToolTimeout),
	}, nil
}

func isNegative[T int | time.Duration](limit *T) bool { return limit != nil && *limit < 0 }

func copyOf[T any](limit *T) *T {
	if limit == nil {
		return nil
	}
	return new(*limit)
}
