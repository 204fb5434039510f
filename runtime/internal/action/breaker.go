package action

import (
	"errors"
	"path"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/schema/jsonvalue"
)

type breaker struct {
	mu      sync.Mutex // so that a change is put down to the attempt that made it
	circuit *gobreaker.TwoStepCircuitBreaker[struct{}]
}

func newBreaker(policy plan.Breaker) *breaker {
	return &breaker{circuit: gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Timeout:     max(time.Duration(policy.Reset), 1), // zero would mean the library's default
		ReadyToTrip: func(counts gobreaker.Counts) bool { return int(counts.ConsecutiveFailures) >= policy.Threshold },
		IsExcluded:  func(err error) bool { return errors.Is(err, errNoVerdict) },
	})}
}

// passage is an attempt that a breaker has let through.
type passage struct {
	breaker *breaker
	done    func(error)
}

// errNoVerdict ends an attempt that says nothing of the service's health.
var errNoVerdict = errors.New("no verdict")

func (f *Flight) passBreaker() *reply {
	// A breaker belongs to a graph and its node, or to a provider's address and its model.
	owner, member, policy := f.Graph, path.Base(f.Node), *f.Breaker
	if f.Kind == plan.LLM {
		provider, _ := f.args[chat.ArgProvider].(map[string]any)
		owner, member = jsonvalue.Text(provider["base_url"]), f.Label
	}
	b, used := f.executor.breakers.use(keyOf(owner, member, policy.Threshold, policy.Reset.String()), func() *breaker { return newBreaker(policy) })
	defer used()
	done, err := b.circuit.Allow()
	if err != nil {
		return new(failed(event.CircuitOpen, "the breaker is open after %d failures in a row, and lets one attempt through every %s", policy.Threshold, policy.Reset))
	}
	f.passage.Store(&passage{b, done})
	return nil
}

// end tells the breaker how the attempt ended, and notes in its event what that changed.
func (p *passage) end(ended *event.Event) {
	if p == nil {
		return
	}
	var verdict error
	switch {
	case ended.Type == event.AttemptSucceeded:
	case ended.Type == event.AttemptLost || ended.Fault.Code == event.Expression:
		verdict = errNoVerdict
	default:
		verdict = ended.Fault
	}
	p.breaker.mu.Lock()
	defer p.breaker.mu.Unlock()
	before := p.breaker.circuit.State()
	p.done(verdict)
	switch p.breaker.circuit.State() {
	case before:
	case gobreaker.StateOpen:
		ended.Breaker = event.BreakerOpened
	case gobreaker.StateClosed:
		ended.Breaker = event.BreakerClosed
	}
}
