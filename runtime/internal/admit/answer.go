package admit

import (
	"fmt"

	"github.com/graphc/graphc/runtime/event"
)

// NotAskingYet refuses an answer to a running run that has no open question.
func NotAskingYet(id string) *event.Error {
	return &event.Error{Code: event.StaleState, Message: fmt.Sprintf("run `%s` is running, and waits for no answer at the moment: try again once it asks", id)}
}

// LimitsToRunning refuses an answer that comes with limits, for a run that is in other hands.
func LimitsToRunning(id string) *event.Error {
	refusal := Stale(id)
	refusal.Message = fmt.Sprintf("run `%s` is running, so its limits cannot change: send the answer without them", id)
	return refusal
}
