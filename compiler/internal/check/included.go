package check

// What a graph includes and does not use is neither checked nor compiled: a shared
// tool may read an input that only the graphs that offer it declare.

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
)

func isIncluded(name dsl.Name) bool { return name.Span.File != nil }

// keepUsed drops the included entries that are not used.
func keepUsed[T any](entries []T, nameOf func(T) dsl.Name, used func(name string) bool) []T {
	return slices.DeleteFunc(slices.Clone(entries), func(entry T) bool {
		name := nameOf(entry)
		return isIncluded(name) && !used(name.Text)
	})
}

// withoutUnnamedEntries leaves out the included services, providers and tools that nothing names.
func withoutUnnamedEntries(whole *dsl.Graph) *dsl.Graph {
	if len(whole.Others) == 0 {
		return whole
	}
	services, providers, tools := map[string]bool{}, map[string]bool{}, map[string]bool{}
	anyProvider := false
	useService := func(action *dsl.Action) {
		if action != nil {
			name, _ := serviceOf(action.Args)
			services[name.Text] = true
		}
	}
	for _, n := range whole.Nodes {
		if server, ok := serverOf(n.Action); ok {
			tools[server.Text] = true
		}
		if useService(n.Action); n.Action == nil || n.Action.Kind.Text != "llm" {
			continue
		}
		args := n.Action.Args
		for _, tool := range items(args.Field("tools")) {
			name, _ := constantText(tool)
			tools[name] = true
		}
		fallbacks := args.Field("fallback_models")
		for _, model := range append([]*dsl.Value{args.Field("model"), fallbacks}, items(fallbacks)...) {
			if model != nil {
				text, _ := model.Scalar.(string)
				provider, _, _ := strings.Cut(text, "/")
				providers[provider], anyProvider = true, anyProvider || strings.Contains(provider, "${{")
			}
		}
	}
	tree := *whole
	tree.Tools = keepUsed(tree.Tools, func(t *dsl.Tool) dsl.Name { return t.Name }, func(name string) bool { return tools[name] })
	for _, tool := range tree.Tools {
		useService(tool.Action)
	}
	tree.Services = keepUsed(tree.Services, func(s *dsl.Service) dsl.Name { return s.Name }, func(name string) bool { return services[name] })
	tree.Providers = keepUsed(tree.Providers, func(p *dsl.Provider) dsl.Name { return p.Name }, func(name string) bool { return anyProvider || providers[name] })
	return &tree
}

// serviceOf gives the service that an action's arguments name.
func serviceOf(args *dsl.Value) (dsl.Name, bool) {
	value := args.Field("service")
	text, ok := constantText(value)
	if !ok {
		return dsl.Name{}, false
	}
	return dsl.Name{Text: text, Span: value.Span}, true
}

// declareInUse declares the entries in use, and lets a misspelling mean any of them all.
func declareInUse[T any](inUse, all []T, name func(T) string) names {
	n := declare(inUse, name)
	if len(all) > len(inUse) {
		n.speller = declare(all, name).speller
	}
	return n
}

// withoutUnreadSettings leaves out the included settings and secrets that no expression reads.
func (p *pass) withoutUnreadSettings() *dsl.Graph {
	if len(p.tree.Others) == 0 {
		return p.tree
	}
	read := map[[2]string]bool{}
	for _, s := range p.sites {
		for _, r := range s.reads {
			read[[2]string{r.Name, r.Field}] = true
		}
	}
	readIn := func(space string) func(string) bool {
		return func(name string) bool { return read[[2]string{space, name}] || read[[2]string{space, ""}] }
	}
	tree := *p.tree
	tree.Env = keepUsed(tree.Env, func(in *dsl.Input) dsl.Name { return in.Name }, readIn("env"))
	tree.Secrets = keepUsed(tree.Secrets, func(name dsl.Name) dsl.Name { return name }, readIn("secrets"))
	return &tree
}
