// Package admit decides whether a run may start, go on or stop, so that the
// local engine and Temporal refuse the same things in the same words.
package admit

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Start checks a new run, and returns the settings of its RunStarted.
func Start(program *sched.Program, id string, given map[string]any, limits Limits) (*event.Settings, *event.Error) {
	if err := CheckRunID(id); err != nil {
		return nil, err
	}
	settings, err := limits.Settings()
	if err != nil {
		return nil, err
	}
	inputs, err := program.CheckInputs(given)
	if err != nil {
		return nil, err
	}
	for name, value := range inputs { // the caller may go on to change its own
		inputs[name] = jsonvalue.Clone(value)
	}
	settings.Inputs, settings.Seed, settings.Semantics = inputs, rand.Uint32(), int(expression.LatestSemantics)
	return settings, nil
}

// Refused is the outcome of a run that was refused or cut short.
func Refused(err *event.Error) *event.Outcome {
	return &event.Outcome{
		Status: event.Failed, Outputs: map[string]any{}, Failures: []event.Failure{}, DeadLetters: []event.Failure{},
		Interrupts: []event.Interrupt{}, Error: err,
	}
}

// InvalidInput refuses what the caller gave.
func InvalidInput(format string, args ...any) *event.Error {
	return &event.Error{Code: event.InvalidInput, Message: fmt.Sprintf(format, args...)}
}

// NewRunID sorts by time, and is short enough to type: "20260102-150405-k3v9x1qa".
func NewRunID() string {
	const eightDigits = 36 * 36 * 36 * 36 * 36 * 36 * 36 * 36
	id := time.Now().UTC().AppendFormat(make([]byte, 0, 32), "20060102-150405-")
	return string(id) + strconv.FormatUint(eightDigits+rand.Uint64N(eightDigits), 36)[1:]
}

// CheckRunID keeps an id usable as it is in a URL and on a command line.
func CheckRunID(id string) *event.Error {
	const longest = 128
	unfit := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.:", r)
	}
	if len(id) > longest || strings.ContainsFunc(id, unfit) || strings.ContainsAny(id[:1], "-.") {
		return InvalidInput("%.140q cannot be a run's id: use up to %d letters, digits and any of -_.: and do not start with - or .", id, longest)
	}
	return nil
}

// CarryOn says why a run cannot take RunResumed or RepairStarted, if it cannot.
func CarryOn(row store.Run, how event.Type) *event.Error {
	completed := func(format string) *event.Error {
		return &event.Error{Code: event.RunCompleted, Message: fmt.Sprintf(format, row.ID)}
	}
	switch repair := how == event.RepairStarted; {
	case row.Status == event.Completed && repair:
		return completed("run `%s` has completed, with nothing to repair")
	case row.Status == event.Completed:
		return completed("run `%s` has already completed")
	case row.Status == event.Degraded && !repair:
		return completed("run `%s` has finished, with dead letters: repair tries those again")
	case !repair || row.Status == event.Degraded || (row.Status == event.Failed && row.DeadLetters > 0):
		return nil
	case row.Status == event.Running:
		return Stale(row.ID)
	case row.Status == event.Failed:
		return InvalidInput("run `%s` failed without dead letters, so there is nothing to repair: `show` says what can help", row.ID)
	}
	return InvalidInput("run `%s` is %s: resume it, and repair it once it has ended", row.ID, row.Status)
}

// Stale refuses a run that is in other hands.
func Stale(id string) *event.Error {
	return &event.Error{Code: event.StaleState, Message: fmt.Sprintf("another process holds or has changed run `%s`", id), Err: store.ErrStale}
}

// Asleep refuses a run that a server will go on with.
func Asleep(row store.Run) *event.Error {
	refusal := Stale(row.ID)
	refusal.Message = fmt.Sprintf("run `%s` is waiting until %s, when a server goes on with it", row.ID, row.Wakes.UTC().Format(time.RFC3339))
	return refusal
}

// Exists refuses a new run whose id is taken.
func Exists(id string) *event.Error {
	return &event.Error{Code: event.RunExists, Message: fmt.Sprintf("there is already a run `%s`", id)}
}

// AnswerToRepair refuses a repair that was given an answer.
func AnswerToRepair() *event.Error {
	return InvalidInput("a repair takes no answer: give it to resume once the repair has paused")
}

// StopFinished refuses to stop a run that has reached its end.
func StopFinished(id string) *event.Error {
	return &event.Error{Code: event.RunCompleted, Message: fmt.Sprintf("run `%s` has already finished", id)}
}

// StopPending is for a caller who gave up waiting for a run to stop.
func StopPending(id string, cause error) *event.Error {
	return &event.Error{Code: event.StaleState, Message: fmt.Sprintf("run `%s` was asked to stop, and has not done so yet", id), Err: cause}
}
