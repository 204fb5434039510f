package sched

// A path names a node or a tool through the subgraphs around it: "node",
// "node/child", "node/tool" or "node/tool/child".

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/event"
)

func (o *order) path() string { return o.frame().prefix + o.name() }

// Within reports whether a path is another, or lies inside it.
func Within(path, around string) bool { return strings.HasPrefix(path+"/", around+"/") }

// CheckPath refuses a path that names nothing. The tools of an MCP server are
// not in the plan, so any name will do for one.
func (p *Program) CheckPath(path string) *event.Error {
	inside, passed := p.nodesOf(p.graphs[0]), ""
	for name := range strings.SplitSeq(path, "/") {
		next, known := inside[name]
		if !known {
			next, known = inside[anyTool]
		}
		if !known || name == "" {
			message := fmt.Sprintf("`%s` has no node `%.200s`", p.Name(), path)
			if meant, ok := diag.Suggest(name, slices.Collect(maps.Keys(inside))); ok && meant != anyTool {
				message += fmt.Sprintf(" (did you mean `%s`?)", passed+meant)
			}
			return &event.Error{Code: event.InvalidInput, Message: message}
		}
		inside, passed = next(), passed+name+"/"
	}
	return nil
}

// contents has the names at one level of a path, each with the level below it.
type contents map[string]func() contents

const anyTool = "*"

func (p *Program) nodesOf(g *graph) contents {
	names := contents{}
	for name, n := range g.nodes { // any order gives the same map
		names[name] = func() contents {
			inside := p.contentsOf(n.Action)
			for _, t := range n.tools {
				name := t.Name
				if t.Action.Kind == plan.MCP {
					name = anyTool
				}
				inside[name] = func() contents { return p.contentsOf(&t.Action) }
			}
			return inside
		}
	}
	return names
}

func (p *Program) contentsOf(action *plan.Action) contents {
	if action == nil || action.Kind != plan.Subgraph {
		return contents{}
	}
	return p.nodesOf(p.graphs[action.Graph])
}
