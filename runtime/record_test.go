package runtime_test

import (
	"context"
	"flag"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/graphgen"
	"github.com/graphc/graphc/runtime/scenario"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

var recordedGraphs = flag.Uint64("recorded-graphs", 12, "how many random graphs of each kind to run and record")

// studio is a folder with the graph main.graph.yaml, whose runs it records.
type studio struct {
	*testing.T
	folder string
	plan   *plan.Plan
}

// newStudio takes the main graph, and then the name and text of each other file.
func newStudio(t *testing.T, main string, more ...string) *studio {
	t.Helper()
	s := &studio{T: t, folder: t.TempDir()}
	files := append([]string{"main.graph.yaml", main}, more...)
	for i := 0; i < len(files); i += 2 {
		s.save(files[i], []byte(files[i+1]))
	}
	result, err := (&compiler.Project{SkipWarnings: true}).CompileFile(filepath.Join(s.folder, "main.graph.yaml"))
	if err == nil {
		s.plan, err = result.Plan()
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *studio) save(name string, data []byte) string {
	path := filepath.Join(s.folder, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

// record also sees that the file passes, as `graphc test` would run it.
func (s *studio) record(engine *runtime.Engine, id string) (string, error) {
	s.Helper()
	events, err := engine.History(s.Context(), id, 0)
	if err != nil {
		s.Fatal(err)
	}
	run := scenario.StoredRun{ID: id, Plan: s.plan, Events: events, Secret: func(string) string { return modelKey }}
	data, err := scenario.Record(&compiler.Project{SkipWarnings: true}, run, filepath.Join(s.folder, "main.graph.yaml"), filepath.Join(s.folder, "main.test.yaml"))
	if err != nil {
		return "", err
	}
	suite, err := scenario.LoadIn(&compiler.Project{SkipWarnings: true}, s.save("main.test.yaml", data))
	if err != nil {
		s.Fatal(err)
	}
	if results := suite.Run(); len(results) != 1 || len(results[0].Problems) > 0 {
		s.Fatalf("the scenario does not pass: %v %+v\n%s", suite.Diagnostics, results, data)
	}
	return string(data), nil
}

// wantRecorded looks for texts in the file, and for no text that starts with "!".
func (s *studio) wantRecorded(engine *runtime.Engine, id string, texts ...string) {
	s.Helper()
	file, err := s.record(engine, id)
	if err != nil {
		s.Fatal(err)
	}
	for _, text := range texts {
		if absent, negated := strings.CutPrefix(text, "!"); strings.Contains(file, absent) == negated {
			s.Fatalf("%q does not hold of\n%s", text, file)
		}
	}
}

// Actions take random times, so a scenario's order of attempts is not the run's. Only
// a run that fails depends on that, so any other must be recorded with all its outputs.
func TestRandomRunsAreRecorded(t *testing.T) {
	failed, refused := 0, 0
	for seed := range *recordedGraphs {
		for _, draw := range []func(uint64) (*graphgen.Graph, *plan.Plan){graphgen.Compiled, graphgen.WithEndings} {
			synctest.Test(t, func(t *testing.T) {
				g, _ := draw(seed)
				s, random, drawing := newStudio(t, string(g.Source())), rand.New(rand.NewPCG(seed, 2)), new(sync.Mutex)
				engine := runtime.New(runtime.Config{Store: store.NewMemory(), Funcs: map[string]runtime.Func{"act": func(ctx context.Context, with object) (any, error) {
					drawing.Lock()
					takes := time.Duration(1+random.IntN(50)) * time.Millisecond
					drawing.Unlock()
					select {
					case <-time.After(takes):
						return graphgen.Act(ctx, with)
					case <-ctx.Done():
						return nil, ctx.Err()
					}
				}}})
				run, _ := engine.Run(t.Context(), s.plan, runtime.Options{ID: "r"})
				time.Sleep(time.Minute) // for the engine's timers
				if run.Status != event.Failed {
					t.Log("seed", seed)
					s.wantRecorded(engine, "r", "status: "+string(run.Status), "!# Not in", "mix: "+jsonvalue.Text(run.Outputs["mix"]))
					return
				}
				failed++
				if _, err := s.record(engine, "r"); err != nil {
					wantError(t, err, event.InvalidInput, "cannot be recorded")
					refused++
				}
			})
		}
	}
	if t.Logf("%d of %d failed runs were refused", refused, failed); refused*10 > failed {
		t.Error("that is more than a tenth")
	}
}

func TestAnAgentsRunAndItsRerunAreRecorded(t *testing.T) {
	m := newModels(t, map[string][]string{
		"big":   {"503", calls(`research {"topic": "bees"}`, `book {"room": 1}`, `book {"room": 2}`, `book nonsense`), says("Soon."), says("Soon."), says(`{"done": true}`)},
		"small": {says("Bees cost ${{ 1 }}.\n  And " + modelKey)},
	})
	shop := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "session=private")
		w.Header().Set("Location", "/jobs/1")
		w.WriteHeader(http.StatusCreated)
		_, _ = io.WriteString(w, "no")
	})
	provider := "secrets: [KEY]\nproviders: {one: {base_url: '" + m.url + "/v1', api_key: '${{ secrets.KEY }}'}}\n"
	s := newStudio(t, "name: main\n"+provider+`
inputs: {note: string}
defaults: {retry: {delay: 1ms}}
tools:
  research: {description: Researches., graph: {file: child.graph.yaml}}
  book: {description: Books., parameters: {type: object, properties: {room: integer}}, approve: true, http: {url: "`+shop+`"}}
state: {answer: any, job: any, note: string, id: string}
start: ask
nodes:
  ask:
    llm: {model: one/big, prompt: Go., tools: [research, book]}
    returns: {type: object, properties: {done: boolean}, required: [done]}
    set: {answer: "${{ result }}", note: "${{ inputs.note }}", id: "${{ run.id }}"}
    next: order
  order: {http: {url: "`+shop+`"}, set: {job: "${{ [result, meta.status, meta.headers.location] }}"}, next: end}`,
		"child.graph.yaml", "name: child\n"+provider+`
state: {text: string}
start: read
nodes: {read: {llm: {model: one/small, prompt: Read.}, set: {text: "${{ result }}"}, next: end}}`)
	run, _ := m.engine.Run(t.Context(), s.plan, runtime.Options{ID: "r", Inputs: object{"note": "my key is " + modelKey}})
	wantJSON(t, run, `{"status": "paused"}`)
	s.wantRecorded(m.engine, "r", "status: paused")
	for i, question := range run.Interrupts {
		run, _ = m.engine.Resume(t.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Interrupt: question.ID, Value: i == 0}})
	}
	wantJSON(t, run, isCompleted)
	always := []string{"ask/research/read:", "ask/book: [{result: true}, {result: false}]", `job: ["no", 201, "/jobs/1"]`, "answer: {done: true}", "another value: outputs.id\n", "!" + modelKey, "!private", "!takes"}
	s.wantRecorded(m.engine, "r", append(always, "status: 503", "result: Soon.", "total_tokens: 10")...)
	_, _ = m.engine.Rerun(t.Context(), "r", s.plan, runtime.RerunOptions{Options: runtime.Options{ID: "again"}})
	s.wantRecorded(m.engine, "again", append(always, "!503")...)
}

func TestThreadsSettingsQuestionsAndDeadlinesAreRecorded(t *testing.T) {
	inWorld(t, func(w *world) {
		s := newStudio(w.T, `
name: main
env: {REGION: {type: string, default: north}}
inputs: {say: any}
limits: {deadline: 5m}
thread: {id: c, keys: [said]}
state: {said: {type: array, reducer: append}}
start: sure
nodes:
  sure: {interrupt: {message: Sure}, timeout: 1h, set: {said: ["${{ result }}"]}, next: [{when: 'state.said[len(state.said) - 1] == "again"', to: sure}, {else: tell}], fallback: tell}
  tell: {`+ask("tell", "")+`, set: {said: ["${{ inputs.say }}", "${{ env.REGION }} ${{ run.started_at }}"]}, next: end}`)
		engine := runtime.New(runtime.Config{Store: w.store, Funcs: map[string]runtime.Func{"ask": w.ask}, Env: func(string) string { return "007" }})
		odd := object{"<<": []any{"", " a\n", "a\n b\n\nc", "null", "1e3", "2027-01-31", "\x00\u0085\u2028😀", "a: b #c", 1.5e300, nil, object{}, []any{}}}
		turn := func(id string, answers ...any) {
			_, _ = engine.Run(w.Context(), s.plan, runtime.Options{ID: id, Inputs: object{"say": odd}})
			for _, answer := range answers {
				_, _ = engine.Resume(w.Context(), id, runtime.ResumeOptions{Answer: &runtime.Answer{Value: answer}})
			}
			time.Sleep(2 * time.Hour)
		}
		turn("one", "again", odd)
		turn("two")
		_, _ = engine.Resume(w.Context(), "two", runtime.ResumeOptions{})
		s.wantRecorded(engine, "one", `REGION: "007"`, "!# Not in")
		s.wantRecorded(engine, "two", "sure: {error: {code: timeout}}", "thread:", "!# Not in")

		w.setDown("tell hangs")
		turn("late", true)
		s.wantRecorded(engine, "late", "code: deadline")
		w.setDown()
		_, _ = engine.Resume(w.Context(), "late", runtime.ResumeOptions{})
		_, err := s.record(engine, "late")
		wantError(w.T, err, event.InvalidInput, "it was resumed after it had failed")
		turn("open", "again")
		_, err = s.record(engine, "open")
		wantError(w.T, err, event.InvalidInput, "Answer its questions first")
	})
}
