// Package tracing turns a run's events into OpenTelemetry spans: one for the
// run, one for each visit of a node, and one for each attempt.
//
// Spans say what happened, and never hold inputs, requests, results or state.
package tracing

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

// Run traces one stretch of a run: from its start, resumption or repair until
// it ends, pauses or stops. Its methods are called one at a time.
type Run struct {
	Tracer    trace.Tracer
	ID, Graph string
	Mask      func(string) string // hides the run's secrets

	root     span
	visits   map[int]*visit
	attempts map[int]span
	fellTo   map[string][]string // for a node yet to start, those that fell back to it
}

type span struct {
	trace.Span
	ctx context.Context //nolint:containedctx // it is the parent of the spans inside
}

type visit struct {
	span
	latest  time.Time // of its events
	failed  bool
	retries int
}

func (r *Run) start(parent context.Context, name string, at time.Time, options ...trace.SpanStartOption) span {
	ctx, started := r.Tracer.Start(parent, name, append(options, trace.WithTimestamp(at))...)
	return span{started, ctx}
}

// Begin opens the run's span, below the one in ctx if there is one.
func (r *Run) Begin(ctx context.Context, how event.Type) {
	verb := map[event.Type]string{event.RunStarted: "run", event.RunResumed: "resume", event.RepairStarted: "repair", event.TimerFired: "wake", event.StopRequested: "stop"}[how]
	r.root = r.start(ctx, verb+" "+r.Graph, time.Now(), trace.WithAttributes(attribute.String("graphc.run.id", r.ID), attribute.String("graphc.graph", r.Graph)))
	r.visits, r.attempts, r.fellTo = map[int]*visit{}, map[int]span{}, map[string][]string{}
}

// Context is the one in which an attempt that has started is made.
func (r *Run) Context(attemptID int) context.Context {
	return cmp.Or(r.attempts[attemptID].ctx, r.root.ctx)
}

// Record takes the run's next event.
func (r *Run) Record(e *event.Event) {
	switch e.Type {
	case event.AttemptSucceeded, event.AttemptFailed, event.AttemptLost:
		r.endAttempt(e)
	default:
		if e.Node != "" {
			r.recordVisit(e)
		}
	}
}

// visitOf opens a span at a visit's first event. After a resume, that is not its start.
func (r *Run) visitOf(e *event.Event) *visit {
	if v := r.visits[e.Visit]; v != nil {
		return v
	}
	parent := r.root
	if around := r.visits[e.Parent]; around != nil {
		parent = around.span
	}
	v := &visit{span: r.start(parent.ctx, "node "+e.Node, e.At, trace.WithAttributes(attribute.String("graphc.node", e.Node)))}
	if e.Pass > 0 {
		v.SetAttributes(attribute.Int("graphc.pass", e.Pass))
	}
	if from := r.fellTo[e.Node]; from != nil {
		v.SetAttributes(attribute.StringSlice("graphc.fallback.from", from))
		delete(r.fellTo, e.Node)
	}
	r.visits[e.Visit] = v
	return v
}

func (r *Run) recordVisit(e *event.Event) {
	v := r.visitOf(e)
	v.latest = e.At
	mark := func(more ...attribute.KeyValue) {
		v.AddEvent(string(e.Type), trace.WithTimestamp(e.At), trace.WithAttributes(append(r.place(e), more...)...))
	}
	switch e.Type {
	case event.AttemptStarted:
		r.attempts[e.AttemptID] = r.start(v.ctx, "attempt "+e.Node, e.At, trace.WithSpanKind(trace.SpanKindClient),
			trace.WithAttributes(r.place(e)...), trace.WithAttributes(operation(r.Mask(e.Label))...))
	case event.RetryScheduled:
		v.retries++
		v.SetAttributes(attribute.Int("graphc.retries", v.retries))
		mark(attribute.Int64("graphc.delay_ms", e.Until.Sub(e.At).Milliseconds()))
	case event.OutcomeReused, event.WaitStarted, event.Interrupted, event.Answered:
		mark()
	case event.PartFailed:
		mark(errorType(e.Failure.Code))
	case event.NodeFailed:
		v.failed = true
		r.fail(v.span, e.Failure.Code, e.Failure.Message)
		mark(errorType(e.Failure.Code))
	case event.DeadLettered:
		v.SetAttributes(attribute.Bool("graphc.dead_letter", true))
		mark(attribute.String("graphc.source", e.Failure.Source), attribute.String("graphc.tier", string(e.Failure.Tier)))
	case event.FellBack:
		to := attribute.StringSlice("graphc.fallback.to", e.Next)
		v.SetAttributes(to)
		mark(to)
		r.noteFallback(e)
		if !slices.Contains(e.Next, plan.ToDeadLetter) { // after a dead letter, the node goes on to finish
			r.endVisit(e.Visit, e.At)
		}
	case event.NodeFinished:
		if e.Skipped {
			v.SetAttributes(attribute.Bool("graphc.skipped", true))
		}
		r.endVisit(e.Visit, e.At)
	}
}

func (r *Run) noteFallback(e *event.Event) {
	subgraph := e.Node[:strings.LastIndex(e.Node, "/")+1]
	for _, target := range e.Next {
		if from := r.fellTo[subgraph+target]; !slices.Contains(from, e.Node) {
			r.fellTo[subgraph+target] = append(from, e.Node)
		}
	}
}

func (r *Run) endVisit(id int, at time.Time) {
	r.visits[id].End(trace.WithTimestamp(at))
	delete(r.visits, id)
}

// place says which attempt, item, model or tool an event is about.
func (r *Run) place(e *event.Event) []attribute.KeyValue {
	var place []attribute.KeyValue
	if e.Attempt > 0 {
		place = append(place, attribute.Int("graphc.attempt", e.Attempt))
	}
	if e.Index != nil {
		place = append(place, attribute.Int("graphc.item", *e.Index))
	}
	if e.Label != "" {
		place = append(place, attribute.String("graphc.label", r.Mask(e.Label)))
	}
	return place
}

func (r *Run) endAttempt(e *event.Event) {
	attempt, started := r.attempts[e.AttemptID]
	if !started { // by a process that was killed
		return
	}
	delete(r.attempts, e.AttemptID)
	status, _ := e.Meta["status"].(int)
	if e.Fault != nil {
		status = e.Fault.Status
		r.fail(attempt, e.Fault.Code, e.Fault.Message)
	}
	if status != 0 {
		attempt.SetAttributes(attribute.Int("graphc.attempt.status", status))
	}
	if e.Usage != nil {
		attempt.SetAttributes(spent(e.Usage)...)
	}
	if e.Breaker != "" {
		attempt.SetAttributes(attribute.String("graphc.breaker", string(e.Breaker)))
	}
	if e.Type == event.AttemptLost {
		attempt.SetAttributes(unfinished)
	}
	attempt.End(trace.WithTimestamp(e.At))
}

// End closes every span. With an error, the run was cut short and has no outcome.
func (r *Run) End(outcome *event.Outcome, err *event.Error) {
	for _, attempt := range r.attempts {
		attempt.SetAttributes(unfinished)
		attempt.End()
	}
	for _, v := range r.visits {
		if !v.failed {
			v.latest = time.Now()
			v.SetAttributes(unfinished)
		}
		v.End(trace.WithTimestamp(v.latest))
	}
	if err != nil {
		outcome = &event.Outcome{Status: event.Failed, Error: err}
	}
	if outcome.Error != nil {
		r.fail(r.root, outcome.Error.Code, outcome.Error.Message)
	}
	r.root.SetAttributes(attribute.String("graphc.run.status", string(outcome.Status)),
		attribute.Int("graphc.run.failures", len(outcome.Failures)), attribute.Int("graphc.run.dead_letters", len(outcome.DeadLetters)))
	r.root.End()
}

func (r *Run) fail(s span, code event.Code, message string) {
	s.SetAttributes(errorType(code))
	s.SetStatus(codes.Error, r.Mask(message))
}

var unfinished = attribute.Bool("graphc.unfinished", true)

func errorType(code event.Code) attribute.KeyValue {
	return attribute.String("error.type", string(code))
}
