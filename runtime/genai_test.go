package runtime_test

import (
	"testing"

	"github.com/graphc/graphc/runtime"
)

func TestSpansDescribeModelsAndToolsWithoutTheirText(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {calls(`look {"value": "private"}`), says("private")}})
	engine, spans := tracedEngine(runtime.Config{Funcs: commonFuncs})
	_, err := engine.Run(t.Context(), compile(t, `
secrets: [KEY]
providers: {one: {base_url: "`+m.url+`/v1", api_key: "${{ secrets.KEY }}", models: {big: {price: {input: 1000, output: 2000}}}}}
tools: {look: {description: Looks., call: {func: echo}}}
start: ask
nodes: {ask: {llm: {model: one/big, prompt: private, tools: [look]}, next: end}}`), runtime.Options{ID: "r"})
	if err != nil {
		t.Fatal(err)
	}
	const chat = "    attempt ask attempt=1 label=one/big gen_ai.operation.name=chat gen_ai.provider.name=one gen_ai.request.model=big " +
		"gen_ai.usage.input_tokens=7 gen_ai.usage.output_tokens=3 cost=0.013\n"
	wantSpans(t, spans, `
run test run.id=r run.status=completed run.failures=0 run.dead_letters=0
  node ask
`+chat+"    attempt ask attempt=1 label=tool look gen_ai.operation.name=execute_tool gen_ai.tool.name=look\n"+chat)
}
