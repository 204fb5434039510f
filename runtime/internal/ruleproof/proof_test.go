package ruleproof

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/internal/sched"
)

var (
	graphCount = flag.Int("graphs", 500, "how many random graphs to try")
	firstSeed  = flag.Uint64("seed", 0, "the seed of the first graph")
	runLimit   = flag.Int("runs", 60, "past so many runs of one graph, sample them")
)

var kinds = []string{"after", "then", "only_if"}

type rule struct {
	kind, text string
	// vacuous says that its node never acts, or for `then` never succeeds.
	holds, vacuous bool
}

func TestRulesAreProvedOnlyIfTheyHoldInEveryRun(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // runs leave nothing but garbage
	counts := map[string]int{}
	for i := range uint64(*graphCount) {
		try(t, *firstSeed+i, counts)
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%s: %d", name, counts[name])
	}
	if *graphCount < 500 {
		return // too few for shares
	}
	allRefused, allHolding := 0, 0
	checkShare := func(what string, refused, holding int) {
		if refused*100 >= holding {
			t.Errorf("%d of %d %s that hold are refused, and it must be under 1%%", refused, holding, what)
		}
	}
	for _, kind := range kinds {
		refused, holding := counts[kind+" holds, refused"], counts[kind+" holds, refused"]+counts[kind+" holds, proved"]
		if allRefused, allHolding = allRefused+refused, allHolding+holding; holding >= 2000 {
			checkShare("rules with `"+kind+"`", refused, holding)
		}
		if holding*10 < *graphCount || counts[kind+" is broken"] < *graphCount {
			t.Errorf("the generator is one-sided for `%s`", kind)
		}
	}
	checkShare("rules", allRefused, allHolding)
	for _, feature := range []string{"loop", "fan-out", "fallback", "subgraph", "tool", "finally", "foreach"} {
		if counts["exhaustive, with "+feature]*100 < *graphCount {
			t.Errorf("too few graphs with a %s were run in every way", feature)
		}
	}
}

func compile(t *testing.T, s *sample, toRun bool, rules []rule) (*compiler.Result, string) {
	main := s.source(s.main, toRun)
	if len(rules) > 0 {
		main += "rules:\n"
	}
	for i, r := range rules {
		main += fmt.Sprintf("  - {name: r%d, %s}\n", i, r.text)
	}
	files, shown := fstest.MapFS{"main.graph.yaml": {Data: []byte(main)}}, main
	if s.child != nil {
		child := s.source(s.child, toRun)
		files["child.graph.yaml"], shown = &fstest.MapFile{Data: []byte(child)}, main+"---\n"+child
	}
	result, err := (&compiler.Project{FS: files, SkipWarnings: true}).CompileFile("main.graph.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return result, shown
}

var ruleName = regexp.MustCompile(`\br(\d+)\b`)

func try(t *testing.T, seed uint64, counts map[string]int) {
	s := generate(seed)
	result, _ := compile(t, s, true, nil)
	p, err := result.Plan()
	if err != nil {
		first := slices.IndexFunc(result.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Error })
		counts["graphs with "+string(result.Diagnostics[first].Code)]++
		return
	}
	program, refused := sched.Load(p)
	if refused != nil {
		t.Fatalf("seed %d: %v", seed, refused)
	}
	x := explore(s, p, program, *runLimit)
	rules := x.someRules()
	result, source := compile(t, s, false, rules)
	if *graphCount == 1 {
		t.Log("\n" + source)
	}
	refusals := map[int]diag.Diagnostic{}
	for _, d := range result.Diagnostics {
		if d.Severity != diag.Error {
			continue
		}
		name := ruleName.FindStringSubmatch(d.Message)
		if d.Code != "rule" || name == nil {
			t.Fatalf("seed %d: %s\n%s", seed, d.Message, source)
		}
		i, _ := strconv.Atoi(name[1])
		refusals[i] = d
	}
	for i, r := range rules {
		switch d, isRefused := refusals[i]; {
		case !r.holds && !isRefused:
			t.Errorf("seed %d: a run breaks {%s}, but it is passed", seed, r.text)
		case !r.holds:
			counts[r.kind+" is broken"]++
		case !x.exhaustive && isRefused:
			counts["undecided, refused"]++
		case !x.exhaustive:
			counts["undecided, proved"]++
		case r.vacuous && isRefused:
			counts["vacuous, refused"]++
		case r.vacuous:
			counts["vacuous, proved"]++
		case isRefused:
			counts[r.kind+" holds, refused"]++
			t.Logf("seed %d: {%s} holds, but: %s", seed, r.text, d.Message)
		default:
			counts[r.kind+" holds, proved"]++
		}
	}
	counts["graphs"]++
	counts["runs"] += x.runs
	for feature, has := range map[string]bool{
		"anything": true, "loop": len(p.Graphs[0].Levels) > 1, "fan-out": fanOut.MatchString(source), "subgraph": len(p.Graphs) > 1, "tool": s.main.has(agentNode),
		"fallback": strings.Contains(source, "fallback:"), "finally": strings.Contains(source, "finally:"), "foreach": strings.Contains(source, "foreach:"),
	} {
		if has && x.exhaustive {
			counts["exhaustive, with "+feature]++
		}
	}
}

var fanOut = regexp.MustCompile(`(start|finally|next|fallback|to|else): \[\w`)

// someRules draws a few rules of each kind that the runs break, and as many that they do not.
func (x *exploration) someRules() (rules []rule) {
	const each = 3
	all := x.allRules()
	x.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	drawn := map[rule]int{}
	for _, r := range all {
		class := rule{kind: r.kind, holds: r.holds, vacuous: r.vacuous}
		if drawn[class]++; drawn[class] <= each && (!r.vacuous || drawn[class] == 1) {
			rules = append(rules, r)
		}
	}
	return rules
}

func (x *exploration) allRules() (rules []rule) {
	for _, a := range x.actors {
		for _, b := range x.actors {
			selector, set := b.name, b.bit
			if c := pick(x.sample, x.actors...); c != b && x.chance(30) {
				selector, set = b.name+", "+c.name, b.bit|c.bit
			}
			if tool := x.byName["tool"]; tool != nil { // it satisfies nothing
				set &^= tool.bit
			}
			add := func(kind string, seen map[uint64]bool) {
				r := rule{kind: kind, text: fmt.Sprintf("for: [%s], %s: [%s]", a.name, kind, selector), holds: true, vacuous: len(seen) == 0}
				for actors := range seen {
					r.holds = r.holds && actors&set != 0
				}
				rules = append(rules, r)
			}
			add("after", a.earlier)
			// These runs cannot be stopped just after a subgraph has ended, as a long step would allow.
			if a.kind != graphNode || x.areInFinally(a.bit) || x.areInFinally(set) {
				add("then", a.later)
			}
		}
		for i, condition := range x.conditions {
			if a.kind <= plainNode {
				rules = append(rules, rule{"only_if", fmt.Sprintf("for: [%s], only_if: %q", a.name, condition), a.untrue&(1<<i) == 0, !a.sawTruth})
			}
		}
	}
	return rules
}

// areInFinally reports whether some actors all belong to the main graph's `finally`.
func (x *exploration) areInFinally(set uint64) bool {
	return !slices.ContainsFunc(x.actors, func(a *actor) bool { return set&a.bit != 0 && !strings.HasPrefix(a.name, "nf") })
}
