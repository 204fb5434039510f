package scenario

// A subgraph that is mocked as a whole does not run. The scheduler hands out attempts
// for it, so `retry`, `foreach`, `returns` and `expect` work as they do on other mocks.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// child is the graph that a `graph` node or tool runs.
func (s *Suite) child(t target) *plan.Graph { return s.plan.Graphs[t.action().Graph] }

// anyInside reports whether one of the paths names something inside a node.
func anyInside(paths []string, node string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, node+"/") })
}

// mockedGraphs lists the `graph` nodes and tools that a test mocks as a whole, sorted. A
// test that mocks something inside one sets the file's mock of the whole aside.
func (s *Suite) mockedGraphs(t *test) (paths []string) {
	own := sortedKeys(t.mocks)
	for _, mocks := range []map[string]*mock{t.mocks, s.shared.mocks} {
		for path, m := range mocks {
			if m.target.kind() == plan.Subgraph && !anyInside(own, path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// childProgram has the subgraph of a node or tool as its main graph.
func (s *Suite) childProgram(t target) *sched.Program {
	if known, ok := s.children.Load(t.action().Graph); ok {
		return known.(*sched.Program)
	}
	graphs := slices.Concat([]*plan.Graph{s.child(t)}, s.plan.Graphs[1:]) // its own subgraphs keep their numbers
	program, _ := sched.Load(&plan.Plan{Graphs: graphs})                  // all that they hold has been loaded before
	s.children.Store(t.action().Graph, program)
	return program
}

// refusedInputs is the failure of a `graph` node whose child would not start, or nil.
func (s *Suite) refusedInputs(t target, a *sched.Attempt) *event.Fault {
	given := argument(a, "inputs")
	inputs, isObject := given.(map[string]any)
	if !isObject && given != nil {
		return &event.Fault{Code: event.Expression, Message: fmt.Sprintf("in `graph`: `inputs` is %s, not an object", jsonvalue.Describe(given)), Final: true}
	}
	if _, err := s.childProgram(t).CheckInputs(inputs); err != nil {
		return &event.Fault{Code: event.Subgraph, Message: err.Message, Err: err, Final: true}
	}
	return nil
}

func outputNames(g *plan.Graph) []string {
	if g.Outputs != nil {
		return sortedKeys(g.Outputs)
	}
	return declaredKeys(g)
}

// childOutputs completes a mock's result with the outputs that the child always has.
// A result that the child could not give leaves the run stuck.
func (r *run) childOutputs(t target, got *answer) map[string]any {
	child, outputs := r.suite.child(t), map[string]any{}
	given, isObject := got.result.(map[string]any)
	if !isObject && got.result != nil {
		r.stick(got.line, "the mock of `%s` must give a mapping of outputs, but gives %s", t.path, jsonvalue.Describe(got.result))
	}
	names := outputNames(child)
	for _, name := range sortedKeys(given) {
		if !slices.Contains(names, name) {
			r.stick(got.line, "the mock of `%s` gives `%s`, but `%s` has no such output; %s", t.path, name, child.Name, didYouMean(name, names))
		}
	}
	for name := range child.Outputs {
		outputs[name] = nil
	}
	for _, key := range child.State {
		if child.Outputs == nil && key.StartsSet {
			outputs[key.Name] = key.Start
		}
	}
	for _, key := range child.State {
		for _, name := range sortedKeys(given) {
			if isOutputOf(child, name, key.Name) && given[name] != nil {
				r.checkOutput(t, got, name, key)
			}
		}
	}
	maps.Copy(outputs, given)
	return outputs
}

// isOutputOf reports whether an output is a state key as it stands. Only such an output has a schema.
func isOutputOf(g *plan.Graph, output, key string) bool {
	if g.Outputs == nil {
		return output == key
	}
	text, _ := g.Outputs[output].(string)
	parts, err := expression.Split(text)
	return err == nil && len(parts) == 1 && parts[0].IsExpr && strings.TrimSpace(text[parts[0].Start:parts[0].End]) == "state."+key
}

func (r *run) checkOutput(t target, got *answer, name string, key plan.Key) {
	declared, err := schema.Compile(key.Schema)
	if err == nil {
		err = declared.Validate(got.result.(map[string]any)[name])
	}
	if err != nil {
		r.stick(got.line, "the mock of `%s` gives a `%s` that the subgraph could not: %v", t.path, name, err)
	}
}

// checkGraphEntry reports what an entry has that a `graph` node could not give.
func (r *reader) checkGraphEntry(t target, fields map[string]dsl.Field) {
	if meta := fields["meta"]; meta.Value != nil {
		r.report(codeSchema, meta.Key.Span, "give the child's outputs under `result`", "`%s` runs a subgraph, which adds nothing to `meta`", t.path)
	}
	result := fields["result"]
	if result.Value == nil {
		return
	}
	text, _ := result.Value.Scalar.(string)
	if parts, err := expression.Split(text); err != nil || len(parts) == 1 && parts[0].IsExpr {
		return // only a run can tell
	}
	child := r.suite.child(t)
	names := outputNames(child)
	for _, output := range r.entries(result, "result: {output: value}") {
		if name := output.Key.Text; !slices.Contains(names, name) {
			r.report(codeUnknownName, output.Key.Span, didYouMean(name, names), "`%s` has no output `%s`", child.Name, name)
		}
	}
}

// isInnerFailure reports whether a code is one that only the nodes inside a subgraph fail with.
func isInnerFailure(code event.Code) bool {
	own := []event.Code{event.Subgraph, event.Timeout, event.BadResult, event.BadWrite, event.Expression}
	return slices.Contains(failureCodes(), string(code)) && !slices.Contains(own, code)
}

// checkOverlaps reports each mock that lies inside a subgraph which the same section mocks as a whole.
func (r *reader) checkOverlaps(section []dsl.Field, mocks map[string]*mock) {
	for _, f := range section {
		path := f.Key.Text
		for end, c := range path {
			if c != '/' || mocks[path] == nil {
				continue
			}
			if outer := mocks[path[:end]]; outer != nil && outer.target.kind() == plan.Subgraph {
				r.report(codeSchema, f.Key.Span, "mock either the subgraph or the nodes inside it", "`%s` never runs, since `%s` is mocked as a whole", path, path[:end])
				break
			}
		}
	}
}
