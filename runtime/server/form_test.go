package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const reviewForm = `
name: job
inputs: {mood: string}
state: {got: any}
start: submit
nodes:
  submit: {http: {url: VENDOR, json: "${{ callback('done') }}"}, next: done}
  done:
    interrupt:
      message: May this go out?
      form: true
      data: {draft: "Dear \"Ann\",\nthank <b>you</b>.", order: {items: [1, 2]}}
    returns:
      type: object
      properties:
        verdict: {title: Your verdict, enum: [send, hold], default: hold}
        channels: {type: array, items: {enum: [mail, chat, 3]}, default: [chat, 3]}
        copies: {type: array, items: {enum: [boss, legal]}}
        budget: {type: integer, default: 5, description: In euros}
        extra: object
      required: [verdict, copies]
    set: {got: "${{ result }}"}
    next: end
`

func TestAFormIsFilledInABrowser(t *testing.T) {
	needProgram(t, "chromium")
	t.Setenv("GRAPHC_PUBLIC_URL", publicURL)
	v := &vendor{urls: make(chan string, 1)}
	service := v.listen(t)
	v.site = newWorld(t).serve(Config{Graphs: []*plan.Plan{compile(strings.Replace(reviewForm, "VENDOR", service, 1))}})
	path := v.submit("r", "fine")
	v.awaitStatus("r", "paused")
	b := v.open()
	b.do(chromedp.Navigate(v.url + path))
	b.see("label", "Your verdict (required)")
	b.see("dd p", "Dear \"Ann\",\nthank <b>you</b>.")
	b.see("dd pre", "{\n  \"items\": [\n")
	b.see("small", "Write this as JSON")
	if !b.holds(`[...new Set(new FormData(document.forms[0]).keys())].join() === "verdict,channels,copies,budget,extra"`) {
		t.Error("the fields are not in their written order")
	}
	b.photograph("form")

	b.holds(`document.forms[0].extra.value = '{"a" 1}'`)
	b.holds(`document.querySelector("[value=chat]").click()`)
	b.press("button", "Send")
	b.see("[role=alert]", "`extra` is not JSON")
	b.holds(`document.forms[0].extra.value = ""`)
	b.press("button", "Send")
	b.see("h1", "Thank you")
	v.awaitStatus("r", "completed")
	v.want(200, `"got":{"budget":5,"channels":[3],"copies":[],"verdict":"hold"}`, "GET /v1/runs/r")
}

func TestBrokenJSONIsCalledThat(t *testing.T) {
	list := object{"type": "array", "items": object{"type": "string"}}
	withFields := object{"type": "object", "properties": object{"tags": list, "ticks": object{"type": "array", "items": object{"enum": []any{"a", "b"}}}}}
	for _, c := range []struct {
		returns    object
		body, want string
	}{
		{withFields, "{\"a\": 1,\n \"é\" 2}", "at line 2, column 6"},
		{withFields, `{"a": 1}}`, "at line 1, column 9"},
		{withFields, `{"a": "x`, "ends too early"},
		{list, `['a']`, "at line 1, column 2"},
		{withFields, `tags=["a",`, "`tags` is not JSON"},
		{withFields, `tags=[urgent] soon`, `{"tags":["[urgent] soon"]}`},
		{withFields, `ticks=&ticks=b`, `{"ticks":["b"]}`},
		{withFields, `ticks=`, `{"ticks":[]}`},
		{nil, `[done] today`, "[done] today"},
	} {
		got, err := readAnswer(deadlineRecorder{httptest.NewRecorder()}, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body)), c.returns)
		if (err == nil && jsonvalue.Text(got) != c.want) || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s gave %v, %v; want %s", c.body, got, err, c.want)
		}
	}
}
