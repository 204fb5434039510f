package server

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func TestAQuestionInASubgraphOrAToolHasItsForm(t *testing.T) {
	w := newWorld(t)
	api := w.outside(func(out http.ResponseWriter, _ *http.Request, _ bool) {
		_, _ = out.Write([]byte(`{"choices": [{"message": {"tool_calls": [{"id": "1", "function": {"name": "enquire", "arguments": "{}"}}]}}]}`))
	})
	folder := t.TempDir()
	for name, source := range map[string]string{
		"inner": "start: ask\nnodes: {ask: {interrupt: {message: How many}, returns: {type: integer, title: Inner count}, next: end}}",
		"outer": `
providers: {p: {base_url: "` + api + `"}}
tools:
  enquire: {description: Asks., graph: {file: inner.graph.yaml}}
start: [once, each, agent]
nodes:
  once: {graph: {file: inner.graph.yaml}, next: end}
  each: {foreach: "[1, 2]", graph: {file: inner.graph.yaml}, next: end}
  agent: {llm: {model: p/m, prompt: Ask., tools: [enquire]}, next: end}`,
	} {
		if err := os.WriteFile(filepath.Join(folder, name+".graph.yaml"), []byte("name: "+name+"\n"+source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := w.serve(Config{Graphs: []*plan.Plan{must(must(compiler.CompileFile(filepath.Join(folder, "outer.graph.yaml"))).Plan())}})
	run := s.want(200, "paused", `POST /v1/graphs/outer/runs {"run_id": "r", "wait": true}`)
	questions := must(jsonvalue.Parse([]byte(run))).(object)["interrupts"].([]any)
	if len(questions) != 4 {
		t.Fatalf("the run is %s", run)
	}
	for _, question := range questions {
		s.want(200, "Inner count", "GET /viewer/runs/r/form?node="+url.QueryEscape(question.(object)["node"].(string)))
	}
	for _, node := range []string{"", "once", "once/ask/more", "agent/other/ask"} {
		s.want(404, "has no question", "GET /viewer/runs/r/form?node="+node)
	}
}
