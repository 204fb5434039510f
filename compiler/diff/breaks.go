package diff

// What a graph's callers, the place where it is deployed, and its stored threads rely on.

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
)

func (c *comparison) findBreaks() {
	main := c.pairs[0]
	if old, now := main.before.Name, main.after.Name; old != now {
		c.breaksInstead("`name` "+changed, "the graph is now named %s: calls, stored runs and threads know it as %s", quote(now), quote(old))
	}
	c.breakInputs(main)
	c.breakOutputs(main)
	c.breakThread(main)
	c.breakSettings()
	for _, p := range c.pairs {
		c.breakQuestions(p)
	}
}

func (c *comparison) breaks(format string, args ...any) {
	c.add(Change{Kind: Breaking, Message: fmt.Sprintf(format, args...)})
}

func (c *comparison) breaksInstead(edit, format string, args ...any) {
	c.addInstead(edit, Change{Kind: Breaking, Message: fmt.Sprintf(format, args...)})
}

func (c *comparison) breakInputs(p *pair) {
	before, after := byName(p.before.Inputs, inputName), byName(p.after.Inputs, inputName)
	for _, name := range sortedKeys(before, after) {
		was, is, subject := before[name], after[name], p.subject("input", name)
		if is == nil {
			c.breaksInstead(subject+" "+removed, "the %s is removed: a run that is given it is refused", subject)
			continue
		}
		if is.Required && (was == nil || !was.Required) {
			c.breaks("the %s is now required", subject)
		}
		if was == nil {
			continue
		}
		if reason := narrowed(was.Schema, is.Schema); reason != "" {
			c.breaks("the %s takes fewer values: %s", subject, reason)
		}
	}
}

// breakSettings looks at the whole plan, since all its graphs read one environment.
func (c *comparison) breakSettings() {
	required := func(p *plan.Plan) map[string]bool {
		names := map[string]bool{}
		for _, g := range p.Graphs {
			for _, setting := range g.Env {
				names[setting.Name] = names[setting.Name] || setting.Required
			}
		}
		return names
	}
	before, after := required(c.before), required(c.after)
	for _, name := range sortedKeys(after) {
		if after[name] && !before[name] {
			c.breaks("the setting %s is now required", quote(name))
		}
	}
	for _, p := range c.pairs {
		old := byName(p.before.Env, inputName)
		for _, setting := range p.after.Env {
			was := old[setting.Name]
			if was == nil {
				continue
			}
			if reason := narrowed(was.Schema, setting.Schema); reason != "" {
				c.breaks("the %s takes fewer values: %s", p.subject("setting", setting.Name), reason)
			}
		}
	}
}

func (c *comparison) breakQuestions(p *pair) {
	for _, n := range p.after.Nodes {
		was := p.before.nodes[n.Name]
		if was == nil || !isKind(was.Action, plan.Interrupt) || !isKind(n.Action, plan.Interrupt) {
			continue
		}
		if reason := narrowed(was.Returns, n.Returns); reason != "" {
			name := p.path(n.Name)
			c.add(Change{Kind: Breaking, Message: fmt.Sprintf("the question %s takes fewer answers: %s", quote(name), reason), Nodes: []string{name}})
		}
	}
}

func (c *comparison) breakThread(p *pair) {
	old, now := p.before.Thread, p.after.Thread
	switch {
	case old == nil && now == nil:
		return
	case old == nil:
		c.breaks("the graph now has a thread: it needs a store, and refuses a run while another holds the same id")
		return
	case now == nil:
		c.breaks("the graph no longer has a thread: each run starts afresh")
		return
	case !same(templates(old.ID), templates(now.ID)):
		c.breaks("the thread has another `id`: runs may not find the threads that are stored")
	}
	before, after := byName(p.before.State, keyName), byName(p.after.State, keyName)
	for _, name := range old.Keys {
		was, is := before[name], after[name]
		if was == nil || is == nil || !slices.Contains(now.Keys, name) {
			c.breaks("the thread no longer carries %s", quote(name))
			continue
		}
		if reason := narrowed(was.Schema, is.Schema); reason != "" {
			c.breaks("the values of %s that threads hold may be refused: %s", quote(name), reason)
		}
		if is.Keep > 0 && (was.Keep == 0 || is.Keep < was.Keep) {
			c.breaks("threads lose all but the last %d items of %s", is.Keep, quote(name))
		}
	}
}
