package sched

import (
	"container/heap"
	"time"
)

// timer runs a task at a time. Drivers see only the earliest, as Commands.Wake.
type timer struct {
	due      time.Time
	task     task
	order    int // breaks ties
	position int // in the heap, counted from 1; 0 when it is not set
}

func (m *Machine) setTimer(t *timer, then task) {
	m.clearTimer(t)
	m.counts.timers++
	t.task, t.order = then, m.counts.timers
	heap.Push(&m.timers, t)
}

func (m *Machine) clearTimer(t *timer) {
	if t.position > 0 {
		heap.Remove(&m.timers, t.position-1)
	}
}

func (m *Machine) fireTimers() {
	for len(m.timers) > 0 && !m.timers[0].due.After(m.now) {
		heap.Pop(&m.timers).(*timer).task.run(m)
	}
}

type timerHeap []*timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	if order := h[i].due.Compare(h[j].due); order != 0 {
		return order < 0
	}
	return h[i].order < h[j].order
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i+1, j+1
}

func (h *timerHeap) Push(item any) {
	t := item.(*timer)
	*h = append(*h, t)
	t.position = len(*h)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.position = nil, (*h)[:last], 0
	return t
}

// budget is a time limit on a frame that runs only while the frame is not
// suspended. When it is spent it suspends the frame, and starts afresh if the
// frame is woken.
type budget struct {
	activity
	frame       *frame
	whole, left time.Duration
	timer       timer
	spent       func(m *Machine)
}

func (m *Machine) startBudget(f *frame, limit time.Duration, spent func(m *Machine)) *budget {
	b := &budget{frame: f, whole: limit, left: limit, spent: spent}
	m.budgeted = true
	b.run(m)
	return b
}

// HasTimeLimit reports whether the run has come under a deadline or a subgraph's timeout.
func (m *Machine) HasTimeLimit() bool { return m.budgeted }

func (b *budget) run(m *Machine) {
	if b.frame.suspends(b) {
		return
	}
	b.frame.track(b)
	b.timer.due = m.now.Add(b.left)
	m.setTimer(&b.timer, taskFunc(func(m *Machine) {
		if b.frame.outputs == nil {
			b.spent(m)
			b.frame.suspend(m)
			b.left = b.whole
		}
	}))
}

func (b *budget) halt(m *Machine, suspended bool) {
	if suspended {
		b.left = b.timer.due.Sub(m.now)
		m.clearTimer(&b.timer)
		b.frame.untrack(b)
		b.frame.suspends(b)
	}
}
