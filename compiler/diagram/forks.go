package diagram

import (
	"fmt"

	"github.com/graphc/graphc/compiler/plan"
)

// addForks leads each route with several targets through a fork. That tells
// nodes that all run from nodes of which one is chosen, and says the route's condition once.
func (p *picture) addForks() {
	type routeOf struct {
		owner *node // a subgraph's routes are drawn once for each use
		route *plan.Route
	}
	branches := map[routeOf][]*edge{}
	for _, e := range p.edges {
		if e.route != nil {
			key := routeOf{e.owner, e.route}
			branches[key] = append(branches[key], e)
		}
	}
	forks := map[*node]int{}
	var edges []*edge
	for _, e := range p.edges {
		if all := branches[routeOf{e.owner, e.route}]; len(all) > 1 && all[0] == e {
			forks[e.owner]++
			edges = append(edges, p.fork(all, forks[e.owner]))
		}
		edges = append(edges, e)
	}
	p.edges = edges
}

// fork moves the branches to a new fork, which is their owner's n-th, and gives the edge to it.
func (p *picture) fork(branches []*edge, n int) *edge {
	trunk := *branches[0]
	fork := p.add(&node{
		id: trunk.owner.id + ":all", kind: forkNode, box: trunk.commonBox(), owner: trunk.owner,
		title: fmt.Sprintf("all %d", len(trunk.route.To)), standby: trunk.fallback || trunk.owner.standby,
	})
	if len(trunk.route.To) == 2 {
		fork.title = "both"
	}
	if n > 1 {
		fork.id += fmt.Sprint(n)
	}
	for _, e := range branches {
		if e.change != trunk.change {
			trunk.change = unchanged
		}
		if around := e.commonBox(); around == nil || around.holds(fork.box) {
			fork.box = around
		}
		e.from, e.fromBox, e.label = fork, nil, nil
	}
	trunk.to, trunk.repeat, fork.change = fork, false, trunk.change
	return &trunk
}
