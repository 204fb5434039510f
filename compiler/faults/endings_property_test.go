package faults_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// maxFlags bounds the conditions in a project, since each doubles its runs.
const maxFlags = 3

// tree makes graphs in which one edge leads to each node. So a test can fail a
// node and its fallbacks, and nothing else.
type tree struct {
	*project
	random  *rand.Rand
	names   int
	flags   int
	endings bool // graphs may have a `finally`
	unseen  bool // the outputs cannot tell of a core gap here, in the main graph's `finally`
	// timingDecides is set by a deadline, and by a fan-out in a subgraph, where a
	// failure may come before or after a gap. The runs here try only some timings.
	timingDecides bool
	calm          object // a mock of success for each call
	// subjects are the calls that run when nothing fails, each with the calls
	// that a failure of it can fall back to.
	subjects map[string][]string
}

// place is where in a tree a node is added.
type place struct {
	nodes  object
	prefix string
	depth  int
	normal bool // no failure leads here
	// chooses allows conditions. The analysis takes the mildest route past a `next` or
	// a `fail` node that follows a failure, and these runs take every route.
	chooses bool
	around  []string // the fallbacks of the subgraphs around it
}

func (g *tree) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *tree) newName() string {
	g.names++
	return fmt.Sprint("n", g.names)
}

func (g *tree) graph(name string, at place) object {
	at.nodes = object{}
	start, _ := g.node(at, false)
	graph := object{"name": name, "inputs": object{"flags": "array"}, "start": start, "nodes": at.nodes}
	if g.endings && g.oneIn(2) {
		g.unseen = g.unseen || name == "main"
		graph["finally"], _ = g.node(at, false)
	}
	if g.oneIn(8) { // never at the very moment of a timeout, where either could come first
		graph["limits"], g.timingDecides = object{"deadline": fmt.Sprintf("%d.5s", g.random.IntN(6))}, true
	}
	return graph
}

// node gives its name, and the calls of the fallback chain that it starts.
func (g *tree) node(at place, isFallback bool) (name string, chain []string) {
	at.depth--
	name, n := g.newName(), object{}
	at.nodes[name] = n
	kind := g.random.IntN(6)
	if kind == 0 { // it cannot fail
		n["next"] = g.next(at)
		return name, nil
	}
	onPurpose := kind == 1 && !at.normal
	at.chooses = at.chooses && !onPurpose
	if !g.oneIn(4) {
		n["fallback"], chain = g.fallback(at, !onPurpose)
	}
	if g.oneIn(4) && !g.unseen {
		n["tier"] = "core"
	}
	switch path := at.prefix + name; {
	case onPurpose:
		n["fail"] = "on purpose"
		return name, chain
	case kind <= 2 && !isFallback && at.depth > 0: // no mock can fail a subgraph as a whole
		g.write(name+".yaml", g.graph(name, place{nil, path + "/", at.depth, at.normal, at.chooses, slices.Concat(at.around, chain)}))
		n["graph"] = object{"file": name + ".yaml", "inputs": object{"flags": "${{ inputs.flags }}"}}
	default:
		maps.Copy(n, call())
		n["timeout"], g.calm[path] = "2s", object{"result": 1}
		if at.normal {
			g.subjects[path] = slices.Concat(at.around, chain)
		}
		chain = append(chain, path)
	}
	n["next"] = g.next(at)
	return name, chain
}

func (g *tree) next(at place) []object {
	target := "end"
	if at.depth > 0 && !g.oneIn(3) {
		at.chooses = at.normal
		target, _ = g.node(at, false)
	}
	// A core source compiles only if a later condition reads the dead letters.
	return []object{{"when": "len(state.dead_letters) > 0", "to": target}, {"else": target}}
}

func (g *tree) fallback(at place, mayDeadLetter bool) (edge any, chain []string) {
	ends := []string{"end", "fail"}
	if mayDeadLetter {
		ends = append(ends, "dead_letter", "dead_letter")
	}
	at.normal = false
	route := func() (targets []string) {
		if at.depth <= 0 || g.oneIn(3) {
			return []string{ends[g.random.IntN(len(ends))]}
		}
		for range 1 + g.random.IntN(2) {
			name, further := g.node(at, true)
			targets, chain = append(targets, name), append(chain, further...)
		}
		if len(targets) > 1 && at.prefix != "" {
			g.timingDecides = true
		}
		return targets
	}
	if at.chooses && g.flags < maxFlags && g.oneIn(3) {
		g.flags++
		condition := fmt.Sprintf("inputs.flags[%d] == true", g.flags-1)
		edge = []object{{"when": condition, "to": route()}, {"else": route()}}
	} else {
		edge = route()
	}
	return edge, chain
}

// failing runs under every choice of routes, with quick failures and with slow ones.
func (g *tree) failing(paths ...string) (tests []object) {
	for _, code := range []string{"connection", "timeout"} {
		mocks := object{}
		for _, path := range paths {
			mocks[path] = object{"error": code}
		}
		for bits := range 1 << g.flags {
			tests = append(tests, object{"mocks": mocks, "inputs": object{"flags": []bool{bits&1 != 0, bits&2 != 0, bits&4 != 0}}})
		}
	}
	return tests
}

func TestRunsEndAsTheAnalysisSays(t *testing.T) {
	claims := map[string]int{}
	for seed := range *cases {
		g := &tree{project: newProject(t), random: rand.New(rand.NewPCG(uint64(seed), 2)), calm: object{}, subjects: map[string][]string{}}
		g.endings = seed%2 == 1
		main := g.graph("main", place{depth: 4, normal: true, chooses: true})
		main["outputs"] = object{"seen": `${{ any(state.dead_letters, .tier == "core") }}`}
		g.write("main.yaml", main)
		analysis := g.analyze()
		for _, path := range slices.Sorted(maps.Keys(g.subjects)) {
			claim := g.find(analysis, path)
			claims[fmt.Sprint(claim.Ends)]++
			tests := g.failing(path)
			runs := g.run(g.calm, append(tests, g.failing(append(g.subjects[path], path)...)...))
			alone, all := runs[:len(tests)], runs[len(tests):]

			failsAlone := slices.ContainsFunc(alone, func(run observed) bool { return run.status == "failed" })
			ends := slices.DeleteFunc([]string{"failed", "degraded", "completed"}, func(status string) bool {
				return !slices.ContainsFunc(all, func(run observed) bool { return run.status == status })
			})
			coreGap := slices.Contains(all, observed{"degraded", "true"})
			agree := claim.SinglePoint == failsAlone && slices.Equal(claim.Ends, ends) && claim.CoreGap == coreGap
			if g.timingDecides {
				unforeseen := slices.ContainsFunc(ends, func(status string) bool { return !slices.Contains(claim.Ends, status) })
				agree = claim.SinglePoint == failsAlone && !unforeseen && (claim.CoreGap || !coreGap)
			}
			if !agree {
				t.Fatalf("seed %d: %s fails a run alone: %v, ends %v, leaves a core gap: %v\nbut the analysis has %+v%s",
					seed, path, failsAlone, ends, coreGap, claim, g.sources)
			}
		}
	}
	t.Log(claims)
	if len(claims) < 6 {
		t.Errorf("only these endings were tried: %v", claims)
	}
}
