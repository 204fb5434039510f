//go:build !js

package server

import (
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/graphc/graphc/runtime/event"
)

const requestsMetric = "graphc_http_requests_total"

// meters count for Prometheus. Every label but the model is a name from a plan or
// from the routes, so their number is bounded.
type meters struct {
	registry *prometheus.Registry // the server's own, since a process may have several servers

	inFlight    prometheus.Gauge
	givenUp     prometheus.Gauge
	takeovers   prometheus.Counter
	runDuration *prometheus.HistogramVec

	runsEnded, attempts, retries, fallbacks, deadLetters, breakerOpens, requests *prometheus.CounterVec

	tokens, cost *prometheus.CounterVec
	mu           sync.Mutex
	models       []string // that have a label of their own
}

func newMeters() *meters {
	registry := prometheus.NewRegistry()
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &meters{
		registry: registry,
		inFlight: factory.NewGauge(prometheus.GaugeOpts{
			Name: "graphc_runs_in_flight", Help: "Runs that this server is driving.",
		}),
		givenUp: factory.NewGauge(prometheus.GaugeOpts{
			Name: "graphc_runs_given_up", Help: "Killed runs in the store whose takeovers got nowhere, and that wait for a person.",
		}),
		takeovers: factory.NewCounter(prometheus.CounterOpts{
			Name: "graphc_takeovers_total", Help: "Runs taken over from a server that is gone, or at a question's timeout.",
		}),
		runDuration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "graphc_run_duration_seconds", Help: "Time from a start, resume, repair or waking to its end.",
			Buckets: []float64{0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600},
		}, []string{"graph"}),
		runsEnded:    counter("graphc_runs_total", "Runs that ended, paused or were handed over.", "graph", "status"),
		attempts:     counter("graphc_attempts_total", "Attempts that ended, by ok or their failure's code.", "graph", "node", "outcome"),
		retries:      counter("graphc_retries_total", "Retries that were scheduled.", "graph", "node"),
		fallbacks:    counter("graphc_fallbacks_total", "Fallbacks taken, and models and tools that gave out.", "graph", "node"),
		deadLetters:  counter("graphc_dead_letters_total", "Failures that nothing covered for.", "graph", "node"),
		breakerOpens: counter("graphc_breaker_opens_total", "Times that a breaker opened.", "graph", "node"),
		tokens:       counter("graphc_model_tokens_total", "Tokens of models' replies: input, cached_input (among the input) and output.", "graph", "model", "type"),
		cost:         counter("graphc_model_cost_total", "What the replies of models with a price cost.", "graph", "model"),
		requests:     counter(requestsMetric, "Requests that were answered.", "route", "code"),
	}
}

// expect starts a graph's counts at zero. Prometheus sees no increase in a series
// that is born at 1, so an alert would miss the first run that fails.
func (m *meters) expect(graph string) {
	for _, status := range event.Statuses() {
		if status != event.Running {
			m.runsEnded.WithLabelValues(graph, string(status))
		}
	}
}

func (m *meters) gaveUp(runs int) { m.givenUp.Set(float64(runs)) }

func (m *meters) takeover() { m.takeovers.Inc() }

func (m *meters) request(route string, status int) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
}

func (m *meters) began() { m.inFlight.Inc() }

func (m *meters) fellAsleep() { m.inFlight.Dec() }

func (m *meters) ended(graph string, status event.Status, took time.Duration) {
	m.inFlight.Dec()
	m.runsEnded.WithLabelValues(graph, string(status)).Inc()
	m.runDuration.WithLabelValues(graph).Observe(took.Seconds())
}

func (m *meters) event(graph string, e *event.Event) {
	switch e.Type {
	case event.AttemptSucceeded:
		m.attempts.WithLabelValues(graph, e.Node, "ok").Inc()
	case event.AttemptFailed:
		m.attempts.WithLabelValues(graph, e.Node, string(e.Fault.Code)).Inc()
	case event.RetryScheduled:
		m.retries.WithLabelValues(graph, e.Node).Inc()
	case event.FellBack, event.PartFailed:
		m.fallbacks.WithLabelValues(graph, e.Node).Inc()
	case event.DeadLettered:
		m.deadLetters.WithLabelValues(graph, e.Node).Inc()
	}
	if e.Breaker == event.BreakerOpened {
		m.breakerOpens.WithLabelValues(graph, e.Node).Inc()
	}
	if e.Usage != nil {
		m.usage(graph, m.modelLabel(e.Label), e.Usage)
	}
}

func (m *meters) usage(graph, model string, u *event.Usage) {
	m.tokens.WithLabelValues(graph, model, "input").Add(float64(u.PromptTokens))
	m.tokens.WithLabelValues(graph, model, "cached_input").Add(float64(u.CachedTokens))
	m.tokens.WithLabelValues(graph, model, "output").Add(float64(u.TotalTokens - u.PromptTokens)) // thinking too
	if u.Cost != nil {
		m.cost.WithLabelValues(graph, model).Add(max(*u.Cost, 0))
	}
}

// modelLabel bounds the number of models, since an input may name one.
func (m *meters) modelLabel(model string) string {
	const most = 100
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.models, model) {
		if len(m.models) == most {
			return "other"
		}
		m.models = append(m.models, model)
	}
	return model
}

// Gather implements [prometheus.Gatherer]. The library sorts labels by name, but
// a script that matches lines of text expects `route` before `code`.
func (m *meters) Gather() ([]*dto.MetricFamily, error) {
	families, err := m.registry.Gather()
	for _, family := range families {
		if family.GetName() != requestsMetric {
			continue
		}
		for _, series := range family.GetMetric() {
			series.Label = slices.Clone(series.GetLabel()) // the counter owns the original
			slices.Reverse(series.GetLabel())
		}
	}
	return families, err
}

func (s *server) getMetrics(w http.ResponseWriter, r *http.Request) error {
	promhttp.HandlerFor(s.meters, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	return nil
}
