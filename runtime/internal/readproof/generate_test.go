package readproof

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing/fstest"
)

type object = map[string]any

// A generator makes a graph with a subgraph. Each condition hashes `inputs.dice` with
// the count of nodes that have succeeded, so that a run can take any route in any pass.
type generator struct {
	*rand.Rand
	conditions int
	actors     []string // the nodes and tools that call out
}

var textKeys = []string{"plain", "latest", "joined"}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) pick(list ...string) string { return list[g.IntN(len(list))] }

func (g *generator) condition() string {
	g.conditions++
	return fmt.Sprintf("inputs.dice * (state.ticks * 97 + %[1]d) * (state.ticks * 89 + %[1]d) %% 1000003 %% 2 == 0", g.conditions)
}

// text is a template that reads one of the names, or some part of the state.
func (g *generator) text(names []string) string {
	if len(names) > 0 && g.oneIn(2) {
		return "<${{ " + g.pick(names...) + " }}>"
	}
	return "<${{ " + g.pick(
		"state.plain", "state.plain", "state.plain", "state.latest", "state.latest", "state.joined", "state.list", "state.list",
		"'fixed'", "state.latest == '' ? 'none' : 'some'", g.pick("state.failures", "state.dead_letters", "state", "len(state.failures)"),
	) + " }}>"
}

// risky is a template that now and then fails, with an error that quotes what it reads.
func (g *generator) risky(names []string) string {
	text := g.text(names)
	read := strings.TrimSuffix(strings.TrimPrefix(text, "<${{"), "}}>")
	return fmt.Sprintf("%s${{ inputs.dice %% 13 == %d ? int(toJSON(%s)) : '' }}", text, g.IntN(13), read)
}

// A part is the nodes of a graph, or those of its `finally`.
type part struct {
	nodes   []string
	visible []string // what all its nodes can read, besides the state
	isMain  bool
	caught  map[string]bool
}

func (g *generator) targets(p *part, after int) any {
	later := append(slices.Clone(p.nodes[after+1:]), "end")
	near := later[:min(len(later), 3)]
	if len(near) > 1 && g.oneIn(4) {
		g.Shuffle(len(near), func(i, j int) { near[i], near[j] = near[j], near[i] })
		return near[:2]
	}
	return g.pick(near[0], g.pick(near...))
}

func (g *generator) edge(p *part, after int) any {
	switch {
	case after >= 0 && g.oneIn(7):
		return []any{object{"when": g.condition(), "to": p.nodes[g.IntN(after+1)]}, object{"else": g.targets(p, after)}}
	case g.oneIn(4):
		return []any{object{"when": g.condition(), "to": g.targets(p, after)}, object{"else": g.targets(p, after)}}
	}
	return g.targets(p, after)
}

func (g *generator) call(name string, names []string) object {
	g.actors = append(g.actors, name)
	return object{"func": "echo", "with": object{"name": name, "text": g.text(names)}}
}

func (g *generator) node(p *part, i int, tools object) object {
	name, names := p.nodes[i], slices.Clone(p.visible)
	n := object{"next": g.edge(p, i)}
	if p.caught[name] {
		names = append(names, "error?."+g.pick("message", "message", "code", "item")+" ?? ''")
	}
	if g.oneIn(8) {
		n["if"] = g.condition()
	}
	if g.oneIn(8) {
		n["foreach"] = g.condition() + " ? [] : [state.latest, 'fixed']"
		names = append(names, "item")
	}
	result := "result"
	switch {
	case p.isMain && g.oneIn(7):
		n["graph"] = object{"file": "child.graph.json", "inputs": object{"dice": "${{ inputs.dice }}", "a": g.risky(names), "b": g.text(names)}}
		result = g.pick("result", "result.x", "result.y")
	case g.oneIn(12):
		tool := name + "_tool"
		tools[tool] = object{"parameters": object{"type": "object", "properties": object{"text": "string"}, "additionalProperties": false}, "call": g.call(tool, []string{"args.text"})}
		n["llm"], n["retry"] = object{"model": "local/" + name, "prompt": g.text(names), "tools": []string{tool}}, false
		g.actors = append(g.actors, name)
	default:
		n["call"] = g.call(name, names)
	}
	writes := object{"ticks": "${{ meta.attempts }}"} // a 1 that the analysis of values does not count along
	for range g.IntN(3) {
		value := g.pick("<${{ "+result+" }}>", "<${{ "+result+" }}>", "fixed", g.risky(names))
		if key := g.pick("plain", "plain", "latest", "joined", "list"); key == "list" {
			writes[key] = []string{value}
		} else if key != "plain" || n["foreach"] == nil {
			writes[key] = value
		}
	}
	if n["set"] = writes; g.oneIn(10) {
		n["reset"] = []string{g.pick("list", "latest", "joined")}
	}
	switch g.IntN(5) {
	case 0:
		n["fallback"] = "dead_letter"
	case 1, 2:
		n["fallback"] = g.targets(p, i)
		if one, isOne := n["fallback"].(string); isOne {
			p.caught[one] = true
		}
	}
	return n
}

func (g *generator) graph(name string, size int, visible []string) object {
	nodes, tools := object{}, object{}
	build := func(prefix string, size int, visible []string) any {
		p := &part{visible: visible, isMain: name == "main", caught: map[string]bool{}}
		for i := range size {
			p.nodes = append(p.nodes, fmt.Sprint(name, prefix, i))
		}
		for i, node := range p.nodes {
			nodes[node] = g.node(p, i, tools)
		}
		if size > 2 && g.oneIn(3) {
			return p.nodes[:2]
		}
		return p.nodes[0]
	}
	text := func(reducer any) object { return object{"type": "string", "default": "", "reducer": reducer} }
	graph := object{
		"name": name, "nodes": nodes, "tools": tools, "limits": object{"max_steps": 20},
		"providers": object{"local": object{"base_url": "http://model.test/v1"}},
		"inputs":    object{"dice": "integer"},
		"state": object{
			"plain": object{"type": "string", "default": ""}, "latest": text("last"), "joined": text(object{"expr": "current + update"}),
			"list": object{"type": "array", "reducer": "append"}, "ticks": object{"type": "integer", "reducer": "sum"},
		},
		"start": build("_", size, visible),
	}
	if g.oneIn(6) {
		graph["finally"] = build("_last_", 1+g.IntN(2), append(slices.Clone(visible), "run.error?.message ?? ''", "run.status"))
	}
	return graph
}

// generate gives the files of a compilation, in which each actor has a rule that none may read it.
func generate(seed uint64) (files fstest.MapFS, actors []string, hasThread bool) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	main := g.graph("main", 3+g.IntN(5), nil)
	if hasThread = g.oneIn(8); hasThread {
		main["thread"] = object{"id": "one", "keys": []string{g.pick(textKeys...)}}
	}
	files = fstest.MapFS{"main.graph.json": file(main)}
	for _, n := range main["nodes"].(object) {
		if n.(object)["graph"] != nil {
			child := g.graph("child", 1+g.IntN(3), []string{"inputs.a", "inputs.b"})
			child["inputs"].(object)["a"], child["inputs"].(object)["b"] = "string", "string"
			child["limits"] = object{"max_steps": 5} // the analysis of its values follows each pass
			child["outputs"] = object{"x": g.text([]string{"inputs.a"}), "y": g.text(nil)}
			files["child.graph.json"] = file(child)
			break
		}
	}
	var rules []any
	for _, actor := range g.actors {
		rules = append(rules, object{"name": actor, "for": g.actors, "never_reads": []string{actor}})
	}
	files["graphc.rules.yaml"] = file(object{"rules": rules})
	return files, g.actors, hasThread
}

func file(content object) *fstest.MapFile {
	data, err := json.Marshal(content)
	if err != nil {
		panic(err)
	}
	return &fstest.MapFile{Data: data}
}
