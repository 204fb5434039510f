package diagram

// One shared sink for dead letters would draw a dashed line from every source
// across every other source's solid one. So each node that falls back to
// `dead_letter`, `fail` or `end` gets a small sink of its own, right beside
// it, and a wide fan-out has no crossing at all.

import (
	"cmp"
	"fmt"

	"github.com/graphc/graphc/compiler/plan"
)

// maxInlined bounds the nodes that subgraphs add. A subgraph is drawn once per
// use, so nested uses multiply. Past the bound, a use is drawn as one node.
const maxInlined = 2000

type builder struct {
	picture
	plan    *plan.Plan
	run     *Overlay // nil for the plan alone
	inlined int
}

// build draws every node and edge of a plan, with the edges that a run took.
func build(p *plan.Plan, run *Overlay) *picture {
	main := p.Graphs[0]
	b := &builder{plan: p, run: run, picture: picture{title: clip(main.Name)}}
	start := b.add(&node{id: ":start", kind: startNode, title: "start"})
	b.drawGraph(&use{graph: main}, start)
	if main.Thread != nil {
		b.drawThread(main.Thread, start)
	}
	return &b.picture
}

func (b *builder) addBox(id string, kind boxKind, label string, parent *box) *box {
	added := &box{id: id, kind: kind, label: label, parent: parent}
	b.boxes = append(b.boxes, added)
	return added
}

// A use is the main graph, or the copy of a subgraph for one node or tool. Its `finally` is a use of its own, with the same steps.
type use struct {
	graph *plan.Graph
	owner *node // nil for the main graph
	box   *box
	steps map[string]*step
	end   *node

	isFinally bool
}

// A step is a graph's node as it is drawn.
type step struct {
	node  *node
	exit  *node // where its edges leave: node, or the end of its subgraph
	level *box  // the box that holds all of it
	heads *box  // the loop that it is a head of, if any
}

func (u *use) id(name string) string {
	if u.owner == nil {
		return name
	}
	return u.owner.id + "/" + name
}

// drawGraph draws the nodes and edges of a graph, which begins at start.
func (b *builder) drawGraph(u *use, start *node) {
	g := u.graph
	u.steps = make(map[string]*step, len(g.Nodes))
	b.drawPart(u, start, &g.Start, g.Levels, g.Limits.MaxSteps)
	if g.Finally != nil {
		closing := &use{graph: g, owner: u.owner, box: b.addBox(u.id(":finally"), finallyBox, "once the rest has ended, in any way", u.box), steps: u.steps, isFinally: true}
		entry := b.add(&node{id: u.id(":finally"), kind: finallyNode, box: closing.box, title: "finally"})
		b.link(cmp.Or(u.end, start), entry, "") // puts it after the rest
		b.drawPart(closing, entry, &g.Finally.Edge, g.Finally.Levels, g.Finally.MaxSteps)
		u.end = cmp.Or(closing.end, u.end) // a subgraph's node ends after its `finally`
	}
	for i := range g.Nodes {
		b.drawLinks(u, &g.Nodes[i])
	}
}

// drawPart draws `finally`, or the rest of a graph.
func (b *builder) drawPart(u *use, entry *node, first *plan.Edge, levels []plan.Level, maxSteps int) {
	b.placeSteps(u, levels, maxSteps)
	var nodes []*plan.Node
	for i := range u.graph.Nodes {
		if s := u.steps[u.graph.Nodes[i].Name]; s != nil && s.node == nil {
			nodes = append(nodes, &u.graph.Nodes[i])
		}
	}
	normal := reachedWithoutFailure(first, nodes)
	for _, n := range nodes {
		b.drawStep(u, n, !normal[n.Name] || (u.owner != nil && u.owner.standby))
	}
	b.drawEdge(u, &step{node: entry, exit: entry, level: u.box}, first, false)
	for _, n := range nodes {
		b.drawEdge(u, u.steps[n.Name], n.Next, false)
		b.drawEdge(u, u.steps[n.Name], n.Fallback, true)
	}
}

// placeSteps makes a box for each loop, and finds each node's box.
func (b *builder) placeSteps(u *use, levels []plan.Level, maxSteps int) {
	boxes := make([]*box, len(levels))
	boxes[0] = u.box
	for i, level := range levels {
		for _, member := range level.Members {
			if member.Node != "" {
				u.steps[member.Node] = &step{level: boxes[i]}
			} else {
				id := u.id(levels[member.Loop].Heads[0]) + ":loop"
				boxes[member.Loop] = b.addBox(id, loopBox, loopLabel(maxSteps, i == 0), boxes[i])
			}
		}
	}
	for i, level := range levels {
		for _, head := range level.Heads {
			u.steps[head].heads = boxes[i]
		}
	}
}

func (b *builder) drawStep(u *use, n *plan.Node, standby bool) {
	s := u.steps[n.Name]
	s.node = b.add(&node{
		id: u.id(n.Name), box: s.level, caller: u.owner, title: clip(n.Name), about: wrap(n.Description), details: describe(b.plan, n),
		settings: settingsOf(n), tools: offeredTools(n), spares: spareModels(n), fatal: fatalNote(n, u.owner != nil), core: n.Core, standby: standby,
	})
	if u.isFinally && s.node.fatal != nil {
		s.node.fatal, s.node.leavesGap = nil, true
		s.node.spares = append(s.node.spares, "a failure leaves a dead letter")
	}
	if s.heads != nil && s.heads.head == nil {
		s.heads.head = s.node
	}
	s.exit = s.node
	if n.Action != nil && n.Action.Kind == plan.Subgraph {
		s.exit = b.drawSubgraph(b.plan.Graphs[n.Action.Graph], s.node)
	}
	b.drawTools(s.node, u.graph.ToolsOf(n))
}

// drawSubgraph puts the owner in a box with the graph that it runs, and gives the node at which that ends.
func (b *builder) drawSubgraph(child *plan.Graph, owner *node) (exit *node) {
	if b.inlined+len(child.Nodes) > maxInlined {
		return owner
	}
	b.inlined += len(child.Nodes)
	owner.box = b.addBox(owner.id, subgraphBox, clip("subgraph "+child.Name), owner.box)
	owner.box.head = owner
	inner := &use{graph: child, owner: owner, box: owner.box}
	b.drawGraph(inner, owner)
	return b.endOf(inner)
}

func (b *builder) endOf(u *use) *node {
	if u.end == nil {
		id := u.id(":end")
		if u.isFinally {
			id = u.id(":finally:end")
		}
		u.end = b.add(&node{id: id, kind: endNode, box: u.box, title: plan.ToEnd})
	}
	return u.end
}

func (b *builder) drawEdge(u *use, from *step, e *plan.Edge, fallback bool) {
	if e == nil {
		return
	}
	sinks := map[string]*node{}
	for i, route := range e.Routes {
		taken := b.run.took(u, from.node, e, route, fallback)
		for _, target := range route.To {
			drawn := &edge{from: from.exit, owner: from.node, route: &e.Routes[i], when: cmp.Or(e.Choose, route.When), label: routeLabel(e, i), fallback: fallback, taken: taken}
			to, isStep := u.steps[target]
			switch {
			case isStep:
				drawn.to, drawn.repeat = to.node, to.heads.holds(from.level)
			case fallback:
				if sinks[target] == nil {
					sinks[target] = b.add(u.sink(from, target))
				}
				drawn.to = sinks[target]
				from.node.leavesGap = from.node.leavesGap || drawn.to.kind == deadLetterNode
			default:
				drawn.to = b.endOf(u)
			}
			if from.exit != from.node && to != from {
				drawn.fromBox = from.node.box
			}
			b.edges = append(b.edges, drawn)
		}
	}
}

func (u *use) sink(owner *step, target string) *node {
	kind := endNode
	switch {
	case target == plan.ToDeadLetter, target == plan.ToFail && u.isFinally:
		kind = deadLetterNode
	case target == plan.ToFail:
		kind = failNode
	}
	return &node{id: fmt.Sprintf("%s:%s", owner.node.id, target), kind: kind, box: owner.level, title: target}
}

// reachedWithoutFailure finds the nodes that the first edge and `next` alone lead to.
func reachedWithoutFailure(first *plan.Edge, nodes []*plan.Node) map[string]bool {
	next := make(map[string]*plan.Edge, len(nodes))
	for _, n := range nodes {
		next[n.Name] = n.Next
	}
	reached := map[string]bool{}
	for queue := []*plan.Edge{first}; len(queue) > 0; queue = queue[1:] {
		for _, route := range queue[0].Routes {
			for _, target := range route.To {
				if !reached[target] && next[target] != nil {
					queue = append(queue, next[target])
				}
				reached[target] = true
			}
		}
	}
	return reached
}
