//go:build unix

package e2e

import (
	"crypto/rand"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime/store"
)

func (s *site) get(url string) (status int, body string) {
	response, err := http.Get(url)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestTakeoversThatGetNowhereAreGivenUp(t *testing.T) {
	s := newSite(t)
	s.write("big.graph.yaml", "name: big\nstart: a\nnodes: {a: {http: {url: API/big}, retry: false, next: end}}")
	s.whenCalled(func(w http.ResponseWriter, _ *http.Request) bool {
		for range 160_000 { // 4 MB that does not compress to fit
			_, _ = io.WriteString(w, rand.Text())
		}
		return true
	})
	// The server's disk has room for small commits only.
	s.program = filepath.Join(s.dir, "cramped")
	s.write("cramped", "#!/bin/sh\ntrap '' XFSZ; ulimit -f 2000; exec '"+program+"' \"$@\"\n")
	if err := os.Chmod(s.program, 0o700); err != nil {
		t.Fatal(err)
	}
	_, url := s.serve()
	s.program = program
	s.post(url+"/v1/graphs/big/runs", `{"run_id": "r"}`)
	s.await("a fourth takeover", func() bool { return len(s.called("/big")) == 5 })
	s.await("the server to give up", func() bool {
		time.Sleep(100 * time.Millisecond)
		_, metrics := s.get(url + "/metrics")
		return strings.Contains(metrics, "\ngraphc_runs_given_up 1\n")
	})
	if status, _ := s.get(url + "/healthz"); status != http.StatusServiceUnavailable {
		t.Errorf("/healthz says %d", status)
	}
	// The count is in the store, so another server leaves the run alone too.
	_, other := s.serve()
	s.await("its first look", func() bool {
		_, metrics := s.get(other + "/metrics")
		return strings.Contains(metrics, "\ngraphc_runs_given_up 1\n")
	})
	if rows := s.runsThatAre("killed"); len(rows) != 1 || rows[0].Takeovers != 4 || len(s.called("/big")) != 5 {
		t.Fatalf("after %d calls the rows are %+v", len(s.called("/big")), rows)
	}
	s.start("resume", "r").ends("completed")
}

func TestARunThatGetsOnIsTakenOverEveryTime(t *testing.T) {
	s := newSite(t)
	s.write("list.graph.yaml", `
name: list
start: a
nodes:
  a: {foreach: 1..7, concurrency: 1, http: {url: "API/${{ item }}"}, next: end}
`)
	hanging := make(chan struct{})
	s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool {
		if len(s.called(r.URL.Path)) == 1 {
			hanging <- struct{}{}
			<-r.Context().Done()
		}
		return false
	})
	server, url := s.serve()
	s.post(url+"/v1/graphs/list/runs", `{}`)
	for kill := range 7 {
		select {
		case <-hanging:
		case <-time.After(time.Minute):
			t.Fatalf("no takeover after %d kills", kill)
		}
		_, _ = server.Process.Kill(), server.Wait()
		s.lapse()
		server, _ = s.serve()
	}
	s.await("the end", func() bool { return len(s.runsThatAre("completed")) == 1 })
}

func TestAnOwnerThatWasFrozenSendsNothingMore(t *testing.T) {
	s := newSite(t).onPostgres()
	s.write("many.graph.yaml", `
name: many
services: {api: {base_url: API, rate: 30/s}}
start: a
nodes:
  a: {foreach: 1..60, concurrency: 60, http: {service: api, url: /item}, next: end}
`)
	frozen := s.start("run", "many.graph.yaml", "--id", "r")
	s.await("the first call", func() bool { return len(s.called("/item")) > 0 })
	_ = frozen.Process.Signal(syscall.SIGSTOP) // its end shows whether this worked
	time.Sleep(store.Lease)
	// It may have been frozen inside a transaction.
	s.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE xact_start IS NOT NULL AND pid <> pg_backend_pid() AND backend_type = 'client backend'")
	s.start("resume", "r").ends("completed")
	before := len(s.called("/item"))
	_ = frozen.Process.Signal(syscall.SIGCONT)
	frozen.ends("stale_state")
	// A request or two may have been past the check.
	if more := len(s.called("/item")) - before; more > 2 {
		t.Errorf("it sent %d more requests", more)
	}
}

func TestARunThatDoublesItsStateFailsAlone(t *testing.T) {
	s := newSite(t)
	s.write("order.graph.yaml", ordering)
	s.write("double.graph.yaml", `
name: double
limits: {max_steps: 200}
state: {text: {type: string, default: ab}}
start: double
nodes:
  double: {set: {text: "${{ state.text + state.text }}"}, next: [{when: len(state.text) < 1e12, to: double}, {else: end}]}
`)
	_, url := s.serve()
	s.post(url+"/v1/graphs/double/runs", `{"run_id": "big"}`)
	s.await("its failure", func() bool { time.Sleep(100 * time.Millisecond); return len(s.runsThatAre("failed")) == 1 })
	if _, run := s.get(url + "/v1/runs/big"); !strings.Contains(run, "larger than the 64 MiB") {
		t.Errorf("the run is %.500s", run)
	}
	if run := s.post(url+"/v1/graphs/order/runs", `{"inputs": {"n": 1}, "wait": true}`); howEnded(run) != "completed" {
		t.Errorf("the next run is %s", howEnded(run))
	}
}
