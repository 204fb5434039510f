package sched

// Cancel cancels the operation of a node of the main graph, as its owner would.
// It reports whether the node had one under way, and gives the attempts to cut off.
func (m *Machine) Cancel(name string) (cutOff []int, found bool) {
	v := m.root.top.turns[m.root.graph.nodes[name].rank].visit
	if m.outcome != nil || v == nil || v.own.operation == nil {
		return nil, false
	}
	m.out.Cancel = nil
	v.own.operation.cancel(m)
	return m.out.Cancel, true
}

// SlotsInUse counts the main graph's slots that calls hold.
func (m *Machine) SlotsInUse() int { return m.root.slots.used }
