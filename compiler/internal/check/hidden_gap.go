package check

import "github.com/graphc/graphc/dsl/diag"

var hiddenGap = Check{
	Code:     "hidden-gap",
	Severity: diag.Warning,
	Summary:  "A node can dead-letter, and neither a later node nor the outputs read `state.dead_letters`.",
	Reason:   "The result would look complete while a part of it is missing. Show the gaps to whoever reads it.",
	Bad: `name: report
state:
  sections: {type: object, reducer: merge}
start: news
nodes:
  news:
    http: {url: "https://example.com/news"}
    set:
      sections:
        news: ${{ result }}
    next: end
    fallback: dead_letter
outputs:
  sections: ${{ state.sections }}
`,
	Good: `name: report
state:
  sections: {type: object, reducer: merge}
start: news
nodes:
  news:
    http: {url: "https://example.com/news"}
    set:
      sections:
        news: ${{ result }}
    next: end
    fallback: dead_letter
outputs:
  sections: ${{ state.sections }}
  gaps: ${{ state.dead_letters }}
`,
	run: checkHiddenGaps,
}

func checkHiddenGaps(p *pass) {
	if p.outputsRead(seesGap) || p.finallyReads(seesGapAtEnd) {
		return
	}
	for _, n := range p.deadLetterers() {
		if !p.afterNext(n, p.record().seesGaps, seesGap) && p.unweighedCore(n) == nil {
			p.report(n.deadLetter.Span, "`%s` can dead-letter, and neither a later node nor the outputs read `state.dead_letters`", n.name()).
				help("show the gap in the result, such as with `gaps: ${{ state.dead_letters }}` under `outputs`")
		}
	}
}
