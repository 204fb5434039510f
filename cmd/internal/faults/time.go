package faults

import (
	"encoding/json"
	"math"
	"time"

	"github.com/graphc/graphc/compiler/plan"
)

// Seconds is a time that may be infinite, which JSON shows as null.
type Seconds float64

func unbounded() Seconds { return Seconds(math.Inf(1)) }

func seconds(d plan.Duration) Seconds { return Seconds(time.Duration(d).Seconds()) }

// bounded is false past what a Go duration holds, which is centuries.
func (s Seconds) bounded() bool { return s < seconds(math.MaxInt64)-1 }

func (s Seconds) duration() time.Duration {
	return time.Duration(float64(s) * float64(time.Second)).Round(time.Millisecond)
}

func (s Seconds) String() string {
	if !s.bounded() {
		return "no limit"
	}
	return plan.Duration(s.duration()).String()
}

// MarshalJSON implements [json.Marshaler].
func (s Seconds) MarshalJSON() ([]byte, error) {
	if !s.bounded() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(s.duration().Milliseconds()) / 1000)
}

// A clock gives upper bounds on the time of a plan's nodes.
type clock struct {
	graphs []Seconds // by index in the plan
}

func newClock(p *plan.Plan) *clock {
	c := &clock{graphs: make([]Seconds, len(p.Graphs))}
	for i := len(p.Graphs) - 1; i > 0; i-- { // a subgraph stands after its users
		c.graphs[i] = c.longestPath(p.Graphs[i])
	}
	return c
}

// longestPath bounds a whole graph. Passes, items and turns have no bound that
// a plan shows.
func (c *clock) longestPath(g *plan.Graph) Seconds {
	if len(g.Levels) > 1 {
		return unbounded()
	}
	times := make(map[string]Seconds, len(g.Nodes))
	for i := range g.Nodes {
		n := &g.Nodes[i]
		if n.Action != nil && n.Foreach != "" || hasTurns(n) {
			return unbounded()
		}
		times[n.Name] = c.worstCase(n)
	}
	var longest Seconds
	finish := make([]Seconds, len(g.Levels[0].Members))
	for i, member := range g.Levels[0].Members {
		for _, earlier := range member.WaitsFor {
			finish[i] = max(finish[i], finish[earlier])
		}
		finish[i] += times[member.Node]
		longest = max(longest, finish[i])
	}
	return longest
}

func timeout(n *plan.Node) Seconds {
	if n.Timeout == 0 {
		return unbounded()
	}
	return seconds(n.Timeout)
}

func (c *clock) oneAttempt(n *plan.Node) Seconds {
	switch {
	case n.Action == nil, is(n, plan.Fail):
		return 0
	case is(n, plan.Subgraph):
		return min(timeout(n), c.graphs[n.Action.Graph])
	case is(n, plan.Wait):
		text, _ := n.Action.Args["duration"].(string)
		if d, err := time.ParseDuration(text); err == nil {
			return seconds(plan.Duration(d))
		}
		return unbounded() // a template
	}
	return timeout(n)
}

func (c *clock) worstCase(n *plan.Node) Seconds {
	return c.withPauses(n, backOff(n.Retry))
}

func (c *clock) retryAfterWorstCase(n *plan.Node) Seconds {
	if n.Retry == nil || !is(n, plan.HTTP) && !is(n, plan.LLM) && !is(n, plan.Call) {
		return c.worstCase(n)
	}
	return c.withPauses(n, Seconds(n.Retry.MaxAttempts-1)*seconds(n.Retry.MaxDelay))
}

func (c *clock) withPauses(n *plan.Node, pauses Seconds) Seconds {
	return Seconds(max(len(models(n)), 1)) * (Seconds(attempts(n))*c.oneAttempt(n) + pauses)
}

// backOff sums the pauses between all attempts: a geometric series up to
// max_delay, and max_delay from there on. Jitter only shortens a pause.
func backOff(r *plan.Retry) Seconds {
	if r == nil {
		return 0
	}
	pauses, longest := float64(r.MaxAttempts-1), float64(seconds(r.MaxDelay))
	first := min(float64(seconds(r.Delay)), longest)
	if r.Factor <= 1 || first == 0 {
		return Seconds(pauses * first)
	}
	growing := min(pauses, math.Ceil(math.Log(longest/first)/math.Log(r.Factor)))
	return Seconds(first*(math.Pow(r.Factor, growing)-1)/(r.Factor-1) + (pauses-growing)*longest)
}
