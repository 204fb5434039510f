package story_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/story"
)

// A graph's `finally` is written after its nodes, within the braces that tell closes.
const undoX = `undo: {call: {func: work, with: {seconds: 0}}, undoes: [x], next: end}},
	finally: [{when: run.status == "failed", to: undo}, {else: end}], limits: {`

func (r *told) resume() {
	r.down = nil
	_, _ = r.engine.Resume(r.Context(), "r", runtime.ResumeOptions{})
}

func TestTellACancelledSubgraphItem(t *testing.T) {
	child := `x: {` + work("inputs.n") + `, next: [{when: inputs.n == 2, to: y}, {else: end}]}, y: {wait: 1h, next: end}`
	nodes := `a: {foreach: "[3, 2, 9]", enough: 1, graph: {file: child.yaml, inputs: {n: "${{ item }}"}}, next: b}, b: {` + work("1") + `, next: end}`
	tell(t, nodes, child, nil, func(r *told) {
		walk := r.want(r.history("r"), "a succeeded 1/0/0 3s", "a/x succeeded 3/2/0 3s", "a/y cancelled 1/0/0 1s", "b succeeded 1/1/0 1s")
		if a := walk.Nodes[0]; a.Items != 1 || a.CancelledItems != 2 {
			t.Errorf("%d items ended, and %d were cancelled", a.Items, a.CancelledItems)
		}
	})
}

func TestTellAResumeAfterUndoes(t *testing.T) {
	steps := `x: {` + work("1") + `, next: [y, z]}, y: {` + work("2") + `, next: end}, z: {wait: 5s, next: end}, `
	t.Run("the main graph", func(t *testing.T) {
		tell(t, `a: {next: x}, `+steps+undoX, "", []int{2}, func(r *told) {
			r.resume()
			events := r.history("r")
			r.want(events, "a succeeded 2/0/0 0s", "x succeeded 2/2/0 2s", "y succeeded 2/2/1 4s", "z succeeded 2/0/0 7s", "undo succeeded 1/1/0 0s")
		})
	})
	t.Run("one item of a subgraph", func(t *testing.T) {
		child := `x: {` + work("1") + `, next: y}, y: {` + work("inputs.n + 1") + `, next: end}, ` + undoX
		tell(t, eachChild+"}", child, []int{3}, func(r *told) {
			r.resume()
			r.want(r.history("r"), "a succeeded 1/0/0 9s", "a/x succeeded 4/4/0 2s", "a/y succeeded 4/4/1 7s", "a/undo succeeded 1/1/0 0s")
		})
	})
}

// After a stop the first item starts over, while the second still waits at the same node.
func TestARestartedItemLeavesTheOthersUnderWay(t *testing.T) {
	child := `x: {` + work("1") + `, next: q}, q: {interrupt: {message: Go}, next: end}, ` + strings.Replace(undoX, `run.status == "failed"`, "inputs.n == 1", 1)
	tell(t, `a: {foreach: "[1, 2]", graph: {file: child.yaml, inputs: {n: "${{ item }}"}}, next: end}`, child, nil, func(r *told) {
		_, _ = r.engine.Stop(r.Context(), "r")
		r.resume()
		var f story.Fold
		for _, e := range r.history("r") {
			f.Add(&e)
		}
		var got []string
		for _, v := range f.UnderWay() {
			got = append(got, fmt.Sprint(v.Node.Name, " ", v.State, " of ", v.Node.Runs))
		}
		if want := []string{"a waiting of 1", "a/q waiting of 3", "a/q waiting of 3"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
