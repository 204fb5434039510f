package openapi

import (
	"maps"
	"strconv"
)

// JSON gives the schema as JSON Schema 2020-12, with no references but into itself.
// A field that only requests have is not required, nor, unless it is for a reply, one that only replies have.
func (s *Schema) JSON(forReply bool) map[string]any {
	w := jsonWriter{forReply: forReply, uses: map[*Schema]int{}, names: map[*Schema]string{}, defs: map[string]any{}}
	w.count(s)
	whole := w.keywords(s)
	if len(w.defs) > 0 {
		whole["$defs"] = w.defs
	}
	return whole
}

// A jsonWriter puts what is used twice under `$defs`, so that the result grows no faster than the document.
type jsonWriter struct {
	forReply bool
	uses     map[*Schema]int
	names    map[*Schema]string
	defs     map[string]any
}

func (w *jsonWriter) count(s *Schema) {
	if s == nil {
		return
	}
	if w.uses[s]++; w.uses[s] > 1 {
		return
	}
	w.count(s.Items)
	w.count(s.Others)
	for _, f := range s.Fields {
		w.count(f.Schema)
	}
	for _, choice := range s.Alternatives() {
		if choice != s {
			w.count(choice)
		}
	}
}

func (w *jsonWriter) write(s *Schema) map[string]any {
	if w.uses[s] < 2 {
		return w.keywords(s)
	}
	if w.names[s] == "" {
		name := "s" + strconv.Itoa(len(w.names)+1)
		w.names[s] = name
		w.defs[name] = w.keywords(s)
	}
	return map[string]any{"$ref": "#/$defs/" + w.names[s]}
}

func (w *jsonWriter) keywords(s *Schema) map[string]any {
	keywords := map[string]any{}
	if s.Description != "" {
		keywords["description"] = s.Description
	}
	if s.Choices != nil {
		// Not `oneOf`: in real documents a value often fits two choices.
		var choices []any
		for _, choice := range s.Alternatives() {
			choices = append(choices, w.write(choice))
		}
		keywords["anyOf"] = choices
		return keywords
	}
	maps.Copy(keywords, s.limits)
	if len(s.Types) == 1 {
		keywords["type"] = s.Types[0]
	} else if s.Types != nil {
		types := make([]any, len(s.Types))
		for i, name := range s.Types {
			types[i] = name
		}
		keywords["type"] = types
	}
	if s.Enum != nil {
		keywords["enum"] = s.Enum
	}
	if s.Items != nil {
		keywords["items"] = w.write(s.Items)
	}
	w.addFields(keywords, s)
	return keywords
}

func (w *jsonWriter) addFields(keywords map[string]any, s *Schema) {
	properties := make(map[string]any, len(s.Fields))
	var required []any
	for _, f := range s.Fields {
		properties[f.Name] = w.write(f.Schema)
		if f.Required && !f.WriteOnly && (w.forReply || !f.ReadOnly) {
			required = append(required, f.Name)
		}
	}
	if required != nil {
		keywords["required"] = required
	}
	if len(properties) > 0 {
		keywords["properties"] = properties
	}
	switch {
	case s.sealed:
		keywords["additionalProperties"] = false
	case s.Others == nil:
	case s.Others.Types != nil || s.Others.Choices != nil:
		keywords["additionalProperties"] = w.write(s.Others)
	case len(properties) > 0:
		keywords["additionalProperties"] = true
	}
}
