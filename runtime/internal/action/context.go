package action

import (
	"context"
	"sync"
	"time"
)

// attemptContext is an attempt's context. A real one with a deadline costs more
// than all the rest of a small node, and a quick function never looks at it, so
// it is made when it is first used.
type attemptContext struct {
	values   context.Context //nolint:containedctx // it is the parent
	deadline time.Time       // zero for none

	mu        sync.Mutex
	real      context.Context //nolint:containedctx // it is what this stands for
	cancel    context.CancelFunc
	cancelled bool
	timedOut  bool // by a stopwatch
}

func (c *attemptContext) Deadline() (time.Time, bool) { return c.get().Deadline() }
func (c *attemptContext) Done() <-chan struct{}       { return c.get().Done() }
func (c *attemptContext) Value(key any) any           { return c.get().Value(key) }

func (c *attemptContext) Err() error {
	err := c.get().Err()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil && c.timedOut {
		return context.DeadlineExceeded
	}
	return err
}

func (c *attemptContext) get() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.real != nil:
		return c.real
	case c.deadline.IsZero():
		c.real, c.cancel = context.WithCancel(c.values)
	default:
		c.real, c.cancel = context.WithDeadline(c.values, c.deadline)
	}
	if c.cancelled {
		c.cancel()
	}
	return c.real
}

// begin starts the timeout, if there is one. It reports false if the context has ended already.
func (c *attemptContext) begin(timeout time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if timeout > 0 {
		c.deadline = time.Now().Add(timeout)
	}
	return !c.cancelled
}

// timeOut ends the context as a deadline would.
func (c *attemptContext) timeOut() {
	c.mu.Lock()
	c.timedOut = !c.cancelled
	c.mu.Unlock()
	c.end()
}

func (c *attemptContext) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancelled = true; c.real != nil {
		c.cancel()
	}
}
