package progress

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/event"
)

// A board turns events into lines: a log of what is over, which scrolls, and
// rows for what is under way, which are redrawn.
type board struct {
	terminal.Painter
	log      []string // not yet printed
	visits   map[int]*visit
	finished int
	started  time.Time
	stopping bool
	previous event.Event
}

// A visit is one run of a node that has not finished.
type visit struct {
	node    string
	inside  []int // the visits of its subgraph
	started time.Time
	status  string
	written string    // the end of an answer that is being streamed
	until   time.Time // when a pause is over
	items   int       // that have succeeded
	acted   bool      // a node that only routes is not worth a line
}

func (b *board) record(e event.Event) {
	if b.started.IsZero() {
		b.started, b.visits = e.At, map[int]*visit{}
	}
	switch e.Type {
	case event.StopRequested:
		b.stopping = true
	case event.NodeStarted:
		b.visit(e)
		if parent := b.visits[e.Parent]; parent != nil {
			parent.inside = append(parent.inside, e.Visit)
		}
	case event.AttemptStarted:
		status := e.Label
		if e.Attempt > 1 {
			status = strings.TrimSpace(fmt.Sprintf("%s attempt %d", e.Label, e.Attempt))
		}
		b.act(e, status)
	case event.AttemptFailed:
		b.note(terminal.Yellow, "!", e, strings.TrimSpace(fmt.Sprintf("%s attempt %d: %s", e.Label, e.Attempt, e.Fault.Message)))
		if e.Breaker == event.BreakerOpened {
			b.note(terminal.Red, "!", e, strings.TrimSpace(e.Label+" the breaker is now open"))
			e = event.Event{} // so that a failure that follows replaces no line
		}
	case event.Token:
		v := b.visit(e)
		const room = 60
		written := []rune(v.written + fmt.Sprint(e.Result))
		v.written = string(written[max(len(written)-room, 0):])
	case event.RetryScheduled:
		b.act(e, fmt.Sprintf("retrying: attempt %d in", e.Attempt))
	case event.WaitStarted:
		b.act(e, "waiting for another")
	case event.Interrupted:
		e.Until = time.Time{}
		b.act(e, "waiting for an answer")
	case event.ItemFinished:
		b.visit(e).items++
	case event.NodeFailed, event.PartFailed:
		b.fail(e)
	case event.FellBack:
		b.note(terminal.Yellow, "↳", e, "falls back to "+strings.Join(e.Next, ", "))
		b.finish(e.Visit)
	case event.NodeFinished:
		if v := b.visits[e.Visit]; v != nil && v.acted {
			b.note(terminal.Green, "✓", e, elapsed(v.started, e.At))
		}
		b.finish(e.Visit)
	}
	b.previous = e
}

// visit finds or adds an event's visit. In a resumed run, its start is not seen.
func (b *board) visit(e event.Event) *visit {
	if b.visits[e.Visit] == nil {
		b.visits[e.Visit] = &visit{node: e.Node, started: e.At}
	}
	return b.visits[e.Visit]
}

func (b *board) act(e event.Event, status string) {
	v := b.visit(e)
	v.acted, v.status, v.until, v.written = true, status, e.Until, ""
}

func (b *board) fail(e event.Event) {
	if b.previous.Type == event.AttemptFailed && b.previous.Visit == e.Visit && len(b.log) > 0 {
		b.log = b.log[:len(b.log)-1] // this line says the same
	}
	after := ""
	if e.Failure.Attempts > 1 {
		after = fmt.Sprintf(" after %d attempts", e.Failure.Attempts)
	}
	b.note(terminal.Red, "✗", e, fmt.Sprintf("failed%s (%s): %s", after, e.Failure.Code, e.Failure.Message))
	if e.Index == nil && e.Label == "" { // after an item, a model or a tool, the node goes on
		b.finish(e.Visit)
	}
}

// finish ends a visit, and those of its subgraph that were cut off with it.
func (b *board) finish(id int) {
	v := b.visits[id]
	if v == nil {
		return
	}
	delete(b.visits, id)
	b.finished++
	for _, inner := range v.inside {
		b.finish(inner)
	}
}

// maxNoteWidth keeps a long error from filling the screen. The run has all of it.
const maxNoteWidth = 200

func (b *board) note(style terminal.Style, mark string, e event.Event, text string) {
	name := e.Node
	if e.Index != nil {
		name += fmt.Sprintf("[%d]", *e.Index)
	}
	b.log = append(b.log, fmt.Sprintf("%s %s %s", b.Paint(style, mark), terminal.Clean(name),
		b.Paint(terminal.Faint, runewidth.Truncate(terminal.Clean(text), maxNoteWidth, "…"))))
}

// rows shows what is under way, in at most height lines of the given width.
func (b *board) rows(now time.Time, width, height int) []string {
	if b.started.IsZero() {
		return nil
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := b.Paint(terminal.Blue, string(frames[now.UnixMilli()/redrawEvery.Milliseconds()%int64(len(frames))]))
	fit := func(text string) string { return runewidth.Truncate(terminal.Clean(text), max(width-3, 1), "…") }

	var rows []string
	ids := slices.Sorted(maps.Keys(b.visits))
	for _, id := range ids[:min(len(ids), height-1)] {
		v := b.visits[id]
		parts := []string{v.node, elapsed(v.started, now)}
		if v.items > 0 {
			parts = append(parts, terminal.Count(v.items, "item")+" done")
		}
		parts = append(parts, v.status)
		if v.written != "" {
			parts = append(parts, strings.Join(strings.Fields(v.written), " "))
		}
		if !v.until.IsZero() {
			parts = append(parts, elapsed(now, v.until))
		}
		rows = append(rows, spinner+" "+fit(strings.TrimSpace(strings.Join(parts, " "))))
	}
	total := fmt.Sprintf("%d running, %d done, %s", len(ids), b.finished, elapsed(b.started, now))
	if b.stopping {
		total = "stopping (Ctrl-C again exits at once); " + total
	}
	return append(rows, "  "+b.Paint(terminal.Faint, fit(total)))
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
