package rules

// `never_reads` is proved on a graph of values, which is built once for all the rules.
// Each value that a run can compute is a vertex, with an edge from each value that it
// can be computed from. Every write makes a new vertex. So in
//
//	fetch: {http: ..., set: {page: "${{ result }}"}, next: clear}
//	clear: {set: {page: ""}, next: run}
//	run:   {exec: {command: [show, "${{ state.page }}"]}, next: end}
//
// `run` reads the `page` of `clear`, to which no edge leads from the result of `fetch`.
// A rule is one search, from the results that must not be read.
//
// A subgraph has its vertices once, however often it is used. A value that enters it from
// one node must not leave it towards another. So a search that has entered a subgraph
// never leaves it, and each use has shortcuts from what goes in to what that can reach.

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/dsl"
)

// A datum is a vertex. The zero datum is a value that comes from no result.
type datum int32

type linkKind uint8

const (
	plainLink    linkKind = iota
	enteringLink          // into a subgraph
	leavingLink           // out of one
)

type link struct {
	to   datum
	kind linkKind
}

// A remark says what a vertex stands for. Most vertices only join others, and have none.
type remark struct {
	graph *Graph
	span  dsl.Span
	// format takes the two names, by index.
	format        string
	first, second string
}

func (r *remark) step() Step {
	return Step{Graph: r.graph, Span: r.span, Words: fmt.Sprintf(r.format, r.first, r.second)}
}

type readGraph struct {
	links   [][]link
	remarks []*remark
	// By actor: its result, as far as it comes from outside, and its arguments.
	origins, arguments []datum
	faces              []graphFace // by graph
}

func (r *readGraph) add(from ...datum) datum {
	r.links, r.remarks = append(r.links, nil), append(r.remarks, nil)
	d := datum(len(r.links) - 1) //nolint:gosec // files are limited in size
	r.feed(d, from...)
	return d
}

func (r *readGraph) feed(to datum, from ...datum) {
	for _, d := range from {
		r.connect(d, to, plainLink)
	}
}

func (r *readGraph) connect(from, to datum, kind linkKind) {
	if from != 0 && from != to {
		r.links[from] = append(r.links[from], link{to, kind})
	}
}

// join is a value that may be any of these.
func (r *readGraph) join(all ...datum) datum {
	all = slices.Compact(slices.DeleteFunc(slices.Clone(all), func(d datum) bool { return d == 0 }))
	switch len(all) {
	case 0:
		return 0
	case 1:
		return all[0]
	}
	return r.add(all...)
}

// remarked is the same value, with words for the path.
func (r *readGraph) remarked(from datum, words remark) datum {
	if from == 0 {
		return 0
	}
	d := r.add(from)
	r.remarks[d] = &words
	return d
}

func (c *Compilation) readGraph() *readGraph {
	if c.reads != nil {
		return c.reads
	}
	r := &readGraph{origins: make([]datum, len(c.actors)), arguments: make([]datum, len(c.actors)), faces: make([]graphFace, len(c.Graphs))}
	r.add() // the zero datum
	for _, a := range c.actors {
		r.origins[a.ID], r.arguments[a.ID] = r.add(), r.add()
		r.remarks[r.origins[a.ID]] = &remark{a.Graph, a.Name.Span, "the value comes from `%[1]s`", a.Name.Text, ""}
	}
	for _, g := range slices.Backward(c.Graphs) {
		r.faces[g.Index] = traceGraph(r, g)
	}
	c.reads = r
	return r
}

// An arrival says how a search has reached a vertex.
type arrival struct {
	// origin is where the search has set out from, or zero if it has not come here.
	origin datum
	// before is the last vertex with a remark on the way here.
	before datum
}

// search follows the results of some actors. It leaves subgraphs first, and then enters them.
func (r *readGraph) search(sources []*Actor) []arrival {
	arrivals, queue := make([]arrival, len(r.links)), make([]datum, 0, len(r.links))
	for _, a := range sources {
		origin := r.origins[a.ID]
		arrivals[origin].origin, queue = origin, append(queue, origin)
	}
	phases := []linkKind{enteringLink, leavingLink}
	for _, barred := range phases[:min(len(r.faces), 2)] { // one is enough without subgraphs
		for i := 0; i < len(queue); i++ {
			from, next := queue[i], arrivals[queue[i]]
			if r.remarks[from] != nil {
				next.before = from
			}
			for _, l := range r.links[from] {
				if l.kind != barred && arrivals[l.to].origin == 0 {
					arrivals[l.to], queue = next, append(queue, l.to)
				}
			}
		}
	}
	return arrivals
}

// proveNeverReads finds the guarded actors whose arguments a value from one of the sources can reach.
func (c *Compilation) proveNeverReads(guarded, sources Selection) (findings []Finding) {
	if len(sources.Actors) == 0 {
		return nil
	}
	r := c.readGraph()
	arrivals := r.search(sources.Actors)
	for _, a := range guarded.Actors {
		last := arrivals[r.arguments[a.ID]]
		if last.origin == 0 {
			continue
		}
		source := r.remarks[last.origin]
		const mostSteps = 10
		var path []Step
		d := last.before
		for ; d != last.origin && len(path) < mostSteps; d = arrivals[d].before {
			path = append(path, r.remarks[d].step())
		}
		first := source.step()
		if d != last.origin {
			first.Words += ", by more steps than are shown"
		}
		path = append(path, first)
		slices.Reverse(path)
		findings = append(findings, Finding{
			Actor: a, Why: "a value from " + quote(source.first) + " can reach the arguments of " + quote(a.Name.Text), Path: path,
			Help: "keep the value out of its arguments; a condition may still read it, and choose among fixed values",
		})
	}
	return findings
}
