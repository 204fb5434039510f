package check

import (
	"strings"

	"github.com/graphc/graphc/dsl"
)

func (p *pass) checkModelNames(n *node) {
	for _, use := range n.providerUses(p.tree.Source) {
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
func (n *node) providerUses(source *dsl.Source) []dsl.Name {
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
			at := model.Span
			if i := strings.Index(source.Text[at.Start:at.End], provider); i >= 0 {
				at = dsl.Span{Start: at.Start + i, End: at.Start + i + len(provider)}
			}
			uses = append(uses, dsl.Name{Text: provider, Span: at})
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
