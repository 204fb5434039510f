package action

import (
	"fmt"
	"net/http"
	"slices"
)

const maxRedirects = 10

// redirectPolicy is what an action's arguments say about redirects. The zero value is the default.
type redirectPolicy struct {
	off      bool
	accepted []any // statuses
}

func redirectsOf(args map[string]any) redirectPolicy {
	accepted, _ := args["ok"].([]any)
	return redirectPolicy{off: args["redirects"] == false, accepted: accepted}
}

// movedError is a redirect that the request would not survive.
type movedError struct {
	status     int
	method, to string
}

func (e *movedError) Error() string {
	return fmt.Sprintf("%s to %s, and following it would turn the %s into a GET with no body: use that address", statusLine(e.status), e.to, e.method)
}

// check is a client's CheckRedirect.
func (p redirectPolicy) check(next *http.Request, earlier []*http.Request) error {
	status, last := next.Response.StatusCode, earlier[len(earlier)-1]
	// A 303 asks for a GET. These two say that the request was not taken, and Go would go on without it.
	moved := status == http.StatusMovedPermanently || status == http.StatusFound
	switch {
	case p.off:
		return http.ErrUseLastResponse
	case moved && (last.Method != next.Method || last.ContentLength > 0) && !slices.Contains(p.accepted, any(status)):
		return &movedError{status, last.Method, withoutCredentials(next.URL)}
	case len(earlier) > maxRedirects:
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	// Any of a node's headers may hold a secret, and the Referer would quote the query.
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
