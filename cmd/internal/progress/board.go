package progress

import (
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
)

// A board turns a run's story into lines: a log of what is over, which scrolls,
// and rows for what is under way, which are redrawn.
type board struct {
	terminal.Painter
	fold     story.Fold
	walk     *story.Walk // nil before the first event
	log      []string    // not yet printed
	finished int
	// faulted is the visit whose failed attempt the event before has just logged.
	faulted *story.Visit
}

func (b *board) record(e event.Event) {
	change := b.fold.Add(&e)
	b.walk = change.Walk
	b.finished += len(change.Ended)
	faulted := b.faulted
	b.faulted = nil

	for _, attempt := range change.Attempts {
		if attempt.State == story.Failed {
			b.noteFault(change, attempt)
		}
	}
	switch v := change.Visit; {
	case change.Failure != nil:
		if v == faulted && len(b.log) > 0 {
			b.log = b.log[:len(b.log)-1] // the failure's line says the same
		}
		b.noteFailure(change)
	case change.Refused != "":
		b.note(terminal.Yellow, "!", change, change.Refused+" was refused")
	case change.FellBack:
		b.note(terminal.Yellow, "↳", change, "falls back to "+strings.Join(v.Fallback, ", "))
	case change.Finished && v.State == story.Succeeded && v.Doing != (story.Activity{}): // a node that only routes is not worth a line
		b.note(terminal.Green, "✓", change, elapsed(v.Since, e.At))
	}
}

func (b *board) noteFault(change story.Change, a *story.Attempt) {
	b.note(terminal.Yellow, "!", change, strings.TrimSpace(fmt.Sprintf("%s attempt %d: %s", a.Label, a.Number, a.Fault.Message)))
	if a.Breaker == event.BreakerOpened {
		b.note(terminal.Red, "!", change, strings.TrimSpace(a.Label+" the breaker is now open"))
	} else {
		b.faulted = change.Visit
	}
}

func (b *board) noteFailure(change story.Change) {
	failure, after := change.Failure, ""
	if failure.Attempts > 1 {
		after = fmt.Sprintf(" after %d attempts", failure.Attempts)
	}
	b.note(terminal.Red, "✗", change, fmt.Sprintf("failed%s (%s): %s", after, failure.Code, failure.Message))
}

// maxNoteWidth keeps a long error from filling the screen. The run has all of it.
const maxNoteWidth = 200

func (b *board) note(style terminal.Style, mark string, change story.Change, text string) {
	name := nameOf(change.Visit)
	if change.Item != nil {
		name += fmt.Sprintf("[%d]", change.Item.Index)
	}
	b.log = append(b.log, fmt.Sprintf("%s %s %s", b.Paint(style, mark), terminal.Clean(name),
		b.Paint(terminal.Faint, runewidth.Truncate(terminal.Clean(text), maxNoteWidth, "…"))))
}

// rows shows what is under way, in at most height lines of the given width.
func (b *board) rows(now time.Time, width, height int) []string {
	if b.walk == nil {
		return nil
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := b.Paint(terminal.Blue, string(frames[now.UnixMilli()/redrawEvery.Milliseconds()%int64(len(frames))]))
	fit := func(text string) string { return runewidth.Truncate(terminal.Clean(text), max(width-3, 1), "…") }

	var rows []string
	visits := b.fold.UnderWay()
	for _, v := range visits[:min(len(visits), height-1)] {
		rows = append(rows, spinner+" "+fit(describe(v, now)))
	}
	total := fmt.Sprintf("%d running, %d done, %s", len(visits), b.finished, elapsed(b.walk.Started, now))
	if b.walk.InFinally {
		total = "in `finally` (Ctrl-C cancels it); " + total
	} else if b.walk.Stopping {
		total = "stopping (Ctrl-C again exits at once); " + total
	}
	return append(rows, "  "+b.Paint(terminal.Faint, fit(total)))
}

// nameOf tells apart the runs of a subgraph tool.
func nameOf(v *story.Visit) string {
	if v.Call > 0 {
		return fmt.Sprintf("%s (call %d)", v.Node.Name, v.Call)
	}
	return v.Node.Name
}

// describe is the row of a visit that is under way.
func describe(v *story.Visit, now time.Time) string {
	parts := []string{nameOf(v), elapsed(v.Since, now)}
	if done := v.Items - v.FailedItems; done > 0 {
		parts = append(parts, terminal.Count(done, "item")+" done")
	}
	doing := status(v.Doing)
	if waiting := len(v.Approvals); waiting > 0 {
		doing = strings.TrimSuffix(terminal.Count(waiting, "call")+" to approve, "+doing, ", ")
	}
	parts = append(parts, doing)
	if v.Doing.Streamed != "" {
		parts = append(parts, strings.Join(strings.Fields(v.Doing.Streamed), " "))
	}
	if !v.Doing.Until.IsZero() {
		parts = append(parts, elapsed(now, v.Doing.Until))
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func status(doing story.Activity) string {
	switch a := doing.Attempt; {
	case a != nil && a.Number > 1:
		return strings.TrimSpace(fmt.Sprintf("%s attempt %d", a.Label, a.Number))
	case a != nil:
		return a.Label
	case doing.Retry > 0:
		return fmt.Sprintf("retrying: attempt %d in", doing.Retry)
	case doing.Tool != "":
		return doing.Tool
	case doing.Question != nil && !doing.Question.Approval:
		return "waiting for an answer"
	case !doing.Until.IsZero():
		return "waiting for another"
	}
	return ""
}

func elapsed(from, to time.Time) string {
	d := max(to.Sub(from), 0)
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
