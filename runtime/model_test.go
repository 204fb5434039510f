package runtime_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const modelKey = "sk-very-secret"

// models is a chat endpoint that follows a script, and an engine that uses it.
type models struct {
	*testing.T
	url    string
	key    string
	engine *runtime.Engine
	events []event.Event

	mu       sync.Mutex
	script   map[string][]string // replies by model; the last repeats
	requests []object
	lastBody string
}

// newModels takes for a reply a status, a stream that starts with "data:", or a body.
func newModels(t *testing.T, script map[string][]string) *models {
	m := &models{T: t, key: modelKey, script: script}
	m.engine = runtime.New(runtime.Config{Funcs: commonFuncs, Store: store.NewMemory(), Secret: func(string) string { return m.key }})
	m.url = serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		parsed, err := jsonvalue.Parse(body)
		if err != nil || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+m.key {
			t.Errorf("the endpoint got %s %v %s", r.URL, r.Header, body)
			return
		}
		m.mu.Lock()
		m.requests, m.lastBody = append(m.requests, parsed.(object)), string(body)
		name := parsed.(object)["model"].(string)
		reply := m.script[name][0]
		if len(m.script[name]) > 1 {
			m.script[name] = m.script[name][1:]
		}
		m.mu.Unlock()
		var status int
		if _, err := fmt.Sscan(reply, &status); err == nil {
			http.Error(w, `{"error": {"message": "not now"}}`, status)
			return
		}
		if strings.HasPrefix(reply, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		_, _ = io.WriteString(w, reply)
	})
	return m
}

// run runs a graph whose one node has these keys, with more at the top level.
func (m *models) run(keys, more string) *runtime.Run {
	m.Helper()
	p := compile(m, more+`
inputs: {api: string}
secrets: [KEY]
defaults: {retry: {delay: 1ms}}
providers:
  one: {base_url: "${{ inputs.api }}/v1", api_key: "${{ secrets.KEY }}", models: {blind: {accepts: [text]}}}
  two: {base_url: "${{ inputs.api }}/v1/", api_key: "${{ secrets.KEY }}", models: {tuned: {params: {temperature: null, seed: 7}}, strict: {structured: strict}}}
state: {answer: any, meta: any}
start: ask
nodes:
  ask: {`+keys+`, set: {answer: "${{ result }}", meta: "${{ meta }}"}, next: end}`)
	run, _ := m.engine.Run(m.Context(), p, runtime.Options{
		ID: "r", Inputs: object{"api": m.url}, OnEvent: func(e event.Event) { m.events = append(m.events, e) },
	})
	return run
}

func (m *models) wantAsked(want ...string) {
	m.Helper()
	var asked []string
	for _, request := range m.requests {
		asked = append(asked, request["model"].(string))
	}
	if !slices.Equal(asked, want) {
		m.Errorf("the models asked were %v, want %v", asked, want)
	}
}

func completion(message object, reason string) string {
	return jsonvalue.Text(object{
		"choices": []any{object{"message": message, "finish_reason": reason}},
		"usage":   object{"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10},
	})
}

func says(text string) string {
	return completion(object{"role": "assistant", "content": text}, "stop")
}

func TestAnOverloadedModelIsTriedFourTimesAndThenTheNext(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {"529"}, "small": {"429", says("hello")}})
	run := m.run(`llm: {model: one/big, fallback_models: [two/small], system: Be brief., prompt: Hi, params: {temperature: 0.5}}`, "")
	m.wantAsked("big", "big", "big", "big", "small", "small")
	wantJSON(t, run, `{"status": "completed", "failures": [{"node": "ask", "code": "http", "status": 529, "attempts": 4}],
		"outputs": {"answer": "hello", "meta": {"model": "two/small", "usage": {"total_tokens": 10}, "messages": [{"role": "assistant", "content": "hello"}]}}}`)
	wantJSON(t, m.requests[0], `{"temperature": 0.5, "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]}`)
	if !strings.Contains(run.Failures[0].Message, "one/big") {
		t.Errorf("the failure does not name the model: %s", run.Failures[0].Message)
	}
}

// brokenBy is a stream that reports an error after some text, and then ends as if all were well.
func brokenBy(report string) string {
	return `data: {"choices": [{"delta": {"content": "Once"}}]}` + "\n\n" + report + "\n\ndata: [DONE]\n\n"
}

func TestWhichRepliesAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		reply    string
		code     event.Code
		attempts int
	}{
		"401": {"401", event.HTTPStatus, 1}, "403": {"403", event.HTTPStatus, 1}, "404": {"404", event.HTTPStatus, 1},
		"429": {"429", event.HTTPStatus, 4}, "500": {"500", event.HTTPStatus, 4},
		"a refusal":          {completion(object{"refusal": "no"}, "stop"), event.Model, 1},
		"a truncated answer": {completion(object{"content": "Once upon"}, "length"), event.Model, 1},
		"a full context":     {completion(object{"content": "Once upon"}, "model_length"), event.Model, 1},
		"an aborted answer":  {completion(object{"content": "Once upon"}, "abort"), event.BadResult, 4},
		"a starved server":   {completion(object{"content": "Once upon"}, "insufficient_system_resource"), event.BadResult, 4},
		"an error chunk":     {brokenBy(`data: {"error": {"code": 502}}`), event.HTTPStatus, 4},
		"an error object":    {brokenBy(`data: {"object": "error", "code": 400}`), event.HTTPStatus, 1},
		"an error event":     {brokenBy("event: error\ndata: Overloaded"), event.BadResult, 4},
		"an error line":      {brokenBy(`error: {"code": 500}`), event.HTTPStatus, 4},
		"a filtered answer":  {completion(object{"content": nil}, "content_filter"), event.Model, 1},
		"an empty answer":    {says(" "), event.BadResult, 4},
		"a web page":         {"<html>", event.BadResult, 4},
		"no choices":         {`{"choices": []}`, event.BadResult, 4},
		"a wrong shape":      {`{"choices": [{"message": {"content": 5}}]}`, event.BadResult, 4},
		"an error under 200": {`{"error": {"code": 403, "message": "no credit"}}`, event.HTTPStatus, 1},
		"a broken stream":    {"data: " + `{"choices": [{"delta": {"content": "Once"}}]}` + "\n\ndata: {\"cho", event.Connection, 4},
	} {
		t.Run(name, func(t *testing.T) {
			run := newModels(t, map[string][]string{"big": {c.reply}}).run(`llm: {model: one/big, prompt: Hi}`, "")
			wantJSON(t, run, fmt.Sprintf(`{"error": {"code": "node_failed", "cause": {"code": "%s", "attempts": %d}}}`, c.code, c.attempts))
		})
	}
}

func TestStructuredAnswers(t *testing.T) {
	const person = `{type: object, properties: {age: integer}, required: [age]}`
	for name, c := range map[string]struct {
		returns      string
		replies      []string
		want, schema string
	}{
		"an object":          {person, []string{says(`{"age": 3}`)}, `{"age": 3}`, `{"required": ["age"]}`},
		"in a fence":         {person, []string{says("```json\n{\"age\": 3}\n```")}, `{"age": 3}`, `{"type": "object"}`},
		"amid prose":         {person, []string{says("Here it is:\n```JSON\n{\"age\": 3}\n```\nAnything else?")}, `{"age": 3}`, `{"type": "object"}`},
		"after thoughts":     {person, []string{says("<think>```{}```?</think>\n{\"age\": 3}")}, `{"age": 3}`, `{"type": "object"}`},
		"a fence in a value": {person, []string{says("{\"age\": 3, \"a\": \"```1```</think>\"}")}, `{"age": 3}`, `{"type": "object"}`},
		"wrong at first":     {person, []string{says(`three`), says(`{"age": "3"}`), says(`{"age": 3}`)}, `{"age": 3}`, `{"type": "object"}`},
		"a list":             {`array`, []string{says(`{"value": [1]}`)}, `[1]`, `{"properties": {"value": {"type": "array"}}}`},
		"one word of two":    {`{type: string, enum: [spam, ham]}`, []string{says(`ham`)}, `"ham"`, `{"required": ["value"]}`},
	} {
		t.Run(name, func(t *testing.T) {
			m := newModels(t, map[string][]string{"big": c.replies})
			wantJSON(t, m.run(`llm: {model: one/big, prompt: Hi}, returns: `+c.returns, ""), `{"failures": [], "outputs": {"answer": `+c.want+`}}`)
			wantJSON(t, m.requests[0], `{"response_format": {"type": "json_schema", "json_schema": {"schema": `+c.schema+`}}}`)
		})
	}
}

// A model writes fields in the order of the schema, so it reasons only if that comes before its answer.
func TestAModelGetsPropertiesInTheOrderWritten(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {says(`{"value": []}`)}})
	m.run(`llm: {model: one/big, prompt: Hi}, returns: {type: array, items: {properties: {why: {properties: {z: any, a: any}}, answer: any}}}`, "")
	if want := `"items":{"properties":{"why":{"properties":{"z":{},"a":{}}},"answer":{}}}`; !strings.Contains(m.lastBody, want) {
		t.Errorf("the request lacks %s: %s", want, m.lastBody)
	}
}

func TestAModelIsNotSentMediaThatItCannotTake(t *testing.T) {
	m := newModels(t, map[string][]string{"sighted": {says("a cat")}})
	run := m.run(`llm: {model: one/blind, fallback_models: [one/sighted], prompt: What is it?, attachments: '${{ [inputs.api + "/cat.png"] }}'}`, "")
	m.wantAsked("sighted")
	wantJSON(t, run, `{"failures": [{"code": "unsupported_media"}], "outputs": {"answer": "a cat"}}`)
	wantJSON(t, m.requests[0], `{"messages": [{"content": [{"type": "text"}, {"type": "image_url", "image_url": {"url": "`+m.url+`/cat.png"}}]}]}`)
}

func TestAResultWhoseCallWasTrimmedIsNotSent(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {says("ok")}})
	m.run(`llm: {model: one/big, messages: [{role: tool, tool_call_id: gone, content: "4"}, {role: user, content: And now?}]}`, "")
	wantJSON(t, m.requests[0], `{"messages": [{"role": "user"}]}`)
}

func stream(deltas ...string) (body string) {
	for _, delta := range deltas {
		body += `data: {"choices": [{"delta": ` + delta + "}]}\r\n\r\n: keep-alive\n\n"
	}
	return body + `data: {"choices": [], "usage": {"total_tokens": 5}}` + "\n\ndata: [DONE]\n\n"
}

func TestStreamedToolCallsAreToldApart(t *testing.T) {
	piece := func(id, name, arguments string) string {
		return jsonvalue.Text(object{"tool_calls": []any{object{"index": 0, "id": id, "function": object{"name": name, "arguments": arguments}}}})
	}
	for name, c := range map[string]struct{ pieces, want []string }{
		"by their ids":           {[]string{piece("a", "echo", `{"value": 1}`), piece("b", "echo", ""), piece("", "", `{"value": 2}`)}, []string{"1", "2"}},
		"without ids":            {[]string{piece("", "echo", `{"value": 1}`), piece("", "echo", `{"value": 2}`)}, []string{"1", "2"}},
		"an id for each piece":   {[]string{piece("a", "echo", ""), piece("b", "", `{"value"`), piece("c", "", `: 1}`)}, []string{"1"}},
		"the name in each piece": {[]string{piece("", "echo", `{"value":`), piece("", "echo", `{"a": 1}}`), piece("", "echo", "")}, []string{`{"a":1}`}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newModels(t, map[string][]string{"big": {stream(c.pieces...), says("done")}})
			wantJSON(t, m.run(`llm: {model: one/big, prompt: Hi, stream: true, tools: [echo]}`, "tools: {echo: {call: {func: echo}}}"), `{"failures": []}`)
			m.wantResults(c.want...)
		})
	}
}

func TestTokensAreShownLiveAndMasked(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {
		stream(`{"tool_calls": [{"index": 0, "id": "c", "function": {"name": "echo", "arguments": "{\"val"}}]}`, `{"tool_calls": [{"index": 0, "function": {"arguments": "ue\": 1}"}}]}`),
		stream(`{"content": "The key "}`, `{"content": "is sk-very"}`, `{"content": "-secret"}`, `{"content": ", sk"}`),
	}})
	run := m.run(`llm: {model: one/big, prompt: Hi, stream: true, tools: [echo]}`, "tools: {echo: {call: {func: echo}}}")
	wantJSON(t, run.Outputs, `{"answer": "The key is ***, sk", "meta": {"usage": {"total_tokens": 10}}}`)
	wantJSON(t, m.requests[1], `{"stream": true, "messages": [{"role": "user"}, {"role": "assistant"}, {"tool_call_id": "c", "content": "1"}]}`)
	var tokens []string
	for _, e := range m.events {
		if e.Type == event.Token {
			tokens = append(tokens, e.Result.(string))
		}
	}
	if len(tokens) < 2 || strings.Join(tokens, "") != run.Outputs["answer"] {
		t.Errorf("the tokens were %q", tokens)
	}
	if kept, _ := m.engine.History(t.Context(), "r", 0); len(kept) != len(m.events)-len(tokens) {
		t.Errorf("%d of %d events were kept", len(kept), len(m.events))
	}
}

func TestAnAnswerInPartsIsJoined(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {
		`{"choices": [{"message": {"content": [{"type": "text", "text": "hel"}, {"type": "thinking"}, {"type": "text", "text": "lo"}]}}]}`,
	}})
	wantJSON(t, m.run(`llm: {model: one/big, prompt: Hi}`, "").Outputs, `{"answer": "hello"}`)
}
