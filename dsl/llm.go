package dsl

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/internal/language"
)

func (p *parser) modelName(f Field) {
	text, ok := p.text(f)
	if provider, model, _ := strings.Cut(text, "/"); ok && len(f.Value.Exprs) == 0 && (provider == "" || model == "") {
		p.wrong(f, "`provider/name`", "put the name of an entry of `providers` and a slash before the model's name")
	}
}

// messages reads an item of `messages`, which may be a list that is spliced in.
func (p *parser) messages(f Field) {
	if f.Value.Kind == ListValue {
		p.listOf(f, "", p.message)
	} else {
		p.message(f)
	}
}

// message checks only the role: the rest is for the endpoint to judge.
func (p *parser) message(f Field) {
	switch role := f.Value.entry("role"); {
	case role.Value == nil:
		p.wrong(f, "a mapping with a `role`", "write `{role: user, content: Hello}`")
	case len(role.Value.Exprs) == 0:
		p.oneOf(role, language.Roles)
	}
}

func (p *parser) attachment(f Field) {
	if _, isURL := f.Value.text(); isURL {
		p.attachmentURL(f)
		return
	}
	for _, field := range p.fields(f, language.AttachmentFields) {
		if field.Key.Text == "url" {
			p.attachmentURL(field)
		} else {
			p.text(field)
		}
	}
	source := p.choose(f, language.AttachmentFields.Choices[0])
	if source.Key.Text == "data" && f.Value.Field("media_type") == nil && !f.Value.has(flagPartial) {
		p.misshapen(source.Key.Span, "an attachment with `data` needs a `media_type`", "add one, such as `media_type: image/png`")
	}
}

// attachmentURL takes any scheme, since an endpoint may know more than HTTP.
func (p *parser) attachmentURL(f Field) {
	if text, ok := p.text(f); ok && !strings.Contains(text, ":") && !f.Value.looksTemplated() {
		p.wrong(f, "a URL", "graphc reads no file here: have an `exec` node run `base64` on it, and give `{data: ..., media_type: ...}`")
	}
}

// param refuses the fields of a request that the node's own arguments fill in.
func (p *parser) param(f Field, filledIn []string) {
	if key := f.Key.Text; slices.Contains(filledIn, key) {
		p.misshapen(f.Key.Span, quote(key)+" has no effect under `params`", "write it beside `params`, as an argument of `llm`")
	}
}

func (p *parser) provider(f Field) *Provider {
	p.checkName(f.Key, "a provider")
	p.arguments(f, language.Provider)
	provider := &Provider{Name: f.Key, Args: f.Value}
	if models := f.Value.entry("models"); models.Value != nil {
		entries, _ := p.entries(models, "write each model under its name: `small: {accepts: [text]}`")
		for _, entry := range entries {
			provider.Models = append(provider.Models, p.model(entry))
		}
		f.Value.Fields = slices.DeleteFunc(f.Value.Fields, func(field Field) bool { return field == models })
	}
	return provider
}

func (p *parser) tool(f Field) *Tool {
	p.checkName(f.Key, "a tool")
	tool, lost := &Tool{Name: f.Key}, p.lost
	p.fields(f, language.Tool)
	action := language.ActionAt(language.OnTool, p.choose(f, language.Tool.Choices[0]).Key.Text)
	for _, field := range f.Value.Fields {
		if action != nil && p.refuses(action, field) {
			continue
		}
		switch field.Key.Text {
		case "description":
			description, _ := p.word(field)
			tool.Description = description.Text
		case "tags":
			tool.Tags = p.tags(field)
		case "parameters":
			parameters := p.schema(field, nil)
			tool.Parameters = &parameters
		case "timeout":
			tool.Timeout = p.duration(field)
		case "concurrency":
			tool.Concurrency = p.count(field, 1)
		case "approve":
			tool.Approve = p.approve(field)
		default:
			tool.Action = p.action(field, language.OnTool)
		}
	}
	tool.Broken = p.lost > lost
	return tool
}

func (p *parser) approve(f Field) *Expr {
	text, _ := f.Value.text()
	switch strings.ToLower(text) {
	case "yes", "no", "on", "off": // these would be read as names
		p.boolean(f)
		return nil
	}
	if condition := p.expression(f); condition.Text != "false" {
		return condition
	}
	return nil
}

// keepOrder notes in a schema the order in which its `properties` were written,
// at every depth: a model answers in that order, and a plan's objects have none.
func (p *parser) keepOrder(written *Value, schema any, depth int) {
	if named := p.namedIn(written); named != nil && schema != nil && depth < maxNesting {
		p.keepOrder(named.written, schema, depth+1)
	}
	switch schema := schema.(type) {
	case []any:
		for i, item := range written.Items[:min(len(written.Items), len(schema))] {
			p.keepOrder(item, schema[i], depth+1)
		}
	case map[string]any:
		for _, field := range written.Fields {
			switch field.Key.Text {
			case "const", "enum", "default", "examples": // data
			case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
				named, _ := schema[field.Key.Text].(map[string]any)
				var names []any
				for _, entry := range field.Value.Fields {
					p.keepOrder(entry.Value, named[entry.Key.Text], depth+1)
					names = append(names, entry.Key.Text)
				}
				if field.Key.Text == "properties" && len(named) > 1 {
					schema["x-graphc-order"] = names // part of the plan's format: the runtime's chat package reads it
				}
			default:
				p.keepOrder(field.Value, schema[field.Key.Text], depth+1)
			}
		}
	}
}
