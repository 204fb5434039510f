package faults

import (
	"math"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// A clock gives the costs of one graph's nodes, before any limit around them.
type clock struct {
	graph      *graph
	retryAfter bool // a server asks for the longest pause each time
	whole      cost // of the graph, within its own limits
	finally    cost // of that part, which whole leaves out
	chains     map[*plan.Node]cost
}

func newClock(g *graph, retryAfter bool) *clock {
	c := &clock{graph: g, retryAfter: retryAfter, chains: map[*plan.Node]cost{}}
	c.whole = c.allNodes(g.Levels).withSlots(g.Limits.Concurrency).within(limit(g.Limits.Deadline))
	if g.Finally != nil {
		c.finally = c.allNodes(g.Finally.Levels).withSlots(g.Limits.Concurrency).inFinally()
	}
	return c
}

// node is the cost of a node, or of one of its items or turns.
func (c *clock) node(n *plan.Node) cost {
	return c.withFinally(n, c.withRetries(n, c.oneAttempt(n))).times(max(len(models(n)), 1))
}

// withFinally adds that of a node's subgraph to the cost of its attempts. It runs
// after the last one, and after each whose outputs are turned down.
func (c *clock) withFinally(n *plan.Node, work cost) cost {
	switch {
	case !is(n, plan.Subgraph):
		return work
	case hasCheck(n):
		return work.then(c.ofChild(n).finally.times(attempts(n)))
	}
	return work.then(c.ofChild(n).finally)
}

func (c *clock) ofChild(n *plan.Node) *clock {
	if c.retryAfter {
		return c.graph.child(n).retryAfterClock
	}
	return c.graph.child(n).clock
}

func (c *clock) oneAttempt(n *plan.Node) cost {
	switch {
	case n.Action == nil, is(n, plan.Fail):
		return cost{}
	case is(n, plan.Interrupt):
		return questionCost(limit(n.Timeout))
	case is(n, plan.Subgraph):
		return c.ofChild(n).whole.within(limit(n.Timeout))
	case is(n, plan.Wait):
		duration, err := time.ParseDuration(jsonvalue.Text(n.Action.Args["duration"]))
		if err != nil { // a template, or a date: the run may start at any time before it
			return waitCost(unbounded())
		}
		return waitCost(seconds(plan.Duration(duration)))
	}
	return attemptCost(limit(n.Timeout))
}

func (c *clock) withRetries(n *plan.Node, attempt cost) cost {
	if attempts(n) == 1 {
		return attempt
	}
	pauses := backOff(n.Retry)
	if c.retryAfter && obeysRetryAfter(n) {
		pauses = Seconds(attempts(n)-1) * seconds(n.Retry.MaxDelay)
	}
	return attempt.times(slowAttempts(n)).then(waitCost(pauses))
}

// chain is the cost of a node and of its slowest fallbacks.
func (c *clock) chain(n *plan.Node) cost {
	if known, ok := c.chains[n]; ok {
		return known
	}
	c.chains[n] = c.endless() // for a way round a ring
	c.chains[n] = c.node(n).then(c.fallbacks(n))
	return c.chains[n]
}

func (c *clock) fallbacks(n *plan.Node) (slowest cost) {
	for _, route := range routes(n.Fallback) {
		var together cost
		for _, target := range route.To {
			if fallback := c.graph.nodes[target]; fallback != nil {
				together = together.beside(c.chain(fallback))
			}
		}
		slowest = slowest.or(together)
	}
	return slowest
}

// allNodes is the cost of `finally`, or of the rest, when every node takes its worst case.
func (c *clock) allNodes(levels []plan.Level) cost {
	if len(levels) > 1 {
		return c.endless()
	}
	members := levels[0].Members
	var total cost
	var longestPath Seconds
	finish, widths := make([]Seconds, len(members)), make([]float64, len(members))
	for i, member := range members {
		n := c.graph.nodes[member.Node]
		if n.Action != nil && n.Foreach != "" || hasTurns(n) {
			return c.endless()
		}
		own := c.node(n)
		for _, earlier := range member.WaitsFor {
			finish[i] = max(finish[i], finish[earlier])
		}
		finish[i] += own.elapsed
		total, longestPath, widths[i] = total.then(own), max(longestPath, finish[i]), own.width
	}
	total.elapsed, total.width = longestPath, slotsNeeded(members, widths)
	return total
}

// endless is the cost of passes, items or turns. No deadline bounds it if a subgraph has a `finally`.
func (c *clock) endless() cost {
	if c.graph.runsFinally {
		return endlessCost(c.graph.asksQuestions).inFinally()
	}
	return endlessCost(c.graph.asksQuestions)
}

// slotsNeeded gives a number of slots with which no member has to wait. Each
// member takes over slots from those that it waits for, and the rest are new.
func slotsNeeded(members []plan.Member, widths []float64) (needed float64) {
	lastFollower := make([]int, len(members))
	for i, member := range members {
		for _, earlier := range member.WaitsFor {
			lastFollower[earlier] = i
		}
	}
	held := make([]float64, len(members))
	for i, member := range members {
		if math.IsInf(widths[i], 1) {
			return widths[i]
		}
		for _, earlier := range member.WaitsFor {
			taken := held[earlier]
			if lastFollower[earlier] != i { // leave the rest for the others
				taken = min(taken, max(widths[i]-held[i], 0))
			}
			held[earlier] -= taken
			held[i] += taken
		}
		needed += max(widths[i]-held[i], 0)
		held[i] = max(held[i], widths[i])
	}
	return needed
}
