package sched

// A run records one value for each setting, under its name. A subgraph whose
// schema or default gives it another value has its own, under "graph/NAME".

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// CheckEnv returns the settings of all the graphs as [event.Settings.Env] has them,
// or an error that names every one that is missing or wrong. Read gives a JSON
// value, and reports whether there is one.
func (p *Program) CheckEnv(read func(plan.Input) (any, bool)) (map[string]any, *event.Error) {
	var env map[string]any
	var problems []string
	var names []any
	for _, g := range p.graphs {
		for i, setting := range g.Env {
			value, problem := p.readSetting(g, i, read)
			switch first, taken := env[setting.Name]; {
			case problem != "" && slices.Contains(names, any(setting.Name)):
			case problem != "":
				problems, names = append(problems, problem), append(names, setting.Name)
			case env == nil:
				env = map[string]any{setting.Name: value}
			case !taken:
				env[setting.Name] = value
			case !jsonvalue.Equal(first, value):
				env[p.envPrefix(g)+setting.Name] = value
			}
		}
	}
	if len(problems) > 0 {
		return nil, &event.Error{Code: event.InvalidInput, Message: strings.Join(problems, "; "), Context: map[string]any{"env": names}}
	}
	return env, nil
}

func (p *Program) readSetting(g *graph, index int, read func(plan.Input) (any, bool)) (value any, problem string) {
	setting := g.Env[index]
	what := "the setting `" + setting.Name + "`"
	if g != p.graphs[0] {
		what += " of `" + g.Name + "`"
	}
	// The compiler sees one graph at a time, and a plan need not come from it.
	isSecret := func(other *graph) bool {
		return slices.Contains(other.Secrets, setting.Name) || slices.Contains(other.HiddenSecrets, setting.Name)
	}
	if slices.ContainsFunc(p.graphs, isSecret) || strings.HasPrefix(setting.Name, "GRAPHC_") {
		return nil, what + " has the name of a secret, and settings are stored with each run"
	}
	value, given := read(setting)
	switch {
	case !given && setting.Required:
		return nil, what + " is not set"
	case !given:
		return setting.Default, ""
	}
	if err := g.env[index].Validate(value); err != nil {
		return nil, fmt.Sprintf("%s: %v", what, err)
	}
	return value, ""
}

// envPrefix tells a graph from the others of its plan, which may have its name.
func (p *Program) envPrefix(g *graph) string {
	if slices.ContainsFunc(p.graphs, func(other *graph) bool { return other != g && other.Name == g.Name }) {
		return fmt.Sprintf("%s#%d/", g.Name, slices.Index(p.graphs, g))
	}
	return g.Name + "/"
}

// envOf is the `env` of a graph's expressions.
func (m *Machine) envOf(g *graph) map[string]any {
	if env, known := m.envs[g]; known {
		return env
	}
	env, prefix := make(map[string]any, len(g.Env)), m.program.envPrefix(g)
	for _, setting := range g.Env {
		value, own := m.settings.Env[prefix+setting.Name]
		if !own {
			value = m.settings.Env[setting.Name]
		}
		env[setting.Name] = value
	}
	if m.envs == nil {
		m.envs = map[*graph]map[string]any{}
	}
	m.envs[g] = env
	return env
}
