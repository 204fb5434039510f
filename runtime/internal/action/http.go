package action

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

func newClient(transport http.RoundTripper) *http.Client {
	if transport == nil {
		transport = defaultTransport()
	}
	return &http.Client{Transport: transport, CheckRedirect: redirectPolicy{}.check}
}

func (x *Executor) http(ctx context.Context, r *request) reply {
	request, problem := newHTTPRequest(ctx, r.args)
	if problem != nil {
		return *problem
	}
	files, problem := r.attachFiles(request)
	if problem != nil {
		return *problem
	}
	defer files.close()
	what := describe(request)
	client := *x.clientFor(r)
	client.CheckRedirect = redirectsOf(r.args).check
	response, err := client.Do(request)
	if err != nil {
		return connectionFailure(what, err)
	}
	defer response.Body.Close() //nolint:errcheck // nothing is written
	accepted, _ := r.args["ok"].([]any)
	if response.StatusCode >= http.StatusBadRequest && !slices.Contains(accepted, any(response.StatusCode)) {
		return statusFailure(what, response, r.run.Secrets)
	}
	result, err := r.readBody(request, response)
	if err != nil {
		got := failed(event.BadResult, "%s: %v", what, err)
		got.fault.Status = response.StatusCode
		if lost, ok := errors.AsType[cutOff](err); ok {
			got = connectionFailure(what, fmt.Errorf("the reply, %s, was cut short: %w", statusLine(response.StatusCode), lost.error))
		}
		// The service has taken the write, and would take it again.
		taken := sched.IsWrite(request.Method) && response.StatusCode < http.StatusBadRequest
		got.fault.Final = taken || errors.Is(err, errDownloadTooLarge)
		return got
	}
	meta := map[string]any{"status": response.StatusCode, "headers": headerFields(response.Header)}
	if r.WantsMeta == "url" {
		source := *cmp.Or(response.Request, request).URL
		source.User = nil
		meta["url"] = r.run.Secrets.Mask(strings.ToValidUTF8(source.String(), "�")) // it may be a part of a secret URL
	}
	return reply{result: result, meta: meta}
}

func describe(request *http.Request) string {
	return request.Method + " " + withoutCredentials(request.URL)
}

// withoutCredentials leaves out the query and the password, since reports may show messages.
func withoutCredentials(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

func connectionFailure(what string, err error) reply {
	if got, ok := asLoginFailure(err); ok {
		return got
	}
	if quoting := (*url.Error)(nil); errors.As(err, &quoting) {
		err = quoting.Err
	}
	if moved, ok := errors.AsType[*movedError](err); ok {
		got := failed(event.HTTPStatus, "%s: %v", what, moved)
		got.fault.Status = moved.status
		return got
	}
	got := failed(event.Connection, "%s: %v", what, err)
	got.fault.Err = err
	_, got.fault.Final = errors.AsType[blockedError](err)
	return got
}

// blockedError is a request that a browser will never make, so that a retry is of no use.
type blockedError struct{ error }

func statusFailure(what string, response *http.Response, secrets *Secrets) reply {
	got := failed(event.HTTPStatus, "%s: %s", what, statusLine(response.StatusCode))
	if detail := errorText(response, secrets); detail != "" {
		got.fault.Message += ": " + detail
	}
	got.fault.Status, got.fault.RetryAfter = response.StatusCode, retryAfter(response.Header)
	return got
}

// errorText gives the body of a failure, unless it is a page or is not text.
func errorText(response *http.Response, secrets *Secrets) string {
	contentType := response.Header.Get("Content-Type")
	if unpack(response) != nil {
		return ""
	}
	// Far more is read than a message keeps, so that a secret in it is seen whole.
	const most = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(response.Body, most)) // the status is the news
	text, _ := asUTF8(body, contentType, secrets)
	if len(body) == most {
		text = bytes.TrimRight(text, "\uFFFD") // half a character
	}
	if strings.HasPrefix(contentType, "text/html") || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return ""
	}
	return string(bytes.TrimSpace(text))
}

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
}

// retryAfter prefers the finer header, which OpenAI's and Azure's services send beside the standard one.
func retryAfter(header http.Header) time.Duration {
	const longest = 1e9 * float64(time.Second)
	count := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(strings.TrimSpace(header.Get(name)), 64); err == nil && n > 0 {
			return time.Duration(min(n*float64(unit), longest))
		}
		return 0
	}
	if wait := cmp.Or(count("Retry-After-Ms", time.Millisecond), count("Retry-After", time.Second)); wait > 0 {
		return wait
	}
	if at, err := http.ParseTime(strings.TrimSpace(header.Get("Retry-After"))); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
