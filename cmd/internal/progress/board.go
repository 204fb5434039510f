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
}

// A visit is one run of a node that has not finished.
type visit struct {
	node    string
	started time.Time
	status  string
	until   time.Time // when a pause is over
	items   int       // that have settled
	acted   bool      // a node that only routes is not worth a line
	failed  bool
}

func (b *board) record(e event.Event) {
	if b.started.IsZero() {
		b.started, b.visits = e.At, map[int]*visit{}
	}
	if e.Type == event.StopRequested {
		b.stopping = true
	}
	if e.Node == "" {
		return
	}
	v := b.visits[e.Visit]
	if v == nil { // any event can be a visit's first, in a resumed run
		v = &visit{node: e.Node, started: e.At}
		b.visits[e.Visit] = v
	}
	switch e.Type {
	case event.AttemptStarted:
		v.acted, v.status, v.until = true, e.Label, time.Time{}
		if e.Attempt > 1 {
			v.status = strings.TrimSpace(fmt.Sprintf("%s attempt %d", e.Label, e.Attempt))
		}
	case event.AttemptFailed:
		b.note(terminal.Yellow, "!", e, fmt.Sprintf("attempt %d: %s", e.Attempt, e.Fault.Message))
	case event.RetryScheduled:
		v.status, v.until = fmt.Sprintf("retrying: attempt %d in", e.Attempt), e.Until
	case event.WaitStarted:
		v.acted, v.status, v.until = true, "waiting for another", e.Until
	case event.Interrupted:
		v.acted, v.status = true, "waiting for an answer"
	case event.ItemFinished:
		v.items++
	case event.NodeFailed:
		v.failed = true
		b.note(terminal.Red, "✗", e, fmt.Sprintf("failed (%s): %s", e.Failure.Code, e.Failure.Message))
	case event.FellBack:
		b.note(terminal.Yellow, "↳", e, "falls back to "+strings.Join(e.Next, ", "))
	case event.NodeFinished:
		if v.acted && !v.failed {
			b.note(terminal.Green, "✓", e, elapsed(v.started, e.At))
		}
		b.finished++
		delete(b.visits, e.Visit)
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
