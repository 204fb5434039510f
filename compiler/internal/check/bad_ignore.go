package check

import (
	"github.com/graphc/graphc/dsl/diag"
)

var badIgnore = Check{
	Code:     "bad-ignore",
	Severity: diag.Warning,
	Summary:  "A `# graphc:ignore` comment names no check, or one that cannot be silenced.",
	Reason: "Such a comment does nothing. Only warnings and `unset-read` can be silenced: the other errors would " +
		"break the run.",
	Bad: `name: lookup
inputs:
  company: string  # graphc:ignore unusd older callers still send it
start: fetch
nodes:
  fetch:
    next: end
`,
	Good: `name: lookup
inputs:
  company: string  # graphc:ignore unused older callers still send it
start: fetch
nodes:
  fetch:
    next: end
`,
	run: checkIgnores,
}

func checkIgnores(p *pass) {
	var codes []string
	for _, c := range p.checks {
		codes = append(codes, string(c.Code))
	}
	for _, ignore := range p.tree.Ignores {
		code := ignore.Code
		switch c := p.lookUp(code.Text); {
		case c == nil:
			meant, _ := diag.Suggest(code.Text, codes)
			p.report(code.Span, "there is no check named `%s`", code.Text).
				help("write `# graphc:ignore CODE reason`, with the code that stands in brackets in the message").suggest(code.Span, code.Text, meant)
			if c = p.lookUp(meant); c != nil && c.Severity == diag.Warning {
				ignore.Code.Text = meant // one mistake, one message
				p.misspeltIgnores = append(p.misspeltIgnores, ignore)
			}
		case !c.CanIgnore():
			p.report(code.Span, "`%s` cannot be silenced", code.Text).help("only warnings and `unset-read` can: fix the error, and remove this comment")
		}
	}
}
