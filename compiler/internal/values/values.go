// Package values works out what is known of each value at each point of a graph.
//
// It runs the graph once, for all its runs together. Inputs and results are
// unknowns that fit their schemas. A set of runs is a formula over those unknowns
// (logic.go), and a value is a list of cases: in these runs nil, in those a number
// (value.go). A condition splits the runs that reach it, a merge joins them again,
// and a write holds in the runs that made it. So in
//
//	a: {if: inputs.premium, set: {discount: 5}, next: b}
//	b: {if: inputs.premium, set: {total: "${{ 100 - state.discount }}"}, next: end}
//
// `discount` is 5 where `premium` is true and unset elsewhere, and b acts only in
// the first. A fault is a case that some run both has and cannot use, and any one of
// those runs gives the path to show.
//
// Where it must give up some knowledge, it errs both ways at once: it adds runs, so
// that nothing possible is called impossible, and marks them, so that they show no
// fault. That happens in the later passes of a loop, and on very long paths.
package values

import (
	"slices"
	"time"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// Graph is a tree whose edges all lead somewhere, with what the checks know of it.
type Graph struct {
	Tree    *dsl.Graph
	Flow    *flow.Parallel
	NodeIDs map[string]int
	// Child gives the graph that the action of a node or a tool runs, or nil.
	Child func(*dsl.Action) *Child
	// Subgraph gives that graph in full. Only [Prove] needs it.
	Subgraph func(*dsl.Action) *Graph
	// Reply gives the schema of a node's result, where its arguments say more than its action does.
	Reply func(node int) map[string]any
	// LacksMeta reports a field of `meta` that exists only where it is named, and that a node does not name.
	LacksMeta func(node int, field string) bool
	// Uses gives the providers and tools that a node names.
	Uses func(node int) ([]*dsl.Provider, []*dsl.Tool)
	// Contested has the keys that nodes on parallel branches write.
	Contested map[string]bool
	// Updated has the `last` keys that nodes on parallel branches build on.
	Updated map[string]bool
	// IsChild asks for [Result.Outputs].
	IsChild bool

	// MaxSteps and Deadline are zero for no limit. StepsToEnd is needed with the first.
	MaxSteps   int
	Deadline   time.Duration
	StepsToEnd []int

	Finally Finally // if the tree has one
}

// Child is what a graph knows of one that it runs.
type Child struct {
	Inputs  []*dsl.Input
	Outputs map[string]any // a JSON Schema
	Gaps    []Gap
}

// Result is what the analysis has found.
type Result struct {
	// Complete is false if the analysis ran out of its budget, even when it kept little apart. Faults then has
	// those found so far, and the other fields say nothing.
	Complete bool
	Faults   []Fault
	// Conditions has those in loops, and the others that have only one outcome.
	Conditions []Condition
	// Chosen says of each route of a `choose` that runs reach whether its name can come up.
	Chosen   map[*dsl.Route]bool
	Overruns []Overrun
	// Clashes has, for each contested key, the pairs of nodes, lower first, that change it in parallel in some run.
	Clashes map[string]map[[2]int]bool
	// Overlaps is the same for the updated keys.
	Overlaps map[string]map[[2]int]bool
	// Outputs is the schema of the graph's outputs.
	Outputs map[string]any

	// Open has the loops that can go on for more passes than were followed exactly.
	Open map[int]bool
	// Traps has the loops that can be left in their first pass, and in no later one.
	Traps []int

	graph   *Graph
	unset   map[unsetRead]bool
	seen    map[keyAt]bool  // by write: some read finds it
	written map[keyAt]bool  // by reader: some write comes before it
	unsure  map[string]bool // the keys with more writes than were looked at
}

type keyAt struct {
	node int
	key  string
}

// IsLost reports whether a node writes a key in some run, and no read in any run finds that write.
func (r *Result) IsLost(node int, key string) bool {
	seen, written := r.seen[keyAt{node, key}]
	return r.Complete && written && !seen && !r.unsure[key]
}

// ReadsStart reports whether a node reads a key, and in every run finds it as the run began.
func (r *Result) ReadsStart(node int, key string) bool {
	written, read := r.written[keyAt{node, key}]
	return r.Complete && read && !written
}

type unsetRead struct {
	node  int
	expr  *dsl.Expr
	start int
}

// IsSet reports whether a read of a state key finds it set in every run. The node is flow.None for the outputs.
func (r *Result) IsSet(node int, expr *dsl.Expr, read expression.Read) bool {
	return r.Complete && !r.unset[unsetRead{node, expr, read.Start}]
}

// findings is a Result in the making.
type findings struct {
	Result
	spent          float64 // the share of the budget
	costliestRead  int     // the most work that a reducer has taken in one read
	told           map[faultKey]bool
	doubted        []doubtedFault
	reached        []bool       // by node, shifted by one for flow.None: in a run that is not only assumed
	cutShort       map[int]bool // by loop: it could have gone on for more exact passes
	conditionIndex map[*dsl.Expr]int
	exits          map[int]exits // by loop
	passages       []passage
	passageIndex   map[passageKey]int
}

func newFindings(nodes int) *findings {
	return &findings{
		Result: Result{
			Chosen: map[*dsl.Route]bool{}, Clashes: map[string]map[[2]int]bool{}, Open: map[int]bool{},
			Overlaps: map[string]map[[2]int]bool{},
			unset:    map[unsetRead]bool{}, seen: map[keyAt]bool{}, written: map[keyAt]bool{}, unsure: map[string]bool{},
		},
		exits: map[int]exits{},
		told:  map[faultKey]bool{}, reached: make([]bool, nodes+2), cutShort: map[int]bool{},
		conditionIndex: map[*dsl.Expr]int{}, passageIndex: map[passageKey]int{},
	}
}

// budgetFor is how much work one run of the analysis may do.
func budgetFor(nodes int) int { return 1_000_000 + 100*nodes }

// Analyze follows a few passes of each loop, and more if that leaves something open.
func Analyze(g *Graph) *Result {
	f := deepen(g, false)
	for _, d := range f.doubted {
		// Where only the later passes of a loop get, a fault still counts if the way there plays no part in it.
		if key := (faultKey{d.Span, d.Nil}); len(f.Open) > 0 && !d.followsPath && !f.reached[d.node+1] && !f.told[key] {
			f.told[key], f.Faults = true, append(f.Faults, d.Fault)
		}
	}
	if !f.Complete {
		return &f.Result
	}
	f.graph, f.Traps = g, f.traps()
	if f.Overruns = f.overruns(g); f.Overruns == nil && countsToAnInput(g, f.Conditions) {
		if usual := deepen(g, true); usual.Complete {
			f.Overruns = usual.overruns(g)
			for i := range f.Overruns {
				f.Overruns[i].AtDefaults = true
			}
		}
	}
	return &f.Result
}

func deepen(g *Graph, atDefaults bool) *findings {
	const fewPasses, manyPasses, mostPasses = 4, 32, 1024
	const cheapRead = 200
	follow := func(p precision) *findings {
		r := newWorld(budgetFor(g.Flow.Start)).newRun(g, p, atDefaults)
		r.found.Complete = finished(r.walk)
		r.found.spent = float64(r.work) / float64(r.budget)
		return r.found
	}
	p := precision{passes: fewPasses, maxHeight: 200, maxWorkForNode: 20_000, maxWorkForRead: 50_000}
	f := follow(p)
	// Out of budget, it starts again and keeps less apart: first what reducers make, and then passes and paths too.
	if !f.Complete && f.costliestRead > cheapRead {
		p.maxWorkForRead = cheapRead
		f = follow(p).withFaultsOf(f)
	}
	if !f.Complete {
		return follow(precision{passes: 1, maxHeight: 8, maxWorkForNode: 400, maxWorkForRead: cheapRead}).withFaultsOf(f)
	}
	for _, passes := range [...]int{manyPasses, mostPasses} {
		doubts := passes == manyPasses && len(f.cutShort) > 0 && (g.mostSteps() > 0 && g.mostSteps() <= manyPasses ||
			slices.ContainsFunc(f.doubted, func(d doubtedFault) bool { return !f.told[faultKey{d.Span, d.Nil}] }))
		costly := f.spent > 0.5 || passes == mostPasses && f.spent > 0.125 // more passes would only run out of the budget
		if costly || !doubts && !f.unconfirmed(g) {
			break
		}
		p.passes = passes
		deeper := follow(p)
		if !deeper.Complete {
			return f.withFaultsOf(deeper)
		}
		f = deeper.withFaultsOf(f)
	}
	return f
}

// withFaultsOf adds the faults that only another run of the analysis has found.
func (f *findings) withFaultsOf(other *findings) *findings {
	for _, fault := range other.Faults {
		if key := (faultKey{fault.Span, fault.Nil}); !f.told[key] {
			f.told[key], f.Faults = true, append(f.Faults, fault)
		}
	}
	return f
}

// countsToAnInput reports whether a loop's condition reads an input whose default is a number.
func countsToAnInput(g *Graph, conditions []Condition) bool {
	if g.mostSteps() == 0 && g.Deadline == 0 || len(g.Flow.Levels) == 1 {
		return false
	}
	numeric := map[string]bool{}
	for _, in := range g.Tree.Inputs {
		numeric[in.Name.Text] = typeOfJSON(in.Default.JSON()) == "number"
	}
	return slices.ContainsFunc(conditions, func(c Condition) bool {
		return g.Flow.LevelOf[c.Node] > 0 && c.Expr.Parsed != nil &&
			slices.ContainsFunc(c.Expr.Parsed.Reads(), func(read expression.Read) bool { return read.Name == "inputs" && numeric[read.Field] })
	})
}

// finished reports whether some work stayed within its budget.
func finished(work func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (overBudget{}) {
			panic(cause)
		}
	}()
	work()
	return true
}
