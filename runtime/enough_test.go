package runtime_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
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

// raceOfSubgraphs has the vendor a start after a second, and b after two. Each tidies up after three more.
func raceOfSubgraphs(t *testing.T) *plan.Plan {
	t.Helper()
	dir := t.TempDir()
	child := "name: child\ninputs: {vendor: string}\nstart: pause\nfinally: linger\nnodes:\n" +
		"  pause: {wait: \"${{ inputs.vendor == 'a' ? '1s' : '2s' }}\", next: work}\n  linger: {wait: 3s, next: tidy}\n" +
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
	return p
}

func TestASubgraphWinsBeforeItsFinally(t *testing.T) {
	p := raceOfSubgraphs(t)
	inWorld(t, func(w *world) {
		w.run(p, `{"status": "completed"}`)
		w.called("a tidy a completed tidy b stopped")
	})
}

func TestAFailedCleanUpOfACancelledItemDoesNotHideAndIsRepaired(t *testing.T) {
	p := raceOfSubgraphs(t)
	inWorld(t, func(w *world) {
		w.setDown("a hangs", "tidy a stopped")
		const degraded = `{"status": "degraded", "dead_letters": [{"node": "race/tidy", "item": "a"}]}`
		w.run(p, degraded)
		w.called("a b tidy a stopped tidy b completed")
		w.repair(degraded)
		w.called("tidy a stopped")
		w.setDown()
		w.repair(`{"status": "completed"}`)
		w.called("tidy a stopped")
		w.distinctKeys("tidy a stopped", 1)
	})
}
