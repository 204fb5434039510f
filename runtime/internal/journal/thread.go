package journal

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/delta"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const (
	// rowWeight is what reading a change costs beside its content, in bytes.
	rowWeight = 64
	// spareWeight keeps a small thread from being written whole every few turns.
	spareWeight = 1024
	// smallOutputs are recorded, so that reading how the run ended needs no replay.
	smallOutputs = 1024
)

// Chain is a thread at one version.
type Chain struct {
	Values map[string]any
	weight int // of the changes that were read for it; zero if there are none
}

// DecodeChain reads the changes that make up a version of a thread.
func DecodeChain(threadID string, changes [][]byte) (Chain, *event.Error) {
	var chain Chain
	what := fmt.Sprintf("a change to thread %q", threadID)
	deltas := make([]*delta.Delta, len(changes))
	for i, change := range changes {
		payload, problem := open(change, nil, func() string { return what })
		if problem != nil {
			return chain, problem
		}
		deltas[i] = new(delta.Delta)
		err := jsonvalue.Decode(payload, deltas[i])
		if err == nil {
			err = deltas[i].Settle()
		}
		if err != nil {
			return chain, damaged(what, err)
		}
		chain.weight += rowWeight + deltas[i].Weight()
	}
	chain.Values, _ = delta.Apply(map[string]any{}, deltas).(map[string]any)
	return chain, nil
}

// ChangeTo returns the change that gives the thread these values, or nil if it has
// them. That is a whole one once the chain would weigh twice as much as the values.
// So reading a thread costs no more as it ages, and whole changes at most double its room.
func (c Chain) ChangeTo(values map[string]any) (*store.ThreadChange, *event.Error) {
	d := delta.Between(c.Values, values)
	if d == nil {
		return nil, nil
	}
	if c.weight == 0 || c.weight+rowWeight+d.Weight() > 2*delta.Whole(values).Weight()+spareWeight {
		return WholeChange(values)
	}
	return encodeChange(d)
}

// WholeChange gives a thread these values, whatever it has.
func WholeChange(values map[string]any) (*store.ThreadChange, *event.Error) {
	return encodeChange(delta.Whole(values))
}

func encodeChange(d *delta.Delta) (*store.ThreadChange, *event.Error) {
	payload, err := jsonvalue.Encode(d)
	if err != nil {
		return nil, &event.Error{Code: event.Serialization, Message: "the thread's values cannot be stored: " + err.Error(), Err: err}
	}
	data, problem := seal(payload, semanticsFormat)
	return &store.ThreadChange{Data: data, Whole: d.Put != nil}, problem
}

// WithoutOutputs is a batch as a thread's run records it. Outputs may hold or be
// made from all that the thread has, so large ones are left for a replay to work out.
func WithoutOutputs(batch []event.Event) []event.Event {
	batch = slices.Clone(batch)
	for i := range batch {
		if o := batch[i].Outcome; o != nil && delta.Whole(o.Outputs).Weight() > smallOutputs {
			batch[i].Outcome = new(*o)
			batch[i].Outcome.Outputs = nil
		}
	}
	return batch
}
