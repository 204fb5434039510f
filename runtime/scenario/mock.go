package scenario

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
)

// mock answers for one node or tool. Its entries are grouped by their `when`,
// with those that have none last.
type mock struct {
	target target
	groups []*sequence
}

// sequence has one entry for each attempt. The last repeats.
type sequence struct {
	when    *expression.Expr // nil always holds
	entries []*entry
}

type entry struct {
	line int
	// The templates are nil when they are not given.
	result, meta, toolCalls *expression.Template
	fault                   *event.Fault
	takes                   *time.Duration // nil if it is not given
}

var entryKeys = []string{"when", "result", "error", "meta", "tool_calls", "takes"}

func failureCodes() []string {
	return texts(event.Timeout, event.Connection, event.HTTPStatus, event.ExitStatus, event.BadResult, event.BadWrite, event.Expression,
		event.Model, event.UnsupportedMedia, event.CircuitOpen, event.Subgraph, event.ActionFailed, event.Budget)
}

func texts[T ~string](values ...T) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = string(value)
	}
	return list
}

func (r *reader) mockable(t target, span dsl.Span) bool {
	if t.reachesOut() || t.kind() == plan.Interrupt || t.kind() == plan.Subgraph {
		return true
	}
	if t.tool != nil {
		r.report(codeSchema, span, "leave the mock out; the model's `tool_calls` call it", "`%s` is a tool with `%s`, so it takes no mock", t.path, t.kind())
		return false
	}
	r.report(codeSchema, span, "only `http`, `exec`, `llm`, `mcp`, `call`, `interrupt` and `graph` nodes take one", "`%s` touches nothing outside, so it takes no mock", t.path)
	return false
}

func (r *reader) mockNames(t target) vocabulary {
	names := graphNames(r.suite.plan.Graphs[t.graph])
	names["request"], names["attempt"] = nil, nil
	if t.node.Foreach != "" {
		names["item"], names["index"] = nil, nil
	}
	if t.kind() == plan.LLM {
		names["model"] = nil
	}
	if t.approval {
		names["args"] = nil
	}
	return names
}

func (r *reader) mock(t target, f dsl.Field) *mock {
	m, names := &mock{target: t}, r.mockNames(t)
	list := items(f)
	if len(list) == 0 {
		r.report(codeSchema, f.Value.Span, "for an empty list as the result, write `{result: []}`", "the mock of `%s` has no entry", t.path)
	}
	byCondition := map[string]*sequence{}
	for _, item := range list {
		e, when := r.entry(t, item, names)
		condition := ""
		if when != nil {
			condition = when.Canonical()
		}
		if byCondition[condition] == nil {
			if byCondition[condition] = (&sequence{when: when}); when != nil {
				m.groups = append(m.groups, byCondition[condition])
			}
		}
		byCondition[condition].entries = append(byCondition[condition].entries, e)
	}
	if always := byCondition[""]; always != nil {
		m.groups = append(m.groups, always)
	}
	return m
}

func (r *reader) entry(t target, f dsl.Field, names vocabulary) (e *entry, when *expression.Expr) {
	e = &entry{line: r.line(f.Value.Span)}
	switch {
	case t.kind() == plan.Interrupt && isBareAnswer(f.Value):
		e.result = r.template(f.Value, names)
		return e, nil
	case t.tool != nil && t.tool.Approve != "" && !t.approval && isVerdict(f.Value):
		r.report(codeSchema, f.Value.Span, "move it to `approvals`, beside `mocks`", "this answers an approval, and the mock of `%s` gives the tool's result", t.path)
		return e, nil
	case f.Value.Kind != dsl.MappingValue:
		r.wrong(f, "a mapping", "write `{result: ...}` or `{error: {code: timeout}}`")
		return e, nil
	}
	fields := r.keys(f, "a mock", "", entryKeys...)
	if given := fields["when"]; given.Value != nil {
		when = r.condition(given, names)
	}
	if given := fields["result"]; given.Value != nil {
		e.result = r.template(given.Value, names)
	}
	if given := fields["meta"]; r.entries(given, "meta: {status: 201}") != nil {
		e.meta = r.template(given.Value, names)
	}
	if given := fields["tool_calls"]; given.Value != nil {
		e.toolCalls = r.toolCalls(t, given, names)
	}
	if given := fields["error"]; given.Value != nil {
		e.fault = r.fault(t, given)
	}
	if given := fields["takes"]; given.Value != nil {
		e.takes = r.takes(t, given, e.fault)
	}
	if t.kind() == plan.Subgraph {
		r.checkGraphEntry(t, fields)
	}
	answers := fields["result"].Value != nil || fields["tool_calls"].Value != nil
	switch {
	case e.fault != nil && (answers || e.meta != nil):
		r.report(codeSchema, fields["error"].Key.Span, "to fail first and succeed later, write a list of two entries", "a mock with an `error` gives nothing else")
	case e.fault == nil && !answers && fields[""].Value == nil:
		r.report(codeSchema, f.Value.Span, "for an empty answer, write `result: null`", "this mock has neither `result` nor `error`")
	case answers && t.isServer():
		r.report(codeSchema, f.Value.Span, "mock each of its tools by its own name; the server itself takes only an `error`", "`%s` is an MCP server", t.path)
	}
	return e, when
}

// isBareAnswer tells `approve: true` from `approve: {result: true}`.
func isBareAnswer(v *dsl.Value) bool {
	return v.JSON() != nil && !slices.ContainsFunc(v.Fields, func(f dsl.Field) bool {
		_, near := diag.Suggest(f.Key.Text, []string{"result", "error"})
		return near || slices.Contains(entryKeys, f.Key.Text)
	})
}

func (r *reader) toolCalls(t target, f dsl.Field, names vocabulary) *expression.Template {
	const example = "tool_calls: [{name: search, args: {query: ...}}]"
	switch {
	case t.kind() != plan.LLM:
		r.report(codeSchema, f.Key.Span, "give a `result` or an `error`", "`%s` is no `llm` node, so it calls no tools", t.path)
	case f.Value.Kind != dsl.ListValue:
		r.wrong(f, "a list", "write `"+example+"`")
	default:
		for _, call := range items(f) {
			fields := r.keys(call, "a tool call", example, "name", "args")
			if r.text(fields["name"]); fields["name"].Value == nil && fields[""].Value == nil && len(call.Value.Items) == 0 && call.Value.Scalar == nil {
				r.report(codeSchema, call.Value.Span, "write `"+example+"`", "this tool call has no `name`")
			}
		}
	}
	return r.template(f.Value, names)
}

func (r *reader) fault(t target, f dsl.Field) *event.Fault {
	const example = "error: {code: http, status: 503}"
	fields := map[string]dsl.Field{"code": f}
	if f.Value.Kind == dsl.MappingValue {
		fields = r.keys(f, "a mock's `error`", example, "code", "status", "message")
	}
	if code := fields["code"].Value; code != nil {
		if status, ok := code.Scalar.(int); ok {
			r.report(codeSchema, code.Span, fmt.Sprintf("write `error: {code: http, status: %d}`, or `code: exit` for a program", status), "`%d` is a status, not a failure code", status)
			return &event.Fault{}
		}
	}
	fault := &event.Fault{Code: event.Code(r.oneOf(fields["code"], failureCodes()...)), Message: r.text(fields["message"])}
	status := fields["status"]
	if status.Value != nil {
		if fault.Status, _ = status.Value.Scalar.(int); fault.Status <= 0 {
			r.wrong(status, "a whole number above 0", "write `"+example+"`")
			return fault
		}
	}
	switch {
	case fields[""].Value != nil:
	case fields["code"].Value == nil:
		r.report(codeSchema, f.Key.Span, "write `"+example+"`", "this `error` has no `code`")
	case t.approval:
		r.report(codeSchema, f.Value.Span, "answer `true` or `false`", "an approval has no timeout, and cannot fail")
	case t.kind() == plan.Interrupt && fault.Code != event.Timeout:
		r.report(codeSchema, f.Value.Span, "write `error: timeout`", "a question fails only when nobody answers it in time")
	case t.kind() == plan.Interrupt && t.node.Timeout == 0:
		r.report(codeSchema, f.Value.Span, "give the node a `timeout`, or the mock a `result`", "`%s` has no timeout, so it waits for ever", t.path)
	case t.kind() == plan.Subgraph && isInnerFailure(fault.Code):
		r.report(codeSchema, f.Value.Span, "write `error: subgraph`, or mock the node inside it that fails", "`%s` runs a subgraph, so it cannot fail with `%s`", t.path, fault.Code)
	case t.kind() == plan.Subgraph && fault.Code == event.Timeout && t.timeout() == 0:
		r.report(codeSchema, f.Value.Span, "give "+t.noun()+" a `timeout`, or write `error: subgraph`", "`%s` has no timeout, so it cannot time out", t.path)
	case fault.Code == event.HTTPStatus && fault.Status < http.StatusBadRequest && fault.Status != http.StatusMovedPermanently && fault.Status != http.StatusFound:
		r.report(codeSchema, f.Value.Span, "write `"+example+"`", "an `http` error needs a `status` of 400 or more, which decides whether it is retried")
	case fault.Code == event.ExitStatus:
		fault.Status = cmp.Or(fault.Status, 1)
	}
	fault.Message = cmp.Or(fault.Message, mockedMessage(fault))
	return fault
}

func mockedMessage(fault *event.Fault) string {
	return "mocked " + describeFault(fault.Code, fault.Status)
}

// describeFault gives "timeout" or "http 503".
func describeFault(code event.Code, status int) string {
	return strings.TrimSuffix(fmt.Sprint(string(code), " ", status), " 0")
}
