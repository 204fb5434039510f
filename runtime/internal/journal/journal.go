package journal

import (
	"errors"
	"fmt"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Encode makes one record of a batch of events.
func Encode(batch []event.Event) (store.Record, *event.Error) {
	payload, err := jsonvalue.Encode(batch)
	if err != nil {
		return store.Record{}, &event.Error{Code: event.Serialization, Message: "an event cannot be stored: " + err.Error(), Err: err}
	}
	data, problem := seal(payload, formatOf(batch))
	return store.Record{Seq: batch[len(batch)-1].Seq, Data: data}, problem
}

// Decode reads consecutive records of a run. With an error it also returns the
// events before the damage.
func Decode(runID string, records []store.Record) ([]event.Event, *event.Error) {
	var events []event.Event
	r := Reader{runID: runID}
	for _, record := range records {
		batch, problem := r.decode(record, false)
		if problem != nil {
			return events, problem
		}
		events, r.read = append(events, batch...), record.Seq
	}
	return events, nil
}

// RestoreValues settles the numbers in an event that [jsonvalue.Decode] has read.
func RestoreValues(e *event.Event) (err error) {
	settle := func(value any) any {
		if err == nil {
			value, err = jsonvalue.Settle(value)
		}
		return value
	}
	visitor{func(v *any) { *v = settle(*v) }, func(fields map[string]any) { settle(fields) }}.event(e)
	return err
}

// visitor visits all the JSON in an event.
type visitor struct {
	value  func(*any)
	object func(map[string]any)
}

func (r visitor) event(e *event.Event) {
	r.value(&e.Result)
	r.object(e.Meta)
	r.object(e.Writes)
	r.failure(e.Failure)
	if e.Interrupt != nil {
		r.value(&e.Interrupt.Data)
	}
	if e.Settings != nil {
		r.object(e.Settings.Inputs)
		r.object(e.Settings.Env)
		r.rerun(e.Settings.Rerun)
	}
	if o := e.Outcome; o != nil {
		r.object(o.Outputs)
		for _, failures := range [][]event.Failure{o.Failures, o.DeadLetters} {
			for i := range failures {
				r.failure(&failures[i])
			}
		}
		for i := range o.Interrupts {
			r.value(&o.Interrupts[i].Data)
		}
		if o.Error != nil {
			r.object(o.Error.Context)
			r.failure(o.Error.Cause)
		}
	}
}

func (r visitor) rerun(earlier *event.Rerun) {
	if earlier == nil {
		return
	}
	for _, o := range earlier.Outcomes {
		if o != nil {
			r.value(&o.Result)
			r.object(o.Meta)
		}
	}
}

func (r visitor) failure(f *event.Failure) {
	if f != nil {
		r.value(&f.Item)
	}
}

// EncodePlan makes a record of a plan.
func EncodePlan(p *plan.Plan) ([]byte, *event.Error) { return seal(p.JSON(), firstFormat) }

// DecodePlan reads the plan of a run.
func DecodePlan(runID string, record []byte) (*plan.Plan, *event.Error) {
	what := fmt.Sprintf("the plan of run `%s`", runID)
	payload, problem := open(record, nil, func() string { return what })
	if problem != nil {
		return nil, problem
	}
	p, err := plan.Parse(payload)
	if errors.Is(err, plan.ErrNewerFormat) {
		return nil, &event.Error{Code: event.SchemaVersion, Message: fmt.Sprintf("%s: %v", what, err), Err: err}
	}
	if err != nil {
		return nil, damaged(what, err)
	}
	return p, nil
}
