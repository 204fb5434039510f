//go:build unix

package e2e

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

var callbacks = flag.Int("callbacks", 60, "how many callbacks TestCallbacksAtTwoServers fires")

const publicURL = "http://callbacks.example"

// Each item is asked for after a while, and again and again until it has its answer.
const oneItem = `
name: item
inputs: {n: integer}
state: {got: string}
limits: {max_steps: 1000}
start: submit
nodes:
  submit: {http: {url: API/submit, json: {n: "${{ inputs.n }}", url: "${{ callback('done') }}"}}, next: settle}
  settle: {wait: 400ms, next: done}
  done: {interrupt: {message: Ready}, timeout: 500ms, returns: string, set: {got: "${{ result }}"}, next: end, fallback: settle}
`

const someItems = `
name: order
inputs: {n: integer}
state: {got: {type: array, reducer: append}}
start: each
nodes:
  each:
    foreach: "[2 * inputs.n, 2 * inputs.n + 1]"
    graph: {file: item.graph.yaml, inputs: {n: "${{ item }}"}}
    set: {got: ["${{ result.got }}"]}
    next: end
`

// postText gives 0 if the server did not answer.
func postText(url, text string) (int, string) {
	response, err := http.Post(url, "text/plain", strings.NewReader(text))
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, ""
	}
	return response.StatusCode, string(body)
}

// Each callback goes to both servers, with different answers, and is sent again until one replies.
func TestCallbacksAtTwoServers(t *testing.T) {
	s := newSite(t).onPostgres()
	s.write("item.graph.yaml", oneItem)
	s.write("order.graph.yaml", someItems)
	s.env = []string{"GRAPHC_PUBLIC_URL=" + publicURL}
	victim, first := s.serve()
	_, second := s.serve()
	servers, runs := []string{first, second}, *callbacks/2

	var mu sync.Mutex
	paths, winners, unheard := map[int]string{}, map[int][]string{}, map[string]bool{}
	var firing sync.WaitGroup
	var replies atomic.Int32
	fire := func(n, at int, path string, after time.Duration) {
		time.Sleep(after)
		answer := fmt.Sprintf("%d at %d", n, at)
		status, body := postText(servers[at]+path, answer)
		lost := status == 0
		if lost {
			status, body = postText(second+path, answer)
		}
		mu.Lock()
		defer mu.Unlock()
		if replies.Add(1); status != http.StatusOK {
			s.Errorf("callback %s got %d %s", answer, status, body)
		}
		if strings.Contains(body, `"accepted"`) {
			winners[n] = append(winners[n], answer)
		}
		unheard[answer] = lost
	}
	s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool {
		var job struct {
			N   int
			URL string
		}
		if json.NewDecoder(r.Body).Decode(&job) != nil { // the kill has cut it off
			return false
		}
		path := strings.TrimPrefix(job.URL, publicURL)
		mu.Lock()
		defer mu.Unlock()
		if known, again := paths[job.N]; again {
			if known != path {
				s.Errorf("item %d got another URL after the kill", job.N)
			}
			return false
		}
		paths[job.N] = path
		random := rand.New(rand.NewPCG(uint64(job.N), 1))
		moment := random.IntN(1500)
		for at := range servers {
			after := time.Duration(moment+random.IntN(3)) * time.Millisecond
			firing.Go(func() { fire(job.N, at, path, after) })
		}
		return false
	})

	kill := sync.OnceFunc(func() { _, _ = victim.Process.Kill(), victim.Wait() })
	for n := range runs {
		if int(replies.Load()) >= *callbacks/2 {
			kill()
		}
		if status := order(http.DefaultClient, servers[n%2], n); status != http.StatusAccepted && order(http.DefaultClient, second, n) != http.StatusAccepted {
			t.Fatalf("run %d got %d", n, status)
		}
		time.Sleep(30 * time.Millisecond)
	}
	kill()
	s.await("the runs", func() bool { time.Sleep(time.Second / 2); return len(s.runsThatAre("completed")) == runs })
	firing.Wait()

	unreplied := 0
	for n := range runs {
		response := must(http.Get(fmt.Sprintf("%s/v1/runs/r%d/events", second, n))) //nolint:bodyclose // it is closed below
		stream := string(must(io.ReadAll(response.Body)))
		response.Body.Close()
		for item := 2 * n; item <= 2*n+1; item++ {
			var used []string
			for line := range strings.Lines(stream) {
				var e event.Event
				if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &e) == nil && e.Type == event.Answered && strings.HasPrefix(e.Result.(string), fmt.Sprint(item, " ")) {
					used = append(used, e.Result.(string))
				}
			}
			switch told := winners[item]; {
			case len(used) == 1 && len(told) == 1 && told[0] == used[0]:
			case len(used) == 1 && len(told) == 0 && unheard[used[0]]: // it was stored, and the kill took the reply
				unreplied++
			default:
				t.Errorf("item %d used the answers %q, and %q were told that they won", item, used, told)
			}
		}
	}
	db := must(sql.Open("pgx", s.store))
	defer db.Close()
	var letters int
	if err := db.QueryRow("SELECT count(*) FROM graphc_letters").Scan(&letters); err != nil || letters != 2*runs {
		t.Errorf("%d answers were stored: %v", letters, err)
	}
	t.Logf("%d questions, %d requests with 200, %d told that they won, %d whose winning reply was lost in the kill", 2*runs, replies.Load(), len(winners), unreplied)
}

func TestACommandsRunIsAnsweredFromElsewhere(t *testing.T) {
	s := newSite(t)
	s.write("job.graph.yaml", `
name: job
state: {got: any, ok: any}
start: [submit, ok, slow]
nodes:
  submit: {http: {url: API/submit, body: "${{ callback('done') }}"}, next: done}
  done: {interrupt: {message: Ready}, set: {got: "${{ result }}"}, next: end}
  ok: {interrupt: {message: OK}, set: {ok: "${{ result }}"}, next: end}
  slow: {http: {url: API/slow}, next: end}
`)
	urls, release := make(chan string, 1), make(chan struct{})
	s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/submit" {
			urls <- string(must(io.ReadAll(r.Body)))
			return false
		}
		select {
		case <-release:
		case <-r.Context().Done():
		}
		return false
	})
	s.env = []string{"GRAPHC_PUBLIC_URL="}
	if s.start("run", "job.graph.yaml").ends("invalid_input"); len(urls) > 0 {
		t.Fatal("a node ran without a public URL")
	}
	s.env = []string{"GRAPHC_PUBLIC_URL=" + publicURL}
	holder, path := s.start("run", "job.graph.yaml", "--id", "r"), strings.TrimPrefix(<-urls, publicURL)
	answering := s.start("resume", "r", "--interrupt", "ok", "--answer", "true")
	if answering.ends("running"); answering.ProcessState.ExitCode() != 0 {
		t.Errorf("the answer was taken, and the command ended with %v\n%s", answering.ProcessState, &answering.stderr)
	}
	close(release)
	holder.ends("paused")

	_, server := s.serve()
	if status, body := postText(server+path, "ready"); status != http.StatusOK {
		t.Fatalf("the callback got %d %s", status, body)
	}
	var run runtime.Run
	s.await("the server to finish the run", func() bool {
		run = s.start("show", "r", "--format", "json").run()
		return run.Status == event.Completed
	})
	if run.Outputs["got"] != "ready" || run.Outputs["ok"] != true {
		t.Errorf("the outputs are %v", run.Outputs)
	}
}
