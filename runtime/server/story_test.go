package server

import (
	"io"
	"strings"
	"testing"
)

func TestAClientRejoinsAStory(t *testing.T) {
	const token = "Authorization: Bearer all"
	s := newWorld(t).serve(Config{Token: "all"})
	s.want(200, "completed", `POST /v1/graphs/strict/runs {"run_id": "r", "wait": true}`, token)
	s.want(401, "unauthorized", "GET /viewer/runs/r/story")
	s.want(404, "run_not_found", "GET /viewer/runs/nope/story", token)
	after := func(id string) string {
		response := s.send("GET /viewer/runs/r/story", token, "Last-Event-ID: "+id)
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body)))
	}
	// The attempt starts at 3 and ends at 4, so its record needs the events before.
	if whole, rest := after("0"), after("3"); !strings.HasPrefix(rest, "id: 4\n") || !strings.HasSuffix(whole, rest) {
		t.Errorf("the whole is\n%s\nand the rest\n%s", whole, rest)
	}
	if rest := after("6"); rest != "" {
		t.Errorf("after the last event came %s", rest)
	}
}
