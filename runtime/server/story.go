package server

// The viewer follows a run's story, which is folded here, and not its events.
// The route and its records are the viewer's own, and no part of the API.
// viewer/history.js has the same types.

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
)

// streamStory is [server.stream] with a [changeRecord] in place of each event.
func (s *server) streamStory(w http.ResponseWriter, r *http.Request) error {
	return s.follow(w, r, new(storyFeed))
}

// storyFeed folds a run for one client. It always begins at the run's start, also
// for a client that rejoins.
type storyFeed struct {
	fold story.Fold
	seq  int64 // of the last event that it folded
}

// sendStory folds an event, and sends what that changed if the client lacks it.
func (f *follower) sendStory(e *event.Event) {
	if e.Seq != f.story.seq+1 { // it was read only for the run's outcome
		return
	}
	f.story.seq = e.Seq
	change := f.story.fold.Add(e)
	if e.Seq > f.sent {
		f.send(fmt.Sprintf("id: %d\n", e.Seq), "change", recordChange(e, change))
		f.sent = e.Seq
	}
}

// changeRecord has what one event changed. Times are Unix milliseconds.
type changeRecord struct {
	Seq      int64           `json:"seq"`
	Inputs   object          `json:"inputs,omitempty"`
	Env      object          `json:"env,omitempty"`
	Walk     walkRecord      `json:"walk"`
	Node     *nodeRecord     `json:"node,omitempty"`
	Attempts []attemptRecord `json:"attempts,omitempty"`
	Note     *noteRecord     `json:"note,omitempty"` // on Node
}

type walkRecord struct {
	Number  int   `json:"number"` // 0 for the run, and then each repair's
	Start   int64 `json:"start"`
	End     int64 `json:"end"`
	Resumes int   `json:"resumes"`
}

type nodeRecord struct {
	Name     string   `json:"name"`
	Reused   int      `json:"reused,omitempty"`
	Fallback []string `json:"fallback,omitempty"` // if it has just fallen back
	// Approvals counts the calls of the visit that wait for one.
	Approvals int `json:"approvals"`
}

type attemptRecord struct {
	ID      int                 `json:"id"`
	Node    string              `json:"node"`
	Number  int                 `json:"number"`
	Label   string              `json:"label,omitempty"`
	Call    int                 `json:"call,omitempty"` // of the tool that it is, or whose subgraph has it
	Pass    int                 `json:"pass,omitempty"`
	Index   *int                `json:"index,omitempty"`
	State   story.State         `json:"state"`
	Start   int64               `json:"start"`
	End     int64               `json:"end,omitempty"`
	Result  any                 `json:"result,omitempty"`
	Meta    object              `json:"meta,omitempty"`
	Fault   *event.Fault        `json:"fault,omitempty"`
	Breaker event.BreakerChange `json:"breaker,omitempty"`
}

type noteRecord struct {
	Text  string      `json:"text"`
	State story.State `json:"state,omitempty"`
	Value *any        `json:"value,omitempty"`
	Until int64       `json:"until,omitempty"`
}

func recordChange(e *event.Event, change story.Change) changeRecord {
	w := change.Walk
	record := changeRecord{Seq: e.Seq, Walk: walkRecord{w.Repair, millis(w.Started), millis(w.Latest), w.Resumes}}
	if e.Settings != nil {
		record.Inputs, record.Env = e.Settings.Inputs, e.Settings.Env
	}
	if v := change.Visit; v != nil {
		record.Node = &nodeRecord{Name: v.Node.Name, Reused: v.Node.Reused, Approvals: len(v.Approvals)}
		if change.FellBack {
			record.Node.Fallback = v.Fallback
		}
	}
	for _, attempt := range change.Attempts {
		record.Attempts = append(record.Attempts, recordAttempt(attempt))
	}
	if note := story.NoteOn(e); note != nil {
		if v := change.Visit; v != nil && v.Call > 0 {
			note.Text = fmt.Sprintf("In call %d: %s", v.Call, note.Text)
		}
		record.Note = &noteRecord{note.Text, note.State, note.Value, millis(note.Until)}
	}
	return record
}

func recordAttempt(a *story.Attempt) attemptRecord {
	record := attemptRecord{
		ID: a.ID, Node: a.Visit.Node.Name, Number: a.Number, Label: a.Label, Call: cmp.Or(a.Call, a.Visit.Call), Pass: a.Visit.Pass, State: a.State,
		Start: millis(a.Started), End: millis(a.Ended), Result: a.Result, Meta: a.Meta, Fault: a.Fault, Breaker: a.Breaker,
	}
	if a.Item != nil {
		record.Index = &a.Item.Index
	}
	return record
}

// millis gives 0 for the zero time.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
