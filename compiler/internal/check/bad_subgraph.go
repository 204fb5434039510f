package check

import (
	"cmp"
	"errors"
	"iter"
	"strings"

	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema"
)

var badSubgraph = Check{
	Code:     "bad-subgraph",
	Severity: diag.Error,
	Summary:  "A subgraph's file is missing, includes itself, or has a `thread`.",
	Reason: "Subgraphs are compiled into the plan, so each must be there when the graph is compiled, at a path " +
		"relative to the file that names it. To repeat work, use a loop or `foreach`. A thread joins whole runs, so only the main graph can have one.",
	Bad: `name: order
start: invoice
nodes:
  invoice:
    graph: {file: invoce.graph.yaml}
    next: end
`,
	Good: `name: order
start: invoice
nodes:
  invoice:
    graph: {file: invoice.graph.yaml}
    next: end
`,
	run: checkSubgraphs,
}

// ErrTooDeep is in the error of an [Include] past the limit on nesting.
var ErrTooDeep = errors.New("subgraphs are nested too deeply")

// Include compiles the file that a `graph` action names. Its error is a whole
// message, and its interface is nil for a file that could not be parsed.
type Include func(action *dsl.Action, file dsl.Name) (*Interface, error)

// A subgraph is what has come of the file that a `graph` action names.
type subgraph struct {
	child *Interface
	err   error
}

// loadSubgraph gives nil for any other action. That of a tool must lie inside the root,
// as all else does that a shared file can name.
func (p *pass) loadSubgraph(action *dsl.Action, ofTool bool) *Interface {
	if kindOfAction(action) != plan.Subgraph {
		return nil
	}
	value := action.Args.Field("file")
	text, ok := constantText(value)
	if !ok {
		return nil
	}
	var loaded subgraph
	file := dsl.Name{Text: text, Span: value.Span}
	if ofTool {
		loaded.err = p.outside.InRoot(file)
	}
	if loaded.err == nil {
		loaded.child, loaded.err = p.outside.Include(action, file)
	}
	p.subgraphs[action] = loaded
	return loaded.child
}

// children yields the graph that a node runs, as "NODE", or those that its tools run, as "NODE/TOOL".
func (p *pass) children(n *node) iter.Seq2[string, *Interface] {
	return func(yield func(string, *Interface) bool) {
		if n.child != nil && !yield(n.name(), n.child) {
			return
		}
		for _, tool := range n.tools {
			if child := p.subgraphs[tool.Action].child; child != nil && !yield(n.name()+"/"+tool.Name.Text, child) {
				return
			}
		}
	}
}

// Interface is what a graph shows to one that includes it.
type Interface struct {
	tree     *dsl.Graph
	inputs   names
	outputs  *expression.Type
	values   values.Child
	question string // see firstQuestion
	unpriced []unpricedModel
}

// face returns nil where a mistake may hide an input or an output.
func (p *pass) face() *Interface {
	if p.tree.Broken {
		return nil
	}
	outputs := fields{}
	if p.tree.Outputs == nil {
		for id, key := range p.tree.State {
			outputs[key.Name.Text] = p.keyTypes[id]
		}
	} else {
		for _, field := range p.tree.Outputs.Fields {
			outputs[field.Key.Text] = p.typeOf(field.Value, nil)
		}
	}
	return &Interface{
		tree: p.tree, inputs: p.inputs, outputs: expression.ObjectOf(outputs), question: p.firstQuestion(), unpriced: p.unpricedModels(),
		values: values.Child{Inputs: p.tree.Inputs, Outputs: p.valueAnalysis(true)().Outputs, Gaps: p.gaps()},
	}
}

// gaps lists the first nodes that can dead-letter, with those of subgraphs.
func (p *pass) gaps() (gaps []values.Gap) {
	for _, n := range p.declared() {
		if n.canDeadLetter() {
			gaps = append(gaps, values.Gap{Node: n.Node, InChain: n.catches})
		}
		for path, child := range p.children(n) {
			for _, gap := range child.values.Gaps {
				gaps = append(gaps, gap.Under(n.Node, path))
			}
		}
		if len(gaps) >= values.MaxGaps {
			return gaps[:values.MaxGaps]
		}
	}
	return gaps
}

func checkSubgraphs(p *pass) {
	for a := range p.actionsInUse() {
		loaded := p.subgraphs[a.action]
		if loaded.err != nil && !errors.Is(loaded.err, ErrTooDeep) {
			message, help, _ := strings.Cut(loaded.err.Error(), "; ")
			p.report(a.args.Field("file").Span, "%s", message).help("%s", cmp.Or(help, "`file` names another graph, relative to this file's folder"))
		}
		if child := loaded.child; child != nil && child.tree.Thread != nil {
			f := p.report(a.args.Field("file").Span, "`%s` has a `thread`, so it cannot be a subgraph", child.tree.Name.Text).
				help("move `thread` to the main graph, and pass its keys through the subgraph's inputs and outputs")
			f.Related = append(f.Related, diag.Related{Location: child.tree.Source.Locate(child.tree.Thread.Key.Span), Message: "its thread is here"})
		}
	}
}

// checkSubgraphTypes holds a `graph` action against the graph that it runs.
func (p *pass) checkSubgraphTypes(a actionUse) {
	child, n := p.subgraphs[a.action].child, a.node
	if child == nil {
		return
	}
	there := func(f *finding, name dsl.Name) *finding {
		f.Related = append(f.Related, diag.Related{Location: child.tree.Source.Locate(name.Span), Message: "the subgraph declares `" + name.Text + "`"})
		return f
	}
	if n != nil && n.Returns != nil {
		if reason, ok := child.outputs.AssignableTo(n.result); !ok {
			p.report(n.Returns.Span, "the outputs of `%s` do not fit `returns`: %s", child.tree.Name.Text, reason).
				help("change `returns`, or leave it out: the subgraph's outputs have their types already")
		}
	}
	given := a.args.Field("inputs")
	if given == nil {
		given = &dsl.Value{Kind: dsl.MappingValue}
	}
	if given.Kind != dsl.MappingValue {
		return
	}
	passed := map[string]bool{}
	for _, field := range given.Fields {
		name := field.Key.Text
		id, ok := child.inputs.ids[name]
		if !ok {
			meant, _ := child.inputs.speller.Suggest(name)
			passed[meant] = true
			p.report(field.Key.Span, "the subgraph `%s` has no input named `%s`", child.tree.Name.Text, name).
				help("declare it under the subgraph's `inputs`, or remove it").suggest(field.Key.Span, name, meant).Code = "unknown-name"
			continue
		}
		passed[name] = true
		in := child.tree.Inputs[id]
		compiled, _ := schema.Compile(in.Schema.JSON) // the parser has reported a bad one
		if reason, ok := fit(field.Value, p.typeIn(a.owner, field.Value), p.declaredType(in.Schema.JSON), compiled); !ok {
			there(p.report(field.Value.Span, "this does not fit the subgraph's input `%s`: %s", name, reason), in.Name).
				help("change the value, or the input's schema")
		}
	}
	for _, in := range child.tree.Inputs {
		if in.Default == nil && !passed[in.Name.Text] && !a.isBroken() {
			there(p.report(a.action.Kind.Span, "the subgraph `%s` needs the input `%s`", child.tree.Name.Text, in.Name.Text), in.Name).
				help("pass it under `inputs`, or give it a `default` in the subgraph")
		}
	}
}
