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
			if from := p.Choices[c].From; !p.cancellable(from, node) && !p.Choices[c].Finally {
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

// CanEnd marks the nodes for which all that they set off can end. It is
// stricter than [Parallel.StepsToEnd], which is only a lower bound: here a repeat
// is cancelled only if some way out of its loop can end too.
func (p *Parallel) CanEnd() []bool {
	ends, open := make([]bool, p.Start+1), make([]int, len(p.Choices))
	left := make([]bool, len(p.Levels)) // by loop: a way out of it can end
	var done []int                      // choices
	settle := func(node int, settles func(from int) bool) {
		for _, c := range p.In[node] {
			if settles(p.Choices[c].From) {
				if open[c]--; open[c] == 0 {
					done = append(done, c)
				}
			}
		}
	}
	end := func(node int) {
		if !ends[node] {
			ends[node] = true
			settle(node, func(from int) bool { return !left[p.LevelOf[node]] || !p.cancellable(from, node) })
		}
	}
	leave := func(loop int) {
		left[loop] = true
		for _, head := range p.Levels[loop].Heads {
			settle(head, func(from int) bool { return !ends[head] && p.cancellable(from, head) })
		}
	}
	for c, choice := range p.Choices {
		if open[c] = len(choice.To); open[c] == 0 && p.Reached(choice.From) {
			done = append(done, c)
		}
	}
	for _, node := range p.Order {
		if len(p.Out[node]) == 0 {
			end(node)
		}
	}
	for i := 0; i < len(done); i++ {
		choice := p.Choices[done[i]]
		end(choice.From)
		for _, to := range choice.To {
			for level := p.LevelOf[choice.From]; !p.Holds(level, to); level = p.Levels[level].Parent {
				if !left[level] {
					leave(level)
				}
			}
		}
	}
	return ends
}

// cancellable reports whether an edge is a repeat that another branch can
// overrule by leaving the loop.
func (p *Parallel) cancellable(from, to int) bool {
	return p.Repeats(from, to) && p.Breaks[p.LevelOf[to]] != None
}
