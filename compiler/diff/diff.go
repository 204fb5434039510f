// Package diff says what a change to a graph means.
//
// It compares plans, so layout, comments, anchors and shared files are gone before it
// looks. Each part of a plan is first put in one form (meaning.go), and those forms are
// compared (edits.go). Only if they differ does it ask what follows for callers, for
// guarantees and for failures.
package diff

import (
	"errors"
	"slices"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
)

// Kind says how much a change weighs.
type Kind string

// The kinds, heaviest first.
const (
	Breaking  Kind = "breaking"  // callers, deployments or threads that work today may not
	Guarantee Kind = "guarantee" // something that was sure no longer is
	Failure   Kind = "failure"   // a failure ends differently
	Edit      Kind = "edit"      // a node, an edge or a setting differs
)

// Change is one difference, or one thing that follows from the differences.
type Change struct {
	Kind Kind `json:"kind"`
	// Message is one line. Text from the graph stands between backticks, and holds none.
	Message string `json:"message"`
	// Nodes has the nodes that it is about, as "node/child" inside a subgraph.
	Nodes []string `json:"nodes,omitempty"`
	// Old and New are the values, for people to read. They may have many lines.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Path tells, step by step, a way through the new graph that shows a lost guarantee.
	Path []string `json:"path,omitempty"`
}

// Plans lists the changes from one plan to another, heaviest first. There are none
// exactly when the two mean the same.
func Plans(before, after *plan.Plan) []Change { return compare(before, after, nil, nil) }

// Graphs is [Plans] for two compilations. It also compares their rules, which are in no plan.
// It fails if either has errors, so compile them with [compiler.Project.SkipRules].
func Graphs(before, after *compiler.Result) ([]Change, error) {
	old, oldErr := before.Plan()
	now, newErr := after.Plan()
	if err := errors.Join(oldErr, newErr); err != nil {
		return nil, err
	}
	return compare(old, now, before.Rules(), after.Rules()), nil
}

func compare(before, after *plan.Plan, oldRules, newRules []compiler.Rule) []Change {
	c := newComparison(before, after)
	c.findEdits()
	if len(c.changes) > 0 {
		c.findBreaks()
		c.findLostGuarantees()
		c.findFailures()
	}
	c.compareRules(oldRules, newRules)
	return c.sorted()
}

type comparison struct {
	before, after *plan.Plan // in before, the renamed nodes have their new names
	pairs         []*pair    // the main graphs first, and each pair once
	changes       []Change
	toldBetter    map[string]bool // the messages of edits to leave out
}

func (c *comparison) add(change Change) { c.changes = append(c.changes, change) }

// addInstead adds a change that says all that an edit does. The edit is known by its message.
func (c *comparison) addInstead(edit string, change Change) {
	c.toldBetter[edit] = true
	c.add(change)
}

func (c *comparison) sorted() []Change {
	c.changes = slices.DeleteFunc(c.changes, func(change Change) bool { return change.Kind == Edit && c.toldBetter[change.Message] })
	order := []Kind{Breaking, Guarantee, Failure, Edit}
	slices.SortStableFunc(c.changes, func(a, b Change) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	return c.changes
}
