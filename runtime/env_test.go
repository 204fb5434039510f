package runtime_test

import (
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

type variables map[string]string

func (v variables) get(name string) string { return v[name] }

func TestSettingsAreTypedAndChecked(t *testing.T) {
	p := compile(t, `
env:
  CODE: string
  SIZE: {type: integer, minimum: 1}
  TAGS: {type: array, items: string, default: []}
  DRY: {type: boolean, default: true}
start: a
nodes: {a: {next: end}}
outputs: {env: "${{ env }}"}`)
	start := func(env variables) (run *runtime.Run, events int, err error) {
		run, err = runtime.New(runtime.Config{Env: env.get}).Run(t.Context(), p, runtime.Options{OnEvent: func(event.Event) { events++ }})
		return run, events, err
	}
	run, _, _ := start(variables{"CODE": "007", "SIZE": "007", "TAGS": "[a, b]", "DRY": "false\r\n"})
	wantJSON(t, run.Outputs, `{"env": {"CODE": "007", "SIZE": 7, "TAGS": ["a", "b"], "DRY": false}}`)
	run, _, _ = start(variables{"CODE": "x\n", "SIZE": "1", "DRY": ""})
	wantJSON(t, run.Outputs, `{"env": {"CODE": "x", "SIZE": 1, "TAGS": [], "DRY": true}}`)

	for want, env := range map[string]variables{
		"the setting `CODE` is not set; the setting `SIZE` is not set": {},
		"the setting `SIZE`: ":                  {"CODE": "x", "SIZE": "0"},
		"the setting `DRY`: ":                   {"CODE": "x", "SIZE": "1", "DRY": "perhaps"},
		"the setting `CODE` is not valid UTF-8": {"CODE": "caf\xe9", "SIZE": "1"},
	} {
		_, events, err := start(env)
		if wantError(t, err, event.InvalidInput, want); events > 0 {
			t.Errorf("%d events came before %q", events, want)
		}
	}
}

const runsChild = `
state: {inner: object}
start: a
nodes:
  a: {graph: {file: child.graph.yaml}, set: {inner: "${{ result }}"}, next: end}
`

func TestEachGraphTypesItsOwnSettings(t *testing.T) {
	p := withChild(t, `
env: {SIZE: integer, MODE: {type: string, default: fast}}
outputs: {env: "${{ env }}", inner: "${{ state.inner }}"}`+runsChild, `
env: {SIZE: string, MODE: {type: string, default: slow}, OWN: integer}
start: a
nodes: {a: {next: end}}
outputs: {env: "${{ env }}"}`)
	env := variables{"SIZE": "5"}
	engine := runtime.New(runtime.Config{Env: env.get})
	_, err := engine.Run(t.Context(), p, runtime.Options{})
	wantError(t, err, event.InvalidInput, "the setting `OWN` of `child` is not set")
	env["OWN"] = "1"
	run, _ := engine.Run(t.Context(), p, runtime.Options{})
	wantJSON(t, run.Outputs, `{"env": {"SIZE": 5, "MODE": "fast"}, "inner": {"env": {"SIZE": "5", "MODE": "slow", "OWN": 1}}}`)
	if _, leaked := run.Outputs["env"].(object)["OWN"]; leaked {
		t.Error("the graph sees its subgraph's setting")
	}
}

func TestASubgraphCannotRecordASecret(t *testing.T) {
	p := withChild(t, "secrets: [TOKEN]"+runsChild, `
env: {TOKEN: integer}
start: a
nodes: {a: {next: end}}
outputs: {token: "${{ env.TOKEN }}"}`)
	env := variables{"TOKEN": "open sesame"}
	_, err := runtime.New(runtime.Config{Env: env.get, Secret: env.get}).Run(t.Context(), p, runtime.Options{})
	if wantError(t, err, event.InvalidInput, "`TOKEN` of `child` has the name of a secret"); strings.Contains(err.Error(), "sesame") {
		t.Errorf("the error has the secret: %v", err)
	}
}

func TestARunKeepsItsSettings(t *testing.T) {
	p := compile(t, `
env: {SIZE: integer}
start: ask
nodes:
  ask: {interrupt: {message: go?}, next: try}
  try: {call: {func: broken}, next: end, fallback: dead_letter}
outputs: {half: "${{ env.SIZE % 4 }}"}`)
	env := variables{"SIZE": "7"}
	engine := runtime.New(runtime.Config{Env: env.get, Store: store.NewMemory(), Funcs: commonFuncs})
	run, _ := engine.Run(t.Context(), p, runtime.Options{ID: "one"})
	wantJSON(t, run, `{"status": "paused"}`)
	env["SIZE"] = "not a number"
	if _, err := engine.Fork(t.Context(), "one", 1, "two"); err != nil {
		t.Fatal(err)
	}
	run, _ = engine.Resume(t.Context(), "two", runtime.ResumeOptions{})
	wantJSON(t, run, `{"status": "paused"}`)
	for _, id := range []string{"one", "two"} {
		run, _ = engine.Resume(t.Context(), id, runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
		wantJSON(t, run, `{"status": "degraded", "outputs": {"half": 3}}`)
		run, _ = engine.Repair(t.Context(), id, runtime.ResumeOptions{})
		wantJSON(t, run, `{"status": "degraded", "outputs": {"half": 3}}`)
	}
}
