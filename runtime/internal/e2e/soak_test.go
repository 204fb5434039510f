//go:build unix

package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
	"github.com/graphc/graphc/schema/jsonvalue"
)

var (
	soakRuns  = flag.Int("soak", 0, "how many runs TestSoak makes; give -timeout 0 too")
	soakKills = flag.Int("soak-kills", 200, "how often TestSoak kills a server")
)

// Every kind of run ends with outputs that follow from its number alone.
var soakKinds = []struct {
	name, graph string
	outputs     func(n int) string
}{
	{"nap", `
state: {got: {type: array, reducer: append}}
nodes:
  first: {http: CALL, set: {got: ["${{ result }}"]}, next: nap}
  nap: {wait: "${{ inputs.n % 2 == 0 ? '8s' : '50ms' }}", next: second}
  second: {http: CALL, set: {got: ["${{ result }}"]}, next: end}
`, func(n int) string { return fmt.Sprintf(`{"got":[%d,%[1]d]}`, n) }},
	{"question", `
state: {got: integer}
nodes:
  first: {http: CALL, next: ask}
  ask: {interrupt: {message: Which?}, returns: integer, set: {got: "${{ result }}"}, next: end}
`, func(n int) string { return fmt.Sprintf(`{"got":%d}`, n) }},
	{"callback", `
state: {got: string}
nodes:
  first: {http: {url: API/work, json: {n: "${{ inputs.n }}", key: "${{ node.key }}", url: "${{ callback('done') }}"}}, next: done}
  done: {interrupt: {message: Ready}, returns: string, set: {got: "${{ result }}"}, next: end}
`, func(n int) string { return fmt.Sprintf(`{"got":"done %d"}`, n) }},
	{"thread", `
thread: {id: "t${{ int(inputs.n / 25) }}", keys: [turns]}
state: {turns: {type: integer, reducer: sum}}
nodes:
  first: {http: CALL, set: {turns: 1}, next: end}
`, func(n int) string { return fmt.Sprintf(`{"turns":%d}`, n%soakBlock/5+1) }},
	{"fan", `
state: {total: {type: integer, reducer: sum}}
nodes:
  first: {foreach: 1..4, concurrency: 4, http: CALL, set: {total: "${{ result * item }}"}, next: end}
`, func(n int) string { return fmt.Sprintf(`{"total":%d}`, 10*n) }},
}

// soakBlock runs share a thread, and one client makes them in order.
const soakBlock = 25

type soak struct {
	*site
	client  *http.Client
	steady  string                 // the server that is never killed, and so shows a leak
	victim  atomic.Pointer[string] // the other one
	started atomic.Int64
	aside   sync.WaitGroup // clients that wait for something

	callsMu sync.Mutex
	calls   map[int]map[string]int // by run, and then by `node.key`
}

func TestSoak(t *testing.T) {
	if *soakRuns == 0 {
		t.Skip("it takes many minutes: ask for it with -soak 100000")
	}
	s := &soak{site: newSite(t).onPostgres(), calls: map[int]map[string]int{}}
	s.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 200}}
	for _, kind := range soakKinds {
		text := "name: " + kind.name + "\ninputs: {n: integer}\nstart: first" + kind.graph
		s.write(kind.name+".graph.yaml", strings.ReplaceAll(text, "CALL", `{url: API/work, json: {n: "${{ inputs.n }}", key: "${{ node.key }}"}}`))
	}
	s.env = []string{"GRAPHC_PUBLIC_URL=" + publicURL}
	s.whenCalled(s.work)
	steady, url := s.serve("--max-rate", "100000")
	s.steady = url
	victim := s.serveVictim()

	began := time.Now()
	var nextBlock atomic.Int64
	var clients sync.WaitGroup
	for range 16 {
		clients.Go(func() {
			for from := int(nextBlock.Add(soakBlock)) - soakBlock; from < *soakRuns; from = int(nextBlock.Add(soakBlock)) - soakBlock {
				s.startBlock(from, min(from+soakBlock, *soakRuns))
			}
		})
	}
	var memory []int
	for kill := 1; kill <= *soakKills; kill++ {
		for s.started.Load() < int64(*soakRuns*kill/(*soakKills+1)) {
			time.Sleep(10 * time.Millisecond)
		}
		memory = append(memory, residentMB(steady))
		_, _ = victim.Process.Kill(), victim.Wait()
		if kill == *soakKills/2 {
			s.postgres.Crash()
			time.Sleep(2 * time.Second)
			s.postgres.Up()
		}
		victim = s.serveVictim()
	}
	clients.Wait()
	s.aside.Wait()
	s.await("the last runs", func() bool { time.Sleep(time.Second); return len(s.runsThatAre("running,killed,paused")) == 0 })
	took := time.Since(began)

	quarter := func(i int) int {
		part := slices.Sorted(slices.Values(memory[i*len(memory)/4 : (i+1)*len(memory)/4]))
		return part[len(part)/2]
	}
	if quarter(3) > quarter(1)*3/2 {
		t.Errorf("memory grew from %d to %d MB", quarter(1), quarter(3))
	}
	takenOver, repeated := s.checkRuns()
	t.Logf("%d runs and %d kills in %s; %d runs were taken over, and %d cut-off calls were made again; the steady server had %d, %d, %d and %d MB by quarter",
		*soakRuns, *soakKills, took.Round(time.Second), takenOver, repeated, quarter(0), quarter(1), quarter(2), quarter(3))
}

func (s *soak) serveVictim() *process {
	p, url := s.serve("--max-rate", "100000")
	s.victim.Store(&url)
	return p
}

func residentMB(p *process) int {
	output := must(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(p.Process.Pid)).Output())
	return must(strconv.Atoi(strings.TrimSpace(string(output)))) >> 10
}

// send gives 0 if the server, which is either of the two, did not answer.
func (s *soak) send(path, contentType, body string) (status int, answer string) {
	url := s.steady
	if rand.IntN(2) == 0 {
		url = *s.victim.Load()
	}
	response, err := s.client.Post(url+path, contentType, strings.NewReader(body))
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // one that is cut short settles nothing
	return response.StatusCode, string(text)
}

// insist sends a request until it is taken, or until the answer has a code that says that it was.
func (s *soak) insist(path, contentType, body, code string) {
	var status int
	var answer string
	for pause, deadline := 20*time.Millisecond, time.Now().Add(5*time.Minute); time.Now().Before(deadline); pause = min(2*pause, 2*time.Second) {
		if status, answer = s.send(path, contentType, body); status/100 == 2 || strings.Contains(answer, `"`+code+`"`) {
			return
		}
		time.Sleep(pause)
	}
	s.Errorf("%s %s ended with %d %s", path, body, status, answer)
}

func (s *soak) startBlock(from, to int) {
	start := func(n int) {
		s.insist("/v1/graphs/"+soakKinds[n%5].name+"/runs", "application/json", fmt.Sprintf(`{"run_id": "r%d", "inputs": {"n": %[1]d}}`, n), "run_exists")
		s.started.Add(1)
	}
	var turns []int
	for n := from; n < to; n++ {
		switch soakKinds[n%5].name {
		case "thread":
			turns = append(turns, n)
		case "question":
			start(n)
			s.aside.Go(func() {
				time.Sleep(rand.N(500 * time.Millisecond))
				s.insist(fmt.Sprintf("/v1/runs/r%d/resume", n), "application/json", fmt.Sprintf(`{"answer": %d}`, n), "run_completed")
			})
		default:
			start(n)
		}
	}
	s.aside.Go(func() { // a turn is refused until the one before it has ended, which may take a takeover
		for _, n := range turns {
			start(n)
			time.Sleep(200 * time.Millisecond)
		}
	})
}

// work is the service that the runs call.
func (s *soak) work(w http.ResponseWriter, r *http.Request) bool {
	var job struct {
		N        int
		Key, URL string
	}
	if json.NewDecoder(r.Body).Decode(&job) != nil { // a kill has cut it off
		return true
	}
	s.callsMu.Lock()
	first := s.calls[job.N] == nil
	if first {
		s.calls[job.N] = map[string]int{}
	}
	s.calls[job.N][job.Key]++
	s.callsMu.Unlock()
	if first && job.URL != "" {
		go func() { // its run does not end without it
			time.Sleep(rand.N(100 * time.Millisecond))
			s.insist(strings.TrimPrefix(job.URL, publicURL), "text/plain", fmt.Sprint("done ", job.N), "none")
		}()
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, job.N)
	return true
}

// checkRuns holds each run to what an undisturbed one gives, and its calls to its journal.
func (s *soak) checkRuns() (takenOver, repeated int) {
	kept := must(postgres.Open(s.Context(), s.store))
	defer kept.Close()
	engine := runtime.New(runtime.Config{Store: kept})
	if rows := must(engine.List(s.Context(), store.Filter{})); len(rows) != *soakRuns {
		s.Errorf("the store has %d runs", len(rows))
	}
	for n := range *soakRuns {
		events := must(engine.History(s.Context(), fmt.Sprint("r", n), 0))
		end := cmp.Or(events[len(events)-1].Outcome, &event.Outcome{})
		if got := jsonvalue.Text(end.Outputs); end.Status != event.Completed || got != soakKinds[n%5].outputs(n) {
			s.Errorf("run %d is %q with %s, %v", n, end.Status, got, end.Error)
		}
		var attempts, calls int
		succeeded, cutOff := map[string]bool{}, false
		for i, e := range events {
			action := fmt.Sprint(e.Node, *cmp.Or(e.Index, new(0)))
			switch e.Type {
			case event.AttemptStarted:
				if attempts++; succeeded[action] {
					s.Errorf("run %d made %s again after its success", n, action)
				}
			case event.AttemptSucceeded:
				succeeded[action] = true
			case event.RunResumed:
				cutOff = cutOff || events[i-1].Outcome == nil
			}
		}
		for _, count := range s.calls[n] {
			calls += count
		}
		if calls > attempts || len(s.calls[n]) != len(succeeded) {
			s.Errorf("run %d has %d attempts at %d actions, and the service got %v", n, attempts, len(succeeded), s.calls[n])
		}
		if repeated += calls - len(succeeded); cutOff {
			takenOver++
		}
	}
	return takenOver, repeated
}
