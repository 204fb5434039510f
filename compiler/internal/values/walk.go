package values

import (
	"math"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
)

// A run of the analysis goes once through the graph, in canonical order.
type run struct {
	*world
	graph *Graph
	precision
	found *findings
	proof *proof // nil unless claims are being proved

	inputs   value
	env      value
	endedRun value // `run`, once `finally` has begun
	keys     map[string]*key
	clock    int // counts the writes
	visits   int
	arrivals [][]arrival
	ends     []arrival
	refusals int  // counts the faults that evaluation has met, told or not
	forks    bool // the graph has a fan-out

	searches       int
	searched       []int          // by node: the last search of sees that met it
	descendants    map[int][]bool // of the writers for which such a search was long
	resultShapes   map[int]shape
	actionShapes   map[dsl.ActionSpec]actionShapes
	argumentShapes map[argument]shape
}

// precision says how much a run of the analysis keeps apart.
type precision struct {
	passes         int   // how many passes of each loop it follows exactly
	maxHeight      int32 // the longest chain of tests that is kept for a path
	maxWorkForNode int   // past it, the way to a node is forgotten
	maxWorkForRead int   // past it, what a reducer has made of a key is forgotten
}

const unlimited = math.MaxInt32

func (r *run) tooTall(f formula) bool { return r.heights[f] > r.maxHeight }

// A pass is one turn of a loop, or the graph's own level.
type pass struct {
	level, start int // start is the clock's time when it began
	number       int
	outer        *pass
	// general marks the pass that stands for all the later ones, and whatever is inside it.
	general bool
	left    formula // the runs that have left the loop
	repeats []repeat
}

type repeat struct {
	arrival
	head int
}

func (w *world) newRun(g *Graph, p precision, atDefaults bool) *run {
	nodes := g.Flow.Start
	r := &run{
		world: w, graph: g, precision: p, found: newFindings(nodes),
		keys: make(map[string]*key, len(g.Tree.State)), arrivals: make([][]arrival, nodes), searched: make([]int, nodes),
		descendants: map[int][]bool{}, resultShapes: map[int]shape{}, actionShapes: map[dsl.ActionSpec]actionShapes{}, argumentShapes: map[argument]shape{},
		forks: slices.ContainsFunc(g.Flow.Choices, func(c flow.Choice) bool { return len(c.To) > 1 }),
	}
	r.inputs, r.env = r.given(g.Tree.Inputs, atDefaults), r.given(g.Tree.Env, atDefaults)
	return r
}

// given is the object of the inputs, or of the settings.
func (r *run) given(inputs []*dsl.Input, atDefaults bool) value {
	declared := make(map[string]*dsl.Input, len(inputs))
	for _, in := range inputs {
		declared[in.Name.Text] = in
	}
	s := r.newObject(&object{has: func(*symbol) formula { return always }})
	s.object.field = func(key *symbol) value {
		return r.remember(ask("field", s, key), func() value {
			name, _ := key.constant.(string)
			switch in := declared[name]; {
			case in == nil:
				return r.unknown()
			case atDefaults && typeOfJSON(in.Default.JSON()) == "number":
				return r.literal(in.Default.JSON())
			default:
				return r.typed(r.newSymbol(kindUnknown), shapeOf(in.Schema.JSON))
			}
		})
	}
	return only(s)
}

func (r *run) walk() {
	tree := r.graph.Tree
	for _, declared := range tree.State {
		r.keys[declared.Name.Text] = r.newKey(declared)
	}
	for _, name := range [...]string{failures, deadLetters} {
		r.keys[name] = r.newKey(&dsl.StateKey{Name: dsl.Name{Text: name}, Reducer: dsl.Name{Text: "append"}})
	}
	top := &pass{}
	start := &visit{node: r.graph.Flow.Start, pass: top, guard: always}
	if tree.Thread != nil {
		r.joinThread(&setting{run: r, visit: start, guard: always, view: r.newView(start, always)})
	}
	r.follow(&setting{run: r, visit: start, guard: always, view: r.newView(start, always)}, tree.Start, nil)
	ended := r.not(r.level(top, r.not(start.routed)))
	if !r.forks {
		ended = r.arriving(r.ends)
	}
	if ended != never {
		end := &visit{node: flow.None, pass: top, guard: ended, arrivals: r.ends}
		r.found.reached[end.node+1] = r.unguessed(ended) != never
		if r.proof != nil {
			r.proof.ended(end)
		} else {
			r.outputs(&setting{run: r, visit: end, guard: ended, view: r.newView(end, ended)})
		}
	}
	if tree.Finally != nil {
		r.finally(top, ended)
	}
}

// level follows one pass. Lost has the runs that a failure has ended: an edge from a
// parallel branch may still lead on in those, but what waits for both never starts.
func (r *run) level(p *pass, lost formula) formula {
	members := r.graph.Flow.Levels[p.level].Members
	lostAfter, awaited := make([]formula, len(members)), make([]bool, len(members))
	for i, member := range members {
		before := lost
		for _, earlier := range member.WaitsFor {
			before, awaited[earlier] = r.joinLost(before, lostAfter[earlier]), true
		}
		if member.Node == flow.None {
			lostAfter[i] = r.loop(member.Loop, p, before)
		} else {
			lostAfter[i] = r.joinLost(before, r.enter(member.Node, p, before))
		}
	}
	for i := range members {
		if !awaited[i] {
			lost = r.joinLost(lost, lostAfter[i])
		}
	}
	return lost
}

func (r *run) joinLost(a, b formula) formula {
	if !r.forks { // a run on a single branch is lost to all that follows anyway
		return never
	}
	lost := r.or(a, b)
	if r.tooTall(lost) {
		r.drop(lost)
		return never
	}
	return lost
}

func (r *run) enter(node int, p *pass, lost formula) formula {
	v := &visit{node: node, pass: p, arrivals: r.arrivals[node], work: r.work}
	r.arrivals[node] = nil
	if v.guard = r.arriving(v.arrivals); r.forks {
		// Where many long paths meet this can be costly. Without it there are only more runs.
		const mostWork = 50_000
		if leaveOut := func() { v.guard = r.minus(v.guard, lost) }; r.maxHeight == unlimited {
			r.affords(mostWork, leaveOut)
		} else {
			leaveOut()
		}
	}
	if v.guard == never {
		return never
	}
	// It comes after the earliest edge, and after each that is always taken.
	v.progress = progress{math.MaxInt, math.MaxInt64}
	for _, a := range v.arrivals {
		v.progress = progress{min(v.steps, a.steps), min(v.waited, a.waited)}
	}
	for _, a := range v.arrivals {
		if r.proof == nil && (a.steps > v.steps || a.waited > v.waited) && r.within(v.guard, a.when) {
			v.progress = progress{max(v.steps, a.steps), max(v.waited, a.waited)}
		}
	}
	v.steps++
	r.found.reached[node+1] = r.found.reached[node+1] || r.unguessed(v.guard) != never
	r.visits++
	v.number = r.visits
	cut := never
	if r.proof != nil {
		cut = r.proof.cutBefore(v)
		v.guard = r.minus(v.guard, cut)
	}
	return r.joinLost(cut, r.visitNode(v, r.graph.Tree.Nodes[node]))
}

func (r *run) arriving(arrivals []arrival) formula {
	// Neighbours on a long path share most of their tests, so halves are joined much faster than one edge after another.
	if half := len(arrivals) / 2; half > 1 && r.maxHeight == unlimited {
		return r.or(r.arriving(arrivals[:half]), r.arriving(arrivals[half:]))
	}
	runs := never
	for _, a := range arrivals {
		if runs = r.or(runs, a.when); r.tooTall(runs) && len(arrivals) > 1 {
			return r.forgetAll(arrivals)
		}
	}
	return runs
}

func (r *run) forgetAll(arrivals []arrival) formula {
	runs := r.and(r.guess(), r.vagueBit())
	for _, a := range arrivals {
		if r.drop(a.when); r.unguessed(a.when) != never {
			runs = r.or(runs, r.vagueBit())
			break
		}
	}
	return runs
}

func (r *run) send(a arrival, to int) {
	f, p := r.graph.Flow, a.from.pass
	for ; !f.Holds(p.level, to); p = p.outer {
		p.left = r.or(p.left, a.when)
	}
	if f.Repeats(a.from.node, to) {
		p.repeats = append(p.repeats, repeat{a, to})
	} else {
		r.arrivals[to] = append(r.arrivals[to], a)
	}
}

// deepestExact is how many loops inside each other are followed pass by pass.
const deepestExact = 3

// loop follows the first passes of a loop exactly, and then one that stands for all the rest.
func (r *run) loop(level int, outer *pass, lost formula) formula {
	l := r.graph.Flow.Levels[level]
	// A success in a later pass may be followed by more passes. To see those too, a second pass stands for the last.
	generalPasses, generalSoFar := 1, 0
	if r.proof != nil && r.proof.owesIn(level) {
		generalPasses = 2
	}
	for number := 1; ; number++ {
		var waiting []arrival
		for _, head := range l.Heads {
			waiting = append(waiting, r.arrivals[head]...)
		}
		if len(waiting) == 0 {
			return lost
		}
		p := &pass{level: level, number: number, outer: outer}
		late := !slices.ContainsFunc(waiting, func(a arrival) bool { return !r.graph.isLate(l.Heads[0], a.steps+1, a.waited) })
		if p.general = outer.general || generalSoFar > 0 || late || number > r.passes || r.work > r.budget/4 || l.Depth > deepestExact; p.general {
			generalSoFar++
			r.found.Open[level] = r.found.Open[level] || !outer.general
			if !outer.general && !late {
				r.found.cutShort[level] = true
			}
			entering := r.arriving(waiting)
			lost = r.joinLost(lost, r.minus(entering, r.guess()))
			r.generalise(level, waiting[0], r.and(entering, r.guess()))
		}
		p.start = r.clock
		lost = r.level(p, lost)
		for _, again := range p.repeats {
			switch again.when = r.minus(again.when, p.left); {
			case generalSoFar == generalPasses:
				lost = r.joinLost(lost, again.when)
			case again.when != never:
				r.arrivals[again.head] = append(r.arrivals[again.head], again.arrival)
			}
		}
	}
}

// generalise starts the pass that stands for any later one: at any of the heads, after
// any failure, and with anything in the keys that the loop writes.
func (r *run) generalise(level int, first arrival, entering formula) {
	f := r.graph.Flow
	heads := f.Levels[level].Heads
	for _, head := range heads {
		for _, a := range r.arrivals[head] {
			first.progress = progress{min(first.steps, a.steps), min(first.waited, a.waited)}
		}
	}
	for _, head := range heads {
		a := first
		a.when, a.failure = entering, nil
		if len(heads) > 1 {
			a.when = r.and(a.when, r.newBit())
		}
		r.arrivals[head] = []arrival{a}
		if slices.ContainsFunc(f.In[head], func(c int) bool { return f.Choices[c].Fallback }) {
			a.when, a.failure = r.and(a.when, r.newBit()), only(r.bareObject(r.newSymbol(kindUnknown)))
			r.arrivals[head] = append(r.arrivals[head], a)
		}
	}
	changed := map[string]bool{}
	for _, id := range f.Nodes(level) {
		n := r.graph.Tree.Nodes[id]
		r.spend(1)
		if r.proof == nil || r.proof.writesAndRepeats(level, n) {
			for _, name := range keysWrittenBy(n) {
				changed[name.field] = true
			}
		}
		if r.survivesFailure(id) || specOf(n).HasParts() {
			changed[failures], changed[deadLetters] = true, true
		} else if n.Enough.Given {
			changed[failures] = true
		}
	}
	for _, name := range sortedNames(changed) {
		k := r.keys[name]
		if k == nil {
			continue
		}
		anything := r.unknown()
		if r.proof != nil && k.Reducer.Text == "last" || k.Reducer.Text == "" {
			anything = r.typed(anything[0].symbol, k.shape)
		}
		if k.Default != nil || k.Reducer.Text != "" { // a `reset` may put it back
			anything = r.either(r.and(r.newBit(), truly(!k.start[0].isUnset(name))), k.start, anything)
		}
		if r.proof != nil {
			anything = r.proof.constantsWritten(level, k, anything)
		}
		r.record(k, write{node: heads[0], when: r.and(entering, r.newBit()), update: anything, whole: true, noted: true})
	}
}
