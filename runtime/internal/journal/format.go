package journal

import (
	"fmt"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// The formats of a record. A release refuses a format that it does not know,
// but skips a field that it does not know.
const (
	firstFormat = 1
	// semanticsFormat may start a run whose semantics are not version 1. Only
	// such a run has settings from the environment, a folder, or a whole number
	// that the first release would round. A record with such a number needs it too,
	// as does one that replaces timeouts.
	semanticsFormat = 2
	// mocksFormat starts a mocked run, which an earlier release would resume with real calls.
	mocksFormat  = 3
	latestFormat = mocksFormat
)

// formatOf returns the lowest format that suffices for a batch. An event or
// field that an earlier release would misread says here which format it needs.
func formatOf(batch []event.Event) byte {
	if len(batch) > 0 && batch[0].Settings != nil && sched.IsMocked(batch[0].Settings) {
		return mocksFormat
	}
	wide := false
	numbers := visitor{
		func(value *any) { wide = wide || jsonvalue.NeedsDigits(*value) },
		func(fields map[string]any) { wide = wide || jsonvalue.NeedsDigits(fields) },
	}
	for i := range batch {
		if batch[i].Via != "" { // the first release would go on after it, or find it late
			return semanticsFormat
		}
		numbers.event(&batch[i])
		if wide || NeedsSecondFormat(batch[i].Settings) {
			return semanticsFormat
		}
	}
	return firstFormat
}

// NeedsSecondFormat reports settings that the first release would misread. They may be nil.
func NeedsSecondFormat(settings *event.Settings) bool {
	return settings != nil && (settings.Semantics > 1 || settings.Timeout != nil || settings.ToolTimeout != nil)
}

// CheckSemantics refuses a run that a later release started. The settings may be nil.
func CheckSemantics(runID string, settings *event.Settings) *event.Error {
	if settings == nil || settings.Semantics <= int(expression.LatestSemantics) {
		return nil
	}
	return &event.Error{
		Code:    event.SchemaVersion,
		Message: fmt.Sprintf("run `%s` has semantics %d, and this release knows up to %d: upgrade graphc", runID, settings.Semantics, expression.LatestSemantics),
	}
}
