package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// patience is how long a process that is ending waits for the collector's next answer.
const patience = time.Second

// exporter wraps the stock exporter. It logs an outage once, counts the spans
// that arrive, and does not let a silent collector hold up the end of the process.
// The SDK calls it from one goroutine, which no run waits for.
type exporter struct {
	sdk.SpanExporter
	collector *collector
	wanted    context.Context //nolint:containedctx // it ends requests that the SDK began
	giveUp    context.CancelCauseFunc
	countdown atomic.Pointer[time.Timer] // to giving up, once the process is ending
	delivered atomic.Int64
	down      bool
}

func newExporter(s *settings) (*exporter, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: s.tls, ForceAttemptHTTP2: true}
	c := &collector{endpoint: s.endpoint, transport: transport}
	stock, err := otlptracehttp.New(context.Background(),
		otlptracehttp.WithHTTPClient(&http.Client{Timeout: s.timeout, Transport: c}),
		otlptracehttp.WithTLSClientConfig(nil), // the client has it, and with it an http:// endpoint would be refused
		otlptracehttp.WithHeaders(s.headers),
		otlptracehttp.WithEncoding(s.encoding),
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: false}),
	)
	if err != nil {
		return nil, err
	}
	e := &exporter{SpanExporter: stock, collector: c}
	e.wanted, e.giveUp = context.WithCancelCause(context.Background())
	return e, nil
}

// hurry drops all that is left as soon as the collector stops taking spans.
func (e *exporter) hurry() {
	e.countdown.Store(time.AfterFunc(patience, func() { e.giveUp(fmt.Errorf("no answer within %s of the end", patience)) }))
}

// ExportSpans logs an outage once, and not for each batch that it costs.
func (e *exporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := context.Cause(e.wanted)
	if err == nil {
		err = e.send(ctx, spans)
	}
	if err != nil && !e.down {
		logError(fmt.Errorf("cannot send spans to %s: %w", e.collector.endpoint.Host, err))
	}
	e.down = err != nil
	if countdown := e.countdown.Load(); countdown != nil && !e.down {
		countdown.Reset(patience)
	}
	return nil
}

// send gives an error that quotes neither the URL nor the collector's answer,
// since either may hold a key.
func (e *exporter) send(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(e.wanted, func() { cancel(context.Cause(e.wanted)) })()
	e.collector.accepted = false
	err := e.SpanExporter.ExportSpans(ctx, spans)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	if !e.collector.accepted { // no request was made
		return err
	}
	rejected := rejectedSpans(err)
	e.delivered.Add(int64(len(spans) - rejected))
	if rejected > 0 {
		return fmt.Errorf("it rejected %d of %d", rejected, len(spans))
	}
	return nil
}

// rejectedSpans reads the error's text, since the stock exporter does not export its type.
func rejectedSpans(err error) int {
	if err == nil {
		return 0
	}
	match := regexp.MustCompile(`\((\d+) spans rejected\)$`).FindStringSubmatch(err.Error())
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(match[1]) // it is all digits
	return count
}

// collector carries the stock exporter's requests. By itself, that exporter drops
// an endpoint's query and password, and sends its headers on after a redirect.
type collector struct {
	endpoint  *url.URL
	transport http.RoundTripper
	accepted  bool // the last request got a status of success
}

func (c *collector) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL, request.Host = c.endpoint, c.endpoint.Host
	if user := c.endpoint.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		_ = response.Body.Close() // the status says it all
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	c.accepted = true
	return response, nil
}
