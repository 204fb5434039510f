//go:build !js

package action

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// maxTools ends a listing whose pages never do.
const maxTools = 10_000

// askServer calls a tool of an MCP server, or else lists those to offer.
func (x *Executor) askServer(ctx context.Context, r *request) reply {
	got, sessionLost := x.askInSession(ctx, r)
	if sessionLost && r.sharesServer() { // it may have been idle for days, and the server has done nothing
		got, _ = x.askInSession(ctx, r)
	}
	return got
}

func (x *Executor) askInSession(ctx context.Context, r *request) (got reply, sessionLost bool) {
	s, refusal := x.serversFor(r).connect(ctx, x, r)
	var over *exchange
	if refusal == nil && s.program == nil {
		ctx, over, refusal = x.withExchange(ctx, r)
	}
	if refusal != nil {
		return *refusal, false
	}
	got, err := s.ask(ctx, r)
	if err == nil {
		return got, false
	}
	if got, ok := asLoginFailure(err); ok {
		return got, false
	}
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	answered = answered && !isTransportCode(answer.Code)
	switch refused := over.refusal(); {
	case ctx.Err() != nil:
		return failed(event.Connection, "%v", err), false
	case refused != nil && refused.sessionLost:
		s.drop()
		return failed(event.Connection, "the server has ended the session: %s", refused.fault.Message), true
	case refused != nil && (!answered || isAboutAccess(refused.fault.Status)):
		if !isPassing(refused.fault.Status) { // the SDK has given the connection up
			s.drop()
		}
		return reply{fault: new(refused.fault)}, false
	case answered:
		return failed(event.ActionFailed, "%s", bothEnds(errorWithData(answer), r.run.Secrets)), false
	}
	s.drop()
	return failed(event.Connection, "%v%s", err, s.lastWords()), false
}

// isAboutAccess tells the statuses that count for more than a JSON-RPC error in their body.
func isAboutAccess(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden || isPassing(status)
}

// isPassing tells the statuses after which the SDK keeps a connection.
func isPassing(status int) bool {
	return slices.Contains([]int{
		http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}, status)
}

func errorWithData(answer *jsonrpc.Error) string {
	data, _ := jsonvalue.Parse(answer.Data) // most have none
	if data == nil || data == any("") {
		return answer.Message
	}
	return answer.Message + ": " + jsonvalue.Text(data)
}

// isNodeCall tells the request of an `mcp` node from those of a model's toolbox.
func (r *request) isNodeCall() bool { return r.args[sched.ArgSettings] != nil }

func (s *session) ask(ctx context.Context, r *request) (reply, error) {
	name, isCall := r.args[sched.ArgTool].(string)
	if !isCall {
		wanted, _ := r.args["tools"].([]any)
		got, err := listTools(ctx, s.client, wanted)
		if text := s.client.InitializeResult().Instructions; text != "" {
			got.meta = map[string]any{sched.MetaInstructions: strings.ToValidUTF8(text, "\uFFFD")}
		}
		return got, err
	}
	if !r.isNodeCall() {
		return s.callTool(ctx, r, name, r.args[sched.ArgArguments])
	}
	arguments := r.args["args"]
	if _, ok := arguments.(map[string]any); !ok && arguments != nil {
		return badArgument("args", "it is %s, not an object", jsonvalue.Describe(arguments)), nil
	}
	if s.program == nil && !s.listed.Load() { // the SDK learns from the list which arguments a server wants as headers too
		if _, err := listTools(ctx, s.client, []any{}); err != nil {
			return reply{}, err
		}
		s.listed.Store(true)
	}
	return s.callTool(ctx, r, name, arguments)
}

// isTransportCode tells the errors that the SDK makes up itself, when a connection is closing or rejects a request.
func isTransportCode(code int64) bool { return code >= -32005 && code <= -32003 }

func listTools(ctx context.Context, session *mcp.ClientSession, wanted []any) (reply, error) {
	ctx, sent := withTranscript(ctx)
	var tools []*mcp.Tool
	listed, names := []any{}, []string{}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return reply{}, err
		}
		if names = append(names, tool.Name); len(names) > maxTools {
			return failed(event.BadResult, "it has more than %d tools", maxTools), nil
		}
		if wanted == nil || slices.Contains(wanted, any(tool.Name)) {
			tools = append(tools, tool)
		}
	}
	exact := sent.read().schemas
	for _, tool := range tools {
		schema, ok := exact[tool.Name]
		if !ok { // the SDK had it in its cache
			schema = tool.InputSchema
		}
		parameters, err := jsonvalue.From(schema)
		if err != nil {
			return failed(event.BadResult, "the schema of its tool `%s` cannot be read: %v", tool.Name, err), nil
		}
		listed = append(listed, map[string]any{"name": tool.Name, "description": tool.Description, "parameters": parameters})
	}
	for _, name := range wanted {
		if !slices.Contains(names, jsonvalue.Text(name)) {
			return failed(event.ActionFailed, "it has no tool `%v`; it has [%s]", name, strings.Join(names, ", ")), nil
		}
	}
	return reply{result: listed}, nil
}

func (s *session) callTool(ctx context.Context, r *request, name string, arguments any) (reply, error) {
	ctx, sent := withTranscript(ctx)
	logged := s.stderr.written.Load()
	answer, err := s.client.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return reply{}, err
	}
	var result toolResult
	for _, part := range answer.Content {
		result.parts = append(result.parts, strings.ToValidUTF8(contentText(part), "\uFFFD"))
	}
	if answer.StructuredContent != nil {
		exact := sent.read().structured
		if exact == nil {
			exact = answer.StructuredContent
		}
		if result.structured, err = jsonvalue.From(exact); err != nil {
			return failed(event.BadResult, "its structured content cannot be read: %v", err), nil
		}
	}
	switch text := result.text(); {
	case answer.IsError:
		if r.isNodeCall() && s.program != nil && text == pythonCrash+name { // the server keeps the cause from a model on purpose
			text += s.crashCause(name, logged)
		}
		return failed(event.ActionFailed, "%s", cmp.Or(bothEnds(text, r.run.Secrets), "the tool failed, and did not say why")), nil
	case len(text) > MaxPayload:
		return failed(event.BadResult, "the result is larger than the limit of %d MiB", MaxPayload>>20), nil
	case r.isNodeCall():
		return reply{result: result.value()}, nil
	default:
		return reply{result: text}, nil
	}
}
