package diff

import (
	"fmt"
	"slices"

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
	wasSure, isSure := p.before.sureInFinally(), p.after.sureInFinally()
	var lost, avoidable []string
	for _, n := range p.before.Nodes {
		switch {
		case !p.before.inFinally[n.Name] || !acts(&n):
		case !p.after.inFinally[n.Name]:
			lost = append(lost, p.path(n.Name))
		case wasSure[n.Name] && !isSure[n.Name]:
			avoidable = append(avoidable, p.path(n.Name))
		}
	}
	tell := func(news string, nodes []string) {
		if nodes != nil {
			c.add(Change{Kind: Guarantee, Message: fmt.Sprintf("`finally`%s %s %s", p.within(), news, listed(nodes, "or")), Nodes: nodes})
		}
	}
	if p.after.Finally == nil {
		tell("is gone: a run that fails or is stopped no longer goes on to", lost)
		return
	}
	tell("no longer has", lost)
	tell("can now end without", avoidable)
}

// sureInFinally has the nodes that `finally` reaches by edges that leave no choice, and that have no `if`.
func (s *side) sureInFinally() map[string]bool {
	if s.Finally == nil {
		return nil
	}
	sure := map[string]bool{}
	for edges := []*plan.Edge{&s.Finally.Edge}; len(edges) > 0; edges = edges[1:] {
		if edges[0] == nil || len(edges[0].Routes) > 1 {
			continue
		}
		for _, name := range edges[0].Routes[0].To {
			n := s.nodes[name]
			if _, seen := sure[name]; n == nil || seen {
				continue
			}
			sure[name] = n.If == ""
			if n.Fallback == nil || slices.Equal(targets(n.Fallback), []string{plan.ToDeadLetter}) {
				edges = append(edges, n.Next)
			}
		}
	}
	return sure
}
