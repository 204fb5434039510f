package runreport

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/event"
)

// usageRows has a row for each model, which starts with the given cells.
func usageRows(usage map[string]event.Usage, first ...string) (rows []row) {
	for _, model := range slices.Sorted(maps.Keys(usage)) {
		u := usage[model]
		in, cost := fmt.Sprintf("%d in", u.PromptTokens), ""
		if u.CachedTokens > 0 {
			in += fmt.Sprintf(" (%d cached)", u.CachedTokens)
		}
		if u.Cost != nil {
			cost = "cost " + strconv.FormatFloat(*u.Cost, 'f', -1, 64)
		}
		cells := []string{model, terminal.Count(u.Requests, "request"), terminal.Count(u.TotalTokens, "token"), in, fmt.Sprintf("%d out", u.CompletionTokens), cost}
		rows = append(rows, plain(slices.Concat(first, cells)...))
	}
	return rows
}
