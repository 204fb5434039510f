package server

// The fields of a form, by their schemas.

import (
	"net/http"
	"slices"

	"github.com/graphc/graphc/schema/jsonvalue"
)

type field struct {
	name, label string // a `title` replaces the label
	schema      object
	required    bool
}

// tickChoices returns the choices of an array that a form shows as checkboxes, or nil.
func tickChoices(property object) []any {
	item, _ := property["items"].(object)
	choices, _ := item["enum"].([]any)
	if property["type"] != "array" || slices.Contains(choices, "") { // "" is how a form says that nothing is ticked
		return nil
	}
	return choices
}

// jsonExample is "" unless a person has to write the value as JSON.
func jsonExample(property object) string {
	types, isList := property["type"].([]any)
	if !isList {
		types = []any{property["type"]}
	}
	switch {
	case slices.Contains(types, "string"):
	case slices.Contains(types, "array"):
		return `["a", "b"] or [1, 2]`
	case slices.Contains(types, "object"):
		return `{"name": "value"}`
	}
	return ""
}

// filled is what the person has sent, if that was refused, and otherwise the default.
func (f field) filled(r *http.Request) (texts []string) {
	if len(r.PostForm) > 0 {
		return r.PostForm[f.name]
	}
	value := f.schema["default"]
	if items, isArray := value.([]any); isArray && tickChoices(f.schema) != nil {
		for _, item := range items {
			texts = append(texts, jsonvalue.Text(item))
		}
	} else if value != nil {
		texts = []string{jsonvalue.Text(value)}
	}
	return texts
}

func (p *page) addField(f field, r *http.Request) {
	filled := f.filled(r)
	if choices := tickChoices(f.schema); choices != nil {
		p.addCheckboxes(f, choices, filled)
		return
	}
	text, required := "", attribute("required", f.required)
	if len(filled) > 0 {
		text = filled[0]
	}
	choices, _ := f.schema["enum"].([]any)
	if f.schema["type"] == "boolean" && choices == nil {
		choices = []any{true, false}
	}
	p.add(`<label>`)
	p.addCaption(f)
	switch {
	case choices != nil:
		p.add(`<select name="%s" %s><option></option>`, f.name, required)
		for _, choice := range choices {
			value := jsonvalue.Text(choice)
			p.add(`<option value="%s" %s>%s</option>`, value, attribute("selected", value == text), choiceLabel(choice))
		}
		p.add(`</select>`)
	case f.schema["type"] == "integer" || f.schema["type"] == "number":
		p.add(`<input type="number" step="any" name="%s" value="%s" %s>`, f.name, text, required)
	default:
		if example := jsonExample(f.schema); example != "" {
			p.add(`<small>Write this as JSON, such as %s</small>`, example)
		}
		p.add(`<textarea name="%s" %s>%s</textarea>`, f.name, required, text)
	}
	p.add(`</label>`)
}

// addCheckboxes has a hidden field too, since a browser sends nothing for a box that is not ticked.
func (p *page) addCheckboxes(f field, choices []any, ticked []string) {
	f.required = f.required && !accepts(f.schema, []any{}) // or no tick is an answer too
	p.add(`<fieldset><legend>`)
	p.addCaption(f)
	p.add(`</legend><input type="hidden" name="%s">`, f.name)
	for _, choice := range choices {
		value := jsonvalue.Text(choice)
		p.add(`<label><input type="checkbox" name="%s" value="%s" %s> %s</label>`,
			f.name, value, attribute("checked", slices.Contains(ticked, value)), choiceLabel(choice))
	}
	p.add(`</fieldset>`)
}

func (p *page) addCaption(f field) {
	if title, _ := f.schema["title"].(string); title != "" {
		f.label = title
	}
	if f.required {
		f.label += " (required)"
	}
	p.add(`%s`, f.label)
	if description, ok := f.schema["description"].(string); ok {
		p.add(`<small>%s</small>`, description)
	}
}

func attribute(name string, isSet bool) string {
	if isSet {
		return name
	}
	return ""
}

func choiceLabel(choice any) string {
	switch choice {
	case true:
		return "Yes"
	case false:
		return "No"
	}
	return jsonvalue.Text(choice)
}
