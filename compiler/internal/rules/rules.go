package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

// A Rule is a rule in force.
type Rule struct {
	*dsl.Rule
	Source *dsl.Source // the file that it stands in
	// Graphs has the indexes of those that it holds for. It holds for their subgraphs too.
	Graphs []int
}

// Prove reports each actor of which a rule cannot be proved.
func (c *Compilation) Prove(rules []*Rule) (found []diag.Diagnostic) {
	for i, findings := range c.Findings(rules) {
		for _, f := range findings {
			found = append(found, rules[i].diagnostic(f))
		}
	}
	return found
}

// Findings has, for each rule, the actors of which it cannot be proved.
func (c *Compilation) Findings(rules []*Rule) [][]Finding {
	found := make([][]Finding, len(rules))
	guarded, demands := make([]Selection, len(rules)), make([][]*demand, len(rules))
	for i, rule := range rules {
		if guarded[i] = c.Select(rule, rule.For); len(guarded[i].Actors) > 0 {
			demands[i] = c.demandsOf(rule, guarded[i])
		}
	}
	c.settle(slices.Concat(demands...))
	for i, rule := range rules {
		if len(guarded[i].Actors) > 0 {
			found[i] = c.prove(rule, guarded[i], demands[i])
		}
	}
	return found
}

// prove finishes one rule, whose demands are settled.
func (c *Compilation) prove(rule *Rule, guarded Selection, demands []*demand) (findings []Finding) {
	if rule.Require != nil {
		findings = append(findings, proveRequire(guarded, rule.Require)...)
	}
	for _, d := range demands {
		findings = append(findings, d.findings...)
	}
	if rule.OnlyIf != nil {
		if misfit := c.misfit(rule.OnlyIf, guarded); misfit != nil {
			findings = append(findings, *misfit)
		} else {
			findings = append(findings, c.ownershipOf(rule, guarded).unclear()...)
		}
	}
	if rule.NeverReads != nil {
		findings = append(findings, c.proveNeverReads(guarded, c.Select(rule, rule.NeverReads))...)
	}
	var test *nodeTest
	if rule.For.Condition != nil {
		test = newNodeTest(rule.For.Condition.Parsed)
	}
	for i, f := range findings {
		if test != nil && test.decide(f.Actor.fields()) == undecided {
			findings[i].Path = append(slices.Clip(f.Path), Step{
				Graph: f.Actor.Graph, Span: f.Actor.Name.Span,
				Words: "`for` selects it, since its condition cannot be decided: " + f.Actor.factsFor(rule.For.Condition),
			})
		}
	}
	return findings
}

func (r *Rule) diagnostic(f Finding) diag.Diagnostic {
	d := diag.Diagnostic{
		Location: f.Actor.Graph.Tree.Source.Locate(f.Actor.Name.Span), Severity: diag.Error, Code: "rule",
		Message: "the rule " + strconv.Quote(r.Name.Text) + " is broken: " + f.Why,
		Help:    cmp.Or(f.Help, "change the graph so that the rule holds, or change the rule"),
	}
	for _, step := range f.Path {
		d.Related = append(d.Related, diag.Related{Location: step.Graph.Tree.Source.Locate(step.Span), Message: step.Words})
	}
	about := "the rule is here"
	if r.Description != "" {
		about = "the rule says: " + strings.Join(strings.Fields(r.Description), " ")
	}
	d.Related = append(d.Related, diag.Related{Location: r.Source.Locate(r.Name.Span), Message: about})
	return d
}

// misfit finds a read of `only_if` that no graph declares, which would make any path look like the cause.
func (c *Compilation) misfit(condition *dsl.Expr, guarded Selection) *Finding {
	for _, read := range condition.Parsed.Reads() {
		declared := c.declared(read)
		if read.Field == "" || slices.Contains(declared, read.Field) {
			continue
		}
		a := guarded.Actors[0]
		f := &Finding{
			Actor: a, Why: quote(a.Name.Text) + " may act only if " + quote(condition.Text) + ", but its graph has no " + quote(read.Name+"."+read.Field),
			Help: "declare it under " + quote(read.Name) + " and test it before " + quote(a.Name.Text) + ", or change the rule",
		}
		if meant, ok := diag.Suggest(read.Field, declared); ok {
			f.Help = "did you mean " + quote(read.Name+"."+meant) + "?"
		}
		return f
	}
	return nil
}

// declared lists the inputs, or the state keys, of all the graphs.
func (c *Compilation) declared(read expression.Read) (names []string) {
	for _, g := range c.Graphs {
		if read.Name == "inputs" {
			for _, in := range g.Plan.Inputs {
				names = append(names, in.Name)
			}
			continue
		}
		names = append(names, failuresKey, deadLettersKey)
		for _, key := range g.Plan.State {
			names = append(names, key.Name)
		}
	}
	return names
}
