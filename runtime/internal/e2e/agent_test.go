//go:build unix

package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestAToolCallSurvivesAKill(t *testing.T) {
	s := newSite(t)
	s.write("g.graph.yaml", `
name: agent
providers: {local: {base_url: API}}
tools: {charge: {http: {url: API/charge}}}
state: {answer: string}
start: ask
nodes:
  ask: {llm: {model: local/m, prompt: Pay., tools: [charge]}, set: {answer: "${{ result }}"}, next: end}
`)
	const chat = "/chat/completions"
	s.whenCalled(func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path != chat:
			return false
		case !strings.Contains(string(body), `"content":"/charge"`):
			_, _ = io.WriteString(w, `{"choices": [{"message": {"tool_calls": [{"id": "c", "function": {"name": "charge"}}]}}]}`)
		case len(s.called(chat)) == 2:
			<-r.Context().Done()
		default:
			_, _ = io.WriteString(w, `{"choices": [{"message": {"content": "paid"}}]}`)
		}
		return true
	})
	p := s.start("run", "g.graph.yaml", "--id", "r")
	s.await("the second turn", func() bool { return len(s.called(chat)) == 2 })
	_, _ = p.Process.Kill(), p.Wait()
	s.lapse()
	run := s.start("resume", "r").ends("completed")
	if run.Outputs["answer"] != "paid" || len(s.called("/charge")) != 1 || len(s.called(chat)) != 3 {
		t.Errorf("the run gave %v after the calls %v", run.Outputs, s.calls)
	}
}
