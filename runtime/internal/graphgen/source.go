package graphgen

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/schema/jsonvalue"
)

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
	add := func(part *Graph) {
		for _, n := range part.Nodes {
			if n.Resets {
				state["own_"+n.Name] = object{"type": "integer", "reducer": "sum", "default": 7}
			}
			nodes = fmt.Appendf(nodes, ",\n%q: %s", n.Name, jsonvalue.Text(n.source(part != g)))
		}
	}
	add(g)
	edges := `"start": ` + jsonvalue.Text(g.Start.source())
	if g.Finally != nil {
		add(g.Finally)
		edges += `, "finally": ` + jsonvalue.Text(g.Finally.Start.source())
	}
	return fmt.Appendf(nil, `{"name": "random", "limits": {"max_steps": %d}, "state": %s,`+"\n"+`%s, "nodes": {%s}}`,
		MaxSteps, jsonvalue.Text(state), edges, nodes[1:])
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

func (n *Node) source(inFinally bool) object {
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
	if n.Enough > 0 {
		node["enough"], node["concurrency"] = n.Enough, 1
	}
	if n.AtOnce {
		node["concurrency"] = n.Items
		delete(with, "item")
	}
	if inFinally {
		with["status"] = "${{ run.status }}"
	}
	if n.Undoes != "" {
		node["undoes"] = []any{n.Undoes}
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
