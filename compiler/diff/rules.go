package diff

// A change can pass a rule by weakening it: by editing the rule, or a tag that it goes by.
// So the rules are compared too, by what they demand and by what they select.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/internal/check"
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
	var matched [][2]compiler.Rule
	samePlan := len(c.changes) == 0
	// Names may repeat, so the surest matches are made first.
	for _, matches := range []func(old, now compiler.Rule) bool{
		func(old, now compiler.Rule) bool {
			return old.Name == now.Name && slices.Equal(old.Demands, now.Demands) && slices.Equal(old.For, now.For)
		},
		func(old, now compiler.Rule) bool {
			return slices.Equal(old.Demands, now.Demands) && slices.Equal(old.For, now.For)
		},
		func(old, now compiler.Rule) bool { return old.Name == now.Name },
	} {
		before = slices.DeleteFunc(before, func(old compiler.Rule) bool {
			i := slices.IndexFunc(after, func(now compiler.Rule) bool { return matches(old, now) })
			if i >= 0 {
				c.compareRule(old, after[i], names)
				matched = append(matched, [2]compiler.Rule{old, after[i]})
				after = slices.Delete(after, i, i+1)
			}
			return i >= 0
		})
	}
	for _, old := range before {
		c.tellOfRule(Guarantee, old, "is gone, which guarded %s", old.For)
	}
	for _, now := range after {
		c.tellOfRule(Edit, now, "is new, and guards %s", now.For)
	}
	if len(c.changes) > 0 { // proofs are costly, and most graphs have not changed
		c.changes = append(newlyBroken(matched, samePlan), c.changes...)
	}
}

// newlyBroken takes the old and the new side of each rule.
func newlyBroken(rules [][2]compiler.Rule, samePlan bool) (changes []Change) {
	for _, sides := range rules {
		old, now := sides[0], sides[1]
		why, path := now.Broken()
		if why == "" {
			continue
		}
		if before, _ := old.Broken(); before != "" {
			continue
		}
		kind, news := Guarantee, " held, and is now broken: "
		if samePlan && !slices.Equal(old.Demands, now.Demands) { // the graph does all that it did
			kind, news = Edit, " is broken by what it now demands: "
		}
		changes = append(changes, Change{Kind: kind, Message: "the rule " + quote(now.Name) + news + hidden(why), Path: each(path, hidden)})
	}
	return changes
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
	if gone := names.gone(old.For); len(now.For) == 0 {
		c.tellOfRule(Guarantee, now, "now guards nothing: the graph no longer has %s", gone)
	} else {
		c.tellOfSuccessors(now, "guard", gone, missing(names.added, now.For))
	}
	guarded := missing(now.For, missing(now.For, old.For))
	if guarded == nil {
		return
	}
	if !slices.Equal(old.Demands, now.Demands) {
		kind, news := Edit, " now demands more of "
		if !demandsAllOf(old, now) {
			kind, news = Guarantee, " now demands something else of "
		}
		c.add(Change{Kind: kind, Message: "the rule " + quote(now.Name) + news + listed(guarded, "and"), Old: hidden(old.Text), New: hidden(now.Text)})
		if kind == Guarantee {
			return
		}
	}
	if demands(old, "after") {
		c.tellOfRule(Guarantee, now, "now takes %s too for its `after`", missing(now.After, old.After))
	}
	if demands(old, "then") {
		c.tellOfRule(Guarantee, now, "now takes %s too for its `then`", missing(now.Then, old.Then))
	}
	c.tellOfSuccessors(now, "count for its `never_reads`", names.gone(old.NeverReads), missing(names.added, now.NeverReads))
	c.tellOfRule(Guarantee, now, "no longer counts %s for its `never_reads`", names.kept(missing(old.NeverReads, now.NeverReads)))
	c.tellOfRule(Edit, now, "no longer takes %s for its `after`", names.kept(missing(old.After, now.After)))
	c.tellOfRule(Edit, now, "no longer takes %s for its `then`", names.kept(missing(old.Then, now.Then)))
	c.tellOfRule(Edit, now, "now counts %s too for its `never_reads`", names.kept(missing(now.NeverReads, old.NeverReads)))
}

func hidden(text string) string { return check.HideCredentials("", text) }

// demandsAllOf reports whether a rule still has each demand of an old one. An `after` or
// a `then` may also have another selector, if that picks only nodes that counted before.
func demandsAllOf(old, now compiler.Rule) bool {
	isWithin := func(some, all []string) bool { return len(some) > 0 && missing(some, all) == nil }
	return !slices.ContainsFunc(missing(old.Demands, now.Demands), func(demand string) bool {
		key, _, _ := strings.Cut(demand, ":")
		isMet := key == "after" && isWithin(now.After, old.After) || key == "then" && isWithin(now.Then, old.Then)
		return !isMet
	})
}

func demands(rule compiler.Rule, key string) bool {
	return slices.ContainsFunc(rule.Demands, func(demand string) bool { return strings.HasPrefix(demand, key+":") })
}

// tellOfSuccessors is for a node that is renamed and edited at once, and so looks like one removed and one added.
func (c *comparison) tellOfSuccessors(rule compiler.Rule, verb string, gone, added []string) {
	if len(gone) > 0 {
		c.tellOfRule(Guarantee, rule, "has lost "+strings.ReplaceAll(listed(gone, "and"), "%", "%%")+", and does not "+verb+" the new %s", added)
	}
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
	added  []string          // the nodes that act, and the tools, that only the new plan has
}

func (c *comparison) ruleNames() ruleNames {
	names := ruleNames{newOf: map[string]string{}, isKept: map[string]bool{}}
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
			} else {
				names.added = append(names.added, full(p.after, name))
			}
		}
		for _, n := range p.after.Nodes {
			if name := full(p.after, n.Name); !names.isKept[name] && acts(&n) {
				names.added = append(names.added, name)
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

func (n ruleNames) gone(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return n.isKept[name] })
}
