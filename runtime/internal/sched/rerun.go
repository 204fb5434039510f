package sched

// A rerun is a new run whose first event has the successes of an earlier run,
// each under a digest of the action's address and request. An action that comes
// to the same digest takes that outcome, once, in place of its first attempt.
//
// The successes are gathered by reading the earlier journal with a memo, while
// the same code works out the digests. Any other run has a nil rerun.

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

type rerun struct {
	left   map[string]*event.Reusable // not taken yet
	undone map[*graph]map[string]bool // the nodes that an `undoes` names
	// gathered is nil unless the run is being read for a rerun of it.
	gathered map[*callRecall]candidate
}

// candidate is an action whose outcome a rerun may get.
type candidate struct {
	digest, path string
	parsed       bool
	question     *question // nil for any other action
}

func newRerun() *rerun {
	return &rerun{undone: map[*graph]map[string]bool{}}
}

func (m *Machine) beginRerun() {
	if earlier := m.settings.Rerun; earlier != nil {
		if m.rerun == nil {
			m.rerun = newRerun()
		}
		m.rerun.left = maps.Clone(earlier.Outcomes)
	}
}

// Reusable gives the outcomes for a rerun, of a machine restored with ForRerun.
// It leaves out those at or inside the paths in anew.
func (m *Machine) Reusable(anew []string) map[string]*event.Reusable {
	outcomes := map[string]*event.Reusable{}
	for past, c := range m.rerun.gathered { // any order gives the same map
		isForced := func(path string) bool { return Within(c.path, path) }
		if !past.succeeded() || slices.ContainsFunc(anew, isForced) {
			continue
		}
		o := past.outcome
		if q := c.question; q != nil && (m.callbacks.targets[q.spot()] != nil || approvesAnOpenCall(q, o.result)) {
			continue
		}
		_, isText := o.result.(string)
		outcomes[c.digest] = &event.Reusable{Result: o.result, Meta: o.meta, Attempts: o.attempts, At: o.at, Parsed: c.parsed && !isText}
	}
	return outcomes
}

func (c *callRecall) succeeded() bool { return c != nil && c.outcome != nil && c.outcome.fault == nil }

// approvesAnOpenCall tells a yes to a call that a rerun would make anew. An approval covers one call.
func approvesAnOpenCall(q *question, answer any) bool {
	a, isApproval := q.owner.(approval)
	if !isApproval || !Approves(answer) {
		return false
	}
	if c, isCall := a.use.operation.(*call); isCall {
		return !c.past.succeeded()
	}
	return a.use.failure != nil || a.use.result == nil
}

// digest is "" for an action that belongs to the run that makes it: one that is
// part of a `finally`, or that a `finally` undoes, at any depth.
func (r *rerun) digest(o *order, request expression.Prepared, more ...any) string {
	for j := o.job; ; j = j.visit.frame.owner.job {
		f := j.visit.frame
		if f.closes != nil || r.undoneIn(f.graph)[j.visit.node.Name] {
			return ""
		}
		if f.owner == nil {
			break
		}
	}
	// The holes name the run's semantics, which may differ. The value shows them too.
	var shown struct{ Value, Names json.RawMessage }
	data, _ := request.MarshalJSON() // a JSON value always encodes
	_ = json.Unmarshal(data, &shown)
	return digestOf([]any{o.job.address(), cmp.Or(o.byValue, o.part), shown, more})
}

func (r *rerun) undoneIn(g *graph) map[string]bool {
	if g.finally == nil || r.undone[g] != nil {
		return r.undone[g]
	}
	r.undone[g] = map[string]bool{}
	for i := range g.Nodes {
		for _, name := range g.Nodes[i].Undoes {
			r.undone[g][name] = true
		}
	}
	return r.undone[g]
}

func (r *rerun) digestOfCall(c *call) string {
	request := c.request
	args, _ := request.Value.(map[string]any)
	// A callback's URL and a saved file are the run's own. So is a path into its
	// folder, but that never matches: each folder has a name of its own.
	if request.Callbacks() != nil || (c.action.Kind == plan.HTTP && args["read"] == "file") {
		return ""
	}
	if c.action.Kind == plan.LLM { // the model is not told of these
		args = maps.Clone(args)
		delete(args, "max_turns")
		delete(args, "last_turn")
		request.Value = args
	}
	var wantsText, wantsMeta any
	if n := c.job.visit.node; c.label == "" {
		wantsText, wantsMeta = n.returnsText() && c.action.Kind == plan.HTTP, n.wantsMeta
	}
	return r.digest(&c.order, request, c.action.Kind, c.action.Args["func"], path.Join(c.frame().graph.Dir, c.dir), wantsText, wantsMeta)
}

func (r *rerun) digestOfQuestion(m *Machine, q *question) string {
	if a, isApproval := q.owner.(approval); isApproval {
		return r.digestOfApproval(q, a.use)
	}
	if m.callbacks.targets[q.spot()] != nil { // someone has been given a URL to answer it at
		return ""
	}
	seen := q.job.scope.values.All()
	for _, key := range []string{"failures", "dead_letters"} {
		seen[key] = timeless(seen[key])
	}
	return r.digest(&q.order, q.request, plan.Interrupt, seen)
}

// digestOfApproval covers what the tool does, so that a yes is never reused for something else.
func (r *rerun) digestOfApproval(q *question, use *toolUse) string {
	var approved string
	switch op := use.operation.(type) {
	case *call:
		if approved = r.digestOfCall(op); approved == "" {
			return ""
		}
	case *subgraph:
		return "" // whether any of its actions will run anew is not known beforehand
	}
	return r.digest(&q.order, q.request, approved)
}

func digestOf(parts []any) string {
	data, _ := jsonvalue.Encode(parts) // JSON values always encode
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// timeless drops the times of failures, since a rerun that fails in the same way does so later.
func timeless(failures any) []any {
	list, _ := failures.([]any)
	list = slices.Clone(list)
	for i, failure := range list {
		if fields, ok := failure.(map[string]any); ok {
			fields = maps.Clone(fields)
			delete(fields, "at")
			list[i] = fields
		}
	}
	return list
}

// offer notes an action that starts, and returns the earlier outcome that it may take, or nil.
func (r *rerun) offer(o *order, past *callRecall, c candidate) *event.Reusable {
	if c.digest == "" {
		delete(r.gathered, past)
		return nil
	}
	if r.gathered != nil {
		c.path = o.path()
		r.gathered[past] = c
	}
	earlier := r.left[c.digest]
	delete(r.left, c.digest)
	return earlier
}

// take announces that an action reuses an outcome, which is still to be judged.
func (o *order) take(m *Machine, kind plan.ActionKind, request expression.Prepared, earlier *event.Reusable) outcome {
	o.emit(m, event.OutcomeReused)
	if m.observer != nil {
		m.observe(o, Request{Kind: kind, Value: request.Value, Reused: earlier})
	}
	return outcome{result: earlier.Result, meta: earlier.Meta, attempts: earlier.Attempts, at: earlier.At}
}

// takesEarlier reports whether an earlier result stands for the call's first attempt.
func (c *call) takesEarlier(m *Machine) bool {
	n := c.job.visit.node
	parses := c.label == "" && n.returns != nil && !n.returnsText()
	earlier := m.rerun.offer(&c.order, c.past, candidate{digest: m.rerun.digestOfCall(c), parsed: parses})
	if earlier == nil || (earlier.Parsed && !parses && !c.gaveJSON(earlier)) {
		return false
	}
	o := c.take(m, c.action.Kind, c.request, earlier)
	m.enqueue(c.frame(), taskFunc(func(m *Machine) {
		if c.cancelled {
			return
		}
		if c.judge(&o); o.fault != nil {
			c.attempts, o.attempts, o.at = 1, 1, m.now
			if c.action.Kind == plan.LLM {
				c.correct(o)
			}
			if c.job.scheduleRetry(m, c.retry, &o, c.label, &c.backoff) {
				c.run(m)
				return
			}
		}
		c.end(m, c.past.record(o))
	}))
	return true
}

// gaveJSON reports whether a reply was read as JSON whatever its node's `returns`.
func (c *call) gaveJSON(earlier *event.Reusable) bool {
	args, _ := c.request.Value.(map[string]any)
	headers, _ := earlier.Meta["headers"].(map[string]any)
	media, _ := headers["content-type"].(string)
	return c.action.Kind == plan.HTTP && args["read"] == nil && strings.Contains(media, "json")
}

// takesEarlier asks again if the answer no longer fits `returns`.
func (q *question) takesEarlier(m *Machine) bool {
	earlier := m.rerun.offer(&q.order, q.past, candidate{digest: m.rerun.digestOfQuestion(m, q), question: q})
	if earlier == nil || q.rules.compiled.Validate(earlier.Result) != nil {
		return false
	}
	o := q.take(m, plan.Interrupt, q.request, earlier)
	q.owner.judge(&o)
	q.end(m, q.past.record(o))
	return true
}

func (w *wait) takesEarlier(m *Machine, past *callRecall) bool {
	earlier := m.rerun.offer(&w.order, past, candidate{digest: m.rerun.digest(&w.order, w.request, plan.Wait)})
	if earlier == nil {
		return false
	}
	o := w.take(m, plan.Wait, w.request, earlier)
	w.owner.judge(&o)
	w.end(m, past.record(o))
	return true
}
