package ruleproof

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// decisions goes through every sequence of them, as an odometer does, or draws them at random.
type decisions struct {
	taken, sizes []int
	at           int
	random       *rand.Rand
}

func (d *decisions) choose(size int) int {
	if d.random != nil {
		return d.random.IntN(size)
	}
	if d.at == len(d.taken) {
		d.taken, d.sizes = append(d.taken, 0), append(d.sizes, size)
	}
	d.at++
	return d.taken[d.at-1]
}

// mishap is choose(2), but at random it is seldom true, so that runs get far.
func (d *decisions) mishap(oneIn int) bool {
	if d.random != nil {
		return d.random.IntN(oneIn) == 0
	}
	return d.choose(2) == 1
}

// advance reports whether a sequence is left.
func (d *decisions) advance() bool {
	for i := len(d.taken) - 1; i >= 0; i-- {
		if d.taken[i]++; d.taken[i] < d.sizes[i] {
			d.taken, d.sizes, d.at = d.taken[:i+1], d.sizes[:i+1], 0
			return true
		}
	}
	return false
}

// An actor is a node or the tool, with what all the runs have shown of it. A set of actors has a bit for each.
type actor struct {
	*node
	bit   uint64
	loops []int // around it, from the outermost
	heads bool  // the innermost of those

	earlier map[uint64]bool // each time that it acts: those that have succeeded before
	later   map[uint64]bool // each time that it succeeds: those that start later
	// untrue has a bit for each of the sample's conditions that is false at some time when it acts.
	untrue   uint64
	sawTruth bool
}

type exploration struct {
	*sample
	program    *sched.Program
	actors     []*actor
	byName     map[string]*actor
	inputs     []subject
	runs       int
	exhaustive bool
}

// explore tries every run. If there are more than limit, it tries half as many again at random.
func explore(s *sample, p *plan.Plan, program *sched.Program, limit int) *exploration {
	x := &exploration{sample: s, program: program, byName: map[string]*actor{}, inputs: s.subjects[:1:1]}
	add := func(n *node) {
		a := &actor{node: n, bit: 1 << len(x.actors), earlier: map[uint64]bool{}, later: map[uint64]bool{}}
		x.actors, x.byName[n.name] = append(x.actors, a), a
	}
	for _, name := range []string{"begin", "linger"} { // no rule names them
		x.byName[name] = &actor{node: &node{kind: plainNode}, earlier: map[uint64]bool{}, later: map[uint64]bool{}}
	}
	loops := 0
	var place func(levels []plan.Level, level int, around []int)
	place = func(levels []plan.Level, level int, around []int) {
		for _, member := range levels[level].Members {
			if member.Node == "" {
				loops++
				place(levels, member.Loop, append(slices.Clip(around), loops))
				continue
			}
			a := x.byName[member.Node]
			a.loops, a.heads = around, slices.Contains(levels[level].Heads, member.Node)
		}
	}
	for i, compiled := range p.Graphs {
		g := []*graph{s.main, s.child}[i]
		for _, n := range g.nodes {
			add(n)
		}
		if place(compiled.Levels, 0, nil); compiled.Finally != nil {
			place(compiled.Finally.Levels, 0, nil)
		}
		if len(x.inputs) == 1 && strings.Contains(s.source(g, false), s.risk.conditions[0]) {
			x.inputs = append(x.inputs, s.risk)
		}
	}
	if s.main.has(agentNode) {
		add(&node{name: "tool", kind: s.tool})
	}
	for all := (&decisions{}); x.runs < limit && !x.exhaustive; x.exhaustive = !all.advance() {
		x.run(all)
	}
	for some := (&decisions{random: rand.New(rand.NewPCG(1, 2))}); x.runs < limit+limit/2 && !x.exhaustive; {
		x.run(some)
	}
	return x
}

func (x *exploration) run(d *decisions) {
	x.runs++
	inputs := map[string]any{"flag": false, "amount": 0, "kind": "a", "maybe": 0, "text": "0"}
	for _, in := range x.inputs {
		inputs[in.input] = in.values[d.choose(len(in.values))]
	}
	machine, w := sched.New(x.program, "run"), newWatcher(x)
	var flying []*sched.Attempt
	var linger *sched.Attempt // it ends when nothing else is left
	var cancelled []int
	now, wake := time.Unix(1e9, 0), time.Time{}
	send := func(input *event.Event) {
		input.At = now
		commands := machine.Step(input)
		w.read(commands)
		flying, cancelled, wake = append(flying, commands.Start...), append(cancelled, commands.Cancel...), commands.Wake
		if i := slices.IndexFunc(flying, func(a *sched.Attempt) bool { return a.Node == "linger" }); i >= 0 {
			linger = flying[i]
			flying = slices.Delete(flying, i, i+1)
		}
	}
	settings := &event.Settings{Inputs: inputs, Semantics: int(expression.LatestSemantics)}
	if strings.Contains(x.main.limit, "max_steps") && d.choose(2) == 1 { // a rule must not depend on a limit that a run can raise
		settings.MaxSteps = new(30)
	}
	send(&event.Event{Type: event.RunStarted, Settings: settings})
	for machine.Outcome() == nil {
		switch {
		case !wake.IsZero() && (len(flying) == 0 && linger == nil || d.mishap(8)):
			now = wake
			send(&event.Event{Type: event.TimerFired})
		case !machine.Ending() && d.mishap(20): // a stop during `finally` would cancel it, and nothing is promised of that
			send(&event.Event{Type: event.StopRequested})
		case len(flying) == 0:
			id := linger.ID
			linger = nil
			send(&event.Event{Type: event.AttemptSucceeded, AttemptID: id, Result: true})
		default:
			i := d.choose(len(flying))
			a := flying[i]
			flying = slices.Delete(flying, i, i+1)
			send(x.endOf(a, slices.Contains(cancelled, a.ID), d))
		}
	}
	w.conclude()
}

// endOf decides how an attempt ends. One that is being cancelled may still succeed.
func (x *exploration) endOf(a *sched.Attempt, cancelled bool, d *decisions) *event.Event {
	e := &event.Event{Type: event.AttemptSucceeded, AttemptID: a.ID, Result: true}
	switch fails := (cancelled || a.Func != "instant") && d.mishap(5); {
	case fails && cancelled:
		e.Type, e.Result = event.AttemptLost, nil
	case fails:
		e.Type, e.Result, e.Fault = event.AttemptFailed, nil, &event.Fault{Code: event.ActionFailed, Message: "no"}
	case a.Kind == plan.LLM:
		reply := map[string]any{"role": "assistant", "content": "done"}
		if turns, _ := a.Request.Value.(map[string]any)[chat.ArgTurns].([]any); len(turns) == 0 && d.choose(2) == 0 {
			reply["tool_calls"] = []any{map[string]any{"id": "1", "type": "function", "function": map[string]any{"name": "tool", "arguments": "{}"}}}
		}
		e.Result = reply
	case a.Label == "" && x.actorAt(a.Node).readsBack:
		e.Result = d.choose(2) == 0
	}
	return e
}

func (x *exploration) actorAt(path string) *actor {
	return x.byName[path[strings.LastIndexByte(path, '/')+1:]]
}
