package server

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/runtime/event"
)

func scrape(t *testing.T, m *meters) string {
	t.Helper()
	response := httptest.NewRecorder()
	if err := (&server{meters: m}).getMetrics(response, httptest.NewRequest(http.MethodGet, "/metrics", nil)); err != nil {
		t.Fatal(err)
	}
	return response.Body.String()
}

// Every run here falls into the lowest bucket, so all buckets must equal the count.
func TestBucketsAgreeWhileRunsEnd(t *testing.T) {
	m := newMeters()
	m.ended("g", event.Completed, 0)
	var done atomic.Bool
	var load sync.WaitGroup
	defer load.Wait()
	defer done.Store(true)
	load.Go(func() {
		for !done.Load() {
			m.ended("g", event.Completed, 0)
		}
	})
	counts := regexp.MustCompile(`graphc_run_duration_seconds_(?:bucket|count)\S+ (\S+)`)
	for range 500 {
		text := scrape(t, m)
		lines := counts.FindAllStringSubmatch(text, -1)
		if len(lines) != 12 {
			t.Fatalf("want 11 buckets and a count in\n%s", text)
		}
		for _, line := range lines {
			if line[1] != lines[0][1] {
				t.Fatalf("the buckets disagree:\n%s", text)
			}
		}
	}
}

// Dashboards and alerts depend on each of these names, labels and buckets.
func TestEverySeries(t *testing.T) {
	m := newMeters()
	m.expect("g")
	m.began()
	m.began()
	m.takeover()
	m.request("/v1/runs", http.StatusOK)
	for _, e := range []event.Event{
		{Type: event.AttemptFailed, Fault: &event.Fault{Code: event.Timeout}, Breaker: event.BreakerOpened},
		{Type: event.RetryScheduled}, {Type: event.AttemptSucceeded}, {Type: event.PartFailed}, {Type: event.FellBack}, {Type: event.DeadLettered},
	} {
		e.Node = "a"
		m.event("g", &e)
	}
	m.ended("g", event.Degraded, 5*time.Second)
	const want = `# TYPE graphc_attempts_total counter
graphc_attempts_total{graph="g",node="a",outcome="ok"} 1
graphc_attempts_total{graph="g",node="a",outcome="timeout"} 1
# TYPE graphc_breaker_opens_total counter
graphc_breaker_opens_total{graph="g",node="a"} 1
# TYPE graphc_dead_letters_total counter
graphc_dead_letters_total{graph="g",node="a"} 1
# TYPE graphc_fallbacks_total counter
graphc_fallbacks_total{graph="g",node="a"} 2
# TYPE graphc_http_requests_total counter
graphc_http_requests_total{route="/v1/runs",code="200"} 1
# TYPE graphc_retries_total counter
graphc_retries_total{graph="g",node="a"} 1
# TYPE graphc_run_duration_seconds histogram
graphc_run_duration_seconds_bucket{graph="g",le="0.01"} 0
graphc_run_duration_seconds_bucket{graph="g",le="0.1"} 0
graphc_run_duration_seconds_bucket{graph="g",le="1"} 0
graphc_run_duration_seconds_bucket{graph="g",le="5"} 1
graphc_run_duration_seconds_bucket{graph="g",le="15"} 1
graphc_run_duration_seconds_bucket{graph="g",le="60"} 1
graphc_run_duration_seconds_bucket{graph="g",le="300"} 1
graphc_run_duration_seconds_bucket{graph="g",le="900"} 1
graphc_run_duration_seconds_bucket{graph="g",le="3600"} 1
graphc_run_duration_seconds_bucket{graph="g",le="14400"} 1
graphc_run_duration_seconds_bucket{graph="g",le="+Inf"} 1
graphc_run_duration_seconds_sum{graph="g"} 5
graphc_run_duration_seconds_count{graph="g"} 1
# TYPE graphc_runs_given_up gauge
graphc_runs_given_up 0
# TYPE graphc_runs_in_flight gauge
graphc_runs_in_flight 1
# TYPE graphc_runs_total counter
graphc_runs_total{graph="g",status="completed"} 0
graphc_runs_total{graph="g",status="degraded"} 1
graphc_runs_total{graph="g",status="failed"} 0
graphc_runs_total{graph="g",status="killed"} 0
graphc_runs_total{graph="g",status="paused"} 0
graphc_runs_total{graph="g",status="stopped"} 0
# TYPE graphc_takeovers_total counter
graphc_takeovers_total 1
`
	for range 2 { // a scrape must change nothing
		got := regexp.MustCompile(`# HELP .*\n`).ReplaceAllString(scrape(t, m), "")
		if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
			t.Fatal(diff)
		}
	}
}
