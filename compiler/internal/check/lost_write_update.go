package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
)

const addInReducer = "write only what is new, and let a reducer add it: `sum`, `append` or `merge`"

// buildsOn reports whether a write to a `last` key is the key's old value with something added or taken off.
func (p *pass) buildsOn(n *node, write dsl.Field) bool {
	_, key := p.stateKey(write.Key.Text)
	if key == nil || key.Reducer.Text != "last" || !write.Value.Whole {
		return false
	}
	return slices.ContainsFunc(sitesIn(n.sites, write.Value), func(s *Site) bool {
		t, old := s.term(), "state."+s.key
		if isCall(t, "merge") {
			return t.Len() > 1 && carries(t.Arg(0), old)
		}
		return (isBinary(t, "+") || isBinary(t, "-") || isCall(t, "concat")) && carries(t, old)
	})
}

// updates gives, by key, the nodes that build on its old value, and which of those are on parallel branches.
func (p *pass) updates() ([]flow.Contest, []flow.Race) {
	contests := make([]flow.Contest, len(p.tree.State))
	for _, n := range p.declared() {
		for _, write := range n.Set {
			if id, _ := p.stateKey(write.Key.Text); p.buildsOn(n, write) && p.flow.Reached(n.id) {
				contests[id].Accesses = append(contests[id].Accesses, flow.Access{Node: n.id, Use: flow.Replace})
			}
		}
	}
	return contests, p.flow.Races(contests)
}

func (p *pass) updatedInParallel() map[string]bool {
	keys := map[string]bool{}
	_, races := p.updates()
	for _, race := range races {
		keys[p.keys.list[race.Contest]] = true
	}
	return keys
}

// reportLostUpdates reports parallel nodes that each build on the same old value, and adds their keys to told.
func (p *pass) reportLostUpdates(told map[string]bool) {
	contests, races := p.updates()
	for _, race := range races {
		name, accesses := p.keys.list[race.Contest], contests[race.Contest].Accesses
		a, b := p.nodes[accesses[race.A].Node], p.nodes[accesses[race.B].Node]
		if !told[name] && p.known().Overlaps[name][[2]int{a.id, b.id}] {
			told[name] = true
			f := p.report(b.writeOf(name).Key.Span, "`%s` and `%s` build on the same old `%s` in parallel, so the change of one is lost", a.name(), b.name(), name).
				note(a.writeOf(name).Key.Span, "the other write is in `%s`", a.name()).help(addInReducer)
			p.noteFanOut(f, race.FanOut)
		}
	}
}

// Such a field is meant to keep the value of any one item.
var namesOneOfMany = pattern(`(?i)last|latest|recent|sample|example`)

// reportItemsOverwrite reports a write of a `foreach` node in which each item replaces the others, despite the reducer.
func (p *pass) reportItemsOverwrite(n *node, write dsl.Field) {
	name := write.Key.Text
	_, key := p.stateKey(name)
	if p.buildsOn(n, write) {
		p.report(write.Key.Span, "every item builds on the same old `%s`, so only the change of one is kept", name).help(addInReducer)
	}
	if key == nil || key.Reducer.Text != "merge" {
		return
	}
	differs := func(s *Site) bool { return s.readsName("item") || s.readsName("index") || s.readsName("result") }
	if !slices.ContainsFunc(n.sites, func(s *Site) bool { return s.Scope.place == inSet && s.key == name && differs(s) }) {
		return
	}
	var fields []dsl.Name
	for _, field := range write.Value.Fields {
		fields = append(fields, field.Key)
	}
	if sites := sitesIn(n.sites, write.Value); write.Value.Whole && sites != nil && sites[0].term().Form() == "object" {
		for i, t := 0, sites[0].term(); i < t.Len(); i += 2 {
			text, isFixed := termText(t.Arg(i))
			if !isFixed {
				return
			}
			fields = append(fields, dsl.Name{Text: text, Span: sites[0].spanOf(t.Arg(i))})
		}
	}
	if len(fields) > 0 && !slices.ContainsFunc(fields, func(field dsl.Name) bool { return namesOneOfMany().MatchString(name + " " + field.Text) }) {
		p.report(fields[0].Span, "every item writes the same field `%s` of `%s`, so only one value is kept", fields[0].Text, name).
			help("compute the field's name from the item, as in `\"${{ {(item): result} }}\"`")
	}
}
