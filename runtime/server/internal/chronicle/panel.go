package chronicle

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
)

// Panel has one step, or else all the runs of a node.
type Panel struct {
	Node string `json:"node"`
	Runs int    `json:"runs"` // of the node, in all walks
	// Rows are the steps inside Step, or else the runs of Node.
	Rows List[Row] `json:"rows"`

	Step    *Row         `json:"step"`
	Around  []Row        `json:"around"` // from the outside in
	Item    string       `json:"item,omitempty"`
	Moments List[Moment] `json:"moments"`
	// Lead is the moment to show first: the cause of a failure, or else the latest attempt. It may be 0.
	Lead int64 `json:"lead"`
}

// Moment is an attempt, or a note.
type Moment struct {
	Seq   int64       `json:"seq"`
	Text  string      `json:"text"`
	State story.State `json:"state,omitempty"`
	Start int64       `json:"start"`
	End   int64       `json:"end,omitempty"`
	Until int64       `json:"until,omitempty"` // to show after the text
	// ValueAt is the sequence number of the event that has its value, or 0.
	ValueAt int64 `json:"value_at,omitempty"`

	AttemptID int                 `json:"attempt_id,omitempty"`
	Fault     *event.Fault        `json:"fault,omitempty"`
	Breaker   event.BreakerChange `json:"breaker,omitempty"`
	Usage     *event.Usage        `json:"usage,omitempty"`
}

func (v *view) panel() *Panel {
	switch runs := v.byNode[v.Node]; {
	case v.Step >= 0 && v.Step < len(v.steps) && v.steps[v.Step].walk == nil:
		return v.stepPanel(v.steps[v.Step])
	case v.Node == "":
		return nil
	case len(runs) == 1:
		return v.stepPanel(runs[0])
	default:
		return &Panel{Node: v.Node, Runs: len(runs), Rows: listOf(&v.Query, "panel", rowsAtOnce, 0, v.wanted(runs), func(s *step) Row {
			row := v.row(s)
			if row.Label = s.fullName(); len(v.walks) > 1 {
				row.Label = s.itsWalk().label() + ": " + row.Label
			}
			return row
		})}
	}
}

func (v *view) stepPanel(s *step) *Panel {
	const momentsAtOnce = 50
	p := &Panel{Node: s.node, Runs: len(v.byNode[s.node]), Step: new(v.row(s)), Around: []Row{}}
	p.Rows = listOf(&v.Query, "panel", rowsAtOnce, 0, v.wanted(s.inside), v.row)
	for around := range s.outwards() {
		if around != s && (around.walk == nil || len(v.walks) > 1) {
			p.Around = slices.Insert(p.Around, 0, Row{ID: around.id, Label: around.label(), Holds: len(around.inside), State: v.row(around).State})
		}
		if p.Item == "" {
			p.Item = around.value
		}
	}
	lead := s.lead()
	if lead >= 0 {
		p.Lead = s.moments[lead].seq
	}
	end := v.endOf(s)
	p.Moments = listOf(&v.Query, "moments", momentsAtOnce, lead, s.moments, func(m *moment) Moment {
		shown := Moment{Seq: m.seq, Text: m.text, State: m.state, Start: millis(m.at), End: millis(v.endOfMoment(m, end)), ValueAt: m.valueAt}
		if m.isTimer() {
			shown.Until = millis(m.until)
		}
		if a := m.attempt; a != nil {
			shown.Text, shown.State = describeAttempt(a), v.attemptState(m)
			shown.AttemptID, shown.Fault, shown.Breaker, shown.Usage = a.ID, a.Fault, a.Breaker, m.usage
		}
		return shown
	})
	return p
}

// lead is the position of the latest failed attempt if something has failed for good, and else of the latest attempt or answer. It may be -1.
func (s *step) lead() int {
	hasFailed := slices.ContainsFunc(s.moments, func(m *moment) bool { return m.state == story.Failed })
	lead := -1
	for i, m := range s.moments {
		isAnswer := m.kind == event.Answered && m.label == "" // and no approval
		if isAnswer || (m.attempt != nil && (!hasFailed || m.attempt.State == story.Failed)) {
			lead = i
		}
	}
	return lead
}

func describeAttempt(a *story.Attempt) string {
	if a.Label == "" {
		return fmt.Sprintf("Attempt %d", a.Number)
	}
	text := a.Label
	if a.Call > 0 {
		text += fmt.Sprintf(", call %d", a.Call)
	}
	if a.Number > 1 {
		text += fmt.Sprintf(", attempt %d", a.Number)
	}
	return text
}
