package journal

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// awkwardText is made of what might mislead a reader that steps over JSON.
func awkwardText(random *rand.Rand) string {
	pieces := []string{`"`, `\`, `\\"`, "{", "}", "[", "]", ",", ":", "é\n", `"type":"run_finished"`, "a long and harmless stretch"}
	var text strings.Builder
	for range random.IntN(6) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func awkwardValue(random *rand.Rand, depth int) any {
	switch random.IntN(3 + 2*min(depth, 1)) {
	case 0:
		return awkwardText(random)
	case 1:
		return random.IntN(100)
	case 2:
		return []any{}
	case 3:
		return []any{awkwardValue(random, depth-1), map[string]any{}, nil}
	}
	return map[string]any{"node": awkwardValue(random, depth-1), "interrupt": map[string]any{"data": true}, awkwardText(random): 1.5}
}

func awkwardBatch(random *rand.Rand) []event.Event {
	text, value := func() string { return awkwardText(random) }, func() any { return awkwardValue(random, 3) }
	at, gap := time.Unix(random.Int64N(1e9), 5).UTC(), event.Failure{Source: text(), Item: value()}
	return []event.Event{
		{Seq: 1, Type: event.AttemptFailed, At: at, Node: text(), Label: text(), Result: value(), Usage: &event.Usage{Requests: 1}, Fault: &event.Fault{Code: event.Timeout, Message: text()}},
		{Seq: 2, Type: event.Interrupted, Writes: map[string]any{"x": value(), "long": strings.Repeat("x", compressFrom)}, Interrupt: &event.Interrupt{ID: text(), Data: value()}},
		{Seq: 3, Type: event.RunFinished, Outcome: &event.Outcome{
			Status: event.Paused, Outputs: map[string]any{"status": value()}, Failures: []event.Failure{gap}, DeadLetters: []event.Failure{gap},
			Interrupts: []event.Interrupt{{ID: text(), Node: text(), Data: value()}}, Error: &event.Error{Message: text(), Node: "n", Context: map[string]any{"x": value()}},
		}},
	}
}

func TestSteppingOverJSONAgreesWithDecodingIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	equal := func(got, want any) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %s\nwant %s", jsonvalue.Text(got), jsonvalue.Text(want))
		}
	}
	for range 500 {
		batch := awkwardBatch(random)
		record, _ := Encode(batch)
		var r Reader
		r.Begin("r", 0, 4)
		outlines, err := r.Outlines(record)
		if err != nil || len(outlines) != len(batch) {
			t.Fatal(err, len(outlines))
		}
		first, e, o := &outlines[0], batch[0], batch[2].Outcome
		code, _ := first.FaultCode()
		equal([]any{first.Type(), first.At(), first.Node(), first.Label(), first.Usage(), code}, []any{e.Type, e.At, e.Node, e.Label, e.Usage, e.Fault.Code})

		batch[1].Interrupt.Data, o.Interrupts[0].Data, o.Failures = nil, nil, nil
		equal(outlines[2].Outcome(), &event.Outcome{Status: o.Status, DeadLetters: o.DeadLetters, Interrupts: o.Interrupts, Error: o.Error})
		r.Begin("r", 0, 4)
		lean, _ := r.EventsToReplay(record)
		equal(lean, batch)
	}
}

func TestJSONThatIsCutShortIsDamage(t *testing.T) {
	payload, _ := jsonvalue.Encode(awkwardBatch(rand.New(rand.NewPCG(3, 4))))
	for end := range payload {
		record, _ := Encode([]event.Event{{Seq: 3}})
		record.Data, _ = seal(payload[:end], firstFormat)
		var r Reader
		r.Begin("r", 0, 4)
		if _, err := r.EventsToReplay(record); err == nil || err.Code != event.CheckpointCorrupted {
			t.Fatalf("decoding %d bytes gave %v", end, err)
		}
		if _, err := r.Outlines(record); err == nil || err.Code != event.CheckpointCorrupted {
			t.Fatalf("outlining %d bytes gave %v", end, err)
		}
	}
}
