package values

import (
	"math"
	"slices"
	"sort"

	"github.com/graphc/graphc/dsl"
)

// A key is a state key with all the writes to it so far, in canonical order.
type key struct {
	*dsl.StateKey
	shape  shape
	start  value
	writes []write
}

type write struct {
	node, time int
	when       formula
	update     value
	// whole says that the update is the key's new value, and goes through no reducer.
	whole bool
	// noted marks a value that a node has read, so that the next reader need not work it out again.
	noted   bool
	isReset bool
	// standsForAny marks the value that a run leaves when it is cut short, which any earlier write may have made.
	standsForAny bool
}

// A view is the state as a node sees it at one moment, in some runs.
type view struct {
	node, time int
	pass       *pass
	guard      formula
	values     map[*key]reading
}

type reading struct {
	value   value
	written bool // some run has written the key before
}

// maxWrites is how far back a read looks.
const maxWrites = 100

func (r *run) newKey(declared *dsl.StateKey) *key {
	k := &key{StateKey: declared, shape: shapeOf(declared.Schema.JSON)}
	if start, set := StartingValue(declared); set {
		if k.start = r.literal(start); start == nil {
			k.start = r.nilBecause(quote(k.Name.Text) + " starts as null")
		}
	} else {
		k.start = r.absent(absence{unset: k.Name.Text})
	}
	return k
}

// StartingValue returns what a state key holds before any write, if anything.
func StartingValue(key *dsl.StateKey) (value any, set bool) {
	if key.Default != nil {
		return key.Default.JSON(), true
	}
	switch key.Reducer.Text {
	case "append":
		return []any{}, true
	case "merge":
		return map[string]any{}, true
	case "sum":
		return 0, true
	}
	return nil, false
}

func (r *run) newView(v *visit, guard formula) *view {
	return &view{node: v.node, time: r.clock, pass: v.pass, guard: guard}
}

func (r *run) record(k *key, w write) {
	if w.when == never {
		return
	}
	w.time, w.whole = r.clock, w.whole || k.Reducer.Text == "" || k.Reducer.Text == "last"
	r.clock++
	k.writes = append(k.writes, w)
	if at := (keyAt{w.node, k.Name.Text}); !w.noted && !r.found.seen[at] {
		r.found.seen[at] = false
	}
}

// readKey goes back through the writes that a view sees until every run has met
// one that replaces the value, and then forward again through the reducer.
func (r *run) readKey(v *view, k *key) value {
	if known, ok := v.values[k]; ok {
		return known.value
	}
	count := sort.Search(len(k.writes), func(i int) bool { return k.writes[i].time >= v.time })
	result, open, sawAll := k.start, v.guard, count == len(k.writes)
	var seen []write
	for i := count - 1; i >= 0 && open != never; i-- {
		w := k.writes[i]
		if count-i > maxWrites {
			r.found.unsure[k.Name.Text] = true
			result, sawAll = r.either(r.vagueBit(), k.start, r.unknown()), false
			break
		}
		switch r.spend(1); {
		case !r.meet(open, w.when):
		case !r.sees(v, w):
			sawAll = sawAll && w.noted
		default:
			if !w.noted {
				r.found.seen[keyAt{w.node, k.Name.Text}] = true
			}
			if w.standsForAny {
				r.found.unsure[k.Name.Text] = true
			}
			if seen = append(seen, w); w.whole {
				open = r.minus(open, w.when)
			}
		}
	}
	if open == never {
		result = nil
	}
	result = r.pruned(r.replay(k, result, seen, v.guard), v.guard)
	if sawAll && v.node >= 0 && (len(seen) > 1 || len(seen) == 1 && !seen[0].whole) {
		k.writes = append(k.writes, write{node: v.node, time: v.time - 1, when: v.guard, update: result, whole: true, noted: true})
	}
	if v.values == nil {
		v.values = map[*key]reading{}
	}
	v.values[k] = reading{result, len(seen) > 0 || count > maxWrites}
	return result
}

// replay applies writes, which are listed from the last to the first. If the reducer is costly
// to follow, it keeps only in which runs that has been at work, and not what it has made.
func (r *run) replay(k *key, start value, writes []write, runs formula) (result value) {
	fold := func(reduced value) {
		result = start
		for _, w := range slices.Backward(writes) {
			if r.within(runs, w.when) {
				w.when = always
			}
			if reduced != nil && !w.whole {
				w.update, w.whole = reduced, true
			}
			result = r.reduce(k, result, w)
		}
	}
	if !slices.ContainsFunc(writes, func(w write) bool { return !w.whole }) {
		fold(nil)
		return result
	}
	before := r.work
	exact := r.affords(r.maxWorkForRead, func() { fold(nil) })
	if r.found.costliestRead = max(r.found.costliestRead, r.work-before); !exact {
		fold(r.unknown())
	}
	return result
}

// affords reports whether some work stays within a budget of its own. If not, it is left unfinished.
func (w *world) affords(budget int, work func()) bool {
	whole, testing := w.budget, w.testing
	w.budget = min(whole, w.work+budget)
	ok := finished(work)
	w.budget, w.testing = whole, testing
	return ok
}

// pruned leaves out the cases that none of the runs has. It is good only for those runs.
func (w *world) pruned(v value, runs formula) value {
	if len(v) > 1 {
		v = slices.DeleteFunc(slices.Clone(v), func(c choice) bool { return !w.meet(runs, c.when) })
	}
	if len(v) == 1 && v[0].when != always && w.within(runs, v[0].when) {
		return only(v[0].symbol)
	}
	return v
}

func (r *run) reduce(k *key, current value, w write) value {
	if w.whole {
		return r.either(w.when, w.update, current)
	}
	switch k.Reducer.Text {
	case "append":
		parts := slices.Concat(r.allParts(current), r.allParts(r.restrict(w.update, w.when)))
		if !k.Keep.Given || len(parts) <= k.Keep.Value && !slices.ContainsFunc(parts, func(p part) bool { return p.many != nil }) {
			return only(r.newArray(parts))
		}
		kept := r.blend(parts)
		kept.length = r.extreme(kept.length, r.literal(k.Keep.Value), false)
		return r.arrayOf(kept)
	case "merge":
		return r.merged(current, r.restrict(w.update, w.when))
	case "sum":
		return r.sum(current, r.either(w.when, w.update, r.literal(0)))
	case "min", "max":
		return r.either(w.when, r.extreme(current, w.update, k.Reducer.Text == "max"), current)
	}
	return r.either(w.when, r.custom(&setting{run: r, silent: true}, k, current, w.update), current)
}

// custom applies an `expr` reducer. The first write to an unset key is stored as it is.
func (r *run) custom(s *setting, k *key, current, update value) value {
	unset := r.where(current, func(s *symbol) formula { return truly(s.isUnset(k.Name.Text)) })
	if k.Reduce == nil || unset == always {
		return update
	}
	reduced := s.with("current", r.restrict(current, r.not(unset))).with("update", update).evaluate(k.Reduce)
	return r.either(unset, update, reduced)
}

// sees reports whether a write that came earlier in canonical order is before a view, and not parallel to it.
func (r *run) sees(v *view, w write) bool {
	f := r.graph.Flow
	if !r.forks || v.node == w.node || v.node < 0 || w.node == f.Start || f.InFinally(v.node) && !f.InFinally(w.node) {
		return true
	}
	level := f.Common(w.node, v.node)
	first, last := f.Position[v.node], f.Position[v.node]
	p := v.pass
	for ; p.level != level; p = p.outer {
		first, last = f.Levels[p.level].First, f.Levels[p.level].Last
	}
	if level > 0 && w.time < p.start {
		return true // in an earlier pass of a loop around both
	}
	if after := r.descendants[w.node]; after != nil && level == 0 {
		return after[v.node]
	}
	const longSearch, mostKept = 200, 1000
	r.searches++
	for queue, met := []int{w.node}, 0; len(queue) > 0; queue, met = queue[1:], met+1 {
		if met == longSearch && level == 0 && len(r.descendants) < mostKept {
			r.spend(len(f.Order) / 16)
			r.descendants[w.node] = f.Descendants(w.node)
			return r.descendants[w.node][v.node]
		}
		for _, c := range f.Out[queue[0]] {
			r.spend(1 + len(f.Choices[c].To)/8)
			for _, to := range f.Choices[c].To {
				switch at := f.Position[to]; {
				case at > last || r.searched[to] == r.searches || f.Repeats(queue[0], to) && f.Holds(f.LevelOf[to], v.node):
				case at >= first:
					return true
				default:
					r.searched[to], queue = r.searches, append(queue, to)
				}
			}
		}
	}
	return false
}

// findClashes notes the earlier writes to a contested key that some run makes in parallel with this one.
func (r *run) findClashes(v *view, k *key, when formula, isReset bool) {
	name := k.Name.Text
	if !r.graph.Contested[name] && !r.graph.Updated[name] {
		return
	}
	for _, w := range k.writes {
		r.spend(1)
		found, wanted := r.found.Overlaps, r.graph.Updated
		if k.Reducer.Text == "" || isReset != w.isReset {
			found, wanted = r.found.Clashes, r.graph.Contested
		}
		if !w.noted && wanted[name] && r.meet(when, w.when) && !r.sees(v, w) {
			if found[name] == nil {
				found[name] = map[[2]int]bool{}
			}
			found[name][[2]int{min(w.node, v.node), max(w.node, v.node)}] = true
		}
	}
}

// repeated is the update that has the effect of one update for each of many items. Another gives one more such update.
func (r *run) repeated(k *key, count, update value, another func(tag string) value) (v value, whole bool) {
	switch k.Reducer.Text {
	case "append":
		each := r.lengthOf(r.allParts(update))
		length := count
		if low, high := r.rangeOf(each); low != 1 || high != 1 {
			length = only(r.newCount(min(low, 1), math.Inf(1)))
		}
		items := r.newStream(length, nil)
		items.item = func(tag string) value { return r.anyItem(r.allParts(another(tag)), tagOf(tag, items.id)) }
		items.untyped = slices.ContainsFunc(r.allParts(update), func(p part) bool { return p.many != nil && p.many.untyped })
		return r.arrayOf(items), false
	case "sum":
		if len(update) == 1 && update[0].constant == 1 {
			return count, false
		}
		return r.manyTimes(update), false
	case "merge":
		if len(update) == 1 && isLiteral(update[0].symbol) {
			return update, false
		}
		return only(r.bareObject(r.newSymbol(kindUnknown))), false
	case "expr":
		return r.unknown(), true
	}
	return update, false
}
