package sched_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// nestedLocks has three levels of graphs. Each takes a lock, works, and gives the lock back in `finally`.
func nestedLocks(t *testing.T) *sched.Program {
	t.Helper()
	const common = `
inputs: {lock: {type: string, default: ""}}
start: take
finally: give
nodes:
  give: {call: {func: give, with: {lock: "${{ inputs.lock }}"}}, undoes: [take], next: end}
  work: {call: {func: work, with: {lock: "${{ inputs.lock }}"}}, next: more}
  more: {call: {func: work, with: {lock: "${{ inputs.lock }}"}}, next: end, fallback: dead_letter}
`
	take := func(next string) string {
		return `  take: {call: {func: take, with: {lock: "${{ inputs.lock }}"}}, next: ` + next + "}\n"
	}
	const again = `retry: {max_attempts: 2, delay: 1s, errors: [timeout, subgraph]}`
	dir := t.TempDir()
	for name, source := range map[string]string{
		"leaf": common + take("[work, nap]") + "  nap: {wait: 1s, next: end}\n",
		"middle": common + take("[work, leaf]") +
			`  leaf: {graph: {file: leaf.graph.yaml, inputs: {lock: "${{ inputs.lock }}/leaf"}}, timeout: 2s, ` + again + ", next: end}\n",
		"main": "\nlimits: {deadline: 6s}" + common + take("[work, middle, race]") +
			`  middle: {graph: {file: middle.graph.yaml, inputs: {lock: middle}}, ` + again + ", next: end, fallback: dead_letter}\n" +
			`  race: {foreach: "['a', 'b', 'c']", enough: 1, graph: {file: middle.graph.yaml, inputs: {lock: "${{ item }}"}}, next: end}` + "\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name+".graph.yaml"), []byte("name: "+name+source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(dir, "main.graph.yaml")
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p, err := compiler.CompileSource(path, source).Plan()
	if err != nil {
		t.Fatal(err)
	}
	program, problem := sched.Load(p)
	if problem != nil {
		t.Fatal(problem)
	}
	return program
}

// Whatever fails, times out, is cancelled, stopped, killed, resumed or repaired:
// no work is done without its lock, and no run ends with a lock held.
func TestNestedLocksAreHeldForAllWorkAndAlwaysGivenBack(t *testing.T) {
	t.Parallel()
	program, seen := nestedLocks(t), map[event.Status]int{}
	for seed := range uint64(*graphs / 5) {
		s, held := start(program, seed), map[string]bool{}
		for ends := 0; ends < 4; {
			switch o := s.machine.Outcome(); {
			case o != nil:
				for lock := range held {
					t.Fatalf("seed %d: the run is %s, and holds %s", seed, o.Status, lock)
				}
				if len(s.flying) > 0 || s.machine.SlotsInUse() > 0 {
					t.Fatalf("seed %d: an attempt or a slot is left", seed)
				}
				seen[o.Status]++
				ends++
				switch o.Status {
				case event.Completed:
					ends = 4
				case event.Degraded:
					s = restart(t, program, reloaded(t, s.journal), event.RepairStarted)
				default:
					s = restart(t, program, reloaded(t, s.journal), event.RunResumed)
				}
			case s.random.IntN(80) == 0:
				s = restart(t, program, reloaded(t, s.journal), event.RunResumed)
			case s.random.IntN(80) == 0 && !s.machine.Ending():
				s.send(&event.Event{Type: event.StopRequested})
			case len(s.flying) == 0 || (!s.wake.IsZero() && s.random.IntN(25) == 0):
				if s.wake.IsZero() {
					t.Fatalf("seed %d: the run neither ends nor waits for anything", seed)
				}
				if s.wake.After(s.now) {
					s.now = s.wake
				}
				s.send(&event.Event{Type: event.TimerFired})
			default:
				pick := s.random.IntN(len(s.flying))
				a := s.flying[pick]
				s.flying = slices.Delete(s.flying, pick, pick+1)
				lock, _ := a.Request.Value.(map[string]any)["lock"].(string) // the main graph has ""
				ended := &event.Event{Type: event.AttemptSucceeded, AttemptID: a.ID}
				switch cut := slices.Contains(s.cutOff, a.ID); {
				case a.Func == "give" && cut:
					t.Fatalf("seed %d: `finally` of %s was cut off", seed, lock)
				case a.Func == "work" && !held[lock]:
					t.Fatalf("seed %d: %s works without the lock %s", seed, a.Node, lock)
				case cut && s.random.IntN(2) == 0:
					ended.Type = event.AttemptLost
				case a.Func == "take":
					held[lock] = true
				case a.Func == "give":
					delete(held, lock)
				case s.random.IntN(8) == 0:
					ended.Type, ended.Fault = event.AttemptFailed, &event.Fault{Code: event.ActionFailed, Message: "unlucky"}
				}
				s.send(ended)
			}
		}
	}
	for _, status := range []event.Status{event.Completed, event.Degraded, event.Failed, event.Stopped} {
		if seen[status] == 0 {
			t.Errorf("no run was %s", status)
		}
	}
}
