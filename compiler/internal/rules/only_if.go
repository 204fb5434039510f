package rules

// A graph and its subgraph may each have a `state.ok`, and the two need not mean the same.
// A rule cannot say which it means, so `only_if` is demanded of both: of each graph around
// a node that the rule holds for and that declares all that the condition reads. Such a graph
// is an owner of the condition. An owner may get help from the inputs that its parent gives it.
//
// The condition cannot be asked of a graph that declares only some of its names. Those must
// then be inputs that are handed on unchanged, from an owner or to one, and so are the owner's too.

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// ownership tells which graphs an `only_if` is about. Its lists are by the index of a graph.
type ownership struct {
	graphs   []*Graph
	rule     *Rule
	guarded  Selection
	names    []expression.Read // the inputs and state keys that it reads
	governed []bool
	// below has a guarded actor in each governed graph or in its subgraphs, or nil.
	below  []*Actor
	owners []*Graph
}

func (c *Compilation) ownershipOf(rule *Rule, guarded Selection) *ownership {
	o := &ownership{graphs: c.Graphs, rule: rule, guarded: guarded, governed: c.withSubgraphs(rule.Graphs), below: make([]*Actor, len(c.Graphs))}
	for _, read := range rule.OnlyIf.Parsed.Reads() {
		if read.Field != "" && (read.Name == "inputs" || read.Field != failuresKey && read.Field != deadLettersKey) {
			o.names = append(o.names, read)
		}
	}
	for _, a := range slices.Backward(guarded.Actors) {
		o.below[a.Graph.Index] = a
	}
	for _, g := range slices.Backward(c.Graphs) {
		for _, caller := range g.Callers {
			if i := caller.Graph.Index; o.governed[i] && o.below[i] == nil {
				o.below[i] = o.below[g.Index]
			}
		}
	}
	o.owners = slices.DeleteFunc(slices.Clone(c.Graphs), func(g *Graph) bool { return !o.owns(g) })
	return o
}

func (o *ownership) owns(g *Graph) bool { return o.below[g.Index] != nil && o.lacking(g) == "" }

// lacking gives the first name that a graph does not declare, in backticks, or "".
func (o *ownership) lacking(g *Graph) string {
	for _, name := range o.names {
		if !declares(g.Plan, name) {
			return quote(name.Name + "." + name.Field)
		}
	}
	return ""
}

func declares(g *plan.Graph, name expression.Read) bool {
	if name.Name == "inputs" {
		return slices.ContainsFunc(g.Inputs, func(in plan.Input) bool { return in.Name == name.Field })
	}
	return slices.ContainsFunc(g.State, func(key plan.Key) bool { return key.Name == name.Field })
}

// unclear finds the guarded actors for which the owners do not settle what the condition means.
func (o *ownership) unclear() []Finding {
	findings := o.withoutOwner()
	for _, name := range o.names {
		findings = append(findings, o.strangers(name)...)
	}
	return oneForEachActor(findings)
}

// withoutOwner finds the actors that can be reached through no owner.
func (o *ownership) withoutOwner() (findings []Finding) {
	unowned := make([]bool, len(o.graphs))
	for i, g := range o.graphs {
		isOpen := func(caller *Actor) bool {
			return unowned[caller.Graph.Index] || !o.governed[caller.Graph.Index] && slices.Contains(o.rule.Graphs, i)
		}
		unowned[i] = o.below[i] != nil && !o.owns(g) && (len(g.Callers) == 0 || slices.ContainsFunc(g.Callers, isOpen))
	}
	for _, a := range o.guarded.Actors {
		if unowned[a.Graph.Index] {
			findings = append(findings, Finding{
				Actor: a, Why: fmt.Sprintf("%s is in no graph that declares %s with all else that the condition reads", quote(a.Name.Text), o.lacking(a.Graph)),
				Help: "`only_if` reads the `inputs` and `state` of a graph around the node that the rule holds for; declare the name, or narrow `for`",
			})
		}
	}
	return findings
}

// strangers finds the graphs that declare a name with a value which may not be an owner's.
func (o *ownership) strangers(name expression.Read) (findings []Finding) {
	fromOwner, toOwner := make([]bool, len(o.graphs)), make([]bool, len(o.graphs))
	for i, g := range o.graphs {
		differs := func(caller *Actor) bool { return !fromOwner[caller.Graph.Index] || !handsOn(caller.Action, name) }
		fromOwner[i] = o.owns(g) || len(g.Callers) > 0 && !slices.ContainsFunc(g.Callers, differs)
	}
	for i, g := range slices.Backward(o.graphs) {
		differs := func(a *Actor) bool {
			return o.guarded.Has(a) || a.Child != nil && o.below[a.Child.Index] != nil && (!toOwner[a.Child.Index] || !handsOn(a.Action, name))
		}
		toOwner[i] = o.owns(g) || !slices.ContainsFunc(g.Nodes, differs) && !slices.ContainsFunc(g.Tools, differs)
		if a := o.below[i]; a != nil && declares(g.Plan, name) && !fromOwner[i] && !toOwner[i] {
			findings = append(findings, Finding{
				Actor: a,
				Why: fmt.Sprintf("it is not clear whose %s is meant for %s: the graph %s has its own, but has no %s",
					quote(name.Name+"."+name.Field), quote(a.Name.Text), quote(g.Plan.Name), o.lacking(g)),
				Help: "rename it in one of the graphs, or make a rule of each side of an `and`; an input may also be handed on unchanged",
			})
		}
	}
	return findings
}

// handsOn reports whether an action gives its subgraph an input as in `amount: ${{ inputs.amount }}`.
func handsOn(action *dsl.Action, name expression.Read) bool {
	given := action.Args.Field("inputs").Field(name.Field)
	if name.Name != "inputs" || given == nil || !given.Whole {
		return false
	}
	term := given.Exprs[0].Parsed.Term()
	return term.Form() == "member" && term.Arg(0).Form() == "name" && term.Arg(0).Name() == "inputs" && term.Arg(1).Value() == name.Field
}
