package sched

import (
	"slices"
	"strconv"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// history is what the frames at one address know of their earlier endings. It
// decides which actions are new, by giving them a new address: the memo has no
// outcome for that, and their `node.key` differs.
//
// A frame whose graph has no ending shares the history of the frame around it.
type history struct {
	inputs    map[string]any
	completed bool           // the latest frame reached its end
	reopened  int            // how often it went on after an ending
	undoers   []*node        // the nodes with `undoes` that have run since they were last renewed
	renewed   map[string]int // by node: how often it was undone, or undid

	// Only with a memo.
	jobs      []*jobRecall
	subgraphs map[string]*history
	finally   *history
}

// ofSubgraph returns the history at an address within this one.
func (h *history) ofSubgraph(m *Machine, address string) *history {
	inner := h.subgraphs[address]
	if inner == nil {
		inner = new(history)
	}
	if m.memo != nil { // without one, no other frame will have that address
		if h.subgraphs == nil {
			h.subgraphs = map[string]*history{}
		}
		h.subgraphs[address] = inner
	}
	return inner
}

func (h *history) ofFinally() *history {
	if h.finally == nil {
		h.finally = new(history)
	}
	return h.finally
}

// begin takes a new frame. If that has work to do, what was undone must be done anew.
func (h *history) begin(inputs map[string]any) {
	if len(h.undoers) > 0 && (!h.completed || !jsonvalue.Equal(h.inputs, inputs) || h.hasRepairs()) {
		if h.renewed == nil {
			h.renewed = map[string]int{}
		}
		for _, undoer := range h.undoers {
			h.renewed[undoer.Name]++
			for _, name := range undoer.Undoes {
				h.renewed[name]++
			}
		}
		h.undoers = nil
	}
	h.inputs, h.completed = inputs, false
}

// hasRepairs leaves out the frame's own `finally`, which needs nothing done anew.
func (h *history) hasRepairs() bool {
	if h == nil {
		return false
	}
	for _, inner := range h.subgraphs { // any order gives the same answer
		if inner.hasRepairs() || inner.finally.hasRepairs() {
			return true
		}
	}
	return slices.ContainsFunc(h.jobs, func(r *jobRecall) bool { return r.redo })
}

func (h *history) noteUndoer(n *node) {
	if !slices.Contains(h.undoers, n) {
		h.undoers = append(h.undoers, n)
	}
}

// addressMarks is what a node's address gets from its frame's history.
func (f *frame) addressMarks(n *node) (marks string) {
	if f.graph.finally == nil {
		return ""
	}
	h := f.history
	if f.closes != nil {
		h = f.parent.history
		marks = "!" + strconv.Itoa(h.reopened)
	}
	if times := h.renewed[n.Name]; times > 0 {
		marks += "^" + strconv.Itoa(times)
	}
	return marks
}

// undone reports whether the frame's ending has undone some of its work.
func (f *frame) undone() bool { return f.ending != nil && len(f.history.undoers) > 0 }

// reopen readies a frame to go on, and reports whether it can be woken. If its
// ending has undone something, a new frame must walk its graph instead.
func (f *frame) reopen(m *Machine) bool {
	if f.undone() {
		f.history.age(m.memo.walk)
		f.retryFailures()
		return false
	}
	if f.ending != nil {
		f.ending = nil
		f.history.reopened++
	}
	return true
}

// age makes outcomes count as those of an earlier walk, so that they are reused.
func (h *history) age(walk int) {
	if h == nil {
		return
	}
	for _, r := range h.jobs {
		r.walk, r.redo, r.changed, r.executed = min(r.walk, walk-1), r.redo && !r.executed, false, false
		for _, c := range r.calls { // any order gives the same result, here and below
			c.walk = min(c.walk, walk-1)
		}
	}
	for _, inner := range h.subgraphs {
		inner.age(walk)
		inner.finally.age(walk)
	}
}

// retryFailures has the next walk do what waking would: the jobs that failed the
// frame get fresh attempts, and each `finally` around them runs anew.
func (f *frame) retryFailures() {
	if f.ending != nil {
		f.history.reopened++
	}
	for _, s := range f.unfinished {
		s.child.retryFailures()
	}
	for _, err := range f.errors {
		for _, j := range err.failed {
			j.past.redo, j.past.resumed = true, true
			if s, ok := j.operation.(*subgraph); ok && s.child != nil {
				s.child.retryFailures()
			}
		}
	}
}
