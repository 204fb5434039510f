package chat

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/graphc/graphc/dsl/expression"
)

// wrapper holds an answer that is no object, since the API takes only an object's schema.
const wrapper = "value"

// isFreeText reports whether `returns` leaves a model nothing to be told.
func isFreeText(schema object) bool {
	return len(schema) == 0 || (schema["type"] == "string" && schema["enum"] == nil)
}

func isObject(schema object) bool {
	return schema["type"] == "object" || (schema["type"] == nil && schema["properties"] != nil)
}

func asObjectSchema(schema object) object {
	schema = maps.Clone(schema)
	if isObject(schema) {
		schema["type"] = "object"
		return schema
	}
	outer := object{"type": "object", "properties": object{wrapper: schema}, "required": []any{wrapper}, "additionalProperties": false}
	if definitions := schema["$defs"]; definitions != nil { // `$ref` looks for them at the root
		outer["$defs"] = definitions
		delete(schema, "$defs")
	}
	return outer
}

// Answer takes what `returns` describes from an assistant's message. Where it
// finds no JSON it gives the text, for the schema to judge.
func Answer(message any, returns object, semantics expression.Semantics) any {
	fields, _ := message.(object)
	text, _ := fields["content"].(string)
	if isFreeText(returns) {
		return text
	}
	text = strings.TrimSpace(text)
	value, err := semantics.ParseJSON([]byte(text))
	if err != nil {
		text = unwrapped(text)
		value, err = semantics.ParseJSON([]byte(text))
	}
	if outer, _ := value.(object); len(outer) == 1 && !isObject(returns) {
		if inner, ok := outer[wrapper]; ok {
			return inner
		}
	}
	if _, isText := value.(string); err != nil || (returns["type"] == "string" && !isText) {
		return text
	}
	return value
}

// unwrapped drops what a model that ignores `response_format` puts around its
// JSON: thoughts, a sentence, a Markdown fence.
func unwrapped(text string) string {
	if _, answer, ok := strings.Cut(text, "</think>"); ok {
		text = strings.TrimSpace(answer)
	}
	const fence = "```"
	if _, fenced, ok := strings.Cut(text, fence); ok && !json.Valid([]byte(text)) {
		if end := strings.LastIndex(fenced, fence); end >= 0 {
			fenced = fenced[:end]
		}
		text = strings.TrimPrefix(strings.TrimPrefix(fenced, "json"), "JSON")
	}
	return strings.TrimSpace(text)
}

// Usage counts tokens over a conversation.
type Usage [len(usageFields)]int

var usageFields = [...]string{"prompt_tokens", "completion_tokens", "total_tokens"}

// Plus adds the `usage` of one request.
func (u Usage) Plus(reported any) Usage {
	fields, _ := reported.(object)
	for i, name := range usageFields {
		count, _ := fields[name].(int)
		u[i] += count
	}
	return u
}

// JSON is `meta.usage`.
func (u Usage) JSON() object {
	fields := object{}
	for i, name := range usageFields {
		fields[name] = u[i]
	}
	return fields
}
