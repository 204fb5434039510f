// Package lsp is the language server for graphs.
//
// The compiler gives the diagnostics and the types, the syntax tree the places
// of names, and the language's JSON Schema the keys. Messages are answered one
// at a time, in order.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/graphc/graphc/compiler"
)

// typingPause is how long a change waits for the next before it is checked.
const typingPause = 40 * time.Millisecond

type server struct {
	version string
	pause   time.Duration

	mu                    sync.Mutex // between messages and the timer
	initialized, shutDown bool
	workspace             workspace
	timer                 *time.Timer
	published             map[string]bool // the URIs that show diagnostics
}

// Serve answers one editor until it leaves, and reports whether it asked for
// a shutdown first.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string, project *compiler.Project) (orderly bool) {
	stream := jsonrpc2.NewBufferedStream(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(in), out}, jsonrpc2.VSCodeObjectCodec{})
	return ServeStream(ctx, stream, version, project, typingPause)
}

// ServeStream is [Serve] for messages that arrive whole, as in a browser. A change
// waits as long as pause for the next, before it is checked.
func ServeStream(ctx context.Context, stream jsonrpc2.ObjectStream, version string, project *compiler.Project, pause time.Duration) (orderly bool) {
	s := &server{version: version, pause: pause, workspace: workspace{map[string]*document{}, project}}
	<-jsonrpc2.NewConn(ctx, stream, jsonrpc2.HandlerWithError(s.handle).SuppressErrClosed()).DisconnectNotify()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shutDown
}

func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (result any, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer survive(&err)
	switch {
	case request.Method == "exit":
		return nil, conn.Close()
	case request.Method == "initialize":
		s.initialized = true
		return map[string]any{
			"capabilities": json.RawMessage(capabilities),
			"serverInfo":   map[string]string{"name": "graphc", "version": s.version},
		}, nil
	case !s.initialized:
		return nil, &jsonrpc2.Error{Code: codeNotInitialized, Message: "the first request must be `initialize`"}
	case s.shutDown:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "the server has been shut down"}
	case request.Method == "shutdown":
		s.shutDown = true
		return nil, nil
	case request.Notif:
		changed, err := s.workspace.follow(request)
		if changed {
			s.publishSoon(ctx, conn)
		}
		return nil, err
	}
	return s.answer(request)
}

// survive keeps a fault in one answer from ending the editor's session.
func survive(err *error) {
	if cause := recover(); cause != nil {
		log.Printf("graphc lsp: %v\n%s", cause, debug.Stack())
		*err = &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: fmt.Sprint("a fault in graphc: ", cause)}
	}
}

type feature func(*document, *params) (any, error)

func featureFor(method string) feature {
	switch method {
	case "textDocument/codeAction":
		return untyped((*document).quickFixes)
	case "textDocument/completion":
		return untyped((*document).complete)
	case "textDocument/formatting":
		return untyped((*document).format)
	case "textDocument/hover":
		return untyped((*document).hover)
	case "textDocument/definition":
		return untyped((*document).definition)
	case "textDocument/references":
		return untyped((*document).references)
	case "textDocument/prepareRename":
		return untyped((*document).prepareRename)
	case "textDocument/rename":
		return untyped((*document).rename)
	}
	return nil
}

func untyped[Result any](answer func(*document, *params) (Result, error)) feature {
	return func(d *document, p *params) (any, error) { return answer(d, p) }
}

func (s *server) answer(request *jsonrpc2.Request) (any, error) {
	answer := featureFor(request.Method)
	if answer == nil {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "graphc does not offer " + request.Method}
	}
	p, err := paramsOf(request)
	if err != nil {
		return nil, err
	}
	d, err := s.workspace.find(p.TextDocument.URI)
	if err != nil {
		return nil, err
	}
	result, err := answer(d, p)
	if err != nil {
		return nil, &jsonrpc2.Error{Code: codeRequestFailed, Message: err.Error()}
	}
	return result, nil
}

func paramsOf(request *jsonrpc2.Request) (*params, error) {
	p, err := &params{}, errors.New("there are none")
	if request.Params != nil {
		err = json.Unmarshal(*request.Params, p)
	}
	if err != nil {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: "bad parameters: " + err.Error()}
	}
	return p, nil
}

func (s *server) publishSoon(ctx context.Context, conn *jsonrpc2.Conn) {
	if s.timer != nil {
		s.timer.Reset(s.pause)
		return
	}
	s.timer = time.AfterFunc(s.pause, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer survive(new(error))
		if !s.shutDown {
			s.publish(ctx, conn)
		}
	})
}

// publish sends the diagnostics of the open graphs and of the files that they name, and
// takes back those of any other file.
func (s *server) publish(ctx context.Context, conn *jsonrpc2.Conn) {
	byURI := s.workspace.diagnostics()
	for uri := range s.published {
		if byURI[uri] == nil {
			byURI[uri] = []diagnostic{}
		}
	}
	s.published = map[string]bool{}
	for uri, list := range byURI {
		message := publishedDiagnostics{URI: uri, Diagnostics: list}
		if d := s.workspace.documents[uri]; d != nil {
			message.Version = &d.version
		}
		if len(list) > 0 {
			s.published[uri] = true
		}
		_ = conn.Notify(ctx, "textDocument/publishDiagnostics", message) // it fails only once the editor has gone
	}
}
