package admit

import (
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// CheckQuery refuses a search that cannot be what its sender meant.
func CheckQuery(query store.Query) *event.Error {
	const mostInputs = 20
	if len(query.Inputs) > mostInputs {
		return InvalidInput("runs can be found by at most %d inputs at once, and not by %d", mostInputs, len(query.Inputs))
	}
	for _, input := range query.Inputs {
		if name, _, found := strings.Cut(input, "="); !found || name == "" {
			return InvalidInput("write an input to look for as NAME=VALUE, and not as %.80q", input)
		}
	}
	if query.Thread != "" {
		return CheckThreadID(query.Thread)
	}
	return nil
}
