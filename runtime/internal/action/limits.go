package action

// A rate of N in a period is kept in two ways. The pace spreads requests evenly. That
// is not enough, since a request that is slow to connect reaches the server closer to
// the ones after it. So there is also a window with N places: a request takes one
// before it starts, and frees it a whole period after it has arrived.
//
// A token may expire during any wait, so a call logs in only when its turn has come.
// The login needs a place too. To be sure that one comes free, such calls go to the
// front one at a time: the others hold no place while they wait.

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// transit is when a request that was written and is not yet answered counts as arrived.
const transit = 250 * time.Millisecond

// quota is a service's `rate` and `concurrency`. Zero means no limit.
type quota struct {
	requests, atOnce int
	period           time.Duration
}

var periods = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour}

func readQuota(settings map[string]any) (q quota, err error) {
	if given := settings["rate"]; given != nil {
		count, unit, _ := strings.Cut(strings.TrimSpace(jsonvalue.Text(given)), "/")
		q.period = periods[unit]
		if q.requests, err = strconv.Atoi(count); err != nil || q.requests < 1 || q.period == 0 {
			return q, fmt.Errorf("in `rate`: %q is not a rate such as `5/s`, `100/m` or `1000/h`", jsonvalue.Text(given))
		}
	}
	if given := settings["concurrency"]; given != nil {
		if q.atOnce, err = strconv.Atoi(strings.TrimSpace(jsonvalue.Text(given))); err != nil || q.atOnce < 1 {
			return q, fmt.Errorf("in `concurrency`: %q is not a whole number above 0", jsonvalue.Text(given))
		}
	}
	return q, nil
}

// limits holds the requests of a process to one quota.
type limits struct {
	quota
	slots, window, front places
	pace                 *rate.Limiter

	mu        sync.Mutex
	heldUntil time.Time
}

func (q quota) newLimits() *limits {
	l := &limits{quota: q, slots: newPlaces(q.atOnce), window: newPlaces(q.requests), pace: rate.NewLimiter(rate.Inf, 1)}
	if q.requests > 0 {
		l.front = newPlaces(1)
		l.pace = rate.NewLimiter(rate.Limit(float64(q.requests)/q.period.Seconds()), 1)
	}
	return l
}

// places are given out in the order in which they were asked for. The zero value has no end of them.
type places struct{ free *semaphore.Weighted }

func newPlaces(count int) places {
	if count == 0 {
		return places{}
	}
	return places{semaphore.NewWeighted(int64(count))}
}

func (p places) take(ctx context.Context) error {
	if p.free == nil {
		return nil
	}
	return p.free.Acquire(ctx, 1)
}

func (p places) giveBack() {
	if p.free != nil {
		p.free.Release(1)
	}
}

// await takes a place, and the wait does not count against the clock.
func (p places) await(ctx context.Context, c clock) error {
	c.pause()
	defer c.resume()
	return p.take(ctx)
}

// awaitTurn waits until a request may start. The request then has a place in
// the window, which it must spend or give back.
func (l *limits) awaitTurn(ctx context.Context, c clock) error {
	c.pause()
	defer c.resume()
	if err := l.window.take(ctx); err != nil {
		return err
	}
	var err error
	for paced := false; err == nil; {
		switch held := l.heldFor(); {
		case held > 0:
			paced, err = false, sleep(ctx, held)
		case !paced:
			paced, err = true, l.pace.Wait(ctx)
		default:
			return nil
		}
	}
	l.window.giveBack()
	return err
}

// sendLogin sends a request for the call at the front, which has had its turn. So it
// does not wait for the pace: the next call waits that much longer.
func (l *limits) sendLogin(next http.RoundTripper, request *http.Request, c clock, maxDelay time.Duration) (*http.Response, error) {
	if l.requests == 1 { // the call has the only place
		l.pace.Reserve()
		return l.send(next, request, maxDelay)
	}
	if err := l.window.await(request.Context(), c); err != nil {
		return notSent(request, err)
	}
	l.pace.Reserve()
	return l.spendTurn(next, request, maxDelay)
}

// spendTurn sends a request that has a place in the window.
func (l *limits) spendTurn(next http.RoundTripper, request *http.Request, maxDelay time.Duration) (*http.Response, error) {
	if l.requests > 0 {
		arrived := sync.OnceFunc(func() { time.AfterFunc(l.period, l.window.giveBack) })
		defer arrived()
		trace := &httptrace.ClientTrace{WroteHeaders: func() { time.AfterFunc(transit, arrived) }}
		request = request.WithContext(httptrace.WithClientTrace(request.Context(), trace))
	}
	return l.send(next, request, maxDelay)
}

// send lets a 429 hold the other requests back, for at most maxDelay.
func (l *limits) send(next http.RoundTripper, request *http.Request, maxDelay time.Duration) (*http.Response, error) {
	response, err := next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.heldUntil = later(l.heldUntil, time.Now().Add(min(retryAfter(response.Header), maxDelay)))
	}
	return response, err
}

func (l *limits) heldFor() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Until(l.heldUntil)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
