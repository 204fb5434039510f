package action

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// access is the transport to a service, a provider or an MCP server. It gives the
// requests for one origin their credentials, and holds them to its limits.
type access struct {
	executor *Executor
	request  *request
	origin   *url.URL
	clock    clock

	authorization string         // the header, if it never changes
	auth          map[string]any // if it takes a login
	tokenKey      settingsKey

	quota     quota
	limitsKey *settingsKey // nil if nothing waits
	forLogin  bool
}

// newAccess gives nil where the settings ask for nothing.
func (x *Executor) newAccess(r *request, origin *url.URL) (*access, *reply) {
	settings := sched.Settings(r.Kind, r.args)
	auth := objectIn(settings, "auth")
	if auth == nil && !r.MayQueue() {
		return nil, nil
	}
	a := &access{executor: x, request: r, origin: origin, clock: r.watch}
	if refusal := a.readAuth(auth); refusal != nil {
		return nil, refusal
	}
	if r.MayQueue() {
		var err error
		if a.quota, err = readQuota(settings); err != nil {
			return nil, new(failed(event.Expression, "%v", err))
		}
		var headers any
		if r.Kind == plan.HTTP { // those of a provider may differ with each request
			headers = settings["headers"]
		}
		a.limitsKey = new(keyOf(settings["base_url"], settings["rate"], settings["concurrency"], settings["api_key"], auth, headers))
	}
	return a, nil
}

func (a *access) readAuth(auth map[string]any) *reply {
	switch _, isBearer := auth["bearer"]; {
	case isBearer:
		text, refusal := credential(auth, "bearer")
		if a.authorization = "Bearer " + strings.TrimSpace(text); !httpguts.ValidHeaderFieldValue(a.authorization) {
			return new(badArgument("bearer", "it has a line break or another control character"))
		}
		return refusal
	case auth["basic"] != nil:
		user, badUser := credential(objectIn(auth, "basic"), "user")
		password, badPassword := credential(objectIn(auth, "basic"), "password")
		encoded := basicCredentials(user, password)
		a.authorization = "Basic " + encoded
		a.request.run.Secrets.Learn(encoded)
		return cmp.Or(badUser, badPassword)
	case objectIn(auth, "login")["exec"] != nil: // another folder may have another program of that name
		login := maps.Clone(objectIn(auth, "login"))
		from, _ := login[sched.LoginDir].(string)
		login[sched.LoginDir], _ = filepath.Abs(filepath.Join(a.request.run.Dir, filepath.FromSlash(from))) // without a working folder, it cannot start
		a.auth, a.tokenKey = auth, keyOf(login)
	case auth != nil:
		a.auth, a.tokenKey = auth, keyOf(auth)
	}
	return nil
}

// clientFor is the client for a request's own messages.
func (x *Executor) clientFor(r *request) *http.Client {
	if r.access == nil {
		return x.client()
	}
	client := *x.client()
	client.Transport = r.access
	return &client
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		if u.Scheme == "https" {
			return cmp.Or(u.Port(), "443")
		}
		return cmp.Or(u.Port(), "80")
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// stayedAt reports whether a request, and each that was redirected to it, is for one
// origin. Another host must not send a request back to where it has credentials.
func stayedAt(origin *url.URL, request *http.Request) bool {
	for sameOrigin(origin, request.URL) {
		if request.Response == nil || request.Response.Request == nil {
			return true
		}
		request = request.Response.Request
	}
	return false
}

func (a *access) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case stayedAt(a.origin, request):
	case a.forLogin: // its body has the credentials
		return notSent(request, errors.New("it is redirected to another origin, "+withoutCredentials(request.URL)))
	default:
		request = request.Clone(request.Context())
		dropOwnHeaders(request.Header)
		return a.executor.client().Transport.RoundTrip(request)
	}
	l, leave, err := a.enter(request.Context())
	if err != nil {
		return notSent(request, err)
	}
	var response *http.Response
	switch {
	case a.forLogin:
		response, err = l.sendLogin(a.executor.client().Transport, request, a.clock, time.Duration(a.request.MaxDelay))
	case a.auth == nil || request.Header.Get("Authorization") != "":
		response, err = a.sendPlain(l, request)
	default:
		response, err = a.sendWithToken(l, request)
	}
	if err != nil {
		leave()
		return nil, err
	}
	response.Body = &bodyInSlot{response.Body, sync.OnceFunc(leave)}
	return response, nil
}

// notSent closes the body, as a transport must.
func notSent(request *http.Request, err error) (*http.Response, error) {
	if request.Body != nil {
		_ = request.Body.Close() // it was only to be read
	}
	return nil, err
}

// bodyInSlot keeps a request's slot until its reply has been read.
type bodyInSlot struct {
	io.ReadCloser
	leave func()
}

func (b *bodyInSlot) Close() error {
	defer b.leave()
	return b.ReadCloser.Close()
}

// enter waits for a slot. A login has that of the request that it is for.
func (a *access) enter(ctx context.Context) (l *limits, leave func(), err error) {
	if a.limitsKey == nil {
		return quota{}.newLimits(), func() {}, nil
	}
	l, done := a.executor.limits.use(*a.limitsKey, a.quota.newLimits)
	if a.forLogin {
		return l, done, nil
	}
	if err := l.slots.await(ctx, a.clock); err != nil {
		done()
		return nil, nil, err
	}
	return l, func() { l.slots.giveBack(); done() }, nil
}

func (a *access) sendPlain(l *limits, request *http.Request) (*http.Response, error) {
	if err := l.awaitTurn(request.Context(), a.clock); err != nil {
		return notSent(request, err)
	}
	return a.send(l, request, cmp.Or(request.Header.Get("Authorization"), a.authorization))
}

func (a *access) send(l *limits, request *http.Request, authorization string) (*http.Response, error) {
	if a.request.run.isLost() { // the wait for its turn may have been long
		l.window.giveBack()
		return notSent(request, context.Canceled)
	}
	if authorization != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", authorization)
	}
	return l.spendTurn(a.executor.client().Transport, request, time.Duration(a.request.MaxDelay))
}

// sendWithToken sends the request once more, with a new token, if it is answered 401.
func (a *access) sendWithToken(l *limits, request *http.Request) (*http.Response, error) {
	ctx, secrets := request.Context(), a.request.run.Secrets
	cache, done := a.executor.tokens.use(a.tokenKey, func() *tokenCache { return new(tokenCache) })
	defer done()
	defer cache.hideIn(secrets)
	for again := false; ; again = true {
		cache.hideIn(secrets)
		text, err := a.awaitTurnAndToken(ctx, l, cache)
		if err != nil {
			return notSent(request, err)
		}
		secrets.Learn(text)
		response, err := a.send(l, request, "Bearer "+text)
		hasBody := request.Body != nil && request.Body != http.NoBody
		if err != nil || response.StatusCode != http.StatusUnauthorized || again || hasBody && request.GetBody == nil {
			return response, err
		}
		_ = response.Body.Close() // nothing is written
		cache.refuse(text)
		if request = request.Clone(ctx); hasBody {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// awaitTurnAndToken takes the token last, since it may expire during a long wait.
func (a *access) awaitTurnAndToken(ctx context.Context, l *limits, cache *tokenCache) (string, error) {
	through := &access{executor: a.executor, request: a.request, origin: loginURL(a.auth), forLogin: true}
	if through.origin != nil && sameOrigin(through.origin, a.origin) {
		through.quota, through.limitsKey = a.quota, a.limitsKey
		if err := l.front.await(ctx, a.clock); err != nil {
			return "", err
		}
		defer l.front.giveBack()
	}
	if denial := cache.recentDenial(); denial != nil { // it needs no turn to fail
		return "", denial
	}
	if err := l.awaitTurn(ctx, a.clock); err != nil {
		return "", err
	}
	text, failure := cache.get(ctx, a.clock, func(waiting clock) (token, *loginFailure) {
		through.clock = waiting
		return a.logIn(ctx, cache, through)
	})
	if failure != nil {
		l.window.giveBack()
		return "", failure
	}
	return text, nil
}
