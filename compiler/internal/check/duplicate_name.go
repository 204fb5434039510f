package check

import "github.com/graphc/graphc/dsl/diag"

// One tree cannot show this mistake, so `graphc validate` reports it.
var duplicateName = Check{
	Code:     "duplicate-name",
	Severity: diag.Warning,
	Summary:  "Two graphs in one folder have the same `name`.",
	Reason: "`graphc serve` refuses such a folder, and a store lists the runs of both under one name. The usual cause is a " +
		"copied file: here, a copy of a graph named `invoice`. `graphc validate` reports it when it checks both files.",
	Bad: `name: invoice
start: remind
nodes:
  remind:
    next: end
`,
	Good: `name: reminder
start: remind
nodes:
  remind:
    next: end
`,
}
