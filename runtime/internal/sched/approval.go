package sched

import (
	"fmt"
	"sync"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema"
)

var approvalRules = sync.OnceValue(func() answerRules {
	source := map[string]any{
		"type": []any{"boolean", "object"},
		"properties": map[string]any{
			"approved": map[string]any{"type": "boolean"},
			"note":     map[string]any{"type": "string", "description": "What the model is told with a refusal."},
		},
		"required": []any{"approved"}, "additionalProperties": false,
	}
	compiled, _ := schema.Compile(source) // it is constant, and valid
	return answerRules{source, compiled}
})

// approval owns the question whether one call of a tool may be made.
type approval struct{ use *toolUse }

// needsApproval errs on the side of asking.
func (t *tool) needsApproval(scope *toolScope) bool {
	if t.approve == nil {
		return false
	}
	holds, err := t.approve.Test(scope)
	return holds || err != nil
}

// newApproval makes the question. A later walk reuses its answer only if both
// the arguments and the request that they render to are the same.
func newApproval(u *toolUse, o order, request expression.Prepared) *question {
	o.owner, o.part, o.timeout = approval{u}, o.part+", approval", 0
	message := fmt.Sprintf("Approve this call of `%s`?", u.asked.Name)
	if o.job.index >= 0 {
		message = fmt.Sprintf("Approve this call of `%s`, for the item %s?", u.asked.Name, excerpt(o.job.item))
	}
	asked := expression.Prepared{Value: map[string]any{"message": message, "data": u.args}}
	return &question{order: o, request: asked.With("request", request), rules: approvalRules()}
}

// Approves reports whether the answer to an approval lets the call be made.
func Approves(answer any) bool {
	fields, _ := answer.(map[string]any)
	return answer == true || fields["approved"] == true
}

func (approval) judge(*outcome) {}

func (a approval) operationEnded(m *Machine, o outcome) {
	if Approves(o.result) {
		a.use.queue(m)
		return
	}
	reply := map[string]any{"refused": true, "message": "A person has refused this call, so it was not made."}
	fields, _ := o.result.(map[string]any)
	if note, _ := fields["note"].(string); note != "" {
		reply["note"] = note
	}
	a.use.finish(m, reply)
}
