//go:build !race

package journal

import (
	"testing"

	"github.com/graphc/graphc/runtime/event"
)

// Nothing touches the payload, so it takes no memory, except under the race detector.
func TestARecordPastTheLimitIsRefused(t *testing.T) {
	if _, problem := seal(make([]byte, maxPayload+1), firstFormat); problem == nil || problem.Code != event.Serialization {
		t.Errorf("got %v, want serialization", problem)
	}
}
