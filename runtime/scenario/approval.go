package scenario

// The answers under `approvals` are kept among the mocks, as those of a question.
// They have keys of their own, since their tool may have a mock too.

import (
	"path"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
)

const approvalSuffix = " (approval)"

// approvalKey names a tool as its model knows it, since that is what its question does.
func approvalKey(t target) string {
	node, tool := path.Split(t.path)
	return node + chat.ToolName(tool) + approvalSuffix
}

// keyOf is that of the mock which answers a question.
func keyOf(q event.Interrupt) string {
	if q.Approval {
		return q.Node + approvalSuffix
	}
	return q.Node
}

func (r *reader) approvals(section dsl.Field, mocks map[string]*mock) {
	for _, f := range r.entries(section, "approvals: {node/tool: true}") {
		if t, ok := r.approvalOf(f.Key.Text, f.Key.Span); ok {
			mocks[approvalKey(t)] = r.mock(t, f)
		}
	}
}

// approvalOf resolves the name of a tool that has `approve`.
func (r *reader) approvalOf(name string, span dsl.Span) (target, bool) {
	t, ok := r.target(name, span)
	switch {
	case !ok:
	case t.tool == nil:
		r.report(codeSchema, span, "name a tool as `node/tool`; an `interrupt` is answered under `mocks`", "`%s` is a node, and only a tool has approvals", name)
	case t.tool.Approve == "":
		r.report(codeSchema, span, "give the tool `approve`, or leave this out", "`%s` never asks for approval", name)
	case t.isServer():
		r.report(codeSchema, span, "name each of its tools, as `"+strings.TrimSuffix(name, t.tool.Name)+"TOOL`", "`%s` is an MCP server", name)
	default:
		t.approval = true
		return t, true
	}
	return t, false
}

// isVerdict reports a value that is written as the answer to an approval.
func isVerdict(v *dsl.Value) bool {
	_, isBoolean := v.Scalar.(bool)
	return isBoolean || v.Field("approved") != nil
}
