package chronicle

// A page has a bounded part of the tree, so its size does not grow with the run.
// The viewer's types.js has the same types. Times are Unix milliseconds.

import (
	"cmp"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/story"
)

// Query says which part of a run a person looks at.
type Query struct {
	// From has, by a list's name, the position of its first entry to show.
	From map[string]int
	// Open has the steps whose insides the timeline shows. The latest walk is always open.
	Open []int
	// OnlyTrouble leaves out the steps in which nothing failed.
	OnlyTrouble bool
	// Step or Node is what the panel shows. Step is -1 for none.
	Step int
	Node string
}

// List is a part of a long list.
type List[T any] struct {
	Name    string `json:"name"`
	From    int    `json:"from"`
	Size    int    `json:"size"` // of a whole part
	Total   int    `json:"total"`
	Entries []T    `json:"entries"`
}

// listOf shows the part that the query asks for, or else the one that has a position.
func listOf[From, To any](q *Query, name string, size, position int, all []From, show func(From) To) List[To] {
	if asked, found := q.From[name]; found {
		position = asked
	}
	from := max(min(position, len(all)-1), 0) / size * size
	list := List[To]{Name: name, From: from, Size: size, Total: len(all), Entries: []To{}}
	for _, entry := range all[from:min(from+size, len(all))] {
		list.Entries = append(list.Entries, show(entry))
	}
	return list
}

// Page is what a run's page shows.
type Page struct {
	Stopping    bool                   `json:"stopping"`
	InFinally   bool                   `json:"in_finally"`
	ForkOf      string                 `json:"fork_of,omitempty"`
	RerunOf     string                 `json:"rerun_of,omitempty"`
	Scenario    *string                `json:"scenario"` // of a mocked run; it may have no name
	Error       *Trouble               `json:"error"`
	Questions   List[Question]         `json:"questions"`
	DeadLetters List[Trouble]          `json:"dead_letters"`
	Failures    List[Trouble]          `json:"failures"`
	Healed      List[Trouble]          `json:"healed"`
	Usage       map[string]event.Usage `json:"usage"`
	Walks       List[Row]              `json:"walks"` // the latest first
	Panel       *Panel                 `json:"panel"`
}

// Trouble is a failure, with where it happened and what came of it.
type Trouble struct {
	Place   string     `json:"place"`
	Step    *int       `json:"step"`             // that has its cause
	Source  string     `json:"source,omitempty"` // of its chain, if that is another node
	Code    event.Code `json:"code"`
	Message string     `json:"message"`
	Tier    event.Tier `json:"tier,omitempty"`
	At      int64      `json:"at"`
	Sequel  string     `json:"sequel,omitempty"`
	Covered bool       `json:"covered,omitempty"`
	Repair  int        `json:"repair,omitempty"` // that healed it
}

// Question is one that is open.
type Question struct {
	event.Interrupt
	Place string `json:"place"`
	Until int64  `json:"until,omitempty"`
}

// view is the tree at one time.
type view struct {
	*tree
	Query
	live   bool // a process has the run, or it is asleep
	now    time.Time
	asking map[*step]bool
	open   map[*moment]bool // questions
}

// Results are the values that a run began and ended with.
type Results struct {
	Inputs  map[string]any `json:"inputs"`
	Env     map[string]any `json:"env"`
	Outputs map[string]any `json:"outputs"`
}

// Results needs a CatchUp that has succeeded, as Page does.
func (c *Chronicle) Results() Results {
	return Results{Inputs: c.settings.Inputs, Env: sched.WithoutMocks(c.settings.Env), Outputs: c.standing().Outputs}
}

func (c *Chronicle) standing() *event.Outcome {
	if c.outcome != nil {
		return c.outcome
	}
	return c.machine.Standing(event.Running)
}

// Status is what the events say, which cannot be that the run was killed.
func (c *Chronicle) Status() event.Status {
	if c.outcome == nil {
		return event.Running
	}
	return c.outcome.Status
}

// Page shows the run. Killed says that its process is gone.
func (c *Chronicle) Page(q Query, killed bool, now time.Time) *Page {
	const troublesAtOnce, questionsAtOnce, walksAtOnce = 10, 20, 10
	outcome, walk := c.standing(), c.latestWalk().walk
	v := &view{tree: &c.tree, Query: q, live: c.outcome == nil && !killed, now: now, asking: map[*step]bool{}, open: map[*moment]bool{}}
	for _, question := range outcome.Interrupts {
		m := c.questions[question.ID]
		v.open[m] = true
		for around := range m.step.outwards() {
			v.asking[around] = true
		}
	}
	page := &Page{Stopping: v.live && walk.Stopping, InFinally: v.live && walk.InFinally, Usage: outcome.Usage, Panel: v.panel()}
	if rerun := c.settings.Rerun; rerun != nil {
		page.RerunOf = rerun.Of
	}
	if sched.IsMocked(&c.settings) {
		page.Scenario = new(sched.MocksOf(&c.settings).Name)
	}
	for _, each := range c.walks {
		page.ForkOf = cmp.Or(each.walk.ForkedFrom, page.ForkOf)
	}
	page.Questions = listOf(&q, "questions", questionsAtOnce, 0, outcome.Interrupts, func(asked event.Interrupt) Question {
		m := c.questions[asked.ID]
		return Question{Interrupt: asked, Place: m.step.fullName(), Until: millis(m.until)}
	})

	gaps, told := c.locate(outcome.DeadLetters, true), map[*moment]bool{}
	for _, gap := range gaps {
		told[gap.moment] = true
	}
	if outcome.Error != nil {
		var cause *moment
		page.Error, cause = v.showError(outcome.Error)
		told[cause] = true
	}
	others := slices.DeleteFunc(c.locate(outcome.Failures, false), func(t trouble) bool { return t.moment != nil && told[t.moment] })
	page.DeadLetters = listOf(&q, "dead_letters", troublesAtOnce, 0, gaps, showTrouble)
	page.Failures = listOf(&q, "failures", troublesAtOnce, 0, others, func(t trouble) Trouble {
		shown := showTrouble(t)
		if shown.Source = ""; t.moment != nil {
			shown.Sequel, shown.Covered = v.sequel(t.moment)
		}
		return shown
	})
	page.Healed = listOf(&q, "healed", troublesAtOnce, 0, c.healed(gaps), func(t trouble) Trouble {
		shown := showTrouble(t)
		shown.Repair = t.repair
		return shown
	})

	walks := slices.Clone(c.walks)
	slices.Reverse(walks)
	page.Walks = listOf(&q, "walks", walksAtOnce, 0, walks, v.branch)
	return page
}

func showTrouble(t trouble) Trouble {
	shown := Trouble{Place: t.place(), Code: t.Code, Message: t.Message, Tier: t.Tier, At: millis(t.At)}
	if t.Source != t.Node {
		shown.Source = t.Source
	}
	switch {
	case t.moment == nil:
	case t.moment.kind == event.PartFailed:
		shown.Step = &t.moment.step.id
	default:
		shown.Step = &t.moment.step.origin().id
	}
	return shown
}

func (v *view) showError(err *event.Error) (shown *Trouble, cause *moment) {
	shown = &Trouble{Place: err.Node, Code: err.Code, Message: err.Message}
	if err.Cause != nil {
		if found := v.locate([]event.Failure{*err.Cause}, false)[0]; found.moment != nil {
			shown.Place, shown.Step = found.place(), &found.moment.step.origin().id
			return shown, found.moment
		}
	}
	// A condition or a limit has failed, or a `fail` node.
	for _, visit := range slices.Backward(v.byNode[err.Node]) {
		if visit.ending() == story.Failed {
			shown.Place, shown.Step = visit.fullName(), &visit.id
			break
		}
	}
	return shown, nil
}

// millis gives 0 for the zero time.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
