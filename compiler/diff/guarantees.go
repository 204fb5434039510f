package diff

import (
	"fmt"

	"github.com/graphc/graphc/compiler/plan"
)

func (c *comparison) findLostGuarantees() {
	for _, p := range c.pairs {
		c.loseOrder(p)
		c.loseQuestions(p)
		c.loseApprovals(p)
		c.loseFinally(p)
	}
}

// loseQuestions is for a node that keeps its name and its place, and so is still sure to come first.
func (c *comparison) loseQuestions(p *pair) {
	for _, n := range p.after.Nodes {
		if was := p.before.nodes[n.Name]; was != nil && isKind(was.Action, plan.Interrupt) && !p.after.asks(&n) {
			c.add(Change{Kind: Guarantee, Message: quote(p.path(n.Name)) + " no longer asks a question", Nodes: []string{p.path(n.Name)}})
		}
	}
}

func (c *comparison) loseApprovals(p *pair) {
	before := byName(p.before.Tools, toolName)
	for _, tool := range p.after.Tools {
		was := before[tool.Name]
		if was == nil || was.Approve == "" || same(code(tool.Approve), code("true")) || same(code(tool.Approve), code(was.Approve)) {
			continue
		}
		news := "now needs approval under another condition"
		switch {
		case tool.Approve == "":
			news = "can now be called without approval"
		case same(code(was.Approve), code("true")):
			news = "now needs approval only for some calls"
		}
		c.add(Change{Kind: Guarantee, Message: "the " + p.subject("tool", tool.Name) + " " + news, Nodes: p.paths(p.after.usersOf("tool", tool.Name))})
	}
}

func (c *comparison) loseFinally(p *pair) {
	var lost []string
	for _, n := range p.before.Nodes {
		if p.before.inFinally[n.Name] && !p.after.inFinally[n.Name] && n.Action != nil && n.Action.Kind != plan.Wait {
			lost = append(lost, p.path(n.Name))
		}
	}
	if lost == nil {
		return
	}
	message := fmt.Sprintf("`finally`%s no longer has %s", p.within(), listed(lost, "or"))
	if p.after.Finally == nil {
		message = fmt.Sprintf("`finally`%s is gone: a run that fails or is stopped no longer goes on to %s", p.within(), listed(lost, "or"))
	}
	c.add(Change{Kind: Guarantee, Message: message, Nodes: lost})
}
