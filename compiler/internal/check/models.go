package check

import (
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

func (p *pass) checkModelNames(n *node) {
	for _, use := range p.providerUses(n) {
		if !p.providers.has(use.Text) {
			p.reportUndeclared(&p.providers, use.Span, use.Text)
		}
	}
	for _, use := range n.toolUses() {
		if !p.tools.has(use.Text) {
			p.reportUndeclared(&p.tools, use.Span, use.Text)
		}
	}
}

// providerUses returns the providers that an `llm` node names outright.
func (p *pass) providerUses(n *node) []dsl.Name {
	var uses []dsl.Name
	for _, model := range append([]*dsl.Value{n.argument(plan.LLM, "model")}, items(n.argument(plan.LLM, "fallback_models"))...) {
		if model == nil {
			continue
		}
		text, _ := model.Scalar.(string)
		if provider, _, ok := strings.Cut(text, "/"); ok && !strings.Contains(provider, "${{") {
			// The model's name may hold the provider's again, which a fix must leave alone.
			uses = append(uses, dsl.Name{Text: provider, Span: p.narrow(model.Span, provider)})
		}
	}
	return uses
}

// toolUses returns the tools that an `llm` node names outright, or the server of an `mcp` node.
func (n *node) toolUses() []dsl.Name {
	if server, ok := serverOf(n.Action); ok {
		return []dsl.Name{server}
	}
	var uses []dsl.Name
	for _, tool := range items(n.argument(plan.LLM, "tools")) {
		if name, ok := constantText(tool); ok {
			uses = append(uses, dsl.Name{Text: name, Span: tool.Span})
		}
	}
	return uses
}
