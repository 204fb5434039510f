package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// player answers the attempts of a run that an engine drives.
type player struct {
	*run
	// open has the attempts that have not ended, with the entry that each took.
	open map[int]takenEntry
}

func (p *player) Follow(m *sched.Machine, step *sched.Commands) {
	if m != p.machine { // a replay may start over
		p.run = &run{suite: p.suite, test: p.test, machine: m, used: map[*sequence]int{}, again: map[*sequence][]*entry{}, calls: map[string][]any{}}
		p.open = map[int]takenEntry{}
	}
	p.now = m.Now()
	stops := false
	for i := range step.Events {
		switch e := &step.Events[i]; e.Type {
		case event.AttemptSucceeded, event.AttemptFailed:
			delete(p.open, e.AttemptID)
		case event.AttemptLost:
			p.giveBack(e.AttemptID)
		case event.RunResumed, event.RunForked: // what a kill left open is made again
			for _, id := range slices.Sorted(maps.Keys(p.open)) {
				p.giveBack(id)
			}
		case event.StopRequested:
			stops = true
		}
	}
	for _, attempt := range step.Start {
		p.start(attempt)
	}
	for _, id := range step.Cancel {
		if !stops { // as in a test, the loser of a race has used its entry
			p.open[id] = takenEntry{}
		}
		p.cutOff(id)
	}
	for len(p.pending) > 0 && !p.isOpen(p.pending[0].AttemptID) {
		p.pending = p.pending[1:]
	}
}

func (p *player) isOpen(id int) bool {
	_, open := p.open[id]
	return open
}

func (p *player) start(attempt *sched.Attempt) {
	p.stuck, p.lastTaken = nil, takenEntry{}
	ended, takes := p.attempt(attempt)
	clear(p.calls) // only a test's `expect` reads them
	if p.stuck != nil {
		fault := &event.Fault{Code: event.ActionFailed, Message: p.stuck.Message + "; a mocked run makes no real call", Final: true}
		ended, takes = event.Event{Type: event.AttemptFailed, AttemptID: attempt.ID, Fault: fault}, 0
	}
	p.open[attempt.ID] = p.lastTaken
	p.schedule(ended, p.now.Add(takes))
}

// giveBack keeps the entry of an attempt that got no reply for the one that is made in its place.
func (p *player) giveBack(id int) {
	if taken := p.open[id]; taken.group != nil {
		p.again[taken.group] = append(p.again[taken.group], taken.entry)
	}
	delete(p.open, id)
}

func (p *player) Next() (*event.Event, time.Time) {
	if len(p.pending) == 0 {
		return nil, time.Time{}
	}
	return new(p.pending[0]), p.pending[0].At
}
