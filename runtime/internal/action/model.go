package action

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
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

func (x *Executor) askModel(ctx context.Context, r *request) reply {
	request, refusal := newModelRequest(ctx, r.args)
	if refusal == nil {
		r.access, refusal = x.newAccess(r, request.URL)
	}
	if refusal != nil {
		return *refusal
	}
	what := describe(request)
	response, err := x.clientFor(r).Do(request)
	if err != nil {
		return connectionFailure(what, err)
	}
	defer response.Body.Close() //nolint:errcheck // nothing is written
	if response.StatusCode >= http.StatusBadRequest {
		return statusFailure(what, response, r.run.Secrets)
	}
	var answer *completion
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		answer, err = readStream(response.Body, r.tokenShower())
	} else {
		answer, err = readCompletion(response.Body)
	}
	switch {
	case errors.As(err, new(cutOff)):
		return connectionFailure(what, err)
	case err != nil:
		return failed(event.BadResult, "%s: %v", what, err)
	}
	return answer.reply(r.ID)
}

func newModelRequest(ctx context.Context, args map[string]any) (*http.Request, *reply) {
	models, err := chat.Models(args)
	index, _ := args[chat.ArgModel].(int)
	var body map[string]any
	if err == nil {
		body, err = chat.Body(args, models[index])
	}
	if err != nil {
		return nil, new(badArgument("llm", "%v", err))
	}
	provider, _ := args[chat.ArgProvider].(map[string]any)
	base, err := parseURL(provider["base_url"])
	if err != nil {
		return nil, new(badArgument("base_url", "%v", err))
	}
	headers := map[string]any{}
	if key := provider["api_key"]; key != nil && key != "" {
		headers["Authorization"] = "Bearer " + strings.TrimSpace(jsonvalue.Text(key))
	}
	if headers, err = mergeHeaders(headers, provider["headers"]); err != nil {
		return nil, new(badArgument("headers", "%v", err))
	}
	return newHTTPRequest(ctx, map[string]any{"url": base.JoinPath("chat/completions").String(), "headers": headers, "json": body})
}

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
	if c.Error != nil {
		return upstreamFailure(c.Error)
	}
	if len(c.Choices) == 0 {
		return failed(event.BadResult, "the answer has no choices")
	}
	said, reason := c.Choices[0].Message, c.Choices[0].FinishReason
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
	}
	turn := map[string]any{"role": "assistant", "content": nil}
	if said.Content != "" {
		turn["content"] = string(said.Content)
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
	usage, _ := jsonvalue.From(c.Usage) // counts that cannot be read are no reason to drop the answer
	return reply{result: turn, meta: map[string]any{"usage": chat.Usage{}.Plus(usage).JSON()}}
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
	return got
}
