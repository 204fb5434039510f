package check

import (
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var secretLeak = Check{
	Code:     "secret-leak",
	Severity: diag.Error,
	Summary:  "A secret is used where its value would be stored or shown.",
	Reason: "State, outputs, questions, failure messages and a subgraph's inputs are all recorded with the run. A " +
		"secret may stand only in the arguments of `http`, `exec`, `llm`, `mcp` and `call`, and under `services`, " +
		"`providers` and `tools`, where it is filled in at the last moment; but not in a tool's `result`, `approve` or `graph`. The URL that `callback()` gives is a secret too, " +
		"and belongs to one run, so it stands only in an action or a tool.",
	Bad: `name: lookup
secrets: [API_KEY]
state:
  token: string
start: login
nodes:
  login:
    set:
      token: ${{ secrets.API_KEY }}
    next: fetch
  fetch:
    http:
      url: https://example.com/company
      headers:
        Authorization: Bearer ${{ state.token }}
    next: end
`,
	Good: `name: lookup
secrets: [API_KEY]
start: fetch
nodes:
  fetch:
    http:
      url: https://example.com/company
      headers:
        Authorization: Bearer ${{ secrets.API_KEY }}
    next: end
`,
	run: checkSecretLeaks,
}

func checkSecretLeaks(p *pass) {
	for _, s := range p.sites {
		for _, read := range s.reads {
			if read.Name != "secrets" || !s.leaksSecrets() {
				continue
			}
			f := p.report(s.span(read), "a secret cannot be used here, where it could be stored with the run or shown").
				help("use it only in the arguments of `http`, `exec`, `llm`, `mcp` or `call`, or under `services`, `providers` or `tools`")
			switch kind := s.Scope.actionKind(); {
			case kind == plan.Subgraph:
				f.help("a subgraph's inputs are stored: let the subgraph declare the secret under its own `secrets`")
			case kind == plan.Result:
				f.help("a tool's `result` is stored and sent to the model: let a tool with `http`, `exec` or `call` use the secret")
			case s.Scope.place == inApprove:
				f.help("`approve` is decided before secrets are filled in: test `args`, `inputs`, `state` or `env`")
			}
		}
		for _, named := range s.callbacks() {
			if !s.mayCallBack() {
				f := p.report(s.spanOf(named), "`callback()` cannot be used here: like a secret, its URL is neither stored nor shown").
					help("use it only in the arguments of `http`, `exec`, `llm`, `mcp` or `call`, or under `tools`")
				if s.Scope.tool != nil {
					f.help("in a tool, use it only in the arguments of `http`, `exec`, `call` or `mcp`")
				}
			}
		}
	}
}

func (s *Site) leaksSecrets() bool {
	kind := s.Scope.actionKind()
	return !s.Scope.has("secrets") || kind != "" && !dsl.SpecOf(string(kind)).ReachesOut()
}

// actionKind is the action in whose arguments the scope holds, or "".
func (s *Scope) actionKind() plan.ActionKind {
	switch s.place {
	case inAction:
		return s.node.kind
	case inTool:
		return kindOfAction(s.tool.Action)
	}
	return ""
}
