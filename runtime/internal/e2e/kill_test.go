//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

const rounds = 20

// looping makes three calls in each round, each to a path of its own.
var looping = fmt.Sprintf(`
name: looping
limits: {max_steps: 0}
state:
  round: {type: integer, reducer: sum}
  seen: {type: array, reducer: append}
start: head
nodes:
  head:
    http: {url: "API/head/${{ state.round }}", headers: &key {Idempotency-Key: "${{ node.key }}"}}
    set: &note {seen: ["${{ result }}"]}
    next: [left, right]
  left: {http: {url: "API/left/${{ state.round }}", headers: *key}, set: *note, next: tail}
  right: {http: {url: "API/right/${{ state.round }}", headers: *key}, set: *note, next: tail}
  tail: {set: {round: 1}, next: [{when: state.round < %d, to: head}, {else: end}]}
`, rounds)

// wantWhole checks that every call's result is there once, and had one key.
func (s *site) wantWhole(run runtime.Run) {
	s.Helper()
	var want []any
	for round := range rounds {
		for _, node := range []string{"head", "left", "right"} {
			path := fmt.Sprintf("/%s/%d", node, round)
			if want = append(want, path); len(slices.Compact(slices.Clone(s.called(path)))) != 1 {
				s.Errorf("%s was called with the keys %v", path, s.called(path))
			}
		}
	}
	if !slices.Equal(run.Outputs["seen"].([]any), want) {
		s.Errorf("the run saw %v", run.Outputs["seen"])
	}
}

func TestKillsAtRandomMoments(t *testing.T) {
	onBothStores(t, func(s *site) {
		s.write("g.graph.yaml", looping)
		random := rand.New(rand.NewPCG(4, 4))
		var calls atomic.Int32
		s.whenCalled(func(http.ResponseWriter, *http.Request) bool {
			calls.Add(1)
			time.Sleep(3 * time.Millisecond)
			return false
		})
		finished := map[string]int{} // how often each had been called when the journal had its result
		args, kills := []string{"run", "g.graph.yaml", "--id", "r"}, 0
		for ; len(finished) < 3*rounds-12; args, kills = []string{"resume", "r"}, kills+1 {
			p, until := s.start(args...), calls.Load()+1+random.Int32N(5)
			s.await("the next calls", func() bool { return calls.Load() >= until })
			time.Sleep(time.Duration(random.IntN(6000)) * time.Microsecond)
			_, _ = p.Process.Kill(), p.Wait()
			for _, e := range s.history("r") {
				if path, _ := e.Result.(string); e.Type == event.AttemptSucceeded && finished[path] == 0 {
					finished[path] = len(s.called(path))
				}
			}
			s.lapse()
		}
		_ = s.start("resume", "r").Wait() // on a busy machine, the last kill may have come after the end
		s.wantWhole(s.start("show", "r", "--format", "json").ends("completed"))
		for path, count := range finished {
			if got := len(s.called(path)); got != count {
				s.Errorf("%s was called again after it had finished", path)
			}
		}
		s.Logf("%d kills, %d calls", kills, calls.Load())
	})
}

// hangAt makes one call wait until the returned function is called.
func (s *site) hangAt(path string) (release func()) {
	gate := make(chan struct{})
	s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == path {
			select {
			case <-gate:
			case <-r.Context().Done():
			}
		}
		return false
	})
	return sync.OnceFunc(func() { close(gate) })
}

func (s *site) awaitCall(path string, count int) {
	s.await(path, func() bool { return len(s.called(path)) >= count })
}

func TestOfTwoThatResumeOneActs(t *testing.T) {
	onBothStores(t, func(s *site) {
		s.write("g.graph.yaml", looping)
		release := s.hangAt("/left/3")
		first := s.start("run", "g.graph.yaml", "--id", "r")
		s.awaitCall("/left/3", 1)
		s.start("stop", "r", "--format", "json").ends("stopped")
		if first.ends("stopped"); first.ProcessState.ExitCode() != 5 {
			s.Errorf("a stopped run exits with %d", first.ProcessState.ExitCode())
		}

		ended := make(chan runtime.Run)
		for _, p := range []*process{s.start("resume", "r"), s.start("resume", "r")} {
			go func() { ended <- p.run() }()
		}
		if loser := <-ended; howEnded(loser) != "stale_state" {
			s.Errorf("the first to end is %s", howEnded(loser))
		}
		release()
		if s.wantWhole(<-ended); len(s.called("/left/3")) != 2 || len(s.called("/head/4")) != 1 {
			s.Errorf("both acted: %v", s.calls)
		}
	})
}

func TestResumeWaitsOutARealLease(t *testing.T) {
	s := newSite(t)
	s.write("g.graph.yaml", looping)
	release := s.hangAt("/head/5")
	p := s.start("run", "g.graph.yaml", "--id", "r")
	s.awaitCall("/head/5", 1)
	_, _ = p.Process.Kill(), p.Wait()
	release()
	s.wantWhole(s.start("resume", "r").ends("completed"))
}

func TestTwelveProcessesShareOneFile(t *testing.T) {
	s := newSite(t)
	s.write("g.graph.yaml", looping)
	var all []*process
	for range 12 {
		all = append(all, s.start("run", "g.graph.yaml"))
	}
	for _, p := range all {
		if p.ends("completed"); strings.Contains(p.stderr.String(), "locked") {
			t.Error(&p.stderr)
		}
	}
}

func TestPostgreSQLCrashesMidRun(t *testing.T) {
	s := newSite(t).onPostgres()
	s.write("g.graph.yaml", looping)
	release := s.hangAt("/head/5")
	p := s.start("run", "g.graph.yaml", "--id", "r")
	s.awaitCall("/head/5", 1)
	s.postgres.Crash()
	s.postgres.Up()
	releaseAgain := s.hangAt("/head/10")
	release()

	// The run has outlived one crash. The next lasts too long.
	s.awaitCall("/head/10", 1)
	s.postgres.Crash()
	releaseAgain()
	p.ends("storage_transient")
	s.postgres.Up()
	s.lapse()
	s.wantWhole(s.start("resume", "r").ends("completed"))
	for path, keys := range s.calls {
		if len(keys) > 1 && path != "/head/10" {
			t.Errorf("%s was called %d times", path, len(keys))
		}
	}
}
