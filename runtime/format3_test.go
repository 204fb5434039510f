package runtime_test

import (
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/scenario"
	"github.com/graphc/graphc/runtime/store"
)

// What a store keeps for searches is part of its format too.
func TestAMockedRunOfFormat3IsFoundAndCarriesOn(t *testing.T) {
	const id = "2026-k3v9"
	forNewRuns := func(string) (*scenario.Scenario, error) { return nil, nil }
	engine := runtime.New(runtime.Config{Store: openCopy(t, "format3", "mocked.db"), Mocks: scenario.Mocks(forNewRuns)})
	for _, query := range []store.Query{{Search: "GROSSE STR"}, {Search: "k3v"}, {Inputs: []string{"street=Große Straße"}}, {NeedsPerson: true}} {
		wantFound(t, engine, query, id)
	}
	must(engine.Resume(t.Context(), id, runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}}))
	run := must(engine.Resume(t.Context(), id, runtime.ResumeOptions{Answer: &runtime.Answer{Value: false}}))
	wantJSON(t, run.Outputs, `{"seen": [1, 2]}`)
}
