package dsl

import (
	"strings"

	"github.com/graphc/graphc/dsl/internal/language"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// model reads an entry of a provider's `models`.
func (p *parser) model(f Field) Model {
	model := Model{Name: f.Key}
	for _, field := range p.fields(f, language.ModelSettings) {
		switch field.Key.Text {
		case "accepts":
			model.Accepts = p.accepts(field)
		case "params":
			p.modelParams(field)
			model.Params = field.Value
		case "price":
			model.Price = p.price(field)
		case "structured":
			model.Structured, _ = p.oneOf(field, language.Structured)
		}
	}
	return model
}

func (p *parser) accepts(f Field) Setting[[]string] {
	items, complete := p.list(f, "[text, image]")
	media := make([]string, len(items))
	for i, v := range items {
		media[i], _ = v.text()
		if kind, subtype, _ := strings.Cut(media[i], "/"); kind == "" || subtype == "" || v.looksTemplated() {
			var ok bool
			media[i], ok = p.oneOf(item(f, v), language.MediaKinds)
			complete = complete && ok
		}
	}
	if !complete {
		return Setting[[]string]{}
	}
	return given(media, f.Value)
}

func (p *parser) modelParams(f Field) {
	filledIn := language.ModelSettings.Key("params").Shape
	p.mappingOf(f, func(param Field) {
		if filledIn.Has(param.Key.Text) {
			p.misshapen(param.Key.Span, quote(param.Key.Text)+" has no effect under `params`", "write it in the node, as an argument of `llm`")
		}
	})
	p.refuseTemplates(f.Value)
}

func (p *parser) refuseTemplates(v *Value) {
	const message, help = "a model's `params` cannot hold `${{ }}`", "write the value out, or move it to the `params` of the node"
	if v.looksTemplated() {
		p.misshapen(v.Span, message, help)
	}
	for _, item := range v.Items {
		p.refuseTemplates(item)
	}
	for _, field := range v.Fields {
		if strings.Contains(field.Key.Text, "${{") {
			p.misshapen(field.Key.Span, message, help)
		}
		p.refuseTemplates(field.Value)
	}
}

func (p *parser) price(f Field) *Price {
	amounts := map[string]float64{}
	for _, field := range p.fields(f, language.Price) {
		amount, isNumber := jsonvalue.Float(field.Value.Scalar)
		if !isNumber || amount < 0 {
			p.wrong(field, "a number, 0 or more", "write what a million tokens cost, without a currency: "+quote(field.Key.Text+": 0.15"))
		}
		amounts[field.Key.Text] = amount
	}
	if f.Value.Field("cached_input") == nil {
		amounts["cached_input"] = amounts["input"]
	}
	return &Price{Input: amounts["input"], CachedInput: amounts["cached_input"], Output: amounts["output"]}
}
