package compiler_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
)

var graphCount = flag.Int("graphs", 2000, "how many random graphs the property test tries")

// Small random graphs are run in every way that they can run, by an interpreter
// that shares no code with the compiler. Node sets are bit masks.

const toyKeys = 2

type toyNode struct {
	next, fallback [][]int // routes; an empty one is `end`
	deadLetter     bool
	skippable      bool
	writes         uint // keys
}

type toy struct {
	start [][]int
	nodes []toyNode
}

func randomToy(r *rand.Rand, loops bool) toy {
	size := 3 + r.IntN(5)
	routes := func(from, count int) [][]int {
		list := make([][]int, count)
		for i := range list {
			for range []int{0, 1, 1, 1, 1, 2, 2, 3}[r.IntN(8)] {
				to := from + 1 + r.IntN(min(size-from, 4))
				if loops && from >= 0 && r.IntN(6) == 0 {
					to = r.IntN(from + 1)
				}
				if to < size && !slices.Contains(list[i], to) {
					list[i] = append(list[i], to)
				}
			}
		}
		return list
	}
	g := toy{start: routes(-1, 1+r.IntN(4)/3)}
	for id := range size {
		n := toyNode{next: routes(id, 1+r.IntN(2)), skippable: r.IntN(12) == 0, writes: r.UintN(1<<toyKeys) & (r.UintN(1<<toyKeys) | 1)}
		switch r.IntN(10) {
		case 0, 1:
			n.fallback = routes(id, 1)
		case 2:
			n.deadLetter = true
		}
		g.nodes = append(g.nodes, n)
	}
	return g
}

// yaml writes the nodes in a random order. Each reads every key. Before each
// stands one that throws its dice, so that no two conditions are related.
func (g toy) yaml(r *rand.Rand) (text string, nodeAt map[int]int) {
	edge := func(dice string, routes [][]int) string {
		parts := make([]string, len(routes))
		for i, route := range routes {
			to := "end"
			if len(route) > 0 {
				to = "[d" + strings.ReplaceAll(fmt.Sprint(route), " ", ", d")[1:]
			}
			if parts[i] = fmt.Sprintf("{when: %s == %d, to: %s}", dice, i, to); len(routes) == 1 {
				return to
			} else if i == len(routes)-1 {
				parts[i] = "{else: " + to + "}"
			}
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	const reads = `{a: "${{ state.k0 }}", b: "${{ state.k1 }}"}`
	state := "state: {k0: any, k1: any"
	for id := range g.nodes {
		state += fmt.Sprintf(", d%d: object", id)
	}
	lines := []string{"name: toy", "inputs: {x: integer}", state + "}", "outputs: " + reads, "start: " + edge("inputs.x", g.start), "limits: {max_steps: 0}", "nodes:"}
	nodeAt = map[int]int{4: len(g.nodes)}
	for _, id := range r.Perm(len(g.nodes)) {
		n := g.nodes[id]
		dice := fmt.Sprint("state.d", id)
		lines = append(lines, fmt.Sprintf(`  d%d: {call: {func: f}, set: {d%[1]d: "${{ result }}"}, next: n%[1]d}`, id))
		line := fmt.Sprintf("  n%d: {call: {func: f, with: %s}, next: %s", id, reads, edge(dice+".route", n.next))
		line += []string{"", ", set: {k0: 1}", ", set: {k1: 1}", ", set: {k0: 1, k1: 1}"}[n.writes]
		if n.skippable {
			line += ", if: " + dice + ".acts"
		}
		if n.deadLetter {
			line += ", fallback: dead_letter"
		} else if n.fallback != nil {
			line += ", fallback: " + edge(dice, n.fallback)
		}
		lines = append(lines, line+"}")
		nodeAt[len(lines)] = id
	}
	return strings.Join(lines, "\n") + "\n", nodeAt
}

func mask(nodes []int) (set uint) {
	for _, node := range nodes {
		set |= 1 << node
	}
	return set
}

func has(set uint, member int) bool { return set&(1<<member) != 0 }

// An explorer finds what the runs of a toy can do.
type explorer struct {
	toy
	next     []uint
	unset    []uint // by node, and last for the outputs: the keys that it can find unset
	parallel map[[2]int]bool
	memo     map[[3]uint][]outcome
}

// An outcome is one way for a node, a loop or a pass to finish.
type outcome struct{ targets, written, ran uint }

func explore(g toy) *explorer {
	e := &explorer{toy: g, unset: make([]uint, len(g.nodes)+1), parallel: map[[2]int]bool{}, memo: map[[3]uint][]outcome{}}
	for _, n := range g.nodes {
		e.next = append(e.next, mask(slices.Concat(slices.Concat(n.next, n.fallback)...)))
	}
	for _, route := range g.start {
		for _, o := range e.pass(1<<len(g.nodes)-1, 0, mask(route), 0) {
			e.unset[len(g.nodes)] |= ^o.written
		}
	}
	return e
}

// reach returns, by node, where edges within a level lead, repeats aside.
func (e *explorer) reach(level, heads uint) []uint {
	reach := make([]uint, len(e.nodes))
	for range e.nodes {
		for from := range e.nodes {
			for to := range e.nodes {
				if has(level, from) && has(e.next[from]&level&^heads, to) {
					reach[from] |= 1<<to | reach[to]
				}
			}
		}
	}
	return reach
}

// pass runs a level once, from the given targets, with some keys already written.
func (e *explorer) pass(level, heads, targets, written uint) (outcomes []outcome) {
	reach := e.reach(level, heads)
	var members [][]int
	for done := ^level; done != ^uint(0); {
		for node := range e.nodes {
			member, ready := []int{}, !has(done, node)
			for other := range e.nodes {
				if other == node || has(reach[node], other) && has(reach[other], node) {
					member = append(member, other)
				} else if has(reach[other], node) && !has(done, other) {
					ready = false
				}
			}
			if ready {
				members, done = append(members, member), done|mask(member)
			}
		}
	}
	results := make([]outcome, len(members))
	var step func(i int)
	step = func(i int) {
		if i == len(members) {
			all := outcome{written: written}
			for _, o := range results {
				all = outcome{all.targets | o.targets&(heads|^level), all.written | o.written, all.ran | o.ran}
			}
			if !slices.Contains(outcomes, all) {
				outcomes = append(outcomes, all)
			}
			return
		}
		node, own := members[i][0], mask(members[i])
		taken, seen, beside := targets, written, uint(0)
		for j, o := range results[:i] {
			if taken |= o.targets &^ heads; has(reach[members[j][0]], node) {
				seen |= o.written
			} else {
				beside |= o.ran
			}
		}
		ways := []outcome{{}}
		if taken&own != 0 && has(reach[node], node) {
			ways = e.loop(own, taken&own, seen)
		} else if taken&own != 0 {
			ways = e.node(node, seen)
		}
		for _, results[i] = range ways {
			e.noteParallel(beside, results[i].ran)
			step(i + 1)
		}
	}
	step(0)
	return outcomes
}

func (e *explorer) noteParallel(these, those uint) {
	for a := 0; these>>a != 0 && those != 0; a++ {
		for b := range e.nodes {
			if has(these, a) && has(those, b) {
				e.parallel[[2]int{min(a, b), max(a, b)}] = true
			}
		}
	}
}

func (e *explorer) node(id int, seen uint) (ways []outcome) {
	n := e.nodes[id]
	e.unset[id] |= ^seen
	for _, route := range n.next {
		ways = append(ways, outcome{mask(route), n.writes, 1 << id})
		if n.deadLetter || n.skippable {
			ways = append(ways, outcome{mask(route), 0, 1 << id})
		}
	}
	for _, route := range n.fallback {
		ways = append(ways, outcome{mask(route), 0, 1 << id})
	}
	return ways
}

func (e *explorer) loop(level, entered, seen uint) (ways []outcome) {
	if known, ok := e.memo[[3]uint{level, entered, seen}]; ok {
		return known
	}
	heads := mask(slices.Concat(e.start...))
	for node, next := range e.next {
		if !has(level, node) {
			heads |= next
		}
	}
	heads &= level
	queue := []outcome{{entered, seen, 0}}
	for i := 0; i < len(queue); i++ {
		for _, o := range e.pass(level, heads, queue[i].targets, queue[i].written) {
			o.ran |= queue[i].ran
			list := &queue
			if o.targets&^level != 0 || o.targets == 0 { // leaving wins
				o.targets, list = o.targets&^level, &ways
			}
			if !slices.Contains(*list, o) {
				*list = append(*list, o)
			}
		}
	}
	e.memo[[3]uint{level, entered, seen}] = ways
	return ways
}

type verdicts struct{ graphs, right, alarms, graphsWithAlarm int }

// connectedToy gives a toy whose nodes can all be reached, with a loop or without.
func connectedToy(r *rand.Rand, loops bool) toy {
	for {
		g := randomToy(r, loops)
		e := &explorer{toy: g}
		for _, n := range g.nodes {
			e.next = append(e.next, mask(slices.Concat(slices.Concat(n.next, n.fallback)...)))
		}
		all, cyclic := uint(1)<<len(g.nodes)-1, false
		reach, reached := e.reach(all, 0), mask(slices.Concat(g.start...))
		for _, node := range slices.Concat(g.start...) {
			reached |= reach[node]
		}
		for node := range g.nodes {
			cyclic = cyclic || has(reach[node], node)
		}
		if reached == all && cyclic == loops {
			return g
		}
	}
}

func TestAnalysesAgreeWithExhaustiveExecution(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var plain, looping verdicts
	for plain.graphs+looping.graphs < *graphCount {
		cyclic := looping.graphs < plain.graphs
		g := connectedToy(r, cyclic)
		text, nodeAt := g.yaml(r)
		found, usable := findings(t, text, nodeAt)
		if !usable {
			continue
		}
		tally := &plain
		if cyclic {
			tally = &looping
		}
		truth := explore(g).truth()
		for fact := range truth {
			if !found[fact] && !strings.HasPrefix(fact, "parallel") {
				t.Fatalf("missed: %s\n%s", fact, text)
			}
		}
		before := tally.alarms
		for fact := range found {
			switch {
			case truth[fact]:
				tally.right++
			case !cyclic || !strings.HasPrefix(fact, "unset"):
				t.Fatalf("false alarm: %s\n%s", fact, text)
			default:
				tally.alarms++
			}
		}
		tally.graphs++
		tally.graphsWithAlarm += min(1, tally.alarms-before)
	}
	t.Logf("without loops %+v; with loops %+v", plain, looping)
	if plain.right < plain.graphs || looping.right < looping.graphs {
		t.Error("the graphs have too few mistakes to show anything")
	}
	if looping.graphsWithAlarm*100 > looping.graphs {
		t.Errorf("more than 1%% of the graphs with loops have a false alarm: %+v", looping)
	}
}

func (e *explorer) truth() map[string]bool {
	facts := map[string]bool{}
	for key := range toyKeys {
		for node, unset := range e.unset {
			if has(unset, key) {
				facts[fmt.Sprintf("unset k%d at %d", key, node)] = true
			}
		}
		for pair := range e.parallel {
			if has(e.nodes[pair[0]].writes&e.nodes[pair[1]].writes, key) {
				facts[fmt.Sprintf("conflict on k%d", key)], facts[fmt.Sprintf("parallel %v", pair)] = true, true
			}
		}
	}
	return facts
}

// findings words a graph's diagnostics as truth does. A graph whose loops leak
// or never finish is of no use: some of its nodes cannot run at all.
func findings(t *testing.T, text string, nodeAt map[int]int) (facts map[string]bool, usable bool) {
	t.Helper()
	facts = map[string]bool{}
	project := compiler.Project{SkipWarnings: true}
	for _, d := range project.CompileSource("toy.graph.yaml", []byte(text)).Diagnostics {
		var a, b, key int
		switch d.Code {
		case "leaky-loop", "no-exit":
			return nil, false
		case "unset-read":
			_, after, _ := strings.Cut(d.Message, "`state.")
			facts[fmt.Sprintf("unset %s at %d", after[:2], nodeAt[d.Line])] = true
		case "reducer-conflict":
			if _, err := fmt.Sscanf(d.Message, "`n%d` and `n%d` can run in parallel and both write `k%d`", &a, &b, &key); err != nil {
				t.Fatal(d.Message, err)
			}
			facts[fmt.Sprintf("conflict on k%d", key)], facts[fmt.Sprintf("parallel %v", [2]int{min(a, b), max(a, b)})] = true, true
		default:
			if d.Severity == "error" {
				t.Fatalf("%s: %s\n%s", d.Code, d.Message, text)
			}
		}
	}
	return facts, true
}
