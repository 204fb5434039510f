package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var shortLimit = Check{
	Code:     "short-limit",
	Severity: diag.Warning,
	Summary:  "A counted loop, a path or a wait cannot finish within `max_steps` or the `deadline`.",
	Reason: "The run would fail with `step_limit` or `deadline` before it got there. A graph with a loop has 25 steps unless " +
		"it says otherwise, so a loop with a `wait` or an `interrupt` must say how long it may go on: polling and " +
		"conversations often take more than a dozen passes.",
	Bad: `name: poll
start: ask
nodes:
  ask:
    http: {url: "https://example.com/job"}
    next:
      - when: result.done == true
        to: end
      - else: pause
  pause:
    wait: 10s
    next: ask
`,
	Good: `name: poll
limits: {max_steps: 720}
start: ask
nodes:
  ask:
    http: {url: "https://example.com/job"}
    next:
      - when: result.done == true
        to: end
      - else: pause
  pause:
    wait: 10s
    next: ask
`,
	run: checkShortLimits,
}

func checkShortLimits(p *pass) {
	if p.flow == nil || p.flawed {
		return
	}
	toldOfSteps := !p.tree.Limits.MaxSteps.Given && p.reportWaitingLoop()
	toldOfTime := false // one setting mends them all
	for _, o := range p.knownIfSound().Overruns {
		deadline := p.deadlineOf(p.nodes[o.Node])
		switch inTime := deadline.Value == 0 || o.Waited <= deadline.Value; {
		case o.Pass > 0 && !p.countsUpTo(o):
		case inTime && !toldOfSteps:
			toldOfSteps = true
			f := p.reportOverrun(o, fmt.Sprintf("%d steps", o.Steps), fmt.Sprintf("`max_steps` of %d", p.maxSteps(p.nodes[o.Node])), p.tree.Limits.MaxSteps.Span).
				help("set `limits: {max_steps: ...}` to what the longest run needs: each node that runs is a step")
			if steps, _, known := p.known().Needs(o); known {
				f.help("this route needs at least %d steps: %s", steps, f.Help)
			}
		case !inTime && !toldOfTime:
			toldOfTime = true
			f := p.reportOverrun(o, shortDuration(o.Waited), "the deadline of "+shortDuration(deadline.Value), deadline.Span).
				help("raise `limits.deadline`, or wait less: a `wait` counts towards it, and only the pause at an `interrupt` does not")
			if _, waited, known := p.known().Needs(o); known {
				f.help("this route waits at least %s: %s", shortDuration(waited), f.Help)
			}
		}
	}
}

func (p *pass) reportOverrun(o values.Overrun, needs, limit string, setAt dsl.Span) *finding {
	n, given := p.nodes[o.Node], ""
	if o.AtDefaults {
		given = "with the inputs' defaults, "
	}
	var f *finding
	switch {
	case o.Edge == nil:
		f = p.report(n.Action.Args.Span, "%sthe run has waited at least %s when `%s` ends, which is past %s", given, needs, n.name(), limit)
	case o.Pass > 0:
		f = p.report(o.Edge.Routes[o.Route].Span, "%sthe loop cannot count far enough for this route: %s fails at %s, after %d passes", given, n.part(), limit, o.Pass-1)
	default:
		f = p.report(o.Edge.Routes[o.Route].Span, "%sa run that takes this route needs at least %s, which is past %s", given, needs, limit)
	}
	if setAt != (dsl.Span{}) {
		f.note(setAt, "the limit is set here")
	}
	return f
}

// shortDuration writes 1h, and not 1h0m0s.
func shortDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// countsUpTo reports whether a route waits for a key that grows from pass to pass.
func (p *pass) countsUpTo(o values.Overrun) bool {
	growing := map[string]bool{failures: true, deadLetters: true}
	for _, s := range p.sites {
		if s.Scope.place == inSet && s.readsName("state") {
			growing[s.key] = true
		}
	}
	return slices.ContainsFunc(p.nodes[o.Node].sites, func(s *Site) bool {
		return s.decides() && slices.ContainsFunc(s.reads, func(read expression.Read) bool {
			_, key := p.stateKey(read.Field)
			return read.Name == "state" && (growing[read.Field] || key != nil && key.Reducer.Text != "" && key.Reducer.Text != "last")
		})
	})
}

// reportWaitingLoop reports a loop that waits and has only the default number of steps.
func (p *pass) reportWaitingLoop() (told bool) {
	p.loops(func(id int, loop *flow.Level) {
		if known := p.knownIfSound(); known.Complete && !known.Open[id] {
			return // it counts its passes, and ends in time
		}
		for _, member := range p.flow.Nodes(id) {
			if n := p.nodes[member]; !told && n.spec.Waits() && p.fewestSteps(n) <= DefaultMaxSteps {
				told = true
				f := p.report(p.head(loop).Name.Span, "the loop at `%s` waits, and %s fails after the default of %d steps", p.head(loop).name(), n.part(), DefaultMaxSteps).
					note(n.Action.Kind.Span, "`%s` waits", n.name()).
					help("set `limits: {max_steps: ...}` to what it may need, or to 0 and give a `deadline`")
				if n.inFinally {
					f.help("set `limits: {max_steps: ...}` to what it may need, or let the loop count its passes: no deadline ends `finally`")
				}
			}
		}
	})
	return told
}
