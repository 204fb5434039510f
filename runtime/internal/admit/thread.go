package admit

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// ThreadID works out which thread a new run is part of.
func ThreadID(program *sched.Program, runID string, settings *event.Settings) (string, *event.Error) {
	value, err := program.ThreadID(runID, settings)
	if err != nil {
		return "", InvalidInput("the thread's `id` could not be evaluated: %v", err)
	}
	id, ok := value.(string)
	if !ok {
		if id, ok = jsonvalue.Digits(value); !ok {
			return "", InvalidInput("the thread's `id` must be text or a whole number, not %s", jsonvalue.Describe(value))
		}
	}
	return id, CheckThreadID(id)
}

// CheckThreadID takes any short line of text that can be one segment of a URL.
func CheckThreadID(id string) *event.Error {
	const longest = 256
	if len(id) > longest || !isLine(id) || slices.Contains([]string{"", ".", "..", "/"}, id) {
		return InvalidInput("%.60q cannot be a thread's id: use 1 to %d bytes of text with no control characters, other than `.`, `..` and `/`", id, longest)
	}
	return nil
}

// CheckGraphName keeps from a database what no graph is called, and what it may choke on.
func CheckGraphName(name string) *event.Error {
	const longest = 1000
	if name == "" || len(name) > longest || !isLine(name) {
		return InvalidInput("%.60q is not a graph's name", name)
	}
	return nil
}

func isLine(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// NoThreads refuses a graph with a thread where none can be kept.
func NoThreads(graph, reason string) *event.Error {
	return &event.Error{Code: event.InvalidGraph, Message: fmt.Sprintf("`%s` has a `thread`, which %s", graph, reason)}
}
