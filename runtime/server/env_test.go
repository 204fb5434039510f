package server

import (
	"io"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
)

func TestACallerCannotSetASetting(t *testing.T) {
	t.Setenv("REGION", "north")
	s := newWorld(t).serve(Config{Graphs: []*plan.Plan{compile(`
name: sync
env: {REGION: string}
start: a
nodes: {a: {next: end}}
outputs: {region: "${{ env.REGION }}"}`)}})
	s.want(422, "invalid_input", `POST /v1/graphs/sync/runs {"env": {"REGION": "south"}}`)
	s.want(422, "invalid_input", `POST /v1/graphs/sync/runs {"inputs": {"REGION": "south"}}`)
	s.want(200, "completed", `POST /v1/graphs/sync/runs {"run_id": "r", "wait": true}`)

	response := s.send("GET /viewer/runs/r/story")
	defer response.Body.Close()
	if story := string(must(io.ReadAll(response.Body))); !strings.Contains(story, `"env":{"REGION":"north"}`) {
		t.Errorf("the viewer is not told the settings:\n%s", story)
	}
}
