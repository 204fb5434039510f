package values

import (
	"math"
	"time"
)

// Statuses has the values of `run.status`.
var Statuses = []string{"completed", "degraded", "failed", "stopped"}

// Finally is what the checks know of a graph's `finally`.
type Finally struct {
	Node     int // the one that stands for its edge
	MaxSteps int
	// CarriesOn reports whether a node follows `next` after a failure, with no fallback that says so.
	CarriesOn func(node int) bool
}

// limitsAt gives the limits that hold for a node. `finally` has steps of its own, and no deadline.
func (g *Graph) limitsAt(node int) (maxSteps int, deadline time.Duration) {
	if g.Flow.InFinally(node) {
		return g.Finally.MaxSteps, 0
	}
	return g.MaxSteps, g.Deadline
}

// mostSteps is the higher of the step limits, or 0 if there is none.
func (g *Graph) mostSteps() int { return max(g.MaxSteps, g.Finally.MaxSteps) }

func (r *run) survivesFailure(node int) bool {
	g := r.graph
	return g.Tree.Nodes[node].Fallback != nil || g.Flow.InFinally(node) && (r.proof != nil || g.Finally.CarriesOn(node))
}

// finally follows `finally`, after two kinds of run. Those that are through are among ended,
// and leave the state as it is known there. The others have failed or were stopped at any
// point, so a key that anything writes has its starting value or any other. A proof
// has followed those runs too, and knows the state that they leave.
func (r *run) finally(top *pass, ended formula) {
	through, failed := r.newBit(), r.newBit()
	v := &visit{node: r.graph.Finally.Node, number: r.visits, pass: top, guard: r.or(ended, r.not(through))}
	gaps := r.nonEmpty(r.allParts(r.readKey(r.newView(v, r.and(ended, through)), r.keys[deadLetters])))
	status := r.either(through,
		r.either(gaps, r.literal("degraded"), r.literal("completed")),
		r.either(failed, r.literal("failed"), r.literal("stopped")))
	failure := r.either(r.minus(failed, through), r.typed(r.newSymbol(kindUnknown), runErrorShape()), r.nilBecause("`run.status` need not be \"failed\" here"))
	r.endedRun = r.merged(r.opaque(question{topic: "name", detail: "run"}, kindUnknown), only(r.literalObject(map[string]value{"status": status, "error": failure})))

	if r.proof != nil {
		r.proof.status, r.proof.impossible = status, r.not(v.guard)
		r.proof.unsettle(v.node, r.not(through))
	}
	for _, name := range sortedNames(r.keys) {
		cut := write{node: v.node, when: r.not(through), whole: true, noted: true, standsForAny: true}
		switch k := r.keys[name]; {
		case name == failures || name == deadLetters:
			cut.update = r.arrayOf(r.anyFailures())
			r.record(k, cut)
		case len(k.writes) > 0 && r.proof == nil:
			cut.update = r.either(r.newBit(), k.start, r.anyValue(k))
			r.record(k, cut)
		}
	}
	r.follow(&setting{run: r, visit: v, guard: v.guard, view: r.newView(v, v.guard)}, r.graph.Tree.Finally, nil)
	r.level(top, r.not(v.routed))
}

func runErrorShape() shape {
	text := keywords{"type": "string", "pattern": ""}
	return shapeOf(keywords{
		"type": "object", "required": []any{"code", "message", "node", "cause"},
		"properties": keywords{
			"code": text, "message": text,
			"node": keywords{"type": []any{"string", "null"}, "pattern": ""}, "cause": keywords{"type": []any{"object", "null"}},
		},
	})
}

// withoutLimits raises a step limit, and does not remove it, so that the steps after a route still count.
func (g Graph) withoutLimits() *Graph {
	g.Deadline = 0
	for _, limit := range [...]*int{&g.MaxSteps, &g.Finally.MaxSteps} {
		if *limit > 0 {
			*limit = math.MaxInt
		}
	}
	return &g
}
