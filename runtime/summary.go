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
	// Usage is that of the replies that came in this time, by graph and model. It is nil if there were none.
	Usage map[string]map[string]event.Usage `json:"usage,omitempty"`
}

// RunNote is a run in a [Summary].
type RunNote struct {
	ID      string       `json:"run_id"`
	Graph   string       `json:"graph"`
	Status  event.Status `json:"status"`
	Started time.Time    `json:"started_at"`
	// Nodes are the sources that healed or are missing, and Asking the nodes with an open question.
	Nodes  []string     `json:"nodes"`
	Asking []string     `json:"asking"`
	Error  *event.Error `json:"error"`
	// Answered has the nodes whose answers wait for a resume. They are not among Asking.
	Answered []string `json:"answered,omitempty"`
	// LeftBehind is as in a [Prospect]. Such a run asks nothing.
	LeftBehind bool `json:"left_behind,omitempty"`
}

// FlakyNode counts the attempts that a node made in the time of a [Summary].
type FlakyNode struct {
	Graph    string     `json:"graph"`
	Node     string     `json:"node"`
	Attempts int        `json:"attempts"`
	Failed   int        `json:"failed_attempts"`
	Code     event.Code `json:"latest_code"`
	LatestAt time.Time  `json:"latest_at"` // of a failed attempt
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
		var prospect Prospect
		if err == nil && isOpen(row) {
			prospect, err = e.prospect(ctx, row)
		}
		switch {
		case err == nil:
			s.add(row, events, prospect, nodes)
		case err.Code == event.CheckpointCorrupted || err.Code == event.SchemaVersion:
			s.Unreadable = append(s.Unreadable, noteOn(row, nil, err))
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

func noteOn(row store.Run, nodes []string, err *event.Error) RunNote {
	return RunNote{ID: row.ID, Graph: row.Graph, Status: row.Status, Started: row.Created, Nodes: distinct(nodes), Asking: []string{}, Error: err}
}

func distinct(names []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}

func isOpen(row store.Run) bool {
	return row.DeadLetters > 0 || row.Status == event.Paused || row.Status == event.Killed
}

func (s *Summary) add(row store.Run, events []event.Event, prospect Prospect, nodes map[[2]string]*FlakyNode) {
	outcome := latestOutcome(events)
	if isOpen(row) {
		var missing, asking, answered []string
		for _, gap := range outcome.DeadLetters {
			missing = append(missing, gap.Source)
		}
		for _, question := range outcome.Interrupts {
			switch {
			case prospect.LeftBehind:
			case slices.Contains(prospect.Answered, question.ID):
				answered = append(answered, question.Node)
			default:
				asking = append(asking, question.Node)
			}
		}
		note := noteOn(row, missing, outcome.Error)
		note.Asking, note.Answered, note.LeftBehind = distinct(asking), distinct(answered), prospect.LeftBehind
		s.Open = append(s.Open, note)
	}
	if row.Updated.Before(s.Since) {
		return
	}
	if s.Ran[row.Graph] == nil {
		s.Ran[row.Graph] = map[event.Status]int{}
	}
	if s.Ran[row.Graph][row.Status]++; outcome.Error != nil {
		s.Failed = append(s.Failed, noteOn(row, nil, outcome.Error))
	}
	var healed []string
	for _, w := range slices.Backward(story.Tell(events)) {
		if w.Latest.Before(s.Since) {
			break
		}
		if healed = append(healed, w.Healed...); w.ForkedFrom != "" {
			break // the walks before are the other run's
		}
	}
	if healed != nil {
		s.Healed = append(s.Healed, noteOn(row, healed, nil))
	}
	s.countAttempts(row.Graph, events, nodes)
}

// latestOutcome has, for a run that has gone on since it last ended, only the gaps of then.
func latestOutcome(events []event.Event) *event.Outcome {
	for i := len(events) - 1; i >= 0; i-- {
		switch o := events[i].Outcome; {
		case o == nil:
		case i == len(events)-1:
			return o
		default:
			return &event.Outcome{DeadLetters: o.DeadLetters}
		}
	}
	return &event.Outcome{}
}

// countAttempts leaves out those that a fork has copied.
func (s *Summary) countAttempts(graph string, events []event.Event, nodes map[[2]string]*FlakyNode) {
	for i := len(events) - 1; i >= 0 && events[i].Type != event.RunForked && !events[i].At.Before(s.Since); i-- {
		e := &events[i]
		if e.Type != event.AttemptSucceeded && e.Type != event.AttemptFailed {
			continue
		}
		s.addUsage(graph, e)
		key := [2]string{graph, e.Node}
		if nodes[key] == nil {
			nodes[key] = &FlakyNode{Graph: graph, Node: e.Node}
		}
		n := nodes[key]
		if n.Attempts++; e.Fault == nil {
			continue
		}
		if n.Failed++; e.At.After(n.LatestAt) {
			n.Code, n.LatestAt = e.Fault.Code, e.At
		}
	}
}

func (s *Summary) addUsage(graph string, e *event.Event) {
	if e.Usage == nil {
		return
	}
	if s.Usage == nil {
		s.Usage = map[string]map[string]event.Usage{}
	}
	if s.Usage[graph] == nil {
		s.Usage[graph] = map[string]event.Usage{}
	}
	s.Usage[graph][e.Label] = s.Usage[graph][e.Label].Plus(*e.Usage)
}
