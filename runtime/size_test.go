package runtime_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
)

func TestAStateThatGrowsWithoutEndFailsItsRun(t *testing.T) {
	const write, state = "the value is larger than the 64 MiB", "the state is larger than the 256 MiB"
	for name, c := range map[string]struct{ key, node, outputs, want string }{
		"text":      {`{type: string, default: ab}`, `set: {x: "${{ state.x + state.x }}"}`, "1", write},
		"nesting":   {`{default: [1]}`, `set: {x: "${{ [inputs.mb, state.x, state.x] }}"}`, "1", write},
		"appending": {`{type: array, reducer: append}`, `set: {x: ["${{ inputs.mb }}"]}`, "1", state},
		"merging":   {`{type: object, reducer: merge}`, `set: {x: "${{ {(string(state.n)): inputs.mb} }}"}`, "1", state},
		"reducer":   {`{default: 1, reducer: {expr: "[current, current, update]"}}`, `set: {x: "${{ inputs.mb }}"}`, "1", state},
		"items":     {`{type: array, reducer: append}`, `foreach: 1..300, set: {x: ["${{ inputs.mb }}"]}`, "1", "what the node writes is larger"},
		"outputs":   {`string`, `set: {x: a}`, strings.Repeat(`"${{ inputs.mb }}", `, 300), "the outputs are larger"},
		// These write far more than the limit, and keep little.
		"replacing":     {`string`, `set: {x: "${{ inputs.mb }}"}`, "1", ""},
		"keeping a few": {`{type: array, reducer: append, keep: 3}`, `set: {x: ["${{ inputs.mb }}"]}`, "1", ""},
		"one field":     {`{type: object, reducer: merge}`, `set: {x: {page: "${{ inputs.mb }}"}}`, "1", ""},
		"resetting":     {`{type: array, reducer: append}`, `reset: [x], set: {x: ["${{ inputs.mb }}"]}`, "1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := compiler.CompileSource("grow.graph.yaml", fmt.Appendf(nil, `
name: grow
inputs: {mb: string}
limits: {max_steps: 0}
state: {x: %s, n: {type: integer, reducer: sum}}
start: grow
nodes:
  grow: {%s, next: count}
  count: {set: {n: 1}, next: [{when: state.n < 600, to: grow}, {else: end}]}
outputs: {y: [%s]}
`, c.key, c.node, c.outputs)).Plan()
			if err != nil {
				t.Fatal(err)
			}
			_, err = runtime.New(runtime.Config{}).Run(t.Context(), p, runtime.Options{Inputs: map[string]any{"mb": strings.Repeat("a", 1<<20)}})
			if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
