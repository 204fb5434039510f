package journal

import (
	"encoding/json"
	"testing"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// The first release reads only format 1, and would skip the field `semantics`.
func TestARecordHasTheLowestFormatThatSuffices(t *testing.T) {
	for semantics, want := range map[int]byte{0: 1, 1: 1, 2: 2} {
		record, problem := Encode([]event.Event{{Seq: 1, Type: event.RunStarted, Settings: &event.Settings{Semantics: semantics}}})
		if problem != nil || record.Data[4] != want {
			t.Fatalf("semantics %d: got %v, %v, want format %d", semantics, record.Data, problem, want)
		}
		if events, problem := Decode("r", []store.Record{record}); problem != nil || events[0].Settings.Semantics != semantics {
			t.Errorf("semantics %d is read as %v, %v", semantics, events, problem)
		}
	}
}

// The first release may read a record without the one that started its run.
func TestARecordSaysThatTheFirstReleaseWouldRoundIt(t *testing.T) {
	for number, want := range map[any]byte{1e19: 1, "12345678901234567891": 1, json.Number("12345678901234567891"): 2} {
		record, _ := Encode([]event.Event{{Seq: 7, Type: event.NodeFinished, Writes: map[string]any{"id": number}}})
		events, problem := Decode("r", []store.Record{record})
		if problem != nil || record.Data[4] != want || events[0].Writes["id"] != number {
			t.Errorf("%#v has format %d, and is read as %v, %v", number, record.Data[4], events, problem)
		}
	}
}

func TestANewerRecordIsRefused(t *testing.T) {
	data, _ := seal([]byte(`[{"seq": 1}]`), latestFormat+1)
	if _, problem := Decode("r", []store.Record{{Seq: 1, Data: data}}); problem == nil || problem.Code != event.SchemaVersion {
		t.Errorf("got %v, want schema_version", problem)
	}
}
