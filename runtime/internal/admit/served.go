package admit

import (
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// ServedLabel marks the events with which a server starts or continues a run.
const ServedLabel = "server"

// takeoverPauses has the pause before each takeover in a row that has got nowhere.
var takeoverPauses = [...]time.Duration{0, time.Second, 4 * time.Second, 16 * time.Second}

// TakeoverPause is how long a killed run is left before its next takeover. After the last one, the run is a person's.
func TakeoverPause(row store.Run) (pause time.Duration, givenUp bool) {
	if row.Takeovers >= len(takeoverPauses) {
		return 0, true
	}
	return takeoverPauses[row.Takeovers], false
}

// LastOrders says whether a server was the last to drive a run, and whether the run was told to stop since.
func LastOrders(events []event.Event) (served, stopping bool) {
	for _, e := range slices.Backward(events) {
		switch e.Type {
		case event.StopRequested:
			stopping = true
		case event.RunStarted, event.RunResumed, event.RepairStarted:
			return e.Label == ServedLabel, stopping
		}
	}
	return false, false
}
