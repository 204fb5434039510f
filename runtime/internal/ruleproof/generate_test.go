package ruleproof

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A subject is an input or a state key, with conditions on it.
type subject struct {
	input      string // its name, if it is an input
	values     []any  // one from each range that its conditions tell apart
	conditions []string
}

func subjects() []subject {
	return []subject{
		{"flag", []any{true, false}, []string{"inputs.flag", "!inputs.flag"}},
		{"amount", []any{0, 3000, 7000}, []string{"inputs.amount > 1000", "inputs.amount > 5000", "inputs.amount <= 1000", "!(inputs.amount > 5000)"}},
		{"kind", []any{"a", "b", "c"}, []string{"inputs.kind == 'a'", "inputs.kind != 'b'", "inputs.kind in ['b', 'c']"}},
		{"", nil, []string{"state.ok", "!state.ok"}},
		{"", nil, []string{"state.held", "state.held", "!state.held"}},
		{"", nil, []string{"state.held && state.ok", "state.held || state.ok", "state.ok"}},
	}
}

// risky can fail: the one on a nil, which is foreseen, and the other on text that is no number.
var risky = []subject{
	{"maybe", []any{nil, 0, 2}, []string{"inputs.maybe > 1"}},
	{"text", []any{"x", "0", "2"}, []string{"int(inputs.text) > 1"}},
}

const declarations = `inputs:
  flag: {type: boolean, default: false}
  amount: {type: number, default: 0}
  kind: {enum: [a, b, c], default: a}
  maybe: {type: [integer, "null"], default: 0}
  text: {type: string, default: "0"}
`

type kind uint8

const (
	callNode kind = iota
	plainNode
	graphNode
	agentNode
)

type node struct {
	name      string
	kind      kind
	fields    []string
	hasItems  bool
	readsBack bool // what it does depends on its result
}

type graph struct {
	nodes                 []*node
	start, finally, limit string
}

// A sample is a main graph, perhaps with a subgraph and a tool.
type sample struct {
	*rand.Rand
	main, child *graph
	tool        kind // callNode or graphNode, if the main graph has an agentNode
	subjects    []subject
	risk        subject
	conditions  []string // that rules may ask for
	forks       bool
	hasLoop     bool
}

func (s *sample) chance(percent int) bool { return s.IntN(100) < percent }

func pick[T any](s *sample, list ...T) T { return list[s.IntN(len(list))] }

func generate(seed uint64) *sample {
	s := &sample{Rand: rand.New(rand.NewPCG(seed, 17))}
	all := subjects()
	s.subjects, s.risk, s.forks = []subject{pick(s, all[:3]...), pick(s, all[3:]...)}, pick(s, risky...), s.chance(45)
	s.conditions = slices.Concat(s.subjects[0].conditions, s.subjects[1].conditions)
	s.conditions = append(s.conditions, fmt.Sprintf("(%s) %s (%s)", s.conditions[0], pick(s, "&&", "||"), s.subjects[1].conditions[0]))
	if s.chance(35) {
		s.child = s.graph("c", 1+s.IntN(2), 35, false)
		s.tool = pick(s, callNode, graphNode)
	}
	s.main = s.graph("n", 2+s.IntN(4), 55, true)
	if s.hasLoop {
		s.conditions = append(s.conditions, "state.turns < 2", "state.turns < 6")
	}
	return s
}

func (s *sample) graph(prefix string, size, percentWithFinally int, isMain bool) *graph {
	g := &graph{}
	g.start = s.part(g, prefix, size, isMain, false)
	if s.chance(percentWithFinally) {
		g.finally = s.part(g, prefix+"f", 1+s.IntN(min(size, 3)), isMain, true)
	}
	switch s.IntN(14) {
	case 0:
		g.limit = "deadline: 1h"
	case 1:
		g.limit = fmt.Sprint("max_steps: ", 2+s.IntN(5))
	}
	return g
}

// A part is the nodes that `start`, or `finally`, leads to. They are in file order, and each is named by an earlier one.
type part struct {
	*sample
	names     []string
	inFinally bool
}

// part adds nodes to a graph, and gives the edge into them.
func (s *sample) part(g *graph, prefix string, size int, isMain, inFinally bool) string {
	p := part{sample: s, inFinally: inFinally}
	for i := range size {
		p.names = append(p.names, fmt.Sprint(prefix, i))
	}
	// Each node is the first target of the edge before it, or shares that edge with the node before it.
	owed := make([][]string, size+1)
	for i, name := range p.names {
		from := i
		if i > 0 && len(owed[i-1]) == 1 && s.chance(35) {
			from = i - 1
		}
		owed[from] = append(owed[from], name)
	}
	loops := s.chance(30) && (!inFinally || s.chance(30))
	for i := range p.names {
		g.nodes = append(g.nodes, p.node(i, owed[i+1], isMain, loops))
	}
	return p.edge(-1, owed[0], s.chance(60), true)
}

func (p part) node(i int, owed []string, isMain, loops bool) *node {
	n := &node{name: p.names[i]}
	add := func(format string, args ...any) { n.fields = append(n.fields, fmt.Sprintf(format, args...)) }
	switch {
	case isMain && p.child != nil && p.chance(35):
		n.kind = graphNode
		if p.chance(10) {
			add("%s", pick(p.sample, "timeout: 1m", "retry: {max_attempts: 2, errors: [subgraph]}"))
		}
	case isMain && !p.inFinally && p.chance(8):
		n.kind = agentNode
	case p.chance(18):
		n.kind = plainNode
	}
	counts := loops && p.chance(45) // it counts the passes of a loop, which would never end if it were skipped
	if !counts && p.chance(28) {
		add("if: %q", p.condition(n.kind == callNode))
	}
	switch {
	case counts:
	case n.kind == callNode && p.chance(14):
		n.hasItems = true
		add("foreach: %q", pick(p.sample, "[1, 2]", "("+p.condition(false)+") ? [1, 2] : []"))
		if p.chance(35) {
			add("enough: 1")
		}
	case n.kind == graphNode && p.chance(12):
		n.hasItems = true
		add("foreach: %q", "("+p.condition(false)+") ? [1] : []")
	case n.kind == plainNode && p.chance(40):
		add("expect: %q", p.condition(false))
	}
	sets := p.writes(n)
	next := p.edge(i, owed, p.chance(55), n.kind == callNode && !n.hasItems)
	if counts {
		p.hasLoop, sets = true, append(sets, "turns: 1")
		back := p.targets(p.names[p.IntN(i+1)], p.names[:i+1])
		again := pick(p.sample, "state.turns < 2", "state.turns < 2", "state.turns < 7", "state.turns < 3 && ("+p.condition(false)+")", p.condition(false))
		if !strings.HasPrefix(next, "[{") {
			next = "[{else: " + next + "}]"
		}
		next = fmt.Sprintf("[{when: %q, to: %s}, %s", again, back, next[1:])
	}
	if len(sets) > 0 {
		add("set: {%s}", strings.Join(sets, ", "))
	}
	add("next: %s", next)
	switch draw := p.IntN(100); {
	case draw < 14:
		add("fallback: dead_letter")
	case draw < 32:
		add("fallback: %s", p.edge(i, nil, p.chance(80), false))
	case draw < 36:
		add("fallback: [{when: %q, to: fail}, {else: dead_letter}]", p.condition(false))
	case draw < 42 && loops:
		p.hasLoop = true
		add("fallback: %s", p.names[p.IntN(i+1)])
	}
	return n
}

func (p part) writes(n *node) (sets []string) {
	key := "ok"
	if condition := pick(p.sample, p.subjects[1].conditions...); strings.Contains(condition, "held") && (!strings.Contains(condition, "ok") || p.chance(50)) {
		key = "held"
	}
	switch draw := p.IntN(100); {
	case draw < 30:
		return []string{key + ": true"}
	case draw < 38:
		return []string{key + ": false"}
	case draw < 41:
		n.fields = append(n.fields, "reset: ["+key+"]")
	case draw < 46:
		return []string{fmt.Sprintf(`%s: "${{ %s }}"`, key, p.condition(false))}
	case draw < 62 && n.kind == callNode:
		n.readsBack = true
		if n.fields = append(n.fields, "returns: boolean"); p.chance(25) {
			n.fields = append(n.fields, "expect: result")
		}
		return []string{key + `: "${{ result }}"`}
	}
	return nil
}

func (p part) condition(mayFail bool) string {
	switch {
	case mayFail && p.chance(6):
		return p.risk.conditions[0]
	case p.inFinally && p.chance(30):
		return pick(p.sample, "run.status == 'failed'", "run.status != 'completed'", "run.status == 'completed'")
	case p.inFinally && p.chance(50):
		return pick(p.sample, p.subjects[1].conditions...)
	}
	return pick(p.sample, p.conditions...)
}

// edge leads to the owed nodes, and perhaps to others that are later than the node at i.
func (p part) edge(i int, owed []string, plain, mayFail bool) string {
	later := p.names[i+1:]
	other := func() string { return p.targets(pick(p.sample, append(slices.Clone(later), "end")...), later) }
	switch {
	case len(owed) == 2 && p.forks && p.chance(70):
		return "[" + owed[0] + ", " + owed[1] + "]"
	case len(owed) == 2:
	case len(owed) == 1 && plain:
		return p.targets(owed[0], later)
	case plain, len(later) == 0:
		return other()
	case len(owed) == 1:
		owed = []string{owed[0], other()}
	default:
		owed = []string{other(), other()}
	}
	first, second := owed[0], owed[1]
	if p.chance(50) {
		first, second = second, first
	}
	if p.chance(20) {
		return fmt.Sprintf("[{when: %q, to: %s}, {when: %q, to: %s}, {else: %s}]", p.condition(mayFail), other(), p.condition(false), first, second)
	}
	return fmt.Sprintf("[{when: %q, to: %s}, {else: %s}]", p.condition(mayFail), first, second)
}

// targets is one target, or a fan-out with one of the others.
func (p part) targets(target string, others []string) string {
	if target != "end" && p.forks && p.chance(20) {
		if second := pick(p.sample, others...); second != target {
			return "[" + target + ", " + second + "]"
		}
	}
	return target
}

// source writes the graph that is proved, or the one that is run. That differs in three ways:
//   - Each call is sent what the sample's conditions give. In the subgraph they must hold there and in the main graph.
//   - A node without an action makes a call that cannot fail. It then takes time, as in a long step
//     of the scheduler, so that a stop can come before it, and a parallel node can overtake it.
//     `start` takes time in the same way, where an early end would show. So does the end, in `linger`,
//     if `finally` could tell by the status that a stop has come just after a subgraph's node.
//   - If `finally` asks whether the run has failed, there is a deadline. A proof assumes that
//     a run can fail at any moment, as it can by a panic or by `--max-steps`. Neither fails
//     a subgraph alone, so a subgraph has its deadline in both versions.
func (s *sample) source(g *graph, toRun bool) string {
	name, holds := "main", `"${{ [`+strings.Join(s.conditions, ", ")+`] }}"`
	var text strings.Builder
	if text.WriteString(declarations); g == s.child {
		var inBoth []string
		for i, condition := range s.conditions {
			inBoth = append(inBoth, fmt.Sprintf("inputs.holds[%d] == true && (%s)", i, condition))
		}
		name, holds = "child", `"${{ [`+strings.Join(inBoth, ", ")+`] }}"`
		text.WriteString("  holds: {type: array, default: []}\n")
	}
	if !toRun {
		holds = "[]"
	}
	limits := g.limit
	if (toRun || g == s.child) && !strings.Contains(limits, "deadline") && g.asks("run.status == 'failed'") {
		limits = strings.TrimSuffix("deadline: 1h, "+limits, ", ")
	}
	fmt.Fprintf(&text, `name: %s
state:
  ok: {type: boolean, default: false, reducer: last}
  held: {type: boolean, default: false, reducer: last}
  turns: {type: integer, reducer: sum}
limits: {%s}
`, name, limits)
	if g.finally != "" {
		fmt.Fprintf(&text, "finally: %s\n", g.finally)
	}
	if toRun && (g.finally != "" || g.limit != "") && !strings.Contains(g.limit, "max_steps") {
		if g.has(graphNode) && g.asks("run.status") {
			text.WriteString("start: [begin, linger]\nnodes:\n  linger: {call: {func: instant, with: {}}, next: end}\n")
		} else {
			text.WriteString("start: begin\nnodes:\n")
		}
		fmt.Fprintf(&text, "  begin: {call: {func: instant, with: {}}, next: %s}\n", g.start)
	} else {
		fmt.Fprintf(&text, "start: %s\nnodes:\n", g.start)
	}
	actions := map[kind]string{
		plainNode: "call: {func: instant, with: {holds: " + holds + "}}",
		callNode:  "call: {func: f, with: {holds: " + holds + "}}",
		graphNode: fmt.Sprintf(`graph: {file: child.graph.yaml, inputs: {%s: "${{ inputs.%[1]s }}", %s: "${{ inputs.%[2]s }}", holds: %s}}`, s.subjects[0].input, s.risk.input, holds),
		agentNode: "llm: {model: local/small, prompt: hi, tools: [tool]}, retry: false",
	}
	for _, n := range g.nodes {
		fields := n.fields
		if n.kind != plainNode || toRun {
			fields = append([]string{actions[n.kind]}, fields...)
		}
		fmt.Fprintf(&text, "  %s: {%s}\n", n.name, strings.Join(fields, ", "))
	}
	if g.has(agentNode) {
		fmt.Fprintf(&text, "providers: {local: {base_url: \"http://127.0.0.1:8099\"}}\ntools:\n  tool: {description: A tool., %s}\n", actions[s.tool])
	}
	return text.String()
}

func (g *graph) asks(question string) bool {
	asks := func(text string) bool { return strings.Contains(text, question) }
	return asks(g.finally) || slices.ContainsFunc(g.nodes, func(n *node) bool { return slices.ContainsFunc(n.fields, asks) })
}

func (g *graph) has(k kind) bool {
	return slices.ContainsFunc(g.nodes, func(n *node) bool { return n.kind == k })
}
