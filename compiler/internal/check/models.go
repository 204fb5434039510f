package check

import (
	"strings"

	"github.com/graphc/graphc/dsl"
)

func (p *pass) checkModelNames(n *node) {
	for _, use := range n.providerUses() {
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
func (n *node) providerUses() []dsl.Name {
	if n.kind != "llm" {
		return nil
	}
	var uses []dsl.Name
	for _, model := range append([]*dsl.Value{n.argument("llm", "model")}, items(n.argument("llm", "fallback_models"))...) {
		if model == nil {
			continue
		}
		text, _ := model.Scalar.(string)
		if provider, _, ok := strings.Cut(text, "/"); ok && !strings.Contains(provider, "${{") {
			// The model's name may hold the provider's again, which a fix must leave alone.
			uses = append(uses, dsl.Name{Text: provider, Span: dsl.Span{Start: model.Span.Start, End: min(model.Span.Start+len(provider)+1, model.Span.End)}})
		}
	}
	return uses
}

// toolUses returns the tools that an `llm` node names outright.
func (n *node) toolUses() []dsl.Name {
	var uses []dsl.Name
	for _, tool := range items(n.argument("llm", "tools")) {
		if name, ok := constantText(tool); ok {
			uses = append(uses, dsl.Name{Text: name, Span: tool.Span})
		}
	}
	return uses
}
