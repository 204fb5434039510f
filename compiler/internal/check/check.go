// Package check finds the mistakes in a syntax tree.
package check

import (
	"errors"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// DefaultMaxSteps is the step limit of a graph with a loop that gives none.
const DefaultMaxSteps = 25

// ErrTooDeep is in the error of an [Include] past the limit on nesting.
var ErrTooDeep = errors.New("subgraphs are nested too deeply")

// Interface is what a graph shows to one that includes it.
type Interface struct{ tree *dsl.Graph }

// Include compiles the file that a `graph` node names.
type Include func(node *dsl.Node, file string) (*Interface, error)

// Run checks a tree. It is flawed if the parser found a mistake in it.
func Run(tree *dsl.Graph, flawed bool, include Include) (*Interface, []diag.Diagnostic) {
	var found []diag.Diagnostic
	for _, node := range tree.Nodes {
		if node.Action == nil || node.Action.Kind.Text != "graph" || flawed {
			continue
		}
		file := node.Action.Args.Field("file")
		name, _ := file.Scalar.(string)
		if _, err := include(node, name); err != nil {
			found = append(found, diag.Diagnostic{Location: tree.Source.Locate(file.Span), Severity: diag.Error, Code: "bad-subgraph", Message: err.Error()})
		}
	}
	return &Interface{tree}, found
}

// StartingValue returns what a state key holds before any write, if anything.
func StartingValue(key *dsl.StateKey) (value any, set bool) {
	switch {
	case key.Default != nil:
		return key.Default.JSON(), true
	case key.Reducer.Text == "append":
		return []any{}, true
	case key.Reducer.Text == "merge":
		return map[string]any{}, true
	case key.Reducer.Text == "sum":
		return 0, true
	}
	return nil, false
}
