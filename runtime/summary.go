package runtime

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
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
	s := &summing{nodes: map[[2]string]*flakiness{}, Summary: Summary{
		Since: since, Ran: map[string]map[event.Status]int{},
		Failed: []RunNote{}, Healed: []RunNote{}, Open: []RunNote{}, Flaky: []FlakyNode{}, Unreadable: []RunNote{},
	}}
	const groupsAtOnce = 3 // a SQLite store has four connections for reading
	reading, ctx := errgroup.WithContext(ctx)
	reading.SetLimit(groupsAtOnce)
	surveyErr := e.survey(ctx, since, func(group store.Group) {
		reading.Go(func() error {
			tallies, err := e.tallies(ctx, group, since)
			if err != nil {
				return err
			}
			s.addAll(tallies)
			return nil
		})
	})
	if err := cmp.Or(reading.Wait(), surveyErr); err != nil {
		return nil, err
	}
	return s.sorted(), nil
}

// survey is [store.Pager.Survey], for any store.
func (e *Engine) survey(ctx context.Context, since time.Time, visit func(store.Group)) error {
	seen := map[string]bool{}
	if pager, can := e.store.(store.Pager); can {
		err := pager.Survey(ctx, since, func(group store.Group) {
			for i := range group.Runs {
				seen[group.Runs[i].ID] = true
			}
			visit(group)
		})
		if err == nil { // or the lists give the rest, and they wait for a store that is away
			return nil
		}
	}
	for _, filter := range []store.Filter{{UpdatedSince: since}, {WithDeadLetters: true}, {Statuses: []event.Status{event.Paused, event.Killed}}} {
		rows, err := e.List(ctx, filter)
		if err != nil {
			return err
		}
		visit(store.Group{Runs: slices.DeleteFunc(rows, func(row store.Run) bool {
			twice := seen[row.ID]
			seen[row.ID] = true
			return twice
		})})
	}
	return nil
}

// summing is a summary that takes its runs in any order.
type summing struct {
	mu sync.Mutex
	Summary
	nodes map[[2]string]*flakiness // by graph and node
}

type flakiness struct {
	FlakyNode
	latestIn RunNote // of two failures at one time, that of the newer run counts
}

func newestFirst(a, b RunNote) int {
	return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(b.ID, a.ID))
}

func (s *summing) addAll(tallies []tally) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range tallies {
		switch t := &tallies[i]; {
		case t.err == nil:
			s.add(t)
		case t.err.Code != event.RunNotFound: // one pruned meanwhile is no error
			s.Unreadable = append(s.Unreadable, noteOn(*t.row, nil, t.err))
		}
	}
}

func (s *summing) sorted() *Summary {
	for _, notes := range [][]RunNote{s.Failed, s.Healed, s.Open, s.Unreadable} {
		slices.SortFunc(notes, newestFirst)
	}
	for _, n := range s.nodes {
		if n.Failed > 0 {
			s.Flaky = append(s.Flaky, n.FlakyNode)
		}
	}
	slices.SortFunc(s.Flaky, func(a, b FlakyNode) int {
		return cmp.Or(b.Failed-a.Failed, cmp.Compare(a.Graph, b.Graph), cmp.Compare(a.Node, b.Node))
	})
	return &s.Summary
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

func (s *summing) add(t *tally) {
	row, outcome, prospect := *t.row, t.outcome(), t.prospect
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
	if healed := t.healed(); healed != nil {
		s.Healed = append(s.Healed, noteOn(row, healed, nil))
	}
	s.addAttempts(t)
}

func (s *summing) addAttempts(t *tally) {
	graph, run := t.row.Graph, RunNote{ID: t.row.ID, Started: t.row.Created}
	for _, own := range t.nodes {
		key := [2]string{graph, own.Node}
		n := s.nodes[key]
		if n == nil {
			n = &flakiness{FlakyNode: FlakyNode{Graph: graph, Node: own.Node}}
			s.nodes[key] = n
		}
		n.Attempts, n.Failed = n.Attempts+own.Attempts, n.Failed+own.Failed
		if own.Failed > 0 && cmp.Or(own.LatestAt.Compare(n.LatestAt), newestFirst(n.latestIn, run)) > 0 {
			n.Code, n.LatestAt, n.latestIn = own.Code, own.LatestAt, run
		}
	}
	for model, usage := range t.usage {
		if s.Usage == nil {
			s.Usage = map[string]map[string]event.Usage{}
		}
		if s.Usage[graph] == nil {
			s.Usage[graph] = map[string]event.Usage{}
		}
		s.Usage[graph][model] = s.Usage[graph][model].Plus(usage)
	}
}
