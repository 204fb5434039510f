package diagram

import (
	"slices"
	"strings"
	"testing"
)

// failedImport is a run of the imports graph in which a loop fell back to the shared handler.
func failedImport() *Overlay {
	return &Overlay{Steps: map[string]Step{
		"login":       {State: Succeeded, First: true, Next: [][]string{{"ask_orders", "ask_stock"}}},
		"ask_orders":  {State: Succeeded, Next: [][]string{{"poll_orders"}}},
		"poll_orders": {State: FellBack, Note: "3× timeout", Next: [][]string{{"wait_orders"}}, Fallback: [][]string{{"page"}}},
		"wait_orders": {State: Succeeded, Next: [][]string{{"poll_orders"}}},
		"page":        {State: Running},
	}}
}

func TestASharedHandlerHasOneArrowAndMarkers(t *testing.T) {
	p := pictureOf(t, compile(t, imports), failedImport())
	var arriving, taken []string
	for _, e := range p.edges {
		if e.to.id == "page" {
			arriving = append(arriving, e.from.title)
		}
	}
	for _, e := range p.edgesAndMarkers() {
		if e.to.id == "page" && e.taken {
			taken = append(taken, e.owner.id)
		}
	}
	if !slices.Equal(arriving, []string{"↳ from 7 nodes"}) || !slices.Equal(taken, []string{"page:shared", "poll_orders"}) {
		t.Errorf("arrows from %q, and taken from %q", arriving, taken)
	}
	if got := p.node(t, "poll_stock").markers[0].markerText(); !slices.Equal(got, []string{"else", "↳ page"}) {
		t.Errorf("the marker of a route says %q", got)
	}
}

func TestACollapsedLoopTellsItsFailures(t *testing.T) {
	p := pictureWith(t, compile(t, "testdata/loops.graph.yaml"), Options{Collapse: true})
	if got, want := p.node(t, "draft:loop").says(), "loop of draft, cool_off, poll, judge a failure of poll ends the run"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, want := range []string{":start -> draft:loop", "draft:loop ~> draft:loop:fail [if draft fails otherwise]", "draft:loop -> triage [1. state.score > 0.8]"} {
		if !slices.Contains(p.arrows(), want) {
			t.Errorf("%q is not among %q", want, p.arrows())
		}
	}
	if len(p.boxes) > 0 {
		t.Errorf("%d boxes are left", len(p.boxes))
	}
}

func TestTheElseOfACollapsedLoopIsSpeltOut(t *testing.T) {
	arrows := pictureWith(t, compile(t, "../../examples/nightly-sync/nightly-sync.graph.yaml"), Options{Collapse: true}).arrows()
	has := func(label string) bool {
		return slices.ContainsFunc(arrows, func(arrow string) bool { return strings.Contains(arrow, ":loop -> ") && strings.Contains(arrow, label) })
	}
	if has("[else]") || !has("[unless state.") {
		t.Errorf("the arrows are %q", arrows)
	}
}

func TestACollapsedSubgraphTellsItsFailures(t *testing.T) {
	p := pictureWith(t, compile(t, "testdata/agent.graph.yaml"), Options{Collapse: true})
	if got, want := p.node(t, "desk/research").says(), "dead_letter for cache fails if rank fails"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want %q at its end", got, want)
	}
}

func TestACollapsedNodeShowsItsWorstState(t *testing.T) {
	loop := pictureWith(t, compile(t, imports), Options{Collapse: true, Run: failedImport()}).node(t, "poll_orders:loop")
	if loop.badge.state != FellBack || loop.note != "poll_orders: 3× timeout" || !loop.markers[0].taken {
		t.Errorf("got %s, %q and %+v", loop.badge.state, loop.note, loop.markers[0])
	}
	run := &Overlay{Steps: map[string]Step{"research": {State: Succeeded}, "research/search": {State: Retried}, "research/cache": {State: Succeeded}}}
	sub := pictureWith(t, compile(t, "testdata/subgraphs.graph.yaml"), Options{Collapse: true, Run: run}).node(t, "research")
	if sub.badge.state != Retried || sub.note != "search" {
		t.Errorf("got %s, %q", sub.badge.state, sub.note)
	}
	if len(worstFirst) != len(badges) {
		t.Error("a state has no place in worstFirst")
	}
}

func TestFocusKeepsNeighboursAndWholeFallbackPaths(t *testing.T) {
	p := pictureWith(t, compile(t, saga), Options{Focus: "reserve"})
	wantArrows(t, p, ":start -> reserve", "reserve -> charge", "reserve ~> not_reserved", "charge -> … ship",
		"charge ~> declined [error.status == 402]", "charge ~> … not_charged [else]", "… ship -> :end", "not_reserved -> release", "declined -> release",
		"… refund -> release", "release -> cancelled", "release ~> release:dead_letter", "cancelled -> :end")
	if want := "6 of 11 nodes, around reserve"; p.captions[0] != want {
		t.Errorf("got %q, want %q", p.captions, want)
	}
}

func TestFocusInASubgraphKeepsItOpenAndFollowsTheFailureOut(t *testing.T) {
	p := pictureWith(t, compile(t, "testdata/subgraphs.graph.yaml"), Options{Focus: "research/search", Collapse: true})
	for _, want := range []string{"research/search ~> research/cache", "research/:end ~> research:dead_letter"} {
		if !slices.Contains(p.arrows(), want) {
			t.Errorf("%q is not among %q", want, p.arrows())
		}
	}
}

func TestAnUnknownFocusGetsAdvice(t *testing.T) {
	for name, want := range map[string]string{
		"aprove":         "did you mean `approve`?",
		"cache":          "did you mean `research/cache`?",
		"research/serch": "did you mean `research/search`?",
		":start":         "its nodes are research, research/search",
	} {
		_, err := Draw(t.Context(), compile(t, "testdata/subgraphs.graph.yaml"), "dot", Options{Focus: name})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

const payoutBefore = `
name: payout
inputs: {cents: integer}
start: check
nodes:
  check: {next: [{when: inputs.cents > 0, to: approve}, {else: end}]}
  approve: {interrupt: {message: "Pay?"}, next: pay}
  pay: {exec: {command: [pay]}, next: audit}
  audit: {exec: {command: [audit]}, next: end}
`

const payoutAfter = `
name: payout
inputs: {cents: integer}
start: check
nodes:
  check: {next: [{when: inputs.cents > 5000, to: approve}, {when: inputs.cents > 1, to: pay}, {else: end}]}
  approve: {interrupt: {message: "Pay?"}, next: pay}
  pay: {exec: {command: [pay]}, timeout: 5s, next: end, fallback: page}
  page: {exec: {command: [page]}, next: end}
`

func TestAChangeIsToldInWords(t *testing.T) {
	p := pictureWith(t, compileText(t, payoutAfter), Options{Before: compileText(t, payoutBefore), Changed: []string{"pay", "page"}})
	wantArrows(t, p, ":start -> check", "check -> approve [~ changed 1. inputs.cents > 5000 was: inputs.cents > 0]",
		"check -> pay [+ added 2. inputs.cents > 1]", "check -> :end [else]", "approve -> pay", "pay -> :end [+ added]",
		"pay ~> page", "page -> :end", "pay -> audit", "audit -> :end")
	for id, want := range map[string]change{"approve": unchanged, "pay": changed, "page": added, "audit": removed} {
		if got := p.node(t, id).change; got != want {
			t.Errorf("%s is %q, want %q", id, got.words(), want.words())
		}
	}
}

func TestARespacedConditionIsNoChange(t *testing.T) {
	respaced := strings.Replace(payoutBefore, "inputs.cents > 0", "(inputs.cents>0)", 1)
	p := pictureWith(t, compileText(t, payoutBefore), Options{Before: compileText(t, respaced)})
	wantArrows(t, p, ":start -> check", "check -> approve [inputs.cents > 0]", "check -> :end [else]", "approve -> pay", "pay -> audit", "audit -> :end")
}

func TestAChangeOfALargeGraphShowsWhatIsNear(t *testing.T) {
	p := pictureWith(t, chainOf(t, 40, "new"), Options{Before: chainOf(t, 40, "old"), Changed: []string{"n20"}})
	wantArrows(t, p, "… n18 -> n19", "n19 -> n20", "n20 -> n21", "n21 -> … n22")
}

func TestACollapsedNodeShowsAChangeInIt(t *testing.T) {
	for path, ids := range map[string][2]string{"testdata/subgraphs.graph.yaml": {"research/cache", "research"}, imports: {"wait_stock", "poll_stock:loop"}} {
		p := pictureWith(t, compile(t, path), Options{Before: compile(t, path), Changed: ids[:1], Collapse: true})
		if got := p.node(t, ids[1]).change; got != changed {
			t.Errorf("%s is %q", ids[1], got.words())
		}
	}
}
