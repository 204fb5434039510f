package temporal

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func TestTheRunsOfAWorkerShareAServer(t *testing.T) {
	tools := mcp.NewServer(&mcp.Implementation{Name: "orders"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "reflect"}, func(_ context.Context, _ *mcp.CallToolRequest, args object) (*mcp.CallToolResult, object, error) {
		return nil, args, nil
	})
	var opened atomic.Int64
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if handler.ServeHTTP(w, r); r.Header.Get("Mcp-Session-Id") == "" && w.Header().Get("Mcp-Session-Id") != "" {
			opened.Add(1)
		}
	})
	c := withWorker(t, nil)
	p := compile(t, `
tools: {orders: {mcp: {url: "`+url+`", shared: true}}}
state: {id: integer}
start: a
nodes:
  a: {mcp: {server: orders, tool: reflect, args: {id: 7}}, set: {id: "${{ result.id }}"}, next: end}`)
	for _, id := range []string{"-first", "-second"} {
		want(t, holding(c.Run(t.Context(), p, runtime.Options{ID: c.id() + id})), event.Completed, `"id":7`)
	}
	if opened.Load() != 1 {
		t.Errorf("two runs opened %d sessions", opened.Load())
	}
}

func TestAnMCPNodeNeedsAWorkerThatMayStartItsServer(t *testing.T) {
	want(t, withWorker(t, nil).run(`
tools: {orders: {mcp: {command: [no-such-program], shared: true}}}
start: a
nodes:
  a: {mcp: {server: orders, tool: get}, next: end}`, nil), event.Failed, `"invalid_graph"`, "--allow-exec")
}
