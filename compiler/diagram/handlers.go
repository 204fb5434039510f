package diagram

// Fifty dashed lines to one handler would bury the path of success. So each
// node that falls back to a shared handler names it in a marker, and the
// handler gets one arrow that stands for them all.

import "slices"

// A handler is shared if this many nodes fall back to it.
const sharedFrom = 4

func (p *picture) shareHandlers() {
	arriving, users := map[*node][]*edge{}, map[*node]map[*node]bool{}
	for _, e := range p.edges {
		if !e.fallback || !e.owner.isWork() || !e.to.isWork() {
			continue
		}
		if users[e.to] == nil {
			users[e.to] = map[*node]bool{}
		}
		arriving[e.to], users[e.to][e.owner] = append(arriving[e.to], e), true
	}
	marked := map[*edge]bool{}
	for _, handler := range p.nodes {
		if len(users[handler]) < sharedFrom {
			continue
		}
		all := p.add(&node{id: handler.id + ":shared", kind: sharedNode, box: handler.level(), title: "↳ from " + counted(len(users[handler]))})
		arrow := &edge{from: all, owner: all, to: handler, fallback: true, straight: true}
		for _, e := range arriving[handler] {
			marked[e], arrow.taken = true, arrow.taken || e.taken
		}
		p.edges = append(p.edges, arrow)
	}
	for _, e := range p.edges {
		if marked[e] {
			e.owner.markers = append(e.owner.markers, e)
		}
	}
	p.edges = slices.DeleteFunc(p.edges, func(e *edge) bool { return marked[e] })
}

// markerText is the edge's label, and then where it leads.
func (e *edge) markerText() []string {
	return append(slices.Clip(e.label), "↳ "+e.to.title)
}
