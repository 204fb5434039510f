package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var unsetRead = Check{
	Code:     "unset-read",
	Severity: diag.Error,
	Summary:  "On some path, nothing writes a state key before it is read.",
	Reason: "The read would give nil, typically on the very fallback or dead-letter path that was meant to save the " +
		"run. A node that fails, is skipped by its `if`, or runs in parallel with the reader writes nothing that " +
		"the reader sees. A `default` makes a read safe, and so does a guard: `??`, `?.`, or a comparison with " +
		"nil in the same expression, in the node's `if`, or in a `when` on the way to it. So does reading under " +
		"the same condition as the write. Outputs are readers too.",
	Bad: `name: profile
state:
  profile: object
start: lookup
nodes:
  lookup:
    http: {url: "https://example.com/profile"}
    set:
      profile: ${{ result }}
    next: end
    fallback: dead_letter
outputs:
  profile: ${{ state.profile }}
  gaps: ${{ state.dead_letters }}
`,
	Good: `name: profile
state:
  profile: object
start: lookup
nodes:
  lookup:
    http: {url: "https://example.com/profile"}
    set:
      profile: ${{ result }}
    next: end
    fallback: dead_letter
outputs:
  profile: ${{ state.profile ?? {} }}
  gaps: ${{ state.dead_letters }}
`,
	run: checkUnsetReads,
}

// A reading is the first unguarded read of a key by a node, or by the outputs.
type reading struct {
	node *node // nil for the outputs
	site *Site
	read expression.Read
}

// unsetKeys gathers what package flow needs to know of each key that starts unset.
type unsetKeys struct {
	*pass
	proofs   map[outcomeOf][]string // what conditions prove; nil while that is left out
	facts    []flow.Key             // by state key
	readings [][]reading
	doubtful []bool // a mistake may keep one of its writers from being seen
}

type outcomeOf struct {
	condition *expression.Expr
	outcome   bool
}

func checkUnsetReads(p *pass) {
	if p.flow == nil || p.tree.Broken {
		return
	}
	// What conditions prove is costly to work out, and most graphs are safe without it.
	u := unsetKeys{pass: p}
	ids, holes, err := u.findHoles()
	if len(holes) > 0 || err != nil {
		u.proofs = map[outcomeOf][]string{}
		ids, holes, err = u.findHoles()
	}
	if err != nil {
		p.reportTangle(err)
	}
	if len(holes) == 0 {
		return
	}
	var murky []int // these may write, or test, more than is seen here
	for _, n := range p.nodes {
		if n.Broken || n.unparseable {
			murky = append(murky, n.id)
		}
	}
	afterMurk := p.flow.Descendants(murky...)
	for _, hole := range holes {
		id := ids[hole.Key]
		r := u.readings[id][hole.Reader]
		if r.node == nil && len(murky) > 0 || r.node != nil && afterMurk[r.node.id] {
			continue
		}
		// A missing edge may lead from a writer to the reader.
		if len(p.loose) == 0 || r.node != nil && p.beforeLoose[r.node.id] ||
			!slices.ContainsFunc(u.facts[id].Tries, func(writer int) bool { return p.beforeLoose[writer] }) {
			u.reportHole(id, r, hole.Path)
			p.reportedUnset[p.keys.list[id]] = true
		}
	}
}

// findHoles returns the holes, and the state key that each of their keys stands for.
func (u *unsetKeys) findHoles() (ids []int, holes []flow.Hole, err error) {
	count := len(u.tree.State)
	u.facts, u.readings, u.doubtful = make([]flow.Key, count), make([][]reading, count), make([]bool, count)
	for _, n := range u.nodes {
		if u.addWrites(n); u.flow.Reached(n.id) {
			u.addReads(n)
		}
	}
	for _, s := range u.outputs {
		u.addReading(nil, s, nil)
	}
	keys := make([]flow.Key, 0, count)
	for id, facts := range u.facts {
		if len(facts.Readers) > 0 && !u.doubtful[id] && !u.keys.meant[u.keys.list[id]] {
			ids, keys = append(ids, id), append(keys, facts)
		}
	}
	holes, err = u.flow.Holes(keys)
	return ids, holes, err
}

// watched returns the id of a key that starts unset.
func (u unsetKeys) watched(name string) (int, bool) {
	id, key := u.stateKey(name)
	return id, key != nil && !key.Broken && !startsSet(key)
}

func (u unsetKeys) provenBy(condition *dsl.Expr, outcome bool) []string {
	if u.proofs == nil || condition == nil || condition.Parsed == nil {
		return nil
	}
	key := outcomeOf{condition.Parsed, outcome}
	proven, known := u.proofs[key]
	if !known {
		proven = condition.Parsed.ProvesSet(outcome)
		u.proofs[key] = proven
	}
	return proven
}

// skipsWrite says how a node can follow `next` without writing a key that it sets, or is "".
func (u unsetKeys) skipsWrite(n *node, key string) string {
	switch {
	case n.deadLetter != nil:
		return "dead-letters"
	case n.carriesOn():
		return "fails"
	case n.Foreach != nil && !n.Enough.Given:
		return "has no items"
	case n.If != nil && !slices.Contains(u.provenBy(n.If, false), key):
		return "is skipped by its `if`"
	}
	return ""
}

func (u unsetKeys) addWrites(n *node) {
	for _, write := range n.Set {
		id, ok := u.watched(write.Key.Text)
		if !ok {
			continue
		}
		// The write of a `foreach` node without a reducer is a conflict already.
		if !u.flow.Reached(n.id) || n.writesMany() && u.tree.State[id].Reducer.Text == "" {
			u.doubtful[id] = true
			continue
		}
		facts := &u.facts[id]
		if facts.Tries = append(facts.Tries, n.id); u.skipsWrite(n, write.Key.Text) == "" {
			facts.Writers = append(facts.Writers, n.id)
		}
	}
	// A route is taken when its condition holds and those above it do not.
	var edge *dsl.Edge
	var refuted []string
	passed := 0
	for _, c := range u.flow.Out[n.id] {
		r := u.routes[c]
		if r.edge == nil {
			continue
		}
		if r.edge != edge {
			edge, refuted, passed = r.edge, nil, 0
		}
		for ; passed < r.index; passed++ {
			refuted = union(refuted, u.provenBy(edge.Routes[passed].When, false))
		}
		for _, name := range union(refuted, u.provenBy(edge.Routes[r.index].When, true)) {
			if id, ok := u.watched(name); ok {
				u.facts[id].Proofs = append(u.facts[id].Proofs, c)
			}
		}
	}
}

func union(a, b []string) []string {
	if len(b) == 0 {
		return a
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (u unsetKeys) addReads(n *node) {
	acting := u.provenBy(n.If, true)
	setting := union(acting, u.provenBy(n.Expect, true))
	var routing []string
	place, passed := inIf, 0
	for _, s := range n.sites {
		switch s.Scope.place {
		case inIf:
			u.addReading(n, s, nil)
		case inSet:
			u.addReading(n, s, setting)
		case inNext, inFallback:
			edge := n.Fallback
			if s.Scope.place != place {
				place, routing, passed = s.Scope.place, nil, 0
				if place == inNext {
					routing = u.setOnSuccess(n, setting)
				}
			}
			if place == inNext {
				edge = n.Next
			}
			for ; passed < s.route; passed++ {
				routing = union(routing, u.provenBy(edge.Routes[passed].When, false))
			}
			u.addReading(n, s, routing)
		default:
			u.addReading(n, s, acting)
		}
	}
	for _, s := range u.sharedSites(n) {
		u.addReading(n, s, acting)
	}
}

// setOnSuccess returns the keys that are surely set when the node follows `next`.
func (u unsetKeys) setOnSuccess(n *node, expected []string) []string {
	var keys []string
	for _, write := range n.Set {
		if u.skipsWrite(n, write.Key.Text) == "" {
			keys = append(keys, write.Key.Text)
		}
	}
	if n.skipsResult() == "" {
		keys = append(keys, expected...)
	}
	return keys
}

func (u unsetKeys) addReading(n *node, s *Site, known []string) {
	for _, read := range s.reads {
		if read.Name != "state" || read.Guarded {
			continue
		}
		id, ok := u.watched(read.Field)
		if !ok || slices.Contains(known, read.Field) {
			continue
		}
		reader := flow.None
		if n != nil {
			reader = n.id
		}
		if u.proofs != nil && u.known().IsSet(reader, s.Expr, read) { // the paths that leave it unset cannot be taken
			continue
		}
		if list := u.readings[id]; len(list) == 0 || list[len(list)-1].node != n {
			u.readings[id], u.facts[id].Readers = append(list, reading{n, s, read}), append(u.facts[id].Readers, reader)
		}
	}
}
