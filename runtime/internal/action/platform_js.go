package action

// A browser has no programs, no files and no address that others can call.
// The MCP library is left out as well, to keep the download small.

import (
	"context"
	"fmt"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

const secretsMissing = "fill in the field of each secret first: "

// unsupported names each thing in a plan that cannot be done in a browser.
func unsupported(p *plan.Plan) (problems []string) {
	for user, action := range All(p) {
		if what := unsupportedIn(action); what != "" {
			problems = append(problems, fmt.Sprintf("`%s` uses %s", user, what))
		}
	}
	for _, g := range p.Graphs {
		for _, service := range g.Services {
			if logsInByProgram(service.Args) {
				problems = append(problems, fmt.Sprintf("`%s` logs in with `exec`", service.Name))
			}
		}
		for _, provider := range g.Providers {
			if logsInByProgram(provider.Args) {
				problems = append(problems, fmt.Sprintf("`%s` logs in with `exec`", provider.Name))
			}
		}
		if g.ReadsRunDir() {
			problems = append(problems, fmt.Sprintf("`%s` uses `run.dir`", g.Name))
		}
		if g.UsesCallback() {
			problems = append(problems, fmt.Sprintf("`%s` uses `callback()`", g.Name))
		}
	}
	for i := range problems {
		problems[i] += ", which does not work in a browser"
	}
	return problems
}

func unsupportedIn(action *plan.Action) string {
	switch {
	case action.Kind == plan.Exec, action.Kind == plan.MCP:
		return "`" + string(action.Kind) + "`"
	case action.Kind != plan.HTTP:
		return ""
	case action.Args["read"] == "file":
		return "`read: file`"
	case action.Args["body_file"] != nil:
		return "`body_file`"
	case action.Args["files"] != nil:
		return "`files`"
	case action.Args["redirects"] == false: // a page never sees a redirect's status or headers
		return "`redirects: false`"
	}
	return ""
}

func logsInByProgram(settings map[string]any) bool {
	return objectIn(objectIn(settings, "auth"), "login")["exec"] != nil
}

// servers never has a session here.
type servers struct{}

func (*servers) close() {}

func (*servers) hasSessions() bool { return false }

func (*Executor) askServer(context.Context, *request) reply {
	return failed(event.ActionFailed, "`mcp` does not work in a browser")
}
