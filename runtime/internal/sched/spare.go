package sched

// spares let a node reuse the memory of the one that finished before it, which
// is a quarter of all that a chain or a loop would allocate. A visit starts only
// as a task of its own, so by then nothing is still working on the spare.
type spares struct {
	lastVisit *visit
	lastCall  *singleCall
}

// keep takes a visit that has finished, unless something may still point to it:
// a chain to a job that failed, or a child frame or model's call to its job.
func (s *spares) keep(v *visit) {
	if v.items != nil || v.own.failure != nil {
		return
	}
	switch a := v.own.action.(type) {
	case nil:
		s.lastVisit = v
	case *singleCall:
		s.lastVisit, s.lastCall = v, a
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

func (s *spares) singleCall() *singleCall {
	a := s.lastCall
	if a == nil {
		return new(singleCall)
	}
	number := a.call.slots.number // a void ticket must stay void
	s.lastCall, *a = nil, singleCall{}
	a.call.slots.number = number
	return a
}
