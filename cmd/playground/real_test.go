//go:build !race

package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/klauspost/compress/zstd"
)

// A service lets pages call /open, and no other path. It tells whether it got the right secret.
type service struct {
	url   string
	calls atomic.Int32
}

func newService(t *testing.T) *service {
	s := new(service)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.calls.Add(1)
		if strings.HasPrefix(r.URL.Path, "/open") {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		}
		if r.URL.Path == "/open/moved" {
			http.Redirect(w, r, "/open", http.StatusFound)
			return
		}
		reply := "a stranger"
		if r.Header.Get("Authorization") == "Bearer sesame" {
			reply = "a friend"
		}
		if strings.HasSuffix(r.URL.Path, "/chat/completions") {
			reply = fmt.Sprintf(`{"choices": [{"message": {"content": "the model greets %s"}}]}`, reply)
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *service) graph(path string) file {
	return file{"call.graph.yaml", fmt.Sprintf(`name: call
secrets: [KEY]
state: {reply: {}}
start: ask
nodes:
  ask:
    http: {url: %q, headers: {Authorization: "Bearer ${{ secrets.KEY }}"}}
    set: {reply: "${{ result }}"}
    next: end
outputs: {reply: "${{ state.reply }}"}
`, s.url+path)}
}

func (v *visitor) allowRealCalls(secret string) {
	v.Helper()
	v.press("#panes button", "Run")
	v.choose("#actions", "Real calls")
	if secret != "" {
		v.fill(`#variables input[type="password"]`, secret)
	}
	v.press("#allow", "Allow real calls")
}

func TestRealCalls(t *testing.T) {
	service := newService(t)
	v := visit(t, service.graph("/open"))
	v.press("#panes button", "Run")
	v.viewer.press("button", "Start")
	v.viewer.see("#status", "failed") // it has no mocks
	if service.calls.Load() != 0 {
		t.Error("a call was made without permission")
	}

	v.allowRealCalls(" sesame ")
	v.viewer.see("#start button", "Start")
	v.photograph("real")
	v.viewer.press("button", "Start")
	v.viewer.see("#outputs", "a friend")
}

// startWith replaces the graph, and starts a run of it.
func (v *visitor) startWith(name, rest string) {
	v.Helper()
	v.fill(".cm-content", "name: "+name+"\n"+rest)
	v.press("#new-run", "")
	v.viewer.see("h1", name)
	v.viewer.press("#start button", "Start")
}

func TestWhatTheBrowserBlocksIsAnOrdinaryFailure(t *testing.T) {
	service := newService(t)
	// Only a page at https:// has mixed content. The test's certificate is signed by itself.
	v := newVisitorAt(t, httptest.NewTLSServer, chromedp.IgnoreCertErrors)
	v.open(service.graph("/open"))
	v.allowRealCalls("")
	for i, blocked := range []struct {
		arguments, cause string
		calls            int32
	}{
		{`url: SERVICE/closed`, "must allow calls from https://127.0.0.1", 2},
		{`url: SERVICE/open/moved`, "the reply is a redirect", 1},
		{"url: " + strings.Replace(service.url, "127.0.0.1", "service.test", 1) + "/open", "mixed content", 0},
		{`url: SERVICE/open, headers: {Cookie: a=b}`, "forbids a page to set the header Cookie", 0},
		{`url: SERVICE/open, headers: {X-City: 東京}`, "a character in the value of the header X-City", 0},
		{`url: SERVICE/open, method: GET, json: {a: 1}`, "forbids a body with GET", 0},
	} {
		service.calls.Store(0)
		v.startWith(fmt.Sprint("blocked-", i), `start: ask
nodes:
  ask:
    http: {`+strings.Replace(blocked.arguments, "SERVICE", service.url, 1)+`}
    retry: {max_attempts: 2, delay: 1ms}
    fallback: cover
    next: end
  cover: {wait: 1ms, next: end}
`)
		v.viewer.see("#status", "completed")
		v.viewer.see("main", blocked.cause)
		v.photograph(fmt.Sprint("blocked-", i))
		if calls := service.calls.Load(); calls != blocked.calls {
			t.Errorf("%s: the service got %d calls, want %d", blocked.arguments, calls, blocked.calls)
		}
	}
}

func TestWhatABrowserCannotDoIsRefusedByName(t *testing.T) {
	service := newService(t)
	v := visit(t, service.graph("/open"))
	v.allowRealCalls("")
	for i, refused := range []struct{ top, action, message string }{
		{"", `exec: {command: [ls]}`, "`second` uses `exec`"},
		{`tools: {library: {mcp: {command: [ls]}}}`, `mcp: {server: library, tool: search}`, "`second` uses `mcp`"},
		{"", `http: {url: SERVICE, read: file}`, "`second` uses `read: file`"},
		{"", `http: {url: SERVICE, body_file: call.graph.yaml}`, "`second` uses `body_file`"},
		{"", `http: {url: SERVICE, files: {graph: call.graph.yaml}}`, "`second` uses `files`"},
		{"", `http: {url: SERVICE, redirects: false}`, "`second` uses `redirects: false`"},
		{"", `http: {url: SERVICE, json: "${{ run.dir }}"}`, "uses `run.dir`"},
		{"", `http: {url: SERVICE, json: '${{ callback("last") }}'}`, "uses `callback()`"},
		{
			`services: {shop: {base_url: SERVICE, auth: {login: {exec: {command: [ls]}, token: "${{ result }}"}}}}`,
			`http: {service: shop, url: /orders}`, "`shop` logs in with `exec`",
		},
	} {
		v.startWith(fmt.Sprint("refused-", i), strings.ReplaceAll(refused.top+`
start: first
nodes:
  first: {http: {url: SERVICE}, next: second}
  second: {`+refused.action+`, next: last}
  last: {interrupt: {message: Done}, next: end}
`, "SERVICE", service.url+"/open"))
		v.viewer.see("#start", refused.message+", which does not work in a browser")
	}
	v.photograph("refused")
	if calls := service.calls.Load(); calls != 0 {
		t.Errorf("the service got %d calls", calls)
	}
}

func TestAReloadEndsThePermissionAndForgetsTheSecrets(t *testing.T) {
	service := newService(t)
	v := visit(t, file{"chat.graph.yaml", `name: chat
secrets: [KEY]
env: {MODELS: string}
providers:
  main: {base_url: "${{ env.MODELS }}", api_key: "${{ secrets.KEY }}"}
state: {reply: {type: string, default: ""}}
start: approve
nodes:
  approve:
    interrupt: {message: Go on}
    returns: {type: object, properties: {approved: boolean}, required: [approved]}
    next: [{when: result.approved, to: greet}, {else: end}]
  greet: {llm: {model: main/small, prompt: Hello}, set: {reply: "${{ result }}"}, next: end}
outputs: {reply: "${{ state.reply }}"}
`})
	v.allowRealCalls("")
	v.fill(`#variables input[name="MODELS"]`, service.url+"/open")
	v.viewer.press("button", "Start")
	v.viewer.see("#start [role=alert]", "fill in the field of each secret first: `KEY`")
	v.fill(`#variables input[name="KEY"]`, "sesame")
	v.viewer.press("button", "Start")
	v.viewer.see(".question", "Go on")

	v.reload()
	v.see("#variables", "KEY")
	if v.holds(`document.querySelector("iframe") || document.querySelector("#variables input").value`) {
		t.Error("the permission or the secret was kept")
	}
	v.fill(`#variables input[name="KEY"]`, "sesame")
	v.press("#allow", "Allow real calls")
	v.answerYes()
	v.viewer.see("#outputs", "the model greets a friend")
	v.holdsNoSecret("sesame")

	// Among mocked runs, a real one cannot be reached, and so cannot go on.
	v.choose("#actions", "No mocks")
	v.viewer.see("#start button", "Start")
	v.viewer.seeNo(".badge", "completed")
}

// holdsNoSecret looks through all that the site has stored. The store of runs keeps its data in
// base64, and packs large records.
func (v *visitor) holdsNoSecret(secret string) {
	v.Helper()
	stored := evaluate[string](v, `[localStorage, sessionStorage].flatMap(Object.entries).join()`)
	unpacker := must(zstd.NewReader(nil))
	defer unpacker.Close()
	for _, code := range regexp.MustCompile(`[A-Za-z0-9+/]{8,}=*`).FindAllString(stored, -1) {
		data, _ := base64.StdEncoding.DecodeString(code) // other text decodes to nothing that matters
		if at := bytes.Index(data, []byte("\x28\xb5\x2f\xfd")); at >= 0 {
			data = must(unpacker.DecodeAll(data[at:], nil))
		}
		stored += string(data)
	}
	if !strings.Contains(stored, "a friend") {
		v.Error("the run's result is not in what was searched")
	}
	if strings.Contains(stored, secret) {
		v.Error("the secret is stored")
	}
}
