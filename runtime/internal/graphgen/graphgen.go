// Package graphgen makes small random graphs for property tests: fan-outs,
// conditions, fallbacks, nested loops and loops with several heads.
//
// Every node hands all that it can see to [Act], and writes the digest that
// comes back. So a node that saw one write too many or too few, or two in the
// wrong order, changes the final state.
package graphgen

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// MaxSteps is the step limit of every graph.
const MaxSteps = 24

// Graph is a random graph.
type Graph struct {
	Start Edge
	Nodes []Node
	// Finally has the nodes of `finally`, and that edge as its Start. It may be nil.
	Finally *Graph
}

// Node calls Act, once or for each item.
type Node struct {
	Name     string
	Core     bool
	Optional bool // has an `if`, which holds when state.mix is not a multiple of 3
	Items    int  // above 0, it has a `foreach` over 1..Items
	Enough   int
	AtOnce   bool // with Enough: its items run together and are alike, so that any winners give one state
	Undoes   string
	Retries  bool // it makes two attempts
	Resets   bool // it resets, then writes, a key of its own
	Next     Edge
	Fallback *Edge // it can fail only if it has one, or is Fragile
	Fragile  bool
	Unlucky  bool // it fails far more often, so that chains grow and meet
	Catches  bool // a fallback leads to it, so it reads `error`
}

// Edge takes the route at state.mix modulo the number of routes.
type Edge struct {
	Routes [][]string
	Choose bool
}

// Compiled returns the graph of a seed and its plan. It draws again until the
// compiler takes one, since a random loop may leak or have no way out.
func Compiled(seed uint64) (*Graph, *plan.Plan) {
	return compiled(seed, func(random *rand.Rand) *Graph { return draw(random, "n", 10) })
}

// WithEndings is [Compiled] for graphs that have `finally`, `undoes` and `enough`.
func WithEndings(seed uint64) (*Graph, *plan.Plan) {
	return compiled(seed, func(random *rand.Rand) *Graph {
		g := draw(random, "n", 8)
		g.Finally = draw(random, "f", 4)
		g.addRaces(random)
		g.Finally.addRaces(random)
		if random.IntN(3) == 0 {
			last := g.Finally.Nodes[len(g.Finally.Nodes)-1].Name
			g.Finally.Start.Routes = append(g.Finally.Start.Routes, []string{last})
		}
		for i := range g.Finally.Nodes {
			n := &g.Finally.Nodes[i]
			if n.Fragile = random.IntN(3) == 0; random.IntN(4) == 0 {
				n.Undoes = g.Nodes[random.IntN(len(g.Nodes))].Name
			}
		}
		return g
	})
}

func (g *Graph) addRaces(random *rand.Rand) {
	for i := range g.Nodes {
		if n := &g.Nodes[i]; random.IntN(4) == 0 {
			n.Items, n.Resets, n.AtOnce = 1+random.IntN(4), false, random.IntN(2) == 0
			n.Enough = 1 + random.IntN(n.Items)
		}
	}
}

func compiled(seed uint64, draw func(*rand.Rand) *Graph) (*Graph, *plan.Plan) {
	random := rand.New(rand.NewPCG(seed, 1))
	project := compiler.Project{SkipWarnings: true}
	for try := 0; ; try++ {
		g := draw(random)
		p, err := project.CompileSource("random.graph.json", g.Source()).Plan()
		if err == nil {
			return g, p
		}
		if try == 1000 {
			panic(fmt.Sprintf("no graph of seed %d compiles; the last:\n%s\n%v", seed, g.Source(), err))
		}
	}
}

func draw(random *rand.Rand, prefix string, largest int) *Graph {
	size := 2 + random.IntN(largest-1)
	backwards := []int{0, 15, 35}[random.IntN(3)]
	fallbacks := []int{30, 50, 95}[random.IntN(3)]
	chance := func(percent int) bool { return random.IntN(100) < percent }
	name := func(i int) string { return fmt.Sprint(prefix, i) }
	reached := make([]bool, size)
	targets := func(from int, mayLoop bool) []string {
		if mayLoop && from >= 0 && chance(backwards) {
			back := []string{name(random.IntN(from + 1))}
			if other := name(random.IntN(from + 1)); chance(25) && other != back[0] {
				back = append(back, other)
			}
			return back
		}
		if from == size-1 || (from >= 0 && chance(8)) {
			return []string{plan.ToEnd}
		}
		var names []string
		for range []int{1, 1, 2, 2, 3}[random.IntN(5)] {
			to := slices.Index(reached[from+1:], false) + from + 1
			if to == from || chance(35) {
				to = from + 1 + random.IntN(min(size-from-1, 4))
			}
			if !slices.Contains(names, name(to)) {
				names, reached[to] = append(names, name(to)), true
			}
		}
		return names
	}
	edge := func(from int, fallback bool) Edge {
		var e Edge
		for i := range []int{1, 1, 2, 2, 3}[random.IntN(5)] {
			switch {
			case fallback && chance(25+50*from/size):
				e.Routes = append(e.Routes, []string{plan.ToDeadLetter})
			case fallback && chance(3):
				e.Routes = append(e.Routes, []string{plan.ToFail})
			default:
				e.Routes = append(e.Routes, targets(from, i > 0 || fallback))
			}
		}
		single := !slices.ContainsFunc(e.Routes, func(r []string) bool { return len(r) > 1 })
		distinct := len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Routes...))))) == len(e.Routes)
		e.Choose = !fallback && len(e.Routes) > 1 && single && distinct && chance(50)
		return e
	}
	g := &Graph{Start: Edge{Routes: [][]string{targets(-1, false)}}}
	for i := range size {
		n := Node{Name: name(i), Unlucky: fallbacks > 90, Core: chance(15), Optional: chance(10), Retries: chance(15), Resets: chance(10), Fragile: chance(2)}
		if n.Next = edge(i, false); chance(10) {
			n.Items, n.Resets = 1+random.IntN(3), false
		}
		if chance(fallbacks) {
			n.Fallback = new(edge(i, true))
		}
		g.Nodes = append(g.Nodes, n)
	}
	for i := range g.Nodes {
		g.Nodes[i].Catches = slices.ContainsFunc(g.Nodes, func(from Node) bool {
			return from.Fallback != nil && slices.Contains(slices.Concat(from.Fallback.Routes...), g.Nodes[i].Name)
		})
	}
	// File order must not be the order in which the edges were drawn.
	random.Shuffle(size, func(i, j int) { g.Nodes[i], g.Nodes[j] = g.Nodes[j], g.Nodes[i] })
	return g
}

// Act is the function `act`: a digest of its arguments, or an error for the
// share of them that FailsInTen gives.
func Act(_ context.Context, with map[string]any) (any, error) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(jsonvalue.Text(with)))
	digest := int(hash.Sum64() >> 20 % 100000)
	if digest%10 < with["fails"].(int) {
		return nil, errors.New("unlucky")
	}
	return digest, nil
}
