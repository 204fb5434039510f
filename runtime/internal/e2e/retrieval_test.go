//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/internal/pythontest"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// withRetrieval copies the example, and gives the process ids of the Pythons that were started.
// Its model rewords any question as "refund", and quotes a deadline that it was shown.
func (s *site) withRetrieval() (loads func() []int) {
	if err := os.CopyFS(s.dir, os.DirFS("../../../examples/retrieval")); err != nil {
		s.Fatal(err)
	}
	python := filepath.Join(s.dir, "python")
	if err := os.WriteFile(python, []byte("#!/bin/sh\necho $$ >>loads\nexec \"$REAL_PYTHON\" \"$@\"\n"), 0o700); err != nil {
		s.Fatal(err)
	}
	s.env = append(s.env, "PYTHON="+python, "REAL_PYTHON="+pythontest.Find(s.T))
	s.whenCalled(func(w http.ResponseWriter, r *http.Request) bool {
		answer := "refund"
		if strings.Contains(string(must(io.ReadAll(r.Body))), "within five working days") {
			answer = "five days"
		}
		fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": %q}, "finish_reason": "stop"}]}`, answer)
		return true
	})
	return func() (pids []int) {
		for line := range strings.FieldsSeq(string(must(os.ReadFile(filepath.Join(s.dir, "loads"))))) {
			pids = append(pids, must(strconv.Atoi(line)))
		}
		return pids
	}
}

func (s *site) wantAnswered(run runtime.Run) {
	if got := jsonvalue.Text(run.Outputs); got != `{"answer":"five days","sources":["returns"]}` {
		s.Errorf("the run is %s", jsonvalue.Text(run))
	}
}

func isGone(pid int) bool { return syscall.Kill(pid, 0) != nil }

func TestPythonIsLoadedOnceForAllNodesOfARun(t *testing.T) {
	s := newSite(t)
	loads := s.withRetrieval()
	s.wantAnswered(s.start("run", "retrieval.graph.yaml", "-i", "question=Money?", "-i", "api="+s.api).ends("completed"))
	if pids := loads(); len(pids) != 1 || !isGone(pids[0]) {
		t.Errorf("want one Python, which has ended: got %v", pids)
	}
}

func TestPythonIsLoadedOnceForAllServedRuns(t *testing.T) {
	s := newSite(t)
	loads := s.withRetrieval()
	s.env = append(s.env, "GRAPHC_TOKEN=a-token-for-this-test")
	server, url := s.serve("--allow-exec")
	ask := func() {
		body := jsonvalue.Text(map[string]any{"wait": true, "inputs": map[string]any{"question": "Money?", "api": s.api}})
		request := must(http.NewRequest(http.MethodPost, url+"/v1/graphs/retrieval/runs", strings.NewReader(body)))
		request.Header.Set("Authorization", "Bearer a-token-for-this-test")
		request.Header.Set("Content-Type", "application/json")
		response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // it is closed below
		defer response.Body.Close()
		var run runtime.Run
		if err := json.NewDecoder(response.Body).Decode(&run); err != nil {
			t.Error(err)
		}
		s.wantAnswered(run)
	}
	var all sync.WaitGroup
	for range 10 {
		all.Go(ask)
	}
	all.Wait()
	if ask(); len(loads()) != 1 {
		t.Fatalf("eleven runs loaded Python %d times", len(loads()))
	}

	first := loads()[0]
	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	s.await("the end of Python", func() bool { return isGone(first) })
	ask()
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	_ = server.Wait() // only its child matters here
	if pids := loads(); len(pids) != 2 || !isGone(pids[1]) {
		t.Errorf("want a second Python, which has ended with the server: got %v", pids)
	}
}
