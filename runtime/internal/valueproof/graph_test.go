package valueproof

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type graph struct {
	inputs []input
	keys   []*key
	nodes  []*node
	output string
}

type input struct {
	name string
	*domain
}

type key struct {
	name, schema string
	kind         kind
	reducer      string
	start        string // its `default`
}

func (k *key) startsUnset() bool {
	return k.start == "" && k.reducer != "sum" && k.reducer != "append"
}

type assignment struct{ name, template string }

type node struct {
	name                             string
	condition, foreach, with, expect string
	returns                          *domain // nil for a node without an action
	// probe is a state key that the call is given with no guard, and where nil does not fail.
	probe, reset   string
	enough         int
	set            []assignment
	next, fallback edge
	// branches has the branch that the node is on, for each fan-out around it.
	branches map[*node]int
}

func (n *node) isParallelTo(other *node) bool {
	for fanOut, branch := range n.branches {
		if theirs, inside := other.branches[fanOut]; inside && theirs != branch {
			return true
		}
	}
	return false
}

// An edge takes the first route that holds, and otherwise goes to, or chooses among, its targets.
type edge struct {
	routes  []route
	choose  string
	targets []string
}

// No other route of its edge has the same target, so events tell which was taken.
type route struct{ when, to string }

func to(targets ...string) edge { return edge{targets: targets} }

// A site is where an expression stands, in the words of a run's errors. An output has no node.
type site struct{ node, place string }

// A line is a site, and for an edge the target that the line leads to.
type line struct {
	site
	target string
}

// source writes the graph with one expression to a line, and says what is on each.
// A run stops at its first fault, so the template at focus is put first in its node, and the node among those parallel to it.
func (g *graph) source(focus site) (string, map[int]line) {
	var rows []string
	lines := map[int]line{}
	put := func(at line, format string, args ...any) {
		rows = append(rows, fmt.Sprintf(format, args...))
		lines[len(rows)] = at
	}
	plain := func(format string, args ...any) { put(line{}, format, args...) }
	plain("name: random")
	plain("limits: {max_steps: 200}")
	plain("inputs:")
	for _, in := range g.inputs {
		plain("  %s: {%s}", in.name, in.schema)
	}
	if len(g.keys) > 0 {
		plain("state:")
	}
	for _, k := range g.keys {
		settings := k.schema
		if k.reducer != "" {
			settings += ", reducer: " + k.reducer
		}
		if k.start != "" {
			settings += ", default: " + k.start
		}
		plain("  %s: {%s}", k.name, settings)
	}
	plain("start: %s", g.nodes[0].name)
	plain("nodes:")
	for _, n := range g.nodesWithFirst(focus.node) {
		at := func(place string) line { return line{site: site{n.name, place}} }
		given := func(place, expression string) {
			if expression != "" {
				put(at(place), "    %s: %q", place, expression)
			}
		}
		plain("  %s:", n.name)
		given("if", n.condition)
		given("foreach", n.foreach)
		if n.enough > 0 {
			plain("    enough: %d", n.enough)
		}
		if n.returns != nil {
			switch {
			case n.probe != "":
				put(at("call"), "    call: {func: f, with: {value: %q}}", embed("state."+n.probe))
			case n.with != "" && (focus.node != n.name || focus.place == "call"):
				put(at("call"), "    call: {func: f, with: {value: %q}}", n.with)
			default:
				plain("    call: {func: f}")
			}
			plain("    returns: {%s}", n.returns.schema)
		}
		given("expect", n.expect)
		if n.reset != "" {
			plain("    reset: [%s]", n.reset)
		}
		if len(n.set) > 0 {
			plain("    set:")
		}
		for _, a := range n.set {
			put(at("set."+a.name), "      %s: %q", a.name, a.template)
		}
		for i, e := range []edge{n.next, n.fallback} {
			place, targets := [...]string{"next", "fallback"}[i], strings.Join(e.targets, ", ")
			switch {
			case e.choose != "":
				put(at(place), "    %s: {choose: %q, among: [%s]}", place, e.choose, targets)
			case e.routes != nil:
				plain("    %s:", place)
				for _, r := range e.routes {
					put(line{site{n.name, place}, r.to}, "      - {when: %q, to: %s}", r.when, r.to)
				}
				plain("      - else: %s", targets)
			case len(e.targets) > 1:
				plain("    %s: [%s]", place, targets)
			case len(e.targets) == 1:
				plain("    %s: %s", place, targets)
			}
		}
	}
	plain("outputs:")
	put(line{site: site{place: "outputs"}}, "  out: %q", g.output)
	source := strings.Join(rows, "\n") + "\n"
	if name, isWrite := strings.CutPrefix(focus.place, "set."); isWrite { // writes are evaluated by name, capitals first
		source = regexp.MustCompile(`\b`+name+`\b`).ReplaceAllString(source, strings.ToUpper(name))
	}
	return source, lines
}

func (g *graph) node(name string) *node {
	return g.nodes[slices.IndexFunc(g.nodes, func(n *node) bool { return n.name == name })]
}

func (g *graph) nodesWithFirst(name string) []*node {
	if name == "" {
		return g.nodes
	}
	var early, late []*node
	for _, n := range g.nodes {
		if n.isParallelTo(g.node(name)) {
			late = append(late, n)
		} else {
			early = append(early, n)
		}
	}
	return append(early, late...)
}
