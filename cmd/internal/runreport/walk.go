package runreport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/story"
)

// walks folds earlier repairs that healed nothing into a line, since cron makes one every hour.
func (p *page) walks(walks []*story.Walk, killed bool) {
	for i := 0; i < len(walks); i++ {
		from := i
		for i > 0 && i < len(walks)-1 && len(walks[i].Healed) == 0 {
			i++
		}
		switch {
		case i == from+1:
			p.heading("Repair %d, %s; no gap was closed", from, moment(walks[from].Started))
		case i > from:
			p.heading("Repairs %d to %d, the last %s; no gap was closed", from, i-1, moment(walks[i-1].Started))
		}
		p.heading("%s", headline(i, walks[i]))
		p.nodes(walks[i].Nodes, killed)
	}
}

func headline(number int, w *story.Walk) string {
	facts := []string{"Started " + moment(w.Started)}
	if number > 0 {
		facts[0] = fmt.Sprintf("Repair %d, %s", number, moment(w.Started))
	}
	if w.ForkedFrom != "" {
		facts = append(facts, "forked from "+w.ForkedFrom)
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
	return strings.Join(facts, "; ")
}

func (p *page) nodes(nodes []*story.Node, killed bool) {
	const mostUneventful = 40
	var rows []row
	reused, uneventful := 0, 0
	for _, n := range nodes {
		if killed && (n.State == story.Running || n.State == story.Waiting) {
			n.State = story.CutOff
		}
		over := n.State == story.Succeeded || n.State == story.FellBack || n.State == story.Skipped
		if over && n.Reused > 0 && n.Attempts+n.Questions == 0 {
			reused++
			continue
		}
		if n.State == story.Succeeded && n.Faults+n.Failures == 0 && n.Lapse == nil {
			if uneventful++; uneventful > mostUneventful {
				continue
			}
		}
		rows = append(rows, nodeRow(n))
		for _, part := range n.Parts {
			rows = append(rows, partRow(part))
		}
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
	// A `fail` that is still listed was followed by a resume that went better.
	fallback := slices.DeleteFunc(slices.Clone(n.Fallback), func(target string) bool { return target == "fail" || target == "dead_letter" })
	some := ""
	if whole := max(n.Runs, n.Items); n.Failures > 0 && n.Failures < whole {
		some = fmt.Sprintf("%d of %d ", n.Failures, whole)
	}
	mark, style, note := "✓", terminal.Green, ""
	switch {
	case n.State == story.Failed:
		mark, style, note = "✗", terminal.Red, some+"failed"
	case n.State == story.Running || n.State == story.Waiting || n.State == story.CutOff || n.State == story.Cancelled:
		mark, style, note = "·", terminal.Blue, string(n.State)
	case n.DeadLetters > 0:
		mark, style, note = "✗", terminal.Yellow, terminal.Count(n.DeadLetters, "dead letter")
	case len(fallback) > 0:
		mark, style, note = "↳", terminal.Yellow, some+"fell back to "+strings.Join(fallback, ", ")
	case n.LostAModel():
		mark, style, note = "↳", terminal.Yellow, "fell back to another model"
	case n.State == story.Skipped && n.Attempts == 0:
		mark, style, note = "·", terminal.Blue, string(n.State)
	}
	switch {
	case n.Failure != nil && mark != "✓" && mark != "·":
		if len(n.Codes) > 1 {
			note += fmt.Sprintf(" %v, last", n.Codes)
		}
		note += ": " + cause(n.Failure.Code, n.Failure.Message)
	case n.Fault != nil && len(n.Parts) == 0:
		note = strings.TrimPrefix(fmt.Sprintf("%s; %d failed: %s", note, n.Faults, cause(n.Fault.Code, n.Fault.Message)), "; ")
	}
	var counts []string
	if n.Runs > 1 {
		counts = append(counts, terminal.Count(n.Runs, "run"))
	}
	if n.Items > 0 {
		counts = append(counts, terminal.Count(n.Items, "item"))
	}
	if n.CancelledItems > 0 {
		counts = append(counts, fmt.Sprintf("%d cancelled", n.CancelledItems))
	}
	if n.Attempts > 0 && len(n.Parts) == 0 {
		counts = append(counts, terminal.Count(n.Attempts, "attempt"))
	}
	return row{style, []string{mark + " " + n.Name, strings.Join(counts, ", "), span(n.Took), brief(note)}}
}

func partRow(part *story.Part) row {
	var counts []string
	if part.Attempts > 0 {
		counts = append(counts, terminal.Count(part.Attempts, "attempt"))
	}
	if part.Calls > 0 {
		counts = append(counts, terminal.Count(part.Calls, "call"))
	}
	if part.Approved > 0 {
		counts = append(counts, fmt.Sprintf("%d approved", part.Approved))
	}
	if part.Refused > 0 {
		counts = append(counts, fmt.Sprintf("%d refused", part.Refused))
	}
	if open := part.Asked - part.Approved - part.Refused; open > 0 {
		counts = append(counts, fmt.Sprintf("%d unanswered", open))
	}
	note := ""
	if part.Fault != nil {
		note = fmt.Sprintf("%d failed: %s", max(part.Faults, part.Failures), cause(part.Fault.Code, part.Fault.Message))
	}
	return plain("    "+part.Label, strings.Join(counts, ", "), "", brief(note))
}
