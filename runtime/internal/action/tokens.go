package action

import (
	"context"
	"sync"
	"time"
)

// recentTokens is how many tokens of one login are hidden from a run that uses the
// newest. A service may still quote one that has been replaced.
const recentTokens = 4

// token is what a login gives.
type token struct {
	text    string
	renewAt time.Time // zero if only a 401 tells
}

// tokenCache has the token of one way to log in.
type tokenCache struct {
	mu      sync.Mutex
	recent  []token // the newest is last
	refused bool    // the newest
	pending *pendingLogin

	// oauth2 remembers in which form the server takes the client's secret. Only the pending login uses it.
	oauth2 *oauth2Client
}

// pendingLogin is a login that one attempt makes, and others wait for.
type pendingLogin struct {
	waiting clocks
	done    chan struct{}
	token   token
	failure *loginFailure // nil too if the attempt was cut off, which says nothing of the login
}

// newest returns the latest token, and whether it is still good.
func (c *tokenCache) newest() (text string, good bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.newestLocked()
}

func (c *tokenCache) newestLocked() (text string, good bool) {
	if len(c.recent) == 0 {
		return "", false
	}
	t := c.recent[len(c.recent)-1]
	return t.text, !c.refused && (t.renewAt.IsZero() || time.Now().Before(t.renewAt))
}

// refuse notes a 401, unless the token has been replaced since.
func (c *tokenCache) refuse(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if newest, _ := c.newestLocked(); newest == text {
		c.refused = true
	}
}

func (c *tokenCache) hideIn(secrets *Secrets) {
	c.mu.Lock()
	recent := c.recent
	c.mu.Unlock()
	for _, t := range recent {
		secrets.Learn(t.text)
	}
}

// renew sees to it that the newest token is a good one. It reports whether this caller was the one to log in.
func (c *tokenCache) renew(ctx context.Context, own clock, logIn func(clock) (token, *loginFailure)) (bool, error) {
	for {
		c.mu.Lock()
		if _, good := c.newestLocked(); good {
			c.mu.Unlock()
			return false, nil
		}
		p, leads := c.pending, c.pending == nil
		if leads {
			p = &pendingLogin{done: make(chan struct{})}
			c.pending = p
		}
		c.mu.Unlock()
		p.waiting.add(own)
		if leads {
			if failure := c.lead(ctx, p, logIn); failure != nil {
				return false, failure
			}
			return true, nil
		}
		select {
		case <-p.done:
		case <-ctx.Done():
			return false, cutOffLogin(ctx)
		}
		if p.failure != nil {
			return false, p.failure
		}
		if p.token.text != "" {
			return false, nil
		}
	}
}

func (c *tokenCache) lead(ctx context.Context, p *pendingLogin, logIn func(clock) (token, *loginFailure)) (failure *loginFailure) {
	defer func() { // after a panic too, or the others would wait for ever
		c.mu.Lock()
		defer c.mu.Unlock()
		if p.token.text != "" {
			c.recent, c.refused = append(c.recent[max(len(c.recent)-recentTokens+1, 0):], p.token), false
		}
		c.pending = nil
		close(p.done)
	}()
	if p.token, failure = logIn(&p.waiting); ctx.Err() == nil {
		p.failure = failure
	}
	return failure
}
