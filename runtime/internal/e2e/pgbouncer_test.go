//go:build unix

package e2e

import (
	"fmt"
	"testing"
)

func TestPgBouncerNeedsNoSetting(t *testing.T) {
	s := newSite(t).onPostgres()
	s.store = s.postgres.StartPgBouncer()
	s.write("ask.graph.yaml", `
name: ask
start: before
nodes:
  before: {http: {url: API/before}, next: ask}
  ask: {interrupt: {message: Ship?}, returns: boolean, expect: result, next: after}
  after: {http: {url: API/after}, next: end}
`)
	const runs = 3
	_, url := s.serve()
	for n := range runs {
		id := s.start("run", "ask.graph.yaml").ends("paused").ID
		s.start("resume", id, "--answer", "true").ends("completed")
		s.post(url+"/v1/graphs/ask/runs", fmt.Sprintf(`{"run_id": "served%d", "wait": true}`, n))
	}
	if completed, paused := len(s.runsThatAre("completed")), len(s.runsThatAre("paused")); completed != runs || paused != runs {
		t.Errorf("%d runs have completed, and %d are paused", completed, paused)
	}
	if err := s.command("prune", "--older-than", "1ms").Run(); err != nil || len(s.runsThatAre("completed")) != 0 {
		t.Errorf("prune gave %v, or left runs", err)
	}
}
