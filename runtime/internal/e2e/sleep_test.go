//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

const napping = `
name: nap
inputs: {for: string}
start: before
finally: tidy
nodes:
  before: {http: {url: "API/before/${{ run.id }}"}, next: nap}
  nap: {wait: "${{ inputs.for }}", next: after}
  after: {http: {url: "API/after/${{ run.id }}"}, next: end}
  tidy: {http: {url: "API/tidy/${{ run.id }}"}, next: end}
`

// post waits for a free place, and gives the run that the server answers with.
func (s *site) post(url, body string) (run runtime.Run) {
	s.Helper()
	s.await("a place", func() bool {
		response, err := http.Post(url, "application/json", strings.NewReader(body))
		if err != nil {
			s.Fatal(err)
		}
		defer response.Body.Close()
		answer := must(io.ReadAll(response.Body))
		if response.StatusCode == http.StatusTooManyRequests {
			return false
		}
		if response.StatusCode >= 300 || json.Unmarshal(answer, &run) != nil {
			s.Fatalf("%s got %d: %s", url, response.StatusCode, answer)
		}
		return true
	})
	return run
}

func (s *site) awaitSleepers(count int) {
	s.Helper()
	s.await("the runs to fall asleep", func() bool {
		return len(slices.DeleteFunc(s.runsThatAre("running"), func(row store.Run) bool { return row.Wakes.IsZero() })) == count
	})
}

func (s *site) eventTypes(id string) (types []event.Type) {
	for _, e := range s.history(id) {
		types = append(types, e.Type)
	}
	return types
}

func TestSleepingRunsHoldNothingAndOutliveTheirServer(t *testing.T) {
	onBothStores(t, func(s *site) {
		const sleepers = 20
		s.write("nap.graph.yaml", napping)
		first, url := s.serve("--max-runs", "2")
		for n := range sleepers {
			s.post(url+"/v1/graphs/nap/runs", fmt.Sprintf(`{"run_id": "long%d", "inputs": {"for": "24h"}}`, n))
		}
		s.awaitSleepers(sleepers)
		s.post(url+"/v1/graphs/nap/runs", `{"run_id": "awake", "inputs": {"for": "1ms"}, "wait": true}`)
		if run := s.post(url+"/v1/graphs/nap/runs", `{"run_id": "slept", "inputs": {"for": "6s"}, "wait": true}`); run.Status != event.Completed {
			s.Errorf("a client that waited got the run as %s", run.Status)
		}
		if slept, awake := s.eventTypes("slept"), s.eventTypes("awake"); !slices.Equal(slept, awake) {
			s.Errorf("sleep changed the history:\n%v\n%v", slept, awake)
		}

		_, _ = first.Process.Kill(), first.Wait()
		s.lapse()
		if err := s.command("prune", "--older-than", "1ms").Run(); err != nil || len(s.runsThatAre("running")) != sleepers {
			s.Fatalf("prune gave %v, and left %d runs", err, len(s.runsThatAre("running")))
		}
		s.start("resume", "long0").ends("stale_state")
		s.serve("--max-runs", "2")
		if err := s.command("stop", "long0").Run(); err != nil || len(s.runsThatAre("stopped")) != 1 || len(s.called("/tidy/long0")) != 1 {
			s.Errorf("stop gave %v, and the calls %v", err, s.called("/tidy/long0"))
		}
		// One is woken too early, and one after no server came for a day. Each goes back to sleep.
		s.sql(fmt.Sprintf("UPDATE graphc_runs SET expires = %d WHERE id = 'long1'", time.Now().UnixMicro()))
		s.sql("UPDATE graphc_runs SET expires = 1 WHERE id = 'long2'")
		s.await("both wakings", func() bool {
			return slices.Contains(s.eventTypes("long1"), event.TimerFired) && slices.Contains(s.eventTypes("long2"), event.RunResumed)
		})
		s.awaitSleepers(sleepers - 1)
		for _, id := range []string{"long1", "long2"} {
			if len(s.called("/before/"+id)) != 1 || len(s.called("/after/"+id)) != 0 {
				s.Errorf("%s repeated a call, or did not wait", id)
			}
		}
	})
}

func TestAnAnswerWakesASleepingRun(t *testing.T) {
	onBothStores(t, func(s *site) {
		s.write("ask.graph.yaml", `
name: ask
start: [ask, remind]
nodes:
  ask: {interrupt: {message: Ship?}, returns: boolean, expect: result, next: ship}
  ship: {http: {url: API/ship}, next: end}
  remind: {wait: 24h, next: end}
`)
		_, url := s.serve()
		s.post(url+"/v1/graphs/ask/runs", `{"run_id": "r"}`)
		s.awaitSleepers(1)
		s.start("resume", "r", "--answer", "true").ends("running")
		s.await("the next node", func() bool { return len(s.called("/ship")) == 1 })
		s.awaitSleepers(1)
	})
}

func TestPruneKeepsWhatTheNextServerTakesOver(t *testing.T) {
	s := newSite(t)
	s.write("order.graph.yaml", ordering)
	s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/ship") && len(s.called(r.URL.Path)) == 1 {
			<-r.Context().Done()
		}
		return false
	})
	server, url := s.serve()
	order(http.DefaultClient, url, 1)
	command := s.start("run", "order.graph.yaml", "-i", "n=2")
	s.await("both runs", func() bool { return len(s.called("/ship/1"))+len(s.called("/ship/2")) == 2 })
	_, _, _, _ = server.Process.Signal(syscall.SIGTERM), server.Wait(), command.Process.Kill(), command.Wait()
	s.lapse()
	err := s.command("prune", "--older-than", "1ms").Run()
	if left := s.runsThatAre("killed"); err != nil || len(left) != 1 || left[0].ID != "r1" {
		t.Fatalf("prune gave %v, and left %+v", err, left)
	}
	s.serve()
	s.await("the takeover", func() bool { return len(s.runsThatAre("completed")) == 1 })
}
