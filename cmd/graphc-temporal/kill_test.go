package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// Sanctions is down, so the run ends with an alert, which carries its `node.key`.
func TestAWorkerIsKilledDuringTheDueDiligenceRun(t *testing.T) {
	t.Parallel()
	for _, held := range []string{"/news", "/alerts"} {
		t.Run(held[1:], func(t *testing.T) {
			t.Parallel()
			killDuring(t, held)
		})
	}
}

func killDuring(t *testing.T, held string) {
	var mu sync.Mutex
	keys := map[string][]string{} // of each request, by path
	arrived := make(chan time.Time, 2)
	vendors := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the caller's end
		mu.Lock()
		keys[r.URL.Path] = append(keys[r.URL.Path], r.Header.Get("Idempotency-Key"))
		first := len(keys[r.URL.Path]) == 1
		mu.Unlock()
		if r.URL.Path == held {
			if arrived <- time.Now(); first {
				<-r.Context().Done()
			}
		}
		if w.Header().Set("Content-Type", "application/json"); r.URL.Path == "/sanctions" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"choices": [{"message": {"role": "assistant", "content": "Fine."}}]}`)
	}))
	t.Cleanup(vendors.Close)

	source, err := os.ReadFile("../../examples/due-diligence/due-diligence.graph.yaml")
	check(t, err)
	graph := filepath.Join(t.TempDir(), "patient.graph.yaml") // the held request must not time out first
	check(t, os.WriteFile(graph, bytes.Replace(source, []byte("timeout: 2s"), []byte("timeout: 2m"), 1), 0o666))

	server := startServer(t)
	workers := []*os.Process{startWorker(t, server), startWorker(t, server)}
	var printed bytes.Buffer
	cmd := command(t, server, "run", graph, "--id", "acme", "-i", "company=Acme", "-i", "api="+vendors.URL)
	cmd.Stdout, cmd.Stderr = &printed, t.Output()
	check(t, cmd.Start())
	<-arrived

	var killed time.Time
	for ; killed.IsZero(); time.Sleep(20 * time.Millisecond) {
		description, err := server.Client().DescribeWorkflow(t.Context(), "acme", "")
		check(t, err)
		pending := description.RawResponse.PendingActivities
		if len(pending) == 0 && description.WorkflowCloseTime != nil {
			t.Fatal("the run has ended")
		}
		for _, worker := range workers { // once all else that can finish has
			if len(pending) == 1 && strings.HasPrefix(pending[0].LastWorkerIdentity, fmt.Sprint(worker.Pid, "@")) {
				check(t, worker.Kill())
				killed = time.Now()
			}
		}
	}
	_ = cmd.Wait() // its status is looked at below

	var run runtime.Run
	check(t, json.Unmarshal(printed.Bytes(), &run))
	if cmd.ProcessState.ExitCode() != 3 || run.Status != event.Degraded || run.Outputs["outcome"] != "held" || len(run.Failures) != 1 {
		t.Fatalf("%s: %s", cmd.ProcessState, &printed)
	}
	mu.Lock()
	defer mu.Unlock()
	for path, sent := range keys {
		if path != held && len(sent) != 1 {
			t.Errorf("%s was called %d times", path, len(sent))
		}
	}
	if sent := keys[held]; len(keys) != 11 || len(sent) != 2 || sent[0] != sent[1] || keys["/alerts"][0] == "" {
		t.Fatalf("the requests had the keys %q", keys)
	}
	t.Logf("the attempt ran again %s after the kill", (<-arrived).Sub(killed).Round(100*time.Millisecond))
}
