package rules

// One walk of a graph, in canonical order, finds the state at each node.
//
// Where one branch arrives at a time, that is the state on one of the edges that lead there.
// Where branches meet, a node also sees the writes of a branch that has turned away:
//
//	start: [a, b]
//	a: {set: {k: ...}, next: [{when: ..., to: clear}, {else: end}]}
//	clear: {set: {k: ""}, next: merge}
//	b: {next: merge}
//
// `merge` may see what `a` wrote. So within a branch, the states on the edges that are
// not taken travel along as strays, which count only where branches meet.
//
// At the heads of a loop, each key that the loop writes gets a vertex of its own, and
// the repeat edges feed it once the walk has come to them.

import (
	"math/bits"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
)

// The built-in state keys.
const (
	failuresKey    = "failures"
	deadLettersKey = "dead_letters"
)

// A graphFace has the values that pass between a graph and one that runs it.
type graphFace struct {
	inputs  map[string]datum
	outputs []namedDatum
	// fatal is the error that the graph fails with. The others are its record, however it ends.
	fatal, failures, deadLetters datum
	// reaches has, for each input, those of the values above that it can reach.
	reaches map[string][]datum
}

type namedDatum struct {
	name  string
	value datum
}

// A tracer adds the values of one graph.
type tracer struct {
	*readGraph
	graphFace
	g      *Graph
	keys   map[string]int
	height int // of a keyTree

	taken  []*keyTree // by choice
	strays []keyMerge // by choice
	loops  []*loopState
	faults []nodeFault // by node

	accompanied, accompaniedLoop []bool
	// ever has every value that the state can hold before `finally`.
	ever keyMerge
	// runError is `run.error`. It leaves out what goes wrong in `finally`.
	runError datum
}

// A nodeFault is what `error` holds after a node's failure.
type nodeFault struct{ message, item datum }

type loopState struct {
	state  *keyTree // at its heads
	strays keyMerge
	// repeated is the state on the latest repeat edge.
	repeated *keyTree
}

func traceGraph(r *readGraph, g *Graph) graphFace {
	t := &tracer{
		readGraph: r, g: g, keys: map[string]int{}, taken: make([]*keyTree, len(g.Flow.Choices)), strays: make([]keyMerge, len(g.Flow.Choices)),
		loops: make([]*loopState, len(g.Flow.Levels)), faults: make([]nodeFault, len(g.Nodes)), runError: r.add(),
		graphFace: graphFace{inputs: map[string]datum{}, fatal: r.add(), failures: r.add(), deadLetters: r.add()},
	}
	t.feed(t.fatal, t.runError)
	for _, key := range g.Plan.State {
		t.keys[key.Name] = len(t.keys)
	}
	t.keys[failuresKey] = len(g.Plan.State)
	t.keys[deadLettersKey] = len(g.Plan.State) + 1
	t.height = bits.Len(uint(len(t.keys)))
	t.accompanied, t.accompaniedLoop = g.Flow.Accompanied()
	for _, in := range g.Plan.Inputs {
		if g.Index > 0 {
			t.inputs[in.Name] = r.add()
		}
	}
	for i := range t.faults {
		t.faults[i] = nodeFault{r.add(), r.add()}
	}

	var first *keyTree
	var carried []dsl.Name
	if g.Tree.Thread != nil {
		carried = g.Tree.Thread.Keys
	}
	for _, key := range carried {
		first = first.with(t.height, t.keys[key.Text], r.add())
	}
	t.ever = t.merge(t.ever, first)
	for _, node := range g.Flow.Order {
		switch {
		case node == g.Flow.Start:
			t.enter(node, first, g.Tree.Start)
		case node == len(g.Nodes): // a stop can come at any time
			t.enter(node, t.ever.all, g.Tree.Finally)
		default:
			t.visit(g.Nodes[node])
		}
	}

	last := t.lastState()
	for _, key := range carried {
		words := remark{g, key.Span, "the thread carries `state.%[1]s` to the next run", key.Text, ""}
		t.feed(t.key(first, key.Text), t.remarked(t.key(last, key.Text), words))
	}
	t.traceOutputs(last)
	t.summarize()
	return t.graphFace
}

func (t *tracer) key(state *keyTree, name string) datum { return state.get(t.height, t.keys[name]) }

// enter takes `start` or `finally`.
func (t *tracer) enter(node int, state *keyTree, edge *dsl.Edge) {
	t.traceEdge(&readScope{tracer: t, state: state, inFinally: t.g.Flow.InFinally(node)}, edge)
	for _, c := range t.g.Flow.Out[node] {
		t.taken[c] = state
	}
}

func (t *tracer) visit(a *Actor) {
	f, level := t.g.Flow, t.g.Flow.LevelOf[a.Node]
	var state *keyTree
	var strays keyMerge
	if f.IsHead[a.Node] {
		loop := t.openLoop(level)
		state, strays = loop.state, loop.strays
	} else {
		state, strays = t.arrive([]int{a.Node}, flow.None)
	}
	if !t.accompanied[a.Node] {
		strays = keyMerge{}
	}
	onward, failed := t.traceNode(a, state)
	if !f.InFinally(a.Node) {
		t.ever = t.merge(t.merge(t.ever, failed), onward)
	}
	out := f.Out[a.Node]
	stateOn := func(c int) *keyTree {
		if f.Choices[c].Fallback {
			return failed
		}
		return onward
	}
	if t.accompanied[a.Node] && len(out) > 1 {
		for _, c := range out {
			strays = t.merge(strays, stateOn(c))
		}
	}
	for _, c := range out {
		t.taken[c], t.strays[c] = stateOn(c), strays
		for _, to := range f.Choices[c].To {
			if f.Repeats(a.Node, to) {
				t.repeat(t.loops[f.LevelOf[to]], stateOn(c))
			}
		}
	}
	// The next pass, and what follows the loop, wait for every branch of this one.
	for ; level > 0; level = f.Levels[level].Parent {
		if t.isWide(level) {
			t.feedHeads(level, a)
		}
	}
}

// isWide reports a loop whose heads stand for every state within it.
func (t *tracer) isWide(level int) bool { return t.g.Flow.Forks(level) || t.accompaniedLoop[level] }

func (t *tracer) feedHeads(level int, a *Actor) {
	for _, key := range t.keysWrittenBy(a) {
		for _, c := range t.g.Flow.Out[a.Node] {
			t.feed(t.loops[level].state.get(t.height, key), t.taken[c].get(t.height, key))
		}
	}
}

func (t *tracer) repeat(loop *loopState, state *keyTree) {
	t.feedAll(loop.state, loop.repeated, state)
	loop.repeated = state
}

// feedAll feeds the keys of heads with those of next, as it has been fed with those of last.
// Only a key that the loop writes can differ, and each of those has a vertex of its own.
func (t *tracer) feedAll(heads, last, next *keyTree) {
	switch {
	case heads == nil || next == nil || next == last || next == heads:
	case heads.isLeaf():
		t.feed(heads.value, next.value)
	default:
		for i := range heads.halves {
			t.feedAll(heads.halves[i], last.half(i), next.halves[i])
		}
	}
}

func (t *tracer) keysWrittenBy(a *Actor) []int {
	n := t.g.Tree.Nodes[a.Node]
	keys := []int{t.keys[failuresKey], t.keys[deadLettersKey]}
	for _, write := range n.Set {
		keys = append(keys, t.keys[write.Key.Text])
	}
	for _, reset := range n.Reset {
		keys = append(keys, t.keys[reset.Text])
	}
	return keys
}

func (t *tracer) openLoop(level int) *loopState {
	if t.loops[level] != nil {
		return t.loops[level]
	}
	loop := &loopState{}
	loop.state, loop.strays = t.arrive(t.g.Flow.Levels[level].Heads, level)
	var keys []int
	for _, node := range t.g.Flow.Nodes(level) {
		keys = append(keys, t.keysWrittenBy(t.g.Nodes[node])...)
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		loop.state = loop.state.with(t.height, key, t.add(loop.state.get(t.height, key)))
	}
	t.loops[level] = loop
	return loop
}

// arrive merges the edges into a node, or those from outside into the heads of a loop.
func (t *tracer) arrive(nodes []int, loop int) (state *keyTree, strays keyMerge) {
	f := t.g.Flow
	var merged keyMerge
	meets := false
	for _, node := range nodes {
		meets = meets || f.Meets(node)
		for _, c := range f.In[node] {
			if from := f.Choices[c].From; loop != flow.None && f.Holds(loop, from) {
				continue
			}
			along, alongStrays := t.along(c, node)
			merged = t.merge(merged, along)
			if strays.all == nil {
				strays = alongStrays
			} else {
				strays = t.merge(strays, alongStrays.all)
			}
		}
	}
	if meets {
		merged = t.merge(merged, strays.all)
	}
	return merged.all, strays
}

// along is the state on an edge, which may leave loops. With None, it leaves them all.
func (t *tracer) along(choice, to int) (state *keyTree, strays keyMerge) {
	f := t.g.Flow
	state, strays = t.taken[choice], t.strays[choice]
	for level := f.LevelOf[f.Choices[choice].From]; level > 0 && (to == flow.None || !f.Holds(level, to)); level = f.Levels[level].Parent {
		if f.Forks(level) {
			state = t.loops[level].state
		}
		if t.accompaniedLoop[level] {
			strays = t.merge(strays, t.loops[level].state)
		}
	}
	return state, strays
}

// lastState is the state when the run has ended well. Each branch has then come to `end`.
func (t *tracer) lastState() *keyTree {
	var last keyMerge
	for _, node := range t.g.Flow.Order {
		for _, c := range t.g.Flow.Out[node] {
			if len(t.g.Flow.Choices[c].To) == 0 && !t.g.Flow.InFinally(node) {
				state, _ := t.along(c, flow.None)
				last = t.merge(last, state)
			}
		}
	}
	return last.all
}

func (t *tracer) traceOutputs(last *keyTree) {
	output := func(name dsl.Name, value datum) {
		words := remark{t.g, name.Span, "`%[1]s` gives it back as the output `%[2]s`", t.g.Plan.Name, name.Text}
		t.outputs = append(t.outputs, namedDatum{name.Text, t.remarked(value, words)})
	}
	if t.g.Tree.Outputs == nil {
		for _, key := range t.g.Tree.State {
			output(key.Name, t.key(last, key.Name.Text))
		}
		return
	}
	s := &readScope{tracer: t, state: last}
	for _, field := range t.g.Tree.Outputs.Fields {
		output(field.Key, s.template(field.Value))
		t.feed(t.runError, s.errorOf(field.Value))
	}
}

// summarize finds what each input of a subgraph can reach within it.
func (t *tracer) summarize() {
	isExit := map[datum]bool{t.fatal: true, t.failures: true, t.deadLetters: true}
	for _, output := range t.outputs {
		isExit[output.value] = true
	}
	t.reaches = map[string][]datum{}
	for name, input := range t.inputs {
		seen := map[datum]bool{input: true}
		for queue := []datum{input}; len(queue) > 0; queue = queue[1:] {
			if isExit[queue[0]] {
				t.reaches[name] = append(t.reaches[name], queue[0])
			}
			for _, l := range t.links[queue[0]] {
				if l.kind == plainLink && !seen[l.to] {
					seen[l.to], queue = true, append(queue, l.to)
				}
			}
		}
	}
}
