package server

// Prometheus's text format is written here because its client libraries do work
// when they are loaded, which every `graphc validate` would pay for.

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

type metric struct{ name, kind, help string }

var (
	runsEnded   = metric{"runs_total", "counter", "Runs that ended, paused or were handed over."}
	runDuration = metric{"run_duration_seconds", "histogram", "Time from a start, resume or repair to its end."}
	inFlight    = metric{"runs_in_flight", "gauge", "Runs that this server is driving."}
	takeovers   = metric{"takeovers_total", "counter", "Runs taken over from a server that is gone, or at a question's timeout."}
	attempts    = metric{"attempts_total", "counter", "Attempts that ended, by ok or their failure's code."}
	retries     = metric{"retries_total", "counter", "Retries that were scheduled."}
	fallbacks   = metric{"fallbacks_total", "counter", "Fallbacks taken, and models and tools that gave out."}
	deadLetters = metric{"dead_letters_total", "counter", "Failures that nothing covered for."}
	breakers    = metric{"breaker_opens_total", "counter", "Times that a breaker opened."}
	requests    = metric{"http_requests_total", "counter", "Requests that were answered."}
)

// meters count for Prometheus. Every label is a name from a plan or from the
// routes, so their number is bounded, and %q quotes them as the format does.
type meters struct {
	mu     sync.Mutex
	counts map[metric]*family
}

// family keeps its series in the order of their birth, which a histogram's buckets need.
type family struct {
	series []string
	values map[string]float64
}

func newMeters() *meters {
	m := &meters{counts: map[metric]*family{}}
	m.add(takeovers, 0, "")
	m.add(inFlight, 0, "")
	return m
}

// add takes what follows the metric's name, as a format.
func (m *meters) add(to metric, amount float64, format string, labels ...any) {
	series := fmt.Sprintf(format, labels...)
	m.mu.Lock()
	defer m.mu.Unlock()
	f := m.counts[to]
	if f == nil {
		f = &family{values: map[string]float64{}}
		m.counts[to] = f
	}
	if _, known := f.values[series]; !known {
		f.series = append(f.series, series)
	}
	f.values[series] += amount
}

const byStatus = "{graph=%q,status=%q}"

// expect starts a graph's counts at zero. Prometheus sees no increase in a series
// that is born at 1, so an alert would miss the first run that fails.
func (m *meters) expect(graph string) {
	for _, status := range event.Statuses() {
		if status != event.Running {
			m.add(runsEnded, 0, byStatus, graph, status)
		}
	}
}

func (m *meters) takeover() { m.add(takeovers, 1, "") }

func (m *meters) request(route string, status int) {
	m.add(requests, 1, `{route=%q,code="%d"}`, route, status)
}

func (m *meters) began() { m.add(inFlight, 1, "") }

func (m *meters) ended(graph string, status event.Status, took time.Duration) {
	m.add(inFlight, -1, "")
	m.add(runsEnded, 1, byStatus, graph, status)
	for _, bound := range []float64{0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600, math.Inf(1)} {
		within := 0.0
		if took.Seconds() <= bound {
			within = 1
		}
		m.add(runDuration, within, `_bucket{graph=%q,le="%v"}`, graph, bound)
	}
	m.add(runDuration, took.Seconds(), "_sum{graph=%q}", graph)
	m.add(runDuration, 1, "_count{graph=%q}", graph)
}

func (m *meters) event(graph string, e *event.Event) {
	const byNode, byOutcome = "{graph=%q,node=%q}", "{graph=%q,node=%q,outcome=%q}"
	switch e.Type {
	case event.AttemptSucceeded:
		m.add(attempts, 1, byOutcome, graph, e.Node, "ok")
	case event.AttemptFailed:
		m.add(attempts, 1, byOutcome, graph, e.Node, string(e.Fault.Code))
	case event.RetryScheduled:
		m.add(retries, 1, byNode, graph, e.Node)
	case event.FellBack, event.PartFailed:
		m.add(fallbacks, 1, byNode, graph, e.Node)
	case event.DeadLettered:
		m.add(deadLetters, 1, byNode, graph, e.Node)
	}
	if e.Breaker == event.BreakerOpened {
		m.add(breakers, 1, byNode, graph, e.Node)
	}
}

func (m *meters) text() (text []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, metric := range slices.SortedFunc(maps.Keys(m.counts), func(a, b metric) int { return strings.Compare(a.name, b.name) }) {
		text = fmt.Appendf(text, "# HELP graphc_%s %s\n# TYPE graphc_%[1]s %[3]s\n", metric.name, metric.help, metric.kind)
		for _, series := range m.counts[metric].series {
			text = fmt.Appendf(text, "graphc_%s%s %v\n", metric.name, series, m.counts[metric].values[series])
		}
	}
	return text
}

func (s *server) getMetrics(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write(s.meters.text()) // nobody is left to tell
	return nil
}
