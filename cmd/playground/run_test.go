package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestFromAMistakeToAFinishedRun(t *testing.T) {
	for name, size := range map[string][2]int64{"desktop": {1400, 850}, "phone": {390, 800}} {
		t.Run(name, func(t *testing.T) {
			v := newVisitor(t)
			v.do(chromedp.EmulateViewport(size[0], size[1]))
			v.open()
			fits := func(moment string) {
				t.Helper()
				v.photograph(name + "-" + moment)
				if v.holds(`[document, ` + v.viewer.expression + `].some(d => d && d.documentElement.scrollWidth > d.documentElement.clientWidth)`) {
					t.Errorf("%s: the page is wider than the screen", moment)
				}
			}
			v.see("#diagram svg", "pay_back")
			fits("start")

			v.typeAtEnd("  thank: {wait: 1s, next: end}" + kb.ArrowUp + kb.End + strings.Repeat(kb.Backspace, 3) + "thnak" + kb.Escape)
			v.see(".cm-lintRange-error", "thnak")
			v.see("#problem-list", "`thank`")
			v.see("#diagram-note", "last good version")
			v.see("#diagram.stale svg", "pay_back")
			fits("mistake")

			v.keys(strings.Repeat(kb.Backspace, 3) + "ank" + kb.Escape)
			v.see("#verdict", "No problems")
			v.seeNo(".cm-lintRange-error", "")
			v.see("#diagram:not(.stale) svg", "thank")

			v.press("#panes button", "Run")
			v.choose("#actions", "the shop is down")
			v.viewer.see("#diagram svg", "thank")
			fits("form")
			v.viewer.press("button", "Start") // the form has the scenario's input
			v.viewer.see(".question", "Refund order A-1001?")
			v.viewer.see(".step.fell-back", "find_order")
			fits("question")

			v.reload()
			v.viewer.see(".question", "Refund order A-1001?")
			v.answerYes()
			v.viewer.see("#status", "completed")
			v.viewer.see(".step.succeeded", "thank")
			fits("finished")
		})
	}
}

func (v *visitor) answerYes() {
	v.Helper()
	v.viewer.focus(`.question input[value="true"]`, "")
	v.keys(" ")
	v.viewer.press(".question button", "Send")
}

// A service lets pages call /open, and no other path. It answers with the secret that it got.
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

	v.fill(".cm-content", strings.Replace(service.graph("/closed").Text, "name: call", "name: blocked", 1))
	v.press("#new-run", "")
	v.viewer.see("h1", "blocked")
	v.viewer.press("button", "Start")
	v.viewer.see("#status", "failed")
	v.viewer.see("main", "CORS")
	v.photograph("blocked")

	v.fill(".cm-content", "name: program\nstart: list\nnodes:\n  list: {exec: {command: [ls]}, next: end}\n")
	v.press("#new-run", "")
	v.viewer.see("h1", "program")
	v.viewer.press("button", "Start")
	v.viewer.see("#start", "`exec`")
	v.viewer.see("#start", "browser")
}

func TestAReloadEndsThePermissionAndForgetsTheSecrets(t *testing.T) {
	service := newService(t)
	v := visit(t, file{"chat.graph.yaml", `name: chat
secrets: [KEY]
env: {MODELS: string}
providers:
  main: {base_url: "${{ env.MODELS }}", api_key: "${{ secrets.KEY }}"}
state: {reply: string}
start: approve
nodes:
  approve:
    interrupt: {message: Go on}
    returns: {type: object, properties: {approved: boolean}, required: [approved]}
    next: [{when: result.approved, to: greet}, {else: fail}]
  greet: {llm: {model: main/small, prompt: Hello}, set: {reply: "${{ result }}"}, next: end}
outputs: {reply: "${{ state.reply }}"}
`})
	v.allowRealCalls("sesame")
	v.fill(`#variables input[name="MODELS"]`, service.url+"/open")
	v.viewer.press("button", "Start")
	v.viewer.see(".question", "Go on")

	v.reload()
	v.see("#variables", "KEY")
	if v.holds(`document.querySelector("iframe") || (JSON.stringify([localStorage, sessionStorage]) + document.querySelector("#variables input").value).includes("sesame")`) {
		t.Error("the permission or the secret was kept")
	}
	v.fill(`#variables input[name="KEY"]`, "sesame")
	v.press("#allow", "Allow real calls")
	v.answerYes()
	v.viewer.see("#outputs", "the model greets a friend")

	// Among mocked runs, a real one cannot be reached, and so cannot go on.
	v.choose("#actions", "No mocks")
	v.viewer.see("#start button", "Start")
	v.viewer.seeNo(".badge", "completed")
}

func TestAFullStorage(t *testing.T) {
	v := visit(t)
	v.press("#panes button", "Run")
	v.viewer.see("button", "Start")
	v.holds(`(() => {
		let filler = "";
		for (let size = 1 << 23; size >= 1; size /= 2) {
			try { localStorage.setItem("filler", filler + "x".repeat(size)); filler += "x".repeat(size); } catch {}
		}
	})()`)
	v.viewer.press("button", "Start")
	v.see("#notice-runs", "localStorage is full")
	v.viewer.see("#start", "localStorage is full")
	v.typeAtEnd("oops: 1")
	v.see("#notice-storage", "localStorage is full")
	v.see("#problem-list", "oops")
	v.photograph("full")

	v.holds(`localStorage.removeItem("filler")`)
	v.typeAtEnd(strings.Repeat(kb.Backspace, 7))
	v.seeNo("#notice-storage", "")
	v.see("#verdict", "No problems")
	v.viewer.press("button", "Start")
	v.viewer.see(".question", "Refund order")

	v.press("#delete-runs", "")
	v.viewer.see("#start button", "Start")
	if v.holds(v.viewer.find(".badge", "paused")) {
		t.Error("the run is still there")
	}
}

func TestAForbiddenStorage(t *testing.T) {
	v := newVisitor(t, withoutStorage(t))
	v.open()
	v.see("#notice-storage", "forbids localStorage")
	v.typeAtEnd("oops: 1")
	v.see("#problem-list", "oops")
	v.choose("#projects", "vendor-race")
	v.see("#diagram svg", "vendor-race")
	v.press("#panes button", "Run")
	v.see("#notice-runs", "forbids localStorage")
	v.photograph("forbidden")
	v.choose("#projects", "A first graph (edited)")
	v.see("#problem-list", "oops")
}

// withoutStorage gives Chromium the setting that lets no site store data.
func withoutStorage(t *testing.T) chromedp.ExecAllocatorOption {
	profile := filepath.Join(must(os.MkdirTemp(scratch, "profile")), "Default")
	if err := os.Mkdir(profile, 0o700); err != nil {
		t.Fatal(err)
	}
	must(0, os.WriteFile(filepath.Join(profile, "Preferences"), []byte(`{"profile": {"default_content_setting_values": {"cookies": 2}}}`), 0o600))
	return chromedp.UserDataDir(filepath.Dir(profile))
}
