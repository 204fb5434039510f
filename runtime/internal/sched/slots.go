package sched

import "github.com/graphc/graphc/compiler/plan"

// gate bounds the attempts in flight within a frame.
type gate struct {
	limit   int // 0 for none
	used    int
	waiting queue[ticket]
}

// ticket is a place in a gate's queue. It counts only while its number is
// the claim's: a call leaves every queue by raising that number.
type ticket struct {
	call   *call
	number int
}

// slotClaim is a call's way through the gates of its frame and of those around
// it. Gates are always taken from the inside out, so claims cannot deadlock.
type slotClaim struct {
	held   int // gates passed
	number int
}

func (c *call) claimSlots(m *Machine) {
	if c.action.Kind == plan.LLM { // here, since the budget may be spent while it waits for a slot
		if fault := c.overBudget(m); fault != nil {
			c.endLater(m, c.past.record(outcome{fault: fault, attempts: c.attempts, at: m.now}))
			c.enter(m, idle)
			c.returnSlots(m)
			return
		}
	}
	f := c.frame()
	for range c.slots.held {
		f = f.parent
	}
	for ; f != nil; f = f.parent {
		if g := &f.slots; g.limit > 0 && g.used >= g.limit {
			g.waiting.push(ticket{c, c.slots.number})
			return
		}
		f.slots.used++
		c.slots.held++
	}
	c.launch(m)
}

func (c *call) returnSlots(m *Machine) {
	held := c.slots.held
	c.slots = slotClaim{number: c.slots.number + 1}
	for f := c.frame(); held > 0; f, held = f.parent, held-1 {
		f.slots.used--
		f.slots.admit(m)
	}
}

func (g *gate) admit(m *Machine) {
	for g.limit == 0 || g.used < g.limit {
		next, ok := g.waiting.pop()
		if !ok {
			return
		}
		if c := next.call; next.number == c.slots.number && !c.heldBack() {
			c.claimSlots(m)
		}
	}
}

// heldBack reports a call that a halt in progress has yet to reach and park.
func (c *call) heldBack() bool {
	for f := c.frame(); f != nil; f = f.haltsWith() {
		if f.suspended || (f.halted() && !c.job.begun) {
			return true
		}
	}
	return false
}
