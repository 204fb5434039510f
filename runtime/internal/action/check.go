package action

import (
	"fmt"
	"iter"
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
	problems := unsupported(p)
	for user, action := range All(p) {
		name, _ := action.Args["func"].(string)
		if action.Kind != plan.Call || x.funcs[name] != nil {
			continue
		}
		problem := fmt.Sprintf("`%s` calls the function `%s`, which is not registered", user, name)
		if meant, ok := diag.Suggest(name, slices.Sorted(maps.Keys(x.funcs))); ok {
			problem += fmt.Sprintf(" (did you mean `%s`?)", meant)
		} else if len(x.funcs) == 0 {
			problem += " (`call` needs a Go program that embeds graphc)"
		}
		problems = append(problems, problem)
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

// All yields each action of a plan with the name of its node or tool.
func All(p *plan.Plan) iter.Seq2[string, *plan.Action] {
	return func(yield func(string, *plan.Action) bool) {
		for _, g := range p.Graphs {
			for i := range g.Nodes {
				if n := &g.Nodes[i]; n.Action != nil && !yield(n.Name, n.Action) {
					return
				}
			}
			for i := range g.Tools {
				if !yield(g.Tools[i].Name, &g.Tools[i].Action) {
					return
				}
			}
		}
	}
}
