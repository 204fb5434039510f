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
}

// Node calls Act, once or for each item.
type Node struct {
	Name     string
	Core     bool
	Optional bool // has an `if`, which holds when state.mix is not a multiple of 3
	Items    int  // above 0, it has a `foreach` over 1..Items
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

func draw(random *rand.Rand) *Graph {
	size := 2 + random.IntN(9)
	backwards := []int{0, 15, 35}[random.IntN(3)]
	fallbacks := []int{30, 50, 95}[random.IntN(3)]
	chance := func(percent int) bool { return random.IntN(100) < percent }
	name := func(i int) string { return fmt.Sprint("n", i) }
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

type object = map[string]any

// entries shows failures without their times.
func entries(key string) string {
	return `${{ map(state.` + key + `, [.source, .node, .tier, .attempts, .index]) }}`
}

// Source writes the graph as JSON, with its nodes in order.
func (g *Graph) Source() []byte {
	state := object{
		"log":    object{"type": "array", "reducer": "append"},
		"recent": object{"type": "array", "reducer": "append", "keep": 3},
		"byNode": object{"type": "object", "reducer": "merge"},
		"total":  object{"type": "integer", "reducer": "sum"},
		"least":  object{"type": "integer", "reducer": "min", "default": 1 << 40},
		"most":   object{"type": "integer", "reducer": "max"},
		"latest": object{"type": "string", "reducer": "last"},
		"mix":    object{"type": "integer", "reducer": object{"expr": "(current * 31 + update) % 1000003"}, "default": 1},
	}
	var nodes []byte
	for _, n := range g.Nodes {
		if n.Resets {
			state["own_"+n.Name] = object{"type": "integer", "reducer": "sum", "default": 7}
		}
		nodes = fmt.Appendf(nodes, ",\n%q: %s", n.Name, jsonvalue.Text(n.source()))
	}
	return fmt.Appendf(nil, `{"name": "random", "limits": {"max_steps": %d}, "state": %s,`+"\n"+`"start": %s, "nodes": {%s}}`,
		MaxSteps, jsonvalue.Text(state), jsonvalue.Text(g.Start.source()), nodes[1:])
}

// FailsInTen is how many of ten requests to the node fail.
func (n *Node) FailsInTen() int {
	switch {
	case n.Fallback == nil && !n.Fragile:
		return 0
	case n.Unlucky:
		return 8
	}
	return 3
}

func (n *Node) source() object {
	with := object{
		"node": n.Name, "fails": n.FailsInTen(),
		"log": "${{ state.log }}", "recent": "${{ state.recent }}", "byNode": "${{ state.byNode }}",
		"total": "${{ state.total }}", "least": "${{ state.least }}", "mix": "${{ state.mix }}",
		"failures": entries("failures"), "dead_letters": entries("dead_letters"),
	}
	set := object{
		"log": []any{n.Name + ":${{ result }}"}, "recent": []any{n.Name, "${{ result }}"}, "byNode": object{n.Name: "${{ result }}"},
		"total": "${{ result }}", "least": "${{ result }}", "most": "${{ result }}", "latest": n.Name, "mix": "${{ result }}",
	}
	node := object{"call": object{"func": "act", "with": with}, "set": set, "next": n.Next.source()}
	if n.Core {
		node["tier"] = "core"
	}
	if n.Optional {
		node["if"] = "state.mix % 3 != 0"
	}
	if n.Items > 0 {
		node["foreach"], with["item"] = fmt.Sprint("1..", n.Items), "${{ item }}"
	}
	if n.Retries {
		node["retry"] = object{"max_attempts": 2, "delay": "1ms", "errors": []any{"failed"}}
	}
	if n.Resets {
		node["reset"], set["own_"+n.Name] = []any{"own_" + n.Name}, "${{ result }}"
	}
	if n.Catches {
		with["error"] = "${{ error == nil ? nil : [error.source, error.node, error.items] }}"
	}
	if n.Fallback != nil {
		node["fallback"] = n.Fallback.source()
	}
	return node
}

// The conditions read state.dead_letters, to no effect, so that a core source may dead-letter.
func (e *Edge) source() any {
	pick := fmt.Sprintf("(state.mix + 0 * len(state.dead_letters)) %% %d", len(e.Routes))
	if e.Choose {
		among := slices.Concat(e.Routes...)
		return object{"choose": fmt.Sprintf("%s[%s]", jsonvalue.Text(among), pick), "among": among}
	}
	targets := func(route []string) any {
		if len(route) == 1 {
			return route[0]
		}
		return route
	}
	last := len(e.Routes) - 1
	if last == 0 {
		if single, ok := targets(e.Routes[0]).(string); ok {
			return rawString(single)
		}
		return e.Routes[0]
	}
	var routes []any
	for i, route := range e.Routes[:last] {
		routes = append(routes, object{"when": fmt.Sprint(pick, " == ", i), "to": targets(route)})
	}
	return append(routes, object{"else": targets(e.Routes[last])})
}

// rawString is quoted by jsonvalue.Text, which leaves a plain string bare.
type rawString string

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
