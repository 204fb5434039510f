//go:build !js

package action

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/runtime/event"
)

// session is one connection to an MCP server. A goroutine of its own starts it
// and ends it, so it does not depend on the attempt that first needed it.
type session struct {
	owner *servers
	key   settingsKey
	stop  context.CancelFunc

	// Once started is closed, one of client and refusal is set, or neither if the start was cut off.
	started chan struct{}
	client  *mcp.ClientSession
	refusal *reply
	program *exec.Cmd // nil over HTTP
	ended   chan struct{}

	listed  atomic.Bool
	stderr  serverLog
	secrets Secrets // of every run that has used it, since stderr may show any of them
}

func startSession(attempt context.Context, x *Executor, r *request, owner *servers, key settingsKey) *session {
	life, stop := context.WithCancel(context.WithoutCancel(attempt))
	s := &session{owner: owner, key: key, stop: stop, started: make(chan struct{}), ended: make(chan struct{})}
	starting, cancel := context.WithCancel(life)
	var release func() bool
	if r.sharesServer() {
		release = time.AfterFunc(maxSharedStart, cancel).Stop
	} else {
		release = context.AfterFunc(attempt, cancel)
	}
	founder := *r
	go func() {
		// Linux ties the program's life to the thread that starts it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(s.ended)
		defer owner.forget(s)
		defer stop()
		defer cancel()
		s.open(starting, x, &founder)
		release()
		if s.client == nil {
			owner.retire(s)
		}
		close(s.started)
		if s.client != nil {
			s.keep(life, founder.sharesServer())
		}
	}()
	return s
}

func (s *session) open(ctx context.Context, x *Executor, r *request) {
	var transport mcp.Transport
	talk, over := ctx, (*exchange)(nil)
	if r.serverSettings()["command"] != nil {
		transport, s.refusal = s.programTransport(context.WithoutCancel(ctx), r)
	} else if talk, over, s.refusal = x.withExchange(ctx, r); s.refusal == nil {
		transport = over.transport()
	}
	if s.refusal != nil {
		return
	}
	// By default the SDK offers `roots`. A server would ask for them on a stream that graphc does not open, and wait.
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "graphc", Version: "1"}, options).Connect(talk, transport, nil)
	if err == nil {
		s.client = client
		return
	}
	s.endProgram()
	if ctx.Err() != nil {
		return
	}
	if got, ok := asLoginFailure(err); ok {
		s.refusal = &got
		return
	}
	if s.refusal = over.refusedStart(ctx); s.refusal != nil {
		return
	}
	if s.program != nil && strings.Contains(err.Error(), "invalid character") { // the SDK keeps only the text of JSON's error
		err = fmt.Errorf("its standard output must hold nothing but MCP messages: %w", err)
	}
	s.refusal = new(failed(event.Connection, "cannot connect: %v%s", err, s.lastWords()))
}

func (s *session) programTransport(ctx context.Context, r *request) (_ mcp.Transport, refusal *reply) {
	server := *r
	server.args = r.serverSettings()
	if s.program, refusal = newCommand(ctx, &server); refusal != nil {
		return nil, refusal
	}
	s.program.Stderr = &s.stderr
	dieWithParent(s.program)
	return transcribingProgram{&mcp.CommandTransport{Command: s.program, TerminateDuration: exitGrace}}, nil
}

// keep holds the session until it is stopped. A shared server that dies is
// replaced in silence. A run's own may have remembered things, so its next call must fail.
func (s *session) keep(life context.Context, shared bool) {
	if shared {
		go func() {
			_ = s.client.Wait() // a call that was under way has the cause
			s.owner.retire(s)
			s.stop()
		}()
	}
	<-life.Done()
	if s.program != nil { // Close waits for the calls under way
		defer time.AfterFunc(3*exitGrace, s.endProgram).Stop()
	}
	_ = s.client.Close() // how a server takes its leave changes nothing
	s.endProgram()
}

// drop ends a broken session, so that the next call connects anew. Over HTTP, the calls of others go on.
func (s *session) drop() {
	s.owner.retire(s)
	s.stop()
	if s.program != nil {
		<-s.ended // for its last words
	}
}

// endProgram reaches what a launcher such as npx has started.
func (s *session) endProgram() {
	if s.program != nil && s.program.Process != nil {
		killGroup(s.program.Process)
	}
}

func (s *session) lastWords() string { return s.stderr.lastWords(&s.secrets) }
