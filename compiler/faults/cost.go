package faults

import "math"

// cost has upper bounds on what a piece of work needs. A slot is one of the
// places of `limits.concurrency`, and an attempt holds one while it runs.
type cost struct {
	elapsed Seconds // from its start to its end
	// These two are sums, as if no two parts ran at once. They are kept apart
	// because a deadline stands still while the run is paused for an answer.
	running, paused Seconds
	// closing is the part of running that is spent in a `finally`, which no deadline around it cuts off.
	closing Seconds

	width    float64 // the slots that it can use at once
	attempts float64
	slotTime Seconds // of all attempts together
	longest  Seconds // of one attempt
}

func attemptCost(timeout Seconds) cost {
	return cost{elapsed: timeout, running: timeout, width: 1, attempts: 1, slotTime: timeout, longest: timeout}
}

func waitCost(duration Seconds) cost { return cost{elapsed: duration, running: duration} }

func questionCost(timeout Seconds) cost { return cost{elapsed: timeout, paused: timeout} }

// endlessCost is for passes, items and turns, whose number a plan does not show.
func endlessCost(asksQuestions bool) cost {
	c := attemptCost(unbounded())
	c.width, c.attempts = math.Inf(1), math.Inf(1)
	if asksQuestions {
		c.paused = unbounded()
	}
	return c
}

// then is the cost of one piece after another.
func (c cost) then(next cost) cost {
	return cost{
		elapsed: c.elapsed + next.elapsed, running: c.running + next.running, paused: c.paused + next.paused,
		closing: c.closing + next.closing,
		width:   max(c.width, next.width), attempts: c.attempts + next.attempts,
		slotTime: c.slotTime + next.slotTime, longest: max(c.longest, next.longest),
	}
}

// beside is the cost of two pieces in parallel.
func (c cost) beside(other cost) cost {
	both := c.then(other)
	both.elapsed, both.width = max(c.elapsed, other.elapsed), c.width+other.width
	return both
}

// or is the cost of one piece or another.
func (c cost) or(other cost) cost {
	return cost{
		elapsed: max(c.elapsed, other.elapsed), running: max(c.running, other.running), paused: max(c.paused, other.paused),
		closing: max(c.closing, other.closing),
		width:   max(c.width, other.width), attempts: max(c.attempts, other.attempts),
		slotTime: max(c.slotTime, other.slotTime), longest: max(c.longest, other.longest),
	}
}

// times is the cost of doing it again and again. The count is at least 1.
func (c cost) times(count int) cost {
	n := Seconds(count)
	c.elapsed, c.running, c.paused, c.slotTime = n*c.elapsed, n*c.running, n*c.paused, n*c.slotTime
	c.closing *= n
	c.attempts *= float64(count)
	return c
}

// withSlots adds the time spent waiting for a slot, in whatever order the
// attempts start. Zero slots means no limit.
//
// The slowest path waits only while other attempts fill every slot. So it waits
// no longer than the least used slot is in use: that slot has at most its share
// of the other attempts, and at most its share of their time. For example, four
// parallel attempts of 1s on two slots wait for at most 3/2 = 1 whole attempt,
// and end within 2s.
func (c cost) withSlots(slots int) cost {
	n := float64(slots)
	if slots == 0 || c.width <= n {
		return c
	}
	waiting := min(Seconds(math.Floor((c.attempts-1)/n))*c.longest, c.slotTime/Seconds(n))
	c.elapsed, c.width = min(c.elapsed+waiting, c.running+c.paused), n
	return c
}

// within cuts the work off at a deadline, or at a subgraph's timeout.
func (c cost) within(deadline Seconds) cost {
	c.running = min(c.running, deadline+c.closing)
	c.elapsed = min(c.elapsed, c.running+c.paused)
	return c
}

// inFinally is the cost of the same work in a `finally`.
func (c cost) inFinally() cost {
	c.closing = c.running
	return c
}

// reaches says whether the work can run into a deadline.
func (c cost) reaches(deadline Seconds) bool {
	return deadline.Bounded() && min(c.elapsed, c.running) >= deadline
}
