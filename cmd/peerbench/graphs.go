package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"math"
	mathrand "math/rand/v2"
	"time"

	"github.com/graphc/graphc/runtime"
)

// Every graph has the result as its output `n`.

const criticalPath = 2 * time.Second

var funcs = map[string]runtime.Func{
	"increment": func(_ context.Context, with map[string]any) (any, error) { return with["n"].(int) + 1, nil },
	"count":     func(_ context.Context, with map[string]any) (any, error) { return len(with["items"].([]any)), nil },
	// Random, so that compression cannot flatter the store.
	"kilobyte": func(context.Context, map[string]any) (any, error) {
		data := make([]byte, 768)
		_, err := rand.Read(data)
		return base64.StdEncoding.EncodeToString(data), err
	},
}

const (
	counter    = "name: bench\nlimits: {max_steps: 0}\nstate: {n: {type: integer, default: 0}}\n"
	collector  = "name: bench\nlimits: {max_steps: 0}\nstate: {n: {type: integer, default: 0}, items: {type: array, reducer: append}}\noutputs: {n: '${{ state.n }}'}\n"
	increment  = "call: {func: increment, with: {n: '${{ state.n }}'}}"
	appendsIt  = "set: {items: ['${{ result }}']}"
	countItems = "  merge: {call: {func: count, with: {items: '${{ state.items }}'}}, set: {n: '${{ result }}'}, next: end}\n"
)

func loopTo(size int, then string) string {
	return counter + fmt.Sprintf("start: a\nnodes:\n  a: {%s, set: {n: '${{ result }}'}, next: [{when: state.n < %d, to: a}, {else: %s}]}\n", increment, size, then)
}

func loopGraph(size int) string { return loopTo(size, "end") }

func chainGraph(size int) string {
	return counter + "start: n0\nnodes:\n" + repeat(size, func(i int) string {
		return fmt.Sprintf("  n%d: {%s, set: {n: '${{ result }}'}, next: %s}\n", i, increment, after(i, size))
	})
}

func fanOutGraph(size int) string {
	return collector + "start: [" + repeat(size, func(i int) string { return fmt.Sprintf("n%d, ", i) }) + "]\nnodes:\n" +
		repeat(size, func(i int) string { return fmt.Sprintf("  n%d: {%s, %s, next: merge}\n", i, increment, appendsIt) }) + countItems
}

func foreachGraph(size int) string {
	return collector + fmt.Sprintf("start: a\nnodes:\n  a: {foreach: 1..%d, %s, %s, next: merge}\n", size, increment, appendsIt) + countItems
}

func appendsGraph(size int) string {
	return collector + fmt.Sprintf("start: a\nnodes:\n  a: {call: {func: kilobyte}, %s, next: [{when: len(state.items) < %d, to: a}, {else: merge}]}\n", appendsIt, size) + countItems
}

// waitsGraph has 20 layers. Each node leads on in its own column, and a third of
// them to another too. The times are log-normal, scaled to the critical path.
func waitsGraph(size int) string {
	const layers = 20
	width, random := size/layers, mathrand.New(mathrand.NewPCG(1, 2))
	times, starts, next := make([]float64, size), make([]float64, size), make([]string, size)
	longest := 0.0
	for i := range size {
		times[i] = math.Exp(1.5 * random.NormFloat64())
		ends := starts[i] + times[i]
		longest, next[i] = max(longest, ends), "end"
		if below := i + width; below < size {
			starts[below], next[i] = max(starts[below], ends), fmt.Sprint("n", below)
			if other := below/width*width + random.IntN(width); other != below && random.IntN(3) == 0 {
				starts[other], next[i] = max(starts[other], ends), fmt.Sprintf("[n%d, n%d]", below, other)
			}
		}
	}
	return "name: bench\nstate: {n: {type: integer, reducer: sum}}\nstart: [" + repeat(width, func(i int) string { return fmt.Sprintf("n%d, ", i) }) + "]\nnodes:\n" +
		repeat(size, func(i int) string {
			return fmt.Sprintf("  n%d: {wait: %dns, set: {n: 1}, next: %s}\n", i, int64(times[i]/longest*float64(criticalPath)), next[i])
		})
}
