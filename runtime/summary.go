package runtime

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/story"
)

// Summary is what happened since a time, and what still needs someone. Its lists
// of runs have the newest first.
type Summary struct {
	Since time.Time `json:"since"`
	// Ran counts the runs that were started or changed, by graph and status.
	Ran    map[string]map[event.Status]int `json:"ran"`
	Failed []RunNote                       `json:"failed"`
	Healed []RunNote                       `json:"healed"`
	// Open has, whatever their age, the runs with dead letters and those that are paused or killed.
	Open []RunNote `json:"open"`
	// Flaky has the nodes with failed attempts, the one with the most first.
	Flaky      []FlakyNode `json:"flaky"`
	Unreadable []RunNote   `json:"unreadable"`
}

// RunNote is a run in a [Summary].
type RunNote struct {
	ID     string       `json:"run_id"`
	Graph  string       `json:"graph"`
	Status event.Status `json:"status"`
	// Nodes are the sources that healed or are missing, and the nodes that ask.
	Nodes []string     `json:"nodes"`
	Error *event.Error `json:"error"`
}

// FlakyNode counts a node's attempts in the runs of a [Summary].
type FlakyNode struct {
	Graph    string     `json:"graph"`
	Node     string     `json:"node"`
	Attempts int        `json:"attempts"`
	Failed   int        `json:"failed_attempts"`
	Code     event.Code `json:"latest_code"`
}

// Summary reads the runs that changed since a time, and those that are open.
// A run that cannot be read is listed as such.
func (e *Engine) Summary(ctx context.Context, since time.Time) (*Summary, error) {
	rows := map[string]store.Run{}
	for _, filter := range []store.Filter{{UpdatedSince: since}, {WithDeadLetters: true}, {Statuses: []event.Status{event.Paused, event.Killed}}} {
		found, err := e.List(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, row := range found {
			rows[row.ID] = row
		}
	}
	s := &Summary{Since: since, Ran: map[string]map[event.Status]int{}, Failed: []RunNote{}, Healed: []RunNote{}, Open: []RunNote{}, Unreadable: []RunNote{}}
	nodes := map[[2]string]*FlakyNode{}
	for _, row := range slices.SortedFunc(maps.Values(rows), func(a, b store.Run) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(b.ID, a.ID)) }) {
		events, err := e.events(ctx, row, 0)
		switch {
		case err == nil:
			s.add(row, story.Tell(events), nodes)
		case err.Code == event.CheckpointCorrupted || err.Code == event.SchemaVersion:
			s.Unreadable = append(s.Unreadable, RunNote{row.ID, row.Graph, row.Status, []string{}, err})
		case err.Code != event.RunNotFound: // one pruned meanwhile is no error
			return nil, err
		}
	}
	s.Flaky = []FlakyNode{}
	for _, n := range nodes {
		if n.Failed > 0 {
			s.Flaky = append(s.Flaky, *n)
		}
	}
	slices.SortFunc(s.Flaky, func(a, b FlakyNode) int {
		return cmp.Or(b.Failed-a.Failed, cmp.Compare(a.Graph, b.Graph), cmp.Compare(a.Node, b.Node))
	})
	return s, nil
}

func (s *Summary) add(row store.Run, walks []*story.Walk, nodes map[[2]string]*FlakyNode) {
	note := func(nodes []string, err *event.Error) RunNote {
		return RunNote{row.ID, row.Graph, row.Status, append([]string{}, slices.Compact(slices.Sorted(slices.Values(nodes)))...), err}
	}
	outcome := cmp.Or(walks[len(walks)-1].Outcome, &event.Outcome{})
	if row.DeadLetters > 0 || row.Status == event.Paused || row.Status == event.Killed {
		var waiting []string
		for _, gap := range outcome.DeadLetters {
			waiting = append(waiting, gap.Source)
		}
		for _, question := range outcome.Interrupts {
			waiting = append(waiting, question.Node)
		}
		s.Open = append(s.Open, note(waiting, outcome.Error))
	}
	if row.Updated.Before(s.Since) {
		return
	}
	if s.Ran[row.Graph] == nil {
		s.Ran[row.Graph] = map[event.Status]int{}
	}
	if s.Ran[row.Graph][row.Status]++; outcome.Error != nil {
		s.Failed = append(s.Failed, note(nil, outcome.Error))
	}
	var healed []string
	for _, w := range slices.Backward(walks) {
		if w.Latest.Before(s.Since) {
			break
		}
		healed = append(healed, w.Healed...)
		for _, n := range w.Nodes {
			key := [2]string{row.Graph, n.Name}
			flaky := cmp.Or(nodes[key], &FlakyNode{Graph: row.Graph, Node: n.Name})
			if flaky.Attempts, flaky.Failed, nodes[key] = flaky.Attempts+n.Attempts, flaky.Failed+n.Faults, flaky; flaky.Code == "" && n.Fault != nil {
				flaky.Code = n.Fault.Code
			}
		}
	}
	if healed != nil {
		s.Healed = append(s.Healed, note(healed, nil))
	}
}
