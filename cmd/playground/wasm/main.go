//go:build js && wasm

// Command wasm is graphc inside the playground's workers. It speaks JSON-RPC with
// the page on two channels: `lsp` for the language server, and `calls` for the rest.
//
// The page starts it twice. One copy checks and draws, and one runs graphs, so that
// a busy run delays no check, and nothing can run before that copy is started.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/graphc/graphc/cmd/internal/lsp"
	"github.com/graphc/graphc/compiler"
)

// typingPause only has to let the changes in that came during the last check.
const typingPause = 5 * time.Millisecond

func main() {
	// The heap is small, and a collection has no second core to run on.
	debug.SetGCPercent(400)
	ctx, files := context.Background(), new(folder)
	runs := newRunner(files)
	methods := map[string]method{
		"ping":          methodOf(func(context.Context, struct{}) (bool, error) { return true, nil }),
		"setFiles":      methodOf(files.set),
		"describe":      methodOf(files.describe),
		"listScenarios": methodOf(files.listScenarios),
		"test":          methodOf(files.test),
		"setActions":    methodOf(runs.setActions),
		"serve":         methodOf(runs.serve),
		"fetch":         methodOf(runs.fetch),
	}
	go lsp.ServeStream(ctx, openChannel("lsp"), "playground", &compiler.Project{FS: files}, typingPause)
	handler := jsonrpc2.HandlerWithError(func(ctx context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
		answer := methods[request.Method]
		if answer == nil || request.Params == nil {
			return nil, fmt.Errorf("`%s` is no method, or lacks its parameters", request.Method)
		}
		return answer(ctx, *request.Params)
	})
	runs.page = jsonrpc2.NewConn(ctx, openChannel("calls"), jsonrpc2.AsyncHandler(handler))
	<-runs.page.DisconnectNotify()
}

type method func(context.Context, json.RawMessage) (any, error)

func methodOf[Params, Result any](answer func(context.Context, Params) (Result, error)) method {
	return func(ctx context.Context, raw json.RawMessage) (any, error) {
		var params Params
		if err := json.Unmarshal(raw, &params); err != nil {
			return nil, err
		}
		return answer(ctx, params)
	}
}
