package faults

import (
	"iter"
	"slices"
)

// An ending is how a graph ends, as flags. Without any, it completes. Of two
// endings, the higher one is the worse.
type ending uint8

const (
	gap      ending = 1 << iota // it has a dead letter
	chainGap                    // one is from the fallback chain being followed
	coreGap                     // one has the tier `core`
	failed
	endingCount // no flag: all endings are below it
)

// endings is a set with one bit for each ending.
type endings uint16

func only(e ending) endings { return 1 << e }

func (set endings) all() iter.Seq[ending] {
	return func(yield func(ending) bool) {
		for e := range endingCount {
			if set&only(e) != 0 && !yield(e) {
				return
			}
		}
	}
}

// replace puts what a function gives in the place of each ending.
func (set endings) replace(with func(ending) endings) (result endings) {
	for e := range set.all() {
		result |= with(e)
	}
	return result
}

// plus adds flags to each ending.
func (set endings) plus(flags ending) endings {
	return set.replace(func(e ending) endings { return only(e | flags) })
}

// beside gives the endings of two branches that both run. One that fails the
// graph may do so before the other has left its gap.
func (set endings) beside(other endings) endings {
	return set.replace(func(a ending) endings {
		return other.replace(func(b ending) endings {
			both := only(a | b)
			if a.fails() {
				both |= only(a)
			}
			if b.fails() {
				both |= only(b)
			}
			return both
		})
	})
}

func (set endings) has(holds func(ending) bool) bool {
	return slices.ContainsFunc(slices.Collect(set.all()), holds)
}

func (e ending) fails() bool { return e&failed != 0 }

// status is that of a run whose main graph ends in this way.
func (e ending) status() string {
	switch {
	case e.fails():
		return "failed"
	case e&gap != 0:
		return "degraded"
	}
	return "completed"
}

func (set endings) statuses() []string {
	return slices.DeleteFunc([]string{"failed", "degraded", "completed"}, func(status string) bool {
		return !set.has(func(e ending) bool { return e.status() == status })
	})
}

func (set endings) hasCoreGap() bool {
	return set.has(func(e ending) bool { return e&coreGap != 0 && !e.fails() })
}
