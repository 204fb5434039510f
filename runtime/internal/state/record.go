package state

import (
	"maps"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// Record is all that one node wrote, or, in Parts, all that a loop wrote.
type Record struct {
	Node        string
	Parts       []*Record // in canonical order
	Writes      []Write
	Failures    []*Entry
	DeadLetters []*Entry
	// Result is the state after a record that always follows the same writes.
	// Such a record's Parts need only those with entries.
	Result *Values

	// The views that end with this record: the writer's own, and the latest
	// that a merge made.
	own, merged *View
}

// HasEntries reports whether a record has a failure or a dead letter.
func (r *Record) HasEntries() bool {
	return len(r.Failures)+len(r.DeadLetters) > 0 || slices.ContainsFunc(r.Parts, (*Record).HasEntries)
}

// Write gives a key a value, or puts it back to its starting value.
type Write struct {
	Key   int
	Value any
	Reset bool
	Size  int // of Value, or zero where the run has no limit on its state
}

// Entry is a failure or a dead letter.
type Entry struct {
	event.Failure
	// Gap is set on a dead letter whose chain fanned out. Several branches may
	// then report the same gap, and only the first of them counts.
	Gap Gap

	json map[string]any
}

// Gap identifies what a dead letter is about, within a run. Zero is none.
type Gap struct{ Chain, Visit, Index int }

// JSON is the entry as an expression sees it.
func (e *Entry) JSON() map[string]any {
	if e.json == nil {
		e.json = map[string]any{
			"source": e.Source, "node": e.Node, "code": string(e.Code), "message": e.Message,
			"status": orNil(e.Status), "attempts": e.Attempts, "tier": string(e.Tier),
			"at": e.At.Format(time.RFC3339Nano), "index": orNil(e.Index), "item": e.Item,
		}
	}
	return e.json
}

func orNil(number *int) any {
	if number == nil {
		return nil
	}
	return *number
}

// sharedGap remembers where in `dead_letters` a gap was recorded.
type sharedGap struct {
	gap      Gap
	position int
}

func (v Values) addDeadLetter(entry *Entry) Values {
	if entry.Gap == (Gap{}) {
		return v.push(deadLettersKey, entry.JSON())
	}
	letters := v.at(deadLettersKey).([]any)
	for _, seen := range slices.Backward(v.at(sharedGapsKey).([]any)) {
		seen := seen.(sharedGap)
		if seen.gap != entry.Gap {
			continue
		}
		if entry.Tier == event.Core { // the chain is core if any node of it is
			raised := maps.Clone(letters[seen.position].(map[string]any))
			raised["tier"] = string(event.Core)
			letters = slices.Clone(letters)
			letters[seen.position] = raised
			v.table = v.table.with(deadLettersKey, &slot{value: letters})
		}
		return v
	}
	return v.push(sharedGapsKey, sharedGap{entry.Gap, len(letters)}).push(deadLettersKey, entry.JSON())
}

// Ledger lists the failures and dead letters of records, as the state does.
// It needs no reducer, so it also serves a run that failed or has not ended.
type Ledger struct {
	Failures, DeadLetters []event.Failure
	positions             map[Gap]int
}

// Add takes the next record in canonical order.
func (l *Ledger) Add(record *Record) {
	for _, part := range record.Parts {
		l.Add(part)
	}
	for _, entry := range record.Failures {
		l.Failures = append(l.Failures, entry.Failure)
	}
	for _, entry := range record.DeadLetters {
		if position, seen := l.positions[entry.Gap]; seen {
			if entry.Tier == event.Core {
				l.DeadLetters[position].Tier = event.Core
			}
			continue
		}
		if entry.Gap != (Gap{}) {
			if l.positions == nil {
				l.positions = map[Gap]int{}
			}
			l.positions[entry.Gap] = len(l.DeadLetters)
		}
		l.DeadLetters = append(l.DeadLetters, entry.Failure)
	}
}
