package flow

// StepsToEnd returns, by node, the fewest steps in which all that the node sets
// off can end, its own included; None if it never can. A choice ends when its
// slowest target has, so a search backwards from the ends, breadth first, meets
// each node at its best choice. A repeat that leaving can cancel counts as an end.
func (p *Parallel) StepsToEnd() []int {
	steps, open := filled(p.Start+1, None), make([]int, len(p.Choices))
	var queue []int
	reach := func(node, count int) {
		if steps[node] == None {
			steps[node], queue = count, append(queue, node)
		}
	}
	for _, node := range p.Order {
		if len(p.Out[node]) == 0 {
			reach(node, 1)
		}
		for _, c := range p.Out[node] {
			for _, to := range p.Choices[c].To {
				if !p.cancellable(node, to) {
					open[c]++
				}
			}
			if open[c] == 0 {
				reach(node, 1)
			}
		}
	}
	for i := 0; i < len(queue); i++ {
		node := queue[i]
		for _, c := range p.In[node] {
			if from := p.Choices[c].From; !p.cancellable(from, node) {
				if open[c]--; open[c] == 0 {
					reach(from, steps[node]+1)
				}
			}
		}
	}
	if steps[p.Start] != None {
		steps[p.Start]-- // `start` is no step
	}
	return steps
}

// cancellable reports whether an edge is a repeat that another branch can
// overrule by leaving the loop.
func (p *Parallel) cancellable(from, to int) bool {
	return p.Repeats(from, to) && p.Breaks[p.LevelOf[to]] != None
}
