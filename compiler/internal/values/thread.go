package values

// joinThread looks at a thread's id, and lets each of its keys start with any value
// that fits it. In the thread's first run they have their own starting values.
func (r *run) joinThread(s *setting) {
	thread := r.graph.Tree.Thread
	s.hold(thread.ID, s.render(thread.ID), shapeOf(keywords{"type": []any{"string", "integer"}}), "a thread's `id`")
	for _, name := range thread.Keys {
		if k := r.keys[name.Text]; k != nil {
			r.record(k, write{node: s.visit.node, when: r.newBit(), update: r.anyValue(k), whole: true, noted: true})
			r.found.unsure[name.Text] = true // the next run may read any write
		}
	}
}

// anyValue is whatever a key can hold once it is set.
func (r *run) anyValue(k *key) value { return r.typed(r.newSymbol(kindUnknown), k.takes()) }
