package server

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
)

// guard says why a request may not be served, if it may not.
func (s *server) guard(r *http.Request, needed access) error {
	if needed == ticket { // it comes through any proxy, and from any page
		return nil
	}
	open := s.Token == "" && s.ReadToken == ""
	// A page elsewhere can point its own name at 127.0.0.1, but cannot change its Host.
	if open && !isLoopback(r.Host) {
		return forbid("without a token, this server answers only to `localhost` and loopback addresses")
	}
	if needed == public {
		return nil
	}
	if new(http.CrossOriginProtection).Check(r) != nil {
		return forbid("a page from another origin cannot change anything here")
	}
	switch {
	case open, bears(r, s.Token):
	case !bears(r, s.ReadToken):
		return refuse(http.StatusUnauthorized, "unauthorized", "send a valid token, as `Authorization: Bearer TOKEN`")
	case needed == writer:
		return &problem{http.StatusForbidden, "forbidden", "this token is read-only", object{"read_only": true}}
	}
	// Last, so that those who are refused do not use the others' share.
	if !s.requests.Allow() {
		return refuse(http.StatusTooManyRequests, "rate_limited", "this server takes %d requests a second", s.MaxRate)
	}
	return nil
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || (err == nil && address.IsLoopback())
}

func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(token)) == 1
}

// mayRun is asked of a stored plan too, which may have come from anywhere.
func (s *server) mayRun(p *plan.Plan) error {
	if !s.AllowExec && p.StartsPrograms() {
		return forbid("`" + p.Main().Name + "` starts programs, which this server does only with --allow-exec and a token")
	}
	return nil
}

func forbid(message string) error { return refuse(http.StatusForbidden, "forbidden", "%s", message) }
