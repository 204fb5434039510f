package rules

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// proveRequire finds the guarded actors of which a condition on `node` is false or undecided.
func proveRequire(guarded Selection, condition *dsl.Expr) (findings []Finding) {
	test := newNodeTest(condition.Parsed)
	for _, a := range guarded.Actors {
		answer := test.decide(a.fields())
		if answer == decidedYes {
			continue
		}
		verb := " does not meet "
		if answer == undecided && len(a.fields().computed) > 0 {
			verb = " may not meet "
		}
		f := Finding{Actor: a, Why: quote(a.Name.Text) + verb + quote(condition.Text)}
		if facts := a.factsFor(condition); facts != "" {
			f.Path = []Step{{Graph: a.Graph, Span: a.Name.Span, Words: facts}}
		}
		for _, read := range condition.Parsed.Reads() {
			if read.Field == "idempotent" && a.fields().values[read.Field] == false {
				f.Help = "use `node.key` in its arguments, as in `headers: {Idempotency-Key: \"${{ node.key }}\"}`"
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// factsFor says what the fields are that a condition reads.
func (a *Actor) factsFor(condition *dsl.Expr) string {
	f := a.fields()
	var facts []string
	for _, read := range condition.Parsed.Reads() {
		value, isField := f.values[read.Field]
		text, _ := jsonvalue.Encode(value) // a JSON value always encodes
		switch {
		case slices.Contains(f.computed, read.Field):
			text = []byte("computed at run time")
		case value == nil && read.Field == "timeout":
			text = []byte("nil, for no limit")
		case value == nil:
			text = []byte("nil")
		}
		if fact := quote("node."+read.Field) + " is " + string(text); isField && !slices.Contains(facts, fact) {
			facts = append(facts, fact)
		}
	}
	return strings.Join(facts, ", and ")
}
