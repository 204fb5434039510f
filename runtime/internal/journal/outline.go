package journal

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Outline is an event that has not been decoded. Each method decodes one field, and
// gives zero if the event lacks it. It is valid until its [Reader] takes the next record.
type Outline struct {
	Seq                                                    int64
	kind, at, node, label, usage, fault, settings, outcome []byte
}

// Is reports whether the event has a type.
func (o *Outline) Is(kind event.Type) bool {
	return len(o.kind) == len(kind)+2 && string(o.kind[1:len(o.kind)-1]) == string(kind)
}

// Type is as in [event.Event], and so are the methods below.
func (o *Outline) Type() event.Type { return event.Type(text(o.kind)) }

// At is when it happened.
func (o *Outline) At() (at time.Time) {
	_ = at.UnmarshalJSON(o.at) // see decoded
	return at
}

// Node is the path of its node.
func (o *Outline) Node() string { return text(o.node) }

// Label depends on its type.
func (o *Outline) Label() string { return text(o.label) }

// Usage is that of a model's reply.
func (o *Outline) Usage() *event.Usage { return decoded[*event.Usage](o.usage) }

// FaultCode says why an attempt failed.
func (o *Outline) FaultCode() (code event.Code, failed bool) {
	return event.Code(text(field(o.fault, "code"))), o.fault != nil
}

// IsRerun reports the start of a rerun.
func (o *Outline) IsRerun() bool { return field(o.settings, "rerun") != nil }

// Outcome has no outputs, failures or usage, and its questions have no data.
func (o *Outline) Outcome() *event.Outcome {
	if o.outcome == nil {
		return nil
	}
	e := event.Event{Outcome: new(event.Outcome)}
	eachField(o.outcome, 0, func(name []byte, at int) int {
		value := o.outcome[at:valueEnd(o.outcome, at)]
		switch string(name) {
		case "status":
			e.Outcome.Status = event.Status(text(value))
		case "dead_letters":
			e.Outcome.DeadLetters = decoded[[]event.Failure](value)
		case "error":
			e.Outcome.Error = decoded[*event.Error](value)
		case "interrupts":
			eachItem(value, 0, func(at int) int {
				question := value[at:valueEnd(value, at)]
				e.Outcome.Interrupts = append(e.Outcome.Interrupts, event.Interrupt{ID: text(field(question, "id")), Node: text(field(question, "node"))})
				return at + len(question)
			})
		}
		return at + len(value)
	})
	_ = RestoreValues(&e) // see decoded
	return e.Outcome
}

// decoded needs no error, since the checksum has shown that the JSON is as it was written.
func decoded[T any](data []byte) (value T) {
	if len(data) > 0 && string(data) != "null" && string(data) != "[]" {
		_ = jsonvalue.Decode(data, &value)
	}
	return value
}

func text(quoted []byte) string {
	if len(quoted) < 2 || quoted[0] != '"' {
		return ""
	}
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var unquoted string
	_ = json.Unmarshal(quoted, &unquoted) // see decoded
	return unquoted
}

// outline appends the events of a batch. It gives none if the JSON is cut short.
func outline(outlines []Outline, payload []byte) []Outline {
	end := 0 // of the last event
	eachItem(payload, 0, func(at int) int {
		outlines = append(outlines, Outline{})
		o := &outlines[len(outlines)-1]
		end = eachField(payload, at, func(name []byte, at int) int {
			value := payload[at:valueEnd(payload, at)]
			switch string(name) {
			case "seq":
				o.Seq, _ = strconv.ParseInt(string(value), 10, 64) // no record ends at zero
			case "type":
				o.kind = value
			case "at":
				o.at = value
			case "node":
				o.node = value
			case "label":
				o.label = value
			case "usage":
				o.usage = value
			case "fault":
				o.fault = value
			case "settings":
				o.settings = value
			case "outcome":
				o.outcome = value
			}
			return at + len(value)
		})
		return end
	})
	if end != len(payload)-1 {
		return nil
	}
	return outlines
}
