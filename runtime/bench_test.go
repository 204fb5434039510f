package runtime_test

import (
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

const (
	benchState = "limits: {max_steps: 0}\nstate: {n: {type: integer, reducer: sum}, log: {type: array, reducer: append}}\n"
	benchWork  = `call: {func: echo, with: {value: "${{ len(state.log) }}"}}, set: {n: 1, log: ["${{ result }}"]}`
)

func lines(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i))
	}
	return text.String()
}

// Each shape runs `size` nodes that read and append to one array.
var shapes = []struct {
	name   string
	source func(size int) string
}{
	{"chain", func(size int) string {
		return "start: n0\nnodes:\n" + lines(size, func(i int) string { return fmt.Sprintf("  n%d: {%s, next: n%d}\n", i, benchWork, i+1) }) +
			fmt.Sprintf("  n%d: {next: end}\n", size)
	}},
	{"loop", func(size int) string {
		return fmt.Sprintf("start: a\nnodes:\n  a: {%s, next: [{when: state.n < %d, to: a}, {else: end}]}\n", benchWork, size)
	}},
	{"fan-out", func(size int) string {
		return "start: [" + lines(size, func(i int) string { return fmt.Sprintf("n%d, ", i) }) + "]\nnodes:\n" +
			lines(size, func(i int) string { return fmt.Sprintf("  n%d: {%s, next: merge}\n", i, benchWork) }) + "  merge: {next: end}\n"
	}},
	{"looped-diamond", func(size int) string {
		return fmt.Sprintf("start: a\nnodes:\n  a: {next: [l, r]}\n  l: {%s, next: z}\n  r: {%[1]s, next: z}\n  z: {next: [{when: state.n < %d, to: a}, {else: end}]}\n", benchWork, size)
	}},
	{"layers", func(size int) string { // every node waits for both of the layer before
		return "start: [n0, n1]\nnodes:\n" + lines(size, func(i int) string {
			return fmt.Sprintf("  n%d: {%s, next: [n%d, n%d]}\n", i, benchWork, i/2*2+2, i/2*2+3)
		}) + fmt.Sprintf("  n%d: {next: end}\n  n%d: {next: end}\n", size, size+1)
	}},
	{"foreach", foreachOf},
}

func foreachOf(size int) string {
	return fmt.Sprintf("start: a\nnodes:\n  a: {foreach: 1..%d, %s, next: end}\n", size, benchWork)
}

// Cost is linear if ns/node stays level from one size to the next.
func BenchmarkRun(b *testing.B) {
	engine := runtime.New(runtime.Config{Funcs: commonFuncs})
	for _, shape := range shapes {
		for _, size := range []int{1000, 10000} {
			b.Run(fmt.Sprint(shape.name, "/", size), func(b *testing.B) {
				p := compile(b, benchState+shape.source(size))
				run := func() {
					if run, err := engine.Run(b.Context(), p, runtime.Options{}); err != nil || len(run.Outputs["log"].([]any)) != size {
						b.Fatal(run.Outputs["n"], err)
					}
				}
				run() // the first loads the plan
				b.ReportAllocs()
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/node")
			})
		}
	}
}

// Run it alone: the memory is all that the process has ever had from the system.
func BenchmarkForeach(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		for _, kept := range []string{"unstored", "sqlite"} {
			b.Run(fmt.Sprint(kept, "/", size), func(b *testing.B) {
				config := runtime.Config{Funcs: commonFuncs}
				if kept == "sqlite" {
					var err error
					if config.Store, err = sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "runs.db")); err != nil {
						b.Fatal(err)
					}
					defer config.Store.Close()
				}
				engine, p := runtime.New(config), compile(b, benchState+foreachOf(size))
				for b.Loop() {
					if run, err := engine.Run(b.Context(), p, runtime.Options{}); err != nil || run.Outputs["n"] != size {
						b.Fatal(run.Outputs["n"], err)
					}
				}
				var memory goruntime.MemStats
				goruntime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/item")
			})
		}
	}
}
