package check

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var missingPrice = Check{
	Code:     "missing-price",
	Severity: diag.Error,
	Summary:  "The graph has `limits.max_cost`, and uses a model that has no `price`.",
	Reason: "That model's requests would count as free, and the limit would not hold. Fallback models and the models of " +
		"subgraphs count too. Where a model's name is computed, each name that it can have needs a `price`, so give " +
		"it an `enum`. A model that costs nothing has `price: {input: 0, output: 0}`.",
	Bad: `name: ask
limits: {max_cost: 0.5}
providers:
  cloud:
    base_url: https://example.com/v1
start: ask
nodes:
  ask:
    llm: {model: cloud/small, prompt: Hello}
    next: end
`,
	Good: `name: ask
limits: {max_cost: 0.5}
providers:
  cloud:
    base_url: https://example.com/v1
    models:
      small: {price: {input: 0.15, output: 0.6}}
start: ask
nodes:
  ask:
    llm: {model: cloud/small, prompt: Hello}
    next: end
`,
	run: checkPrices,
}

// An unpricedModel is a model without a price, and the first place that uses it.
type unpricedModel struct {
	name   string // "" if it is computed, and may be any
	at     diag.Location
	within string // the way to the subgraph that uses it, or ""
}

func checkPrices(p *pass) {
	limit := p.tree.Limits.MaxCost
	if !limit.Given {
		return
	}
	for _, model := range p.findUnpriced() {
		f := p.report(limit.Span, "`max_cost` cannot count the model `%s`, which has no `price`", model.name).
			help("under its provider, write `models: {%s: {price: {input: ..., output: ...}}}`", model.name[strings.Index(model.name, "/")+1:])
		if model.name == "" {
			f.Message = "`max_cost` cannot count a model whose name is computed, and may be one without a `price`"
			f.help("write the name out, or give what it is computed from an `enum` of models that have a `price`")
		}
		where := "it is used here"
		if model.within != "" {
			where = "the subgraph of `" + model.within + "` uses it here"
		}
		f.Related = append(f.Related, diag.Related{Location: model.at, Message: where})
	}
}

// unpricedModels is for the graph that runs this one. With a `max_cost` of its own, this one has reported them.
func (p *pass) unpricedModels() []unpricedModel {
	if p.tree.Limits.MaxCost.Given {
		return nil
	}
	return p.findUnpriced()
}

// findUnpriced lists each name once.
func (p *pass) findUnpriced() (found []unpricedModel) {
	if p.flawed { // a price may be in what could not be read
		return nil
	}
	seen := map[string]bool{}
	add := func(model unpricedModel) {
		if !seen[model.name] {
			seen[model.name], found = true, append(found, model)
		}
	}
	for _, n := range p.declared() {
		fallbacks := n.argument(plan.LLM, "fallback_models")
		for _, value := range append([]*dsl.Value{n.argument(plan.LLM, "model"), fallbacks}, items(fallbacks)...) {
			if value == nil || value.Kind != dsl.ScalarValue {
				continue
			}
			for _, name := range modelNames(n, value, value == fallbacks) {
				if p.lacksPrice(name) {
					add(unpricedModel{name: name, at: p.tree.Source.Locate(value.Span)})
				}
			}
		}
		for path, child := range p.children(n) {
			for _, model := range child.unpriced {
				model.within = strings.TrimSuffix(path+"/"+model.within, "/")
				add(model)
			}
		}
	}
	return found
}

// lacksPrice is false for a model of an unknown provider, to which no request can be made.
func (p *pass) lacksPrice(name string) bool {
	provider, model, _ := strings.Cut(name, "/")
	id, known := p.providers.ids[provider]
	return name == "" || known && !slices.ContainsFunc(p.tree.Providers[id].Models, func(m dsl.Model) bool { return m.Name.Text == model && m.Price != nil })
}

// modelNames lists the names that a model's template can give, or those of a computed list.
// It gives "" if they are not known.
func modelNames(n *node, value *dsl.Value, isList bool) []string {
	const most = 1000
	texts, sites := strings.Split(outline(value), hole), sitesIn(n.sites, value)
	names := []string{texts[0]}
	for i, s := range sites {
		t := s.Type
		if isList {
			t = t.Element()
		}
		choices := t.Strings()
		if len(s.problems) > 0 {
			return nil
		} else if len(choices) == 0 || len(choices)*len(names) > most {
			return []string{""}
		}
		var longer []string
		for _, name := range names {
			for _, choice := range choices {
				longer = append(longer, name+choice+texts[i+1])
			}
		}
		names = longer
	}
	return names
}
