package language_test

// A plan cannot import the table, so these tests hold it to the table from outside.

import (
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/dsl/internal/language"
)

// What the first release knows. Never add to these.
var firstArguments = map[string]string{
	"node http":      "url method query headers json form body ok",
	"tool http":      "url method query headers json form body ok",
	"node exec":      "command env stdin dir",
	"tool exec":      "command env stdin dir",
	"node call":      "func with",
	"tool call":      "func with",
	"node llm":       "model fallback_models system prompt messages attachments tools max_turns params stream",
	"node graph":     "file inputs",
	"node interrupt": "message data",
	"node wait":      "duration",
	"node fail":      "message",
	"tool mcp":       "command env dir url headers tools",
	"provider":       "base_url api_key",
}

const firstFunctions = `
	abs all any bitand bitnand bitnot bitor bitshl bitshr bitushr bitxor ceil concat count date duration filter find
	findIndex findLast findLastIndex first flatten float floor fromBase64 fromJSON fromPairs get groupBy hasPrefix
	hasSuffix indexOf int join keys last lastIndexOf len log2 lower map max mean median merge min none one reduce repeat
	replace reverse round sort sortBy split splitAfter string sum take timezone toBase64 toJSON toPairs trim trimPrefix
	trimSuffix type uniq upper values`

const listIt = "list it under `features` in compiler/plan/format.go"

// planWith returns a plan of two graphs with one node each, after a change to the first.
func planWith(t *testing.T, change func(*plan.Graph)) *plan.Plan {
	t.Helper()
	p := new(plan.Plan)
	for range 2 {
		to := func(target string) *plan.Edge { return &plan.Edge{Routes: []plan.Route{{To: []string{target}}}} }
		g := &plan.Graph{Start: *to("a"), Nodes: []plan.Node{{Name: "a", Next: to(plan.ToEnd)}}}
		var err error
		if g.Levels, err = g.DeriveLevels(); err != nil {
			t.Fatal(err)
		}
		p.Graphs = append(p.Graphs, g)
	}
	change(p.Main())
	if strings.Contains(string(p.JSON()), `"service":`) {
		p.Main().Services = []plan.Service{{Name: "x", Args: map[string]any{"base_url": "x"}}}
	}
	if action := p.Main().Nodes[0].Action; action != nil && action.Kind == plan.MCP {
		p.Main().Tools = []plan.Tool{{Name: "x", Action: plan.Action{Kind: plan.MCP, Args: map[string]any{"url": "x"}}}}
	}
	return p
}

// checkFormat wants the plan to be read back, and in the first format only if it has nothing new.
func checkFormat(t *testing.T, what string, p *plan.Plan, isNew bool) {
	t.Helper()
	reread, err := plan.Parse(p.JSON())
	switch {
	case err != nil:
		t.Errorf("%s: %v: %s", what, err, listIt)
	case isNew && reread.Format == 1:
		t.Errorf("%s is new, but is written in the first format: %s", what, listIt)
	case !isNew && reread.Format != 1:
		t.Errorf("%s is in the first release, but is written in format %d", what, reread.Format)
	}
}

// checkArguments tries each argument beside the required ones.
func checkArguments(t *testing.T, owner string, keys []language.Key, put func(*plan.Graph, map[string]any)) {
	t.Helper()
	for _, key := range keys {
		args := map[string]any{key.Name: "x"}
		for _, other := range keys {
			if other.Required {
				args[other.Name] = "x"
			}
		}
		isNew := !slices.Contains(strings.Fields(firstArguments[owner]), key.Name)
		checkFormat(t, owner+" with "+key.Name, planWith(t, func(g *plan.Graph) { put(g, args) }), isNew)
	}
}

func TestAPlanKnowsEveryActionAndArgument(t *testing.T) {
	for _, action := range language.Actions {
		keys := action.Args.Keys
		if action.ScalarArg != "" {
			keys = []language.Key{{Name: action.ScalarArg}}
		}
		kind := plan.ActionKind(action.Name)
		if action.Is(language.OnNode) {
			checkArguments(t, "node "+action.Name, keys, func(g *plan.Graph, args map[string]any) {
				g.Nodes[0].Action = &plan.Action{Kind: kind, Args: args, Graph: 1}
			})
		}
		if action.Is(language.OnTool) {
			checkArguments(t, "tool "+action.Name, keys, func(g *plan.Graph, args map[string]any) {
				g.Tools = []plan.Tool{{Name: "t", Action: plan.Action{Kind: kind, Args: args, Graph: 1}}}
			})
		}
	}
	// A plan has `models` as a field of its own.
	keys := slices.DeleteFunc(slices.Clone(language.Provider.Keys), func(key language.Key) bool { return key.Name == "models" })
	checkArguments(t, "provider", keys, func(g *plan.Graph, args map[string]any) {
		g.Providers = []plan.Provider{{Name: "p", Args: args}}
	})
	// The document has done its work once the graph is checked.
	keys = slices.DeleteFunc(slices.Clone(language.Service.Keys), func(key language.Key) bool { return key.Name == "openapi" })
	checkArguments(t, "service", keys, func(g *plan.Graph, args map[string]any) {
		g.Services = []plan.Service{{Name: "s", Args: args}}
	})
}

func TestAPlanKnowsEveryFunction(t *testing.T) {
	for _, f := range expression.Functions() {
		p := planWith(t, func(g *plan.Graph) { g.Nodes[0].If = f.Name + "(a, b)" })
		checkFormat(t, "function "+f.Name, p, !slices.Contains(strings.Fields(firstFunctions), f.Name))
	}
}
