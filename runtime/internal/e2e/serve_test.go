//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime/store"
)

const ordering = `
name: order
inputs: {n: integer}
start: reserve
nodes:
  reserve: {http: {url: "API/reserve/${{ inputs.n }}", headers: &key {Idempotency-Key: "${{ node.key }}"}}, next: ship}
  ship: {http: {url: "API/ship/${{ inputs.n }}", headers: *key}, next: end}
`

// serve starts a server on a free port, which it reads from the log.
func (s *site) serve(flags ...string) (p *process, url string) {
	p = s.command(append([]string{"serve", ".", "--addr", "127.0.0.1:0", "--grace", "10ms"}, flags...)...)
	log, writing, err := os.Pipe()
	p.Stderr = writing
	if err != nil || p.Start() != nil || writing.Close() != nil {
		s.Fatal("cannot start a server")
	}
	for lines := bufio.NewScanner(log); url == "" && lines.Scan(); {
		var entry struct{ URL string }
		if err := json.Unmarshal(lines.Bytes(), &entry); err != nil {
			s.Fatalf("the log has %s", lines.Bytes())
		}
		url = entry.URL
	}
	go func() { _, _ = io.Copy(io.Discard, log); log.Close() }()
	s.Cleanup(func() { _, _ = p.Process.Kill(), p.Wait() })
	return p, url
}

// order gives 0 if the server did not answer.
func order(client *http.Client, url string, n int) int {
	body := fmt.Sprintf(`{"run_id": "r%d", "inputs": {"n": %[1]d}}`, n)
	response, err := client.Post(url+"/v1/graphs/order/runs", "application/json", strings.NewReader(body))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func (s *site) runsThatAre(status string) (rows []store.Run) {
	p := s.command("runs", "--status", status, "--limit", "5000", "--format", "json")
	if err := p.Run(); err != nil || json.Unmarshal(p.stdout.Bytes(), &rows) != nil {
		s.Fatalf("%v\n%s%s", err, &p.stdout, &p.stderr)
	}
	return rows
}

func TestAServerIsKilledUnderLoad(t *testing.T) {
	onBothStores(t, func(s *site) {
		const runs, clients = 2000, 50
		s.write("order.graph.yaml", ordering)
		killed := make(chan struct{})
		s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "77") { // so that the kill is sure to find runs in flight
				<-killed
			}
			return false
		})
		first, url := s.serve()
		var address atomic.Pointer[string]
		address.Store(&url)
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
		var next atomic.Int32
		var working sync.WaitGroup
		for range clients {
			working.Go(func() {
				for n := int(next.Add(1)); n <= runs; n = int(next.Add(1)) {
					status, unheard := 0, false
					for s.Context().Err() == nil {
						if status = order(client, *address.Load(), n); status != 0 && status != http.StatusTooManyRequests {
							break
						}
						unheard = unheard || status == 0
						time.Sleep(20 * time.Millisecond)
					}
					// A run may have been stored just before its answer was lost.
					if status != http.StatusAccepted && (status != http.StatusConflict || !unheard) {
						s.Errorf("run %d got %d", n, status)
					}
				}
			})
		}
		s.await("half of the runs", func() bool { return next.Load() > runs/2 })
		_, _ = first.Process.Kill(), first.Wait()
		close(killed)
		_, again := s.serve()
		address.Store(&again)
		working.Wait()

		s.await("the takeover", func() bool { time.Sleep(time.Second); return len(s.runsThatAre("running,killed")) == 0 })
		if completed := len(s.runsThatAre("completed")); completed != runs {
			s.Errorf("%d runs completed", completed)
		}
		for n := 1; n <= runs; n++ {
			for _, step := range []string{"reserve", "ship"} {
				if keys := s.called(fmt.Sprintf("/%s/%d", step, n)); len(keys) > 2 || len(slices.Compact(slices.Clone(keys))) != 1 {
					s.Errorf("%s of run %d was called with the keys %v", step, n, keys)
				}
			}
		}
	})
}

func TestAServerThatIsToldToEndLeavesItsRunsResumable(t *testing.T) {
	s := newSite(t)
	s.write("order.graph.yaml", ordering)
	s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/ship/1" && len(s.called("/ship/1")) == 1 {
			<-r.Context().Done()
		}
		return false
	})
	p, url := s.serve()
	order(http.DefaultClient, url, 1)
	s.await("the second node", func() bool { return len(s.called("/ship/1")) == 1 })
	if _, err := p.Process.Signal(syscall.SIGTERM), p.Wait(); err != nil || len(s.runsThatAre("killed")) != 1 {
		t.Fatalf("the server ended with %v, and may still hold its run", err)
	}
	if s.start("resume", "r1").ends("completed"); len(s.called("/reserve/1")) != 1 {
		t.Errorf("the calls were %v", s.calls)
	}
}

func TestAServerObeysItsFlagsAndTokens(t *testing.T) {
	s := newSite(t)
	s.write("strict.graph.yaml", "name: strict\nstart: a\nnodes: {a: {fail: a private cause}}")
	s.write("slow.graph.yaml", "name: slow\nstart: a\nnodes: {a: {wait: 4s, next: end}}")
	s.env = []string{"GRAPHC_TOKEN=writer\n", "GRAPHC_READ_TOKEN=reader"}
	_, url := s.serve("--production", "--max-runs", "1")
	ask := func(method, path, token, body string) string {
		request, err := http.NewRequest(method, url+path, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body) // one that is cut short fails its check
		return fmt.Sprintf("%d %s", response.StatusCode, answer)
	}
	for _, c := range []struct{ method, path, token, body, want string }{
		{"GET", "/v1/runs", "stranger", "", `401 {"error":{"code":"unauthorized"`},
		{"GET", "/v1/runs", "reader", "", `200 {"runs":[]`},
		{"DELETE", "/v1/runs", "writer", "", `405 {"error":{"code":"method_not_allowed"`},
		{"POST", "/v1/graphs/strict/runs", "reader", `{}`, `403 {"error":{"code":"forbidden"`},
		{"POST", "/v1/graphs/strict/runs", "writer", `{"wait": true}`, `500 {"error":{"code":"node_failed"`},
	} {
		if got := ask(c.method, c.path, c.token, c.body); !strings.HasPrefix(got, c.want) || strings.Contains(got, "private") {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	refusedAtLast := func(code, method, path string) {
		for range 100 {
			if strings.HasPrefix(ask(method, path, "writer", "{}"), `429 {"error":{"code":"`+code) {
				return
			}
		}
		t.Errorf("no request got %s", code)
	}
	refusedAtLast("too_many_runs", "POST", "/v1/graphs/slow/runs")
	_, url = s.serve("--max-rate", "1")
	refusedAtLast("rate_limited", "GET", "/v1/graphs")
}
