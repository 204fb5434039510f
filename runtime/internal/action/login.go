package action

import (
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// loginFailure carries a reply out through an HTTP client.
type loginFailure struct{ reply reply }

func (f *loginFailure) Error() string { return f.reply.fault.Message }

// isDenial reports whether the server has said no, and not just "later".
func (f *loginFailure) isDenial() bool {
	status := f.reply.fault.Status
	return f.reply.fault.Code == event.HTTPStatus && status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

// asLoginFailure gives a copy, since many attempts may share one failure.
func asLoginFailure(err error) (reply, bool) {
	failure, ok := errors.AsType[*loginFailure](err)
	if !ok {
		return reply{}, false
	}
	got := failure.reply
	got.fault = new(*got.fault)
	return got, true
}

// newLoginFailure masks the reply at once, since other runs may be given it.
func newLoginFailure(got reply, secrets *Secrets) *loginFailure {
	fault := *got.fault
	fault.Message = "cannot log in: " + fault.Message
	fault.Final = false                 // a second login does no harm
	if fault.Code == event.ExitStatus { // a request has no such failure
		fault.Code, fault.Status = event.Connection, 0
	}
	return &loginFailure{reply{fault: secrets.maskFault(&fault), lastWords: ", while logging in" + got.lastWords}}
}

func cutOffLogin(ctx context.Context) *loginFailure {
	return newLoginFailure(failed(event.Connection, "%v", ctx.Err()), nil)
}

// loginURL is where `auth` fetches its token, or nil if a program does.
func loginURL(auth map[string]any) *url.URL {
	address := objectIn(auth, "oauth2")["token_url"]
	if address == nil {
		address = objectIn(objectIn(auth, "login"), "http")["url"]
	}
	target, _ := parseURL(address) // the login reports a bad one
	return target
}

func objectIn(fields map[string]any, key string) map[string]any {
	inner, _ := fields[key].(map[string]any)
	return inner
}

// logIn fetches a token. Its requests go through the given access.
func (a *access) logIn(ctx context.Context, cache *tokenCache, through *access) (token, *loginFailure) {
	secrets := a.request.run.Secrets
	r := &request{Attempt: &sched.Attempt{Kind: plan.HTTP, WantsMeta: "url", HiddenSecrets: a.request.HiddenSecrets}, run: a.request.run, access: through, isLogin: true}
	var t token
	var refusal *reply
	if client := objectIn(a.auth, "oauth2"); client != nil {
		t, refusal = a.executor.askOAuth2(ctx, r, client, cache)
	} else {
		t.text, refusal = a.executor.runLogin(ctx, r, objectIn(a.auth, "login"))
	}
	if refusal == nil && !httpguts.ValidHeaderFieldValue(t.text) {
		refusal = new(failed(event.BadResult, "the token has a line break or another control character"))
	}
	if refusal != nil {
		return token{}, newLoginFailure(*refusal, secrets)
	}
	return t, nil
}

// credential reads one without the line break that a file leaves at its end.
func credential(settings map[string]any, key string) (string, *reply) {
	switch value := settings[key].(type) {
	case nil, []any, map[string]any:
		return "", new(badArgument(key, "it is %s, not text", jsonvalue.Describe(value)))
	default:
		return strings.TrimRight(jsonvalue.Text(value), "\r\n"), nil
	}
}

func basicCredentials(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

// runLogin makes a login's request or runs its program, and finds the token in what that gave.
func (x *Executor) runLogin(ctx context.Context, r *request, login map[string]any) (string, *reply) {
	if login["exec"] != nil {
		r.Kind, r.WantsMeta = plan.Exec, "status"
		r.Dir, _ = login[sched.LoginDir].(string)
	}
	r.args = objectIn(login, string(r.Kind))
	got := x.perform(ctx, r)
	if got.fault != nil {
		return "", &got
	}
	template, err := expression.NewTemplate(login["token"])
	if err != nil {
		return "", new(badArgument("token", "%v", err))
	}
	secrets := map[string]any{}
	for name, value := range r.run.Secrets.values() {
		secrets[name] = value
	}
	meta := map[string]any{"attempts": 1, "finished_at": time.Now().UTC().Format(time.RFC3339)}
	maps.Copy(meta, got.meta)
	semantics, _ := login[sched.LoginSemantics].(int)
	value, err := template.Under(expression.Semantics(semantics)).Render(tokenScope{
		"result": got.result, "meta": meta, "env": login[sched.LoginEnv], "secrets": secrets,
	})
	// An expression's own error may quote the result, in which the token is not yet known.
	text, _ := value.(string)
	if text = strings.TrimSpace(text); err != nil || text == "" {
		return "", new(failed(event.BadResult, "`token` finds no text in the result, which is %s", outline(got.result)))
	}
	return text, nil
}

// outline describes a value and shows none of what it holds.
func outline(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "an object with [" + strings.Join(slices.Sorted(maps.Keys(value)), ", ") + "]"
	case string:
		if strings.TrimSpace(value) == "" {
			return "empty"
		}
	}
	return jsonvalue.Describe(value)
}

type tokenScope map[string]any

func (s tokenScope) Value(name string) any { return s[name] }
func (tokenScope) State(string) any        { return nil }
