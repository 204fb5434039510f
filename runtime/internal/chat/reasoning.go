package chat

import (
	"maps"
	"slices"
)

// A model that thinks before it calls tools wants its thoughts back on the next
// turn, and answers 400 without them. Other endpoints refuse these very fields.
const (
	ReasoningText    = "reasoning_content" // of a message: DeepSeek, Kimi
	ReasoningDetails = "reasoning_details" // of a message: OpenRouter
	CallExtra        = "extra_content"     // of a tool call: Gemini's thought signature
)

// WithoutReasoning copies a message that calls tools, for another model than its author.
func WithoutReasoning(message any) object {
	fields := without(message, ReasoningText, ReasoningDetails)
	calls, _ := fields["tool_calls"].([]any)
	calls = slices.Clone(calls)
	for i, call := range calls {
		calls[i] = without(call, CallExtra)
	}
	fields["tool_calls"] = calls
	return fields
}

func without(value any, keys ...string) object {
	fields, _ := value.(object)
	fields = maps.Clone(fields)
	for _, key := range keys {
		delete(fields, key)
	}
	return fields
}
