package server

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime/store"
)

func TestFindingRuns(t *testing.T) {
	const chat = "name: chat\ninputs: {who: string}\nthread: {id: \"${{ inputs.who }}\", keys: [n]}\nstate: {n: integer}\nstart: a\nnodes: {a: {set: {n: 1}, next: end}}"
	s := newWorld(t).serve(Config{Graphs: append(testGraphs(), compile(chat))})
	s.want(200, "", `POST /v1/graphs/strict/runs {"run_id": "good", "wait": true, "inputs": {"mood": "100% a=b; <Süß>"}}`)
	s.want(200, "", `POST /v1/graphs/lenient/runs {"run_id": "gap", "wait": true, "inputs": {"mood": "broken"}}`)
	s.want(200, "", `POST /v1/graphs/asks/runs {"run_id": "asks", "wait": true}`)
	s.want(200, "", `POST /v1/graphs/chat/runs {"run_id": "turn", "wait": true, "inputs": {"who": "Ann Lee"}}`)
	for query, want := range map[string]string{
		"search=G": "gap good", "search=S%C3%9CSS": "good", "search=%25": "good", "search=%00%ff": "", "search=g&status=completed": "good",
		"input=mood=fine": "asks", "input=mood%3D100%25+a=b%3B+<S%C3%BC%C3%9F>": "good", "input=mood=fine&input=mood=broken": "",
		"thread=Ann+Lee": "turn", "thread=Ann": "", "needs_person=true": "asks gap", "needs_person=false&search=&thread=": "turn asks gap good",
	} {
		var page struct{ Runs []store.Found }
		if err := json.Unmarshal([]byte(s.want(200, "", "GET /v1/runs?"+query)), &page); err != nil {
			t.Fatal(err)
		}
		var ids []string
		for _, run := range page.Runs {
			ids = append(ids, run.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}
	s.want(200, `"questions":1,"inputs":{"mood":"fine"}}`, "GET /v1/runs?search=asks")
	for query, want := range map[string]string{
		"input=mood": "NAME=VALUE", "input==x": "NAME=VALUE", strings.Repeat("input=a=b&", 21): "at most 20", "thread=%00": "thread's id",
		"needs_person=yes": "true or false", "needs_person": "true or false", "search=100%": "%25", "search=a;b": "%3B", "q=a": "`search`",
	} {
		s.want(422, want, "GET /v1/runs?"+query)
	}
}
