package scenario

import (
	"iter"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// catalog resolves the names that scenarios use: `node`, `node/child` inside a
// subgraph, `node/tool` for a model's tool, and `node/tool/child` inside that.
type catalog struct {
	plan     *plan.Plan
	byName   []map[string]*plan.Node // for each graph
	spellers []*diag.Speller
}

// target is a node, or a tool of one.
type target struct {
	path  string
	graph int
	node  *plan.Node
	tool  *plan.Tool // for a tool of an MCP server, the server
	// approval makes it stand for the question whether the tool may be called.
	approval bool
}

func newCatalog(p *plan.Plan) *catalog {
	c := &catalog{plan: p}
	for _, g := range p.Graphs {
		nodes, names := make(map[string]*plan.Node, len(g.Nodes)), make([]string, len(g.Nodes))
		for i := range g.Nodes {
			nodes[g.Nodes[i].Name], names[i] = &g.Nodes[i], g.Nodes[i].Name
		}
		c.byName, c.spellers = append(c.byName, nodes), append(c.spellers, diag.NewSpeller(names))
	}
	return c
}

func kindOf(n *plan.Node) plan.ActionKind {
	if n.Action == nil {
		return ""
	}
	return n.Action.Kind
}

func (t target) kind() plan.ActionKind {
	if t.approval {
		return plan.Interrupt
	}
	if t.tool != nil {
		return t.tool.Action.Kind
	}
	return kindOf(t.node)
}

// action is nil for a node that has none.
func (t target) action() *plan.Action {
	if t.tool != nil {
		return &t.tool.Action
	}
	return t.node.Action
}

func (t target) timeout() plan.Duration {
	if t.tool != nil {
		return t.tool.Timeout
	}
	return t.node.Timeout
}

func (t target) noun() string {
	if t.tool != nil {
		return "the tool"
	}
	return "the node"
}

// isServer tells an MCP server from one of its tools.
func (t target) isServer() bool {
	return t.tool != nil && t.kind() == plan.MCP && strings.HasSuffix(t.path, "/"+t.tool.Name)
}

// reachesOut reports whether the target makes attempts on the outside world.
func (t target) reachesOut() bool { return dsl.SpecOf(string(t.kind())).ReachesOut() }

// find gives no node for a path that names nothing, but may give the one meant.
func (c *catalog) find(path string) (t target, meant string) {
	t.path = path
	for rest := path; ; {
		name, inner, nested := strings.Cut(rest, "/")
		n := c.byName[t.graph][name]
		switch {
		case n == nil:
			if user := c.userOf(t.graph, name); user != "" {
				meant = path[:len(path)-len(rest)] + user + "/" + rest
			} else if near, ok := c.spellers[t.graph].Suggest(name); ok {
				meant = path[:len(path)-len(rest)] + near + rest[len(name):]
			}
			return target{}, meant
		case !nested:
			t.node = n
			return t, ""
		case kindOf(n) == plan.Subgraph:
			t.graph, rest = n.Action.Graph, inner
			continue
		}
		t.node = n
		tool, child, nested := strings.Cut(inner, "/")
		if found := c.toolFor(t, tool); nested && found != nil && found.Action.Kind == plan.Subgraph {
			t.graph, rest = found.Action.Graph, child
			continue
		}
		if t.tool = c.toolFor(t, inner); t.tool != nil {
			return t, ""
		}
		if near, ok := diag.Suggest(tool, c.toolNames(t)); ok && near != tool {
			meant = path[:len(path)-len(inner)] + near + inner[len(tool):]
		}
		return target{}, meant
	}
}

// userOf names the first node of a graph that offers a tool, or is empty.
func (c *catalog) userOf(graph int, tool string) string {
	nodes := c.plan.Graphs[graph].Nodes
	for i := range nodes {
		if slices.Contains(c.toolNames(target{graph: graph, node: &nodes[i]}), tool) {
			return nodes[i].Name
		}
	}
	return ""
}

// tools lists those that a node offers its model.
func (c *catalog) tools(t target) (offered []*plan.Tool) {
	if kindOf(t.node) != plan.LLM {
		return nil
	}
	names, declared := words(t.node.Action.Args["tools"]), c.plan.Graphs[t.graph].Tools
	for i := range declared {
		if slices.Contains(names, declared[i].Name) {
			offered = append(offered, &declared[i])
		}
	}
	return offered
}

func (c *catalog) toolNames(t target) (names []string) {
	for _, tool := range c.tools(t) {
		names = append(append(names, tool.Name), listedBy(tool)...)
	}
	return names
}

// toolFor takes a name that nothing declares for a tool of the first MCP server
// that does not list its own.
func (c *catalog) toolFor(t target, name string) *plan.Tool {
	var open *plan.Tool
	for _, tool := range c.tools(t) {
		listed := listedBy(tool)
		if tool.Name == name || slices.Contains(listed, name) {
			return tool
		}
		if open == nil && tool.Action.Kind == plan.MCP && listed == nil && name != "" {
			open = tool
		}
	}
	return open
}

// listedBy gives the tools that the graph picks from an MCP server.
func listedBy(server *plan.Tool) []string { return words(server.Action.Args["tools"]) }

func words(list any) (texts []string) {
	items, _ := list.([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// actions lists what reaches out from the graph and its subgraphs, in file order.
// A `graph` node or tool that is mocked as a whole counts as one action.
func (c *catalog) actions(mocked []string) iter.Seq[target] {
	barren := map[int]bool{} // so that subgraphs without actions are not searched for each use
	var walk func(graph int, prefix string, yield func(target) bool) bool
	found := 0
	walk = func(graph int, prefix string, yield func(target) bool) bool {
		before, nodes := found, c.plan.Graphs[graph].Nodes
		for i := range nodes {
			node := target{path: prefix + nodes[i].Name, graph: graph, node: &nodes[i]}
			targets := []target{node}
			for _, tool := range c.tools(node) {
				targets = append(targets, target{path: node.path + "/" + tool.Name, graph: graph, node: node.node, tool: tool})
			}
			for _, t := range targets {
				whole := slices.Contains(mocked, t.path)
				enters := t.kind() == plan.Subgraph && !whole && (!barren[t.action().Graph] || anyInside(mocked, t.path))
				if enters && !walk(t.action().Graph, t.path+"/", yield) {
					return false
				}
				if !t.reachesOut() && !whole {
					continue
				}
				if found++; !yield(t) {
					return false
				}
			}
		}
		barren[graph] = found == before
		return true
	}
	return func(yield func(target) bool) { walk(0, "", yield) }
}
