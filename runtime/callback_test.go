package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// office has two engines on one store, as two processes would be. Its function
// `submit` keeps the tokens that it is given, and `check` fails while it is down.
type office struct {
	*testing.T
	store      store.Store
	one, other *runtime.Engine
	tokens     chan string
	down       atomic.Bool
}

// inOffice runs a test on a clock of its own.
func inOffice(t *testing.T, test func(*office)) {
	synctest.Test(t, func(t *testing.T) {
		o := &office{T: t, store: store.NewMemory(), tokens: make(chan string, 100)}
		o.one, o.other = o.engine("http://public.example"), o.engine("http://public.example")
		test(o)
		time.Sleep(time.Minute) // for the engines' timers
	})
}

func (o *office) engine(publicURL string) *runtime.Engine {
	return runtime.New(runtime.Config{Store: o.store, PublicURL: publicURL, Env: func(string) string { return "" }, Funcs: map[string]runtime.Func{
		"submit": func(_ context.Context, with object) (any, error) {
			o.tokens <- path.Base(with["url"].(string))
			if with["fragile"] == true && o.down.Load() {
				return nil, fmt.Errorf("cannot call %s", with["url"])
			}
			return nil, nil
		},
		"check": func(context.Context, object) (any, error) {
			if o.down.Load() {
				return nil, errors.New("down")
			}
			return "up", nil
		},
	}})
}

// start runs a plan as "r", on a goroutine.
func (o *office) start(p *plan.Plan) <-chan *runtime.Run {
	ended := make(chan *runtime.Run, 1)
	go func() {
		run, _ := o.one.Run(o.Context(), p, runtime.Options{ID: "r"}) // the run holds its error
		ended <- run
	}()
	return ended
}

func (o *office) resume(id string) *runtime.Run {
	run, _ := o.other.Resume(o.Context(), id, runtime.ResumeOptions{}) // likewise
	return run
}

func (o *office) repair() *runtime.Run {
	run, _ := o.other.Repair(o.Context(), "r", runtime.ResumeOptions{}) // likewise
	return run
}

func (o *office) post(token string, answer any, want runtime.CallbackStatus) {
	o.Helper()
	if got, err := o.other.AnswerCallback(o.Context(), token, answer); err != nil || got.Status != want {
		o.Fatalf("the answer %v gave %+v, %v; want %s", answer, got, err, want)
	}
}

const (
	oneJob = `
state: {got: any}
start: submit
nodes:
`
	submits = `  submit: {call: {func: submit, with: {fragile: true, url: "${{ callback('done') }}"}}, `
	awaits  = `  done: {interrupt: {message: Ready}, set: {got: "${{ result }}"}, `
)

func TestAQuestionIsAnsweredWhileAnotherBranchRuns(t *testing.T) {
	inOffice(t, func(o *office) {
		ended := o.start(compile(o, `
state: {a: any, b: any}
start: [slow, a, b]
nodes:
  slow: {wait: 1h, next: end}
  a: {interrupt: {message: A}, returns: integer, set: {a: "${{ result }}"}, next: end}
  b: {interrupt: {message: B}, set: {b: "${{ result }}"}, next: end}`))
		synctest.Wait()
		answer := func(e *runtime.Engine, node string, value any) (*runtime.Run, error) {
			return e.Resume(o.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Interrupt: node, Value: value}})
		}
		began := time.Now()
		_, err := answer(o.one, "a", "text")
		wantError(o.T, err, event.InvalidInput, "`returns`")
		run, _ := answer(o.one, "a", 1)
		wantJSON(o.T, []any{run, time.Since(began) < time.Second/10}, `[{"status": "running", "interrupts": [{"node": "b"}]}, true]`)
		_, err = answer(o.other, "a", 2)
		wantError(o.T, err, event.StaleState, "no open question `a`")
		run, _ = answer(o.other, "b", 3)
		wantJSON(o.T, []any{run, time.Since(began) < 2*time.Second}, `[{"status": "running", "interrupts": []}, true]`)
		wantJSON(o.T, <-ended, `{"status": "completed", "outputs": {"a": 1, "b": 3}}`)
	})
}

func TestAnAnswerOutlivesThePauseOrFailureOfItsHolder(t *testing.T) {
	for ending, want := range map[string]string{"{next: end}": "completed", "{call: {func: check}, next: end}": "failed"} {
		inOffice(t, func(o *office) {
			o.down.Store(true)
			o.start(compile(o, "state: {got: any}\nstart: [slow, done]\nnodes:\n  slow: {wait: 500ms, next: last}\n  last: "+ending+"\n"+awaits+"next: end}"))
			synctest.Wait()
			run, _ := o.other.Resume(o.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: 1}})
			wantJSON(o.T, run.Status, `"`+want+`"`)
			if o.down.Store(false); want == "failed" {
				run = o.resume("r")
			}
			wantJSON(o.T, run, `{"status": "completed", "outputs": {"got": 1}}`)
		})
	}
}

func TestACallbackAroundItsTimeoutIsUsedOrRefused(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 2)), map[runtime.CallbackStatus]bool{}
	for _, other := range []string{"1h", "1ms"} { // the run is held, or paused
		p := compile(t, oneJob+submits+"next: [slow, done]}\n  slow: {wait: "+other+", next: end}\n  late: {set: {got: late}, next: end}\n"+
			awaits+"timeout: 1500ms, next: end, fallback: late}")
		for range 40 {
			inOffice(t, func(o *office) {
				ended, token := o.start(p), <-o.tokens
				time.Sleep(1500*time.Millisecond + time.Duration(random.IntN(5)-2)*time.Millisecond)
				got, err := o.other.AnswerCallback(o.Context(), token, "used")
				if err != nil {
					o.Fatal(err)
				}
				run := <-ended
				if time.Sleep(time.Hour); run.Status == event.Paused {
					run = o.resume("r")
				}
				if seen[got.Status] = true; (got.Status == runtime.CallbackAccepted) != (run.Outputs["got"] == "used") {
					o.Fatalf("the callback was %s, and the run has %v", got.Status, run.Outputs)
				}
			})
		}
	}
	if !seen[runtime.CallbackAccepted] || !seen[runtime.CallbackGone] {
		t.Errorf("the callbacks were only %v", seen)
	}
}

func TestAURLSurvivesRetriesResumesAndRemindersButNoFork(t *testing.T) {
	inOffice(t, func(o *office) {
		o.down.Store(true)
		failed := <-o.start(compile(o, oneJob+submits+"retry: {max_attempts: 2, errors: [failed]}, next: done}\n"+
			awaits+"timeout: 1m, next: end, fallback: remind}\n  remind: {wait: 1s, next: done}"))
		wantJSON(o.T, failed.Error.Cause.Message, `"cannot call http://public.example/v1/callbacks/***"`)
		if _, err := o.one.Fork(o.Context(), "r", 1, "copy"); err != nil {
			o.Fatal(err)
		}
		for _, wrong := range []string{"", "public.example", "ftp://public.example", "http://public.example/?a"} {
			_, err := o.engine(wrong).Resume(o.Context(), "r", runtime.ResumeOptions{})
			wantError(o.T, err, event.InvalidInput, "GRAPHC_PUBLIC_URL")
		}
		o.down.Store(false)
		o.resume("r")
		o.resume("copy")
		tokens := slices.Compact([]string{<-o.tokens, <-o.tokens, <-o.tokens, <-o.tokens})
		if len(tokens) != 2 {
			o.Fatalf("the run and its fork gave out %v", tokens)
		}
		time.Sleep(2 * time.Minute)
		wantJSON(o.T, o.resume("r"), `{"status": "paused", "interrupts": [{"id": "done-2"}]}`)
		time.Sleep(2 * time.Minute)
		o.post(tokens[0], 7, runtime.CallbackAccepted) // too late for the second question, so for the third
		answered, _ := o.one.ListAnswered(o.Context())
		wantJSON(o.T, answered, `[{"run_id": "r"}]`)
		wantJSON(o.T, []any{o.resume("r"), o.resume("copy")}, `[{"status": "completed", "outputs": {"got": 7}}, {"status": "paused"}]`)
	})
}

func TestAURLIsGoneOnceItsNodeHasRunAnew(t *testing.T) {
	inOffice(t, func(o *office) {
		<-o.start(compile(o, oneJob+submits+"next: done}\n"+awaits+"next: [{when: result == 1, to: submit}, {else: end}]}"))
		first := <-o.tokens
		o.post(first, 1, runtime.CallbackAccepted)
		o.post(first, 2, runtime.CallbackAnswered)
		wantJSON(o.T, o.resume("r").Status, `"paused"`)
		o.post(first, 3, runtime.CallbackGone)
		o.post(<-o.tokens, 4, runtime.CallbackAccepted)
		wantJSON(o.T, o.resume("r").Outputs, `{"got": 4}`)
	})
}

func TestTheFirstOfTwoURLsAnswers(t *testing.T) {
	inOffice(t, func(o *office) {
		<-o.start(compile(o, oneJob+submits+"next: backup}\n"+awaits+"next: end}\n"+
			`  backup: {call: {func: submit, with: {url: "${{ callback('done') }}"}}, next: done}`))
		first, second := <-o.tokens, <-o.tokens
		o.post(second, 2, runtime.CallbackAccepted)
		o.post(first, 1, runtime.CallbackAnswered)
		wantJSON(o.T, o.resume("r").Outputs, `{"got": 2}`)
		o.post(first, 1, runtime.CallbackAnswered)
	})
}

func TestARepairKeepsAnAnswerUnlessItSubmitsAnew(t *testing.T) {
	const graph = `
state: {got: any, health: any}
start: check
nodes:
  check: {call: {func: check}, set: {health: "${{ result }}"}, next: submit, fallback: dead_letter}
  submit: {call: {func: submit, with: {url: "${{ callback('done') }}", with: "%s"}}, next: done}
` + awaits + "next: end}"
	for with, anew := range map[string]bool{"the same": false, "${{ state.health ?? 0 }}": true} {
		inOffice(t, func(o *office) {
			o.down.Store(true)
			<-o.start(compile(o, fmt.Sprintf(graph, with)))
			first := <-o.tokens
			o.post(first, "first", runtime.CallbackAccepted)
			wantJSON(o.T, o.resume("r").Status, `"degraded"`)
			o.down.Store(false)
			if run := o.repair(); !anew {
				wantJSON(o.T, run, `{"status": "completed", "outputs": {"got": "first"}}`)
				return
			}
			o.post(first, "again", runtime.CallbackGone)
			o.post(<-o.tokens, "second", runtime.CallbackAccepted)
			wantJSON(o.T, o.resume("r"), `{"status": "completed", "outputs": {"got": "second"}}`)
		})
	}
}

func TestALateCallbackWaitsForTheRepair(t *testing.T) {
	inOffice(t, func(o *office) {
		<-o.start(compile(o, oneJob+submits+"next: done}\n"+awaits+"timeout: 1m, next: end, fallback: dead_letter}"))
		time.Sleep(time.Hour)
		wantJSON(o.T, o.resume("r").Status, `"degraded"`)
		o.post(<-o.tokens, "late", runtime.CallbackAccepted)
		wantJSON(o.T, []any{o.repair(), len(o.tokens)}, `[{"status": "completed", "outputs": {"got": "late"}}, 0]`)
	})
}
