package server

import (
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
	s.want(200, `"env":{"REGION":"north"}`, "GET /viewer/runs/r/results")
}
