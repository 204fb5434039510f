package plan

// UsesCallback reports whether an expression of the graph calls `callback`.
func (g *Graph) UsesCallback() bool {
	return g.hasExpression(func(source string) bool { return calls(source, "callback") })
}
