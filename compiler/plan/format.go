package plan

// Format is the newest format of a plan's JSON. This release reads every format
// up to it, and writes the lowest that suffices, so that a graph that uses
// nothing new also runs on earlier releases.
const Format = 1

const firstFormat = 1

// feature is something in a plan that the first release does not know: a field,
// an action, an action's argument, or a function in an expression.
type feature struct {
	// name is the Go name of a field, such as "Graph.Finally", or else a few words.
	name   string
	format int // the first that has it
	usedBy func(*Graph) bool
}

// features is the one place that says which format each addition needs. A new
// field also needs `omitempty`, so that a plan without it keeps its bytes.
var features []feature

// lowestFormat returns the lowest format that can hold the plan, and the feature that needs it.
func (p *Plan) lowestFormat() (format int, needs string) {
	format = firstFormat
	for _, f := range features {
		for _, g := range p.Graphs {
			if f.format > format && f.usedBy(g) {
				format, needs = f.format, f.name
			}
		}
	}
	return format, needs
}
