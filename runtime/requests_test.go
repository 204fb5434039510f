package runtime_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func TestAModelsParamsAreItsAlone(t *testing.T) {
	m := newModels(t, map[string][]string{"tuned": {"404"}, "big": {says("ok")}})
	m.run(`llm: {model: two/tuned, fallback_models: [two/big], prompt: Hi, params: {temperature: 1, seed: 1}}`, "")
	wantJSON(t, m.requests[0], `{"seed": 7}`)
	wantJSON(t, m.requests[1], `{"seed": 1, "temperature": 1}`)
	if _, sent := m.requests[0]["temperature"]; sent {
		t.Errorf("nil did not remove the field: %v", m.requests[0])
	}
}

func TestAStrictModelsNullsAreAbsentProperties(t *testing.T) {
	m := newModels(t, map[string][]string{"strict": {says(`{"value": [{"name": "Rex", "age": null, "owner": null}]}`)}})
	run := m.run(`llm: {model: two/strict, prompt: Hi}, returns: {type: array, items: {type: object, required: [name, owner],
		properties: {name: string, age: {type: integer, minimum: 0}, owner: {type: [string, "null"]}}}}`, "")
	if got, want := jsonvalue.Text(run.Outputs["answer"]), `[{"name":"Rex","owner":null}]`; got != want {
		t.Errorf("the answer is %s, want %s", got, want)
	}
	const want = `"properties":{"name":{"type":"string"},"age":{"anyOf":[{"description":"{\"minimum\":0}","type":"integer"},{"type":"null"}]},"owner":`
	if !strings.Contains(m.lastBody, want) || !strings.Contains(m.lastBody, `"strict":true`) {
		t.Errorf("the request lacks %s: %s", want, m.lastBody)
	}
}

func TestWhatStrictCannotSayGoesIntoThePrompt(t *testing.T) {
	for _, open := range []string{"object", "array", "any", "{type: object, properties: {a: string}, additionalProperties: string}"} {
		m := newModels(t, map[string][]string{"strict": {says(`{}`)}})
		m.run(`llm: {model: two/strict, prompt: Hi}, returns: {type: object, properties: {more: `+open+`}}`, "")
		wantJSON(t, m.requests[0], `{"messages": [{"role": "system"}, {"content": "Hi"}]}`)
		if m.requests[0]["response_format"] != nil || !strings.Contains(m.lastBody, `\"more\"`) {
			t.Errorf("with %s, the request is %s", open, m.lastBody)
		}
	}
}

func TestBothRequestsForOneAnswerAreCounted(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {says("Three."), says(`{"age": 3}`)}})
	run := m.run(`llm: {model: one/big, prompt: Hi, tools: [echo]}, `+agentReturns, agentTools)
	wantJSON(t, run.Outputs, `{"answer": {"age": 3}, "meta": {"usage": {"total_tokens": 20}, "messages": [{"content": "{\"age\": 3}"}]}}`)
	wantJSON(t, m.requests[1], `{"response_format": {"type": "json_schema"}, "messages": [{"role": "system"}, {"content": "Hi"}, {"content": "Three."}, {"role": "user"}]}`)
}

func TestThoughtsAreNoPartOfAnAnswer(t *testing.T) {
	for text, want := range map[string]string{
		"\n<think>a</think> b</think>\n":     "b</think>\n",
		"<think>\n\n</think>\n\nHello":       "Hello",
		" <thing>":                           " <thing>",
		"<thi":                               "<thi",
		"Write\n<think>\nit\n</think>\nthus": "Write\n<think>\nit\n</think>\nthus",
	} {
		var letters []string
		for _, letter := range text {
			letters = append(letters, jsonvalue.Text(object{"content": string(letter)}))
		}
		m := newModels(t, map[string][]string{"big": {stream(letters...)}})
		run := m.run(`llm: {model: one/big, prompt: Hi, stream: true}`, "")
		var tokens strings.Builder
		for _, e := range m.events {
			if e.Type == event.Token {
				tokens.WriteString(e.Result.(string))
			}
		}
		if run.Outputs["answer"] != want || tokens.String() != want {
			t.Errorf("%q gave the answer %q and the tokens %q, want %q", text, run.Outputs["answer"], tokens.String(), want)
		}
	}
}

func TestThoughtsThatTheTemplateOpenedOrThatNeverEnd(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {says("<think>Perhaps ```json\n{\"age\": 1}\n```"), says("Hm.\n</think>\n\n{\"age\": 3}")}})
	run := m.run(`llm: {model: one/big, prompt: Hi}, `+agentReturns, "")
	wantJSON(t, run.Outputs, `{"answer": {"age": 3}, "meta": {"messages": [{"content": "{\"age\": 3}"}]}}`)
}

func TestASpentAccountIsNotRetried(t *testing.T) {
	for code, attempts := range map[string]string{"insufficient_quota": "1", "rate_limit_exceeded": "4"} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error": {"code": "`+code+`"}}`, http.StatusTooManyRequests)
		})
		run := runGraph(t, `
providers: {a: {base_url: "`+address+`"}}
start: ask
nodes: {ask: {llm: {model: a/m, prompt: Hi}, retry: {delay: 1ms}, next: end}}`, nil, nil)
		wantJSON(t, run, `{"error": {"cause": {"status": 429, "attempts": `+attempts+`}}}`)
	}
}

func TestADocumentIsFetchedWithoutTheProvidersKey(t *testing.T) {
	files := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone.pdf" || r.Header.Get("Authorization") != "" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "%PDF")
	})
	m := newModels(t, map[string][]string{"big": {says("ok")}})
	m.run(`llm: {model: one/big, prompt: Hi, attachments: ["`+files+`/a.pdf", "`+files+`/b.txt"]}`, "")
	wantJSON(t, m.requests[0], `{"messages": [{"content": [{"text": "Hi"}, {"file": {"file_data": "data:application/pdf;base64,JVBERg=="}}, {"text": "%PDF"}]}]}`)

	m = newModels(t, nil)
	run := m.run(`llm: {model: one/big, prompt: Hi, attachments: ["`+files+`/gone.pdf"]}`, "")
	wantJSON(t, run, `{"error": {"cause": {"code": "http", "status": 404}}}`)
	if !strings.Contains(run.Error.Message, "`attachments[0]`: GET") {
		t.Errorf("the failure does not name the attachment: %s", run.Error.Message)
	}
}

func TestArraysInMessagesAreSplicedInBeforeThePrompt(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {says("ok")}})
	m.run(`llm: {model: one/big, prompt: d, messages: [{role: user, content: a},
		'${{ [{role: "assistant", content: "b"}, {role: "assistant", content: "c"}] }}', '${{ [] }}']}`, "")
	wantJSON(t, m.requests[0], `{"messages": [{"content": "a"}, {"content": "b"}, {"content": "c"}, {"role": "user", "content": "d"}]}`)
}

func TestRepliesThatFailAreCounted(t *testing.T) {
	cached := `{"choices": [{"message": {"content": ""}}], "usage": {"prompt_tokens": 9, "total_tokens": 10, "prompt_tokens_details": {"cached_tokens": 4}}}`
	m := newModels(t, map[string][]string{"big": {cached, "500", says("<think>"), completion(object{"content": "Once"}, "length")}})
	wantJSON(t, m.run(`llm: {model: one/big, prompt: Hi}`, ""), `{"status": "failed", "usage": {"one/big": {"requests": 3, "total_tokens": 30, "cached_tokens": 4}}}`)
}

func TestAFurtherRequestIsNotedInItsAttempt(t *testing.T) {
	const (
		retold   = `with the earlier tool calls as text, after POST URL: 400 Bad Request: {"error": {"message": "not now"}}`
		reshaped = "with `response_format` and without tools, since the answer did not fit `returns`"
		refused  = reshaped + `; it got POST URL: 400 Bad Request: {"error": {"message": "not now"}}`
	)
	fits := says(`{"age": 3}`)
	for name, c := range map[string]struct {
		replies          []string
		requests, resent any
	}{
		"none":               {[]string{fits}, nil, nil},
		"retold":             {[]string{"400", fits}, nil, []any{retold}},
		"retold in vain":     {[]string{"400"}, nil, []any{retold}},
		"both":               {[]string{"400", says("Three."), fits}, 2, []any{retold, reshaped}},
		"reshaping refused":  {[]string{says("Three."), "400", fits}, nil, []any{refused}},
		"reshaping unserved": {[]string{says("Three."), "503", fits}, nil, []any{reshaped}},
	} {
		m := newModels(t, map[string][]string{"big": c.replies})
		run := m.run(`llm: {model: one/big, prompt: Hi, tools: [echo], messages: [
			{role: assistant, tool_calls: [{id: c, type: function, function: {name: echo, arguments: "{}"}}]},
			{role: tool, tool_call_id: c, content: Done.}]}, `+agentReturns, agentTools)
		attempts, err := m.engine.Attempts(t.Context(), "r", "ask")
		if err != nil {
			t.Fatal(err)
		}
		got := strings.ReplaceAll(jsonvalue.Text([]any{attempts[0].Meta["requests"], attempts[0].Meta["resent"]}), m.url+"/v1/chat/completions", "URL")
		if want := jsonvalue.Text([]any{c.requests, c.resent}); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
		if meta, _ := run.Outputs["meta"].(object); meta["requests"] != nil || meta["resent"] != nil {
			t.Errorf("%s: the node's meta is %v", name, meta)
		}
	}
}
