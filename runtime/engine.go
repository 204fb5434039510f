// Package runtime runs compiled plans.
//
// Make one [Engine] for a process, with the functions that `call` nodes name,
// and give it plans from package compiler. Package event has what runs report.
package runtime

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"os"
	goruntime "runtime"
	"sync"
	"weak"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/mocking"
	"github.com/graphc/graphc/runtime/internal/recent"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// Func is a Go function that a `call` node or tool can name. It gets the node's
// `with` as JSON values, in which whole numbers are ints, and may return anything
// that encodes as JSON. It should return when ctx ends.
//
// Its error is the failure `failed`, which is not retried unless `retry.errors`
// lists it. To name another, wrap a code such as [event.Connection], or return
// an [*event.Fault].
type Func = func(ctx context.Context, with map[string]any) (any, error)

// Config sets up an [Engine]. The zero value serves.
type Config struct {
	Funcs map[string]Func
	// Store keeps runs, so that they can be resumed, repaired and looked at
	// later. Without one nothing is recorded. The engine does not close it.
	Store store.Store
	// Secret returns the value of a declared secret, or "" if it is not set.
	// The default reads the environment.
	Secret func(name string) string
	// Env is the same for the settings that a graph declares under `env`.
	Env func(name string) string
	// RunDirs is where runs get their `run.dir`. The default is [os.TempDir], which a
	// restart of the host may empty. Without a store, a folder ends with its run.
	RunDirs string
	// PublicURL is where others reach a server on this store, for `callback()`.
	// The default is what Env gives for GRAPHC_PUBLIC_URL.
	PublicURL string
	// Transport makes the HTTP requests of actions.
	Transport http.RoundTripper
	// TracerProvider, if set, gets a span for each run, node and attempt. A run's
	// is a child of the one in its context, and a [Func] is given its attempt's.
	TracerProvider trace.TracerProvider
	// Propagator, if set, puts the trace into the headers of actions' requests.
	Propagator propagation.TextMapPropagator
	// Mocks, if set, may give new runs the mocks of a scenario. Package scenario makes one.
	// Give mocked runs a store of their own: they write to threads as real runs do.
	Mocks mocking.Source
}

// Engine runs plans. It is safe for concurrent use.
type Engine struct {
	executor *action.Executor
	secret   func(name string) string
	env      func(name string) string
	runDirs  string
	store    store.Store
	tracer   trace.Tracer   // nil without tracing
	mocks    mocking.Source // may be nil
	leases   leases
	desks    desks
	indexing chan struct{}            // full while old runs are being read
	plans    recent.Cache[sharedPlan] // by hash
	loaded   sync.Map                 // weak.Pointer[plan.Plan] to *loadedPlan
}

// New returns an engine.
func New(config Config) *Engine {
	e := &Engine{executor: action.NewExecutor(maps.Clone(config.Funcs), config.Transport), secret: config.Secret, store: config.Store, mocks: config.Mocks}
	e.leases.store, e.indexing = config.Store, make(chan struct{}, 1)
	if e.secret == nil {
		e.secret = os.Getenv
	}
	if e.env = config.Env; e.env == nil {
		e.env = os.Getenv
	}
	if e.leases.signer.publicURL = config.PublicURL; config.PublicURL == "" {
		e.leases.signer.publicURL = e.env("GRAPHC_PUBLIC_URL")
	}
	e.runDirs = cmp.Or(config.RunDirs, os.TempDir())
	if config.TracerProvider != nil {
		e.tracer = config.TracerProvider.Tracer("github.com/graphc/graphc/runtime")
	}
	if config.Propagator != nil {
		e.executor.Propagate(config.Propagator)
	}
	return e
}

// Close ends the MCP servers that have `shared: true`, and waits for their programs.
// Call it once no run is under way. A later run starts them again.
func (e *Engine) Close() { e.executor.Close() }

// loadedPlan is the work on a plan that its runs share.
type loadedPlan struct {
	once      sync.Once
	program   *sched.Program
	asks      string // a node with an `interrupt`, if there is one
	hasFolder bool
	stored    store.NewRun // without Dir; zero without a store
	refusal   *event.Error // why no real run can be made of it, if none can
	err       *event.Error
}

// load prepares a plan once, and forgets it when the caller does.
func (e *Engine) load(p *plan.Plan) (*loadedPlan, *event.Error) {
	if p == nil {
		return nil, &event.Error{Code: event.InvalidGraph, Message: "there is no plan to run"}
	}
	key := weak.Make(p)
	cached, known := e.loaded.Load(key)
	if !known {
		if cached, known = e.loaded.LoadOrStore(key, new(loadedPlan)); !known {
			goruntime.AddCleanup(p, func(key weak.Pointer[plan.Plan]) { e.loaded.Delete(key) }, key)
		}
	}
	l := cached.(*loadedPlan)
	l.once.Do(func() {
		if l.program, l.err = sched.Load(p); l.err == nil {
			l.refusal, l.asks, l.hasFolder = e.executor.Check(p), askingNode(p), p.FolderUse() != ""
		}
		if l.err == nil && e.store != nil {
			l.stored = store.NewRun{Graph: l.program.Name(), PlanHash: p.Hash()}
			l.stored.Plan, l.err = journal.EncodePlan(p)
		}
	})
	return l, l.err
}

func askingNode(p *plan.Plan) string {
	for _, g := range p.Graphs {
		if name := sched.Asker(g); name != "" {
			return name
		}
	}
	return ""
}
