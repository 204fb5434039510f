package valueproof

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

type generator struct {
	graph
	random      *rand.Rand
	slipRate    int // in percent
	names, lets int
	calls       int
	hasChoice   bool
	inLoop      bool
	branches    map[*node]int
	// written has the ways to read the keys that the nodes so far write.
	written []term
}

const maxCalls = 3

func generate(seed uint64) *graph {
	g := &generator{random: rand.New(rand.NewPCG(seed, 13)), branches: map[*node]int{}}
	g.slipRate = pick(g, 5, 30, 50, 60)
	var s scope
	for i := range pick(g, 1, 2, 2) {
		in := input{fmt.Sprint("in", i), pick(g, domains...)}
		g.inputs, s.terms = append(g.inputs, in), append(s.terms, in.termsAt("inputs."+in.name)...)
	}
	if g.chance(40) {
		g.block(s, g.name(), "end", 2)
	} else {
		first, second := g.name(), g.name()
		g.block(s, first, second, 1)
		g.block(s, second, "end", 1)
	}
	g.output = g.sentence(s.with(g.written...))
	return &g.graph
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("n", g.names)
}

func (g *generator) add(name, next string) *node {
	n := &node{name: name, next: to(next), branches: maps.Clone(g.branches)}
	g.nodes = append(g.nodes, n)
	return n
}

// block adds nodes that are entered at name, and go on to next.
func (g *generator) block(s scope, name, next string, depth int) {
	switch roll := g.random.IntN(100); {
	case depth == 0 || roll < 20:
		g.step(s, name, next)
	case roll < 30:
		second := g.name()
		g.block(s, name, second, depth-1)
		g.block(s, second, next, depth-1)
	case roll < 52:
		g.routes(s, name, next, depth-1)
	case roll < 63 && !g.hasChoice:
		g.choice(s, name, next)
	case roll < 75:
		g.fanOut(s, name, next, depth-1)
	case roll < 88 && !g.inLoop:
		g.loop(s, name, next, depth-1)
	default:
		g.pair(s, name, next)
	}
}

func (g *generator) routes(s scope, name, next string, depth int) {
	n := g.add(name, next)
	if g.chance(25) { // leave early, and go on under the guard
		condition, inside := g.condition(s.with(g.written...))
		rest := g.name()
		n.next = edge{routes: []route{{"not (" + condition + ")", next}}, targets: []string{rest}}
		g.block(scope{s.terms, inside.guarded}, rest, next, depth)
		return
	}
	before := s.with(g.written...)
	for range pick(g, 1, 1, 2) {
		condition, inside := g.condition(before)
		target := g.name()
		n.next.routes = append(n.next.routes, route{condition, target})
		g.block(scope{s.terms, inside.guarded}, target, next, depth)
	}
	if g.chance(40) {
		n.next.targets = []string{g.name()}
		g.step(s, n.next.targets[0], next)
	}
}

func (g *generator) choice(s scope, name, next string) {
	g.hasChoice = true
	n, k, among := g.add(name, next), narrow, []string{"red", "green"}
	if g.chance(25) {
		k, among = color, append(among, "blue")
	}
	here := s.with(g.written...)
	n.next = edge{choose: g.value(here, k, 1), targets: among}
	if len(termsOf(here.terms, k)) == 0 {
		n.next.choose = fmt.Sprintf(`%s ? "red" : %s`, g.test(here, 0), pick(g, `"green"`, g.literal(k)))
	}
	for _, target := range among {
		g.step(s, target, next)
	}
}

func (g *generator) fanOut(s scope, name, next string, depth int) {
	n := g.add(name, next)
	n.next = to(g.name(), g.name())
	var shared *key
	condition, _ := g.condition(s)
	if g.chance(40) {
		shared = g.key(g.someKind(s), false)
	}
	for i, target := range n.next.targets {
		if g.branches[n] = i; shared == nil {
			g.block(s, target, next, depth)
			continue
		}
		// Both write one key, under conditions that are meant to exclude each other.
		writer := g.add(target, next)
		writer.condition, writer.set = condition, []assignment{{shared.name, embed(g.value(s, shared.kind, 1))}}
		if condition = "not (" + condition + ")"; g.slips() {
			condition, _ = g.condition(s)
		}
	}
	delete(g.branches, n)
	if shared != nil {
		g.wrote(shared)
	}
}

func (g *generator) loop(s scope, name, next string, depth int) {
	counter := &key{name: "turn" + name, schema: "type: integer", kind: integer, start: "0"}
	g.keys, g.inLoop = append(g.keys, counter), true
	count, last := "state."+counter.name, g.name()
	if g.chance(50) { // the body reads what an earlier pass wrote
		k := g.key(g.someKind(s), false)
		g.wrote(k)
		defer func() {
			n := g.nodes[len(g.nodes)-1]
			n.set = append(n.set, assignment{k.name, embed(g.value(s, k.kind, 1))})
		}()
	}
	g.block(s.with(safe(count, integer)), name, last, depth)
	n := g.add(last, next)
	n.set = []assignment{{counter.name, embed(count + " + 1")}}
	again := fmt.Sprintf("%s < %d", count, pick(g, 2, 2, 2, 3, 6))
	if g.chance(30) {
		again += " && (" + g.test(s.with(g.written...), 0) + ")"
	}
	n.next.routes, g.inLoop = []route{{again, name}}, false
}

// pair writes a key under a condition, and reads it under one that is meant to be the same.
func (g *generator) pair(s scope, name, next string) {
	condition, inside := g.condition(s.with(g.written...))
	k, second := g.key(g.someKind(inside), false), g.name()
	writer := g.add(name, second)
	writer.condition, writer.set = condition, []assignment{{k.name, embed(g.value(inside, k.kind, 1))}}
	if g.chance(25) {
		between := g.name()
		writer.next = to(between)
		g.step(s, between, second)
	}
	reader := g.add(second, next)
	reader.condition, reader.returns, reader.probe = condition, nothing, k.name
	if other := g.test(s, 0); g.slips() {
		reader.condition = pick(g, other, "("+condition+") || ("+other+")")
	} else if g.chance(30) {
		reader.condition = "(" + condition + ") && (" + other + ")"
	}
	g.wrote(k)
}

var nothing = &domain{schema: "type: boolean", values: []any{true}}

// step adds a node that acts and writes, with what handles its failure.
func (g *generator) step(s scope, name, next string) {
	n, here := g.add(name, next), s.with(g.written...)
	if g.chance(35) {
		n.condition, here = g.condition(here)
	}
	if in := pick(g, g.inputs...); in.item != nil && g.chance(35) {
		n.foreach, here = "inputs."+in.name, here.with(in.item.termsAt("item")...)
	} else if g.chance(8) {
		n.foreach, here = g.value(here, integers, 1), here.with(safe("item", integer), safe("index", integer))
	}
	if g.calls < maxCalls && g.chance(40) {
		g.calls++
		if n.returns = pick(g, resultDomains...); n.foreach != "" || g.inLoop {
			n.returns = pick(g, flags, maybeFlags, colors)
		}
		if g.chance(40) {
			n.with = g.sentence(here)
		}
		here = here.with(n.returns.termsAt("result")...)
	}
	if g.chance(20) {
		n.expect, here = g.condition(here)
	}
	g.writes(n, here)
	if (n.returns != nil || n.expect != "") && g.chance(55) || g.chance(5) {
		g.fallback(s, n, next)
	}
}

func (g *generator) writes(n *node, here scope) {
	for range pick(g, 1, 1, 2) {
		k := g.key(g.someKind(here), n.foreach != "" || g.chance(25))
		if slices.ContainsFunc(n.set, func(a assignment) bool { return a.name == k.name }) {
			continue
		}
		n.set = append(n.set, assignment{k.name, embed(g.value(here, k.kind, 2))})
		if g.wrote(k); !k.startsUnset() && g.chance(10) {
			n.reset = k.name
		}
	}
	if n.returns == nil || n.foreach != "" || !g.chance(30) {
		return
	}
	// The whole result is kept, for later nodes to look into.
	kept := &key{name: "kept" + n.name, schema: n.returns.schema, kind: -1, start: jsonText(pick(g, n.returns.values...))}
	g.keys, n.set = append(g.keys, kept), append(n.set, assignment{kept.name, embed("result")})
	g.written = append(g.written, n.returns.termsAt("state."+kept.name)...)
}

func (g *generator) fallback(s scope, n *node, next string) {
	if g.chance(40) {
		n.fallback = to("dead_letter")
		g.written = append(g.written, risky("first(state.dead_letters).node", text, "len(state.dead_letters) > 0", "len(state.dead_letters) >= 0"))
		return
	}
	handler := g.name()
	n.fallback = to(handler)
	if g.chance(30) {
		when := pick(g, `error.code == "timeout"`, `error.code != "timeout"`, g.test(s, 0))
		n.fallback = edge{routes: []route{{when, handler}}, targets: []string{pick(g, "dead_letter", "fail")}}
	}
	if g.chance(30) { // success leads there too, and then `error` is nil
		n.next = to(handler)
		s = s.with(risky("error.node", text, "error != nil ; error?.code != nil", `error == nil ; error?.code != "timeout"`))
	} else {
		s = s.with(safe("error.node", text), optional("error.status", integer, "", " ; error != nil"))
	}
	g.step(s, handler, next)
}

var schemas = [...]string{
	integer: "type: integer", number: "type: number", boolean: "type: boolean", color: colors.schema,
	narrow: "type: string, enum: [red, green]", text: "type: string", integers: "type: array, items: integer",
}

// key gives a new state key, or one that is written elsewhere too.
func (g *generator) key(of kind, reduced bool) *key {
	for _, k := range g.keys {
		if k.kind == of && k.name[0] == 'k' && (k.reducer != "") == reduced && g.chance(50) {
			return k
		}
	}
	k := &key{name: fmt.Sprint("k", len(g.keys)), schema: schemas[of], kind: of}
	switch {
	case !reduced:
	case of == integer || of == number:
		k.reducer = pick(g, "sum", "sum", "max", "min", "last", `{expr: "current + update"}`)
	case of == integers:
		k.reducer = "append"
	default:
		k.reducer = "last"
	}
	if g.chance(35) {
		k.start = g.literal(of)
	}
	g.keys = append(g.keys, k)
	return k
}

func (g *generator) wrote(k *key) {
	read := "state." + k.name
	switch {
	case k.startsUnset():
		g.written = append(g.written, optional(read, k.kind, fmt.Sprintf(" ; %q in state", k.name), ""))
	case k.kind == integers:
		g.written = append(g.written, pick(g, lists.termsAt(read)...), pick(g, lists.termsAt(read)...))
	case k.kind == color:
		g.written = append(g.written, colors.termsAt(read)...)
	default:
		g.written = append(g.written, safe(read, k.kind))
	}
}
