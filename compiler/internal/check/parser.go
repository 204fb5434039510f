package check

import "github.com/graphc/graphc/dsl/diag"

// These are reported by the parser, and explained here with the rest.

var syntax = Check{
	Code:     "syntax",
	Severity: diag.Error,
	Summary:  "The file is not valid YAML.",
	Reason: "Nothing else can be checked until it reads. The usual cause is a template inside `{ }` or `[ ]`, or one " +
		"with `: ` in it, where YAML takes the braces or the colon for its own: put such a value in quotes.",
	Bad: `name: lookup
inputs:
  url: string
start: fetch
nodes:
  fetch:
    http: {url: ${{ inputs.url }}}
    next: end
`,
	Good: `name: lookup
inputs:
  url: string
start: fetch
nodes:
  fetch:
    http: {url: "${{ inputs.url }}"}
    next: end
`,
}

var duplicateKey = Check{
	Code:     "duplicate-key",
	Severity: diag.Error,
	Summary:  "A key is given twice in one mapping.",
	Reason: "Most YAML readers keep the second and drop the first without a word, so a copied node would silently " +
		"replace the original.",
	Bad: `name: steps
start: fetch
nodes:
  fetch:
    next: end
  fetch:
    next: end
`,
	Good: `name: steps
start: fetch
nodes:
  fetch:
    next: store
  store:
    next: end
`,
}

var shape = Check{
	Code:     "schema",
	Severity: diag.Error,
	Summary:  "A key is unknown or missing, or a value has the wrong shape.",
	Reason: "A key that graphc does not know would do nothing, so a misspelt `fallback` would leave a node without " +
		"one. Names, durations and embedded JSON Schemas are checked too.",
	Bad: `name: lookup
start: fetch
nodes:
  fetch:
    http: {url: "https://example.com/company"}
    timeout: 30
    next: end
`,
	Good: `name: lookup
start: fetch
nodes:
  fetch:
    http: {url: "https://example.com/company"}
    timeout: 30s
    next: end
`,
}

var badExpression = Check{
	Code:     "bad-expression",
	Severity: diag.Error,
	Summary:  "An expression does not parse, or YAML has changed it.",
	Reason: "YAML reads a leading `!` as a tag and ` #` as a comment, so `when: ! done` would lose its negation. Put " +
		"such an expression in quotes.",
	Bad: `name: gate
inputs:
  done: boolean
start: check
nodes:
  check:
    next:
      - when: ! inputs.done
        to: work
      - else: end
  work:
    next: end
`,
	Good: `name: gate
inputs:
  done: boolean
start: check
nodes:
  check:
    next:
      - when: "! inputs.done"
        to: work
      - else: end
  work:
    next: end
`,
}

var missingElse = Check{
	Code:     "missing-else",
	Severity: diag.Error,
	Summary:  "An edge has conditions and no `else`.",
	Reason:   "When no condition holds the run would have nowhere to go. Say where, even if that is `end`.",
	Bad: `name: gate
inputs:
  score: number
start: review
nodes:
  review:
    next:
      - when: inputs.score > 0.8
        to: publish
  publish:
    next: end
`,
	Good: `name: gate
inputs:
  score: number
start: review
nodes:
  review:
    next:
      - when: inputs.score > 0.8
        to: publish
      - else: end
  publish:
    next: end
`,
}
