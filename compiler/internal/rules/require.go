package rules

import (
	"slices"
	"strconv"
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
				if restarter := a.Graph.restarter; restarter != nil {
					f.Help = "a retry of " + quote(restarter.Name.Text) + " starts its subgraph over, with a new `node.key`, if its `expect` or `returns` refuses the outputs; " +
						"check those in a later node, and use `node.key` in the arguments of " + quote(a.Name.Text)
				}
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
		case read.Field == "attempts":
			text = []byte(f.attemptsText())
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

func (f *nodeFields) attemptsText() string {
	if f.attempts == nil {
		return "different in too many of the places where its subgraph is run"
	}
	var counts []string
	for _, count := range f.attempts {
		counts = append(counts, strconv.Itoa(count))
	}
	if !f.isRetried {
		return counts[0]
	}
	return strings.Join(counts, " or ") + ", with the retries of the `graph` nodes around it"
}
