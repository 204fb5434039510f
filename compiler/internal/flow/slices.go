package flow

func filled(length, value int) []int {
	list := make([]int, length)
	for i := range list {
		list[i] = value
	}
	return list
}

// grouped collects values by group, all in one array. It calls each twice.
func grouped(groups int, each func(add func(group, value int))) [][]int {
	sizes, total := make([]int, groups), 0
	each(func(group, _ int) { sizes[group]++; total++ })
	lists, all := make([][]int, groups), make([]int, total)
	for group, size := range sizes {
		lists[group], all = all[:0:size], all[size:]
	}
	each(func(group, value int) { lists[group] = append(lists[group], value) })
	return lists
}

// minHeap is [container/heap] for integers, without the boxing that would
// dominate a sweep.
type minHeap []int

func (h *minHeap) push(value int) {
	list := append(*h, value) //nolint:gocritic // stored back below
	for i := len(list) - 1; i > 0 && list[(i-1)/2] > list[i]; i = (i - 1) / 2 {
		list[i], list[(i-1)/2] = list[(i-1)/2], list[i]
	}
	*h = list
}

func (h *minHeap) pop() int {
	list := *h
	least, last := list[0], len(list)-1
	list[0], list = list[last], list[:last]
	for i := 0; ; {
		child := 2*i + 1
		if child+1 < last && list[child+1] < list[child] {
			child++
		}
		if child >= last || list[i] <= list[child] {
			break
		}
		list[i], list[child] = list[child], list[i]
		i = child
	}
	*h = list
	return least
}
