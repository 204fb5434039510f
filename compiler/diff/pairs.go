package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// A pair is the old and the new form of one graph. Subgraphs are paired by the node or
// tool that runs them, since their files and their places in a plan mean nothing.
type pair struct {
	before, after *side
	// owner is the first node or tool that runs the subgraph, as "node", "node/tool" or
	// "node/child". It is "" for the main graph.
	owner   string
	uses    []use
	renamed [][2]string
}

// A use is a node or a tool that runs a subgraph on both sides.
type use struct {
	name  string // as pair.owner
	nodes []string
	child *pair
}

// A side is one graph, with its parts by name.
type side struct {
	*plan.Graph
	plan      *plan.Plan
	nodes     map[string]*plan.Node
	inFinally map[string]bool
	asking    map[int]bool // by a subgraph's index, whether it has a question
	// users has the nodes that use each service, provider and tool. See usersOf.
	users map[[2]string][]string
}

func newSide(p *plan.Plan, index int) *side {
	g := p.Graphs[index]
	return &side{Graph: g, plan: p, nodes: byName(g.Nodes, nodeName), inFinally: g.InFinally(), asking: map[int]bool{}}
}

func nodeName(n *plan.Node) string    { return n.Name }
func toolName(t *plan.Tool) string    { return t.Name }
func inputName(in *plan.Input) string { return in.Name }
func keyName(k *plan.Key) string      { return k.Name }

func byName[T any](list []T, name func(*T) string) map[string]*T {
	named := make(map[string]*T, len(list))
	for i := range list {
		named[name(&list[i])] = &list[i]
	}
	return named
}

// path names a node of the pair as the main graph sees it.
func (p *pair) path(node string) string {
	if p.owner == "" {
		return node
	}
	return p.owner + "/" + node
}

func (p *pair) paths(nodes []string) (paths []string) {
	for _, node := range nodes {
		paths = append(paths, p.path(node))
	}
	return paths
}

// within ends a phrase about something of the pair that is no node.
func (p *pair) within() string {
	if p.owner == "" {
		return ""
	}
	return " in " + quote(p.owner)
}

func newComparison(before, after *plan.Plan) *comparison {
	own := &plan.Plan{Graphs: slices.Clone(before.Graphs)} // renaming replaces its graphs
	c := &comparison{before: own, after: after, toldBetter: map[string]bool{}}
	known, isPaired := map[[2]int]*pair{}, map[int]bool{}
	var visit func(old, now int, owner string) *pair
	visit = func(old, now int, owner string) *pair {
		if p := known[[2]int{old, now}]; p != nil {
			return p
		}
		p := &pair{before: newSide(own, old), after: newSide(after, now), owner: owner}
		known[[2]int{old, now}], c.pairs = p, append(c.pairs, p)
		if !isPaired[old] { // a graph can take only one set of new names
			isPaired[old] = true
			if p.renamed = renames(p.before, p.after); p.renamed != nil {
				own.Graphs[old] = withNames(p.before.Graph, p.renamed)
				p.before = newSide(own, old)
			}
		}
		follow := func(was, is *plan.Action, name string, nodes []string) {
			if isKind(was, plan.Subgraph) && isKind(is, plan.Subgraph) {
				p.uses = append(p.uses, use{p.path(name), p.paths(nodes), visit(was.Graph, is.Graph, p.path(name))})
			}
		}
		for _, n := range p.after.Nodes {
			if was := p.before.nodes[n.Name]; was != nil {
				follow(was.Action, n.Action, n.Name, []string{n.Name})
			}
		}
		oldTools := byName(p.before.Tools, toolName)
		for _, tool := range p.after.Tools {
			if was := oldTools[tool.Name]; was != nil {
				name, users := tool.Name, p.after.usersOf("tool", tool.Name)
				if len(users) > 0 {
					name = users[0] + "/" + name
				}
				follow(&was.Action, &tool.Action, name, users)
			}
		}
		return p
	}
	visit(0, 0, "")
	return c
}

func isKind(a *plan.Action, kind plan.ActionKind) bool { return a != nil && a.Kind == kind }

// renames pairs a removed node with an added one if they, and no others, do the same.
// Otherwise a new name would read as the loss of all that the node made sure of.
func renames(before, after *side) (renamed [][2]string) {
	byWork := func(s, other *side) map[string][]string {
		found := map[string][]string{}
		for i := range s.Nodes {
			if n := &s.Nodes[i]; other.nodes[n.Name] == nil && (n.Action != nil || n.Set != nil || n.Expect != "") {
				work := s.node(n)
				maps.DeleteFunc(work, func(key string, _ any) bool { return key == "next" || key == "fallback" || key == "description" })
				found[fingerprint(work)] = append(found[fingerprint(work)], n.Name)
			}
		}
		return found
	}
	added := byWork(after, before)
	for work, old := range byWork(before, after) {
		if len(old) == 1 && len(added[work]) == 1 {
			renamed = append(renamed, [2]string{old[0], added[work][0]})
		}
	}
	slices.SortFunc(renamed, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	return renamed
}

// withNames copies a graph, with new names for some nodes.
func withNames(old *plan.Graph, renamed [][2]string) *plan.Graph {
	names := map[string]string{}
	for _, r := range renamed {
		names[r[0]] = r[1]
	}
	one := func(name string) string { return cmp.Or(names[name], name) }
	edge := func(e *plan.Edge) *plan.Edge {
		if e == nil {
			return nil
		}
		return &plan.Edge{Choose: e.Choose, Routes: each(e.Routes, func(r plan.Route) plan.Route { r.To = each(r.To, one); return r })}
	}
	level := func(l plan.Level) plan.Level {
		return plan.Level{Heads: each(l.Heads, one), Members: each(l.Members, func(m plan.Member) plan.Member { m.Node = one(m.Node); return m })}
	}
	g := *old
	g.Start, g.Levels = *edge(&g.Start), each(g.Levels, level)
	g.Nodes = each(g.Nodes, func(n plan.Node) plan.Node {
		n.Name, n.Next, n.Fallback, n.Undoes = one(n.Name), edge(n.Next), edge(n.Fallback), each(n.Undoes, one)
		return n
	})
	if old.Finally != nil {
		closing := *old.Finally
		closing.Edge, closing.Levels = *edge(&closing.Edge), each(closing.Levels, level)
		g.Finally = &closing
	}
	return &g
}

func each[T, U any](list []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(list))
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

// usersOf lists the nodes that use a "service", "provider" or "tool", themselves or through a tool.
func (s *side) usersOf(kind, name string) []string {
	if s.users != nil {
		return s.users[[2]string{kind, name}]
	}
	s.users = map[[2]string][]string{}
	tools := byName(s.Tools, toolName)
	for _, n := range s.Nodes {
		if n.Action == nil {
			continue
		}
		note := func(kind string, name any) {
			text, isText := name.(string)
			if key := [2]string{kind, text}; isText && (s.users[key] == nil || s.users[key][len(s.users[key])-1] != n.Name) {
				s.users[key] = append(s.users[key], n.Name)
			}
		}
		args := n.Action.Args
		note("service", args["service"])
		note("tool", args["server"])
		offered, _ := args["tools"].([]any)
		for _, name := range offered {
			note("tool", name)
			if tool := tools[jsonvalue.Text(name)]; tool != nil {
				note("service", tool.Action.Args["service"])
			}
		}
		models, _ := args["fallback_models"].([]any)
		for _, model := range append([]any{args["model"]}, models...) {
			if provider, _, found := strings.Cut(jsonvalue.Text(model), "/"); found {
				note("provider", provider)
			}
		}
	}
	return s.users[[2]string{kind, name}]
}
