//go:build unix

package e2e

import (
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"

	"github.com/graphc/graphc/runtime/event"
)

// onTemporal makes the site's commands those of graphc-temporal, on a server of its own.
func (s *site) onTemporal() client.Client {
	server, err := exec.LookPath("temporal")
	if err != nil && os.Getenv("GRAPHC_REQUIRE_TOOLS") != "1" {
		s.Skip("temporal is not installed")
	}
	s.program = filepath.Join(s.dir, "graphc-temporal")
	if output, err := exec.Command("go", "build", "-o", s.program, "../../../cmd/graphc-temporal").CombinedOutput(); err != nil {
		s.Fatalf("%v\n%s", err, output)
	}
	started := must(testsuite.StartDevServer(s.Context(), testsuite.DevServerOptions{
		ExistingPath: must(server, err), LogLevel: "never", Stdout: io.Discard, Stderr: io.Discard,
		ClientOptions: &client.Options{Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))},
	}))
	s.Cleanup(func() { _ = started.Stop() })
	s.env = append(s.env, "TEMPORAL_ADDRESS="+started.FrontendHostPort(), "TEMPORAL_NAMESPACE=default", "TEMPORAL_API_KEY=", "HOME="+s.dir)
	return started.Client()
}

func TestAnAgentOnTemporalOutlivesItsWorkers(t *testing.T) {
	s := newSite(t)
	temporal, w := s.onTemporal(), newAgentWorld(s)
	noteFinished := func() {
		for events := temporal.GetWorkflowHistory(s.Context(), "r", "", false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			e, err := events.Next()
			if err != nil {
				s.Error(err)
				return
			}
			for _, payload := range e.GetActivityTaskCompletedEventAttributes().GetResult().GetPayloads() {
				w.noteFinished(string(payload.Data))
			}
		}
	}

	done, kills := make(chan struct{}), make(chan int)
	go func() {
		for count := 0; ; count++ {
			worker := s.command("worker")
			if err := worker.Start(); err != nil {
				s.Error(err)
				kills <- count
				return
			}
			inTime, signal := w.awaitMoment(12, done), syscall.SIGKILL
			if inTime && count%2 == 1 {
				signal = syscall.SIGTERM
			}
			_, _ = worker.Process.Signal(signal), worker.Wait()
			if noteFinished(); !inTime {
				kills <- count
				return
			}
		}
	}()

	var next []string
	run := s.start("run", "lead.graph.yaml", "--id", "r").run()
	// A command gives up if the worker that it asks is killed. The run goes on all the same.
	for ; !s.Failed(); run = s.start(next...).run() {
		if run.Status == event.Paused {
			next = w.answer(run.Interrupts)
		} else if run.Status == event.Running || howEnded(run) == string(event.StorageTransient) {
			next = []string{"show", "r", "--format", "json"}
		} else {
			break
		}
	}
	close(done)
	count := <-kills
	if run.Status != event.Completed {
		s.Fatalf("the run is %s: %v", run.Status, run.Error)
	}
	w.judge(run, count)
}
