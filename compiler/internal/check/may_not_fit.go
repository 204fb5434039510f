package check

import "github.com/graphc/graphc/dsl/diag"

var mayNotFit = Check{
	Code:     "may-not-fit",
	Severity: diag.Warning,
	Summary:  "In some run, a value is not one that its place takes.",
	Reason: "The run would fail with `bad_write`, `invalid_route` or `expression`. Such a value is an enum that is wider " +
		"than `among` or than its key, any string where an enum is needed, a number that may have a fraction where an " +
		"integer is needed, a declared range that passes the key's, an item of `messages` that is no message, a length " +
		"that may be 0 as a divisor, or an index into a filtered array that may be empty.",
	Bad: `name: route
inputs:
  team: {type: string, enum: [billing, support, FINISH]}
start: pick
nodes:
  pick:
    next: {choose: inputs.team, among: [billing, support, end]}
  billing: {next: end}
  support: {next: end}
`,
	Good: `name: route
inputs:
  team: {type: string, enum: [billing, support, end]}
start: pick
nodes:
  pick:
    next: {choose: inputs.team, among: [billing, support, end]}
  billing: {next: end}
  support: {next: end}
`,
	run: func(p *pass) { p.reportFaults(false) },
}
