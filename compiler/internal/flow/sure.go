package flow

// Sure knows, for some keys, at which nodes each is sure to have been written. It is
// [Parallel.Holes] for every node at once, and works out a path only when it is asked for one.
type Sure struct {
	keys   []Key
	blocks []sureBlock // of 64 keys each
	solver *unsetter
	solved int // the block that the solver holds
}

type sureBlock struct {
	unset      []uint64 // by node
	unsetAtEnd uint64
}

// Sure does not look at the keys' Readers. Its only error is [ErrTooTangled].
func (p *Parallel) Sure(keys []Key) (*Sure, error) {
	s := &Sure{keys: keys, solver: newUnsetter(p), solved: None}
	for block := range (len(keys) + 63) / 64 {
		s.solve(block)
		found := sureBlock{make([]uint64, p.Start+1), s.solver.at(None)}
		if s.solver.work > maxSearchWork {
			return nil, ErrTooTangled
		}
		for _, node := range p.Order {
			found.unset[node] = s.solver.at(node)
		}
		s.blocks = append(s.blocks, found)
	}
	return s, nil
}

func (s *Sure) solve(block int) {
	u := s.solver
	keysOf := func(block int) []Key { return s.keys[64*block : min(64*block+64, len(s.keys))] }
	if s.solved != None {
		for bit, key := range keysOf(s.solved) {
			u.toggle(key, 1<<bit)
		}
	}
	s.solved, u.first, u.last = block, len(u.Order), len(u.Order)-1
	var wanted uint64
	for bit, key := range keysOf(block) {
		u.toggle(key, 1<<bit)
		wanted |= 1 << bit
		for _, node := range key.Tries {
			first, _ := u.extent(node)
			u.first = min(u.first, first)
		}
	}
	u.solve(wanted)
}

// IsWritten reports whether every run that reaches a node has written a key before it. None is the end of the run.
func (s *Sure) IsWritten(key, node int) bool {
	block := s.blocks[key/64]
	if node == None {
		return block.unsetAtEnd&(1<<(key%64)) == 0
	}
	return block.unset[node]&(1<<(key%64)) == 0
}

// Path has the last choices of a run that reaches a node without writing a key, as [Hole.Path] does.
func (s *Sure) Path(key, node int) []int {
	if s.solved != key/64 {
		s.solver.work = 0
		s.solve(key / 64)
	}
	return s.solver.path(node, key%64)
}
