package action

// OAuth's client credentials grant (RFC 6749, section 4.4) is one form, sent as any `http` action is.
// golang.org/x/oauth2 needs as much code around it, refuses a lifetime with a fraction and JSON
// that is labelled as text, and sends the secret a second way after any failure.

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// secretPlace is where a server takes the client's secret. The standard allows two.
type secretPlace int

const (
	placeUnknown secretPlace = iota
	inHeader
	inForm
)

func (x *Executor) askOAuth2(ctx context.Context, r *request, settings map[string]any, cache *tokenCache) (token, *reply) {
	target, err := parseURL(settings["token_url"])
	if err != nil {
		return token{}, new(badArgument("token_url", "%v", err))
	}
	id, refusal := credential(settings, "client_id")
	if refusal != nil {
		return token{}, refusal
	}
	secret, refusal := credential(settings, "client_secret")
	if refusal != nil {
		return token{}, refusal
	}
	form, refusal := grantForm(settings)
	if refusal != nil {
		return token{}, refusal
	}
	basic := basicCredentials(url.QueryEscape(id), url.QueryEscape(secret))
	r.run.Secrets.Learn(basic)
	ask := func(place secretPlace) reply {
		headers := map[string]any{"Accept": "application/json"}
		if place == inForm {
			form["client_id"], form["client_secret"] = id, secret
		} else {
			headers["Authorization"] = "Basic " + basic
		}
		r.args = map[string]any{"url": target.String(), "headers": headers, "form": form}
		return x.http(ctx, r)
	}
	place := cmp.Or(cache.secretIn, inHeader)
	got := ask(place)
	denied := got.fault != nil && (got.fault.Status == http.StatusBadRequest || got.fault.Status == http.StatusUnauthorized)
	if denied && cache.secretIn == placeUnknown {
		place, got = inForm, ask(inForm)
	}
	if got.fault != nil {
		return token{}, &got
	}
	t, refusal := grantedToken("POST "+withoutCredentials(target), got.result)
	if refusal == nil {
		cache.secretIn = place
	}
	return t, refusal
}

func grantForm(settings map[string]any) (map[string]any, *reply) {
	form := map[string]any{"grant_type": "client_credentials"}
	var scopes []string
	_ = eachField(map[string]any{"scopes": settings["scopes"]}, func(_, scope string) error { // an object cannot fail
		scopes = append(scopes, scope)
		return nil
	})
	if scopes != nil {
		form["scope"] = strings.Join(scopes, " ")
	}
	if _, err := encodeFields(settings["params"]); err != nil {
		return nil, new(badArgument("params", "%v", err))
	}
	maps.Copy(form, objectIn(settings, "params"))
	return form, nil
}

// grantedToken quotes only the reply's own error, since the rest may hold a token.
func grantedToken(what string, result any) (token, *reply) {
	fields, _ := result.(map[string]any)
	text, _ := fields["access_token"].(string)
	if text == "" {
		if code, _ := fields["error"].(string); code != "" {
			description, _ := fields["error_description"].(string)
			return token{}, new(failed(event.BadResult, "%s: %s %s", what, code, description))
		}
		return token{}, new(failed(event.BadResult, "%s: there is no `access_token` in the reply, which is %s", what, outline(result)))
	}
	t := token{text: text}
	// Some servers give the number as text. Without one, only a 401 tells that the token has expired.
	if seconds, err := strconv.ParseFloat(jsonvalue.Text(fields["expires_in"]), 64); err == nil && seconds > 0 {
		const longest = 1e9
		lifetime := time.Duration(min(seconds, longest) * float64(time.Second))
		t.renewAt = time.Now().Add(lifetime - min(lifetime/10, 30*time.Second)) // so that a request which has it arrives in time
	}
	return t, nil
}
