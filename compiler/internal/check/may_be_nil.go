package check

import "github.com/graphc/graphc/dsl/diag"

var mayBeNil = Check{
	Code:     "may-be-nil",
	Severity: diag.Warning,
	Summary:  "In some run, a value is nil in a place where nil fails.",
	Reason: "Nil comes from a field that is not `required` or that allows null, from `find`, `first`, `last`, `get`, `min` " +
		"and `max`, from `error` where no failure has led, and from the `status` of a failure such as a timeout. It fails " +
		"inside text, before `.`, in arithmetic and `<`, as a condition, and in a write that its schema does not allow. " +
		"A test in the same expression, in `if` or `expect`, or in a route on the way there makes it safe. An object " +
		"schema with no `required` list says nothing of its fields, and gets no warning.",
	Bad: `name: greet
inputs:
  user:
    type: object
    properties: {name: string, nick: string}
    required: [name]
start: greet
nodes:
  greet: {next: end}
outputs:
  greeting: Hi ${{ inputs.user.nick }}
`,
	Good: `name: greet
inputs:
  user:
    type: object
    properties: {name: string, nick: string}
    required: [name]
start: greet
nodes:
  greet: {next: end}
outputs:
  greeting: Hi ${{ inputs.user.nick ?? inputs.user.name }}
`,
	run: func(p *pass) { p.reportFaults(true) },
}
