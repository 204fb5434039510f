package runreport

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Show tells the story of a run.
func Show(paint terminal.Painter, run *runtime.Run, events []event.Event) []byte {
	p := &page{Painter: paint}
	fmt.Fprintf(p, "%s  %s  %s\n", terminal.Clean(run.ID), terminal.Clean(run.Graph), p.Paint(statusStyle(run.Status), string(run.Status)))
	for i, walk := range story.Tell(events) {
		p.walk(i, walk)
	}
	if run.Error != nil {
		p.section("Error", []row{{terminal.Red, []string{string(run.Error.Code), run.Error.Message}}})
	}
	var gaps, questions, outputs []row
	for _, gap := range run.DeadLetters {
		why := fmt.Sprintf("%s: %s", gap.Code, gap.Message)
		if gap.Node != gap.Source {
			why = gap.Node + " failed too: " + why
		}
		gaps = append(gaps, row{terminal.Yellow, []string{indexed(gap.Source, gap.Index), string(gap.Tier), "since " + moment(gap.At), brief(why)}})
	}
	for _, question := range run.Interrupts {
		data := ""
		if question.Data != nil {
			data = brief(jsonvalue.Text(question.Data))
		}
		questions = append(questions, row{terminal.Blue, []string{question.ID, question.Message, data}})
	}
	for _, name := range slices.Sorted(maps.Keys(run.Outputs)) {
		outputs = append(outputs, plain(name, brief(jsonvalue.Text(run.Outputs[name]))))
	}
	p.section("Missing", gaps)
	p.section("Questions", questions)
	p.section("Outputs", outputs)
	return p.Bytes()
}

func (p *page) walk(number int, w *story.Walk) {
	facts := []string{"Started " + moment(w.Started)}
	if number > 0 {
		facts[0] = fmt.Sprintf("Repair %d, %s", number, moment(w.Started))
	}
	if w.Resumes > 0 {
		facts = append(facts, "resumed "+terminal.Count(w.Resumes, "time"))
	}
	if w.Outcome != nil {
		facts = append(facts, fmt.Sprintf("%s after %s", w.Outcome.Status, span(w.Latest.Sub(w.Started))))
	}
	if len(w.Healed) > 0 {
		facts = append(facts, "healed "+strings.Join(w.Healed, ", "))
	}
	p.heading("%s", strings.Join(facts, "; "))

	const mostUneventful = 40
	var rows []row
	reused, uneventful := 0, 0
	for _, n := range w.Nodes {
		if n.Reused > 0 && n.Attempts == 0 {
			reused++
			continue
		}
		if n.State == story.Succeeded && n.Faults+n.Failures == 0 && n.Lapse == nil {
			if uneventful++; uneventful > mostUneventful {
				continue
			}
		}
		rows = append(rows, nodeRow(n))
	}
	p.table("  ", rows)
	if more := uneventful - mostUneventful; more > 0 {
		fmt.Fprintf(p, "  and %s that succeeded at once\n", terminal.Count(more, "more node"))
	}
	if reused > 0 {
		fmt.Fprintf(p, "  %s reused, not called again\n", terminal.Count(reused, "node"))
	}
}

func nodeRow(n *story.Node) row {
	mark, style := "✓", terminal.Green
	var notes []string
	switch {
	case n.State == story.Failed:
		mark, style, notes = "✗", terminal.Red, []string{"failed"}
	case n.DeadLetters > 0:
		mark, style, notes = "✗", terminal.Yellow, []string{terminal.Count(n.DeadLetters, "dead letter")}
	case len(n.Fallback) > 0:
		mark, style, notes = "↳", terminal.Yellow, []string{"fell back to " + strings.Join(n.Fallback, ", ")}
	case n.State == story.Succeeded && n.Lapse != nil:
		style = terminal.Yellow
	case n.State != story.Succeeded:
		mark, style, notes = "·", terminal.Blue, []string{string(n.State)}
	}
	switch {
	case n.Failure != nil && len(notes) > 0:
		notes = append(notes, string(n.Failure.Code), n.Failure.Message)
	case n.Lapse != nil:
		notes = append(notes, "went on after "+string(n.Lapse.Code), n.Lapse.Message)
	case n.Fault != nil:
		notes = append(notes, strings.TrimSpace(fmt.Sprintf("%d failed %s", n.Faults, n.Label)), string(n.Fault.Code), n.Fault.Message)
	}
	var counts []string
	if n.Runs > 1 {
		counts = append(counts, terminal.Count(n.Runs, "run"))
	}
	if n.Items > 0 {
		counts = append(counts, terminal.Count(n.Items, "item"))
	}
	if n.Attempts > 0 {
		counts = append(counts, terminal.Count(n.Attempts, "attempt"))
	}
	return row{style, []string{mark + " " + n.Name, strings.Join(counts, ", "), span(n.Took), brief(strings.Join(notes, ": "))}}
}
