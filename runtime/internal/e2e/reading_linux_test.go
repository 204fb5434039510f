package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var (
	pages       = flag.Int("pages", 40, "how many pages of 500 KB the run fetches whose reading is measured")
	readingWith = flag.String("reading-with", "", "the `binary` whose reading is measured, in place of this one")
)

const crawling = `
name: crawl
inputs: {pages: integer}
limits: {max_steps: 0}
state: {n: {type: integer, reducer: sum}, page: string}
start: fetch
nodes:
  fetch:
    http: {url: "API/page"}
    set: {n: 1, page: "${{ result }}"}
    next: [{when: state.n < inputs.pages, to: fetch}, {else: slow}]
  slow: {http: {url: "API/slow"}, next: ask}
  ask: {interrupt: {message: Go on}, next: extra}
  extra: {http: {url: "API/extra"}, retry: false, fallback: dead_letter, next: end}
outputs: {n: "${{ state.n }}", gaps: "${{ state.dead_letters }}"}
`

// peakMB is zero for a process that has ended. The peak that wait reports would not do, since it starts as the parent's.
func peakMB(pid int) int {
	var kb int
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &kb)
	return (kb + 1023) / 1024
}

// measure runs a command, expects an exit status, and gives its peak of memory.
func (s *site) measure(status int, args ...string) (mb int) {
	s.Helper()
	p := s.command(args...)
	p.Stdout = io.Discard
	if err := p.Start(); err != nil {
		s.Fatal(err)
	}
	for peak := peakMB(p.Process.Pid); peak > 0; peak = peakMB(p.Process.Pid) {
		mb = max(mb, peak)
		time.Sleep(2 * time.Millisecond)
	}
	if _ = p.Wait(); p.ProcessState.ExitCode() != status {
		s.Fatalf("%v: %v\n%s", args, p.ProcessState, &p.stderr)
	}
	s.Logf("%-40s %4d MB, %v of CPU", strings.Join(args, " "), mb, (p.ProcessState.UserTime() + p.ProcessState.SystemTime()).Round(time.Millisecond))
	return mb
}

func TestReadingARunTakesNoMoreMemoryThanRunningIt(t *testing.T) {
	onBothStores(t, func(s *site) {
		s.program = cmp.Or(*readingWith, s.program)
		s.write("crawl.graph.yaml", crawling)
		var page strings.Builder
		for random := rand.New(rand.NewPCG(1, 2)); page.Len() < 500_000; {
			fmt.Fprintf(&page, "word%d ", random.IntN(5000))
		}
		var hangs, healed atomic.Bool
		s.whenCalled(func(w http.ResponseWriter, r *http.Request) bool {
			switch {
			case r.URL.Path == "/page":
				_, _ = io.WriteString(w, page.String())
			case r.URL.Path == "/slow" && hangs.Load():
				<-r.Context().Done()
			case r.URL.Path == "/extra" && !healed.Load():
				w.WriteHeader(http.StatusNotFound)
			}
			return true
		})
		own := s.measure(4, "run", "crawl.graph.yaml", "--id", "r", "-i", fmt.Sprint("pages=", *pages))
		within := func(what string, mb int) {
			if mb == 0 || mb > 2*own {
				s.Errorf("%s took %d MB, and the run itself %d MB", what, mb, own)
			}
		}
		check := func(status int, command string) { within(command, s.measure(status, strings.Fields(command)...)) }
		for _, command := range []string{"show r", "show r --format json", "show r --state", "summary", "history r", "history r --format json", "stop r"} {
			check(0, command)
		}
		check(3, "resume r --answer true")
		healed.Store(true)
		check(0, "repair r")
		check(0, "show r --state")
		if fetched := len(s.called("/page")); fetched != *pages {
			s.Errorf("%d pages were fetched", fetched)
		}

		hangs.Store(true)
		first, url := s.serve()
		s.post(url+"/v1/graphs/crawl/runs", fmt.Sprintf(`{"run_id": "served", "inputs": {"pages": %d}}`, *pages))
		s.await("the slow call", func() bool { return len(s.called("/slow")) == 2 })
		_, _ = first.Process.Kill(), first.Wait()
		hangs.Store(false)
		s.lapse()
		check(0, "prune --older-than 1ms")
		second, url := s.serve()
		s.await("the takeover", func() bool { return len(s.called("/slow")) == 3 })
		for _, route := range []string{"/events", "", "/diagram", fmt.Sprint("/attempts/", *pages)} {
			began := time.Now()
			response, err := http.Get(url + "/v1/runs/served" + route)
			if err != nil {
				s.Fatal(err)
			}
			must(io.Copy(io.Discard, response.Body))
			if response.Body.Close(); response.StatusCode != http.StatusOK {
				s.Errorf("GET of %q gave %s", route, response.Status)
			}
			s.Logf("GET /v1/runs/served%s took %v", route, time.Since(began))
		}
		if run := s.post(url+"/v1/runs/served/resume", `{"answer": true, "wait": true}`); howEnded(run) != "completed" {
			s.Errorf("the answered run is %s", howEnded(run))
		}
		s.Logf("the server that took over, was read and was answered: %d MB", peakMB(second.Process.Pid))
		within("the server", peakMB(second.Process.Pid))
	})
}

func TestATranscriptInAQuestionIsStoredOnce(t *testing.T) {
	s, turns := newSite(t), 12
	s.program = cmp.Or(*readingWith, s.program)
	s.write("chat.graph.yaml", `
name: chat
state: {transcript: {type: array, reducer: append}}
start: ask
nodes:
  ask:
    interrupt: {message: Your turn, data: "${{ state.transcript }}"}
    set: {transcript: ["${{ result }}"]}
    next: [{when: "len(state.transcript) > 100", to: end}, {else: ask}]
`)
	s.start("run", "chat.graph.yaml", "--id", "r").ends("paused")
	random, text := rand.NewChaCha8([32]byte{}), make([]byte, 20_000)
	for range turns {
		must(random.Read(text))
		s.start("resume", "r", "--answer", fmt.Sprintf(`"%x"`, text)).ends("paused")
	}
	if shown := s.start("show", "r", "--format", "json").ends("paused").Interrupts[0].Data.([]any); len(shown) != turns {
		t.Errorf("the question shows %d turns", len(shown))
	}
	// Each answer is in the mailbox, in the journal, and in the latest question and the one that this replaced.
	if size := must(os.Stat(s.store)).Size(); size > int64(6*turns*2*len(text)) {
		t.Errorf("the store has %d bytes", size)
	}
}
