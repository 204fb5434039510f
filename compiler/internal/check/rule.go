package check

import "github.com/graphc/graphc/dsl/diag"

// Package rules reports this, since it takes a whole compilation.
var brokenRule = Check{
	Code:     "rule",
	Severity: diag.Error,
	Summary:  "One of your own rules cannot be proved.",
	Reason: "A rule stands under `rules`, in the graph or in a `graphc.rules.yaml` in or above its folder. The notes show a way to break it: " +
		"here, a page from the web becomes a program's argument. Rules are proved once the graph has no other errors. " +
		"No comment silences this one: change the graph, or the rule.",
	Bad:  pageCheck("state.page"),
	Good: pageCheck("state.page == '' ? 'empty' : 'filled'"),
}

func pageCheck(argument string) string {
	return `name: page-check
rules:
  - name: No text from the web reaches a program
    for: node.action == "exec"
    never_reads: [untrusted]
state:
  page: string
start: fetch
nodes:
  fetch:
    tags: [untrusted]
    http: {url: "https://example.com", read: text}
    set: {page: "${{ result }}"}
    next: report
  report:
    exec: {command: [report, "${{ ` + argument + ` }}"]}
    next: end
`
}

// One tree cannot show this mistake, so `graphc validate` reports it.
var idleRule = Check{
	Code:     "idle-rule",
	Severity: diag.Warning,
	Summary:  "A rule asks for a name, tag, service or graph that nothing has, or holds for no graph.",
	Reason: "Such a rule guards less than it seems to. The usual cause is a slip, or a node that was renamed. `graphc validate` reports it " +
		"for a graph's own rules, and for a `graphc.rules.yaml` when it is given that file or a folder that holds it. " +
		"It also reports a rules file with no graph below it, and rules in a file that is not read, such as `team.rules.yaml`.",
	Bad:  guarded("chrage"),
	Good: guarded("charge"),
}

func guarded(name string) string {
	return `name: checkout
rules:
  - name: A charge is never tried twice
    for: [` + name + `]
    require: node.attempts == 1
start: charge
nodes:
  charge:
    exec: {command: [charge-card]}
    next: end
`
}
