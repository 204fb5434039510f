package check

import (
	"slices"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var reducedTwice = Check{
	Code:     "reduced-twice",
	Severity: diag.Warning,
	Summary:  "A write to a `sum` or `append` key holds the key's old value, or a loop sends that value again.",
	Reason: "The reducer adds each write to the old value, so that value counts twice: three writes of `state.n + 1` give 7. " +
		"Write only what is new. To replace the value, name the key under `reset` in the same node. " +
		"A loop that posts an `append` key as a batch needs `reset` too, or each pass sends the earlier items again.",
	Bad: `name: count
state:
  visits: {type: integer, reducer: sum}
start: visit
nodes:
  visit:
    set:
      visits: ${{ state.visits + 1 }}
    next: end
`,
	Good: `name: count
state:
  visits: {type: integer, reducer: sum}
start: visit
nodes:
  visit:
    set:
      visits: 1
    next: end
`,
	run: checkReducedTwice,
}

func checkReducedTwice(p *pass) {
	p.loops(p.checkResent)
	for _, n := range p.nodes {
		for _, write := range n.Set {
			_, key := p.stateKey(write.Key.Text)
			if key == nil || !write.Value.Whole || !accumulates(key) || n.resets(key.Name.Text) {
				continue
			}
			for _, s := range sitesIn(n.sites, write.Value) {
				if len(s.problems) == 0 && carries(s.term(), "state."+s.key) {
					p.reportReducedTwice(s, key)
				}
			}
		}
	}
}

func (p *pass) reportReducedTwice(s *Site, key *dsl.StateKey) {
	f := p.report(s.Expr.Span, "the reducer of `%s` adds this write to the old value, which the write already holds", s.key).
		note(key.Reducer.Span, "the reducer is given here").
		help("write only what is new; to replace the value, add `reset: [%s]`", s.key)
	t := s.term()
	if !isBinary(t, "+") && !isCall(t, "concat") || t.Len() != 2 || termPath(t.Arg(0)) != "state."+s.key {
		return
	}
	start, end := t.Arg(1).Bounds()
	if _, err := expression.Parse(s.Expr.Text[start:end]); err == nil && !carries(t.Arg(1), "state."+s.key) {
		f.replace(s.Expr.Span, s.Expr.Text, s.Expr.Text[start:end])
	}
}

func (n *node) resets(key string) bool {
	return slices.ContainsFunc(n.Reset, func(name dsl.Name) bool { return name.Text == key })
}

// accumulates reports whether a key's reducer keeps all of the old value and all of the write.
func accumulates(key *dsl.StateKey) bool {
	if key.Reduce == nil || key.Reduce.Parsed == nil {
		return key.Reducer.Text == "sum" || key.Reducer.Text == "append"
	}
	t := key.Reduce.Parsed.Term()
	return (isBinary(t, "+") || isCall(t, "concat")) && carries(t, "current") && carries(t, "update")
}

// carries reports whether a term's value has that of a path in it: as a part of a sum, or as items.
func carries(t expression.Term, path string) bool {
	some := func(t expression.Term, from int) bool {
		for i := from; i < t.Len(); i++ {
			if carries(t.Arg(i), path) {
				return true
			}
		}
		return false
	}
	switch {
	case isBinary(t, "+"), isBinary(t, "??"), isCall(t, "concat"):
		return some(t, 0)
	case t.Form() == "if", t.Form() == "let":
		return some(t, 1)
	case isCall(t, "flatten") && t.Len() == 1 && t.Arg(0).Form() == "array":
		return some(t.Arg(0), 0)
	case isBinary(t, "-"), t.Form() == "slice", isCall(t, "filter", "uniq", "sort", "sortBy", "reverse", "take", "flatten"):
		return t.Len() > 0 && carries(t.Arg(0), path)
	}
	return termPath(t) == path
}
