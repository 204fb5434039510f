package sched

// A call that a model asks for goes through up to three stages: a person's
// approval, a turn under the tool's `concurrency`, and the tool's own operation.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/state"
)

// toolUse is one call that a model asked for.
type toolUse struct {
	box    *toolbox
	asked  chat.ToolCall
	label  string
	number int   // as [event.Event.Call]
	tool   *tool // nil if the call cannot be made
	args   map[string]any

	question  *question // nil unless it needs approval
	operation operation
	started   bool
	gate      *toolGate // while it has a turn there
	cancelled bool

	result  any
	failure *state.Entry
}

// toolGate bounds the calls of one tool in one frame.
type toolGate struct {
	running int
	waiting queue[*toolUse]
}

func (u *toolUse) start(m *Machine, o order) {
	if refusal := u.prepare(m, o); refusal != nil {
		refused := &call{order: o, refusal: refusal}
		refused.request.Value = u.asked.Arguments // for a repair to compare
		u.operation = refused
	}
	if u.question != nil {
		u.question.start(m)
		return
	}
	u.queue(m)
}

// prepare makes the tool's operation, or says why there can be none.
func (u *toolUse) prepare(m *Machine, o order) *event.Fault {
	mistake := func(format string, args ...any) *event.Fault {
		return &event.Fault{Code: event.BadResult, Message: fmt.Sprintf(format, args...)}
	}
	t, known := u.box.byName[u.asked.Name]
	if !known {
		return mistake("there is no such tool; there are [%.300s]", strings.Join(slices.Sorted(maps.Keys(u.box.byName)), ", "))
	}
	u.args = map[string]any{}
	if text := strings.TrimSpace(u.asked.Arguments); text != "" {
		parsed, err := m.program.semantics.ParseJSON([]byte(text))
		if u.args, _ = parsed.(map[string]any); err != nil || u.args == nil {
			return mistake("the arguments are not a JSON object: %s", excerpt(text))
		}
	}
	if err := t.schema.Validate(u.args); err != nil {
		return mistake("the arguments do not match `parameters`: %v", err)
	}
	if t.remote == "" {
		fillDefaults(u.args, t.parameters)
	}
	scope := &toolScope{&o.job.scope, u.args}
	request, err := t.args.prepare(scope)
	switch {
	case err != nil:
		return expressionFault(fmt.Errorf("in `%s`: %w", t.Action.Kind, err))
	case t.Action.Kind == plan.MCP:
		request = withArguments(request, map[string]any{ArgTool: t.remote, ArgArguments: u.args})
	case t.Action.Kind == plan.Call && t.Action.Args["with"] == nil:
		request.Value = u.args
	}
	o.timeout, o.dir = t.Timeout, t.Dir
	u.operation, err = newOperation(m, o, &t.Action, request)
	if err != nil {
		return expressionFault(fmt.Errorf("in `%s`: %w", t.Action.Kind, err))
	}
	if u.tool = t.tool; t.needsApproval(scope) {
		u.question = newApproval(u, o, request)
	}
	return nil
}

func fillDefaults(args, parameters map[string]any) {
	properties, _ := parameters["properties"].(map[string]any)
	for name, property := range properties { // any order gives the same map
		fields, _ := property.(map[string]any)
		if _, given := args[name]; !given && fields["default"] != nil {
			args[name] = fields["default"]
		}
	}
}

// queue starts the operation as soon as the tool's `concurrency` lets it.
func (u *toolUse) queue(m *Machine) {
	if u.tool == nil || u.tool.Concurrency == 0 {
		u.run(m)
		return
	}
	f := u.box.conversation.frame()
	if f.toolGates[u.tool] == nil {
		if f.toolGates == nil {
			f.toolGates = map[*tool]*toolGate{}
		}
		f.toolGates[u.tool] = new(toolGate)
	}
	f.toolGates[u.tool].waiting.push(u)
	f.toolGates[u.tool].admit(m, f, u.tool.Concurrency)
}

func (g *toolGate) admit(m *Machine, f *frame, limit int) {
	for g.running < limit {
		u, ok := g.waiting.pop()
		if !ok {
			return
		}
		if !u.cancelled {
			g.running++
			u.gate = g
			m.enqueue(f, u)
		}
	}
}

func (u *toolUse) run(m *Machine) {
	if u.cancelled {
		return
	}
	u.started = true
	if u.makesNoAttempt() {
		u.emit(m, event.ToolStarted).Result = u.args
	}
	u.operation.start(m)
}

// makesNoAttempt reports a call that needs events of its own, to be seen at all.
func (u *toolUse) makesNoAttempt() bool { return u.tool != nil && MakesNoAttempt(u.tool.Tool) }

// MakesNoAttempt reports a tool that the scheduler performs itself.
func MakesNoAttempt(t *plan.Tool) bool {
	return t.Action.Kind == plan.Subgraph || t.Action.Kind == plan.Result || t.Action.Kind == plan.Exit
}

func (u *toolUse) emit(m *Machine, kind event.Type) *event.Event {
	e := u.box.conversation.job.emit(m, kind)
	e.Label, e.Call = u.label, u.number
	return e
}

func (u *toolUse) leaveGate(m *Machine) {
	if g := u.gate; g != nil {
		u.gate = nil
		g.running--
		g.admit(m, u.box.conversation.frame(), u.tool.Concurrency)
	}
}

func (u *toolUse) cancel(m *Machine) {
	u.cancelled = true
	if u.question != nil {
		u.question.cancel(m)
	}
	if u.started {
		u.operation.cancel(m)
	}
	u.leaveGate(m)
}

func (u *toolUse) addEntries(record *state.Record) {
	if u.started {
		u.operation.addEntries(record)
	}
}

func (u *toolUse) judge(*outcome) {}

func (u *toolUse) operationEnded(m *Machine, o outcome) {
	if u.makesNoAttempt() {
		e := u.emit(m, event.ToolFinished)
		e.Result, e.Fault = o.result, o.fault
	}
	if o.fault != nil {
		o.result = map[string]any{"error": map[string]any{"code": string(o.fault.Code), "message": o.fault.Message}}
		u.failure = u.box.conversation.noteFailure(m, u.label, o.blaming("tool `"+strings.TrimPrefix(u.label, ToolLabel)+"`"))
	}
	u.leaveGate(m)
	u.finish(m, o.result)
}

// finish takes what the model is to be told.
func (u *toolUse) finish(m *Machine, reply any) {
	u.result = reply
	u.box.pending--
	if u.box.pending == 0 {
		u.box.endTurn(m)
	}
}

// exits reports whether the call, which has finished, asks to end the node.
func (u *toolUse) exits() bool { return u.started && u.tool != nil && u.tool.Action.Kind == plan.Exit }

// immediate is a tool's `result` or `exit`. It ends as soon as it starts.
type immediate struct {
	order
	result any
}

func (a *immediate) start(m *Machine)         { a.end(m, outcome{result: a.result, attempts: 1, at: m.now}) }
func (a *immediate) cancel(*Machine)          { a.cancelled = true }
func (a *immediate) addEntries(*state.Record) {}

// toolScope adds `args`.
type toolScope struct {
	*scope
	args map[string]any
}

func (s *toolScope) Value(name string) any {
	if name == "args" {
		return s.args
	}
	return s.scope.Value(name)
}
