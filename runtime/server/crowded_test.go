package server

import (
	"io"
	"strings"
	"testing"
)

// crowded has a paused run `r`, and no room until the world is opened.
func crowded(t *testing.T) *site {
	s := newWorld(t).serve(Config{MaxRuns: 1})
	s.want(200, "paused", `POST /v1/graphs/asks/runs {"run_id": "r", "wait": true}`)
	s.want(202, "", `POST /v1/graphs/strict/runs {"inputs": {"mood": "slow"}}`)
	return s
}

func TestAFullServerKeepsAnAnswerUntilItHasRoom(t *testing.T) {
	t.Parallel()
	s := crowded(t)
	s.want(429, "too_many_runs", `POST /v1/runs/r/resume {}`)
	s.want(429, "too_many_runs", `POST /v1/runs/r/resume {"answer": true, "max_steps": 9}`)
	s.want(422, "does not match", `POST /v1/runs/r/resume {"answer": "perhaps"}`)
	s.want(202, `"run_id":"r"`, `POST /v1/runs/r/resume {"answer": true}`)
	s.want(409, "was first", `POST /v1/runs/r/resume {"answer": false}`)
	close(s.world.open)
	s.awaitStatus("r", "completed")
	s.want(200, `"got":true`, "GET /v1/runs/r")
}

func TestAFullServerRefusesAnAnswerThatNobodyWouldComeFor(t *testing.T) {
	t.Parallel()
	s := crowded(t)
	s.want(200, "stopped", "POST /v1/runs/r/stop")
	s.want(429, "too_many_runs", `POST /v1/runs/r/resume {"answer": true}`)
}

func TestAClientCanWaitForTheRunOfAKeptAnswer(t *testing.T) {
	t.Parallel()
	for _, accept := range []string{"application/json", "text/event-stream"} {
		s, reply := crowded(t), make(chan string)
		go func() {
			response := s.send(`POST /v1/runs/r/resume {"answer": true, "wait": true}`, "Accept: "+accept)
			defer response.Body.Close()
			reply <- string(must(io.ReadAll(response.Body)))
		}()
		s.awaitLog("answer stored")
		close(s.world.open)
		if got := <-reply; !strings.Contains(got, `"status":"completed"`) {
			t.Errorf("as %s: %s", accept, got)
		}
	}
}
