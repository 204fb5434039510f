package action

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const maxRedirects = 10

func newClient(transport http.RoundTripper) *http.Client {
	if transport == nil {
		transport = http.DefaultTransport
		if standard, ok := transport.(*http.Transport); ok {
			// The default of two idle connections would make a fan-out reconnect.
			standard = standard.Clone()
			standard.MaxIdleConns, standard.MaxIdleConnsPerHost = 1024, 256
			transport = standard
		}
	}
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
}

// checkRedirect keeps a node's headers, any of which may hold a secret, from
// following a redirect to another host. The Referer would quote the query.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	next.Header.Del("Referer")
	if first := earlier[0].URL; next.URL.Host != first.Host || (first.Scheme == "https" && next.URL.Scheme != "https") {
		dropOwnHeaders(next.Header)
	}
	return nil
}

func dropOwnHeaders(header http.Header) {
	for name := range header {
		if name != "Accept" && name != "Content-Type" && name != "User-Agent" {
			delete(header, name)
		}
	}
}

func (x *Executor) http(ctx context.Context, r *request) reply {
	request, problem := newHTTPRequest(ctx, r.args)
	if problem != nil {
		return *problem
	}
	what := describe(request)
	response, err := x.clientFor(r).Do(request)
	if err != nil {
		return connectionFailure(what, err)
	}
	defer response.Body.Close() //nolint:errcheck // nothing is written
	accepted, _ := r.args["ok"].([]any)
	if response.StatusCode >= http.StatusBadRequest && !slices.Contains(accepted, any(response.StatusCode)) {
		return statusFailure(what, response)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxPayload+1))
	if err != nil {
		return connectionFailure(what, err)
	}
	result, err := parseBody(body, response.Header.Get("Content-Type"), r.WantsText)
	if err != nil {
		got := failed(event.BadResult, "%s: %v", what, err)
		got.fault.Status = response.StatusCode
		return got
	}
	headers := make(map[string]any, len(response.Header))
	for name, values := range response.Header {
		headers[strings.ToLower(name)] = strings.ToValidUTF8(strings.Join(values, ", "), "�")
	}
	return reply{result: result, meta: map[string]any{"status": response.StatusCode, "headers": headers}}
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
	got := failed(event.Connection, "%s: %v", what, err)
	got.fault.Err = err
	return got
}

func statusFailure(what string, response *http.Response) reply {
	// Far more is read than a message keeps, so that a secret in it is seen whole.
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status is the news
	got := failed(event.HTTPStatus, "%s: %s", what, strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", http.StatusText(response.StatusCode))))
	if detail := bytes.TrimSpace(body); len(detail) > 0 && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		got.fault.Message += ": " + string(detail)
	}
	got.fault.Status, got.fault.RetryAfter = response.StatusCode, retryAfter(response.Header)
	return got
}

func retryAfter(header http.Header) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// parseBody reads a body that is declared as JSON strictly. Many servers do not
// declare it, so any other body that is a JSON object or array is parsed too.
func parseBody(body []byte, contentType string, wantsText bool) (any, error) {
	if len(body) > MaxPayload {
		return nil, fmt.Errorf("the body is larger than the limit of %d MiB", MaxPayload>>20)
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	content := bytes.TrimSpace(body)
	if len(content) == 0 {
		return nil, nil
	}
	if !utf8.Valid(body) {
		return nil, errors.New("the body is not valid UTF-8")
	}
	mediaType, _, _ := mime.ParseMediaType(contentType) // an unreadable type is no JSON type
	declared := mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
	if declared || (!wantsText && (content[0] == '{' || content[0] == '[')) {
		value, err := jsonvalue.Parse(body)
		if err == nil {
			return value, nil
		}
		if declared {
			return nil, fmt.Errorf("the body is not the JSON that it claims to be: %w", err)
		}
	}
	return string(body), nil
}
