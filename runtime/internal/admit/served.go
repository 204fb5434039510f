package admit

import (
	"time"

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
