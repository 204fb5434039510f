package diff

import (
	"fmt"

	"github.com/graphc/graphc/compiler/plan"
)

func (c *comparison) findLostGuarantees() {
	for _, p := range c.pairs {
		c.loseApprovals(p)
		c.loseFinally(p)
	}
}

func (c *comparison) loseApprovals(p *pair) {
	before := byName(p.before.Tools, toolName)
	for _, tool := range p.after.Tools {
		was := before[tool.Name]
		if was == nil || was.Approve == "" || same(code(tool.Approve), code("true")) || same(code(tool.Approve), code(was.Approve)) {
			continue
		}
		subject := p.subject("tool", tool.Name)
		change := Change{Kind: Guarantee, Nodes: p.paths(p.after.usersOf("tool", tool.Name)), Old: show("", code(was.Approve)), New: show("", code(tool.Approve))}
		edit := withField(subject, "approve") + " " + changed
		switch {
		case tool.Approve == "":
			change.Message, edit = "the "+subject+" can now be called without approval", withField(subject, "approve")+" "+removed
		case same(code(was.Approve), code("true")):
			change.Message = "the " + subject + " now needs approval only for some calls"
		default:
			change.Message = "the " + subject + " now needs approval under another condition"
		}
		c.addInstead(edit, change)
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
