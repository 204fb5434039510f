package server

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/graphc/graphc/runtime/event"
)

// meters count for Prometheus. Every label is a name from a plan or from the
// routes, so their number is bounded.
type meters struct{ set *metrics.Set }

func newMeters(inFlight func() int) *meters {
	metrics.ExposeMetadata(true)
	m := &meters{metrics.NewSet()}
	m.set.NewGauge("graphc_runs_in_flight", func() float64 { return float64(inFlight()) })
	m.set.NewCounter("graphc_takeovers_total")
	return m
}

const runsTotal = "graphc_runs_total{graph=%q,status=%q}"

// expect starts a graph's counts at zero. Prometheus sees no increase in a series
// that is born at 1, so an alert would miss the first run that fails.
func (m *meters) expect(graph string) {
	for _, status := range event.Statuses() {
		if status != event.Running {
			m.set.GetOrCreateCounter(fmt.Sprintf(runsTotal, graph, status))
		}
	}
}

func (m *meters) count(format string, labels ...any) {
	m.set.GetOrCreateCounter(fmt.Sprintf(format, labels...)).Inc()
}

func (m *meters) takeover() { m.count("graphc_takeovers_total") }

func (m *meters) request(route string, status int) {
	m.count(`graphc_http_requests_total{route=%q,code="%d"}`, route, status)
}

func (m *meters) run(graph string, status event.Status, took time.Duration) {
	m.count(runsTotal, graph, status)
	m.set.GetOrCreatePrometheusHistogramExt(fmt.Sprintf("graphc_run_duration_seconds{graph=%q}", graph),
		[]float64{0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600}).Update(took.Seconds())
}

func (m *meters) event(graph string, e *event.Event) {
	const attempts = "graphc_attempts_total{graph=%q,node=%q,outcome=%q}"
	switch e.Type {
	case event.AttemptSucceeded:
		m.count(attempts, graph, e.Node, "ok")
	case event.AttemptFailed:
		m.count(attempts, graph, e.Node, string(e.Fault.Code))
	case event.RetryScheduled:
		m.count("graphc_retries_total{graph=%q,node=%q}", graph, e.Node)
	case event.FellBack, event.PartFailed:
		m.count("graphc_fallbacks_total{graph=%q,node=%q}", graph, e.Node)
	case event.DeadLettered:
		m.count("graphc_dead_letters_total{graph=%q,node=%q}", graph, e.Node)
	}
	if e.Breaker == event.BreakerOpened {
		m.count("graphc_breaker_opens_total{graph=%q,node=%q}", graph, e.Node)
	}
}

var meanings = map[string]string{
	"runs_total":           "Runs that ended, paused or were handed over.",
	"run_duration_seconds": "Time from a start, resume or repair to its end.",
	"runs_in_flight":       "Runs that this server is driving.",
	"takeovers_total":      "Runs taken over from a server that is gone, or at a question's timeout.",
	"attempts_total":       "Attempts that ended, by ok or their failure's code.",
	"retries_total":        "Retries that were scheduled.",
	"fallbacks_total":      "Fallbacks taken, and models and tools that gave out.",
	"dead_letters_total":   "Failures that nothing covered for.",
	"breaker_opens_total":  "Times that a breaker opened.",
	"http_requests_total":  "Requests that were answered.",
}

func (s *server) getMetrics(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	var own strings.Builder
	s.meters.set.WritePrometheus(&own)
	for line := range strings.Lines(own.String()) {
		if name, isHelp := strings.CutPrefix(line, "# HELP graphc_"); isHelp { // the library leaves it empty
			line = strings.TrimSpace(line) + " " + meanings[strings.TrimSpace(name)] + "\n"
		}
		_, _ = io.WriteString(w, line) // nobody is left to tell
	}
	metrics.WriteProcessMetrics(w)
	return nil
}
