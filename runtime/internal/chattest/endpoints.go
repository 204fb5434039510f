// Package chattest has stand-ins for chat endpoints, for tests. Each refuses what the
// real one is known to refuse, and the comment on each rule names the public source.
package chattest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
)

// Endpoint is how one vendor's API differs from the others.
type Endpoint struct {
	Name string
	// Settings are those that docs/endpoints.md gives its models.
	Settings plan.Model

	rules []rule
	// formatHidesTools says that `response_format` lets the model write nothing but the answer.
	formatHidesTools bool
	// ignoresToolChoice says that the field is dropped in silence.
	ignoresToolChoice bool
	// thinksAloud says that the thoughts stand in the text.
	thinksAloud bool
	// idFormat makes a call's id of a number.
	idFormat string
	// sign adds to a turn with calls what the endpoint wants back.
	sign func(message *Message)
}

// rule says why a request is refused, or is empty.
type rule func(*Request) string

// Endpoints has every stand-in. All of them also apply [commonRules].
var Endpoints = []Endpoint{
	{Name: "OpenAI", idFormat: "call_%024d", rules: []rule{arraysHaveItems, filesAreBase64, strictIsClosed, choiceNeedsTools}},
	// github.com/vllm-project/vllm/issues/39929. Without a reasoning parser, it leaves thoughts in the text.
	{Name: "vLLM", idFormat: "chatcmpl-tool-%032d", formatHidesTools: true, thinksAloud: true, rules: []rule{choiceNeedsTools, rolesAlternate}},
	// github.com/ollama/ollama/issues/8095. Its page on OpenAI compatibility lists `tool_choice` as unsupported.
	{Name: "Ollama", idFormat: "call_%08d", formatHidesTools: true, ignoresToolChoice: true},
	// It makes a grammar of `response_format`, as those two do.
	{Name: "llama.cpp", idFormat: "%032d", formatHidesTools: true, rules: []rule{rolesAlternate}},
	{
		Name: "Groq", idFormat: "fc_%036d", thinksAloud: true,
		rules: []rule{noFormatWithTools, noFormatInAStream, strictIsClosed, noUnknownFields},
	},
	{
		Name: "Gemini", idFormat: "function-call-%019d", rules: []rule{noFormatWithTools, arraysHaveItems, callsAreSigned},
		sign: func(m *Message) { m.Calls[0].Extra = object{"google": object{"thought_signature": "c2lnbmVk"}} },
	},
	{
		Name: "Mistral", idFormat: "%09d", Settings: plan.Model{Params: object{"stream_options": nil}},
		rules: []rule{idsHaveNineCharacters, noUserAfterTool, noUnknownFields, noStreamOptions},
	},
	{
		Name: "Anthropic", idFormat: "toolu_%024d", Settings: plan.Model{Structured: "strict"},
		rules: []rule{formatIsStrict, strictIsClosed},
	},
	{
		Name: "DeepSeek", idFormat: "call_00_%024d", Settings: plan.Model{Structured: "prompt"}, rules: []rule{noJSONSchema, callsHaveReasoning},
		sign: func(m *Message) { m.Reasoning = new("I need a tool.") },
	},
}

// Named returns one of [Endpoints].
func Named(name string) Endpoint {
	return Endpoints[slices.IndexFunc(Endpoints, func(e Endpoint) bool { return e.Name == name })]
}

var commonRules = []rule{callsHaveResults}

func refuseIf(broken bool, why string) string {
	if broken {
		return why
	}
	return ""
}

func (r *Request) anyMessage(matches func(Message) bool) bool {
	return slices.ContainsFunc(r.Messages, matches)
}

// anySchema looks at every object in the schemas of the request.
func (r *Request) anySchema(matches func(object) bool) bool {
	return holds(r.Format.Schema.Schema, matches) || slices.ContainsFunc(r.Tools, func(t Tool) bool { return holds(t.Function.Parameters, matches) })
}

func holds(value any, matches func(object) bool) bool {
	inside := func(inner any) bool { return holds(inner, matches) }
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, inside)
	case object:
		for _, inner := range value {
			if inside(inner) {
				return true
			}
		}
		return matches(value)
	}
	return false
}

// OpenAI's guide to function calling, and validator.py in github.com/mistralai/mistral-common.
func callsHaveResults(r *Request) string {
	var open []string
	for _, m := range r.Messages {
		at := slices.Index(open, m.CallID)
		switch {
		case m.Role == "tool" && at < 0:
			return "a tool's message answers no call"
		case m.Role == "tool":
			open = slices.Delete(open, at, at+1)
		case len(open) > 0:
			return "a call has no result"
		}
		for _, call := range m.Calls {
			open = append(open, call.ID)
		}
	}
	return refuseIf(len(open) > 0, "a call has no result")
}

// OpenAI: github.com/sigoden/aichat/pull/1049. Gemini: github.com/AnswerDotAI/toolslm/pull/68.
func arraysHaveItems(r *Request) string {
	return refuseIf(r.anySchema(func(schema object) bool {
		types, _ := schema["type"].([]any)
		return (schema["type"] == "array" || slices.Contains(types, "array")) && schema["items"] == nil
	}), "array schema missing items")
}

// chat_completion_content_part_param.py in github.com/openai/openai-python.
func filesAreBase64(r *Request) string {
	return refuseIf(r.anyMessage(func(m Message) bool {
		return holds(m.Content, func(part object) bool {
			data, isFile := part["file_data"].(string)
			return isFile && !strings.Contains(data, ";base64,")
		})
	}), "file_data is not base64")
}

// console.groq.com/docs/structured-outputs, and OpenAI's guide to structured outputs.
func strictIsClosed(r *Request) string {
	return refuseIf(r.Format.Schema.Strict && holds(r.Format.Schema.Schema, func(schema object) bool {
		properties, _ := schema["properties"].(object)
		required, _ := schema["required"].([]any)
		return schema["type"] == "object" && (schema["additionalProperties"] != false || len(required) != len(properties))
	}), "a strict schema must close each object and require all its properties")
}

// OpenAI's own message: "'tool_choice' is only allowed when 'tools' are specified". vLLM has a like check.
func choiceNeedsTools(r *Request) string {
	return refuseIf(len(r.Tools) == 0 && (r.ToolChoice != nil || r.ParallelCalls != nil), "tool_choice and parallel_tool_calls need tools")
}

// The chat templates of Gemma and of Mistral's open models, which these servers run, raise this.
func rolesAlternate(r *Request) string {
	for i, m := range r.Messages {
		if i > 0 && m.Role != "tool" && (m.Role == "system" || m.Role == r.Messages[i-1].Role) {
			return "conversation roles must alternate"
		}
	}
	return ""
}

// Groq: console.groq.com/docs/structured-outputs. Gemini's own message: "Function calling with a response mime type: 'application/json' is unsupported".
func noFormatWithTools(r *Request) string {
	return refuseIf(r.Format.Type != "" && len(r.Tools) > 0, "json mode cannot be combined with tool/function calling")
}

// console.groq.com/docs/structured-outputs.
func noFormatInAStream(r *Request) string {
	return refuseIf(r.Format.Type != "" && r.Stream, "response_format does not support streaming")
}

// Mistral: github.com/charmbracelet/crush/issues/1590. Groq too refuses a property that it does not know.
func noUnknownFields(r *Request) string {
	return refuseIf(r.anyMessage(func(m Message) bool {
		return m.Reasoning != nil || slices.ContainsFunc(m.Calls, func(c Call) bool { return c.Extra != nil })
	}), "extra inputs are not permitted")
}

// github.com/dnakov/anon-kode/issues/53.
func noStreamOptions(r *Request) string {
	return refuseIf(r.StreamOptions != nil, "extra inputs are not permitted: stream_options")
}

// ai.google.dev/gemini-api/docs/thought-signatures: the first call of each step since the user's last message.
func callsAreSigned(r *Request) string {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == "user" {
			break
		}
		if len(m.Calls) > 0 && m.Calls[0].Extra == nil {
			return "function call is missing a thought_signature"
		}
	}
	return ""
}

var mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

// validator.py in github.com/mistralai/mistral-common.
func idsHaveNineCharacters(r *Request) string {
	for _, m := range r.Messages {
		if m.Role == "tool" && !mistralID.MatchString(m.CallID) {
			return fmt.Sprintf("the id %s is not nine letters or digits", m.CallID)
		}
	}
	return ""
}

// validator.py in github.com/mistralai/mistral-common.
func noUserAfterTool(r *Request) string {
	for i, m := range r.Messages[1:] {
		if r.Messages[i].Role == "tool" && m.Role != "tool" && m.Role != "assistant" {
			return "unexpected role " + m.Role + " after role tool"
		}
	}
	return ""
}

// Anthropic's own messages: "response_format.json_schema.strict: Input should be True", and
// "For 'integer' type, properties maximum, minimum are not supported".
func formatIsStrict(r *Request) string {
	hasBound := holds(r.Format.Schema.Schema, func(schema object) bool { return schema["minimum"] != nil || schema["maximum"] != nil })
	return refuseIf(r.Format.Type != "" && (!r.Format.Schema.Strict || hasBound), "response_format must be a strict schema without bounds")
}

// api-docs.deepseek.com/guides/json_mode has only `json_object`.
func noJSONSchema(r *Request) string {
	return refuseIf(r.Format.Type == "json_schema", "this response_format type is unavailable now")
}

// api-docs.deepseek.com/guides/thinking_mode.
func callsHaveReasoning(r *Request) string {
	return refuseIf(r.anyMessage(func(m Message) bool { return len(m.Calls) > 0 && m.Reasoning == nil }), "missing reasoning_content")
}
