// Command embedder uses graphc from a module of its own.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
)

const graph = `
name: double
state: {answer: integer}
start: ask
nodes:
  ask: {call: {func: half}, set: {answer: "${{ result * 2 }}"}, next: end}
`

func main() {
	half := func(context.Context, map[string]any) (any, error) { return 21, nil }
	plan, err := compiler.CompileSource("double.graph.yaml", []byte(graph)).Plan()
	if err != nil {
		log.Fatal(err)
	}
	run, err := runtime.New(runtime.Config{Funcs: map[string]runtime.Func{"half": half}}).Run(context.Background(), plan, runtime.Options{})
	fmt.Println(run.Status, run.Outputs, err)
}
