package chronicle

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
)

const rowsAtOnce = 50

// Row is a step, on the timeline or in a list.
type Row struct {
	ID      int          `json:"id"`
	Label   string       `json:"label"`
	State   story.State  `json:"state,omitempty"` // a walk has none
	Start   int64        `json:"start"`
	End     int64        `json:"end"` // now, if it is under way
	Summary string       `json:"summary,omitempty"`
	Usage   *event.Usage `json:"usage,omitempty"`
	Bars    []Bar        `json:"bars,omitempty"`
	Holds   int          `json:"holds,omitempty"`  // how many steps are directly inside it
	Inside  *List[Row]   `json:"inside,omitempty"` // if it is open
}

// Bar is an attempt or a wait, or several that ended alike and lie close together.
type Bar struct {
	State story.State `json:"state"`
	Start int64       `json:"start"`
	End   int64       `json:"end"`
	Count int         `json:"count"`
}

// stateOf is how a step stands. One that has not ended is under way only while all around it is.
func (v *view) stateOf(s *step) story.State {
	live := v.live && s.itsWalk() == v.latestWalk()
	switch {
	case live && s.running > 0:
		return story.Running
	case v.asking[s]:
		return story.Waiting
	case s.ending() != "":
		return s.ending()
	case !live:
		return story.CutOff
	}
	for around := range s.outwards() {
		if ending := around.ending(); ending == story.Cancelled {
			return ending
		} else if ending != "" {
			return story.CutOff
		}
	}
	if s.waitsUntil.After(v.now) {
		return story.Waiting
	}
	return story.Running
}

func (v *view) endOf(s *step) time.Time {
	if state := v.stateOf(s); state == story.Running || state == story.Waiting {
		return latestOf(v.now, s.latest)
	}
	return s.latest
}

func latestOf(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// branch is a row with the rows inside it, as far as they are open.
func (v *view) branch(s *step) Row {
	row := v.row(s)
	row.Bars = v.bars(s)
	if s == v.latestWalk() || (len(s.inside) > 0 && slices.Contains(v.Open, s.id)) {
		row.Inside = new(listOf(&v.Query, fmt.Sprint("timeline", s.id), rowsAtOnce, 0, v.wanted(s.inside), v.branch))
	}
	return row
}

func (v *view) wanted(steps []*step) []*step {
	if !v.OnlyTrouble {
		return steps
	}
	return slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.troubles == 0 && s.ending() != story.Failed })
}

func (v *view) row(s *step) Row {
	row := Row{ID: s.id, Label: s.label(), Start: millis(s.start), End: millis(v.endOf(s)), Summary: v.summary(s), Holds: len(s.inside)}
	if s.walk == nil {
		row.State = v.stateOf(s)
	}
	row.Usage = counted(s.usage)
	return row
}

// counted is nil without tokens. An endpoint that sends no counts has not used none.
func counted(usage event.Usage) *event.Usage {
	if usage.PromptTokens+usage.CompletionTokens == 0 {
		return nil
	}
	return &usage
}

// summary has what the state alone does not say.
func (v *view) summary(s *step) string {
	var parts []string
	say := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	if s.walk != nil {
		say(s.walk.Resumes > 0, "resumed %d×", s.walk.Resumes)
		return strings.Join(parts, "")
	}
	failedItems := 0
	for _, item := range s.items {
		if item.ending() == story.Failed {
			failedItems++
		}
	}
	say(failedItems > 0, "%d of %d items failed", failedItems, len(s.items))
	say(failedItems == 0 && len(s.items) > 1, "%d items", len(s.items))

	attempts, reused, asks := map[story.State]int{}, false, ""
	count, noun := 0, "attempts"
	for _, m := range s.moments {
		switch {
		case m.attempt != nil:
			attempts[v.attemptState(m)]++
			if count++; m.attempt.Label != "" { // a model's turns and its tools' calls are no retries
				noun = "requests"
			}
		case m.kind == event.OutcomeReused:
			reused = true
		case v.open[m] && m.label != "":
			asks = "for approval"
		case v.open[m]:
			asks = "for an answer"
		}
	}
	failed, cutOff := attempts[story.Failed], attempts[story.CutOff]
	if asks != "" && v.stateOf(s) != story.Waiting { // or it follows that word
		asks = "waiting " + asks
	}
	say(asks != "", "%s", asks)
	say(failed > 0 && count > 1, "%d of %d %s failed", failed, count, noun)
	say(failed == 0 && count > 1, "%d %s", count, noun)
	say(cutOff > 0 && count > 1, "%d cut off", cutOff)
	say(reused, "reused")
	if s.ending() == story.FellBack {
		say(true, "to %s", strings.Join(s.visit.Fallback, ", "))
	}
	say(len(s.inside) > 0 && s.troubles > 0 && s.ending() == story.Succeeded, "with failures inside")
	return strings.Join(parts, ", ")
}

// attemptState knows that the attempts of a killed run do not go on.
func (v *view) attemptState(m *moment) story.State {
	if m.attempt.State == story.Running && !v.live {
		return story.CutOff
	}
	return m.attempt.State
}

// endOfMoment is zero for a moment that takes no time.
func (v *view) endOfMoment(m *moment, endOfStep time.Time) time.Time {
	switch {
	case !m.ended.IsZero():
		return m.ended
	case m.attempt == nil && !m.isTimer() && m.kind != event.Interrupted:
		return time.Time{}
	case !m.until.IsZero() && m.until.Before(endOfStep):
		return m.until
	}
	return endOfStep
}

func (v *view) bars(s *step) (bars []Bar) {
	const most = 100 // before some are joined
	end := v.endOf(s)
	near, latest := end.Sub(s.start).Milliseconds()/most, map[story.State]int{}
	for _, m := range s.moments {
		bar := Bar{State: story.Waiting, Start: millis(m.at), End: millis(v.endOfMoment(m, end)), Count: 1}
		if m.attempt != nil {
			bar.State = v.attemptState(m)
		}
		at, seen := latest[bar.State]
		switch {
		case bar.End == 0:
		case seen && len(s.moments) > most && bar.Start-bars[at].End <= near:
			bars[at].End = max(bars[at].End, bar.End)
			bars[at].Count++
		default:
			latest[bar.State] = len(bars)
			bars = append(bars, bar)
		}
	}
	return bars
}
