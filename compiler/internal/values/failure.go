package values

import (
	"cmp"
	"math"
	"slices"

	"github.com/graphc/graphc/dsl"
)

// The built-in state keys.
const (
	failures    = "failures"
	deadLetters = "dead_letters"
)

// maxCauses is how many fallback edges into one node are told apart.
const maxCauses = 32

// causeOf is `error` in a node: the first failure that led there.
func (r *run) causeOf(v *visit) value {
	if v.cause != nil {
		return v.cause
	}
	failed, count := never, 0
	for _, a := range v.arrivals {
		if a.failure == nil {
			continue
		}
		if count++; count > maxCauses {
			v.cause = r.unknown()
			return v.cause
		}
		v.cause, failed = r.add(v.cause, r.minus(a.when, failed), a.failure), r.or(failed, a.when)
	}
	v.cause = r.pruned(r.add(v.cause, r.not(failed), r.nilBecause("no failure has led here")), v.guard)
	return v.cause
}

// failureOf is an entry for a failure of a node. Its fields are made when they are read.
// In the runs of inIf, it is the node's `if` that has failed.
func (r *run) failureOf(v *visit, n *dsl.Node, inIf formula) value {
	origin := r.newSymbol(kindUnknown)
	s := r.newObject(&object{has: func(*symbol) formula { return always }})
	field := func(name string) value { return s.object.field(r.fixed(name)) }
	// inherited is a field of the failure that led here, or else own.
	inherited := func(name string, own value) value {
		return r.each(r.causeOf(v), func(cause *symbol) value {
			if cause.kind == kindNil {
				return own
			}
			return r.objectOf(cause).field(r.fixed(name))
		})
	}
	s.object.field = func(key *symbol) value {
		return r.remember(ask("field", s, key), func() value {
			place := r.placeOf(origin, key)
			switch name, _ := nameOf(key); name {
			case "node":
				return r.literal(n.Name.Text)
			case "source":
				return inherited(name, r.literal(n.Name.Text))
			case "tier":
				if n.Tier.Value == "core" {
					return r.literal("core")
				}
				if r.forks && len(v.arrivals) > 1 { // where chains meet, each gets an entry
					return r.oneOf(place, []any{"core", "supplementary"})
				}
				return inherited(name, r.literal("supplementary"))
			case "code":
				return r.either(inIf, r.literal("expression"), r.oneOf(place, failureCodes(n)))
			case "status":
				return r.each(field("code"), func(code *symbol) value { return r.statusOf(n, code.constant) })
			case "message", "at":
				return only(r.newText(1, math.Inf(1)))
			case "messages":
				return r.arrayOf(r.newStream(only(r.estimate(0, inf, always)), func(string) value { return r.unknown() }))
			case "attempts":
				return only(r.estimate(0, math.Inf(1), always))
			case "index", "item", "items":
				if n.Foreach == nil && !specOf(n).HasParts() {
					return r.nilBecause(quote(n.Name.Text) + " has no `foreach`")
				}
			}
			return only(place)
		})
	}
	return only(s)
}

func specOf(n *dsl.Node) dsl.ActionSpec {
	if n.Action == nil {
		return dsl.ActionSpec{}
	}
	return dsl.SpecOf(n.Action.Kind.Text)
}

func failureCodes(n *dsl.Node) []any {
	var codes []any
	for _, code := range append(specOf(n).Failures(), "bad_result", "expression", "bad_write") {
		if !slices.Contains(codes, any(code)) {
			codes = append(codes, code)
		}
	}
	if n.Enough.Given && !slices.Contains(codes, "failed") { // of a list that is too short
		codes = append(codes, "failed")
	}
	if specOf(n).AlwaysFails() && !isComputed(n.Action.Args) && n.If == nil && n.Foreach == nil {
		return codes[:1]
	}
	return codes
}

func (r *run) statusOf(n *dsl.Node, code any) value {
	name, _ := code.(string)
	none := absence{why: "a failure such as " + quote(name) + " has no status"}
	for _, with := range [...]string{"http", "exit"} {
		if slices.Contains(specOf(n).Failures(), with) {
			none.setBy = with
		}
	}
	switch code {
	case "http":
		status := r.newNumber(400, 599, always)
		failing := r.otherThan(status, acceptedStatuses(n))
		if n.Action.Kind.Text == "llm" || n.Action.Kind.Text == "http" && FailsIfMoved(n.Action.Args) {
			return r.either(r.newBit(), failing, r.otherThan(r.newNumber(301, 302, always), acceptedStatuses(n)))
		}
		return failing
	case "exit":
		// From 127 on, a status may also be that of a program that did not start, or was killed.
		codes := slices.DeleteFunc(acceptedStatuses(n), func(code any) bool { number, _ := code.(int); return number >= 127 })
		return r.otherThan(r.newNumber(1, math.Inf(1), always), codes)
	case "bad_result":
		if runsProgram(n) { // an exit code of 0 is no status
			return r.either(r.newBit(), only(r.newNumber(1, 255, always)), r.nilBecause("a failure such as `timeout` has no status"))
		}
		if specOf(n).ReachesOut() { // that of a reply that was turned down
			return r.either(r.newBit(), r.successStatus(n), r.absent(none))
		}
	}
	return r.absent(none)
}

func (r *run) otherThan(status *symbol, excluded []any) value {
	among := never
	for _, one := range excluded {
		same, _ := r.same(status, r.fixed(one))
		among = r.or(among, same)
	}
	return value{{r.not(among), status}}
}

func runsProgram(n *dsl.Node) bool { return n.Action != nil && n.Action.Kind.Text == "exec" }

// HasBody reports whether the arguments of `http` give the request a body.
func HasBody(args *dsl.Value) bool {
	return slices.ContainsFunc([]string{"json", "form", "body", "body_file", "files"}, func(name string) bool { return args.Field(name) != nil })
}

// FailsIfMoved reports whether a 301 or a 302 may fail a request, by turning it into a GET with no body.
func FailsIfMoved(args *dsl.Value) bool {
	method := args.Field("method")
	return args.Field("redirects").JSON() != false && (HasBody(args) || method != nil && method.Scalar != "GET" && method.Scalar != "HEAD")
}

func acceptedStatuses(n *dsl.Node) []any {
	statuses, _ := n.Action.Args.Field("ok").JSON().([]any)
	return statuses
}

// successStatus is `meta.status`.
func (r *run) successStatus(n *dsl.Node) value {
	statuses := acceptedStatuses(n)
	choices := r.newChoice(1 + len(statuses))
	v := value{{choices[0], r.estimate(100, 399, always)}}
	if runsProgram(n) {
		v = value{{choices[0], r.fixed(0)}}
	}
	for i, status := range statuses {
		v = r.add(v, choices[1+i], r.literal(status))
	}
	return v
}

// recordFailure adds a node's failure to `state.failures` or `state.dead_letters`.
func (r *run) recordFailure(name string, v *visit, n *dsl.Node, when formula, failure value) {
	parts := []part{{when: always, one: failure}}
	if n.Foreach != nil {
		parts[0] = part{when: always, many: r.newStream(only(r.newCount(1, math.Inf(1))), func(string) value { return r.failureOf(v, n, never) })}
	}
	if name == deadLetters && r.forks && len(v.arrivals) > 1 { // where chains meet, each source gets one
		parts = append(parts, part{when: r.guess(), many: r.anyFailures()})
	}
	r.record(r.keys[name], write{node: v.node, when: when, update: only(r.newArray(parts))})
}

// anyFailures is any number of entries of which nothing is known.
func (r *run) anyFailures() *stream {
	return r.newStream(only(r.newCount(0, math.Inf(1))), func(string) value { return only(r.bareObject(r.newSymbol(kindUnknown))) })
}

// recordParts adds the failures of a node's models, tools or subgraph, which need not fail the node.
func (r *run) recordParts(v *visit, n *dsl.Node, when formula) {
	r.record(r.keys[failures], write{node: v.node, when: when, update: r.arrayOf(r.anyFailures())})
	var gaps []Gap
	runsSubgraph := false
	takeOver := func(action *dsl.Action, path string) {
		if child := r.graph.Child(action); child != nil {
			runsSubgraph = true
			for _, gap := range child.Gaps[:min(len(child.Gaps), MaxGaps-len(gaps))] {
				gaps = append(gaps, gap.Under(n, path))
			}
		}
	}
	takeOver(n.Action, n.Name.Text)
	_, tools := r.graph.Uses(v.node)
	for _, tool := range tools {
		takeOver(tool.Action, n.Name.Text+"/"+tool.Name.Text)
	}
	if runsSubgraph {
		r.record(r.keys[deadLetters], write{node: v.node, when: when, update: r.childGaps(gaps)})
	}
}

// childGaps is the dead letters that a node takes over from its subgraphs.
func (r *run) childGaps(gaps []Gap) value {
	if len(gaps) == 0 {
		return r.arrayOf(r.anyFailures())
	}
	known := r.newStream(only(r.newCount(0, math.Inf(1))), func(string) (entry value) {
		for i, when := range r.newChoice(len(gaps)) {
			gap, from := gaps[i], &visit{cause: r.quietNil()}
			if gap.InChain {
				from.cause = r.unknown()
			}
			entry = r.add(entry, when, r.failureOf(from, gap.Node, never))
		}
		return entry
	})
	// The list may be cut short, so other entries are assumed too.
	return only(r.newArray([]part{{when: always, many: known}, {when: r.guess(), many: r.anyFailures()}}))
}

// Gap is a node of a subgraph that can dead-letter.
type Gap struct {
	Node    *dsl.Node
	InChain bool // a fallback leads to it
}

// MaxGaps is how many of a subgraph's gaps are told apart.
const MaxGaps = 32

// Under gives the gap as it is recorded by the graph whose node runs the subgraph.
// The path is that node's name, with the tool's if a tool runs it.
func (g Gap) Under(parent *dsl.Node, path string) Gap {
	renamed := *g.Node
	renamed.Name.Text = path + "/" + renamed.Name.Text
	renamed.Foreach = cmp.Or(renamed.Foreach, parent.Foreach) // it then has the parent's item
	return Gap{&renamed, g.InChain}
}
