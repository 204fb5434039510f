package sched

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/state"
)

// Attempt is one try at a request, with all that an executor needs. It can be
// sent to another process as JSON.
type Attempt struct {
	ID      int                 `json:"id"`
	Node    string              `json:"node"`
	Visit   int                 `json:"visit"`
	Index   *int                `json:"index,omitempty"`
	Label   string              `json:"label,omitempty"`
	Number  int                 `json:"number"`
	Kind    plan.ActionKind     `json:"kind"`
	Func    string              `json:"func,omitempty"` // of a `call`, whose Request is its `with`
	Request expression.Prepared `json:"request"`
	Key     string              `json:"key,omitempty"` // `node.key`, if the request may read it
	Dir     string              `json:"dir,omitempty"` // relative to the main graph's folder
	Timeout plan.Duration       `json:"timeout,omitempty"`
	Breaker *plan.Breaker       `json:"breaker,omitempty"`
	// MaxDelay is the longest that a 429 may hold the service back, if the attempt [Attempt.MayQueue].
	MaxDelay plan.Duration `json:"max_delay,omitempty"`
	// Graph names the graph or subgraph that has the node.
	Graph string `json:"graph"`
	// WantsText says that the node's `returns` is a string's schema.
	WantsText bool `json:"wants_text,omitempty"`
	// WantsMeta names a field that `meta` has only if the node asks for it.
	WantsMeta string `json:"wants_meta,omitempty"`
	// LiteralFiles has the fields of `files`, or "" for `body_file`, whose paths the
	// graph has written out. Any other must lie in the run's folder.
	LiteralFiles []string `json:"literal_files,omitempty"`
	// HiddenSecrets are variables that no program inherits, though the run does not read them.
	HiddenSecrets []string `json:"hidden_secrets,omitempty"`
}

// StartsProgram reports whether making the attempt would start a program.
func (a *Attempt) StartsProgram() bool {
	args, _ := a.Request.Value.(map[string]any)
	settings := Settings(a.Kind, args)
	return a.Kind == plan.Exec || (a.Kind == plan.MCP && settings["command"] != nil) || loginIn(settings)["exec"] != nil
}

// call is a request that is tried until it succeeds or its retries run out.
type call struct {
	activity
	order

	action  *plan.Action
	request expression.Prepared
	refusal *event.Fault // why it cannot be made at all, which is known beforehand

	phase     callPhase
	attempts  int // those that have ended and count
	attemptID int
	cutOff    bool // the driver has been told to cancel the attempt
	slots     slotClaim
	backoff   timer
	past      *callRecall
	// correction has a model's latest answer that was turned down, and why.
	correction []any
}

type callPhase uint8

// A call keeps its frame busy in every phase but idle.
const (
	idle callPhase = iota
	queuedForSlot
	inFlight
	backingOff
)

func (c *call) addEntries(*state.Record) {}

func (c *call) cancel(m *Machine) {
	c.cancelled = true
	c.halt(m, true)
}

func (c *call) start(m *Machine) {
	c.attempts = 0
	c.past = m.memo.recall(c.job, c.part, c.request, nil)
	c.giveTickets(m)
	switch o, known := c.past.reuse(m, c.job, c.label); {
	case known:
		c.endWithReused(m, o)
	case c.refusal != nil:
		c.endLater(m, c.past.record(outcome{fault: c.refusal, at: m.now}))
	case m.rerun == nil || !c.takesEarlier(m):
		c.run(m)
	}
}

func (c *call) endLater(m *Machine, o outcome) {
	m.enqueue(c.frame(), taskFunc(func(m *Machine) { c.end(m, o) }))
}

func (c *call) enter(m *Machine, phase callPhase) {
	was := c.phase
	c.phase = phase
	switch {
	case was == idle && phase != idle:
		c.frame().track(c)
		c.frame().hold()
	case was != idle && phase == idle:
		c.frame().untrack(c)
		c.frame().release(m)
	}
}

// run goes for the next attempt, once any back-off is over.
func (c *call) run(m *Machine) {
	f := c.frame()
	switch {
	case c.cancelled || f.suspends(c) || (!c.job.begun && f.parks(c)):
		c.enter(m, idle)
	case c.backoff.due.After(m.now):
		c.enter(m, backingOff)
		m.setTimer(&c.backoff, c)
	default:
		c.enter(m, queuedForSlot)
		c.claimSlots(m)
	}
}

func (c *call) halt(m *Machine, suspended bool) {
	switch {
	case c.phase == inFlight:
		if suspended && !c.cutOff {
			c.cutOff = true
			m.out.Cancel = append(m.out.Cancel, c.attemptID)
		}
	case c.phase != idle && (suspended || !c.job.begun):
		m.clearTimer(&c.backoff)
		c.returnSlots(m)
		c.run(m) // which parks it, or drops it if it is cancelled
	}
}

// launch makes an attempt, now that the call has its slots.
func (c *call) launch(m *Machine) {
	j, f := c.job, c.frame()
	m.counts.attempts++
	c.phase, c.attemptID, c.cutOff, j.begun = inFlight, m.counts.attempts, false, true
	if m.flying == nil {
		m.flying = map[int]*call{}
	}
	m.flying[c.attemptID] = c
	e := c.emit(m, event.AttemptStarted)
	e.AttemptID, e.Attempt = c.attemptID, c.attempts+1
	attempt := &Attempt{
		ID: c.attemptID, Node: e.Node, Visit: e.Visit, Index: e.Index, Label: c.label, Number: e.Attempt, Kind: c.action.Kind,
		Request: c.request, Dir: f.graph.Dir, Timeout: c.timeLimit(m), Breaker: c.breaker, Graph: f.graph.Name,
		WantsText: c.label == "" && j.visit.node.returnsText(),
	}
	if c.correction != nil {
		turns, _ := c.request.Value.(map[string]any)[chat.ArgTurns].([]any)
		attempt.Request = withArguments(c.request, map[string]any{chat.ArgTurns: slices.Concat(turns, c.correction)})
	}
	if c.dir != "" {
		attempt.Dir = path.Join(attempt.Dir, c.dir)
	}
	if attempt.MayQueue() {
		attempt.MaxDelay = defaultMaxDelay
		if policy := j.visit.node.Retry; policy != nil {
			attempt.MaxDelay = policy.MaxDelay
		}
	}
	if attempt.Kind == plan.Call {
		attempt.Func, _ = c.action.Args["func"].(string)
	}
	if c.request.Held() {
		attempt.Key = c.key(m)
	}
	c.addPlanFacts(m, attempt)
	if m.observer != nil {
		m.observe(&c.order, Request{ID: strconv.Itoa(attempt.ID), Kind: attempt.Kind, Value: attempt.Request.Value})
	}
	m.out.Start = append(m.out.Start, attempt)
}

// timeLimit is the call's timeout, or the one that the run has in its place.
func (c *call) timeLimit(m *Machine) plan.Duration {
	given := m.settings.Timeout
	if strings.HasPrefix(c.label, ToolLabel) || strings.HasPrefix(c.label, ServerLabel) {
		given = m.settings.ToolTimeout
	}
	if given == nil {
		return c.timeout
	}
	return plan.Duration(*given)
}

// key is `node.key`. The run's id is part of it, so a fork gets new ones.
func (c *call) key(m *Machine) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d\x00%s\x00%s\x00%d", m.runID, m.settings.Seed, c.job.address(), c.part, c.past.generation()))
	return hex.EncodeToString(sum[:16])
}

func (c *call) judge(o *outcome) {
	var err error
	if o.result, err = c.job.visit.node.admitted(o.result); err != nil {
		o.fault = &event.Fault{Code: event.BadResult, Message: err.Error()}
		return
	}
	c.owner.judge(o)
}

func (c *call) ended(m *Machine, input *event.Event) {
	delete(m.flying, c.attemptID)
	f := c.frame()
	f.hold() // the frame is not idle between this call and what follows from it
	defer f.release(m)

	o := outcome{result: input.Result, meta: input.Meta, fault: input.Fault, attempts: c.attempts + 1, at: m.now}
	if input.Type == event.AttemptSucceeded && m.replay == nil && !c.cancelled { // a journal has the verdict
		m.judged = o
		c.judge(&m.judged)
		o, m.judged = m.judged, outcome{}
	}
	e := c.emit(m, input.Type)
	seq := m.seq
	e.AttemptID, e.Attempt, e.Fault, e.Breaker = c.attemptID, o.attempts, o.fault, input.Breaker
	if o.fault == nil {
		e.Result, e.Meta = o.result, o.meta
	} else if input.Type == event.AttemptSucceeded {
		e.Type = event.AttemptFailed
	}
	if c.action.Kind == plan.LLM {
		c.noteReply(m, e, o)
	}

	if input.Type == event.AttemptLost {
		c.lost(m, o.fault)
		return
	}
	c.attempts++
	if o.fault != nil && !c.cancelled && c.job.scheduleRetry(m, c.retry, &o, c.label, &c.backoff) {
		c.returnSlots(m)
		c.run(m)
		return
	}
	c.enter(m, idle)
	if !c.cancelled { // a result that nobody judged is not for a repair to reuse
		c.end(m, c.past.recordAttempt(m, o, seq))
	}
	c.returnSlots(m) // last, so that nothing new starts if the node has failed the run
}

// noteReply counts a model's reply. One that failed is recorded too, for its
// usage, and so that the next attempt can say what was wrong with it.
func (c *call) noteReply(m *Machine, e *event.Event, o outcome) {
	if m.program.semantics < expression.Semantics2 { // the first release recorded neither
		return
	}
	e.Result, e.Meta = o.result, o.meta
	e.Usage = c.noteUsage(m, o)
	c.correct(o)
}

func (c *call) correct(o outcome) {
	if o.fault != nil && o.fault.Code == event.BadResult && o.result != nil {
		c.correction = []any{o.result, map[string]any{
			"role": "user", "content": "That answer cannot be used: " + o.fault.Message + "\nAnswer again, with that put right.",
		}}
	}
}

func (c *call) lost(m *Machine, panicked *event.Fault) {
	if panicked == nil {
		c.returnSlots(m)
		c.run(m)
		return
	}
	c.enter(m, idle)
	node := c.job.visit.path
	err := &event.Error{Code: event.Panic, Node: node, Message: fmt.Sprintf("`%s` panicked: %s", node, panicked.Message), Err: panicked.Err}
	around := c.frame().outermost()
	around.parked = append(around.parked, queued{c, c.frame()})
	around.fail(m, placedError{Error: err, place: placeFirst}, nil)
	c.returnSlots(m)
}

// InFlight returns the ids of the attempts that have not ended.
func (m *Machine) InFlight() []int { return slices.Sorted(maps.Keys(m.flying)) }

// abandonAttempts suspends a run whose process died with attempts in flight.
func (m *Machine) abandonAttempts() {
	m.root.suspend(m)
	m.suspendEndings()
	m.out.Cancel = m.out.Cancel[:0]
	for _, id := range m.InFlight() {
		c := m.flying[id]
		delete(m.flying, id)
		c.lost(m, nil)
	}
}
