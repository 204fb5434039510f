package chronicle

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// step is a walk, a visit or an item. A walk holds visits. A visit holds its
// items, and a visit or an item holds the visits of its subgraphs.
type step struct {
	id            int // the same whenever the run is read
	parent        *step
	inside        []*step
	moments       []*moment
	node          string // its path; empty for a walk
	start, latest time.Time

	// These count what is inside it too.
	running    int // attempts
	troubles   int // failed attempts and failures
	waitsUntil time.Time
	usage      event.Usage

	// Of a walk.
	walk   *story.Walk
	failed map[failureKey][]*moment

	// Of a visit.
	visit      *story.Visit
	call       int // of the tool whose subgraph it is in
	items      map[int]*step
	fellTo     []*step
	triedAgain bool // since it failed; the fold hears of that only when a subgraph has ended

	// Of an item.
	index       *int
	name, value string      // value is empty if the name says it all
	item        *story.Item // nil until it has ended
}

func (t *tree) newStep(parent *step, at time.Time) *step {
	s := &step{id: len(t.steps), parent: parent, start: at, latest: at}
	t.steps = append(t.steps, s)
	if parent != nil {
		parent.inside = append(parent.inside, s)
	}
	return s
}

// outwards gives the step and those around it, up to its walk.
func (s *step) outwards() iter.Seq[*step] {
	return func(yield func(*step) bool) {
		for around := s; around != nil && yield(around); {
			around = around.parent
		}
	}
}

func (s *step) itsWalk() *step {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// itsVisit is the step itself, unless that is an item.
func (s *step) itsVisit() *step {
	if s.index != nil {
		return s.parent
	}
	return s
}

// ending is how the step has ended, or "" if it has not.
func (s *step) ending() story.State {
	switch {
	case s.item != nil && s.item.Cancelled:
		return story.Cancelled
	case s.item != nil && s.item.Failure != nil:
		return story.Failed
	case s.item != nil:
		return story.Succeeded
	case s.visit == nil, s.visit.State == story.Running, s.visit.State == story.Waiting:
		return ""
	case s.visit.State == story.Failed && s.triedAgain:
		return ""
	}
	return s.visit.State
}

// label tells the step from the others in the one around it.
func (s *step) label() string {
	switch {
	case s.walk != nil && s.walk.Repair > 0:
		return fmt.Sprintf("Repair %d", s.walk.Repair)
	case s.walk != nil:
		return "Run"
	case s.index != nil:
		return cmp.Or(s.name, fmt.Sprintf("item %d", *s.index))
	}
	label := strings.TrimPrefix(s.node, s.parent.node+"/")
	if s.call > 0 {
		label += fmt.Sprintf(", call %d", s.call)
	}
	if s.visit.Pass > 0 {
		label += fmt.Sprintf(", pass %d", s.visit.Pass)
	}
	return label
}

// fullName gives "each › b.pdf › fetch". It is the same in every walk.
func (s *step) fullName() string {
	var labels []string
	for around := range s.outwards() {
		if around.walk == nil {
			labels = append(labels, around.label())
		}
	}
	slices.Reverse(labels)
	return strings.Join(labels, " › ")
}

// siblingPath is the path of another node in the graph of the node at a path.
func siblingPath(of, name string) string { return path.Join(path.Dir(of), name) }

// nameOf names an item by its value: an object by the field that people name things with.
func nameOf(item any) (name, value string) {
	const longestName, longestValue = 60, 1000
	value = jsonvalue.Text(item)
	name = value
	if fields, isObject := item.(map[string]any); isObject {
		for _, field := range []string{"name", "title", "id", "key", "url"} {
			switch fields[field].(type) {
			case nil, bool, []any, map[string]any:
				continue
			}
			name = jsonvalue.Text(fields[field])
			break
		}
	}
	name = clip(strings.Join(strings.Fields(clip(name, longestValue)), " "), longestName)
	if name == value {
		return name, ""
	}
	return name, clip(value, longestValue)
}

// clip copies what it keeps, so that the whole can be freed.
func clip(text string, most int) string {
	count := 0
	for at := range text {
		if count++; count > most {
			return text[:at] + "…"
		}
	}
	return text
}
