package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// largeChanges has the ways in which a graph of so many nodes is changed.
func largeChanges(count int) []example {
	build := func(top, first string, node func(i int) string, last ...string) string {
		nodes := []string{"a: {next: " + first + "}"}
		for i := range count {
			nodes = append(nodes, node(i))
		}
		return graph(numbers+top, append(append(nodes, fmt.Sprintf("n%d: {call: {func: pay}, next: end}", count)), last...)...)
	}
	step := func(keys string) func(int) string {
		return func(i int) string {
			return fmt.Sprintf("n%d: {call: {func: f, with: {v: '${{ inputs.n + %d }}'}}, next: n%d%s}", i, i, i+1, keys)
		}
	}
	var all []string
	for i := range count {
		all = append(all, fmt.Sprint("n", i))
	}
	return []example{
		{name: "respaced", text: strings.ReplaceAll(build("", "n0", step("")), " + ", "« + ¦+»")},
		{name: "defaults", text: build("defaults: {timeout: «1s¦2s»}", "n0", step(""))},
		{name: "bypass", text: build("", fmt.Sprintf("«n0¦[{when: inputs.n < 9, to: n%d}, {else: n0}]»", count/2), step(", fallback: h"), "h: {call: {func: alert}, next: end}")},
		{name: "every guard lost", text: build("", "n0", step("«¦, fallback: dead_letter»"))},
		{name: "fan-out reversed", text: build("state: {k: {reducer: append}}", "["+strings.Join(all, ", ")+"]", func(i int) string {
			return fmt.Sprintf("n«%d¦%d»: {set: {k: [1]}, next: n%d}", i, count-1-i, count)
		})},
	}
}

func (e example) compare(t testing.TB) func() []Change {
	before, after := e.sides()
	old, now := planOf(t, before), planOf(t, after)
	return func() []Change { return Plans(old, now) }
}

func TestALargeChangeIsToldInFewWords(t *testing.T) {
	for _, e := range largeChanges(500) {
		changes := e.compare(t)()
		if (changes == nil) != (e.name == "respaced") || len(changes) > maxLosses+5 {
			t.Errorf("%s gives %d changes", e.name, len(changes))
		}
		if i := slices.IndexFunc(lines(changes), func(line string) bool { return len(line) > 500 }); i >= 0 {
			t.Errorf("%s gives %s", e.name, lines(changes)[i])
		}
	}
}

func BenchmarkPlans(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		for _, e := range largeChanges(count) {
			b.Run(fmt.Sprint(e.name, "/", count), func(b *testing.B) {
				compare := e.compare(b)
				for b.Loop() {
					compare()
				}
			})
		}
	}
}
