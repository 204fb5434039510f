// Package action makes attempts: it is where a run touches the outside world.
// It owns timeouts, secrets and breakers; the scheduler owns retries.
package action

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// MaxPayload is the most that an action may return, in bytes.
const MaxPayload = 16 << 20

// maxMessage bounds a fault's message, which the state keeps.
const maxMessage = 500

// Func is a Go function that `call` can name.
type Func = func(ctx context.Context, with map[string]any) (any, error)

// Executor holds what the runs of one process share.
type Executor struct {
	funcs    map[string]Func
	client   func() *http.Client
	watchdog watchdog
	breakers registry[breaker]
	tokens   registry[tokenCache]
	limits   registry[limits]
	shared   servers
}

// Close ends the sessions with shared MCP servers.
func (x *Executor) Close() { x.shared.close() }

// NewExecutor uses the given transport for HTTP, or a default if it is nil.
func NewExecutor(funcs map[string]Func, transport http.RoundTripper) *Executor {
	return &Executor{funcs: funcs, client: sync.OnceValue(func() *http.Client { return newClient(transport) })}
}

// Run is what the attempts of one run share.
type Run struct {
	Dir     string // the main graph's folder
	Folder  string // `run.dir`: absolute, and made by its first use. It is empty for a run that has none
	Secrets *Secrets
	// CallbackURL gives the secret URL for a ticket. It is nil for a run that has no callbacks.
	CallbackURL func(ticket string) string
	// Live shows an event that is not recorded. It may be nil.
	Live func(event.Event)
	// IsOurs reports whether this process still has the run. It may be nil. Once it
	// has reported false, the run's attempts are cancelled.
	IsOurs func() bool

	folderMade atomic.Bool
	servers    servers
}

// Close ends the run's sessions with MCP servers, once no attempt is left.
func (r *Run) Close() { r.servers.close() }

// HasSessions reports whether Close would end a session.
func (r *Run) HasSessions() bool { return r.servers.hasSessions() }

func (r *Run) isLost() bool { return r.IsOurs != nil && !r.IsOurs() }

// request is an attempt with its arguments complete.
type request struct {
	*sched.Attempt
	run  *Run
	args map[string]any
	// watch keeps the timeout of an attempt that may queue. It is nil for any other.
	watch   *stopwatch
	access  *access // nil unless it goes to a service, a provider or a server
	isLogin bool
}

// reply is what an action gave.
type reply struct {
	result    any
	meta      map[string]any
	fault     *event.Fault
	panicked  bool
	lastWords string // of a program that failed, masked: a timeout's message keeps them
}

func failed(code event.Code, format string, args ...any) reply {
	return reply{fault: &event.Fault{Code: code, Message: fmt.Sprintf(format, args...)}}
}

// badArgument is the reply to an argument that its expression made unusable.
func badArgument(name, format string, args ...any) reply {
	return failed(event.Expression, "in `%s`: %s", name, fmt.Sprintf(format, args...))
}

func (x *Executor) perform(ctx context.Context, r *request) reply {
	switch r.Kind {
	case plan.Call:
		return x.call(ctx, r.Func, r.args)
	case plan.HTTP:
		if r.args[sched.ArgSettings] != nil {
			return x.callService(ctx, r)
		}
		return x.http(ctx, r)
	case plan.Exec:
		return runProgram(ctx, r)
	case plan.LLM:
		return x.askModel(ctx, r)
	case plan.MCP:
		return x.askServer(ctx, r)
	}
	return failed(event.ActionFailed, "this release cannot run `%s`", r.Kind)
}

// conclude fills in the event, with every secret masked. An action that succeeded
// counts even if its context ended meanwhile, so that it is not repeated.
func (r *request) conclude(ctx context.Context, got reply, e *event.Event) {
	secrets := r.run.Secrets
	*e = event.Event{Type: event.AttemptFailed, AttemptID: r.ID}
	if got.meta != nil { // of a failure, only a model's usage and further requests
		e.Meta = secrets.maskValue(got.meta).(map[string]any)
	}
	switch {
	case got.fault == nil:
		e.Type, e.Result = event.AttemptSucceeded, secrets.maskValue(got.result)
	case got.panicked:
		e.Type, e.Fault = event.AttemptLost, secrets.maskFault(got.fault)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		e.Fault = &event.Fault{Code: event.Timeout, Message: clip(fmt.Sprintf("no answer within %s%s", r.Timeout, got.lastWords)), Final: got.fault.Final}
	case ctx.Err() != nil:
		e.Type = event.AttemptLost
	default:
		e.Fault = secrets.maskFault(got.fault)
	}
}

// clip makes text fit for a one-line message. Mask it first: half of a secret
// would no longer be found.
func clip(text string) string {
	if len(text) > 2*maxMessage {
		text = text[:2*maxMessage] + "…"
	}
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > maxMessage {
		text = text[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(text, "�")
}
