package runtime_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/internal/chattest"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// agent has bare arrays, an optional property and a bound, each of which some endpoint refuses.
const (
	agentTools   = `tools: {echo: {parameters: {type: object, properties: {value: any, tags: array}}, call: {func: echo}}}`
	agentReturns = `returns: {type: object, properties: {age: {type: integer, minimum: 0}, note: string}, required: [age]}`
)

// callsThenAnswers is a model that calls `echo` until it has seen so many results.
func callsThenAnswers(results int) func(*chattest.Request) chattest.Intent {
	return func(r *chattest.Request) chattest.Intent {
		seen := 0
		for _, message := range r.Messages {
			seen += strings.Count(jsonvalue.Text(message.Content), "\nECHOED")
		}
		if seen < results && len(r.Tools) > 0 && r.Tools[0].Function.Name == "echo" {
			return chattest.Intent{Calls: []chattest.Function{{Name: "echo", Arguments: `{"value": "It\nECHOED"}`}}}
		}
		return chattest.Intent{Text: fmt.Sprintf(`{"age": %d}`, seen), Shaped: true}
	}
}

// runOn runs one node with the providers `a` and `b`, whose model `m` has these settings.
func runOn(t *testing.T, a, b, settings, keys string) *runtime.Run {
	t.Helper()
	return runGraph(t, agentTools+`
providers:
  a: {base_url: "`+a+`", models: {m: `+settings+`}}
  b: {base_url: "`+b+`", models: {m: `+settings+`}}
state: {answer: any, turns: array}
start: ask
nodes:
  ask: {retry: false, `+keys+`, set: {answer: "${{ result }}", turns: "${{ meta.messages }}"}, next: end}`, nil, commonFuncs)
}

func settingsOf(e chattest.Endpoint) string {
	settings := object{}
	if e.Settings.Params != nil {
		settings["params"] = e.Settings.Params
	}
	if e.Settings.Structured != "" {
		settings["structured"] = e.Settings.Structured
	}
	return jsonvalue.Text(settings)
}

func TestEveryEndpointTakesOurRequests(t *testing.T) {
	const ask = `llm: {model: a/m, prompt: Hi, tools: [echo]`
	for _, e := range chattest.Endpoints {
		for name, c := range map[string]struct {
			settings, keys string
			age            int
		}{
			"tools and returns with no setting": {"{}", ask + "}", 2},
			"streamed":                          {settingsOf(e), ask + ", stream: true}", 2},
			"a required call":                   {"{}", ask + ", params: {tool_choice: required}}", 2},
			"a named call":                      {"{}", ask + ", params: {tool_choice: {type: function, function: {name: echo}}}}", 2},
			"the last turn":                     {"{}", ask + ", max_turns: 2, last_turn: answer, params: {tool_choice: auto, parallel_tool_calls: true}}", 1},
			"the last turn through a tool":      {"{structured: tool}", ask + ", max_turns: 2, last_turn: answer}", 1},
			"through a tool":                    {"{structured: tool}", ask + "}", 2},
			"through a tool alone":              {"{structured: tool}", "llm: {model: a/m, prompt: Hi}", 0},
			"in the prompt":                     {"{structured: prompt}", "llm: {model: a/m, system: Be brief., prompt: Hi}", 0},
			"response_format removed":           {"{}", "llm: {model: a/m, prompt: Hi, params: {response_format: null}}", 0},
			"a document":                        {settingsOf(e), "llm: {model: a/m, prompt: Hi, attachments: [URL/report.pdf]}", 0},
		} {
			t.Run(e.Name+"/"+name, func(t *testing.T) {
				server := e.Serve(t, callsThenAnswers(2))
				run := runOn(t, server.URL, server.URL, c.settings, strings.ReplaceAll(c.keys, "URL", server.URL)+", "+agentReturns)
				wantJSON(t, run, fmt.Sprintf(`{"failures": [], "outputs": {"answer": {"age": %d}}}`, c.age))
				if refusals := server.Refusals(); len(refusals) > 0 {
					t.Errorf("it refused %q", refusals)
				}
			})
		}
	}
}

// A setting in the manual is there for a reason, and the stand-ins do refuse.
func TestSomeEndpointsNeedTheirSettings(t *testing.T) {
	for name, c := range map[string]struct{ more, want string }{
		"Anthropic": {"", "strict"}, "DeepSeek": {"", "unavailable"}, "Mistral": {", stream: true", "stream_options"}, "Groq": {", stream: true", "streaming"},
		"Gemini": {", tools: [echo], params: {response_format: {type: json_object}}", "cannot be combined"},
	} {
		server := chattest.Named(name).Serve(t, callsThenAnswers(0))
		run := runOn(t, server.URL, server.URL, "{}", "llm: {model: a/m, prompt: Hi"+c.more+"}, "+agentReturns)
		if run.Error == nil || !strings.Contains(run.Error.Message, c.want) {
			t.Errorf("%s gave %v, want a refusal with %q", name, run.Error, c.want)
		}
	}
}

// failingAfterOne passes one request on, and is down from then on.
func failingAfterOne(t *testing.T, address string) string {
	asked := false
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if asked {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		asked = true
		http.Redirect(w, r, address, http.StatusTemporaryRedirect)
	})
}

func TestEveryEndpointGoesOnWithAnothersCalls(t *testing.T) {
	for _, first := range chattest.Endpoints {
		started := runOn(t, first.Serve(t, callsThenAnswers(1)).URL, "http://unused.invalid", "{}", "llm: {model: a/m, prompt: Hi, tools: [echo]}, "+agentReturns)
		turns := started.Outputs["turns"].([]any)
		for _, second := range chattest.Endpoints {
			t.Run(first.Name+" to "+second.Name, func(t *testing.T) {
				a, b := first.Serve(t, callsThenAnswers(3)), second.Serve(t, callsThenAnswers(3))
				run := runOn(t, failingAfterOne(t, a.URL), b.URL, "{}", "llm: {model: a/m, fallback_models: [b/m], prompt: Hi, tools: [echo]}, "+agentReturns)
				wantJSON(t, run, `{"failures": [{"status": 503}], "outputs": {"answer": {"age": 3}}}`)
				if refusals := b.Refusals(); second.Name == "Mistral" && len(refusals) > 0 {
					t.Errorf("new ids should have been enough, but it refused %q", refusals)
				}
				// As after a hand-over: the calls stand in `messages`, and the user speaks next.
				history := jsonvalue.Text([]any{object{"role": "user", "content": "Hi"}, turns[0], turns[1], object{"role": "user", "content": "And?"}})
				run = runOn(t, b.URL, b.URL, "{}", "llm: {model: a/m, tools: [echo], messages: "+history+"}, "+agentReturns)
				wantJSON(t, run, `{"failures": [], "outputs": {"answer": {"age": 3}}}`)
			})
		}
	}
}

func TestAnAnswerInProseIsAskedForAgainWithoutTheTools(t *testing.T) {
	for _, e := range chattest.Endpoints {
		if e.Settings.Structured == "prompt" {
			continue
		}
		t.Run(e.Name, func(t *testing.T) {
			server := e.Serve(t, func(r *chattest.Request) chattest.Intent {
				intent := callsThenAnswers(1)(r)
				if r.Format.Type == "" {
					return chattest.Intent{Text: "She is one.", Calls: intent.Calls}
				}
				return intent
			})
			run := runOn(t, server.URL, server.URL, settingsOf(e), "llm: {model: a/m, prompt: Hi, tools: [echo], stream: true, params: {parallel_tool_calls: false}}, "+agentReturns)
			wantJSON(t, run, `{"failures": [], "outputs": {"answer": {"age": 1}}}`)
		})
	}
}
