package check

import (
	"github.com/graphc/graphc/dsl/diag"
)

var secretLeak = Check{
	Code:     "secret-leak",
	Severity: diag.Error,
	Summary:  "A secret is used where its value would be stored or shown.",
	Reason: "State, outputs, questions, failure messages and a subgraph's inputs are all recorded with the run. A " +
		"secret may stand only in the arguments of `http`, `exec`, `llm` and `call`, and under `services`, " +
		"`providers` and `tools`, where it is filled in at the last moment. The URL that `callback()` gives is a secret too, " +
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
				help("use it only in the arguments of `http`, `exec`, `llm` or `call`, or under `services`, `providers` or `tools`")
			if s.Scope.place == inAction && s.Scope.node.runsSubgraph() {
				f.help("a subgraph's inputs are stored: let the subgraph declare the secret under its own `secrets`")
			}
		}
		for _, named := range s.callbacks() {
			if !s.mayCallBack() {
				p.report(s.spanOf(named), "`callback()` cannot be used here: like a secret, its URL is neither stored nor shown").
					help("use it only in the arguments of `http`, `exec`, `llm` or `call`, or under `tools`")
			}
		}
	}
}

func (s *Site) leaksSecrets() bool {
	return !s.Scope.has("secrets") ||
		s.Scope.place == inAction && !s.Scope.node.spec.ReachesOut()
}
