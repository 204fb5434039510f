package rules

// A condition on `node` is decided before any run, but a field may be computed in one. So a
// condition has three answers. With a computed method,
//
//	node.method == "POST"                       is undecided,
//	node.method == "POST" and node.attempts > 1 is false for a node without retries.
//
// Whoever asks takes an undecided answer in the way that is safe for the rule.

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// nodeFields is `node` for one actor.
type nodeFields struct {
	values   map[string]any
	computed []string // the fields whose values only a run knows
	// attempts has each value of that field, since a subgraph may be retried in one place and not in another.
	attempts  []int
	isRetried bool // a `graph` node around it adds to them
}

func (f *nodeFields) Value(string) any { return f.values }
func (f *nodeFields) State(string) any { return nil }

func (a *Actor) fields() *nodeFields {
	if a.described != nil {
		return a.described
	}
	tags := []any{}
	for _, tag := range a.allTags() {
		tags = append(tags, tag.Text)
	}
	v := map[string]any{
		"name": a.Name.Text, "graph": a.Graph.Plan.Name, "tags": tags, "action": nil, "service": nil, "method": nil,
		"tier": "supplementary", "has_fallback": false, "approve": false, "idempotent": false,
	}
	f := &nodeFields{values: v, attempts: a.attempts(), isRetried: !slices.Equal(a.Graph.attempts, []int{1})}
	a.described = f
	if v["attempts"] = 1; f.attempts == nil {
		f.computed = append(f.computed, "attempts")
	}
	if a.Action != nil {
		v["action"], v["idempotent"] = a.Action.Kind.Text, usesNodeKey(a.Action.Args) && a.Graph.restarter == nil
	}
	if a.kind() == plan.HTTP {
		v["service"], v["method"] = a.Action.Args.Field("service").JSON(), methodOf(a.Action.Args)
		if v["method"] == "" {
			f.computed = append(f.computed, "method")
		}
	}
	if a.Tool != nil {
		v["timeout"] = a.seconds(a.Graph.Plan.Tools[a.ID-a.Graph.Tools[0].ID].Timeout)
		if approve := a.Tool.Approve; approve != nil {
			if always, fixed := approve.Parsed.Constant(); fixed {
				v["approve"] = always == true
			} else {
				f.computed = append(f.computed, "approve")
			}
		}
		return f
	}
	n := &a.Graph.Plan.Nodes[a.Node]
	v["timeout"] = a.seconds(n.Timeout)
	if n.Core {
		v["tier"] = "core"
	}
	v["has_fallback"] = n.Fallback != nil && slices.ContainsFunc(n.Fallback.Routes, func(r plan.Route) bool { return r.To[0] != plan.ToFail })
	return f
}

// attempts multiplies the actor's own by those of its graph.
func (a *Actor) attempts() (counts []int) {
	own := 1
	if a.Tool == nil && a.Graph.Plan.Nodes[a.Node].Retry != nil {
		own = a.Graph.Plan.Nodes[a.Node].Retry.MaxAttempts
	}
	for _, around := range a.Graph.attempts {
		counts = append(counts, int(min(float64(own)*float64(around), math.MaxInt32)))
	}
	return counts
}

// countAttempts needs those of the graph's callers. An `llm` node's retries repeat no call of a tool, so they do not count.
func (g *Graph) countAttempts() {
	const mostCounts = 32
	var counts []int
	if len(g.Callers) == 0 {
		counts = []int{1}
	}
	for _, caller := range g.Callers {
		if caller.Graph.attempts == nil {
			return
		}
		counts = append(counts, caller.attempts()...)
	}
	slices.Sort(counts)
	if counts = slices.Compact(counts); len(counts) <= mostCounts {
		g.attempts = counts
	}
}

// findRestarter needs those of the graph's callers. A retry goes on where the subgraph has failed,
// but has to start over if the subgraph has ended and its outputs are refused.
func (g *Graph) findRestarter() {
	for _, caller := range g.Callers {
		g.restarter = cmp.Or(g.restarter, caller.Graph.restarter)
		if caller.Tool != nil {
			continue
		}
		n := &caller.Graph.Plan.Nodes[caller.Node]
		if n.Retry != nil && n.Retry.MaxAttempts > 1 && (n.Expect != "" || n.Returns != nil) {
			g.restarter = caller
		}
	}
}

func (a *Actor) allTags() []dsl.Name {
	if a.server == nil {
		return a.tags
	}
	return slices.Concat(a.tags, a.server.tags)
}

// seconds is nil for no limit, so that `node.timeout <= 60` does not hold of it.
func (a *Actor) seconds(timeout plan.Duration) any {
	mayHang := a.Action != nil && (dsl.SpecOf(a.Action.Kind.Text).ReachesOut() || a.kind() == plan.Subgraph || a.kind() == plan.Interrupt)
	switch limit := time.Duration(timeout); {
	case limit == 0 && mayHang:
		return nil
	case limit%time.Second == 0:
		return int(limit / time.Second)
	default:
		return limit.Seconds()
	}
}

// methodOf gives "" where only a run knows the method.
func methodOf(args *dsl.Value) string {
	if method := args.Field("method"); method != nil && method.Scalar != nil {
		if len(method.Exprs) > 0 {
			return ""
		}
		text, _ := method.Scalar.(string)
		return strings.ToUpper(text)
	}
	body := args.Field("body")
	switch {
	case slices.ContainsFunc([]string{"json", "form", "body_file", "files"}, func(key string) bool { return args.Field(key) != nil }):
		return "POST"
	case body.JSON() == nil:
		return "GET"
	case body.Whole: // nil would make it a GET
		return ""
	}
	return "POST"
}

func usesNodeKey(args *dsl.Value) (uses bool) {
	eachExpr(args, func(e *dsl.Expr) {
		uses = uses || slices.ContainsFunc(e.Parsed.Reads(), func(read expression.Read) bool { return read.Name == "node" })
	})
	return uses
}

// eachExpr visits the expressions of a template, which may be nil.
func eachExpr(template *dsl.Value, visit func(*dsl.Expr)) {
	if template == nil {
		return
	}
	for _, e := range template.Exprs {
		visit(e)
	}
	for _, item := range template.Items {
		eachExpr(item, visit)
	}
	for _, field := range template.Fields {
		eachExpr(field.Value, visit)
	}
}

// A decision is ordered so that `and` takes the least and `or` the greatest.
type decision int8

const (
	decidedNo decision = iota - 1
	undecided
	decidedYes
)

// A nodeTest is a condition on `node`, taken apart at `and`, `or` and `not`.
type nodeTest struct {
	operator string // "" for a part that is evaluated as a whole
	parts    []*nodeTest
	whole    *expression.Expr
	reads    []expression.Read
}

func newNodeTest(e *expression.Expr) *nodeTest {
	whole, term := &nodeTest{whole: e, reads: e.Reads()}, e.Term()
	operator := term.Name()
	if operator != "&&" && operator != "||" && operator != "!" {
		return whole
	}
	test := &nodeTest{operator: operator, whole: e}
	for i := range term.Len() {
		start, end := term.Arg(i).Bounds()
		part, err := expression.Parse(e.String()[start:end])
		// The parts of `a not in b` and of `a < b < c` are no stretches of the text.
		if err != nil || !strings.Contains(e.Canonical(), part.Canonical()) || part.Canonical() == e.Canonical() {
			return whole
		}
		test.parts = append(test.parts, newNodeTest(part))
	}
	return test
}

// Conjuncts takes a condition apart at each `and` that is not inside another operator.
func Conjuncts(condition *expression.Expr) []*expression.Expr {
	return newNodeTest(condition).conjuncts()
}

func (t *nodeTest) conjuncts() []*expression.Expr {
	if t.operator != "&&" {
		return []*expression.Expr{t.whole}
	}
	return append(t.parts[0].conjuncts(), t.parts[1].conjuncts()...)
}

// decide gives an answer only if it is the same wherever the actor's graph is run.
func (t *nodeTest) decide(f *nodeFields) decision {
	if f.attempts == nil {
		return t.decideOnce(f)
	}
	var answer decision
	for i, count := range f.attempts {
		f.values["attempts"] = count
		next := t.decideOnce(f)
		if i > 0 && next != answer {
			return undecided
		}
		answer = next
	}
	return answer
}

func (t *nodeTest) decideOnce(f *nodeFields) decision {
	switch t.operator {
	case "&&":
		return min(t.parts[0].decideOnce(f), t.parts[1].decideOnce(f))
	case "||":
		return max(t.parts[0].decideOnce(f), t.parts[1].decideOnce(f))
	case "!":
		return -t.parts[0].decideOnce(f)
	}
	for _, read := range t.reads {
		if len(f.computed) > 0 && (read.Field == "" || slices.Contains(f.computed, read.Field)) {
			return undecided
		}
	}
	switch holds, err := t.whole.Test(f); {
	case err != nil: // as when nil is compared with a number
		return undecided
	case holds:
		return decidedYes
	}
	return decidedNo
}
