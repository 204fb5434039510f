// Package mocking is where an engine meets the mocks of package scenario, so that neither imports the other.
package mocking

import (
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Source says which runs are mocked, and answers for them.
type Source interface {
	// Choose is asked about each new run. To mock it, it fills in the settings' Env and Folder.
	Choose(p *plan.Plan, settings *event.Settings) *event.Error
	// Open returns the player of a run whose settings say that it is mocked.
	Open(p *plan.Plan, settings *event.Settings) (Player, *event.Error)
}

// Player answers the attempts of one run. It is not safe for concurrent use.
type Player interface {
	// Follow is told of each step just after it was taken, also in a replay.
	// That is how a list of replies goes on where it was.
	Follow(m *sched.Machine, step *sched.Commands)
	// Next returns the event that ends an attempt next, and its time. It is nil if none is under way.
	Next() (*event.Event, time.Time)
}
