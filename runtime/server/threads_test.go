package server

import (
	"net/url"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func chatGraph() *plan.Plan {
	return compile(`
name: chat
inputs: {chat: string}
thread: {id: "${{ inputs.chat }}", keys: [said]}
state: {said: {type: array, reducer: append}}
start: ask
nodes:
  ask: {interrupt: {message: Well}, set: {said: ["${{ result }}"]}, next: work}
  work: {call: {func: work, with: {said: "${{ state.said }}"}}, next: end}`)
}

func TestThreads(t *testing.T) {
	const writer, reader = "Authorization: Bearer w", "Authorization: Bearer r"
	s := newWorld(t).serve(Config{Graphs: []*plan.Plan{chatGraph()}, Token: "w", ReadToken: "r"})
	const id = `../a/b?c#d %2F <é>`
	path, named := "/v1/graphs/chat/threads/"+url.PathEscape(id), `"thread_id":"`+id+`"`
	start := func(run string, wait bool) string {
		return "POST /v1/graphs/chat/runs " + jsonvalue.Text(object{"run_id": run, "wait": wait, "inputs": object{"chat": id}})
	}
	s.want(404, "thread_not_found", "GET "+path, reader)
	s.want(200, named, start("one", true), writer)
	s.want(409, `"latest_run":"one"`, start("two", true), writer)
	s.want(409, "run `one` holds", "DELETE "+path, writer)
	s.want(200, `"latest_run":"one","held":true,"values":{}`, "GET "+path, reader)
	s.want(200, named, `POST /v1/runs/one/resume {"answer": 9007199254740993, "wait": true}`, writer)
	s.want(200, `"held":false,"values":{"said":[9007199254740993]}`, "GET "+path, reader)
	s.want(200, named, start("two", true), writer)
	s.want(200, named, `POST /v1/runs/two/resume {"answer": 2, "wait": true}`, writer)

	s.want(401, "unauthorized", "GET "+path)
	s.want(403, "read-only", "DELETE "+path, reader)
	s.want(422, "cannot be a thread's id", "GET /v1/graphs/chat/threads/a%00", reader)
	s.want(204, "", "DELETE "+path, writer)
	s.want(404, "thread_not_found", "DELETE "+path, writer)
	// Its runs still have what they started from.
	s.want(200, `"said":[9007199254740993,2]`, "GET /v1/runs/two/attempts/1", reader)
	s.want(200, `"outputs":{"said":[9007199254740993,2]}`, "GET /v1/runs/two/events", reader)
	s.want(200, named, "GET /v1/runs", reader)

	s.want(200, named, `POST /v1/runs/two/fork {"at": 1, "id": "copy"}`, writer)
	s.want(202, named, "POST /v1/runs/copy/resume", writer)
	s.want(202, named, start("three", false), writer)
}

func TestTheViewerShowsAThreadsIDAsText(t *testing.T) {
	s := newWorld(t).serve(Config{Graphs: []*plan.Plan{chatGraph()}})
	s.want(200, "paused", `POST /v1/graphs/chat/runs {"run_id": "one", "wait": true, "inputs": {"chat": "<b>17</b>"}}`)
	b := s.open()
	b.press("a", "one")
	b.see("#thread", "thread <b>17</b>")
}
