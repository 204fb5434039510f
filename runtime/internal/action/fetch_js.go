package action

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall/js"
)

func defaultTransport() http.RoundTripper {
	return fetcher{js.Global().Get("location").Get("origin").String()}
}

// A fetcher makes requests by the browser's fetch. A browser drops some headers in silence, and
// gives one message for every failure. So the fetcher finds out what it can before it sends.
type fetcher struct{ origin string }

func (f fetcher) RoundTrip(original *http.Request) (*http.Response, error) {
	request := original.Clone(original.Context())
	request.URL.User = nil // the client has made a header of it
	request.Header.Del("Accept-Encoding")
	if request.UserAgent() == "graphc" {
		request.Header.Del("User-Agent")
	}
	if err := f.check(request); err != nil {
		return notSent(request, blockedError{err})
	}
	// Go takes these for options of fetch. A browser that follows a redirect gives
	// the other host the headers, and any of them may hold a secret.
	request.Header.Set("js.fetch:redirect", "manual")
	request.Header.Set("js.fetch:credentials", "omit")
	response, err := http.DefaultTransport.RoundTrip(request)
	switch {
	case err != nil && request.Context().Err() == nil:
		return nil, fmt.Errorf("the browser blocked the request or could not reach the service, and only its console says which: the service must allow calls from %s (CORS)", f.origin)
	case err == nil && response.StatusCode == 0:
		_ = response.Body.Close() // it is empty
		return nil, blockedError{errors.New("the reply is a redirect, and the browser hides where it leads: use the final address")}
	}
	return response, err
}

func (f fetcher) check(request *http.Request) error {
	if strings.HasPrefix(f.origin, "https:") && request.URL.Scheme == "http" && !isLoopback(request.URL) {
		return errors.New("the browser blocks a call to http:// from a page at https:// (mixed content): use an https:// address")
	}
	if _, ok := newFetchRequest(map[string]any{"method": request.Method}); !ok {
		return fmt.Errorf("the browser forbids the method %s", request.Method)
	}
	if request.ContentLength > 0 && (request.Method == http.MethodGet || request.Method == http.MethodHead) {
		return fmt.Errorf("the browser forbids a body with %s", request.Method)
	}
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		probe, ok := newFetchRequest(map[string]any{"headers": []any{[]any{name, strings.Join(request.Header[name], ", ")}}})
		if !ok {
			return fmt.Errorf("the browser forbids a character in the value of the header %s", name)
		}
		if !probe.Get("headers").Call("has", name).Bool() {
			return fmt.Errorf("the browser forbids a page to set the header %s", name)
		}
	}
	return nil
}

// newFetchRequest lets the browser judge some options. It sends nothing.
func newFetchRequest(options map[string]any) (request js.Value, ok bool) {
	defer func() { ok = recover() == nil }() // what JavaScript throws is a panic in Go
	return js.Global().Get("Request").New("/", options), true
}

func isLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return (err == nil && address.IsLoopback()) || strings.HasSuffix("."+strings.ToLower(u.Hostname()), ".localhost")
}
