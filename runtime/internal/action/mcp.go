package action

import (
	"context"
	"errors"
	"fmt"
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
	s := r.run.servers.find(r)
	session, refusal := s.connect(ctx, x, r)
	if refusal != nil {
		return *refusal
	}
	var got reply
	var err error
	if name, isCall := r.args[sched.ArgTool].(string); isCall {
		got, err = callTool(ctx, session, name, r.args[sched.ArgArguments])
	} else {
		wanted, _ := r.args["tools"].([]any)
		got, err = listTools(ctx, session, wanted)
	}
	if got, ok := asLoginFailure(err); ok {
		return got
	}
	switch answer, answered := errors.AsType[*jsonrpc.Error](err); {
	case err == nil:
		return got
	case answered && !isTransportCode(answer.Code):
		return failed(event.ActionFailed, "%s", answer.Message)
	case ctx.Err() == nil:
		s.drop(session) // so that the next call connects anew
	}
	return failed(event.Connection, "%v%s", err, s.stderr.lastWords(r.run.Secrets))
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

// callTool gives text, which is all that a tool's message to a model can hold.
func callTool(ctx context.Context, session *mcp.ClientSession, name string, arguments any) (reply, error) {
	ctx, sent := withTranscript(ctx)
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return reply{}, err
	}
	var parts []string
	for _, part := range result.Content {
		parts = append(parts, contentText(part))
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		if exact, err := jsonvalue.From(sent.read().structured); exact != nil && err == nil {
			result.StructuredContent = exact
		}
		parts = append(parts, jsonvalue.Text(result.StructuredContent))
	}
	switch text := strings.ToValidUTF8(strings.Join(parts, "\n"), "\uFFFD"); {
	case result.IsError:
		return failed(event.ActionFailed, "%s", text), nil
	case len(text) > MaxPayload:
		return failed(event.BadResult, "the result is larger than the limit of %d MiB", MaxPayload>>20), nil
	default:
		return reply{result: text}, nil
	}
}

func contentText(part mcp.Content) string {
	switch part := part.(type) {
	case *mcp.TextContent:
		return part.Text
	case *mcp.ResourceLink:
		return part.URI
	case *mcp.EmbeddedResource:
		if part.Resource != nil && part.Resource.Text != "" {
			return part.Resource.Text
		}
	case *mcp.ImageContent:
		return fmt.Sprintf("[%s, left out]", part.MIMEType)
	}
	return "[content that is not text, left out]"
}
