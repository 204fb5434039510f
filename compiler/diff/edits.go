package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
)

// What can have happened to a part or a field. Each ends an edit's message.
const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

func (c *comparison) findEdits() {
	edited := map[*pair]bool{}
	for _, p := range c.pairs {
		count := len(c.changes)
		c.compareGraphs(p)
		edited[p] = len(c.changes) > count
	}
	c.noteFurtherUses(edited)
	c.compareSecrets()
}

func (c *comparison) compareGraphs(p *pair) {
	c.compareNodes(p)
	for _, d := range differences("", "", p.before.settings(), p.after.settings()) {
		c.add(d.edit(quote(d.path)+p.within(), p.ownerNodes()))
	}
	inputs := func(list []plan.Input) fields { return meanings(list, inputName, input) }
	parts := []struct {
		kind string
		of   func(*side) fields
	}{
		{"input", func(s *side) fields { return inputs(s.Inputs) }},
		{"output", func(s *side) fields { return templateFields(s.Outputs) }},
		{"state key", func(s *side) fields { return meanings(s.State, keyName, stateKey) }},
		{"setting", func(s *side) fields { return inputs(s.Env) }},
		{"service", func(s *side) fields {
			return meanings(s.Services, func(v *plan.Service) string { return v.Name }, s.service)
		}},
		{"provider", func(s *side) fields {
			return meanings(s.Providers, func(v *plan.Provider) string { return v.Name }, s.provider)
		}},
		{"tool", func(s *side) fields { return meanings(s.Tools, toolName, s.tool) }},
	}
	for _, part := range parts {
		before, after := part.of(p.before), part.of(p.after)
		for _, name := range sortedKeys(before, after) {
			for _, d := range differencesAt("", name, name, before, after) {
				users := p.paths(p.after.usersOf(part.kind, name))
				if users == nil {
					users = p.ownerNodes()
				}
				c.add(d.edit(withField(p.subject(part.kind, name), d.path), users))
			}
		}
	}
	c.compareOrder(p)
}

func (p *pair) subject(kind, name string) string { return kind + " " + quote(name) + p.within() }

func (p *pair) ownerNodes() []string {
	if p.owner == "" {
		return nil
	}
	return []string{p.owner}
}

func withField(subject, path string) string {
	if path == "" {
		return subject
	}
	return subject + ": " + quote(path)
}

func meanings[T any](list []T, name func(*T) string, meaning func(*T) fields) fields {
	named := make(fields, len(list))
	for i := range list {
		named[name(&list[i])] = meaning(&list[i])
	}
	return named
}

// compareNodes tells once of a difference that many nodes share, as after a change to `defaults`.
func (c *comparison) compareNodes(p *pair) {
	for _, names := range p.renamed {
		c.add(Change{Kind: Edit, Message: fmt.Sprintf("node %s renamed to %s", quote(p.path(names[0])), quote(p.path(names[1]))), Nodes: p.paths(names[1:])})
	}
	var found groups[difference]
	for i := range p.after.Nodes {
		n := &p.after.Nodes[i]
		was := p.before.nodes[n.Name]
		if was == nil {
			found.add(difference{what: added, after: show("", p.after.node(n))}, p.path(n.Name))
			continue
		}
		for _, d := range differences("", "", p.before.node(was), p.after.node(n)) {
			found.add(d, p.path(n.Name))
		}
	}
	for i := range p.before.Nodes {
		if n := &p.before.Nodes[i]; p.after.nodes[n.Name] == nil {
			found.add(difference{what: removed, before: show("", p.before.node(n))}, p.path(n.Name))
		}
	}
	for _, d := range found.keys {
		nodes, noun := found.members[d], "node "
		if len(nodes) > 1 {
			noun = "nodes "
		}
		c.add(d.edit(withField(noun+listed(nodes, "and"), d.path), nodes))
	}
}

// groups collects names under keys, and keeps the order of both.
type groups[K comparable] struct {
	keys    []K
	members map[K][]string
}

func (g *groups[K]) add(key K, name string) {
	if g.members == nil {
		g.members = map[K][]string{}
	}
	if g.members[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.members[key] = append(g.members[key], name)
}

// A difference is a field that was added, removed or changed, with its values as they are shown.
type difference struct{ path, what, before, after string }

func (d difference) edit(subject string, nodes []string) Change {
	return Change{Kind: Edit, Message: subject + " " + d.what, Old: d.before, New: d.after, Nodes: nodes}
}

// differences goes into mappings, and gives each field that differs. name is the key that the two stand under.
func differences(path, name string, before, after any) (found []difference) {
	if same(before, after) {
		return nil
	}
	old, wasMapping := before.(fields)
	now, isMapping := after.(fields)
	if !wasMapping || !isMapping {
		return []difference{{path, changed, show(name, before), show(name, after)}}
	}
	keys := sortedKeys(old, now)
	slices.SortStableFunc(keys, func(a, b string) int { return placeOf(a) - placeOf(b) })
	for _, key := range keys {
		if key == propertyOrder && keepsOrder(old, now) {
			continue
		}
		found = append(found, differencesAt(strings.TrimPrefix(path+"."+key, "."), key, nameFor(name, key), old, now)...)
	}
	return found
}

func differencesAt(path, key, name string, before, after fields) []difference {
	switch {
	case !has(before, key):
		return []difference{{path: path, what: added, after: show(name, after[key])}}
	case !has(after, key):
		return []difference{{path: path, what: removed, before: show(name, before[key])}}
	}
	return differences(path, name, before[key], after[key])
}

// noteFurtherUses is for a subgraph that several nodes run. Its changes are told under the first of them.
func (c *comparison) noteFurtherUses(edited map[*pair]bool) {
	asked := map[*pair]bool{}
	var isEdited func(*pair) bool
	isEdited = func(p *pair) bool {
		if !asked[p] {
			asked[p] = true
			edited[p] = edited[p] || slices.ContainsFunc(p.uses, func(u use) bool { return isEdited(u.child) })
		}
		return edited[p]
	}
	var names, nodes groups[*pair]
	for _, p := range c.pairs {
		for _, u := range p.uses {
			if u.name != u.child.owner && isEdited(u.child) {
				names.add(u.child, u.name)
				for _, node := range u.nodes {
					nodes.add(u.child, node)
				}
			}
		}
	}
	for _, child := range names.keys {
		message := fmt.Sprintf("the changes in %s are in %s too, as the subgraph is the same", quote(child.owner), listed(names.members[child], "and"))
		c.add(Change{Kind: Edit, Message: message, Nodes: nodes.members[child]})
	}
}

// secretsOf has true for the secrets that a run needs, and false for those that it only hides
// from its programs. It does not matter which graph of a plan declares one.
func secretsOf(p *plan.Plan) map[string]bool {
	secrets := map[string]bool{}
	for _, g := range p.Graphs {
		for _, name := range g.HiddenSecrets {
			if !secrets[name] {
				secrets[name] = false
			}
		}
		for _, name := range g.Secrets {
			secrets[name] = true
		}
	}
	return secrets
}

func (c *comparison) compareSecrets() {
	before, after := secretsOf(c.before), secretsOf(c.after)
	startPrograms := c.before.StartsPrograms() && c.after.StartsPrograms()
	for _, name := range sortedKeys(before, after) {
		wasNeeded, wasHidden := before[name]
		isNeeded, isHidden := after[name]
		switch {
		case isNeeded && !wasNeeded:
			c.add(Change{Kind: Breaking, Message: "the secret " + quote(name) + " is now required"})
		case wasNeeded && !isNeeded:
			c.add(Change{Kind: Edit, Message: "secret " + quote(name) + " " + removed})
		case startPrograms && isHidden && !wasHidden:
			c.add(Change{Kind: Edit, Message: "programs no longer inherit " + quote(name) + ", which a shared file declares as a secret"})
		case startPrograms && wasHidden && !isHidden:
			c.add(Change{Kind: Guarantee, Message: "programs now inherit " + quote(name) + ", which was hidden from them as a secret"})
		}
	}
}
