package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store/internal/index"
)

// Finder is a store that finds runs by their inputs. It heeds [NewRun.Inputs] and
// [Commit.Questions]. The stores of this module are Finders.
type Finder interface {
	// Find returns rows in the order of [Store.List].
	Find(ctx context.Context, query Query) ([]Found, error)
}

// Query picks runs. Each field that is set narrows it. docs/runs.md has the exact rules.
type Query struct {
	Filter
	// Search is the start of a run's id, or text after its last hyphen, or within its thread's id or an
	// input's value. Case does not count.
	Search string
	// Inputs are of the form NAME=VALUE. A run must have each of them exactly.
	Inputs []string
	Thread string
	// NeedsPerson picks the runs that are paused, failed or killed, those that are
	// running with an open question, and those that have ended with dead letters.
	NeedsPerson bool
}

// Found is a run's row with its inputs.
type Found struct {
	Run
	// Inputs is a JSON object, in which long values are shortened. A store gives nil
	// for a run of an earlier release, until an engine has read that run's journal.
	Inputs json.RawMessage `json:"inputs"`
}

func (r Run) needsPerson() bool {
	switch r.Status {
	case event.Paused, event.Failed, event.Killed:
		return true
	case event.Running:
		return r.Questions > 0
	}
	return r.DeadLetters > 0
}

func (m *memory) Find(_ context.Context, query Query) (found []Found, _ error) {
	search := index.NewSearch(query.Search, query.Inputs)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.runs {
		row := r.row()
		if query.matches(row) && search.Matches(r.entry) && (query.Thread == "" || row.ThreadID == query.Thread) && (!query.NeedsPerson || row.needsPerson()) {
			found = append(found, Found{row, r.entry.Shown})
		}
	}
	slices.SortFunc(found, func(a, b Found) int { return newestFirst(a.Run, b.Run) })
	if query.Limit > 0 && len(found) > query.Limit {
		found = found[:query.Limit]
	}
	return found, nil
}
