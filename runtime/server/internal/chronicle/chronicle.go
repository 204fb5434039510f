// Package chronicle keeps all that a run has done, as a tree for the viewer to page through.
//
// The fold of package story says what each event means, and forgets the past. A
// chronicle keeps that past, but no result or request: it has their sequence
// numbers. A replay goes along with the fold, since only the scheduler knows an
// item's value, and which item a subgraph runs for.
package chronicle

import (
	"context"
	"iter"
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/story"
)

// Reader gives a run's events after a sequence number.
type Reader interface {
	Events(ctx context.Context, id string, after int64) iter.Seq2[event.Event, error]
}

// Chronicle is of one run. It is not safe for concurrent use.
type Chronicle struct {
	runID   string
	program *sched.Program
	// machine is nil once the run has ended or paused, since it holds the run's whole state.
	machine *sched.Machine
	// placements are those of the step that the machine has taken, and the tree has not.
	placements []sched.Placement
	tree
}

// tree is all that a chronicle forgets when it starts over.
type tree struct {
	seq      int64
	fold     story.Fold
	settings event.Settings // that the run started with
	steps    []*step        // by id
	walks    []*step
	visits   map[int]*step // by the events' number
	byNode   map[string][]*step
	// innerItems has, for a visit that is about to start in a subgraph, the index of the item around it.
	innerItems map[int]int
	attempts   map[*story.Attempt]*moment // that are running
	questions  map[string]*moment
	// fallingTo has the visits that fell back to a node that has not started yet.
	fallingTo map[target][]*step
	// earlierGaps are the dead letters that each repair began with.
	earlierGaps []trouble
	outcome     *event.Outcome // nil while the run goes on
}

// target is a node in one run of its graph.
type target struct {
	around *step
	node   string
}

// New returns a chronicle that has read nothing yet.
func New(program *sched.Program, runID string) *Chronicle {
	return &Chronicle{runID: runID, program: program}
}

// Seq is the sequence number of the latest event that it has read.
func (c *Chronicle) Seq() int64 { return c.seq }

// CatchUp reads the events that are new. After an error it starts over the next time.
func (c *Chronicle) CatchUp(ctx context.Context, reader Reader) error {
	if c.machine == nil || !c.readOn(ctx, reader) {
		journal := sched.Steps(reader.Events(ctx, c.runID, 0))
		options := sched.RestoreOptions{OnStep: c.addStep, OnPlacement: func(p sched.Placement) { c.placements = append(c.placements, p) }}
		c.placements = nil
		machine, err := sched.RestoreFrom(c.program, c.runID, journal, options)
		if err != nil {
			c.machine, c.tree = nil, tree{}
			return err
		}
		c.machine = machine
	}
	if c.outcome != nil {
		c.machine = nil
	}
	return nil
}

// readOn reports false if the run must be read from its start.
func (c *Chronicle) readOn(ctx context.Context, reader Reader) bool {
	for events, err := range sched.Steps(reader.Events(ctx, c.runID, c.seq)) {
		if err != nil || !c.machine.CatchUp(events) {
			return false
		}
		if len(events) > 0 {
			c.addStep(events)
		}
	}
	return true
}

func (c *Chronicle) addStep(events []event.Event) {
	if events[0].Seq == 1 { // a replay starts over at the first repair
		c.tree = tree{
			settings: *events[0].Settings, visits: map[int]*step{}, byNode: map[string][]*step{}, innerItems: map[int]int{},
			attempts: map[*story.Attempt]*moment{}, questions: map[string]*moment{}, fallingTo: map[target][]*step{},
		}
		c.settings.Rerun, c.settings.Thread = withoutOutcomes(c.settings.Rerun), nil
	}
	waiting := c.placements
	for i := range events {
		e := &events[i]
		c.add(e)
		for len(waiting) > 0 && waiting[0].After <= e.Seq {
			c.place(waiting[0])
			waiting = waiting[1:]
		}
	}
	c.placements = slices.Delete(c.placements, 0, len(c.placements))
}

func withoutOutcomes(rerun *event.Rerun) *event.Rerun {
	if rerun == nil {
		return nil
	}
	return &event.Rerun{Of: rerun.Of}
}

func (t *tree) place(p sched.Placement) {
	if p.Inner != 0 {
		t.innerItems[p.Inner] = p.Index
		return
	}
	visit := t.visits[p.Visit]
	visit.triedAgain = visit.visit.State == story.Failed
	if p.Index >= 0 {
		item := t.itemOf(visit, p.Index)
		item.name, item.value = nameOf(p.Item)
		item.item = nil
	}
}

func (t *tree) add(e *event.Event) {
	if e.Type == event.RepairStarted {
		t.earlierGaps = append(t.earlierGaps, t.locate(t.outcome.DeadLetters, true)...)
	}
	change := t.fold.Add(e)
	t.seq, t.outcome = e.Seq, change.Walk.Outcome
	if len(t.walks) == 0 || t.latestWalk().walk != change.Walk {
		walk := t.newStep(nil, e.At)
		walk.walk, walk.failed = change.Walk, map[failureKey][]*moment{}
		t.walks = append(t.walks, walk)
	}
	t.latestWalk().latest = e.At
	for _, attempt := range change.Attempts {
		if attempt.State != story.Running {
			t.endAttempt(attempt, e)
		}
	}
	if change.Visit != nil {
		t.addToVisit(e, change)
	}
}

func (t *tree) addToVisit(e *event.Event, change story.Change) {
	visit := t.visitOf(e, change.Visit)
	visit.triedAgain = visit.triedAgain && e.Type != event.NodeFailed
	s := visit
	if e.Index != nil {
		s = t.itemOf(visit, *e.Index)
	}
	if change.Item != nil && change.Item.Ended {
		s.item = change.Item
	}
	busy := s
	if e.Type == event.NodeFailed { // an item's failure is told only when all items have ended
		busy = visit
	}
	for around := range busy.outwards() {
		around.latest = e.At
	}
	if change.FellBack {
		for _, name := range e.Next {
			to := target{visit.parent, siblingPath(e.Node, name)}
			t.fallingTo[to] = append(t.fallingTo[to], visit)
		}
	}
	t.addMoment(s, e, change)
}

func (t *tree) latestWalk() *step { return t.walks[len(t.walks)-1] }

func (t *tree) visitOf(e *event.Event, v *story.Visit) *step {
	if known := t.visits[e.Visit]; known != nil {
		return known
	}
	parent := t.latestWalk()
	if around := t.visits[e.Parent]; around != nil {
		parent = around
		if index := t.innerItems[e.Visit]; index >= 0 {
			parent = t.itemOf(around, index)
		}
		delete(t.innerItems, e.Visit)
	}
	s := t.newStep(parent, e.At)
	s.node, s.visit, s.call = e.Node, v, e.Call
	t.visits[e.Visit], t.byNode[e.Node] = s, append(t.byNode[e.Node], s)
	here := target{parent, e.Node}
	for _, fallen := range t.fallingTo[here] {
		fallen.fellTo = append(fallen.fellTo, s)
	}
	delete(t.fallingTo, here)
	return s
}

func (t *tree) itemOf(visit *step, index int) *step {
	if known := visit.items[index]; known != nil {
		return known
	}
	if visit.items == nil {
		visit.items = map[int]*step{}
	}
	s := t.newStep(visit, t.latestWalk().latest)
	s.node, s.index = visit.node, &index
	visit.items[index] = s
	return s
}
