package e2e

import (
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

var (
	modelURL  = flag.String("model-url", "", "the `base_url` of a real model; see docs/endpoints.md")
	modelName = flag.String("model-name", "local", "the name of that model")
)

// askRealModel runs one node, and wants its answer to hold some text.
func (s *site) askRealModel(llm, more, want string) runtime.Run {
	s.Helper()
	s.write("ask.graph.yaml", `
name: ask
providers: {real: {base_url: "`+*modelURL+`"}}
tools:
  weather:
    description: Get the weather in a city.
    parameters: {type: object, properties: {city: string}, required: [city]}
    http: {url: "API/weather/${{ args.city }}"}
state: {answer: any, tokens: integer}
start: ask
nodes:
  ask:
    llm: {model: "real/`+*modelName+`", params: {temperature: 0, max_tokens: 80}, `+llm+`}
    timeout: 5m
    retry: false
    set: {answer: "${{ result }}", tokens: "${{ meta.usage.total_tokens }}"}
    next: end
    `+more)
	run := s.start("run", "ask.graph.yaml", "--events", "events.jsonl").ends("completed")
	answer := jsonvalue.Text(run.Outputs["answer"])
	s.Logf("%s, in %v tokens", answer, run.Outputs["tokens"])
	if !strings.Contains(answer, want) || jsonvalue.Text(run.Outputs["tokens"]) == "0" {
		s.Errorf("want an answer with %q, and a count of its tokens", want)
	}
	return run
}

func TestARealModel(t *testing.T) {
	if *modelURL == "" {
		t.Skip("it needs -model-url")
	}
	const question = `prompt: "What is the capital of France?"`
	t.Run("text", func(t *testing.T) { newSite(t).askRealModel(question, "", "Paris") })
	t.Run("streaming", func(t *testing.T) {
		s := newSite(t)
		run := s.askRealModel(question+", stream: true", "", "Paris")
		var tokens []string
		for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(s.dir, "events.jsonl"))))) {
			var e event.Event
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatal(err)
			}
			if e.Type == event.Token {
				tokens = append(tokens, e.Result.(string))
			}
		}
		if len(tokens) < 2 || strings.Join(tokens, "") != run.Outputs["answer"] {
			t.Errorf("the tokens were %q", tokens)
		}
	})
	t.Run("returns", func(t *testing.T) {
		newSite(t).askRealModel(question, "returns: {type: object, properties: {capital: string}, required: [capital]}", `"capital":"Paris"`)
	})
	for name, c := range map[string]struct{ more, want string }{
		"a tool":             {"", "23"},
		"a tool and returns": {"returns: {type: object, properties: {degrees: integer}, required: [degrees]}", `"degrees":23`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.whenCalled(func(w http.ResponseWriter, _ *http.Request) bool {
				_, _ = io.WriteString(w, "23 degrees")
				return true
			})
			s.askRealModel(`prompt: "What is the weather in Paris?", tools: [weather]`, c.more, c.want)
			if calls := s.called("/weather/Paris"); len(calls) != 1 {
				t.Errorf("the tool was called %d times for Paris", len(calls))
			}
		})
	}
}
