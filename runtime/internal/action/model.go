package action

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// askModel makes one request, and in two cases a further one. Package chat says why.
func (x *Executor) askModel(ctx context.Context, r *request) reply {
	args, failure := x.fetchDocuments(ctx, r)
	if failure != nil {
		return *failure
	}
	got := x.complete(ctx, r, args)
	if isRefused(got) {
		if retold := chat.Retold(args); retold != nil {
			why := "with the earlier tool calls as text, after " + r.run.Secrets.maskFault(got.fault).Message
			got = x.complete(ctx, r, retold)
			got.meta = withResent(got.meta, why)
		}
	}
	if got.fault != nil {
		return got
	}
	if reshaping := chat.Reshaping(args, got.result.(map[string]any)); reshaping != nil {
		return r.afterReshaping(got, x.complete(ctx, r, reshaping))
	}
	return got
}

// afterReshaping gives the attempt's reply, when its first answer has been asked for again.
func (r *request) afterReshaping(first, second reply) reply {
	const why = "with `response_format` and without tools, since the answer did not fit `returns`"
	if isRefused(second) { // then the scheduler fails the first answer, and tells the model why
		first.meta = withResent(first.meta, why+"; it got "+r.run.Secrets.maskFault(second.fault).Message)
		return first
	}
	meta := addUsage(first.meta, second.meta)
	if second.meta["usage"] != nil {
		meta["requests"] = 2
	}
	meta["resent"] = first.meta["resent"]
	second.meta = withResent(meta, why)
	return second
}

// withResent notes a further request in an attempt's meta, which may be nil.
func withResent(meta map[string]any, why string) map[string]any {
	if meta == nil {
		meta = map[string]any{}
	}
	earlier, _ := meta["resent"].([]any)
	meta["resent"] = append(earlier, why)
	return meta
}

// isRefused reports whether the endpoint found fault with the request's body.
func isRefused(got reply) bool {
	return got.fault != nil && (got.fault.Status == http.StatusBadRequest || got.fault.Status == http.StatusUnprocessableEntity)
}

func (x *Executor) complete(ctx context.Context, r *request, args map[string]any) reply {
	request, refusal := newModelRequest(ctx, args)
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
		got := statusFailure(what, response, r.run.Secrets)
		got.fault.Final = isOutOfCredit(got.fault)
		return got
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
	got := answer.reply(r.ID)
	if turn, ok := got.result.(map[string]any); ok {
		got.result = chat.Plain(args, turn)
	}
	return got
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

// fetchDocuments gives the arguments with the attachments that no endpoint fetches itself.
func (x *Executor) fetchDocuments(ctx context.Context, r *request) (map[string]any, *reply) {
	failure, room := failed(event.BadResult, ""), MaxPayload
	args, err := chat.WithDocuments(r.args, func(address string) ([]byte, error) {
		data, problem := x.fetchDocument(ctx, r, address, room)
		if problem != nil {
			failure = *problem
			return nil, errors.New(problem.fault.Message)
		}
		room -= len(data)
		return data, nil
	})
	if err != nil {
		failure.fault.Message = err.Error()
		return nil, &failure
	}
	return args, nil
}

// fetchDocument sends none of the provider's credentials.
func (x *Executor) fetchDocument(ctx context.Context, r *request, address string, room int) ([]byte, *reply) {
	request, problem := newHTTPRequest(ctx, map[string]any{"url": address})
	if problem != nil {
		return nil, problem
	}
	what := describe(request)
	response, err := x.client().Do(request)
	if err != nil {
		return nil, new(connectionFailure(what, err))
	}
	defer response.Body.Close() //nolint:errcheck // nothing is written
	if response.StatusCode >= http.StatusBadRequest {
		return nil, new(statusFailure(what, response, r.run.Secrets))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(room)+1))
	switch {
	case err != nil:
		return nil, new(connectionFailure(what, err))
	case len(data) > room:
		message := fmt.Sprintf("%s: the documents of one request are larger than the limit of %d MiB", what, MaxPayload>>20)
		return nil, &reply{fault: &event.Fault{Code: event.BadResult, Message: message, Final: true}}
	}
	return data, nil
}
