//go:build !js

package action

// A session over HTTP outlives attempts, and runs too if it is shared. So each
// request goes out with the credentials of the attempt that makes it, whose run
// then knows which tokens to hide. The SDK keeps only the name of a failing
// status, so that is noted here.

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/runtime/event"
)

// exchange is one attempt's way to a server over HTTP.
type exchange struct {
	endpoint *url.URL
	header   http.Header
	client   *http.Client
	secrets  *Secrets
	refused  atomic.Pointer[refusedPost] // nil if the latest message was taken
}

type refusedPost struct {
	fault       event.Fault
	sessionLost bool // the server no longer knows the session, and has done nothing
}

type exchangeKey struct{}

func (x *Executor) withExchange(ctx context.Context, r *request) (context.Context, *exchange, *reply) {
	settings := r.serverSettings()
	endpoint, err := parseURL(settings["url"])
	if err != nil {
		return nil, nil, new(badArgument("url", "%v", err))
	}
	e := &exchange{endpoint: endpoint, header: http.Header{}, secrets: r.run.Secrets}
	if err := setHeaders(e.header, settings["headers"]); err != nil {
		return nil, nil, new(badArgument("headers", "%v", err))
	}
	var refusal *reply
	if r.access, refusal = x.newAccess(r, endpoint); refusal != nil {
		return nil, nil, refusal
	}
	e.client = x.clientFor(r)
	return context.WithValue(ctx, exchangeKey{}, e), e, nil
}

func (e *exchange) sessionClient() *http.Client {
	client := *e.client
	client.Transport = transcribingHTTP{e}
	return &client
}

// transport is for the session that this exchange starts.
func (e *exchange) transport() mcp.Transport {
	// Retries are the scheduler's, and nothing here listens for what a server sends unasked.
	return &mcp.StreamableClientTransport{Endpoint: e.endpoint.String(), HTTPClient: e.sessionClient(), MaxRetries: -1, DisableStandaloneSSE: true}
}

// RoundTrip leaves a request to the exchange in its context, if there is one.
func (e *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	if own, ok := request.Context().Value(exchangeKey{}).(*exchange); ok {
		e = own
	}
	if stayedAt(e.endpoint, request) { // a redirect takes no header to another host
		request = request.Clone(request.Context())
		maps.Copy(request.Header, e.header)
	}
	response, err := e.client.Transport.RoundTrip(request)
	switch {
	case request.Method != http.MethodPost:
	case err != nil || response.StatusCode < http.StatusBadRequest:
		e.refused.Store(nil)
	default:
		e.noteRefusal(request, response)
	}
	return response, err
}

func (e *exchange) noteRefusal(request *http.Request, response *http.Response) {
	body, _ := io.ReadAll(io.LimitReader(response.Body, MaxPayload)) // the status is the news
	_ = response.Body.Close()                                        // nothing is written
	copied := *response
	copied.Body, copied.Header = io.NopCloser(bytes.NewReader(body)), response.Header.Clone()
	response.Body = io.NopCloser(bytes.NewReader(body))
	e.refused.Store(&refusedPost{
		fault:       *statusFailure(describe(request), &copied, e.secrets).fault,
		sessionLost: response.StatusCode == http.StatusNotFound && request.Header.Get("Mcp-Session-Id") != "",
	})
}

// refusal is nil also for a nil exchange, which a program has.
func (e *exchange) refusal() *refusedPost {
	if e == nil {
		return nil
	}
	return e.refused.Load()
}

// refusedStart gives the failure of a start that the server answered with an error status, or nil.
func (e *exchange) refusedStart(ctx context.Context) *reply {
	refused := e.refusal()
	if refused == nil {
		return nil
	}
	fault := refused.fault
	mayBeOld := slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, fault.Status)
	if mayBeOld && e.speaksOldTransport(ctx) {
		fault.Message = "this address has MCP's old HTTP+SSE transport, and graphc needs Streamable HTTP: " +
			"use the server's other address, which usually ends in `/mcp`, or start it with that transport; " + fault.Message
	}
	return &reply{fault: &fault}
}

// speaksOldTransport tells as the specification says: a GET opens a stream whose first event is `endpoint`.
func (e *exchange) speaksOldTransport(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.endpoint.String(), nil)
	if err != nil {
		return false
	}
	request.Header.Set("Accept", "text/event-stream")
	response, err := e.sessionClient().Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close() //nolint:errcheck // nothing is written
	for lines := bufio.NewScanner(io.LimitReader(response.Body, 4<<10)); lines.Scan(); {
		if name, ok := strings.CutPrefix(lines.Text(), "event:"); ok {
			return strings.TrimSpace(name) == "endpoint"
		}
	}
	return false
}
