package valueproof

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

func jsonText(value any) string {
	data, _ := json.Marshal(value) // the domains have only JSON values
	return string(data)
}

// choices goes through every sequence of decisions, as an odometer does, or draws them at random.
type choices struct {
	taken, sizes []int
	at           int
	random       *rand.Rand
}

func (c *choices) choose(size int) int {
	if c.random != nil {
		return c.random.IntN(size)
	}
	if c.at == len(c.taken) {
		c.taken, c.sizes = append(c.taken, 0), append(c.sizes, size)
	}
	c.at++
	return c.taken[c.at-1]
}

// advance reports whether a sequence is left.
func (c *choices) advance() bool {
	for i := len(c.taken) - 1; i >= 0; i-- {
		if c.taken[i]++; c.taken[i] < c.sizes[i] {
			c.taken, c.sizes, c.at = c.taken[:i+1], c.sizes[:i+1], 0
			return true
		}
	}
	return false
}

// A fault is a failure that the graph itself is to blame for.
type fault struct {
	site
	isNil bool
}

// An outcome is what a condition gave, or for `choose` that it named a target.
type outcome struct {
	line
	holds bool
}

// An exploration is what the runs of one graph have shown.
type exploration struct {
	*graph
	program    *sched.Program
	failures   []*event.Fault // the ways in which a call can fail
	runs       int
	exhaustive bool

	faults   map[fault]string // with the message and the values of one run
	blamed   map[[2]string]bool
	outcomes map[outcome]int
	// broken is a read of an unset key or a parallel write, which no graph that compiles may have.
	broken string
	drawn  []any // in the current run
}

// explore tries every run. If there are more than limit, it tries as many again at random.
func explore(g *graph, program *sched.Program, limit int) *exploration {
	x := &exploration{graph: g, program: program, faults: map[fault]string{}, blamed: map[[2]string]bool{}, outcomes: map[outcome]int{}}
	x.failures = []*event.Fault{
		{Code: event.Timeout, Message: "slow"}, {Code: event.Connection, Message: "cut"}, {Code: event.HTTPStatus, Message: "down", Status: 503},
	}
	for all := (&choices{}); x.runs < limit && !x.exhaustive; x.exhaustive = !all.advance() {
		x.run(all)
	}
	for some := (&choices{random: rand.New(rand.NewPCG(1, 2))}); x.runs < 2*limit && !x.exhaustive; {
		x.run(some)
	}
	return x
}

func (x *exploration) run(c *choices) {
	x.runs++
	inputs := object{}
	for _, in := range x.inputs {
		inputs[in.name] = in.values[c.choose(len(in.values))]
	}
	x.drawn = append(x.drawn[:0], inputs)
	machine, seen := sched.New(x.program, "run"), watcher{exploration: x}
	var flying []*sched.Attempt
	send := func(input *event.Event) {
		input.At = time.Unix(1e9, 0)
		commands := machine.Step(input)
		for i := range commands.Events {
			seen.note(&commands.Events[i])
		}
		for _, a := range commands.Start {
			if probe := x.node(a.Node).probe; probe != "" && machine.AttemptScope(a.ID).State(probe) == nil {
				x.broken = x.describe(a.Node + " reads " + probe + " unset")
			}
		}
		flying = append(flying, commands.Start...)
	}
	send(&event.Event{Type: event.RunStarted, Settings: &event.Settings{Inputs: inputs, Semantics: int(expression.LatestSemantics)}})
	for ; machine.Outcome() == nil; flying = flying[1:] {
		a := flying[0]
		n, ended := x.node(a.Node), &event.Event{Type: event.AttemptSucceeded, AttemptID: a.ID}
		ways := len(n.returns.values)
		if n.fallback.targets != nil { // without one, a failure only ends the run
			ways += len(x.failures)
		}
		if i := c.choose(ways); i < len(n.returns.values) {
			ended.Result = n.returns.values[i]
			x.drawn = append(x.drawn, a.Node, ended.Result)
		} else {
			ended.Type, ended.Fault = event.AttemptFailed, x.failures[i-len(n.returns.values)]
			x.drawn = append(x.drawn, a.Node, ended.Fault)
		}
		send(ended)
	}
	if err := machine.Outcome().Error; err != nil && err.Code != event.Unhandled {
		x.blame(err.Node, err.Message)
	}
}

func (x *exploration) describe(message string) string {
	return fmt.Sprintf("%s, with %s", message, jsonText(x.drawn))
}

var (
	placeInMessage = regexp.MustCompile("^in `([\\w.]+)`|^cannot write `(\\w+)`")
	codeInMessage  = regexp.MustCompile("`[^`]*`")
	nilInMessage   = regexp.MustCompile(`\b(nil|null)\b`)
)

// tooShort is in the failure of a list that is shorter than `enough`. Only one that always is gets a warning.
const tooShort = "is out of reach"

// blame notes a fault. Where it is, and whether nil caused it, is read from its message once.
func (x *exploration) blame(node, message string) {
	if x.blamed[[2]string{node, message}] {
		return
	}
	x.blamed[[2]string{node, message}] = true
	f := fault{site: site{node: node}, isNil: nilInMessage.MatchString(codeInMessage.ReplaceAllString(message, ""))}
	switch match := placeInMessage.FindStringSubmatch(message); {
	case node == "":
		f.place = "outputs"
	case strings.Contains(message, tooShort):
		f.place = "foreach"
	case match == nil:
	case match[2] != "":
		f.place = "set." + strings.ToLower(match[2])
	default:
		f.place = strings.ToLower(match[1])
	}
	if x.faults[f] == "" {
		x.faults[f] = x.describe(message)
	}
}

// A watcher reads the events of one run.
type watcher struct {
	*exploration
	passes map[int]int  // by visit
	failed map[int]bool // by visit
	writes []write
}

type write struct {
	node *node
	key  string
	pass int
}

func (w *watcher) count(n *node, place, target string, holds bool, times int) {
	w.outcomes[outcome{line{site{n.name, place}, target}, holds}] += times
}

func (w *watcher) note(e *event.Event) {
	if e.Node == "" {
		return
	}
	if w.passes == nil {
		w.passes, w.failed = map[int]int{}, map[int]bool{}
	}
	switch n := w.node(e.Node); e.Type {
	case event.NodeStarted:
		w.passes[e.Visit] = e.Pass
		if n.condition != "" {
			w.count(n, "if", "", !e.Skipped, 1)
		}
	case event.NodeFailed:
		w.failed[e.Visit] = true
		w.noteFailure(n, e.Failure)
	case event.ItemFinished:
		w.count(n, "expect", "", true, 1)
	case event.FellBack:
		w.noteEdge(n, "fallback", n.fallback, e.Next)
	case event.DeadLettered:
		w.noteEdge(n, "fallback", n.fallback, []string{"dead_letter"})
	case event.NodeFinished:
		if n.expect != "" && n.foreach == "" && !e.Skipped && !w.failed[e.Visit] {
			w.count(n, "expect", "", true, 1)
		}
		w.noteEdge(n, "next", n.next, e.Next)
		w.noteWrites(n, e)
	}
}

func (w *watcher) noteFailure(n *node, f *event.Failure) {
	switch {
	case f.Code == event.Timeout || f.Code == event.Connection || f.Code == event.HTTPStatus:
		return
	case strings.HasPrefix(f.Message, "expected `"):
		w.count(n, "expect", "", false, 1)
		return
	case strings.HasPrefix(f.Message, "in `if`"):
		w.count(n, "if", "", true, -1) // it was counted when the node started
	case f.Code == event.BadWrite || strings.HasPrefix(f.Message, "in `set."):
		w.count(n, "expect", "", true, 1)
	}
	w.blame(n.name, f.Message)
}

func (w *watcher) noteEdge(n *node, place string, e edge, taken []string) {
	if e.choose != "" {
		w.count(n, place, taken[0], true, 1)
	}
	for _, r := range e.routes {
		holds := slices.Contains(taken, r.to)
		if w.count(n, place, r.to, holds, 1); holds {
			return
		}
	}
}

func (w *watcher) noteWrites(n *node, e *event.Event) {
	if len(n.branches) == 0 {
		return
	}
	for _, k := range w.keys {
		if _, written := e.Writes[k.name]; !written || k.reducer != "" {
			continue
		}
		for _, earlier := range w.writes {
			if earlier.key == k.name && earlier.pass == w.passes[e.Visit] && n.isParallelTo(earlier.node) {
				w.broken = w.describe(fmt.Sprintf("%s and %s write %s in parallel", earlier.node.name, n.name, k.name))
			}
		}
		w.writes = append(w.writes, write{n, k.name, w.passes[e.Visit]})
	}
}
