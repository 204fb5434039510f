package check

import (
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var badFile = Check{
	Code:     "bad-file",
	Severity: diag.Error,
	Summary:  "A file that a graph includes or reads is missing, includes itself, or may not be read.",
	Reason: "A path is relative to the file that names it. With links followed, it must lead to a regular file inside the " +
		"root, and to no hidden file or folder, so that checking a stranger's graph shows nothing of the machine.",
	Bad: `name: ask
start: ask
nodes:
  ask:
    interrupt:
      message: ${{ file('../../question.md') }}
    next: end
`,
	Good: `name: ask
start: ask
nodes:
  ask:
    interrupt:
      message: ${{ file('question.md') }}
    next: end
`,
	run: func(p *pass) {
		checkSentFiles(p)
		checkDocuments(p)
	},
}

// checkSentFiles holds the files that a request sends to the root. The parser reports on those that it reads.
func checkSentFiles(p *pass) {
	for a := range p.actionsInUse() {
		if a.kind != plan.HTTP {
			continue
		}
		for _, path := range a.sentFiles() {
			if text, ok := constantText(path); ok {
				if err := p.outside.InRoot(dsl.Name{Text: text, Span: path.Span}); err != nil {
					p.reportFileError(path.Span, err)
				}
			}
		}
	}
}

// sentFiles has the paths under `body_file` and `files`.
func (a actionUse) sentFiles() (paths []*dsl.Value) {
	if path := a.args.Field("body_file"); path != nil {
		paths = append(paths, path)
	}
	for _, field := range entries(a.args.Field("files")) {
		paths = append(paths, field.Value)
	}
	return paths
}

func (p *pass) reportFileError(at dsl.Span, err error) {
	message, help, ok := strings.Cut(err.Error(), "; ")
	if !ok {
		help = "a path is relative to the file that names it"
	}
	p.report(at, "%s", message).help("%s", help)
}
