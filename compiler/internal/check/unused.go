package check

import (
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var unused = Check{
	Code:     "unused",
	Severity: diag.Warning,
	Summary:  "Nothing uses an input, a setting, a secret, a state key or the settings of a model.",
	Reason: "Callers have to supply an input or a secret all the same, and a leftover often means that a node uses " +
		"the wrong name or a fixed value.",
	Bad: `name: lookup
inputs:
  company: string
start: fetch
nodes:
  fetch:
    http:
      url: https://example.com/companies/acme
    next: end
`,
	Good: `name: lookup
inputs:
  company: string
start: fetch
nodes:
  fetch:
    http:
      url: https://example.com/companies/${{ inputs.company }}
    next: end
`,
	run: checkUnused,
}

func checkUnused(p *pass) {
	if p.flawed { // the use may be in what could not be read
		return
	}
	p.checkUnusedModels()
	type use struct{ name, field string }
	used := make(map[use]bool, len(p.tree.State)+len(p.tree.Inputs))
	for _, s := range p.sites {
		for _, read := range s.reads {
			used[use{read.Name, read.Field}] = true
			if !s.Scope.has(read.Name) && read.Field != "" { // a slip such as `input.x`
				used[use{"inputs", read.Field}], used[use{"state", read.Field}], used[use{"secrets", read.Field}] = true, true, true
				used[use{"env", read.Field}] = true
			}
		}
	}
	for _, n := range p.nodes {
		for _, write := range n.Set {
			used[use{"state", write.Key.Text}] = true
		}
		for _, name := range n.Reset {
			used[use{"state", name.Text}] = true
		}
	}
	for _, name := range p.carried() {
		used[use{"state", name.Text}] = true
	}
	check := func(section, kind string, space *names, name dsl.Name) {
		if !isIncluded(name) && !used[use{section, name.Text}] && !used[use{section, ""}] && !space.meant[name.Text] {
			p.report(name.Span, "nothing uses the %s `%s`", kind, name.Text).help("use it as `%s.%s`, or remove it", section, name.Text)
		}
	}
	for _, in := range p.tree.Inputs {
		check("inputs", "input", &p.inputs, in.Name)
	}
	for _, setting := range p.tree.Env {
		check("env", "setting", &p.env, setting.Name)
	}
	for _, name := range p.tree.Secrets {
		check("secrets", "secret", &p.secrets, name)
	}
	for _, key := range p.tree.State {
		if p.tree.Outputs != nil || key.Default == nil { // without `outputs`, a default is an output
			check("state", "state key", &p.keys, key.Name)
		}
	}
}

// checkUnusedModels reports settings that hold for no request, as under a misspelt name.
func (p *pass) checkUnusedModels() {
	named, known := p.namedModels()
	if !known {
		return
	}
	for _, provider := range p.tree.Providers {
		if isIncluded(provider.Name) || p.providers.meant[provider.Name.Text] {
			continue
		}
		used := declare(named[provider.Name.Text], func(name string) string { return name })
		listed := declare(provider.Models, func(m dsl.Model) string { return m.Name.Text })
		for _, model := range provider.Models {
			name := model.Name
			if used.has(name.Text) || model.Params == nil && model.Price == nil && model.Structured == "" {
				continue
			}
			f := p.report(name.Span, "no node uses the model `%s/%s`, so its settings do nothing", provider.Name.Text, name.Text).
				help("write its name as a node's `model` has it after `%s/`, or remove it", provider.Name.Text)
			if meant := used.guess(name.Text); !listed.has(meant) {
				f.suggest(name.Span, name.Text, meant)
			}
		}
	}
}

// namedModels lists by provider the models that nodes ask. They are not known if one is computed.
func (p *pass) namedModels() (named map[string][]string, known bool) {
	named = map[string][]string{}
	for _, n := range p.declared() {
		fallbacks := n.argument(plan.LLM, "fallback_models")
		for _, value := range append([]*dsl.Value{n.argument(plan.LLM, "model"), fallbacks}, items(fallbacks)...) {
			if value == nil || value.Kind == dsl.ListValue {
				continue
			}
			text, constant := constantText(value)
			if !constant {
				return nil, false
			}
			provider, model, _ := strings.Cut(text, "/")
			named[provider] = append(named[provider], model)
		}
	}
	return named, true
}
