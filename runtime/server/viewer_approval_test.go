package server

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// The first approval is given while another call still runs, and the second once the run has paused.
func TestApprovalsInTheViewer(t *testing.T) {
	w := newWorld(t)
	outside := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch body := string(must(io.ReadAll(r.Body))); {
		case r.URL.Path == "/slow":
			select {
			case <-w.open:
			case <-r.Context().Done():
			}
		case strings.Contains(body, "tool_call_id"):
			_, _ = io.WriteString(out, jsonvalue.Text(object{"choices": []any{object{"message": object{"content": body}}}}))
		default:
			_, _ = io.WriteString(out, `{"choices": [{"message": {"tool_calls": [{"id": "1", "function": {"name": "slow"}},
				{"id": "2", "function": {"name": "book", "arguments": "{\"room\": \"small\"}"}},
				{"id": "3", "function": {"name": "book", "arguments": "{\"room\": \"<b>grand</b>\"}"}}]}}]}`)
		}
	}))
	t.Cleanup(outside.Close)
	s := w.serve(Config{Graphs: []*plan.Plan{compile(`
name: desk
state: {heard: string}
providers: {p: {base_url: "` + outside.URL + `"}}
tools:
  slow: {http: {url: "` + outside.URL + `/slow"}}
  book: {parameters: {type: object, properties: {room: string}, required: [room]}, approve: true, result: "Booked ${{ args.room }}."}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Book., tools: [slow, book]}, set: {heard: "${{ result }}"}, next: end}`)}})
	s.want(202, "", `POST /v1/graphs/desk/runs {"run_id": "stay"}`)
	b := s.open()
	b.press("#runs a", "stay")
	b.see(".question", "<b>grand</b>")
	b.see(".badge", "running")
	b.see(".lane", "waits for approval")
	s.want(200, `"approval":true`, "GET /v1/runs/stay")

	b.tabTo(".question:last-child .answer", "")
	b.keys("Too dear." + kb.Enter) // which decides nothing
	b.press(".question:first-child button", "Approve")
	b.await("one question to go", func() bool { return !b.holds(matching(".question", "small")) })
	close(w.open)
	b.see(".badge", "paused")
	b.press(".lane button", "ask")
	b.see("#node", "Call 2 (book) was approved.")
	b.photograph("approval")

	b.press(".question button", "Refuse")
	b.see("#node", "Call 3 (book) was refused:")
	b.see("#results pre", "Booked small.")
	b.see("#results pre", "Too dear.")
}
