package scenario

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// noRealCalls fails its test at any request.
type noRealCalls struct{ t *testing.T }

func (n noRealCalls) RoundTrip(request *http.Request) (*http.Response, error) {
	n.t.Errorf("a real request went to %s", request.URL)
	return nil, errors.New("refused by the test")
}

// engineOn is a page that has just loaded. With no scenario, its new runs would be real.
func engineOn(t *testing.T, runs store.Store, chosen *Scenario) *runtime.Engine {
	return runtime.New(runtime.Config{
		Store: runs, Transport: noRealCalls{t}, Mocks: Mocks(func(string) (*Scenario, error) { return chosen, nil }),
		Secret: func(string) string { return "" }, Env: func(string) string { return "" },
	})
}

func TestEveryExampleEndsOnAnEngineAsInItsTest(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/*/*.test.yaml")
	compared := 0
	for _, path := range paths {
		suite, err := Load(path)
		if err != nil || len(suite.Diagnostics) > 0 {
			t.Fatal(path, err)
		}
		for i, chosen := range suite.Scenarios() {
			want := suite.play(suite.tests[i])
			if len(want.threadBefore()) > 0 { // an engine has the thread of its store
				continue
			}
			compared++
			t.Run(filepath.Base(path)+"/"+chosen.Name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { endsAsInItsTest(t, &chosen, want) })
			})
		}
	}
	if compared < 40 {
		t.Fatalf("only %d scenarios were compared", compared)
	}
}

// endsAsInItsTest plays the person, with a reload before each answer.
func endsAsInItsTest(t *testing.T, chosen *Scenario, want *run) {
	time.Sleep(time.Until(want.suite.startOf(want.test)))
	runs, began := store.NewMemory(), time.Now()
	got, _ := engineOn(t, runs, chosen).Run(t.Context(), want.suite.plan, runtime.Options{ID: runID, Inputs: chosen.Inputs})
	if waited := time.Since(began); waited > 0 && !want.suite.program.Asks() {
		t.Errorf("the run waited for %s", waited)
	}
	for got.Status == event.Paused {
		var options runtime.ResumeOptions
		expires := false
		for _, q := range got.Interrupts {
			switch a := want.answers[q.ID]; {
			case a == nil:
			case a.fault != nil:
				expires = true
			case options.Answer == nil:
				options.Answer = &runtime.Answer{Interrupt: q.ID, Value: a.result}
			}
		}
		if options.Answer == nil && !expires {
			break
		}
		if options.Answer == nil {
			row, _ := runs.Get(t.Context(), runID)
			time.Sleep(time.Until(row.Expires))
		}
		got, _ = engineOn(t, runs, nil).Resume(t.Context(), runID, options)
	}
	jittered := regexp.MustCompile(`:\d\d(\.\d+)?Z`) // each run has a seed of its own
	summary := func(o *event.Outcome) []any {
		return []any{o.Status, jittered.ReplaceAllString(jsonvalue.Text(o.Outputs), ""), len(o.Failures), len(o.DeadLetters)}
	}
	if diff := cmp.Diff(summary(want.outcome), summary(&got.Outcome)); diff != "" {
		t.Errorf("%v (-test +engine)\n%s", got.Error, diff)
	}
	if _, err := engineOn(t, runs, nil).State(t.Context(), runID); err != nil && want.machine != nil {
		t.Errorf("the run cannot be replayed: %v", err)
	}
}

const countingGraph = `
name: counting
secrets: [TOKEN]
state:
  seen: {type: array, reducer: append}
start: fetch
nodes:
  fetch:
    http: {url: "https://counter.example", headers: {Authorization: "${{ secrets.TOKEN }}"}}
    set: {seen: "${{ [result] }}"}
    next: child
  child:
    graph: {file: child.graph.yaml}
    next: more
  more:
    interrupt: {message: More?}
    returns: boolean
    next:
      - {when: result, to: fetch}
      - else: end
`

const childGraph = `
name: child
start: work
nodes:
  work:
    exec: {command: [no-such-program, "${{ run.dir }}"]}
    next: end
`

// suiteFor reads a file with one test, which has these mocks.
func suiteFor(t *testing.T, graph, mocks string) (*Suite, *Scenario) {
	t.Helper()
	files := fstest.MapFS{"main.graph.yaml": {Data: []byte(graph)}, "child.graph.yaml": {Data: []byte(childGraph)}}
	suite := Read(&compiler.Project{FS: files}, "main.test.yaml", []byte("graph: main.graph.yaml\ntests: [{name: one, mocks: {"+mocks+"}}]"))
	if len(suite.Diagnostics) > 0 {
		t.Fatal(suite.Diagnostics)
	}
	return suite, &suite.Scenarios()[0]
}

const countingMocks = `fetch: [{result: 1, takes: 1s}, {result: 2}, {result: 3}], child: {result: {}}`

func answerWith(t *testing.T, runs store.Store, id string, answers ...bool) (got *runtime.Run) {
	t.Helper()
	for _, value := range answers {
		var err error
		if got, err = engineOn(t, runs, nil).Resume(t.Context(), id, runtime.ResumeOptions{Answer: &runtime.Answer{Value: value}}); err != nil {
			t.Fatal(err)
		}
	}
	return got
}

func wantSeen(t *testing.T, got *runtime.Run, want ...any) {
	t.Helper()
	if diff := cmp.Diff(any(want), got.Outputs["seen"]); diff != "" {
		t.Errorf("run %s is %s (-want +got)\n%s", got.ID, got.Status, diff)
	}
}

func TestRepliesGoOnWhereTheyWereInEveryForkOfARun(t *testing.T) {
	for _, mocks := range []string{countingMocks, strings.Replace(countingMocks, "child: {result: {}}", "child/work: {result: done}", 1)} {
		suite, chosen := suiteFor(t, countingGraph, mocks)
		runs := store.NewMemory()
		if _, err := engineOn(t, runs, chosen).Run(t.Context(), suite.plan, runtime.Options{ID: "first"}); err != nil {
			t.Fatal(err)
		}
		paused, _ := runs.Get(t.Context(), "first")
		wantSeen(t, answerWith(t, runs, "first", true, true, true, false), 1, 2, 3, 3)
		for at := range paused.Seq { // most of these cut an attempt off, as a reload would
			fork, err := engineOn(t, runs, nil).Fork(t.Context(), "first", at+1, "")
			if err == nil {
				_, err = engineOn(t, runs, nil).Resume(t.Context(), fork.ID, runtime.ResumeOptions{})
			}
			if err != nil {
				t.Fatal(at, err)
			}
			wantSeen(t, answerWith(t, runs, fork.ID, true, false), 1, 2)
		}
	}
}

func TestAnAttemptThatAStopOrAReloadCutsOffKeepsItsReply(t *testing.T) {
	suite, chosen := suiteFor(t, countingGraph, countingMocks)
	for _, want := range []event.Status{event.Stopped, event.Killed} {
		runs := store.NewMemory()
		engine := engineOn(t, runs, chosen)
		ctx, stop := context.WithCancel(t.Context())
		if want == event.Stopped {
			stop()
		} else {
			engine.HandOver(ctx)
		}
		got, _ := engine.Run(ctx, suite.plan, runtime.Options{})
		stop()
		if got.Status != want {
			t.Fatalf("the run is %s, want %s", got.Status, want)
		}
		if _, err := engineOn(t, runs, nil).Resume(t.Context(), got.ID, runtime.ResumeOptions{}); err != nil {
			t.Fatal(err)
		}
		wantSeen(t, answerWith(t, runs, got.ID, true, false), 1, 2)
	}
}

const oneCall = `
name: single
state:
  seen: {type: array, reducer: append}
start: fetch
nodes:
  fetch:
    http: {url: "https://counter.example"}
    retry: false
    set: {seen: "${{ [result] }}"}
    fallback: dead_letter
    next: end
`

func TestARepairTakesTheNextReply(t *testing.T) {
	suite, chosen := suiteFor(t, oneCall, `fetch: [{error: timeout}, {error: connection}, {result: 3}]`)
	runs := store.NewMemory()
	got, _ := engineOn(t, runs, chosen).Run(t.Context(), suite.plan, runtime.Options{})
	for range 2 {
		if got.Status != event.Degraded {
			t.Fatalf("the run is %s: %v", got.Status, got.Error)
		}
		got, _ = engineOn(t, runs, nil).Repair(t.Context(), got.ID, runtime.ResumeOptions{})
	}
	wantSeen(t, got, 3)
}

func TestAMockedRunNeverTurnsReal(t *testing.T) {
	suite, _ := suiteFor(t, oneCall, "")
	runs := store.NewMemory()
	got, _ := engineOn(t, runs, new(Scenario)).Run(t.Context(), suite.plan, runtime.Options{})
	if len(got.DeadLetters) != 1 || !strings.Contains(got.DeadLetters[0].Message, "`fetch` ran without a mock") {
		t.Fatalf("the run is %s, with %v", got.Status, got.DeadLetters)
	}
	_, err := runtime.New(runtime.Config{Store: runs, Transport: noRealCalls{t}}).Repair(t.Context(), got.ID, runtime.ResumeOptions{})
	if err == nil || !strings.Contains(err.Error(), "was started with mocks") {
		t.Errorf("an engine without mocks gave %v", err)
	}
	_, err = engineOn(t, runs, nil).Rerun(t.Context(), got.ID, suite.plan, runtime.RerunOptions{})
	if err == nil || !strings.Contains(err.Error(), "was mocked") {
		t.Errorf("a real rerun gave %v", err)
	}
}

func TestAScenarioOfAnotherGraphIsRefused(t *testing.T) {
	_, chosen := suiteFor(t, countingGraph, countingMocks)
	other, _ := suiteFor(t, oneCall, "")
	_, err := engineOn(t, store.NewMemory(), chosen).Run(t.Context(), other.plan, runtime.Options{})
	if !errors.Is(err, event.InvalidInput) || !strings.Contains(err.Error(), "nothing named `child`") {
		t.Fatalf("got %v", err)
	}
}

func TestTheClockDoesNotJumpOverAnOpenQuestion(t *testing.T) {
	suite, chosen := suiteFor(t, `
name: patient
start: [ask, nap]
nodes:
  ask: {interrupt: {message: Ready?}, timeout: 10m, next: end}
  nap: {wait: 1h, next: end}
`, "")
	synctest.Test(t, func(t *testing.T) {
		engine, began := engineOn(t, store.NewMemory(), chosen), time.Now()
		go func() {
			time.Sleep(9 * time.Minute)
			if _, err := engine.Resume(t.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: "yes"}}); err != nil {
				t.Error(err)
			}
		}()
		got, err := engine.Run(t.Context(), suite.plan, runtime.Options{ID: "r"})
		if took := time.Since(began); got.Status != event.Completed || took > 10*time.Minute {
			t.Errorf("the run is %s after %s: %v", got.Status, took, err)
		}
		time.Sleep(time.Minute) // the answer's call returns
	})
}

// A release that reads only up to format 2 knows no mocks, and would go on with real calls.
func TestOnlyAMockedRunNeedsTheThirdFormat(t *testing.T) {
	const asks = "name: asks\nstart: ask\nnodes: {ask: {interrupt: {message: Well, data: '${{ repeat(\"large\", 2000) }}'}, next: end}}"
	suite, chosen := suiteFor(t, asks, "")
	for want, chosen := range map[byte]*Scenario{2: nil, 3: chosen} {
		runs := store.NewMemory()
		engine := engineOn(t, runs, chosen)
		run, runErr := engine.Run(t.Context(), suite.plan, runtime.Options{})
		fork, forkErr := engine.Fork(t.Context(), run.ID, 1, "")
		rerun, rerunErr := engine.Rerun(t.Context(), run.ID, suite.plan, runtime.RerunOptions{})
		if err := errors.Join(runErr, forkErr, rerunErr); err != nil {
			t.Fatal(err)
		}
		for _, id := range []string{run.ID, fork.ID, rerun.ID} {
			records, _ := runs.Records(t.Context(), id, 0)
			if got := records[0].Data[4]; got != want {
				t.Errorf("the first record of %s has format %d, want %d", id, got, want)
			}
		}
	}
}
