package runtime_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/graphgen"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func (w *world) rerun(of, id string, p *plan.Plan, want string, from ...string) *runtime.Run {
	w.Helper()
	run, _ := w.engine().Rerun(w.Context(), of, p, runtime.RerunOptions{Options: runtime.Options{ID: id}, From: from})
	return w.check(run, want)
}

const isCompleted = `{"status": "completed"}`

var editable = `
inputs: {tone: {type: string, default: dry}}
state: {found: {type: array, reducer: append}, ok: boolean, text: string}
start: find
nodes:
  find: {foreach: '["a", "b"]', ` + ask("find-${{ item }}", "") + `, set: {found: ["${{ result }} ${{ meta.finished_at }}"]}, next: nap}
  nap: {wait: 1h, next: check}
  check: {interrupt: {message: Sure}, returns: boolean, set: {ok: "${{ result }}"}, next: write}
  write: {` + ask("write", `from: "${{ state.found }}", style: short`) + `, set: {text: "${{ result }}"}, next: end}`

func TestARerunMakesOnlyTheRequestsThatChanged(t *testing.T) {
	inWorld(t, func(w *world) {
		edited := func(old, with string) *plan.Plan { return compile(t, strings.Replace(editable, old, with, 1)) }
		w.run(compile(t, editable), `{"status": "paused"}`)
		first := w.resume(&runtime.Answer{Value: true}, isCompleted)
		w.called("find-a find-b write")

		began := time.Now()
		w.rerun("r", "same", compile(t, editable), `{"status": "completed", "outputs": `+jsonvalue.Text(first.Outputs)+`}`)
		if w.called(""); time.Since(began) > 0 {
			t.Error("it has waited again")
		}
		w.rerun("same", "long", edited("style: short", "style: long"), isCompleted)
		w.called("write")
		w.rerun("r", "forced", compile(t, editable), isCompleted, "write")
		w.called("write")
		w.distinctKeys("write", 3)
		w.rerun("r", "more", edited(`["a", "b"]`, `["c", "a"]`), `{"status": "paused"}`) // the question shows another state
		w.called("find-c")
		w.rerun("r", "stricter", edited("returns: boolean", "returns: {type: boolean, const: false}"), `{"status": "paused"}`)
		w.rerun("r", "typo", compile(t, editable), "{\"error\": {\"code\": \"invalid_input\", \"message\": \"`test` has no node `wirte` (did you mean `write`?)\"}}", "wirte")
		w.rerun("r", "unfit", edited("{type: string, default: dry}", "integer"), `{"error": {"code": "invalid_input"}}`)
		w.rerun("nope", "lost", compile(t, editable), `{"error": {"code": "run_not_found"}}`)
		w.called("")
	})
}

func TestARerunJudgesAnOldResultAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		with := func(keys string) *plan.Plan {
			return compile(t, "start: a\nnodes: {a: {"+ask("a", "")+keys+", next: end}}")
		}
		w.run(with(""), isCompleted)
		w.called("a")
		w.rerun("r", "passes", with(`, expect: 'result contains "hello"'`), isCompleted)
		const refused = `{"status": "failed", "failures": [{"code": "bad_result", "attempts": %d}]}`
		w.rerun("r", "fails", with(`, returns: number, retry: {max_attempts: 1}`), fmt.Sprintf(refused, 1))
		w.called("")
		w.rerun("r", "retried", with(`, expect: result == "bye", retry: {max_attempts: 3, errors: [bad_result]}`), fmt.Sprintf(refused, 3))
		w.called("a a")
		_, _ = w.engine().Resume(w.Context(), "fails", runtime.ResumeOptions{})
		w.called("a")
	})
}

func TestARerunStandsAlone(t *testing.T) {
	inWorld(t, func(w *world) {
		p := compile(t, "start: first\nnodes:\n  first: {"+ask("first", "")+", next: second, fallback: dead_letter}\n  second: {"+ask("second", "")+", next: end}")
		w.setDown("first")
		w.run(p, `{"status": "degraded"}`)
		w.called("first second")
		w.setDown()
		before := time.Now()
		dying := w.engineOn(flakyStore{w.store, func() (bool, bool) { return true, false }})
		_, _ = dying.Rerun(w.Context(), "r", p, runtime.RerunOptions{Options: runtime.Options{ID: "again"}})
		w.called("first")
		time.Sleep(store.Lease)
		if deleted, err := w.engine().Prune(w.Context(), before); deleted != 1 {
			t.Fatalf("pruned %d: %v", deleted, err)
		}
		run, _ := w.engine().Resume(w.Context(), "again", runtime.ResumeOptions{})
		w.check(run, isCompleted)
		w.called("first")
	})
}

func TestWhatBelongsToTheNewRunIsNotReused(t *testing.T) {
	var downloads atomic.Int32
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = io.WriteString(w, "data")
	})
	w, region := &world{T: t, store: store.NewMemory(), keys: map[string][]string{}}, "north"
	engine := runtime.New(runtime.Config{
		Store: w.store, RunDirs: t.TempDir(), PublicURL: "http://public.example",
		Funcs: map[string]runtime.Func{"ask": w.ask}, Env: func(string) string { return region },
	})
	p := compile(t, `
env: {REGION: string}
start: lock
finally: unlock
nodes:
  lock: {`+ask("lock", "")+`, next: kept}
  kept: {`+ask("kept", "")+`, next: local}
  local: {`+ask("local", `region: "${{ env.REGION }}"`)+`, next: save}
  save: {`+ask("save", `to: "${{ run.dir }}/x"`)+`, next: fetch}
  fetch: {http: {url: "`+api+`", read: file}, next: submit}
  submit: {`+ask("submit", `url: '${{ callback("done") }}'`)+`, next: done}
  done: {interrupt: {message: Done}, timeout: 1h, next: end}
  unlock: {`+ask("unlock", "")+`, undoes: [lock], next: end}`)
	finish := func(run *runtime.Run, _ error) {
		w.check(run, `{"status": "paused"}`)
		run, _ = engine.Resume(t.Context(), run.ID, runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
		w.check(run, isCompleted)
	}
	finish(engine.Run(t.Context(), p, runtime.Options{ID: "r"}))
	w.called("kept local lock save submit unlock")
	region = "south"
	finish(engine.Rerun(t.Context(), "r", p, runtime.RerunOptions{}))
	if w.called("local lock save submit unlock"); downloads.Load() != 2 {
		t.Errorf("the file was fetched %d times", downloads.Load())
	}
}

func TestARerunStartsFromTheOldThreadAndLeavesItAlone(t *testing.T) {
	inWorld(t, func(w *world) {
		p := compile(w, chatGraph)
		w.turn(p, "one", object{"say": 1}, turnCompleted)
		w.turn(p, "two", object{"say": 2}, turnCompleted)
		w.turn(p, "three", object{"say": 3}, turnCompleted)
		w.calls = nil
		asking := compile(w, strings.Replace(chatGraph, "if: inputs.ask, ", "", 1))
		w.rerun("two", "again", asking, `{"status": "paused", "thread_id": "c"}`)
		w.called("")
		w.turn(p, "four", object{"say": 4}, turnCompleted)
		w.calls = nil
		run, _ := w.engine().Resume(w.Context(), "again", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
		w.check(run, `{"status": "completed", "outputs": {"said": [1, 2]}}`)
		w.called("")
		w.threadHas(`{"said":[1,2,3,4],"turns":404}`)
	})
}

func TestARerunOfAnAgent(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {calls(`book {"room": 1}`), says("booked"), says("signed")}})
	agent := func(tool string, budget int) *plan.Plan {
		return compile(t, fmt.Sprintf(`
limits: {max_tokens: %d}
secrets: [KEY]
providers: {one: {base_url: "%s/v1", api_key: "${{ secrets.KEY }}"}}
tools:
  book: {description: Books., parameters: {type: object, properties: {room: integer}}, approve: true, call: {func: %s}}
start: ask
nodes:
  ask: {llm: {model: one/big, prompt: Book., tools: [book]}, next: sign}
  sign: {llm: {model: one/big, prompt: Sign.}, next: end}`, budget, m.url, tool))
	}
	rerun := func(of, id string, p *plan.Plan, want string) {
		t.Helper()
		run, _ := m.engine.Rerun(t.Context(), of, p, runtime.RerunOptions{Options: runtime.Options{ID: id}})
		wantJSON(t, run, want)
	}
	approve := func(id, want string) {
		t.Helper()
		run, _ := m.engine.Resume(t.Context(), id, runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
		wantJSON(t, run, want)
	}
	_, _ = m.engine.Run(t.Context(), agent("echo", 15), runtime.Options{ID: "r"})
	approve("r", `{"error": {"cause": {"code": "budget"}}, "usage": {"one/big": {"total_tokens": 20}}}`)
	rerun("r", "on", agent("echo", 15), `{"status": "completed", "usage": {"one/big": {"requests": 1, "total_tokens": 10}}}`)
	m.wantAsked("big", "big", "big")

	attempts, err := m.engine.Attempts(t.Context(), "on", "ask")
	if err != nil {
		t.Fatal(err)
	}
	wantJSON(t, attempts, `[
		{"status": "reused", "request": {"model": "big", "messages": [{"content": "Book."}]}},
		{"status": "reused", "node": "ask/book", "action": "interrupt", "request": {"data": {"room": 1}}, "result": true},
		{"status": "reused", "node": "ask/book", "action": "call", "request": {"room": 1}},
		{"status": "reused", "result": {"content": "booked"}}]`)
	summary, _ := m.engine.Summary(t.Context(), time.Time{})
	wantJSON(t, summary.Usage, `{"test": {"one/big": {"requests": 3, "total_tokens": 30, "cost": null}}}`)

	// A call that is made anew needs a new approval: if it has changed, and if it had failed.
	const asks = `{"status": "paused", "interrupts": [{"node": "ask/book"}]}`
	rerun("r", "changed", agent("broken", 99), asks)
	approve("changed", isCompleted)
	rerun("changed", "failed", agent("broken", 99), asks)
}

func TestAnApprovedSubgraphAsksAgain(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {calls(`pay {}`), says("paid")}})
	paying := func(amount int) *plan.Plan {
		return newStudio(t, `
name: main
secrets: [KEY]
providers: {one: {base_url: "`+m.url+`/v1", api_key: "${{ secrets.KEY }}"}}
tools: {pay: {description: Pays., approve: true, graph: {file: pay.graph.yaml}}}
start: ask
nodes: {ask: {llm: {model: one/big, prompt: Pay., tools: [pay]}, next: end}}`,
			"pay.graph.yaml", fmt.Sprintf("name: pay\nstart: send\nnodes: {send: {call: {func: echo, with: {value: %d}}, next: end}}", amount)).plan
	}
	_, _ = m.engine.Run(t.Context(), paying(1), runtime.Options{ID: "r"})
	run, _ := m.engine.Resume(t.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
	wantJSON(t, run, isCompleted)
	for amount := range 2 {
		run, _ = m.engine.Rerun(t.Context(), "r", paying(amount+1), runtime.RerunOptions{})
		wantJSON(t, run, `{"status": "paused"}`)
	}
	m.wantAsked("big", "big")
}

func TestRerunsOfRandomGraphsEndAlikeAndRepeatNoSuccess(t *testing.T) {
	for seed := range uint64(150) {
		_, p := graphgen.Compiled(seed)
		var successes atomic.Int32
		engine := runtime.New(runtime.Config{Store: store.NewMemory(), Funcs: map[string]runtime.Func{"act": func(ctx context.Context, with object) (any, error) {
			result, err := graphgen.Act(ctx, with)
			if err == nil {
				successes.Add(1)
			}
			return result, err
		}}})
		first, _ := engine.Run(t.Context(), p, runtime.Options{ID: "r"})
		if first.Status == event.Failed { // timing decides how far its other branches get
			continue
		}
		successes.Store(0)
		again, _ := engine.Rerun(t.Context(), "r", p, runtime.RerunOptions{})
		if again.Status != first.Status || !jsonvalue.Equal(again.Outputs, first.Outputs) || successes.Load() > 0 {
			t.Fatalf("seed %d: after %d new successes got %s\nwant %s", seed, successes.Load(), jsonvalue.Text(again), jsonvalue.Text(first))
		}
		if _, err := engine.State(t.Context(), again.ID); err != nil {
			t.Fatalf("seed %d: the rerun does not replay: %v", seed, err)
		}
	}
}
