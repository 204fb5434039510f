package rules

import (
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// Prove reports each actor of which a rule cannot be proved. The rule stands in source.
func (c *Compilation) Prove(rule *dsl.Rule, source *dsl.Source) (found []diag.Diagnostic) {
	guarded := c.pick(rule.For)
	if len(guarded.Actors) == 0 {
		return nil
	}
	var findings []Finding
	if rule.After != nil {
		findings = append(findings, c.proveAfter(guarded, c.pick(rule.After))...)
	}
	if rule.OnlyIf != nil {
		findings = append(findings, c.proveOnlyIf(guarded, rule.OnlyIf)...)
	}
	if rule.Then != nil {
		findings = append(findings, c.proveThen(guarded, c.pick(rule.Then))...)
	}
	for _, f := range findings {
		d := diag.Diagnostic{
			Location: f.Actor.Graph.Tree.Source.Locate(f.Actor.Name.Span), Severity: diag.Error, Code: "rule",
			Message: "the rule \"" + rule.Name.Text + "\" is broken: " + f.Why, Help: f.Help,
		}
		for _, step := range f.Path {
			d.Related = append(d.Related, diag.Related{Location: step.Graph.Tree.Source.Locate(step.Span), Message: step.Words})
		}
		d.Related = append(d.Related, diag.Related{Location: source.Locate(rule.Name.Span), Message: "the rule is here"})
		found = append(found, d)
	}
	return found
}
