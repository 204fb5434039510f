package dsl

import (
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// beyondShape has words of the parser's errors that are left to `validate`.
var beyondShape = []string{
	"`hi.txt`", "`child.graph.yaml`", // as a schema, each would be a component of a service
	"has no `next`", "has no starting value", "follows `else`", "a schema has no keyword"}

// oddTargets is the published schema's only stricter rule: it holds targets to
// the form of a name, where the compiler reports an unknown node.
func oddTargets(g *Graph) bool {
	edges := []*Edge{g.Start}
	for _, node := range g.Nodes {
		edges = append(edges, node.Next, node.Fallback)
	}
	return slices.ContainsFunc(edges, func(edge *Edge) bool {
		return edge != nil && slices.ContainsFunc(edge.Routes, func(route Route) bool {
			return slices.ContainsFunc(route.Targets, func(target Name) bool { return !isName(target.Text) })
		})
	})
}

func TestPublishedSchemaAgreesWithTheParser(t *testing.T) {
	language, err := jsonvalue.Parse(schema.Language())
	if err != nil {
		t.Fatal(err)
	}
	published, err := schema.Compile(language.(map[string]any))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"every-key.graph.yaml", "services.graph.yaml"} {
		compareOnMutants(t, published, readData(t, readFiles(t, "good/"+name)[filepath.Join("testdata", "good", name)]).(map[string]any))
	}
}

func compareOnMutants(t *testing.T, published *schema.Schema, whole map[string]any) {
	if err := published.Validate(whole); err != nil {
		t.Fatal(err)
	}
	m := mutator{random: rand.New(rand.NewPCG(5, 6))}
	m.collect(whole)
	m.values = append(m.values, readData(t, `[null, "", -1, 0, 0.5, 600, true, [], {}, [[]], [null], end, fail, [dead_letter], "-1s", "a b", "${{ x }}", "a${{ x }}"]`).([]any)...)
	m.keys = append(m.keys, "unknown", "a-b", "x-a", "end", "failures", "${{ x }}", "body", "prompt", "")

	verdicts := map[bool]int{}
	for range 2500 {
		graph := m.mutant(whole)
		text := toJSON(t, graph)
		tree, diagnostics := Parse("mutant", []byte(text))
		diagnostics = slices.DeleteFunc(diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Warning })
		if oddTargets(tree) || slices.ContainsFunc(diagnostics, func(d diag.Diagnostic) bool {
			return d.Code == codeBadExpression || d.Code == codeUnknownName || slices.ContainsFunc(beyondShape, func(words string) bool { return strings.Contains(d.Message, words) })
		}) {
			continue
		}
		err := published.Validate(graph)
		verdicts[err == nil]++
		if (err == nil) != (len(diagnostics) == 0) {
			t.Errorf("%s\nschema: %v\nparser: %s", text, err, render(diagnostics))
		}
	}
	if verdicts[true] < 200 || verdicts[false] < 200 {
		t.Errorf("the mutants are too one-sided: %v", verdicts)
	}
}

// mutator changes one place in a graph, with keys and values from its other places.
type mutator struct {
	random *rand.Rand
	keys   []string
	values []any
	fields []map[string]any // each holds one field
}

func pick[T any](m *mutator, list []T) T { return list[m.random.IntN(len(list))] }

func sortedKeys(object map[string]any) []string { return slices.Sorted(maps.Keys(object)) }

func (m *mutator) collect(value any) {
	m.values = append(m.values, value)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			m.collect(item)
		}
	case map[string]any:
		for _, key := range sortedKeys(value) {
			m.keys, m.fields = append(m.keys, key), append(m.fields, map[string]any{key: value[key]})
			m.collect(value[key])
		}
	}
}

// mutant keeps one node and one other section, so that each check is quick.
func (m *mutator) mutant(whole map[string]any) any {
	nodes := whole["nodes"].(map[string]any)
	node, other := pick(m, sortedKeys(nodes)), pick(m, sortedKeys(whole))
	graph := map[string]any{other: whole[other]}
	graph["name"], graph["start"], graph["nodes"] = "g", node, map[string]any{node: nodes[node]}
	graph = jsonvalue.Clone(graph).(map[string]any)
	if section := pick(m, []string{"nodes", "nodes", other, other, ""}); section != "" {
		graph[section] = m.mutate(graph[section])
		return graph
	}
	return m.mutate(graph)
}

func (m *mutator) mutate(value any) any {
	deeper := m.random.IntN(5) > 0
	if array, _ := value.([]any); len(array) > 0 {
		i := m.random.IntN(len(array))
		if deeper {
			array[i] = m.mutate(array[i])
			return array
		}
		return pick(m, [][]any{append(slices.Clone(array), array[i]), slices.Delete(array, i, i+1)})
	}
	object, _ := value.(map[string]any)
	if len(object) == 0 {
		if m.random.IntN(2) == 0 {
			return pick(m, m.values[len(m.values)-20:])
		}
		return pick(m, m.values)
	}
	switch key, choice := pick(m, sortedKeys(object)), m.random.IntN(5); {
	case deeper:
		object[key] = m.mutate(object[key])
	case choice == 0:
		delete(object, key)
	case choice == 1:
		object[pick(m, m.keys)] = object[key]
	case choice == 2:
		return pick(m, m.values)
	default:
		maps.Copy(object, pick(m, m.fields))
	}
	return object
}
