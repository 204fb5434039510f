package valueproof

import (
	"flag"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/internal/sched"
)

var (
	graphCount = flag.Int("graphs", 2000, "how many random graphs to try")
	firstSeed  = flag.Uint64("seed", 0, "the seed of the first graph")
	runLimit   = flag.Int("runs", 100, "past so many runs of one graph, sample them")
)

const mayBeNil, mayNotFit, deadEdge = "may-be-nil", "may-not-fit", "dead-edge"

// A trial counts what the graphs have shown.
type trial struct {
	*testing.T
	counts map[string]int
}

func TestWhatIsSaidOfValuesHoldsInRuns(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // runs leave nothing but garbage
	tr := trial{t, map[string]int{}}
	for i := range uint64(*graphCount) {
		tr.try(*firstSeed + i)
	}
	t.Log(jsonText(tr.counts))
	if *graphCount < 1000 {
		return // too few for shares
	}
	warnings := tr.counts["true"] + tr.counts["false"]
	if tr.counts["false"]*100 >= warnings {
		t.Errorf("%d of %d warnings are false, and it must be under 1%%", tr.counts["false"], warnings)
	}
	for name, percent := range map[string]int{
		"compiled": 70, "exhaustive": 35, "clean": 15, "faulty": 15, mayBeNil: 10, mayNotFit: 4, deadEdge: 10,
		"refused: unset-read": 2, "refused: reducer-conflict": 1, "conditional reads": 3, "exclusive writers": 1,
	} {
		if tr.counts[name]*100 < percent**graphCount {
			t.Errorf("the generator is one-sided: %q counts %d, under %d%% of the graphs", name, tr.counts[name], percent)
		}
	}
}

// These graphs have small loops that are costly to follow.
func TestACostlyLoopHidesNoFault(t *testing.T) {
	tr := trial{t, map[string]int{}}
	seeds := []uint64{104652, 106070, 108694}
	for _, seed := range seeds {
		tr.try(seed)
	}
	if tr.counts["faulty"] != len(seeds) {
		t.Errorf("the generator has changed, and only %d of these graphs have a fault", tr.counts["faulty"])
	}
}

// compile gives no program for a graph that has errors.
func (t trial) compile(source string) (*sched.Program, []diag.Diagnostic) {
	result := compiler.CompileSource("random.graph.yaml", []byte(source))
	plan, err := result.Plan()
	if err != nil {
		return nil, result.Diagnostics
	}
	program, refused := sched.Load(plan)
	if refused != nil {
		t.Fatalf("%v\n%s", refused, source)
	}
	return program, result.Diagnostics
}

// The runs here have only one timing, so they show faults that lack a warning, but not which warnings are false.
func TestNoFaultHidesBehindEnough(t *testing.T) {
	tr := trial{t, map[string]int{}}
	for i := range uint64(*graphCount / 2) {
		g, races := generate(*firstSeed+i), false
		for _, n := range g.nodes {
			if n.foreach != "" {
				n.enough, races = 1+int(i%2), true
			}
		}
		if races {
			tr.tryGraph(*firstSeed+i, g)
		}
	}
	t.Log(jsonText(tr.counts))
	if tr.counts["faulty"]*100 < *graphCount {
		t.Error("too few graphs have both `enough` and a fault")
	}
}

func (t trial) try(seed uint64) { t.tryGraph(seed, generate(seed)) }

func (t trial) tryGraph(seed uint64, g *graph) {
	source, lines := g.source(site{})
	program, diagnostics := t.compile(source)
	if *graphCount == 1 {
		t.Logf("%s\n%s", source, jsonText(diagnostics))
	}
	if program == nil {
		first := slices.IndexFunc(diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Error })
		t.counts["refused: "+string(diagnostics[first].Code)]++
		return
	}
	x := explore(g, program, *runLimit)
	warnings := slices.DeleteFunc(diagnostics, func(d diag.Diagnostic) bool {
		return d.Code != mayBeNil && d.Code != mayNotFit && d.Code != deadEdge
	})
	for _, d := range warnings {
		t.counts[string(d.Code)]++
		at := lines[d.Line]
		var verdict string
		if d.Code == deadEdge {
			verdict = x.judgeCondition(d, at)
		} else {
			verdict = t.judgeFault(x, fault{at.site, d.Code == mayBeNil})
		}
		if t.counts[verdict]++; verdict == "false" {
			t.counts["false: "+string(d.Code)]++
			t.Logf("seed %d, line %d: false %s: %s", seed, d.Line, d.Code, d.Message)
		}
	}
	if x.broken != "" {
		t.Errorf("seed %d compiles, but %s", seed, x.broken)
	}
	// Each fault needs a warning at its own site. That is more than a clean graph's having none.
	for f, example := range x.faults {
		if !strings.Contains(example, tooShort) && !slices.ContainsFunc(warnings, func(d diag.Diagnostic) bool { return d.Code != deadEdge && lines[d.Line].site == f.site }) {
			t.Errorf("seed %d (%d warnings) has no warning of it, but %s fails: %s", seed, len(warnings), f.node, example)
		}
	}
	t.counts["runs"] += x.runs
	for name, holds := range map[string]bool{
		"compiled": true, "exhaustive": x.exhaustive, "clean": len(warnings) == 0, "faulty": len(x.faults) > 0,
		"conditional reads": g.hasConditionalRead(), "exclusive writers": g.hasParallelWriters(),
	} {
		if holds {
			t.counts[name]++
		}
	}
}

// judgeFault looks for a run that has the fault, with nothing else of its node in the way.
func (t trial) judgeFault(x *exploration, f fault) (verdict string) {
	if x.faults[f] != "" {
		return "true"
	}
	source, _ := x.source(f.site)
	program, _ := t.compile(source)
	if program == nil {
		t.Fatalf("a change of order broke the graph:\n%s", source)
	}
	switch focused := explore(x.graph, program, 10**runLimit); {
	case focused.faults[f] != "":
		return "true"
	case !focused.exhaustive:
		return "undecided"
	}
	return "false"
}

var neverChosen = regexp.MustCompile("never gives `(\\w+)`")

// judgeCondition looks for a run that does what the warning calls impossible.
func (x *exploration) judgeCondition(d diag.Diagnostic, at line) (verdict string) {
	impossible := outcome{at, !strings.Contains(d.Message, "always true")}
	if match := neverChosen.FindStringSubmatch(d.Message); match != nil {
		impossible.target = match[1]
	}
	if at.node == "" {
		panic(fmt.Sprint("no condition is on line ", d.Line))
	}
	if x.outcomes[impossible] > 0 {
		return "false"
	}
	if !x.exhaustive {
		return "undecided"
	}
	return "true"
}

func (g *graph) hasConditionalRead() bool {
	return slices.ContainsFunc(g.keys, func(k *key) bool {
		return k.startsUnset() && slices.ContainsFunc(g.nodes, func(n *node) bool { return n.probe == k.name })
	})
}

func (g *graph) hasParallelWriters() bool {
	for _, k := range g.keys {
		writers := slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool {
			return k.reducer != "" || !slices.ContainsFunc(n.set, func(a assignment) bool { return a.name == k.name })
		})
		if slices.ContainsFunc(writers, func(n *node) bool { return slices.ContainsFunc(writers, n.isParallelTo) }) {
			return true
		}
	}
	return false
}
