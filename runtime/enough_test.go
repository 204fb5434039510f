package runtime_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/graphc/graphc/compiler"
)

func raced(list, enough string) string {
	return `
state: {quotes: {type: array, reducer: append}}
start: quote
nodes:
  quote: {foreach: "` + list + `", enough: ` + enough + `, ` + ask("${{ item }}", "") + `, set: {quotes: ["${{ result }}"]}, next: extra}
  extra: {` + ask("extra", "") + `, next: end, fallback: dead_letter}`
}

func TestEnoughCancelsTheSlowAndARepairKeepsTheWinners(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("a hangs", "extra")
		const outputs = `"outputs": {"quotes": ["b says hello", "c says hello"]}`
		w.run(compile(t, raced("['a', 'b', 'c']", "2")), `{"status": "degraded", `+outputs+`, "failures": [{"node": "extra"}]}`)
		w.calls = nil // the slow one may be cancelled before it is called
		w.setDown()
		w.repair(`{"status": "completed", ` + outputs + `}`)
		w.called("extra")
	})
}

func TestEnoughOutOfReachFailsTheNodeAndAResumeGoesOn(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("b")
		w.run(compile(t, raced("['a', 'b', 'c']", "3, concurrency: 1")), `{"status": "failed", "failures": [{"item": "b"}]}`)
		w.called("a b")
		w.setDown()
		w.resume(nil, `{"status": "completed", "outputs": {"quotes": ["a says hello", "b says hello", "c says hello"]}}`)
		w.called("b c extra")
	})
	inWorld(t, func(w *world) {
		w.run(compile(t, raced("[]", "1")), `{"status": "failed", "failures": [{"code": "failed", "index": null}]}`)
		w.called("")
	})
}

func TestAFailedCleanUpOfACancelledItemDoesNotHide(t *testing.T) {
	dir := t.TempDir()
	child := "name: child\ninputs: {vendor: string}\nstart: pause\nfinally: tidy\nnodes:\n  pause: {wait: 1s, next: work}\n" +
		"  work: {" + ask("${{ inputs.vendor }}", "") + ", next: end}\n  tidy: {" + ask("tidy ${{ inputs.vendor }} ${{ run.status }}", "") + ", next: end}"
	if err := os.WriteFile(filepath.Join(dir, "child.graph.yaml"), []byte(child), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := compiler.CompileSource(filepath.Join(dir, "main.graph.yaml"), []byte(`name: main
start: race
nodes:
  race: {foreach: "['a', 'b']", enough: 1, graph: {file: child.graph.yaml, inputs: {vendor: "${{ item }}"}}, next: end}`)).Plan()
	if err != nil {
		t.Fatal(err)
	}
	inWorld(t, func(w *world) {
		w.setDown("a hangs", "tidy a stopped")
		w.run(p, `{"status": "degraded", "dead_letters": [{"node": "race/tidy", "item": "a"}]}`)
	})
}
