package sched

// A repair walks the plan again, as a build tool does. The memo remembers each
// request by its address, with its outcome. In a later walk an equal request
// takes that outcome, unless its job was part of a chain that dead-lettered.
//
// A run that is never repaired has no memo, and pays for none: every method
// here takes a nil receiver. Reading the journal fills the memo when it is wanted.

import (
	"strings"
	"time"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema/jsonvalue"
)

type memo struct {
	walk  int
	jobs  map[string]*jobRecall
	order []*jobRecall
}

// jobRecall is what is known of the job at one address.
type jobRecall struct {
	calls map[string]*callRecall // by part

	// How it last ended, and in which walk.
	walk  int
	at    time.Time
	fault *event.Fault
	// faultInCall says that the fault was a call's, not a verdict on calls that succeeded.
	faultInCall bool

	// From the walks before this one.
	redo bool // its chain dead-lettered
	good bool // as a source, it succeeded or was made up for
	// As those of the job, from when its node last had `enough`.
	won     bool
	dropped *state.Record

	// From this walk.
	changed, executed      bool // a request differs; something really ran
	inGap, isGap, madeGood bool
	resumed                bool // it is tried again by a resume, not by a repair
}

// callRecall is the latest request at one address, and what came of it.
type callRecall struct {
	job     *jobRecall
	request expression.Prepared
	seen    *state.Values // for a question
	changes int
	walk    int  // the latest that reached it
	earlier bool // outcome is from a walk before that
	outcome *outcome
	weight  int   // of its result, if an attempt gave that
	shelved int64 // the event that has the result, if outcome lacks it
}

func newMemo() *memo { return &memo{jobs: map[string]*jobRecall{}} }

func (memo *memo) nextWalk(previous event.Status, errors []placedError) {
	// What a repair tried, and was stopped by, is the next one's to try again.
	for _, err := range errors {
		for _, j := range err.culprits {
			j.past.inGap = j.past.inGap || (memo.walk > 0 && j.past.executed)
		}
	}
	memo.walk++
	for _, r := range memo.order {
		// A walk that failed may not have got as far as the gap.
		r.redo = r.inGap || (r.redo && previous == event.Failed)
		r.good = r.good || (r.madeGood && !r.isGap)
		r.changed, r.executed, r.inGap, r.isGap, r.madeGood, r.resumed = false, false, false, false, false, false
	}
}

// enter looks the job up, while its address can still be worked out.
func (j *job) enter(m *Machine) {
	if m.memo == nil || j.past != nil {
		return
	}
	address := j.address()
	if j.past = m.memo.jobs[address]; j.past == nil {
		j.past = &jobRecall{walk: m.memo.walk}
		m.memo.jobs[address] = j.past
		m.memo.order = append(m.memo.order, j.past)
		if h := j.visit.frame.history; h != nil {
			h.jobs = append(h.jobs, j.past)
		}
	}
}

func (r *jobRecall) settled(j *job, fault *event.Fault) {
	if r == nil {
		return
	}
	r.walk, r.at, r.fault, r.faultInCall = j.scope.machine.memo.walk, j.at, fault, false
	r.madeGood = r.madeGood || fault == nil
	for _, c := range r.calls { // any order gives the same answer
		r.faultInCall = r.faultInCall || (fault != nil && c.outcome != nil && c.outcome.fault != nil && c.outcome.fault.Code == fault.Code)
	}
}

func (r *jobRecall) unchanged(m *Machine) bool {
	return r != nil && r.walk < m.memo.walk && !r.at.IsZero() && !r.changed
}

// finishedAt keeps the earlier time of a success that took no new work.
func (r *jobRecall) finishedAt(m *Machine) time.Time {
	if r.unchanged(m) && r.fault == nil && !r.executed {
		return r.at
	}
	return m.now
}

// failedAt keeps the earlier time of a failure that is the same as before.
func (r *jobRecall) failedAt(m *Machine, fault *event.Fault) time.Time {
	if r.unchanged(m) && r.fault != nil && r.fault.Code == fault.Code && r.fault.Message == fault.Message {
		return r.at
	}
	return m.now
}

// recall notes a request. Seen is the state that a question shows.
func (memo *memo) recall(j *job, part string, request expression.Prepared, seen *state.Values) *callRecall {
	if memo == nil {
		return nil
	}
	request = j.scope.machine.shelf.toCompare(request)
	c := j.past.calls[part]
	switch {
	case c == nil:
		if j.past.calls == nil {
			j.past.calls = map[string]*callRecall{}
		}
		c = &callRecall{job: j.past, walk: memo.walk}
		j.past.calls[part] = c
		j.mark(func(r *jobRecall) { r.changed = true })
	case c.walk < memo.walk && (!c.request.Equal(request) || (seen != nil && !jsonvalue.Equal(seen.All(), c.seen.All()))):
		c.changes++
		c.outcome = nil
		j.mark(func(r *jobRecall) { r.changed = true })
	}
	if seen != nil {
		copied := *seen
		c.seen = &copied
	}
	c.request, c.earlier, c.walk = request, c.outcome != nil && c.walk < memo.walk, memo.walk
	return c
}

// mark also reaches the `graph` nodes around the job.
func (j *job) mark(set func(*jobRecall)) {
	for set(j.past); j.visit.frame.owner != nil; set(j.past) {
		j = j.visit.frame.owner.job
	}
}

// generation counts the changes of the request, for `node.key`.
func (c *callRecall) generation() int {
	if c == nil {
		return 0
	}
	return c.changes
}

// reuse returns the recorded outcome, if the request need not be made again.
func (c *callRecall) reuse(m *Machine, j *job, label string) (outcome, bool) {
	if c == nil {
		return outcome{}, false
	}
	// In a chain that runs again, a job goes on from the call that failed. If
	// none did, all but its tools, which are never repeated, are tried anew.
	r := c.job
	again := r.redo && r.fault != nil && c.earlier && (c.outcome.fault != nil || (!r.faultInCall && !strings.HasPrefix(label, ToolLabel)))
	if !c.earlier || again {
		j.mark(func(r *jobRecall) { r.executed = true })
		return outcome{}, false
	}
	e := j.emit(m, event.OutcomeReused)
	e.Label = label
	return *c.outcome, true
}

// record notes an outcome. A request that fails again keeps its earlier
// failure, so that what was built on it has no reason to run again.
func (c *callRecall) record(o outcome) outcome {
	if c == nil {
		return o
	}
	if !c.earlier || c.outcome.fault == nil || o.fault == nil || c.job.resumed {
		c.outcome, c.weight, c.shelved = new(o), 0, 0
	}
	return *c.outcome
}

// succeeded notes that a visit has made up for the chains that led to it.
func (memo *memo) succeeded(v *visit) {
	if memo == nil {
		return
	}
	for _, c := range v.chains {
		_, atSource := c.members()
		for _, j := range atSource {
			j.past.madeGood = true
		}
	}
}

// repairable lists the jobs that a repair would run again if chains ended in a gap.
func (memo *memo) repairable(chains []*chain) []*job {
	if memo == nil {
		return nil
	}
	var jobs []*job
	for _, c := range chains {
		if c.source.NoRepair {
			continue
		}
		all, _ := c.members()
		for _, j := range all {
			jobs = append(jobs, j)
			if s, ok := j.operation.(*subgraph); ok && s.child != nil {
				for _, err := range s.child.errors {
					jobs = append(jobs, err.culprits...)
				}
			}
		}
	}
	return jobs
}

// noteGaps marks chains that end in a dead letter, for the next repair. It
// reports whether one of them had succeeded in an earlier walk.
func (memo *memo) noteGaps(chains []*chain) (lost bool) {
	if memo == nil {
		return false
	}
	for _, j := range memo.repairable(chains) {
		j.past.inGap = true
	}
	for _, c := range chains {
		_, atSource := c.members()
		for _, j := range atSource {
			j.past.isGap = true
			lost = lost || j.past.good
		}
	}
	return lost
}
