package action

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// servers are the MCP servers that one run has used. Each keeps its session for
// the run, since a server may remember things between calls.
type servers struct {
	mu    sync.Mutex
	known map[string]*server
}

type server struct {
	lock    chan struct{} // a mutex that an attempt can give up waiting for
	session *mcp.ClientSession
	program *exec.Cmd
	stderr  tailBuffer
}

func (all *servers) find(r *request) *server {
	key := jsonvalue.Text([]any{r.Dir, r.args["command"], r.args["env"], r.args["dir"], r.args["url"], r.args["headers"], r.args["auth"]})
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.known == nil {
		all.known = map[string]*server{}
	}
	if all.known[key] == nil {
		all.known[key] = &server{lock: make(chan struct{}, 1)}
	}
	return all.known[key]
}

func (all *servers) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.known {
		s.drop(s.session)
	}
	all.known = nil
}

func (s *server) connect(ctx context.Context, x *Executor, r *request) (*mcp.ClientSession, *reply) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return nil, new(failed(event.Connection, "%v", ctx.Err()))
	}
	if s.session != nil {
		return s.session, nil
	}
	transport, refusal := s.transport(context.WithoutCancel(ctx), x, r)
	if refusal != nil {
		return nil, refusal
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "graphc", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		if s.program != nil && strings.Contains(err.Error(), "invalid character") { // the SDK keeps only the text of JSON's error
			err = fmt.Errorf("its standard output must hold nothing but MCP messages: %w", err)
		}
		s.endProgram()
		if got, ok := asLoginFailure(err); ok {
			return nil, &got
		}
		return nil, new(failed(event.Connection, "cannot connect: %v%s", err, s.stderr.lastWords(r.run.Secrets)))
	}
	s.session = session
	return session, nil
}

func (s *server) transport(ctx context.Context, x *Executor, r *request) (_ mcp.Transport, refusal *reply) {
	if r.args["command"] != nil {
		if s.program, refusal = newCommand(ctx, r); refusal != nil {
			return nil, refusal
		}
		s.program.Stderr = &s.stderr
		return transcribingProgram{&mcp.CommandTransport{Command: s.program, TerminateDuration: exitGrace}}, nil
	}
	endpoint, err := parseURL(r.args["url"])
	if err != nil {
		return nil, new(badArgument("url", "%v", err))
	}
	header := http.Header{}
	if err := setHeaders(header, r.args["headers"]); err != nil {
		return nil, new(badArgument("headers", "%v", err))
	}
	if r.access, refusal = x.newAccess(r, endpoint); refusal != nil {
		return nil, refusal
	}
	client := *x.clientFor(r)
	client.Transport = &withHeader{client.Transport, endpoint, header}
	client.Transport = transcribingHTTP{client.Transport}
	// Retries are the scheduler's, and nothing here listens for what a server sends unasked.
	return &mcp.StreamableClientTransport{Endpoint: endpoint.String(), HTTPClient: &client, MaxRetries: -1, DisableStandaloneSSE: true}, nil
}

// drop ends a session, unless another has taken its place.
func (s *server) drop(session *mcp.ClientSession) {
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	if session != nil && session == s.session {
		_ = session.Close() // how a server takes its leave changes nothing
		s.session = nil
		s.endProgram()
	}
}

// endProgram reaches what a launcher such as npx has started.
func (s *server) endProgram() {
	if s.program != nil && s.program.Process != nil {
		killGroup(s.program.Process)
	}
	s.program = nil
}

// withHeader adds headers to the requests for one host, and to none that a redirect sends elsewhere.
type withHeader struct {
	next     http.RoundTripper
	endpoint *url.URL
	header   http.Header
}

func (w *withHeader) RoundTrip(request *http.Request) (*http.Response, error) {
	if stayedAt(w.endpoint, request) {
		request = request.Clone(request.Context())
		maps.Copy(request.Header, w.header)
	}
	return w.next.RoundTrip(request)
}
