package telemetry

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// patience is how long a process that is ending waits for the collector's next answer.
const patience = time.Second

// exporter posts each batch once. The SDK calls it from one goroutine, which no run waits for.
type exporter struct {
	*settings
	client    *http.Client
	wanted    context.Context //nolint:containedctx // it ends requests that the SDK began
	giveUp    context.CancelCauseFunc
	countdown atomic.Pointer[time.Timer] // to giving up, once the process is ending
	delivered atomic.Int64
	down      bool
}

func newExporter(s *settings) *exporter {
	e := &exporter{settings: s, client: &http.Client{
		Timeout:   s.timeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: s.tls, ForceAttemptHTTP2: true},
		// The headers may hold a key, which must not follow a redirect.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	e.wanted, e.giveUp = context.WithCancelCause(context.Background())
	return e
}

// hurry drops all that is left as soon as the collector stops taking spans.
func (e *exporter) hurry() {
	e.countdown.Store(time.AfterFunc(patience, func() { e.giveUp(fmt.Errorf("no answer within %s of the end", patience)) }))
}

// ExportSpans logs an outage once, and not for each batch that it costs.
func (e *exporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := context.Cause(e.wanted)
	if err == nil {
		err = e.post(ctx, spans)
	}
	if quoting := new(url.Error); errors.As(err, &quoting) {
		err = quoting.Err
	}
	if err != nil && !e.down {
		logError(fmt.Errorf("cannot send spans to %s: %w", e.endpoint.Host, err))
	}
	e.down = err != nil
	if countdown := e.countdown.Load(); countdown != nil && !e.down {
		countdown.Reset(patience)
	}
	return nil
}

func (e *exporter) post(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(e.wanted, func() { cancel(context.Cause(e.wanted)) })()
	request, err := e.request(ctx, spans)
	if err != nil {
		return err
	}
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status has said that they arrived
	rejected := rejectedIn(answer)
	if e.json {
		rejected = rejectedInJSON(answer)
	}
	if e.delivered.Add(int64(len(spans)) - rejected); rejected > 0 {
		return fmt.Errorf("it rejected %d of %d", rejected, len(spans))
	}
	return nil
}

func (e *exporter) request(ctx context.Context, spans []sdk.ReadOnlySpan) (*http.Request, error) {
	header, batch := e.header.Clone(), encode(spans)
	var body []byte
	if e.json {
		header.Set("Content-Type", "application/json")
		body, _ = json.Marshal(batch) // it holds only strings and whole numbers
	} else {
		header.Set("Content-Type", "application/x-protobuf")
		body = batch.protobuf()
	}
	if e.gzip {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write(body) // a buffer takes it all
		_ = packer.Close()
		body = packed.Bytes()
		header.Set("Content-Encoding", "gzip")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.endpoint.String(), bytes.NewReader(body))
	if err == nil {
		request.Header = header
	}
	return request, err
}

func (e *exporter) Shutdown(context.Context) error {
	e.client.CloseIdleConnections()
	return nil
}
