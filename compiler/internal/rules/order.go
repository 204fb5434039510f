package rules

import (
	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/plan"
)

// Order knows which nodes of a graph are sure to have succeeded whenever another
// acts, in the same pass of every loop around both. It goes by the edges alone, as the
// first step of the proof of `after` does. Nodes are indexes in [plan.Graph.Nodes].
type Order struct {
	outline *outline
	sure    *flow.Sure
}

// End stands, in place of a node, for the moment at which the graph has reached its end without failing.
// What is sure there is sure once the node that runs the graph has succeeded.
const End = flow.None

// OrderOf works out the order of all the nodes of one graph of a plan.
// It fails only if the graph is too tangled for that.
func OrderOf(g *plan.Graph) (*Order, error) {
	o, err := newOutline(g)
	if err != nil {
		return nil, err
	}
	keys := make([]flow.Key, len(g.Nodes))
	for node := range keys {
		keys[node] = o.key([]int{node})
	}
	sure, err := o.Sure(keys)
	if err != nil {
		return nil, err
	}
	return &Order{o, sure}, nil
}

// IsSure reports whether earlier has succeeded whenever node acts. It takes constant time.
func (o *Order) IsSure(earlier, node int) bool { return o.sure.IsWritten(earlier, node) }

// PathWithout tells, in a few steps, a way to node on which earlier has not succeeded. A step is like
// "`approve` fails and falls back to `pay`". It is nil if there is no such way.
func (o *Order) PathWithout(earlier, node int) (steps []string) {
	if o.IsSure(earlier, node) {
		return nil
	}
	g, wanted := o.outline.graph, func(node int) bool { return node == earlier }
	for _, h := range shorten(g, o.outline.hops(o.sure.Path(earlier, node), wanted), wanted) {
		steps = append(steps, h.words(g))
	}
	return steps
}
