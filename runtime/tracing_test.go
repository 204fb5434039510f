package runtime_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

func tracedEngine(config runtime.Config) (*runtime.Engine, *tracetest.SpanRecorder) {
	spans := tracetest.NewSpanRecorder()
	config.TracerProvider, config.Propagator = sdk.NewTracerProvider(sdk.WithSpanProcessor(spans)), propagation.TraceContext{}
	config.Secret = func(string) string { return modelKey }
	return runtime.New(config), spans
}

// wantSpans compares the spans, each below its parent, and then forgets them.
func wantSpans(t *testing.T, spans *tracetest.SpanRecorder, want string) {
	t.Helper()
	var got strings.Builder
	var below func(parent trace.SpanID, indent string)
	below = func(parent trace.SpanID, indent string) {
		for _, s := range spans.Started() {
			if s.Parent().SpanID() != parent {
				continue
			}
			line := []string{s.Name()}
			for _, a := range s.Attributes() {
				if a.Key != "graphc.node" && a.Key != "graphc.graph" {
					line = append(line, strings.TrimPrefix(string(a.Key), "graphc.")+"="+a.Value.String())
				}
			}
			for _, e := range s.Events() {
				line = append(line, "+"+e.Name)
			}
			if s.EndTime().Before(s.StartTime()) {
				t.Errorf("%s has not ended", s.Name())
			}
			fmt.Fprintln(&got, indent+strings.Join(line, " "))
			below(s.SpanContext().SpanID(), indent+"  ")
		}
	}
	below(trace.SpanID{}, "")
	if diff := cmp.Diff(want[1:], got.String()); diff != "" {
		t.Errorf("the spans differ (-want +got):\n%s", diff)
	}
	spans.Reset()
}

func TestSpansTellARunItsRepairAndItsPause(t *testing.T) {
	mended := false
	engine, spans := tracedEngine(runtime.Config{Store: store.NewMemory(), Funcs: map[string]runtime.Func{
		"vendor": func(ctx context.Context, _ object) (any, error) {
			if name := trace.SpanFromContext(ctx).(sdk.ReadOnlySpan).Name(); !strings.HasPrefix(name, "attempt ") {
				t.Errorf("a function was given the span %q", name)
			}
			if mended {
				return 1, nil
			}
			return nil, &event.Fault{Code: event.HTTPStatus, Status: 503, Message: "down"}
		},
	}})
	p := compile(t, `
start: first
nodes:
  first: {call: {func: vendor}, retry: {max_attempts: 2, delay: 1ms}, next: ask, fallback: backup}
  backup: {call: {func: vendor}, retry: false, next: ask, fallback: dead_letter}
  ask: {if: len(state.dead_letters) == 0, interrupt: {message: Go}, next: end}`)
	_, _ = engine.Run(t.Context(), p, runtime.Options{ID: "r"})
	wantSpans(t, spans, `
run test run.id=r run.status=degraded run.failures=2 run.dead_letters=1
  node first retries=1 error.type=http fallback.to=["backup"] +retry_scheduled +node_failed +fell_back
    attempt first attempt=1 error.type=http attempt.status=503
    attempt first attempt=2 error.type=http attempt.status=503
  node backup fallback.from=["first"] error.type=http fallback.to=["dead_letter"] dead_letter=true +node_failed +fell_back +dead_lettered
    attempt backup attempt=1 error.type=http attempt.status=503
  node ask skipped=true
`)
	mended = true
	_, _ = engine.Repair(t.Context(), "r", runtime.ResumeOptions{})
	wantSpans(t, spans, `
repair test run.id=r run.status=paused run.failures=0 run.dead_letters=1
  node first
    attempt first attempt=1
  node ask unfinished=true +interrupted
`)
	_, _ = engine.Resume(t.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
	wantSpans(t, spans, `
resume test run.id=r run.status=completed run.failures=0 run.dead_letters=0
  node ask +answered
`)
}

func TestSpansOfARunThatFailsInASubgraph(t *testing.T) {
	engine, spans := tracedEngine(runtime.Config{Funcs: commonFuncs})
	p := withChild(t, `
start: each
nodes:
  each: {graph: {file: child.graph.yaml}, next: end}`, `
start: inner
nodes:
  inner: {foreach: "[1]", call: {func: broken}, next: end}`)
	_, _ = engine.Run(t.Context(), p, runtime.Options{ID: "r"})
	wantSpans(t, spans, `
run test run.id=r error.type=node_failed run.status=failed run.failures=2 run.dead_letters=0
  node each error.type=subgraph +node_failed
    node each/inner error.type=failed +node_failed
      attempt each/inner attempt=1 item=0 error.type=failed
`)
}

func TestRequestsCarryTheirAttemptsTrace(t *testing.T) {
	server := counterServer()
	tools := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" {
			tools.ServeHTTP(w, r)
		}
	})
	var mu sync.Mutex
	var carried []string
	m := newModels(t, map[string][]string{"big": {"400"}, "small": {calls(`look {}`, `counter_add {"by": 2}`), says("done")}})
	var spans *tracetest.SpanRecorder
	m.engine, spans = tracedEngine(runtime.Config{Transport: noting(func(r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		carried = append(carried, r.Header.Get("Traceparent"))
	})})
	run := m.run(`llm: {model: one/big, fallback_models: [two/small], prompt: Hi, tools: [look, counter]}`,
		`tools: {look: {http: {url: "`+url+`"}}, counter: {mcp: {url: "`+url+`/mcp"}}}`)
	wantJSON(t, run, `{"status": "completed"}`)
	attempts := 0
	for _, s := range spans.Ended() {
		if id := s.SpanContext(); strings.HasPrefix(s.Name(), "attempt") {
			if attempts++; !slices.Contains(carried, fmt.Sprintf("00-%s-%s-01", id.TraceID(), id.SpanID())) {
				t.Errorf("no request carried the attempt %v", s.Attributes())
			}
		}
	}
	if attempts != 6 { // the list of tools, three requests to models, and two calls of tools
		t.Errorf("%d attempts", attempts)
	}
}

// noting is a transport that looks at each request on its way out.
type noting func(*http.Request)

func (note noting) RoundTrip(r *http.Request) (*http.Response, error) {
	note(r)
	return http.DefaultTransport.RoundTrip(r)
}
