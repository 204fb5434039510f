package values

import (
	"slices"

	"github.com/graphc/graphc/dsl"
)

// Exits returns the tools whose call ends a node.
func Exits(tools []*dsl.Tool) []*dsl.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool *dsl.Tool) bool { return tool.Action == nil || tool.Action.Kind.Text != "exit" })
}

// An exitCall is `meta.exit` and `meta.args`. Their cases hold in the same runs, so a
// test of the name says whose arguments they are.
type exitCall struct{ name, args value }

func (r *run) newExitCall(node int) (call exitCall) {
	_, tools := r.graph.Uses(node)
	exits := Exits(tools)
	choices := r.newChoice(len(exits) + 1)
	// Each call may lack the fields of the other tools.
	all := keywords{}
	for _, tool := range exits {
		if tool.Parameters != nil {
			properties, _ := tool.Parameters.JSON["properties"].(keywords)
			for name := range properties {
				all[name] = keywords{}
			}
		}
	}
	for i, tool := range exits {
		parameters := keywords{"type": "object", "properties": all, "required": []any{}}
		if tool.Parameters != nil {
			parameters = both(withDefaultsRequired(tool.Parameters.JSON), keywords{"type": "object", "properties": all})
		}
		call.name = r.add(call.name, choices[i], r.literal(tool.Name.Text))
		call.args = r.add(call.args, choices[i], r.typed(r.newSymbol(kindUnknown), shapeOf(parameters)))
	}
	answered, none := choices[len(exits)], r.nilBecause("the model may answer without calling an exit tool")
	return exitCall{r.add(call.name, answered, none), r.add(call.args, answered, none)}
}

func mayCutShort(n *dsl.Node) bool { return n.Action.Args.Field("last_turn").JSON() == "answer" }
