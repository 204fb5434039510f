package journal

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Reader takes the records of a run one at a time and in order, and finds any damage.
type Reader struct {
	runID       string
	after, last int64
	read        int64 // the end of the latest record that was sound, or zero

	unpacked []byte // reused, as are the outlines
	outlines []Outline
}

// Begin starts on the events above after, of a run whose row says that it has them up to last.
func (r *Reader) Begin(runID string, after, last int64) {
	r.runID, r.after, r.last, r.read = runID, after, last, 0
}

// End says whether events are missing after the records that it has taken.
func (r *Reader) End() *event.Error {
	if max(r.read, r.after) < r.last {
		return r.withAdvice(r.missing())
	}
	return nil
}

// Events decodes a record.
func (r *Reader) Events(record store.Record) ([]event.Event, *event.Error) {
	return r.events(record, false)
}

// EventsToReplay leaves out what a replay does not read. The run's last record is
// whole, since its outcome becomes the machine's.
func (r *Reader) EventsToReplay(record store.Record) ([]event.Event, *event.Error) {
	return r.events(record, record.Seq < r.last)
}

func (r *Reader) events(record store.Record, lean bool) ([]event.Event, *event.Error) {
	batch, problem := r.decode(record, lean)
	if problem != nil {
		return nil, r.withAdvice(problem)
	}
	skipped, problem := r.accept(batch[0].Seq, record.Seq)
	if problem != nil {
		return nil, problem
	}
	return batch[min(skipped, len(batch)-1):], nil
}

// Outlines finds the events of a record, and decodes none.
func (r *Reader) Outlines(record store.Record) ([]Outline, *event.Error) {
	payload, problem := r.open(record)
	if problem != nil {
		return nil, r.withAdvice(problem)
	}
	r.outlines = outline(r.outlines[:0], payload)
	if len(r.outlines) == 0 || r.outlines[len(r.outlines)-1].Seq != record.Seq {
		// Decoding names the damage, or shows that the JSON is only laid out in another way.
		batch, problem := r.decode(record, false)
		if problem != nil {
			return nil, r.withAdvice(problem)
		}
		payload, _ = jsonvalue.Encode(batch) // it has just been decoded
		r.outlines = outline(r.outlines[:0], payload)
	}
	first := &r.outlines[0]
	var settings *event.Settings
	if semantics := field(first.settings, "semantics"); semantics != nil {
		settings = new(event.Settings)
		settings.Semantics, _ = strconv.Atoi(string(semantics)) // see decoded
	}
	if problem := r.follows(record, first.Seq, settings); problem != nil {
		return nil, r.withAdvice(problem)
	}
	skipped, problem := r.accept(first.Seq, record.Seq)
	if problem != nil {
		return nil, problem
	}
	return r.outlines[min(skipped, len(r.outlines)-1):], nil
}

// accept notes a sound record, and says how many of its events come before those that are wanted.
func (r *Reader) accept(first, last int64) (skipped int, _ *event.Error) {
	if r.read == 0 && first > r.after+1 {
		return 0, r.missing()
	}
	r.read = last
	return int(max(r.after+1-first, 0)), nil
}

func (r *Reader) open(record store.Record) ([]byte, *event.Error) {
	payload, problem := open(record.Data, r.unpacked[:0], func() string { return r.name(record) })
	if problem == nil && record.Data[5]&compressed != 0 {
		r.unpacked = payload
	}
	return payload, problem
}

func (r *Reader) decode(record store.Record, lean bool) (batch []event.Event, _ *event.Error) {
	payload, problem := r.open(record)
	if problem != nil {
		return nil, problem
	}
	if lean && len(payload) >= compressFrom {
		payload = withoutEchoes(payload)
	}
	err := jsonvalue.Decode(payload, &batch)
	for i := 0; err == nil && i < len(batch); i++ {
		err = RestoreValues(&batch[i])
	}
	if err == nil && (len(batch) == 0 || batch[len(batch)-1].Seq != record.Seq) {
		err = errors.New("it holds other events")
	}
	if err != nil {
		return nil, damaged(r.name(record), err)
	}
	return batch, r.follows(record, batch[0].Seq, batch[0].Settings)
}

// follows checks the first event of a record.
func (r *Reader) follows(record store.Record, seq int64, settings *event.Settings) *event.Error {
	if r.read > 0 && seq != r.read+1 {
		return damaged(r.name(record), fmt.Errorf("the events after %d are missing before it", r.read))
	}
	return CheckSemantics(r.runID, settings)
}

func (r *Reader) name(record store.Record) string {
	return fmt.Sprintf("the record of run `%s` that ends at event %d", r.runID, record.Seq)
}

func (r *Reader) missing() *event.Error {
	return &event.Error{Code: event.CheckpointCorrupted, Message: fmt.Sprintf("the journal of run `%s` lacks some of its %d events", r.runID, r.last)}
}

func (r *Reader) withAdvice(problem *event.Error) *event.Error {
	if problem.Code == event.CheckpointCorrupted && r.read > 0 {
		problem.Message += fmt.Sprintf("; a fork at event %d saves what stands before that", r.read)
	}
	return problem
}
