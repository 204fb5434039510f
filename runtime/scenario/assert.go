package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// finalScope has the names that an `assert` reads.
type finalScope struct {
	state  map[string]any
	values map[string]any
}

func (s *finalScope) State(key string) any  { return s.state[key] }
func (s *finalScope) Value(name string) any { return s.values[name] }

func (r *run) finalScope(condition *expression.Expr) *finalScope {
	if r.state == nil {
		if r.state = map[string]any{}; r.machine != nil {
			r.state = r.machine.State()
		}
	}
	calls, approvals, env := map[string]any{}, map[string]any{}, map[string]any{}
	usage, _ := jsonvalue.From(r.outcome.Usage) // it holds only numbers
	if len(r.outcome.Usage) == 0 {
		usage = map[string]any{}
	}
	run := map[string]any{"id": runID, "started_at": r.suite.startOf(r.test).Truncate(time.Millisecond).Format(time.RFC3339Nano)}
	for _, setting := range r.suite.plan.Main().Env {
		env[setting.Name] = r.env[setting.Name]
	}
	for _, read := range condition.Reads() {
		if read.Name == "calls" && read.Field != "" {
			calls[read.Field] = []any{} // what never ran has no calls, rather than nil
		}
		if read.Name == "approvals" && read.Field != "" {
			t, _ := r.suite.nodes.find(read.Field)
			approvals[read.Field] = append([]any{}, r.approvals[approvalKey(t)]...)
		}
		if read.Name == "run" && read.Field == "dir" {
			run["dir"] = runDir
		}
	}
	for key, requests := range r.calls {
		calls[key] = requests
	}
	return &finalScope{r.state, map[string]any{
		"state": r.state, "inputs": r.inputs, "outputs": r.outcome.Outputs, "error": errorValue(r.outcome.Error), "calls": calls,
		"env": env, "run": run, "approvals": approvals, "usage": usage,
	}}
}

func assert(condition *expression.Expr, r *run) *Problem {
	scope := r.finalScope(condition)
	holds, err := condition.Test(scope)
	switch {
	case err != nil:
		return &Problem{Message: "the assertion cannot be evaluated: " + err.Error(), Expected: condition.String(), Actual: evidence(condition, scope)}
	case !holds:
		return &Problem{Message: "the assertion is false", Expected: condition.String(), Actual: evidence(condition, scope)}
	}
	return nil
}

// evidence has a line for the left side of a comparison, and one for each name
// that the condition reads.
func evidence(condition *expression.Expr, scope expression.Scope) string {
	text := condition.String()
	parts := []string{leftSide(text)}
	for _, read := range condition.Reads() {
		if part := text[read.Start:read.End]; !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	var lines []string
	for _, part := range parts {
		if parsed, err := expression.Parse(part); err == nil && len(parsed.Reads()) > 0 {
			if value, err := parsed.Eval(scope); err == nil {
				lines = append(lines, part+" is "+excerpt(value))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// leftSide is what stands before the first comparison outside all brackets and
// quotes, which is the first whose left side parses.
func leftSide(text string) string {
	const mostTries = 20
	operators := []string{"==", "!=", "<", "<=", ">", ">=", "contains", "startsWith", "endsWith", "matches"}
	offset, tries := 0, 0
	for word := range strings.SplitSeq(text, " ") {
		if slices.Contains(operators, word) && tries < mostTries {
			if _, err := expression.Parse(text[:offset]); err == nil {
				return strings.TrimSpace(text[:offset])
			}
			tries++
		}
		offset += len(word) + 1
	}
	return ""
}
