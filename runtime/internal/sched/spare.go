package sched

// spares let a node reuse the memory of the one that finished before it, which
// is a quarter of all that a chain or a loop would allocate. A visit starts only
// as a task of its own, so by then nothing is still working on the spare.
type spares struct {
	lastVisit *visit
	lastCall  *call
}

// keep takes a visit that has finished, unless something may still point to it:
// a chain to a job that failed, a child frame or model's call to its job, or an
// attempt or parked task to a call that was cancelled. Items are never reused.
func (s *spares) keep(v *visit) {
	if v.items != nil || v.own.failure != nil {
		return
	}
	switch op := v.own.operation.(type) {
	case nil:
		s.lastVisit = v
	case *call:
		if !op.cancelled {
			s.lastVisit, s.lastCall = v, op
		}
	}
}

func (s *spares) visit() *visit {
	v := s.lastVisit
	if v == nil {
		return new(visit)
	}
	s.lastVisit, *v = nil, visit{}
	return v
}

func (s *spares) call() *call {
	c := s.lastCall
	if c == nil {
		return new(call)
	}
	// A gate may still hold a ticket from the call's earlier use. The number is
	// kept, so that such a ticket never matches a new claim.
	number := c.slots.number
	s.lastCall, *c = nil, call{}
	c.slots.number = number
	return c
}
