package faults_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/graphc/graphc/compiler/faults"
)

var cases = flag.Int("cases", 150, "random projects for each property test")

// timed has a main graph whose node `subject` is a subgraph. The node after it
// fails on purpose, which records the time on the virtual clock.
type timed struct {
	*project
	random    *rand.Rand
	files     int
	calls     []string
	questions []string
}

func newTimed(t *testing.T, seed int) *timed {
	return &timed{project: newProject(t), random: rand.New(rand.NewPCG(uint64(seed), 1))}
}

func (g *timed) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *timed) duration(most int) string { return fmt.Sprintf("%ds", 1+g.random.IntN(most)) }

func (g *timed) writeMain(subject, limits object) {
	subject["next"], subject["fallback"] = "clock", "clock"
	g.write("main.yaml", object{
		"name": "main", "start": "subject", "limits": limits,
		"nodes":   object{"subject": subject, "clock": object{"fail": "now", "fallback": "end"}},
		"outputs": object{"seen": "${{ state.failures[-1].at }}"},
	})
}

func (g *timed) subgraph(start []string, nodes, limits object) object {
	g.files++
	name := fmt.Sprint("g", g.files)
	g.write(name+".yaml", object{"name": name, "start": start, "nodes": nodes, "limits": limits})
	return object{"graph": object{"file": name + ".yaml"}}
}

func (g *timed) limits() object {
	limits := object{}
	if !g.oneIn(3) {
		limits["concurrency"] = 1 + g.random.IntN(3)
	}
	return limits
}

func (g *timed) retry(errors ...string) object {
	return object{"max_attempts": 2 + g.random.IntN(2), "delay": g.duration(3), "max_delay": "4s", "jitter": false, "errors": errors}
}

func (g *timed) anyNode(path string, depth int) object {
	var n object
	switch kind := g.random.IntN(12); {
	case kind < 3 && depth > 0:
		return g.anySubgraph(path, depth-1)
	case kind == 3:
		return object{"wait": g.duration(5)}
	case kind == 4:
		g.questions = append(g.questions, path)
		return object{"interrupt": object{"message": "Well?"}, "timeout": g.duration(9)}
	default:
		n = call()
	}
	g.calls, n["timeout"] = append(g.calls, path), g.duration(6)
	if g.oneIn(3) {
		n["retry"] = g.retry([]string{"timeout", "connection"}[g.random.IntN(2)])
	}
	return n
}

// anySubgraph has edges that run forward at random, and now and then a loop.
func (g *timed) anySubgraph(path string, depth int) object {
	size := 1 + g.random.IntN(6)
	nodes, reached, limits := object{}, map[string]bool{}, g.limits()
	edge := func(from int) (targets []string) {
		for to := from + 1; to < size; to++ {
			if name := fmt.Sprint("n", to); g.oneIn(5) {
				targets, reached[name] = append(targets, name), true
			}
		}
		if targets == nil {
			return []string{"end"}
		}
		return targets
	}
	var start []string
	for i := range size {
		name := fmt.Sprint("n", i)
		n := g.anyNode(path+"/"+name, depth)
		nodes[name], n["next"] = n, edge(i)
		switch kind := g.random.IntN(20); {
		case kind < 10:
			n["fallback"] = "dead_letter"
		case kind < 16:
			n["fallback"] = edge(i)
		case kind == 16:
			n["fallback"], limits["deadline"] = name, g.duration(15)
		}
		if !reached[name] {
			start = append(start, name)
		}
	}
	if g.oneIn(5) {
		limits["deadline"] = g.duration(15)
	}
	n := g.subgraph(start, nodes, limits)
	if g.oneIn(5) {
		n["timeout"] = g.duration(15)
	}
	if g.oneIn(3) {
		n["retry"] = g.retry([]string{"timeout", "subgraph"}[g.random.IntN(2)])
	}
	return n
}

// times runs first with every attempt timing out, and then with random ends.
func (g *timed) times(randomRuns int) (times []faults.Seconds) {
	timeout := object{"error": "timeout"}
	ends := []object{timeout, timeout, timeout, {"error": "connection"}, {"result": 1}}
	slow, tests := object{}, []object{{}}
	for _, path := range append(g.calls, g.questions...) {
		slow[path] = timeout
	}
	for range randomRuns {
		mocks := object{}
		for _, path := range g.calls {
			mocks[path] = []object{ends[g.random.IntN(5)], ends[g.random.IntN(5)], ends[g.random.IntN(5)]}
		}
		tests = append(tests, object{"mocks": mocks})
	}
	for _, run := range g.run(slow, tests) {
		at, err := time.Parse(time.RFC3339, strings.Trim(run.output, `"`))
		if err != nil {
			g.Fatal(run, g.sources)
		}
		times = append(times, faults.Seconds(at.Sub(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).Seconds()))
	}
	return times
}

func TestNoRunTakesLongerThanTheWorstCase(t *testing.T) {
	bounded, reached := 0, 0
	for seed := range *cases {
		g := newTimed(t, seed)
		g.writeMain(g.anySubgraph("subject", 2), g.limits())
		worst := g.find(g.analyze(), "subject").WorstCase
		var longest faults.Seconds
		for _, took := range g.times(5) {
			longest = max(longest, took)
		}
		if longest > worst+1e-6 {
			t.Fatalf("seed %d: a run took %v, and the worst case is %v%s", seed, longest, worst, g.sources)
		}
		if worst.Bounded() {
			bounded++
		}
		if longest.String() == worst.String() {
			reached++
		}
	}
	t.Logf("of %d worst cases, %d are bounded and %d were reached", *cases, bounded, reached)
	if bounded < *cases*3/4 || reached < *cases/5 {
		t.Error("the bounds are too loose to be of use")
	}
}

// The shapes are a row, equal nodes side by side, and any nodes on one slot.
func TestSimpleShapesReachTheWorstCase(t *testing.T) {
	for seed := range *cases {
		g := newTimed(t, seed)
		inner, outer, size := g.limits(), object{}, 1+g.random.IntN(7)
		inRow, equal, same := seed%3 == 0, seed%3 == 1, g.duration(6)
		if !inRow && !equal {
			inner["concurrency"] = 1
		}
		if g.oneIn(2) { // the limit holds wherever it is set, and it is set once
			inner, outer = outer, inner
		}
		if g.oneIn(4) {
			inner["deadline"] = g.duration(10)
		}
		nodes := object{}
		var start []string
		for i := range size {
			name, n := fmt.Sprint("n", i), call()
			n["timeout"], n["next"], n["fallback"] = g.duration(6), "end", "dead_letter"
			if equal {
				n["timeout"] = same
			}
			if inRow && g.oneIn(2) {
				n["retry"] = g.retry("timeout")
			}
			if inRow && i+1 < size {
				n["next"] = fmt.Sprint("n", i+1)
			}
			if !inRow || i == 0 {
				start = append(start, name)
			}
			nodes[name], g.calls = n, append(g.calls, "subject/"+name)
		}
		subject := g.subgraph(start, nodes, inner)
		if g.oneIn(2) {
			subject["retry"] = g.retry("connection", "5xx") // a subgraph never fails with these
		}
		g.writeMain(subject, outer)
		worst, took := g.find(g.analyze(), "subject").WorstCase, g.times(0)[0]
		if took.String() != worst.String() {
			t.Fatalf("seed %d: the run took %v, and the worst case is %v%s", seed, took, worst, g.sources)
		}
	}
}
