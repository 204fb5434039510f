package temporal

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

var long = flag.Bool("long", false, "run the large cases at full size, on a server with its default settings")

type object = map[string]any

// sized picks the size of a case.
func sized(usual, whenLong int) int {
	if *long {
		return whenLong
	}
	return usual
}

// heavy is for a case that is about size. The race detector would slow its workflow tasks past their ten seconds.
func heavy(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("too large for the race detector")
	}
}

var (
	quiet      = log.NewStructuredLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	stopServer = func() error { return nil }
	queues     atomic.Int64
)

var server = sync.OnceValues(func() (*testsuite.DevServer, error) {
	program, err := exec.LookPath("temporal")
	if err != nil {
		return nil, err
	}
	options := testsuite.DevServerOptions{
		ExistingPath: program, LogLevel: "never", Stdout: io.Discard, Stderr: io.Discard,
		// On loopback, compression only takes the time of the other tests.
		ClientOptions: &client.Options{Logger: quiet, ConnectionOptions: client.ConnectionOptions{GrpcCompression: &client.GrpcCompressionNone{}}},
	}
	if !*long { // so that small runs continue as new too
		options.ExtraArgs = []string{"--dynamic-config-value", "limit.historyCount.suggestContinueAsNew=60"}
	}
	started, err := testsuite.StartDevServer(context.Background(), options)
	if err == nil {
		stopServer = started.Stop
	}
	return started, err
})

func TestMain(m *testing.M) {
	flag.Parse()
	// These tests mostly wait, so more of them run at once than there are cores.
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == "test.parallel" })
	if !given && !*long {
		_ = flag.Set("test.parallel", "8")
	}
	m.Run()
	_ = stopServer()
}

// cluster is a task queue of a test's own, on the real server.
type cluster struct {
	*Client
	t *testing.T
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	t.Parallel()
	started, err := server()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("GRAPHC_REQUIRE_TOOLS") != "1" {
		t.Skip("temporal is not installed")
	}
	check(t, err)
	return &cluster{NewClient(started.Client(), fmt.Sprint("queue-", queues.Add(1))), t}
}

func (c *cluster) startWorker(config Config) (stop func()) {
	c.t.Helper()
	w := worker.New(c.temporal, c.taskQueue, WorkerOptions())
	release := Register(w, config)
	check(c.t, w.Start())
	stop = sync.OnceFunc(func() {
		w.Stop()
		release()
	})
	c.t.Cleanup(stop)
	return stop
}

func withWorker(t *testing.T, funcs map[string]runtime.Func) *cluster {
	t.Helper()
	c := newCluster(t)
	c.startWorker(Config{Funcs: funcs})
	return c
}

// id is for a test with one run.
func (c *cluster) id() string { return c.taskQueue + "-run" }

func (c *cluster) run(source string, inputs object) *runtime.Run {
	return holding(c.Run(c.t.Context(), compile(c.t, source), runtime.Options{ID: c.id(), Inputs: inputs}))
}

// background starts the run, and returns a wait for it.
func (c *cluster) background(ctx context.Context, source string) func() *runtime.Run {
	p, done := compile(c.t, source), make(chan *runtime.Run, 1)
	go func() { done <- holding(c.Run(ctx, p, runtime.Options{ID: c.id()})) }()
	return func() *runtime.Run { return <-done }
}

func (c *cluster) resume(answer *runtime.Answer) *runtime.Run {
	return holding(c.Resume(c.t.Context(), c.id(), runtime.ResumeOptions{Answer: answer}))
}

func (c *cluster) repair() *runtime.Run {
	return holding(c.Repair(c.t.Context(), c.id(), runtime.ResumeOptions{}))
}

func (c *cluster) get() *runtime.Run { return holding(c.Get(c.t.Context(), c.id())) }

// holding drops an error that the run holds as well.
func holding(run *runtime.Run, _ error) *runtime.Run { return run }

// histories returns those of the run's latest execution and of the ones that it continues, the first first.
func (c *cluster) histories() (all []*historypb.History) {
	for execution := ""; ; {
		history := &historypb.History{}
		for events := c.temporal.GetWorkflowHistory(c.t.Context(), c.id(), execution, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			e, err := events.Next()
			check(c.t, err)
			history.Events = append(history.Events, e)
		}
		all = append([]*historypb.History{history}, all...)
		if execution = history.Events[0].GetWorkflowExecutionStartedEventAttributes().ContinuedExecutionRunId; execution == "" {
			return all
		}
	}
}

func (c *cluster) wantWorkflow(want enumspb.WorkflowExecutionStatus) {
	c.t.Helper()
	description, err := c.temporal.DescribeWorkflow(c.t.Context(), c.id(), "")
	check(c.t, err)
	if got := description.Status; got != want {
		c.t.Fatalf("the workflow is %s, want %s", got, want)
	}
}

func compile(t *testing.T, source string) *plan.Plan {
	t.Helper()
	p, err := compiler.CompileSource("test.graph.yaml", []byte("name: test\n"+source)).Plan()
	check(t, err)
	p.Dir = "" // a recorded history would have it
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// want checks a run's status, and that its JSON has each of the texts.
func want(t *testing.T, run *runtime.Run, status event.Status, texts ...string) {
	t.Helper()
	got := jsonvalue.Text(run)
	if run.Status != status {
		t.Fatalf("the run is not %s: %.2000s", status, got)
	}
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Fatalf("the run lacks %s: %.2000s", text, got)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that ", what)
		}
	}
}

func echo(_ context.Context, with object) (any, error) { return with["value"], nil }
