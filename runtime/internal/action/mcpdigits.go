//go:build !js

package action

// The MCP SDK reads every number in a result as a float, and so rounds an id.
// It has no setting for that. So a copy is kept of what the server sent, and the
// parts that hold a user's values are read again.

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// transcript holds the replies to the requests of one context: JSON-RPC
// messages, or streams of events that hold them.
type transcript struct {
	mu      sync.Mutex
	replies []*bytes.Buffer
}

type transcriptKey struct{}

func withTranscript(ctx context.Context) (context.Context, *transcript) {
	t := new(transcript)
	return context.WithValue(ctx, transcriptKey{}, t), t
}

// transcribedReply adds what is written to one reply.
type transcribedReply struct {
	mu   *sync.Mutex
	text *bytes.Buffer
}

func (r transcribedReply) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(data)
}

func (t *transcript) newReply() io.Writer {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := new(bytes.Buffer)
	t.replies = append(t.replies, text)
	return transcribedReply{&t.mu, text}
}

// exactParts have a json.Number for each number.
type exactParts struct {
	structured any
	schemas    map[string]any // by the tool's name
}

func (t *transcript) read() exactParts {
	t.mu.Lock()
	defer t.mu.Unlock()
	parts := exactParts{schemas: map[string]any{}}
	for _, reply := range t.replies {
		for _, text := range messagesIn(reply.String()) {
			var message struct {
				Result struct {
					StructuredContent any
					Tools             []struct {
						Name        string
						InputSchema any
					}
				}
			}
			if jsonvalue.Decode([]byte(strings.ToValidUTF8(text, "\uFFFD")), &message) != nil {
				continue // the SDK has judged it
			}
			if message.Result.StructuredContent != nil {
				parts.structured = message.Result.StructuredContent
			}
			for _, tool := range message.Result.Tools {
				parts.schemas[tool.Name] = tool.InputSchema
			}
		}
	}
	return parts
}

func messagesIn(reply string) []string {
	if strings.HasPrefix(strings.TrimSpace(reply), "{") {
		return []string{reply}
	}
	var messages []string
	for event := range strings.SplitSeq(strings.ReplaceAll(reply, "\r\n", "\n"), "\n\n") {
		var data strings.Builder
		for line := range strings.Lines(event) {
			if text, ok := strings.CutPrefix(line, "data:"); ok {
				data.WriteString(text)
			}
		}
		messages = append(messages, data.String())
	}
	return messages
}

// transcribingHTTP copies bodies. To wrap the SDK's connection would hide a method that it needs over HTTP.
type transcribingHTTP struct{ next http.RoundTripper }

func (h transcribingHTTP) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := h.next.RoundTrip(request)
	if t, ok := request.Context().Value(transcriptKey{}).(*transcript); ok && err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(response.Body, t.newReply()), response.Body}
	}
	return response, err
}

type transcribingProgram struct{ mcp.Transport }

func (p transcribingProgram) Connect(ctx context.Context) (mcp.Connection, error) {
	connection, err := p.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &transcribingConnection{Connection: connection}, nil
}

type transcribingConnection struct {
	mcp.Connection
	waiting sync.Map // jsonrpc.ID to *transcript
}

func (c *transcribingConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	request, isRequest := message.(*jsonrpc.Request)
	if t := ctx.Value(transcriptKey{}); t != nil && isRequest && request.IsCall() {
		c.waiting.Store(request.ID, t)
		context.AfterFunc(ctx, func() { c.waiting.Delete(request.ID) }) // a call that is cut off gets no answer
	}
	return c.Connection.Write(ctx, message)
}

func (c *transcribingConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		if t, ok := c.waiting.LoadAndDelete(response.ID); ok {
			_, _ = io.WriteString(t.(*transcript).newReply(), `{"result":`+string(response.Result)+`}`) // a buffer takes all
		}
	}
	return message, err
}
