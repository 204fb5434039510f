package sched

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
)

// race is the part of a visit that only a node with `enough` has. The order of
// the journal's inputs decides who wins, so a replay has the same winners.
type race struct {
	won, lost int
	closing   int  // winners whose subgraph is still in its `finally`
	over      bool // the losers have been dropped
	// reserve has the items that are held back: once `enough` is out of reach,
	// and in a later walk for as long as the earlier winners may win again.
	reserve []*job
}

func shortListFault(n *node, length int) *event.Fault {
	return &event.Fault{Code: event.ActionFailed, Message: fmt.Sprintf("`enough: %d` is out of reach: `%s` has %d", n.Enough, n.Foreach, length)}
}

func (v *visit) startRace(m *Machine) {
	v.race = new(race)
	if m.memo == nil {
		return
	}
	var winners, others []*job
	for _, j := range v.items {
		if j.enter(m); j.past.won {
			winners = append(winners, j)
		} else {
			others = append(others, j)
		}
	}
	if len(winners) >= v.node.Enough {
		v.waiting, v.race.reserve = winners, others
	}
}

// steerRace settles which items may still run.
func (v *visit) steerRace(m *Machine) {
	r := v.race
	switch {
	case r.over:
	case r.won == v.node.Enough:
		v.dropLosers(m)
	case len(v.items)-r.lost < v.node.Enough:
		v.waiting, r.reserve = nil, append(r.reserve, v.waiting...)
	case r.won+v.running+len(v.waiting) < v.node.Enough:
		v.waiting, r.reserve = append(v.waiting, r.reserve...), nil
	}
}

// dropLosers cancels the other items. Only their failures so far are kept.
func (v *visit) dropLosers(m *Machine) {
	for _, j := range v.items {
		if !j.won {
			j.dropped = new(state.Record)
			if j.operation != nil {
				j.operation.addEntries(j.dropped)
			}
			switch {
			case j.failure != nil:
				j.dropped.Failures = append(j.dropped.Failures, j.failure)
			case j.operation != nil:
				j.emit(m, event.ItemCancelled)
				j.operation.cancel(m)
			case j.past != nil && j.past.dropped != nil: // it has not run in this walk
				j.dropped = j.past.dropped
			}
		}
		if j.past != nil {
			j.past.won, j.past.dropped = j.won, j.dropped
		}
	}
	v.waiting, v.running, v.race.over = nil, v.race.closing, true
}

// winEarly counts an item whose subgraph has succeeded, before that runs its
// `finally`. So a slow clean-up loses no race, and only winners see `completed`.
func (j *job) winEarly(m *Machine) {
	if r := j.visit.race; r != nil && r.won < j.visit.node.Enough {
		j.won = true
		r.won++
		r.closing++
		if r.won == j.visit.node.Enough {
			j.visit.dropLosers(m)
		}
	}
}

// settleRace counts an item that has ended. An early winner can still fail, in its `set`.
func (j *job) settleRace() {
	r := j.visit.race
	if r == nil {
		return
	}
	if j.won {
		r.won--
		r.closing--
	}
	if j.won = j.failure == nil; j.won {
		r.won++
	} else {
		r.lost++
	}
}

// raceAgain lets every item that has not won try again.
func (v *visit) raceAgain() {
	v.race.lost, v.race.reserve = 0, nil
	v.waiting = slices.DeleteFunc(slices.Clone(v.items), func(j *job) bool { return j.won || j.dropped != nil })
}

// A dropped item leaves no dead letter, but a clean-up that failed must not hide.
// So the dead letters of a `finally` inside such an item are strays: they belong
// to the run, and no node sees them. A repair runs that `finally` again by itself.
type stray struct {
	ending  *ending
	items   []*job // those around it that have `enough`
	letters []event.Failure
}

func (m *Machine) watchForStrays(e *ending) {
	s := stray{ending: e}
	for owner := e.frame.owner; owner != nil; owner = owner.frame().owner {
		if owner.job.visit.race != nil {
			s.items = append(s.items, owner.job)
		}
	}
	if s.items == nil {
		return
	}
	var ledger state.Ledger
	e.addTo(&ledger)
	for _, letter := range ledger.DeadLetters {
		if letter.Index == nil {
			letter.Index, letter.Item = s.items[0].position(), s.items[0].item
		}
		s.letters = append(s.letters, *e.frame.qualified(&state.Entry{Failure: letter}))
	}
	if s.letters != nil {
		m.strays = append(m.strays, s)
	}
}

func (s stray) dropped() bool {
	return slices.ContainsFunc(s.items, func(j *job) bool { return j.dropped != nil })
}

// repairStrays takes their endings again in a new walk, which will not reach them.
func (m *Machine) repairStrays() {
	strays := m.strays
	m.strays = nil
	for _, s := range strays {
		if e := s.ending; s.dropped() && e.frame.ending == e {
			e.frame.parent = m.root
			e.frame.end(m, e.status, e.err, nil)
		}
	}
}

// ledgerOf is a frame's ledger, with the strays if it is the main graph's.
func (m *Machine) ledgerOf(f *frame) state.Ledger {
	ledger := f.ledger()
	for _, s := range m.strays {
		if f == m.root && s.dropped() {
			ledger.DeadLetters = append(ledger.DeadLetters, s.letters...)
		}
	}
	return ledger
}
