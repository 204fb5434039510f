package runtime_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// chatGraph can do without `extra`, misses `vital`, and fails without `model`.
var chatGraph = `
inputs: {chat: {default: c}, say: {default: hi}, ask: {type: boolean, default: false}}
thread: {id: "${{ inputs.chat }}", keys: [said, turns]}
state:
  said: {type: array, reducer: append, maxItems: 1}
  turns: {type: integer, reducer: sum}
start: extra
nodes:
  extra: {` + ask("extra", "") + `, set: {turns: 100}, next: vital, fallback: dead_letter}
  vital: {` + ask("vital", "") + `, tier: core, next: question, fallback: dead_letter}
  question: {if: inputs.ask, interrupt: {message: Sure}, next: model}
  model: {` + ask("model", `said: "${{ state.said }}"`) + `, set: {said: ["${{ inputs.say }}"], turns: 1}, next: [{when: len(state.dead_letters) > 0, to: sorry}, {else: end}]}
  sorry: {wait: 1s, next: end}
`

func (w *world) turn(p *plan.Plan, id string, inputs object, want string) *runtime.Run {
	w.Helper()
	run, _ := w.engine().Run(w.Context(), p, runtime.Options{ID: id, Inputs: inputs})
	return w.check(run, want)
}

func (w *world) threadHas(want string) {
	w.Helper()
	thread, err := w.engine().Thread(w.Context(), "test", "c")
	if err != nil {
		w.Fatal(err)
	}
	if got := jsonvalue.Text(thread.Values); got != want {
		w.Fatalf("the thread has %s, want %s", got, want)
	}
}

func (w *world) setThread(values object, unset ...string) {
	w.Helper()
	if _, err := w.engine().SetThread(w.Context(), "test", "c", values, unset...); err != nil {
		w.Fatal(err)
	}
}

const turnCompleted = `{"status": "completed", "thread_id": "c"}`

func TestAThreadTakesOnlyAGoodEnd(t *testing.T) {
	inWorld(t, func(w *world) {
		p := compile(w, chatGraph)
		w.turn(p, "one", object{"say": 1}, turnCompleted)
		w.turn(p, "other", object{"chat": 7}, `{"thread_id": "7", "outputs": {"said": ["hi"]}}`)
		w.setDown("model")
		w.turn(p, "failed", object{"say": 2}, `{"status": "failed"}`)
		w.setDown("vital")
		w.turn(p, "core", object{"say": 3}, `{"status": "degraded", "outputs": {"said": [1, 3]}}`)
		w.threadHas(`{"said":[1],"turns":101}`)
		w.setDown("extra")
		w.turn(p, "r", object{"say": 4}, `{"status": "degraded"}`)
		w.threadHas(`{"said":[1,4],"turns":102}`)
		w.setDown()
		w.repair(turnCompleted)
		w.threadHas(`{"said":[1,4],"turns":202}`)
	})
}

func TestARunHoldsItsThread(t *testing.T) {
	inWorld(t, func(w *world) {
		p := compile(w, chatGraph)
		isHeld := func() {
			w.Helper()
			w.turn(p, "second", nil, `{"error": {"code": "stale_state", "context": {"latest_run": "r"}}}`)
			_, err := w.engine().SetThread(w.Context(), "test", "c", object{"turns": 0})
			wantError(w.T, err, event.StaleState, "run `r` holds")
			wantError(w.T, w.engine().DeleteThread(w.Context(), "test", "c"), event.StaleState, "run `r` holds")
		}
		w.turn(p, "r", object{"ask": true}, `{"status": "paused"}`)
		isHeld()
		w.turn(p, "r", nil, `{"error": {"code": "run_exists"}}`)
		if _, err := w.engine().Stop(w.Context(), "r"); err != nil {
			w.Fatal(err)
		}
		wantJSON(w.T, mustList(w), `[{"thread_id": "c", "latest_run": "r", "held": false}]`)
		w.resume(nil, `{"status": "paused", "thread_id": "c"}`)
		isHeld()
		w.setDown("model")
		w.resume(&runtime.Answer{Value: true}, `{"status": "failed"}`)
		w.setDown()
		w.resume(nil, turnCompleted)
		w.threadHas(`{"said":["hi"],"turns":101}`)
	})
}

func mustList(w *world) []store.Thread {
	threads, err := w.engine().Threads(w.Context(), store.ThreadFilter{})
	if err != nil {
		w.Fatal(err)
	}
	return threads
}

func TestAnEarlierRunLeavesItsThreadAlone(t *testing.T) {
	for name, overtake := range map[string]func(*world, *plan.Plan){
		"a later run": func(w *world, p *plan.Plan) { w.turn(p, "later", nil, turnCompleted) },
		"a change":    func(w *world, _ *plan.Plan) { w.setThread(object{"turns": 101}) }, // to what it has
		"a deletion": func(w *world, _ *plan.Plan) {
			if err := w.engine().DeleteThread(w.Context(), "test", "c"); err != nil {
				w.Fatal(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				p := compile(w, chatGraph)
				w.turn(p, "first", object{"say": 1}, turnCompleted)
				w.setDown("extra", "model")
				cut := time.Now()
				w.turn(p, "r", object{"say": 2}, `{"status": "failed"}`)
				w.setDown()
				overtake(w, p)
				if pruned, err := w.engine().Prune(w.Context(), cut); pruned != 1 || err != nil {
					w.Fatal(pruned, err)
				}
				before := jsonvalue.Text(mustList(w))
				w.resume(nil, `{"error": {"code": "stale_state"}}`)

				const healed = `{"status": "completed", "thread_id": "c", "outputs": {"said": [1, 2], "turns": 202}}`
				w.setDown("model")
				w.repair(`{"status": "failed"}`)
				w.setDown()
				w.resume(nil, healed) // a repair can go on
				stored, _ := w.engine().Get(w.Context(), "r")
				w.check(stored, healed)
				for _, at := range []int64{1, 1 << 40} {
					row, _ := w.engine().Row(w.Context(), "r")
					copied, err := w.engine().Fork(w.Context(), "r", min(at, row.Seq), "")
					if err != nil {
						w.Fatal(err)
					}
					copied, _ = w.engine().Resume(w.Context(), copied.ID, runtime.ResumeOptions{})
					w.check(copied, healed)
				}
				if after := jsonvalue.Text(mustList(w)); after != before {
					w.Fatalf("the threads were %s, and are %s", before, after)
				}
			})
		})
	}
}

func TestAThreadMeetsTheGraphAsItIsNow(t *testing.T) {
	inWorld(t, func(w *world) {
		p := compile(w, `
inputs: {forget: {type: boolean, default: false}}
thread: {id: c, keys: [log, id]}
state: {log: {type: array, items: integer, reducer: append, keep: 2, default: [0]}, id: integer, seen: any}
start: look
nodes:
  look: {set: {seen: "${{ [state.log, run.dir != ''] }}"}, next: forget}
  forget: {if: inputs.forget, reset: [log], next: end}`)
		wide, _ := jsonvalue.Parse([]byte("123456789012345678901234567890"))
		w.setThread(object{"log": []any{"cut", 2, 3}, "id": wide, "old": true, "seen": 1})
		w.turn(p, "r", nil, `{"outputs": {"seen": [[2, 3], true]}}`)
		w.threadHas(`{"id":123456789012345678901234567890,"log":[2,3],"old":true,"seen":1}`)
		copied, _ := w.engine().Fork(w.Context(), "r", 1, "") // it gets another folder
		copied, _ = w.engine().Resume(w.Context(), copied.ID, runtime.ResumeOptions{})
		w.check(copied, `{"outputs": {"log": [2, 3]}}`)
		w.turn(p, "", object{"forget": true}, turnCompleted)
		w.setThread(object{"id": "text"}, "old", "seen")
		w.threadHas(`{"id":"text","log":[0]}`)
		w.turn(p, "", nil, `{"error": {"code": "invalid_input", "context": {"keys": ["id"]}}}`)
	})
}

func TestAThreadIsRefusedBeforeAnyNodeRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		p := compile(w, strings.Replace(chatGraph, "interrupt: {message: Sure}", "wait: 1s", 1))
		for _, s := range []store.Store{nil, struct{ store.Store }{w.store}} {
			_, err := w.engineOn(s).Run(w.Context(), p, runtime.Options{})
			wantError(w.T, err, event.InvalidGraph, "`thread`, which needs a lasting store")
		}
		for _, id := range []any{"", "..", "a\x00", "a\nb", strings.Repeat("x", 257), nil, 1.5, []any{}} {
			w.turn(p, "", object{"chat": id}, `{"error": {"code": "invalid_input"}}`)
		}
		w.called("")
		_, err := w.engine().Thread(w.Context(), "test", "c")
		wantError(w.T, err, event.ThreadNotFound, `no thread "c"`)
	})
}

// meteredStore counts bytes, and loses the answer to every write once.
type meteredStore struct {
	store.Threads
	written, read int
	lost          bool
}

func (s *meteredStore) wrote(commit store.Commit, err error) error {
	if s.lost = !s.lost; s.lost {
		return store.ErrTransient
	}
	for _, record := range commit.Records {
		s.written += len(record.Data)
	}
	if commit.Thread != nil && commit.Thread.Change != nil {
		s.written += len(commit.Thread.Change.Data)
	}
	return err
}

func (s *meteredStore) Create(ctx context.Context, run store.NewRun, first store.Commit) error {
	return s.wrote(first, s.Threads.Create(ctx, run, first))
}

func (s *meteredStore) Append(ctx context.Context, commit store.Commit) error {
	return s.wrote(commit, s.Threads.Append(ctx, commit))
}

func (s *meteredStore) Changes(ctx context.Context, graph, id string, version int64) ([][]byte, error) {
	changes, err := s.Threads.Changes(ctx, graph, id, version)
	for _, change := range changes {
		s.read += len(change)
	}
	return changes, err
}

func TestATurnWritesItsChangeAndReadsItsThreadOnce(t *testing.T) {
	const turns, size = 50, 1000
	for name, c := range map[string]struct {
		key, write string
		kept       int // turns
	}{
		"append":   {"{type: array, reducer: append}", "[inputs.say]", turns},
		"merge":    {"{type: object, reducer: merge}", "{(inputs.say[:9]): inputs.say}", turns},
		"text":     {`{type: string, default: "", reducer: {expr: current + update}}`, "inputs.say", turns},
		"keep":     {"{type: array, reducer: append, keep: 5}", "[inputs.say]", 5},
		"replaced": {"{type: string}", "inputs.say", 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				p := compile(w, fmt.Sprintf(`
inputs: {say: string}
thread: {id: c, keys: [said, turns]}
state: {said: %s, turns: {type: integer, reducer: sum}}
start: a
nodes: {a: {%s, set: {said: "${{ %s }}", turns: 1}, next: end}}
outputs: {all: {of: "${{ state.said }}"}}`, c.key, ask("model", ""), c.write))
				metered := &meteredStore{Threads: w.store.(store.Threads)}
				var runs []*runtime.Run
				for range turns {
					metered.read = 0
					run, _ := w.engineOn(metered).Run(w.Context(), p, runtime.Options{Inputs: object{"say": noise(size)}})
					runs = append(runs, w.check(run, turnCompleted))
					if most := min(turns*size*11/10, (2*c.kept+2)*size); metered.read > most {
						w.Fatalf("turn %d read %d bytes, more than %d", len(runs), metered.read, most)
					}
				}
				if metered.written > turns*5*size {
					w.Errorf("a turn wrote %d bytes", metered.written/turns)
				}
				thread, _ := w.engine().Thread(w.Context(), "test", "c")
				wantJSON(w.T, thread.Values, jsonvalue.Text(object{"turns": turns, "said": runs[turns-1].Outputs["all"].(object)["of"]}))
				for i := 0; i < turns; i += 7 {
					stored, _ := w.engine().Get(w.Context(), runs[i].ID)
					row, _ := w.engine().Row(w.Context(), runs[i].ID)
					last, _ := w.engine().History(w.Context(), runs[i].ID, row.Seq-1)
					w.check(stored, jsonvalue.Text(runs[i]))
					wantJSON(w.T, last[0].Outcome, jsonvalue.Text(runs[i].Outcome))
				}
			})
		})
	}
}

// noise is text that hardly compresses.
func noise(size int) (text string) {
	for len(text) < size {
		text += rand.Text()
	}
	return text[:size]
}
