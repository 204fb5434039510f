package diff

// A change can pass a rule by weakening it: by editing the rule, or a tag that it goes by.
// So the rules are compared too, by what they demand and by what they select.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
)

// compareRules leaves out the rules that guard nothing here, as most in a file for many graphs do.
func (c *comparison) compareRules(before, after []compiler.Rule) {
	if before == nil && after == nil {
		return
	}
	names := c.ruleNames()
	before = each(before, names.translated)
	after = slices.Clone(after)
	// Names may repeat, so the surest matches are made first.
	for _, matches := range []func(old, now compiler.Rule) bool{
		func(old, now compiler.Rule) bool {
			return old.Name == now.Name && old.Demands == now.Demands && slices.Equal(old.For, now.For)
		},
		func(old, now compiler.Rule) bool { return old.Demands == now.Demands && slices.Equal(old.For, now.For) },
		func(old, now compiler.Rule) bool { return old.Name == now.Name },
	} {
		before = slices.DeleteFunc(before, func(old compiler.Rule) bool {
			i := slices.IndexFunc(after, func(now compiler.Rule) bool { return matches(old, now) })
			if i >= 0 {
				c.compareRule(old, after[i], names)
				after = slices.Delete(after, i, i+1)
			}
			return i >= 0
		})
	}
	for _, old := range before {
		c.tellOfRule(Guarantee, old, "is gone, which guarded %s", names.kept(old.For))
	}
	for _, now := range after {
		c.tellOfRule(Edit, now, "is new, and guards %s", now.For)
	}
}

func (c *comparison) compareRule(old, now compiler.Rule, names ruleNames) {
	if old.For == nil && now.For == nil {
		return
	}
	if old.Name != now.Name {
		c.add(Change{Kind: Edit, Message: fmt.Sprintf("rule %s renamed to %s", quote(old.Name), quote(now.Name))})
	}
	c.tellOfRule(Guarantee, now, "no longer guards %s", names.kept(missing(old.For, now.For)))
	c.tellOfRule(Edit, now, "now guards %s too", names.kept(missing(now.For, old.For)))
	guarded := missing(now.For, missing(now.For, old.For))
	if guarded == nil {
		return
	}
	if old.Demands != now.Demands {
		c.tellOfRule(Guarantee, now, "now demands something else of %s", guarded)
		return
	}
	c.tellOfRule(Guarantee, now, "now takes %s too for its `after`", missing(now.After, old.After))
	c.tellOfRule(Guarantee, now, "now takes %s too for its `then`", missing(now.Then, old.Then))
	c.tellOfRule(Guarantee, now, "no longer counts %s for its `never_reads`", names.kept(missing(old.NeverReads, now.NeverReads)))
	c.tellOfRule(Edit, now, "no longer takes %s for its `after`", names.kept(missing(old.After, now.After)))
	c.tellOfRule(Edit, now, "no longer takes %s for its `then`", names.kept(missing(old.Then, now.Then)))
	c.tellOfRule(Edit, now, "now counts %s too for its `never_reads`", names.kept(missing(now.NeverReads, old.NeverReads)))
}

// tellOfRule says nothing if there are no names for the format.
func (c *comparison) tellOfRule(kind Kind, rule compiler.Rule, format string, names []string) {
	if len(names) > 0 {
		c.add(Change{Kind: kind, Message: "the rule " + quote(rule.Name) + " " + fmt.Sprintf(format, listed(names, "and"))})
	}
}

// missing gives the names that a sorted list lacks.
func missing(names, sorted []string) (lacking []string) {
	for _, name := range names {
		if _, found := slices.BinarySearch(sorted, name); !found {
			lacking = append(lacking, name)
		}
	}
	return lacking
}

// ruleNames knows the nodes and tools that both plans have, as a [compiler.Rule] names them.
type ruleNames struct {
	newOf  map[string]string // by the old name
	isKept map[string]bool   // by the new name
}

func (c *comparison) ruleNames() ruleNames {
	names := ruleNames{map[string]string{}, map[string]bool{}}
	full := func(s *side, name string) string {
		if s.Graph == s.plan.Main() {
			return name
		}
		return s.Name + "/" + name
	}
	for _, p := range c.pairs {
		oldOf, oldTools := map[string]string{}, byName(p.before.Tools, toolName)
		for _, r := range p.renamed {
			oldOf[r[1]] = r[0]
		}
		keep := func(old, now string) {
			names.newOf[full(p.before, old)], names.isKept[full(p.after, now)] = full(p.after, now), true
		}
		for _, name := range canonicalOrder(p.after, p.before) {
			keep(cmp.Or(oldOf[name], name), name)
		}
		for _, name := range each(p.after.Tools, func(t plan.Tool) string { return t.Name }) {
			if oldTools[name] != nil {
				keep(name, name)
			}
		}
	}
	return names
}

// translated gives an old rule with the names that its nodes have now.
func (n ruleNames) translated(rule compiler.Rule) compiler.Rule {
	for _, list := range []*[]string{&rule.For, &rule.After, &rule.Then, &rule.NeverReads} {
		*list = each(*list, func(name string) string { return cmp.Or(n.newOf[name], name) })
		slices.Sort(*list)
	}
	return rule
}

func (n ruleNames) kept(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !n.isKept[name] })
}
