package runtime_test

// These tests run on a virtual clock, so their times are exact.

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// metered is a transport that notes when its requests arrive.
type metered struct {
	*testing.T
	engine   *runtime.Engine
	began    time.Time
	lifetime int // of a token, in seconds
	// connecting and answering say how long the nth request takes before and after it arrives.
	connecting, answering func(n int) time.Duration
	firstRefusal          http.Header // makes the first reply a 429

	mu                               sync.Mutex
	arrivals                         []time.Duration
	started, open, mostOpen, expired int
	logins                           int
}

func withMeter(t *testing.T, test func(*metered)) {
	synctest.Test(t, func(t *testing.T) {
		none := func(int) time.Duration { return 0 }
		m := &metered{T: t, began: time.Now(), connecting: none, answering: none}
		m.engine = runtime.New(runtime.Config{Transport: m})
		test(m)
	})
}

func (m *metered) count(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *metered) RoundTrip(r *http.Request) (*http.Response, error) {
	var n int
	m.count(func() { n, m.started, m.open, m.mostOpen = m.started, m.started+1, m.open+1, max(m.mostOpen, m.open+1) })
	defer m.count(func() { m.open-- })
	time.Sleep(m.connecting(n))
	now := time.Since(m.began)
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	m.count(func() {
		if r.URL.Host == "crm.test" {
			m.arrivals = append(m.arrivals, now)
		}
		until, _ := time.ParseDuration(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		switch {
		case r.URL.Path == "/token":
			m.logins++
			_, _ = fmt.Fprintf(w, `{"access_token": "%v", "expires_in": %d}`, now+time.Duration(m.lifetime)*time.Second, m.lifetime)
		case n == 0 && m.firstRefusal != nil:
			w.WriteHeader(http.StatusTooManyRequests)
		case m.lifetime > 0 && until <= now:
			m.expired++
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = io.WriteString(w, `{"choices": [{"message": {"content": "yes"}}]}`)
		}
	})
	select {
	case <-time.After(m.answering(n)):
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
	response := w.Result()
	if response.StatusCode == http.StatusTooManyRequests {
		response.Header = m.firstRefusal
	}
	return response, nil
}

const (
	callsTheService = "http: {service: crm, url: /a}"
	asksTheModel    = "llm: {model: crm/small, prompt: hello}"
)

// run makes that many calls at once, each with a timeout of a second.
func (m *metered) run(ctx context.Context, settings, node string, calls int) (*runtime.Run, error) {
	section := "services"
	if strings.Contains(node, "llm:") {
		section = "providers"
	}
	return m.engine.Run(ctx, compile(m, fmt.Sprintf(`
%s: {crm: {base_url: "http://crm.test", %s}}
defaults: {retry: false, timeout: 1s}
limits: {concurrency: 100}
start: a
nodes:
  a: {foreach: 1..%d, concurrency: 100, %s, next: end}`, section, settings, calls, node)), runtime.Options{})
}

// runTwice has two runs at once.
func (m *metered) runTwice(settings, node string, calls int) {
	var runs sync.WaitGroup
	for range 2 {
		runs.Go(func() {
			if _, err := m.run(m.Context(), settings, node, calls); err != nil {
				m.Error(err)
			}
		})
	}
	runs.Wait()
}

func (m *metered) wantAtMost(requests int, period time.Duration) {
	m.Helper()
	for i := requests; i < len(m.arrivals); i++ {
		if m.arrivals[i]-m.arrivals[i-requests] < period {
			m.Fatalf("more than %d requests came within %s: %v", requests, period, m.arrivals[i-requests:i+1])
		}
	}
}

func TestARateHoldsForAllRunsAndTakesNoTimeout(t *testing.T) {
	for _, node := range []string{callsTheService, asksTheModel} {
		withMeter(t, func(m *metered) {
			m.runTwice("rate: 5/s", node, 25)
			if m.wantAtMost(5, time.Second); time.Since(m.began).Round(time.Millisecond) != 49*200*time.Millisecond {
				m.Errorf("50 requests took %s", time.Since(m.began))
			}
		})
	}
}

func TestARateHoldsWhereRequestsAreSlowToArrive(t *testing.T) {
	withMeter(t, func(m *metered) {
		m.connecting = func(n int) time.Duration { return time.Duration(n*7%9) * 100 * time.Millisecond }
		m.runTwice("rate: 5/s", callsTheService, 25)
		m.wantAtMost(5, time.Second)
	})
}

func TestConcurrencyHoldsForAllRunsAndTakesNoTimeout(t *testing.T) {
	for _, node := range []string{callsTheService, asksTheModel} {
		withMeter(t, func(m *metered) {
			m.answering = func(int) time.Duration { return 900 * time.Millisecond }
			if m.runTwice("concurrency: 3", node, 15); m.mostOpen != 3 || time.Since(m.began) != 9*time.Second {
				m.Errorf("%d at once, for %s", m.mostOpen, time.Since(m.began))
			}
		})
	}
}

func TestATimeoutRunsOnceTheTurnHasCome(t *testing.T) {
	withMeter(t, func(m *metered) {
		m.answering = func(n int) time.Duration { return time.Duration(n) * time.Hour }
		_, err := m.run(m.Context(), "rate: 1/m", callsTheService, 2)
		if wantError(m.T, err, event.Timeout, "no answer within 1s"); time.Since(m.began) != 61*time.Second {
			m.Errorf("it took %s", time.Since(m.began))
		}
	})
}

func TestAStopEndsTheWaitAndFreesItsPlace(t *testing.T) {
	withMeter(t, func(m *metered) {
		const settings = "rate: 2/h, concurrency: 2"
		ctx, cancel := context.WithTimeout(m.Context(), time.Minute)
		defer cancel()
		if run, _ := m.run(ctx, settings, callsTheService, 10); run.Status != event.Stopped || time.Since(m.began) != time.Minute {
			m.Fatalf("the run is %s after %s", run.Status, time.Since(m.began))
		}
		if _, err := m.run(m.Context(), settings, callsTheService, 1); err != nil || time.Since(m.began) > time.Hour {
			m.Errorf("the next run ended after %s with %v", time.Since(m.began), err)
		}
	})
}

func TestA429HoldsBackTheWholeService(t *testing.T) {
	for _, test := range []struct {
		header, value, settings, node string
		want                          time.Duration
	}{
		{"Retry-After", "7", "", callsTheService, 7 * time.Second},
		{"Retry-After-Ms", "1500", "", callsTheService, 1500 * time.Millisecond},
		{"Retry-After", "3600", "", callsTheService, 30 * time.Second},
		{"Retry-After", "3600", "", callsTheService + ", retry: {max_attempts: 2, errors: [connection], max_delay: 2m}", 2 * time.Minute},
		{"Server", "busy", "", callsTheService, 0},
		{"Retry-After", "7", "concurrency: 5", asksTheModel, 7 * time.Second},
		{"Retry-After", "7", "", asksTheModel, 0}, // so that its other models can stand in
	} {
		withMeter(t, func(m *metered) {
			m.firstRefusal = http.Header{test.header: {test.value}}
			_, err := m.run(m.Context(), test.settings, test.node, 1)
			wantError(m.T, err, event.HTTPStatus, "429")
			m.runTwice(test.settings, test.node, 1)
			if want := []time.Duration{0, test.want, test.want}; !slices.Equal(m.arrivals, want) {
				m.Errorf("%+v: the requests came at %v", test, m.arrivals)
			}
		})
	}
}

func loginAt(host string) string {
	return `auth: {oauth2: {token_url: "http://` + host + `/token", client_id: a, client_secret: b}}`
}

func TestATokenIsRenewedBeforeItExpiresEvenInAQueue(t *testing.T) {
	for _, test := range []struct {
		host     string
		requests int
		period   time.Duration
		rate     string
		lifetime int
	}{
		{"crm.test", 5, time.Second, "5/s", 2},
		{"crm.test", 2, time.Minute, "1/m", 200}, // a call and its login
		{"crm.test", 2, time.Second, "1/s", 3},
		{"crm.test", 2, time.Minute, "2/m", 2},
		{"crm.test", 20, time.Minute, "20/m", 2},
		{"crm.test", 10, time.Hour, "10/h", 300},
		{"login.test", 5, time.Second, "5/s", 2},
		{"login.test", 1, time.Minute, "1/m", 10},
	} {
		for _, node := range []string{callsTheService, asksTheModel} {
			withMeter(t, func(m *metered) {
				m.lifetime = test.lifetime
				m.runTwice("rate: "+test.rate+", "+loginAt(test.host), node, 25)
				if m.wantAtMost(test.requests, test.period); m.expired > 0 || m.logins < 2 || m.logins > 50 {
					m.Errorf("%+v: %d expired tokens were sent, after %d logins", test, m.expired, m.logins)
				}
			})
		}
	}
}

func TestACallFollowsItsLoginAtOnceAndTheNextWaitsForBoth(t *testing.T) {
	for rate, gap := range map[string]time.Duration{"1/h": time.Hour, "10/h": 6 * time.Minute} {
		withMeter(t, func(m *metered) {
			m.lifetime = 86400
			m.runTwice("rate: "+rate+", "+loginAt("crm.test"), callsTheService, 1)
			if len(m.arrivals) != 3 || m.arrivals[1] != 0 || m.arrivals[2].Round(time.Second) != 2*gap {
				m.Errorf("at %s, the requests came at %v", rate, m.arrivals)
			}
		})
	}
}

func TestALoginThatHangsCountsAgainstEachTimeout(t *testing.T) {
	withMeter(t, func(m *metered) {
		m.answering = func(int) time.Duration { return time.Hour }
		run, _ := m.run(m.Context(), loginAt("crm.test"), callsTheService+", fallback: dead_letter", 10)
		if len(run.DeadLetters) != 10 || time.Since(m.began) != time.Second {
			m.Fatalf("%d dead letters after %s", len(run.DeadLetters), time.Since(m.began))
		}
		wantJSON(m.T, run.DeadLetters[9], `{"code": "timeout", "message": "no answer within 1s, while logging in"}`)
	})
}

func TestALoginOutlivesTheRunThatBeganIt(t *testing.T) {
	withMeter(t, func(m *metered) {
		m.lifetime, m.answering = 60, func(int) time.Duration { return 300 * time.Millisecond }
		ctx, cancel := context.WithTimeout(m.Context(), 200*time.Millisecond)
		defer cancel()
		go func() { _, _ = m.run(ctx, loginAt("crm.test"), callsTheService, 1) }()
		synctest.Wait()
		m.runTwice(loginAt("crm.test"), callsTheService, 1)
	})
}

func TestAComputedLimitThatIsNoneFailsTheCall(t *testing.T) {
	withMeter(t, func(m *metered) {
		for settings, want := range map[string]string{
			`rate: "${{ lower('5 A SECOND') }}"`: `in ` + "`rate`" + `: "5 a second" is not a rate`,
			`concurrency: "${{ len([]) }}"`:      "not a whole number above 0",
		} {
			_, err := m.run(m.Context(), settings, callsTheService, 1)
			wantError(m.T, err, event.Expression, want)
		}
	})
}
