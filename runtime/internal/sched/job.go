package sched

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// job is a node's action, checks and `set`, for one item or for the node.
type job struct {
	visit *visit
	index int // -1 without an item
	item  any
	scope scope

	operation operation // nil until it has started
	begun     bool      // an attempt was made, so the node counts as running
	// What `result` and `meta` read.
	result   any
	meta     map[string]any
	attempts int
	at       time.Time

	writes  []state.Write
	failure *state.Entry

	won     bool          // it has succeeded, under `enough`
	dropped *state.Record // has its failures, once enough others have won

	identity string     // the item by value and occurrence, once it is needed
	past     *jobRecall // nil unless the machine has a memo
}

// outcome is how an action, or one call of it, ended.
type outcome struct {
	result   any
	meta     map[string]any
	fault    *event.Fault // nil on success
	attempts int
	at       time.Time // zero if the job is to say
}

func expressionFault(err error) *event.Fault {
	return &event.Fault{Code: event.Expression, Message: err.Error()}
}

func (j *job) position() *int {
	if j.index < 0 {
		return nil
	}
	index := j.index // a copy, so that an event does not keep the job alive
	return &index
}

func (j *job) emit(m *Machine, kind event.Type) *event.Event {
	e := j.visit.emit(m, kind)
	e.Index = j.position()
	return e
}

func (j *job) run(m *Machine) {
	if j.dropped == nil && !j.visit.frame.parks(j) {
		j.start(m)
	}
}

func (j *job) start(m *Machine) {
	m.place(j, 0)
	if j.operation != nil {
		j.operation.start(m)
		return
	}
	j.enter(m)
	n := j.visit.node
	if n.Action == nil {
		checked := outcome{attempts: 1, at: j.past.finishedAt(m)}
		if j.judge(&checked); checked.fault != nil {
			checked.at = time.Time{}
		}
		j.operationEnded(m, checked)
		return
	}
	request, err := n.args.prepare(&j.scope)
	if err == nil {
		j.operation, err = newOperation(m, order{job: j, owner: j, retry: n.Retry, timeout: n.Timeout, breaker: n.Breaker}, n.Action, request)
	}
	if err != nil {
		j.fail(m, outcome{fault: expressionFault(fmt.Errorf("in `%s`: %w", n.Action.Kind, err))})
		return
	}
	j.operation.start(m)
}

// judge holds a result to `returns` and `expect`.
func (j *job) judge(o *outcome) {
	n := j.visit.node
	reject := func(format string, args ...any) {
		status, _ := o.meta["status"].(int)
		o.fault = &event.Fault{Code: event.BadResult, Message: fmt.Sprintf(format, args...), Status: status}
	}
	if n.returns != nil {
		var notJSON error
		o.result, notJSON = n.parsed(o.result)
		switch err := n.returns.Validate(o.result); {
		case err != nil && notJSON != nil:
			reject("the result is not JSON (%v): %s", notJSON, excerpt(o.result))
			j.spareWrite(o)
			return
		case err != nil:
			reject("the result does not match `returns`: %v", err)
			if o.result == nil {
				j.spareWrite(o)
			}
			return
		}
	}
	if n.expect == nil {
		return
	}
	j.result, j.meta, j.attempts, j.at = o.result, o.meta, o.attempts, o.at
	switch holds, err := n.expect.Test(&j.scope); {
	case err != nil:
		reject("in `expect`: %v", err)
		j.spareWrite(o)
	case !holds && n.Action == nil:
		reject("expected `%s`", n.Expect)
	case !holds && o.result == nil:
		reject("expected `%s`, but the result was empty", n.Expect)
	case !holds:
		reject("expected `%s`, but the result was %s", n.Expect, excerpt(o.result))
	}
}

// parsed reads a text result as JSON where `returns` asks for something else.
// With an error it gives the text back, which the schema may still allow.
func (n *node) parsed(result any) (any, error) {
	text, isText := result.(string)
	if !isText || n.returns == nil || n.kind() == plan.Interrupt || n.returnsText() {
		return result, nil
	}
	value, err := n.semantics.ParseJSON([]byte(text))
	if err != nil {
		return text, err
	}
	return value, nil
}

// admitted gives a value from outside as the run's semantics have it. Version 1
// rounds a whole number that does not fit an int.
func (n *node) admitted(value any) (any, error) {
	if n.semantics >= expression.Semantics2 {
		return value, nil
	}
	return jsonvalue.Rounded(value)
}

// returnsText reports whether `returns` is a string's schema.
func (n *node) returnsText() bool {
	if types, ok := n.Returns["type"].([]any); ok {
		return slices.Contains(types, any("string"))
	}
	return n.Returns["type"] == "string"
}

// operationEnded ends the job with its action's outcome, which has been judged.
func (j *job) operationEnded(m *Machine, o outcome) {
	if o.fault != nil {
		j.fail(m, o)
		return
	}
	j.result, j.meta, j.attempts, j.at = o.result, o.meta, o.attempts, o.at
	if fault := j.write(m); fault != nil {
		j.fail(m, outcome{fault: fault, attempts: o.attempts})
		return
	}
	j.past.settled(j, nil)
	if j.index >= 0 {
		e := j.emit(m, event.ItemFinished)
		e.Writes = j.written(m)
		j.result, j.meta = nil, nil
		if _, spent := j.operation.(*call); spent {
			j.operation = nil
		}
	}
	j.settleRace()
	j.visit.running--
	j.visit.advance(m)
}

// write evaluates `set`: all of it, or none.
func (j *job) write(m *Machine) *event.Fault {
	sets := j.visit.node.sets
	if len(sets) == 0 {
		return nil
	}
	if failed := m.recorded(event.NodeFailed, j.visit.id); failed != nil {
		return &event.Fault{Code: failed.Failure.Code, Message: failed.Failure.Message}
	}
	recorded := m.recorded(event.NodeFinished, j.visit.id)
	if j.index >= 0 {
		recorded = m.recorded(event.ItemFinished, j.visit.id)
	}
	writes, written := make([]state.Write, len(sets)), j.visit.written
	for i, set := range sets {
		write := &writes[i]
		var err error
		if write.Key = set.index; recorded != nil {
			write.Value = recorded.Writes[set.key.Name]
		} else if write.Value, err = set.value.Render(&j.scope); err != nil {
			return expressionFault(fmt.Errorf("in `set.%s`: %w", set.key.Name, err))
		}
		write.Size = m.sizeOf(write.Value)
		if written += write.Size; recorded != nil {
			continue
		}
		if err = checkSize(write.Size, written); err == nil { // before the schema, which would walk a value of any size
			err = cmp.Or(set.schema.Validate(write.Value), set.key.Accepts(write.Value))
		}
		if err != nil {
			return &event.Fault{Code: event.BadWrite, Message: fmt.Sprintf("cannot write `%s`: %v", set.key.Name, err)}
		}
	}
	j.writes, j.visit.written = writes, written
	return nil
}

func checkSize(ofValue, ofNode int) error {
	switch {
	case ofValue > state.MaxWrite:
		return fmt.Errorf("the value is %w", state.ErrWriteTooLarge)
	case ofNode > state.MaxSize:
		return fmt.Errorf("what the node writes is %w", state.ErrTooLarge)
	}
	return nil
}

// sizeOf is zero under the first semantics, whose runs must replay with no limit.
func (m *Machine) sizeOf(value any) int {
	if m.program.semantics < expression.Semantics2 {
		return 0
	}
	return state.Size(value, state.MaxSize)
}

// written is the job's writes, for an event.
func (j *job) written(m *Machine) map[string]any {
	if len(j.writes) == 0 || m.quiet {
		return nil
	}
	written := make(map[string]any, len(j.writes))
	for i, set := range j.visit.node.sets {
		written[set.key.Name] = j.writes[i].Value
	}
	return written
}

func (j *job) fail(m *Machine, o outcome) {
	if o.at.IsZero() {
		o.at = j.past.failedAt(m, o.fault)
	}
	if recorded := m.recorded(event.NodeFailed, j.visit.id); recorded != nil {
		fault := *o.fault
		fault.Code, fault.Message = recorded.Failure.Code, recorded.Failure.Message
		o.fault = &fault
	}
	j.result, j.meta, j.at, j.begun = nil, nil, o.at, false
	j.failure = j.visit.entry(j, o)
	j.past.settled(j, o.fault)
	e := j.emit(m, event.NodeFailed)
	e.Failure = j.visit.frame.qualified(j.failure)
	j.settleRace()
	j.visit.running--
	j.visit.advance(m)
}
