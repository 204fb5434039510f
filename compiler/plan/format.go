package plan

import (
	"fmt"
	"slices"
)

// Format is the newest format of a plan's JSON. This release reads every format
// up to it, and writes the lowest that suffices, so that a graph that uses
// nothing new also runs on earlier releases.
const Format = 1

const firstFormat = 1

// features is the one place that says which format each addition needs. An action
// or an argument that is neither here nor in firstVocabulary is refused. Each is one line:
//
//	newField(2, "Node.Enough", func(g *Graph) bool { return g.hasNode(func(n *Node) bool { return n.Enough != 0 }) }),
//	newAction(2, vocabulary{kind: SQL, places: onNode | onTool, required: "query", optional: []string{"params"}}),
//	newAction(2, vocabulary{kind: Subgraph, places: onTool}),
//	newArgument(2, Exec, "ok"),
//	newArgument(2, provider, "headers"),
//	newFunction(2, "sha256"),
var features []feature

// feature is something in a plan that the first release does not know.
type feature struct {
	name   string
	format int // the first that has it
	usedBy func(*Graph) bool
	adds   vocabulary
}

// newField takes the field's Go name. The field also needs `omitempty`, so that
// a plan without it keeps its bytes.
func newField(format int, name string, usedBy func(*Graph) bool) feature {
	return feature{name: name, format: format, usedBy: usedBy}
}

// newAction declares an action with its arguments, or a new place for an action.
func newAction(format int, adds vocabulary) feature {
	usedBy := func(g *Graph) bool {
		return g.hasAction(func(a Action, at place) bool { return a.Kind == adds.kind && adds.places&at != 0 })
	}
	return feature{fmt.Sprintf("action %q", adds.kind), format, usedBy, adds}
}

func newArgument(format int, kind ActionKind, name string) feature {
	usedBy := func(g *Graph) bool {
		return g.hasAction(func(a Action, _ place) bool {
			_, given := a.Args[name]
			return a.Kind == kind && given
		})
	}
	return feature{fmt.Sprintf("argument %q of %q", name, kind), format, usedBy, vocabulary{kind: kind, optional: []string{name}}}
}

func newFunction(format int, name string) feature {
	usedBy := func(g *Graph) bool {
		return g.hasExpression(func(source string) bool { return calls(source, name) })
	}
	return feature{name: fmt.Sprintf("function %q", name), format: format, usedBy: usedBy}
}

// LowestFormat returns the lowest format that can hold the plan.
func (p *Plan) LowestFormat() int { return p.newestFeature().format }

// newestFeature returns the feature that decides the plan's format.
func (p *Plan) newestFeature() feature {
	newest := feature{format: firstFormat}
	for _, f := range features {
		if f.format > newest.format && slices.ContainsFunc(p.Graphs, f.usedBy) {
			newest = f
		}
	}
	return newest
}
