package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// warnOfChangedSettings names the variables whose new values a run will not see.
// One that is not set is no change: few shells have all that the first one had.
func warnOfChangedSettings(cmd *cobra.Command, id string, runs Runs) {
	hasSettings := func(g *plan.Graph) bool { return len(g.Env) > 0 }
	if p := nodesOf(cmd.Context(), runs, id).plan; p != nil && !slices.ContainsFunc(p.Graphs, hasSettings) {
		return // a history may be long
	}
	var settings *event.Settings
	for first := range eventsOf(cmd.Context(), runs, id) { // the command itself reports a run that cannot be read
		settings = first.Settings
		break
	}
	if settings == nil {
		return
	}
	var changed []string
	for key, recorded := range settings.Env {
		name := key[strings.LastIndex(key, "/")+1:] // a subgraph's own is "graph/NAME"
		text := strings.TrimRight(os.Getenv(name), "\r\n")
		if text != "" && !spells(text, recorded) {
			changed = append(changed, name)
		}
	}
	if len(changed) > 0 {
		slices.Sort(changed)
		names := strings.Join(slices.Compact(changed), ", ")
		fmt.Fprintln(cmd.ErrOrStderr(), terminal.Clean(fmt.Sprintf("warning: run `%s` keeps the settings that it started with, though these have changed: %s", id, names)))
	}
}

// spells reports whether a variable's text is a way to write a value, as 007 is for 7.
func spells(text string, value any) bool {
	return value == text || jsonvalue.Equal(value, dsl.ParseTyped(text, map[string]any{"const": value}))
}
