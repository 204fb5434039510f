package sched

// A service, a provider and an MCP server have settings that say how to reach them.
// They travel inside each request, with their secrets held back as all are.

import (
	"fmt"
	"maps"
	"path"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/internal/chat"
)

// The call of a service has these beside its own arguments. That of an `mcp` node has the first.
const (
	ArgSettings = "service_settings"
	ArgIsLink   = "url_is_link" // a value starts the `url`, so it may be a link that the service gave
)

// A login has these beside its `http` or `exec`. Its `token` is still a template,
// since the result that it reads never leaves the executor.
const (
	LoginEnv       = "env" // the settings that `token` reads
	LoginSemantics = "semantics"
	LoginDir       = "from" // as [Attempt.Dir]
)

// defaultMaxDelay is how long a call without `retry` lets a 429 hold its service back.
const defaultMaxDelay = plan.Duration(30 * time.Second)

// Settings finds those of the service, provider or server in an action's arguments. It is nil for any other action.
func Settings(kind plan.ActionKind, args map[string]any) (settings map[string]any) {
	switch kind {
	case plan.HTTP:
		settings, _ = args[ArgSettings].(map[string]any)
	case plan.LLM:
		settings, _ = args[chat.ArgProvider].(map[string]any)
	case plan.MCP:
		if settings, _ = args[ArgSettings].(map[string]any); settings == nil {
			settings = args // a model's tool has them at the top
		}
	}
	return settings
}

func loginIn(settings map[string]any) map[string]any {
	auth, _ := settings["auth"].(map[string]any)
	login, _ := auth["login"].(map[string]any)
	return login
}

// MayQueue reports whether the attempt may have to wait for its turn, for a time that its timeout does not bound.
func (a *Attempt) MayQueue() bool {
	if a.Kind == plan.Call { // it is asked twice for every attempt, and these are the quick ones
		return false
	}
	args, _ := a.Request.Value.(map[string]any)
	settings := Settings(a.Kind, args)
	return a.Kind == plan.HTTP && settings != nil || settings["rate"] != nil || settings["concurrency"] != nil
}

// arguments is the template of a request, or of settings.
type arguments struct {
	own     *expression.Template
	login   *login
	service *service
	isLink  bool
}

// service is an entry of `services`, or a server under `tools`.
type service struct {
	path     string // such as "services.crm"
	settings *arguments
}

type login struct {
	kind     plan.ActionKind
	request  *expression.Template
	fixed    map[string]any
	envReads []string // "" stands for all of `env`
}

func (a *arguments) prepare(scope expression.Scope) (expression.Prepared, error) {
	request, err := a.own.Prepare(scope)
	switch {
	case err != nil:
	case a.login != nil:
		login, err := a.login.prepare(scope)
		if err != nil {
			return expression.Prepared{}, err
		}
		request = request.With("auth", expression.Prepared{}.With("login", login))
	case a.service != nil:
		settings, err := a.service.settings.prepare(scope)
		if err != nil {
			return expression.Prepared{}, fmt.Errorf("in `%s`: %w", a.service.path, err)
		}
		if request = request.With(ArgSettings, settings); a.isLink {
			request = withArguments(request, map[string]any{ArgIsLink: true})
		}
	}
	return request, err
}

func (l *login) prepare(scope expression.Scope) (expression.Prepared, error) {
	request, err := l.request.Prepare(scope)
	fields := maps.Clone(l.fixed)
	if len(l.envReads) > 0 {
		all, _ := scope.Value("env").(map[string]any)
		read := map[string]any{}
		for _, name := range l.envReads {
			if name == "" {
				maps.Copy(read, all)
			} else {
				read[name] = all[name]
			}
		}
		fields[LoginEnv] = read
	}
	return expression.Prepared{Value: fields}.With(string(l.kind), request), err
}

// settings loads those of an entry of g. Dir is the way to the file that defines it.
// Values are percent-escaped in the URLs of `auth`, and in those that urls names.
func (l *loader) settings(g *graph, source map[string]any, dir string, urls ...string) *arguments {
	urls = append(urls, "auth.oauth2.token_url")
	written := loginIn(source)
	if written == nil {
		return &arguments{own: l.adopt(expression.NewTemplateWithURLs(source, urls...))}
	}
	source = maps.Clone(source)
	delete(source, "auth")
	in := &login{kind: plan.HTTP, fixed: map[string]any{"token": written["token"], LoginSemantics: int(l.semantics)}}
	if written["exec"] != nil {
		in.kind, in.fixed[LoginDir] = plan.Exec, path.Join(g.Dir, dir)
	}
	args, _ := written[string(in.kind)].(map[string]any)
	in.request = l.args(&plan.Action{Kind: in.kind, Args: args})
	token, _ := written["token"].(string)
	parts, err := expression.Split(token)
	if err != nil {
		l.note(fmt.Errorf("`%s`: %w", token, err))
	}
	for _, part := range parts {
		if !part.IsExpr {
			continue
		}
		if e := l.expr(token[part.Start:part.End]); e != nil {
			for _, read := range e.Reads() {
				if read.Name == "env" {
					in.envReads = append(in.envReads, read.Field)
				}
			}
		}
	}
	return &arguments{own: l.adopt(expression.NewTemplateWithURLs(source, urls...)), login: in}
}

// arguments loads those of a node or a tool of g.
func (l *loader) arguments(g *graph, action *plan.Action, dir string) *arguments {
	if action.Kind == plan.MCP && serverOf(action) == "" {
		return l.settings(g, action.Args, dir)
	}
	loaded := &arguments{own: l.args(action)}
	if name := serverOf(action); name != "" {
		if t := g.tools[name]; t != nil && t.Action.Kind == plan.MCP {
			loaded.service = &service{"tools." + name, t.args}
		} else {
			l.note(fmt.Errorf("an action names the MCP server `%s`, which `%s` does not have", name, g.Name))
		}
	}
	if name, given := action.Args["service"].(string); given && action.Kind == plan.HTTP {
		if loaded.service = g.services[name]; loaded.service == nil {
			l.note(fmt.Errorf("an action names the service `%s`, which `%s` does not have", name, g.Name))
		}
		url, _ := action.Args["url"].(string)
		loaded.isLink = url != "" && url[0] != '/'
	}
	return loaded
}

// serverOf names the entry of `tools` that an `mcp` node calls. It is "" for any other action.
func serverOf(action *plan.Action) string {
	if action.Kind != plan.MCP {
		return ""
	}
	name, _ := action.Args["server"].(string)
	return name
}
