package faults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
)

// Table is an analysis in words, for a person. The words may change in any release.
type Table struct {
	Headline string    `json:"headline"`
	Sections []Section `json:"sections"`
	Notes    []string  `json:"notes"`
}

// A Section is a part of a [Table].
type Section struct {
	Heading string `json:"heading"`
	// Rows has the names of the columns, and then a row for each fault.
	Rows [][]string `json:"rows"`
}

// Table puts the analysis into words. The text that comes from the graph is passed
// through name, and the words that should stand out through strong.
func (a *Analysis) Table(name, strong func(string) string) Table {
	return Table{a.headline(), a.sections(markup{name, strong}), a.notes()}
}

type markup struct{ name, strong func(string) string }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// singlePoints counts the single points of failure, which stand first.
func (a *Analysis) singlePoints() int {
	if i := slices.IndexFunc(a.Faults, func(f Fault) bool { return !f.SinglePoint }); i >= 0 {
		return i
	}
	return len(a.Faults)
}

func (a *Analysis) headline() string {
	canFail := count(len(a.Faults), "node") + " can fail"
	switch n := a.singlePoints(); {
	case len(a.Faults) == 0:
		return "No node has an action or a check that can fail."
	case n == 0:
		return canFail + ", with no single point of failure."
	default:
		return fmt.Sprintf("%s, with %s of failure.", canFail, count(n, "single point"))
	}
}

func (a *Analysis) sections(m markup) []Section {
	var sections []Section
	add := func(heading string, listed []Fault) {
		if len(listed) == 0 {
			return
		}
		rows := [][]string{{"Node", "Attempts", "Worst case", "Falls back to", "If all fail, the run is"}}
		for i := range listed {
			f := &listed[i]
			rows = append(rows, []string{nodeCell(f, m), attemptsCell(f), timeCell(f), chainCell(f, m), endsCell(f, m)})
		}
		sections = append(sections, Section{heading, rows})
	}
	n := a.singlePoints()
	add("Single points of failure", a.Faults[:n])
	if n == 0 {
		add("Nodes", a.Faults)
	} else {
		add("Other nodes", a.Faults[n:])
	}
	return sections
}

func nodeCell(f *Fault, m markup) string {
	var marks []string
	if f.Tier == "core" {
		marks = append(marks, "core")
	}
	if f.InFinally {
		marks = append(marks, "finally")
	}
	if f.Enough > 0 {
		marks = append(marks, fmt.Sprint("enough: ", f.Enough))
	}
	if f.Tool {
		marks = append(marks, "tool")
	}
	if f.Budget {
		marks = append(marks, "budget")
	}
	if marks == nil {
		return m.name(f.Node)
	}
	return m.name(f.Node) + " (" + strings.Join(marks, ", ") + ")"
}

func attemptsCell(f *Fault) string {
	cell := fmt.Sprint(f.Attempts)
	if f.Timeout.Bounded() {
		cell += " × " + f.Timeout.String()
	}
	if len(f.Models) > 1 {
		cell += " per model"
	}
	return cell
}

func timeCell(f *Fault) string {
	cell := f.WorstCase.String()
	if len(f.Per) > 0 && f.WorstCase.Bounded() {
		cell += " per " + strings.Join(f.Per, " and ")
	}
	if len(f.WaitsFor) > 0 && f.WorstCase.Bounded() {
		cell += " + queue"
	}
	if len(f.Approvals) > 0 && f.WorstCase.Bounded() {
		cell += " + approval"
	}
	if f.ChainWorstCase > f.WorstCase {
		cell += fmt.Sprintf(" (%s with fallbacks)", f.ChainWorstCase)
	}
	return cell
}

func chainCell(f *Fault, m markup) string {
	var links []string
	for _, model := range f.Models[min(len(f.Models), 1):] {
		links = append(links, "model "+m.name(model))
	}
	for _, link := range f.Chain {
		var routes []string
		for _, targets := range link.Routes {
			names := make([]string, len(targets))
			for i, target := range targets {
				names[i] = m.name(target)
			}
			routes = append(routes, strings.Join(names, " + "))
		}
		cell := strings.Join(routes, " or ")
		if strings.HasPrefix(f.Node, link.Routes[0][0]+"/") && len(link.Routes) == 1 {
			cell = "(" + cell + " fails)"
		}
		links = append(links, cell)
	}
	if f.Tool {
		return "the model is told"
	}
	if len(links) == 0 {
		return "nothing"
	}
	return strings.Join(links, " → ")
}

func endsCell(f *Fault, m markup) string {
	words := make([]string, len(f.Ends))
	for i, status := range f.Ends {
		words[i] = status
		if status == "failed" {
			words[i] = m.strong(status)
		}
	}
	cell := strings.Join(words, " or ")
	switch {
	case f.Action == plan.Fail:
		cell += ", on purpose"
	case f.CoreGap:
		cell += ", with a core gap"
	}
	return cell
}

func (a *Analysis) notes() []string {
	var notes []string
	some := func(holds func(Fault) bool) bool { return slices.ContainsFunc(a.Faults, holds) }
	if some(func(f Fault) bool { return f.Attempts > 1 }) {
		notes = append(notes, "The worst case has every attempt take its whole timeout, with back-off in between.")
	}
	if some(func(f Fault) bool { return f.RetryAfterWorstCase > f.WorstCase }) {
		notes = append(notes, "A server's `Retry-After` can stretch each pause to the node's `max_delay`.")
	}
	if some(func(f Fault) bool { return len(f.WaitsFor) > 0 && f.WorstCase.Bounded() }) {
		notes = append(notes, "The queue is the wait for a `rate` or a `concurrency`, which no timeout bounds.")
	}
	if some(func(f Fault) bool { return f.CoreGap }) {
		notes = append(notes, "After a core gap, the graph's own condition on `state.dead_letters` may still hold or fail the run.")
	}
	if some(func(f Fault) bool { return f.InFinally }) {
		notes = append(notes, "No deadline holds in `finally`. A run that has failed or was stopped keeps that status, whatever fails there.")
	}
	if some(func(f Fault) bool { return f.Enough > 0 }) {
		notes = append(notes, "A node with `enough` fails only when too few of its items succeed.")
	}
	if some(func(f Fault) bool { return f.Tool }) {
		notes = append(notes, "A tool that fails does not fail its node: the model is told, and goes on.")
	}
	if some(func(f Fault) bool { return len(f.Approvals) > 0 && f.WorstCase.Bounded() }) {
		notes = append(notes, "An approval is the wait for a person in a tool's call, which no deadline bounds.")
	}
	if some(func(f Fault) bool { return f.Budget }) {
		notes = append(notes, "Once a budget is spent, every node marked with it fails at once, so such a node is no fallback for another.")
	}
	if a.Truncated {
		notes = append(notes, fmt.Sprintf("Only the first %d nodes inside subgraphs are listed.", MaxSubgraphNodes))
	}
	return notes
}
