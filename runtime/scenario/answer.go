package scenario

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// answer is a mock's entry, rendered for one attempt or question.
type answer struct {
	line      int
	result    any
	meta      map[string]any
	toolCalls []any
	fault     *event.Fault
	takes     *time.Duration // nil if it is not given
}

func (a *answer) metaField(name string) any {
	if a == nil {
		return nil
	}
	return a.meta[name]
}

// layeredScope puts names of its own over a node's.
type layeredScope struct {
	expression.Scope
	own map[string]any
}

func (s layeredScope) Value(name string) any {
	if value, ok := s.own[name]; ok {
		return value
	}
	return s.Scope.Value(name)
}

// consult asks the test's mock, and then the file's. It is nil if no entry
// applies, or if one is broken, which leaves the run stuck. The id is that of the attempt or question.
func (r *run) consult(key, id string, scope expression.Scope) *answer {
	if r.test.source != nil {
		return r.test.source.answer(key, id, r.now)
	}
	for _, m := range []*mock{r.test.mocks[key], r.suite.shared.mocks[key]} {
		if m == nil {
			continue
		}
		for _, group := range m.groups {
			e := r.nextEntry(group)
			holds, err := true, error(nil)
			if group.when != nil {
				holds, err = group.when.Test(scope)
			}
			var a *answer
			if holds && err == nil {
				r.take(group, e)
				a, err = e.render(scope)
			}
			if err != nil {
				r.stick(e.line, "the mock of `%s` cannot be evaluated: %v", key, err)
			}
			if a != nil || err != nil {
				return a
			}
		}
	}
	return nil
}

// takenEntry is an entry that an attempt has used. The zero value is none.
type takenEntry struct {
	group *sequence
	entry *entry
}

func (r *run) nextEntry(group *sequence) *entry {
	if again := r.again[group]; len(again) > 0 {
		return again[0]
	}
	return group.entries[min(r.used[group], len(group.entries)-1)]
}

func (r *run) take(group *sequence, next *entry) {
	r.lastTaken = takenEntry{group, next}
	if again := r.again[group]; len(again) > 0 {
		r.again[group] = again[1:]
	} else {
		r.used[group]++
	}
}

func (e *entry) render(scope expression.Scope) (*answer, error) {
	var values [3]any
	for i, template := range []*expression.Template{e.result, e.meta, e.toolCalls} {
		if template == nil {
			continue
		}
		var err error
		if values[i], err = template.Render(scope); err != nil {
			return nil, err
		}
	}
	a := &answer{line: e.line, result: values[0], fault: e.fault, takes: e.takes}
	a.meta, _ = values[1].(map[string]any)
	a.toolCalls, _ = values[2].([]any)
	return a, nil
}

func (r *run) hasMock(key string) bool {
	return r.test.mocks[key] != nil || r.suite.shared.mocks[key] != nil
}

func (r *run) lacksMock(key string, request any) {
	if !r.hasMock(key) {
		r.stick(r.test.line, "`%s` ran without a mock", key)
	} else {
		r.stick(r.test.line, "no `when` in the mock of `%s` holds for the request %s", key, excerpt(request))
	}
}

// attempt gives the event that ends an attempt, and how long that takes.
func (r *run) attempt(a *sched.Attempt) (ended event.Event, takes time.Duration) {
	a = withStandIns(a)
	key, request := a.Node, ownArguments(a)
	own := map[string]any{"attempt": a.Number}
	server, lists := strings.CutPrefix(a.Label, sched.ServerLabel)
	switch tool, isTool := strings.CutPrefix(a.Label, sched.ToolLabel); {
	case a.Kind == plan.LLM:
		own["model"], request = a.Label, modelRequest(a)
	case lists:
		key += "/" + server
	case isTool:
		if args, _ := request.(map[string]any); a.Kind == plan.MCP { // the model may know it by another name
			tool, _ = args[sched.ArgTool].(string)
		}
		key += "/" + tool
	}
	own["request"] = request
	if a.Kind != plan.Subgraph || a.Label == "" { // the calls of such a tool are noted as they start
		r.calls[key] = append(r.calls[key], request)
	}
	ended = event.Event{Type: event.AttemptSucceeded, AttemptID: a.ID}
	var rehearsal *action.Rehearsal
	var graphNode target
	switch a.Kind {
	case plan.HTTP:
		rehearsal, ended.Fault = action.Rehearse(a, runDir)
	case plan.Subgraph:
		graphNode, _ = r.suite.nodes.find(key)
		ended.Fault = r.suite.refusedInputs(graphNode, a)
	}
	if ended.Fault != nil {
		ended.Type = event.AttemptFailed
		return ended, 0
	}
	got := r.consult(key, strconv.Itoa(a.ID), layeredScope{r.machine.AttemptScope(a.ID), own})
	if fault := got.outlasts(a); fault != nil {
		ended.Type, ended.Fault = event.AttemptFailed, fault
		return ended, time.Duration(a.Timeout)
	}
	if fault := faultOfStatus(a, rehearsal, got); fault != nil && !accepts(a, fault) {
		fault.Message = mockedMessage(fault)
		got.fault = fault
	}
	switch {
	case got == nil && a.Kind == plan.MCP && lists:
		ended.Result = r.serverTools(a.Node, key)
	case got == nil:
		r.lacksMock(key, request)
	case got.fault == nil && a.Kind == plan.LLM:
		if ended.Result, ended.Meta = got.message(a.ID), got.meta; ended.Result == nil {
			ended.Type, ended.Fault = event.AttemptFailed, &event.Fault{Code: event.BadResult, Message: "the answer is empty"}
		}
	case got.fault == nil && a.Kind == plan.Subgraph:
		ended.Result = r.childOutputs(graphNode, got)
	case got.fault == nil:
		ended.Result, ended.Meta = usualResult(a, got.result), usualMeta(a, rehearsal)
		maps.Copy(ended.Meta, got.meta)
	case accepts(a, got.fault):
		ended.Result, ended.Meta = usualResult(a, nil), usualMeta(a, rehearsal)
		ended.Meta["status"] = got.fault.Status
	default:
		ended.Type, ended.Fault = event.AttemptFailed, new(*got.fault)
		if got.fault.Code == event.Timeout {
			takes = time.Duration(a.Timeout)
		}
	}
	if got != nil && got.takes != nil {
		takes = *got.takes
	}
	return ended, takes
}

// ownArguments is a request without what only an executor needs of its service or server.
func ownArguments(a *sched.Attempt) any {
	args, _ := a.Request.Value.(map[string]any)
	if a.Kind != plan.HTTP && a.Kind != plan.MCP || args[sched.ArgSettings] == nil {
		return a.Request.Value
	}
	args = maps.Clone(args)
	delete(args, sched.ArgSettings)
	delete(args, sched.ArgIsLink)
	return args
}
