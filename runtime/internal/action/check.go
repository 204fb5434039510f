package action

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/event"
)

// Check refuses a plan with an action that this executor could not perform,
// before any node has run.
func (x *Executor) Check(p *plan.Plan) *event.Error {
	var problems []string
	check := func(user string, action *plan.Action) {
		switch action.Kind {
		case plan.Call:
			name, _ := action.Args["func"].(string)
			if x.funcs[name] != nil {
				return
			}
			problem := fmt.Sprintf("`%s` calls the function `%s`, which is not registered", user, name)
			if meant, ok := diag.Suggest(name, slices.Sorted(maps.Keys(x.funcs))); ok {
				problem += fmt.Sprintf(" (did you mean `%s`?)", meant)
			} else if len(x.funcs) == 0 {
				problem += " (`call` needs a Go program that embeds graphc)"
			}
			problems = append(problems, problem)
		case plan.Exec, plan.LLM, plan.MCP:
			problems = append(problems, fmt.Sprintf("`%s` uses `%s`, which this release cannot run", user, action.Kind))
		}
	}
	for _, g := range p.Graphs {
		for i := range g.Nodes {
			if n := &g.Nodes[i]; n.Action != nil {
				check(n.Name, n.Action)
			}
		}
		for i := range g.Tools {
			check(g.Tools[i].Name, &g.Tools[i].Action)
		}
	}
	const shown = 5
	if more := len(problems) - shown; more > 0 {
		problems = append(problems[:shown], fmt.Sprintf("and %d more", more))
	}
	if len(problems) > 0 {
		return &event.Error{Code: event.InvalidGraph, Message: strings.Join(problems, "; ")}
	}
	return nil
}
