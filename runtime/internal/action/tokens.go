package action

import (
	"context"
	"sync"
	"time"
)

// recentTokens is how many tokens of one login are hidden from a run that uses the
// newest. A service may still quote one that has been replaced.
const recentTokens = 4

// denialLasts is how long a login that was denied is not tried again. Many
// tries with a wrong secret may lock the account.
const denialLasts = 10 * time.Second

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

	denial   *loginFailure
	deniedAt time.Time

	secretIn secretPlace // only the pending login uses it
}

// pendingLogin is a login that one attempt makes, and others wait for.
type pendingLogin struct {
	waiting clocks
	done    chan struct{}
	token   token
	failure *loginFailure // nil too if the attempt was cut off, which says nothing of the login
}

// recentDenial is nil unless a login was denied a moment ago.
func (c *tokenCache) recentDenial() *loginFailure {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.recentDenialLocked()
}

func (c *tokenCache) recentDenialLocked() *loginFailure {
	if time.Since(c.deniedAt) >= denialLasts {
		return nil
	}
	return c.denial
}

// newestLocked returns the latest token, and whether it is still good.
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

// get returns a good token. If there is none, one caller logs in for all.
func (c *tokenCache) get(ctx context.Context, own clock, logIn func(clock) (token, *loginFailure)) (string, *loginFailure) {
	for {
		c.mu.Lock()
		text, good := c.newestLocked()
		if denial := c.recentDenialLocked(); good || denial != nil {
			c.mu.Unlock()
			return text, denial
		}
		p, leads := c.pending, c.pending == nil
		if leads {
			p = &pendingLogin{done: make(chan struct{})}
			c.pending = p
		}
		c.mu.Unlock()
		p.waiting.add(own)
		if leads {
			failure := c.lead(ctx, p, logIn)
			return p.token.text, failure
		}
		select {
		case <-p.done:
		case <-ctx.Done():
			return "", cutOffLogin(ctx)
		}
		if p.failure != nil || p.token.text != "" {
			return p.token.text, p.failure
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
		if p.failure != nil && p.failure.isDenial() {
			c.denial, c.deniedAt = p.failure, time.Now()
		}
		c.pending = nil
		close(p.done)
	}()
	if p.token, failure = logIn(&p.waiting); ctx.Err() == nil {
		p.failure = failure
	}
	return failure
}
