package dsl

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/internal/language"
)

func (p *parser) service(f Field) *Service {
	p.checkName(f.Key, "a service")
	replaces := slices.ContainsFunc(p.included, func(file inclusion) bool {
		return slices.ContainsFunc(file.Services, func(s *Service) bool { return s.Name.Text == f.Key.Text })
	})
	if replaces && f.Value.Kind == MappingValue && f.Value.Field("base_url") == nil {
		p.misshapen(f.Key.Span, "this entry replaces the included service "+quote(f.Key.Text)+" as a whole, and has no `base_url`",
			"give all its keys here, or let the shared file read what differs from `env`")
		return &Service{Name: f.Key, Args: &Value{Kind: BrokenValue, Span: f.Value.Span}}
	}
	p.arguments(f, language.Service)
	service := &Service{Name: f.Key, Args: f.Value}
	if document := f.Value.entry("openapi"); document.Value != nil {
		service.OpenAPI.Text, _ = document.Value.text()
		service.OpenAPI.Span = document.Value.Span
		f.Value.Fields = slices.DeleteFunc(f.Value.Fields, func(field Field) bool { return field == document })
	}
	return service
}

// servicePath reads the `url` of a call to a service.
func (p *parser) servicePath(f Field) {
	text, ok := p.text(f)
	written, _, _ := strings.Cut(text, "${{")
	written, _, _ = strings.Cut(written, "?")
	switch {
	case strings.HasPrefix(text, "/") && (strings.Contains(written, "/../") || strings.Contains(written, "/./")):
		p.wrong(f, "a path without `.` or `..`, since the call has a `service`", "shorten the service's `base_url`, and give the rest here")
	case !ok, strings.HasPrefix(text, "/"), strings.HasPrefix(text, "${{"):
	case strings.Contains(text, "://"):
		p.wrong(f, "a path, since the call has a `service`", "leave out the service's `base_url`, and start with `/`")
	default:
		p.wrong(f, "a path, since the call has a `service`", "start it with `/`")
	}
}

func (p *parser) rate(f Field) {
	if len(f.Value.Exprs) > 0 {
		return
	}
	const mostDigits = 9
	text, _ := f.Value.text()
	count, unit, _ := strings.Cut(text, "/")
	if consistsOf(count, "0123456789") && count[0] != '0' && len(count) <= mostDigits && slices.Contains([]string{"s", "m", "h"}, unit) {
		return
	}
	p.wrong(f, "a number of requests in a second, a minute or an hour", "write one such as `5/s`, `100/m` or `1000/h`")
}

// setting reads an entry of `env`.
func (p *parser) setting(f Field) *Input {
	p.checkName(f.Key, "a setting")
	if strings.HasPrefix(f.Key.Text, "GRAPHC_") {
		p.misshapen(f.Key.Span, quote(f.Key.Text)+" cannot name a setting, since graphc keeps `GRAPHC_` for its own", "give it another name")
	}
	if text, _ := f.Value.text(); f.Value.Kind == ScalarValue && !p.namesType(text) {
		p.misshapen(f.Key.Span, "a setting has a schema here, and gets its value from the environment", "write `{type: string, default: ...}`")
		return &Input{Name: f.Key, Schema: Schema{JSON: map[string]any{}, Span: f.Value.Span}}
	}
	return &Input{Name: f.Key, Schema: p.schema(f, inputKeys), Default: usable(f.Value.Field("default"))}
}

// checkSettings reports a setting that is a secret too: a run records its settings.
func (p *parser) checkSettings() {
	if len(p.graph.Env) == 0 {
		return
	}
	secrets := make(map[string]Name, len(p.graph.Secrets))
	for _, secret := range p.graph.Secrets {
		secrets[secret.Text] = secret
	}
	for _, setting := range p.graph.Env {
		if secret, both := secrets[setting.Name.Text]; both {
			p.misshapen(setting.Name.Span, quote(secret.Text)+" is both a setting and a secret, and settings are stored with each run", "remove it from `env`").
				note(secret.Span, "the secret is declared here")
		}
	}
}
