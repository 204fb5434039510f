package runtime_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// A kill between the storing of an answer and its use leaves a run as StoreAnswer does.
func TestASecondAnswerIsToldThatAPlainResumeTakesTheFirst(t *testing.T) {
	const source = "name: g\nstate: {got: any}\nstart: a\nnodes: {a: {interrupt: {message: Well}, set: {got: '${{ result }}'}, next: end}}"
	p, err := compiler.CompileSource("g.graph.yaml", []byte(source)).Plan()
	if err != nil {
		t.Fatal(err)
	}
	engine := runtime.New(runtime.Config{Store: store.NewMemory()})
	if _, err := engine.Run(t.Context(), p, runtime.Options{ID: "r"}); err != nil {
		t.Fatal(err)
	}
	if err := engine.StoreAnswer(t.Context(), "r", runtime.Answer{Value: "first"}); err != nil {
		t.Fatal(err)
	}
	for _, concurrency := range []int{0, 2} { // an answer with limits goes another way
		_, err = engine.Resume(t.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: "second"}, Concurrency: concurrency})
		if !errors.Is(err, event.StaleState) || !strings.Contains(err.Error(), "resume the run without an answer") {
			t.Errorf("with a concurrency of %d, the second answer got %v", concurrency, err)
		}
	}
	run, err := engine.Resume(t.Context(), "r", runtime.ResumeOptions{})
	if err != nil || run.Outputs["got"] != "first" {
		t.Errorf("the resume gave %+v, %v", run, err)
	}
}
