package journal

// A question may show all that went before it, such as a whole conversation. To
// record that at each turn would make a journal grow with the square of its turns.
// So large data is left out, and a replay works it out again.

import (
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/delta"
	"github.com/graphc/graphc/runtime/store"
)

// largeData is in bytes, roughly.
const largeData = 4 << 10

// EncodeLean is [Encode] that leaves out the data of questions where that is large.
func EncodeLean(batch []event.Event) (store.Record, *event.Error) {
	isLarge := func(q event.Interrupt) bool {
		return q.Data != nil && (&delta.Delta{Items: []any{q.Data}}).Weight() > largeData
	}
	var lean []event.Event
	for i := range batch {
		asks, lists := batch[i].Interrupt != nil && isLarge(*batch[i].Interrupt), batch[i].Outcome != nil && slices.ContainsFunc(batch[i].Outcome.Interrupts, isLarge)
		if !asks && !lists {
			continue
		}
		if lean == nil {
			lean = slices.Clone(batch)
		}
		e := &lean[i]
		if asks {
			e.Interrupt = new(*e.Interrupt)
			e.Interrupt.Data = nil
			continue
		}
		e.Outcome = new(*e.Outcome)
		e.Outcome.Interrupts = slices.Clone(e.Outcome.Interrupts)
		for j := range e.Outcome.Interrupts {
			e.Outcome.Interrupts[j].Data = nil
		}
	}
	if lean == nil {
		return Encode(batch)
	}
	record, err := Encode(lean)
	if err == nil {
		record.Data[4] = max(record.Data[4], semanticsFormat)
		record.Data[5] |= withoutData
		sign(record.Data)
	}
	return record, err
}

// LacksData reports a sound record from which [EncodeLean] has left something out.
func LacksData(record store.Record) bool { return record.Data[5]&withoutData != 0 }
