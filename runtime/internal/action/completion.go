package action

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// completion is an endpoint's answer, or one chunk of it.
type completion struct {
	Choices []choice `json:"choices"`
	Usage   any      `json:"usage"`
	// Gateways report an upstream error this way, with the status 200.
	Error  any `json:"error"`
	Object any `json:"object"` // "error" where the whole body is one
}

type choice struct {
	Index        int     `json:"index"`
	Message      message `json:"message"`
	Delta        message `json:"delta"`
	FinishReason string  `json:"finish_reason"`
}

type message struct {
	Content   content    `json:"content"`
	Refusal   string     `json:"refusal"`
	ToolCalls []toolCall `json:"tool_calls"`
	// No standard fixes the shape of these, so an odd one must not fail the answer.
	Reasoning        any `json:"reasoning_content"`
	ReasoningDetails any `json:"reasoning_details"`
}

// content is a string, or a list of parts of which the text counts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text content }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

type toolCall struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments any    `json:"arguments"` // JSON text, though some endpoints give the object
	} `json:"function"`
	Extra any `json:"extra_content"`
}

var errTooLarge = fmt.Errorf("the answer is larger than the limit of %d MiB", MaxPayload>>20)

// cutOff is an answer that the connection did not deliver whole.
type cutOff struct{ error }

func readCompletion(body io.Reader) (*completion, error) {
	data, err := io.ReadAll(io.LimitReader(body, MaxPayload+1))
	switch {
	case err != nil:
		return nil, cutOff{err}
	case len(data) > MaxPayload:
		return nil, errTooLarge
	}
	return parseCompletion(data)
}

func parseCompletion(data []byte) (*completion, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("the answer is not valid UTF-8")
	}
	answer := new(completion)
	if err := jsonvalue.Decode(data, answer); err != nil {
		return nil, fmt.Errorf("the answer is not a chat completion (is `base_url` right?): %w", err)
	}
	if answer.Object == "error" && answer.Error == nil {
		answer.Error = errorReport(data)
	}
	return answer, nil
}

// errorReport is JSON where it can be, and never nil.
func errorReport(data []byte) any {
	if value, err := jsonvalue.Parse(data); err == nil && value != nil {
		return value
	}
	return strings.ToValidUTF8(string(data), "\uFFFD")
}

// reply gives the assistant's message as the next request would have it.
func (c *completion) reply(attemptID int) reply {
	got := c.turn(attemptID)
	if got.fault == nil || c.Usage != nil { // a reply that is of no use is paid for too
		got.meta = usageMeta(c.Usage)
	}
	return got
}

func (c *completion) turn(attemptID int) reply {
	if c.Error != nil {
		return upstreamFailure(c.Error)
	}
	if len(c.Choices) == 0 {
		return failed(event.BadResult, "the answer has no choices")
	}
	said, reason := c.Choices[0].Message, c.Choices[0].FinishReason
	text := chat.WithoutThoughts(string(said.Content))
	switch {
	case said.Refusal != "":
		return failed(event.Model, "it refused: %s", said.Refusal)
	case reason == "content_filter":
		return failed(event.Model, "a content filter withheld the answer")
	case reason == "length", reason == "model_length": // Mistral's, for a full context
		return failed(event.Model, "the answer was cut short by the limit on tokens")
	case reason == "error", reason == "abort", reason == "aborted", reason == "insufficient_system_resource":
		return failed(event.BadResult, "the endpoint broke the answer off (`%s`)", reason)
	case strings.TrimSpace(string(said.Content)) == "" && len(said.ToolCalls) == 0:
		return failed(event.BadResult, "the answer is empty")
	case text == "" && len(said.ToolCalls) == 0:
		return failed(event.BadResult, "the reply has thoughts, after `<think>`, and no answer")
	}
	turn := map[string]any{"role": "assistant", "content": nil}
	if text != "" {
		turn["content"] = text
	}
	var calls []any
	for i, call := range said.ToolCalls {
		arguments := "{}"
		if given := call.Function.Arguments; given != nil && given != "" {
			arguments = jsonvalue.Text(given)
		}
		fields := map[string]any{
			"id": cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", attemptID, i)), "type": "function",
			"function": map[string]any{"name": call.Function.Name, "arguments": arguments},
		}
		setIfGiven(fields, chat.CallExtra, call.Extra)
		calls = append(calls, fields)
	}
	if calls != nil {
		turn["tool_calls"] = calls
		setIfGiven(turn, chat.ReasoningText, said.Reasoning)
		setIfGiven(turn, chat.ReasoningDetails, said.ReasoningDetails)
	}
	return reply{result: turn}
}

func setIfGiven(fields map[string]any, key string, decoded any) {
	if value, err := jsonvalue.From(decoded); value != nil && err == nil {
		fields[key] = value
	}
}

func upstreamFailure(reported any) reply {
	reported, _ = jsonvalue.From(reported) // nil still makes a failure
	fields, _ := reported.(map[string]any)
	if inner, ok := fields["error"].(map[string]any); ok {
		fields = inner
	}
	got := failed(event.BadResult, "the endpoint reported an error: %s", jsonvalue.Text(reported))
	if status, _ := fields["code"].(int); status >= http.StatusBadRequest && status < 600 {
		got.fault.Code, got.fault.Status = event.HTTPStatus, status
	}
	got.fault.Final = isOutOfCredit(got.fault)
	return got
}

// isOutOfCredit tells a spent account from a rate limit, though both have the status 429.
func isOutOfCredit(fault *event.Fault) bool {
	named := func(code string) bool { return strings.Contains(fault.Message, `"`+code+`"`) }
	return fault.RetryAfter == 0 && slices.ContainsFunc(outOfCredit, named)
}

// outOfCredit has OpenAI's errors for it, which other endpoints copy.
var outOfCredit = []string{
	"insufficient_quota", "credit_balance_exhausted",
	"organization_spend_limit_exceeded", "project_spend_limit_exceeded", "organization_usage_limit_exceeded",
}

// usageMeta reads a reply's counts. Those that cannot be read are no reason to drop the answer.
func usageMeta(reported any) map[string]any {
	usage, _ := jsonvalue.From(reported)
	fields, _ := usage.(map[string]any)
	meta := map[string]any{"usage": chat.Usage{}.Plus(fields).JSON()}
	cached, _ := objectIn(fields, "prompt_tokens_details")["cached_tokens"].(int)
	hits, _ := fields["prompt_cache_hit_tokens"].(int) // DeepSeek's
	if cached = max(cached, hits); cached > 0 {
		meta["cached_tokens"] = cached
	}
	return meta
}

// addUsage gives the meta of two replies.
func addUsage(first, second map[string]any) map[string]any {
	sum := chat.Usage{}.Plus(first["usage"]).Plus(second["usage"]).JSON()
	a, _ := first["cached_tokens"].(int)
	b, _ := second["cached_tokens"].(int)
	sum["prompt_tokens_details"] = map[string]any{"cached_tokens": a + b}
	return usageMeta(sum)
}
