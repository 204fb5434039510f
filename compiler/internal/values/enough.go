package values

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// race follows the items of a node with `enough`. Timing picks the winners, so any that pass may be those.
// It gives the runs in which there are enough of them.
func (r *run) race(s *setting, n *dsl.Node, parts []part, try func(at int) itemVisit) (succeeded formula) {
	enough := n.Enough.Value
	long := r.where(r.lengthOf(parts), func(length *symbol) formula { return r.reaches(length, float64(enough), false) })
	if !r.meet(s.guard, long) || len(parts) == 0 || parts[0].many == nil && len(parts) < enough {
		s.reportTooShort(n)
		return never
	}
	long = r.and(s.guard, long)
	// Items that fail stay on record, although the node may succeed.
	lost := r.newStream(only(r.newCount(0, inf)), func(string) value { return r.failureOf(s.visit, n, never) })
	r.record(r.keys[failures], write{node: s.visit.node, when: long, update: r.arrayOf(lost)})

	if parts[0].many != nil {
		item, fails := try(0), r.mayFail(s.visit, n)
		passes := r.and(long, item.passes)
		succeeded = r.minus(passes, fails)
		wrote, count := succeeded, r.literal(enough)
		if enough > 1 { // too few may succeed, and those write
			wrote, count = r.or(wrote, r.and(passes, r.newBit())), r.either(fails, only(r.estimate(1, float64(enough-1), always)), count)
		}
		r.reset(s.view, n, wrote)
		r.write(s.view, n, wrote, item.updates, item.times(count))
		return succeeded
	}

	items, wins := make([]itemVisit, len(parts)), make([]formula, len(parts))
	won := make([]formula, enough+1) // by count: the runs in which at least so many have won so far
	for count := range won {
		won[count] = truly(count == 0)
	}
	for at := range parts {
		items[at] = try(at)
		wins[at] = r.minus(r.and(r.and(long, items[at].passes), r.newBit()), won[enough])
		for count := enough; count > 0; count-- {
			won[count] = r.or(won[count], r.and(won[count-1], wins[at]))
		}
	}
	r.reset(s.view, n, won[1])
	for at, item := range items {
		r.write(s.view, n, wins[at], item.updates, nil)
	}
	return won[enough]
}

func (s *setting) reportTooShort(n *dsl.Node) {
	grows := slices.ContainsFunc(n.Foreach.Parsed.Reads(), func(read expression.Read) bool { return read.Name == "state" })
	if s.visit.pass.level > 0 && grows { // it may be long enough in another pass
		return
	}
	s.report(always, func() Fault {
		return subjectOfExpr(n.Foreach).fault(fmt.Sprintf("is too short for `enough: %d`, so %s always fails", n.Enough.Value, quote(n.Name.Text)),
			"lower `enough`, or give the list more items")
	})
}
