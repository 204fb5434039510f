package check

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
)

// accessSettings lists whatever may have `auth` or `api_key`.
func (p *pass) accessSettings() []*dsl.Value {
	var all []*dsl.Value
	for _, service := range p.tree.Services {
		all = append(all, service.Args)
	}
	for _, provider := range p.tree.Providers {
		all = append(all, provider.Args)
	}
	return all
}

// checkAuth reports settings whose `Authorization` header is not the one that they seem to give.
func (p *pass) checkAuth(settings *dsl.Value) {
	auth := settings.Field("auth")
	for _, token := range []*dsl.Value{auth.Field("bearer"), auth.Field("login").Field("token"), settings.Field("api_key")} {
		const scheme = "Bearer "
		if text := outline(token); len(text) > len(scheme) && strings.EqualFold(text[:len(scheme)], scheme) {
			p.report(token.Span, "`Bearer` is put before this token when it is sent, so it would stand there twice").
				help("give only the token").replace(token.Span, text[:len(scheme)], "")
		}
	}
	if header := (actionUse{args: settings}).header("Authorization"); header != nil && auth != nil {
		p.report(header.Span, "this `Authorization` header is sent in place of what `auth` gives, so `auth` is never used").
			help("remove the header, or remove `auth`")
	}
}

var readsLogin = pattern(`\b(result|meta)\b[\w.?\[\]"'-]*`)

// checkTokenText reports a login's `token` that is the same text whatever the login gives.
func (p *pass) checkTokenText(settings *dsl.Value) {
	token := loginOf(settings).Field("token")
	text, isText := constantText(token)
	if !isText || p.misfits[token] || strings.Contains(text, "secrets.") || strings.Contains(text, "env.") { // checkTexts has those
		return
	}
	if meant := readsLogin().FindString(text); meant != "" {
		p.reportText(token.Span, text, meant)
		return
	}
	p.report(token.Span, "this text is sent as the token, and the login's result is not used").
		help("write an expression, such as `${{ result.access_token }}`")
}

// checkCredentialSources reports a credential that comes from `env`.
func (p *pass) checkCredentialSources(settings *dsl.Value) {
	auth := settings.Field("auth")
	for _, credential := range []*dsl.Value{
		auth.Field("bearer"), auth.Field("basic").Field("password"), auth.Field("oauth2").Field("client_secret"), settings.Field("api_key"),
	} {
		sites := sitesIn(p.sites, credential)
		if slices.ContainsFunc(sites, func(s *Site) bool { return s.readsName("secrets") }) {
			continue // then `env` only picks the secret, or adds a name to it
		}
		for _, s := range sites {
			if name, isSetting := strings.CutPrefix(termPath(s.term()), "env."); isSetting && len(s.problems) == 0 && !p.hasPlaceholder(name) {
				p.report(s.Expr.Span, "this credential comes from `env`, whose values are stored with each run").
					help("list `%s` under `secrets` instead, and write `secrets.%[1]s`", name)
				break
			}
		}
	}
}

// hasPlaceholder reports whether a setting has a default, as the key of a local server that takes any has.
func (p *pass) hasPlaceholder(name string) bool {
	for _, setting := range p.tree.Env {
		if setting.Name.Text == name {
			return setting.Default != nil
		}
	}
	return false
}
