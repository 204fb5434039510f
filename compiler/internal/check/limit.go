package check

import (
	"errors"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
)

var limit = Check{
	Code:     "limit",
	Severity: diag.Error,
	Summary:  "The graph is past a limit of size or nesting.",
	Reason: "Limits on a file's size, its nesting, its aliases and its expressions keep a slip or a hostile file from" +
		" taking all time and memory, and they are far above real use. Loops may nest 100 deep and subgraphs 32. " +
		"A graph in which thousands of parallel branches stay apart is refused when its analysis passes 20 " +
		"million steps: merge them sooner, or split it into subgraphs.",
	Bad: `name: laughs
x-a: &a [ha, ha, ha, ha, ha, ha, ha, ha, ha, ha]
x-b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
x-c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
x-d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
x-e: &e [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d]
x-f: &f [*e, *e, *e, *e, *e, *e, *e, *e, *e, *e]
x-g: &g [*f, *f, *f, *f, *f, *f, *f, *f, *f, *f]
start: laugh
nodes:
  laugh:
    next: end
outputs:
  laughs: [*g, *g, *g, *g, *g, *g, *g, *g, *g, *g]
`,
	Good: `name: laughs
x-a: &a [ha, ha, ha, ha, ha, ha, ha, ha, ha, ha]
start: laugh
nodes:
  laugh:
    next: end
outputs:
  laughs: [*a, *a]
`,
	run: checkLimits,
}

func checkLimits(p *pass) {
	var deep *flow.DepthError
	if errors.As(p.tooComplex, &deep) {
		p.report(p.nodes[deep.Head].Name.Span, "%v", deep).help("move the inner loops into a subgraph")
	} else if p.tooComplex != nil {
		p.reportTangle(p.tooComplex)
	}
	for a := range p.actionsInUse() {
		if err := p.subgraphs[a.action].err; errors.Is(err, ErrTooDeep) {
			p.report(a.args.Field("file").Span, "%v", err).help("put some of these graphs together in one file")
		}
	}
}

func (p *pass) reportTangle(err error) {
	p.report(p.tree.Start.Key.Span, "the graph is too tangled to check: %v", err).
		help("merge parallel branches sooner, or split the graph into subgraphs").Code = "limit"
}
