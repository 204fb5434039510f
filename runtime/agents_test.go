package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// agent is a scripted model, and the function `act`, which its tools call.
type agent struct {
	*models
	mu           sync.Mutex
	acted        []string
	down         string
	atOnce, most int
}

func newAgent(t *testing.T, replies ...string) *agent {
	a := &agent{models: newModels(t, map[string][]string{"m": replies, "other": {says("other")}})}
	a.engine = runtime.New(runtime.Config{Store: store.NewMemory(), Secret: func(string) string { return a.key }, Funcs: map[string]runtime.Func{"act": a.act}})
	return a
}

func (a *agent) act(_ context.Context, with object) (any, error) {
	what := jsonvalue.Text(with["what"])
	a.mu.Lock()
	a.acted, a.atOnce = append(a.acted, what), a.atOnce+1
	a.most = max(a.most, a.atOnce)
	a.mu.Unlock()
	time.Sleep(2 * time.Millisecond) // for calls that may overlap to do so
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.atOnce--; what == a.down {
		return nil, errors.New("down")
	}
	return "did " + what, nil
}

// start runs a graph with the provider `p`. The child, if any, is child.graph.yaml.
func (a *agent) start(source, child string) *runtime.Run {
	a.Helper()
	head := fmt.Sprintf("\nsecrets: [KEY]\nproviders: {p: {base_url: %q, api_key: \"${{ secrets.KEY }}\", models: {m: {price: {input: 1000, output: 2000}}}}}\n", a.url+"/v1")
	dir := a.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "child.graph.yaml"), []byte("name: child"+head+child), 0o600); err != nil {
		a.Fatal(err)
	}
	p, err := compiler.CompileSource(filepath.Join(dir, "main.graph.yaml"), []byte("name: main"+head+source)).Plan()
	if err != nil {
		a.Fatal(err)
	}
	run, _ := a.engine.Run(a.Context(), p, runtime.Options{ID: "r"})
	return run
}

func (a *agent) answer(question string, value any) *runtime.Run {
	run, _ := a.engine.Resume(a.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Interrupt: question, Value: value}})
	return run
}

func (a *agent) repair() *runtime.Run {
	run, _ := a.engine.Repair(a.Context(), "r", runtime.ResumeOptions{})
	return run
}

// wantActed checks the calls of `act` since it was last asked, in any order.
func (a *agent) wantActed(want string) {
	a.Helper()
	if got := strings.Join(slices.Sorted(slices.Values(a.acted)), " "); got != want {
		a.Fatalf("acted on %q, want %q", got, want)
	}
	a.acted = nil
}

// told is what the latest request has as its messages' contents, from an index on.
func (a *agent) told(from int) (contents []any) {
	for _, message := range a.requests[len(a.requests)-1]["messages"].([]any)[from:] {
		contents = append(contents, message.(object)["content"])
	}
	return contents
}

// uses is a reply with some text and calls, each given as "TOOL WHAT".
func uses(text string, calls ...string) string {
	var list []any
	for i, call := range calls {
		tool, what, _ := strings.Cut(call, " ")
		list = append(list, object{"id": fmt.Sprint("c", i), "function": object{"name": tool, "arguments": jsonvalue.Text(object{"what": what})}})
	}
	return completion(object{"content": text, "tool_calls": list}, "tool_calls")
}

const (
	takesWhat = `description: A tool., parameters: {type: object, properties: {what: string}, required: [what]}`
	acts      = takesWhat + `, call: {func: act}`
)

func TestAToolCanBeASubgraphWithItsOwnQuestionsGapsAndFinally(t *testing.T) {
	a := newAgent(t, uses("", "research x", "research y", "note z"), says("first"), says("second"))
	a.down = "y"
	run := a.start(`
tools:
  research: {`+takesWhat+`, concurrency: 1, graph: {file: child.graph.yaml, inputs: {what: "${{ args.what }}"}}}
  note: {`+takesWhat+`, result: "Noted: ${{ args.what }}"}
state: {answer: string}
start: lead
nodes:
  lead: {llm: {model: p/m, prompt: Go, tools: [research, note]}, set: {answer: "${{ result }}"}, next: end}`, `
inputs: {what: string}
state: {found: {type: string, default: nothing}}
start: check
finally: tidy
nodes:
  check: {if: inputs.what == "x", interrupt: {message: Sure}, next: look}
  look: {call: {func: act, with: {what: "${{ inputs.what }}"}}, set: {found: "${{ result }}"}, next: end, fallback: dead_letter}
  tidy: {call: {func: act, with: {what: tidy}}, next: end}`)
	wantJSON(t, run, `{"status": "paused", "interrupts": [{"node": "lead/research/check"}]}`)
	a.wantActed("")
	wantJSON(t, a.answer("", true), `{"status": "degraded", "outputs": {"answer": "first"}, "dead_letters": [{"source": "lead/research/look"}]}`)
	a.wantActed("tidy tidy x y")
	wantJSON(t, a.told(2), `["{\"found\":\"did x\"}", "{\"found\":\"nothing\"}", "Noted: z"]`)
	a.down = ""
	wantJSON(t, a.repair(), `{"status": "completed", "outputs": {"answer": "second"}, "usage": {"p/m": {"requests": 3}}}`)
	a.wantActed("y")
}

func TestAToolsConcurrencyHoldsOverItems(t *testing.T) {
	reply := uses("", "act a", "act b", "act c", "leave now")
	a := newAgent(t, reply)
	run := a.start(`
tools: {act: {`+acts+`, concurrency: 2}, leave: {description: Leaves., exit: true}}
start: ask
nodes:
  ask: {foreach: 1..3, llm: {model: p/m, prompt: Go, tools: [act, leave]}, next: end}`, "")
	wantJSON(t, run, `{"status": "completed", "failures": []}`)
	if a.wantActed("a a a b b b c c c"); a.most > 2 {
		t.Fatalf("%d calls ran at once", a.most)
	}
}

func TestAnApprovalCoversOneCall(t *testing.T) {
	a := newAgent(t, uses("", "book cheap", "book dear", "book dearer"), says("booked"))
	a.down = "after"
	run := a.start(`
tools: {book: {`+acts+`, approve: args.what != "cheap"}}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Go, tools: [book]}, next: after}
  after: {call: {func: act, with: {what: after}}, next: end, fallback: dead_letter}`, "")
	wantJSON(t, run, `{"status": "paused", "interrupts": [
		{"id": "ask/book-1", "node": "ask/book", "data": {"what": "dear"}}, {"id": "ask/book-2", "data": {"what": "dearer"}}]}`)
	a.wantActed("cheap")
	for _, wrong := range []any{"yes", object{"note": "no verdict"}, object{"approved": true, "notes": "misspelt"}, nil} {
		wantJSON(t, a.answer("ask/book-1", wrong), `{"error": {"code": "invalid_input"}}`)
	}
	wantJSON(t, a.answer("ask/book-1", true), `{"status": "paused"}`)
	a.wantActed("dear")
	wantJSON(t, a.answer("ask/book", object{"approved": false, "note": "Too dear."}), `{"status": "degraded", "failures": [{"node": "after"}]}`)
	a.wantActed("after")
	if refusal := a.told(4)[0].(string); !strings.Contains(refusal, "refused") || !strings.Contains(refusal, "Too dear.") {
		t.Fatalf("the model was told %s", refusal)
	}
	a.down = ""
	wantJSON(t, a.repair(), `{"status": "completed"}`)
	a.wantActed("after")
}

func TestARepairAsksAgainIfTheApprovedRequestHasChanged(t *testing.T) {
	a := newAgent(t, uses("", "pay bill"), says("paid"))
	a.down = "account"
	run := a.start(`
tools: {pay: {`+takesWhat+`, approve: true, call: {func: act, with: {what: "${{ state.account }}"}}}}
state: {account: {type: string, default: usual}}
start: look
nodes:
  look: {call: {func: act, with: {what: account}}, set: {account: other}, next: ask, fallback: dead_letter}
  ask: {llm: {model: p/m, prompt: Go, tools: [pay]}, next: end}`, "")
	wantJSON(t, run, `{"status": "paused"}`)
	wantJSON(t, a.answer("", true), `{"status": "degraded"}`)
	a.wantActed("account usual")
	a.down = ""
	wantJSON(t, a.repair(), `{"status": "paused", "interrupts": [{"node": "ask/pay"}]}`)
	a.wantActed("account")
}

func TestAnApprovalWhoseConditionFailsAsks(t *testing.T) {
	a := newAgent(t, uses("", "book many"))
	wantJSON(t, a.start(`
tools: {book: {`+acts+`, approve: int(args.what) > 3}}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Go, tools: [book]}, next: end}`, ""), `{"status": "paused"}`)
	a.wantActed("")
}

func TestTheFirstExitEndsTheNodeEvenOnTheLastTurn(t *testing.T) {
	const graph = `
tools: {act: {` + acts + `}, hotel: {` + takesWhat + `, exit: true}, flight: {` + takesWhat + `, exit: true, approve: true}}
state: {said: any}
start: ask
nodes:
  ask:
    llm: {model: p/m, prompt: Go, tools: [act, hotel, flight], max_turns: 1}
    set: {said: ["${{ result }}", "${{ meta.exit }}", "${{ meta.args }}", "${{ map(meta.messages, .role) }}"]}
    next: end`
	a := newAgent(t, uses("One moment.", "hotel Rome", "act a", "hotel Oslo"))
	wantJSON(t, a.start(graph, ""), `{"outputs": {"said": ["One moment.", "hotel", {"what": "Rome"}, ["assistant", "tool", "tool", "tool"]]}}`)
	a.wantActed("a")

	wantJSON(t, newAgent(t, says("No need.")).start(graph, ""), `{"outputs": {"said": ["No need.", null, null, ["assistant"]]}}`)

	a = newAgent(t, uses("", "flight Rome"))
	wantJSON(t, a.start(graph, ""), `{"status": "paused"}`)
	wantJSON(t, a.answer("", false), `{"status": "failed", "failures": [{"code": "model"}]}`)
}

func TestAFallbackReadsTheTurnsOfTheFailedNode(t *testing.T) {
	a := newAgent(t, uses("", "act a"))
	wantJSON(t, a.start(`
tools: {act: {`+acts+`}}
state: {roles: any, failed: any}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Go, tools: [act], max_turns: 2}, next: end, fallback: save}
  save: {set: {roles: "${{ map(error.messages, .role) }}", failed: "${{ 'messages' in keys(state.failures[0]) }}"}, next: end}`, ""),
		`{"status": "completed", "outputs": {"roles": ["assistant", "tool"], "failed": false}}`)
}

func TestTheLastTurnCanBeMadeToAnswer(t *testing.T) {
	const graph = `
tools: {act: {` + acts + `}}
state: {cut: boolean}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Go, tools: [act], max_turns: 2, last_turn: answer}, set: {cut: "${{ meta.cut_short }}"}, next: end}`
	wantJSON(t, newAgent(t, uses("", "act a"), says("So far.")).start(graph, ""), `{"outputs": {"cut": true}}`)
	wantJSON(t, newAgent(t, says("At once.")).start(graph, ""), `{"outputs": {"cut": false}}`)
}

func TestTheNextAttemptSaysWhatWasWrong(t *testing.T) {
	a := newAgent(t, says(`{"stars": "five"}`), says(`{"stars": 9}`), says(`{"stars": 5}`))
	wantJSON(t, a.start(`
start: ask
nodes:
  ask:
    llm: {model: p/m, prompt: Go}
    returns: {type: object, properties: {stars: {type: integer, maximum: 5}}, required: [stars]}
    retry: {delay: 1ms}
    next: end`, ""), `{"status": "completed", "usage": {"p/m": {"requests": 3, "total_tokens": 30, "cost": 0.039}}}`)
	all := a.told(0)
	if told := all[len(all)-3:]; told[0] != "Go" || told[1] != `{"stars": 9}` || !strings.Contains(told[2].(string), "stars") {
		t.Fatalf("the last request has %q", all)
	}
}

func TestASpentBudgetMakesNoRequest(t *testing.T) {
	const child = `
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Go}, next: end}`
	for limit, want := range map[string]int{"max_tokens: 25": 3, "max_cost: 0.026": 2} {
		a := newAgent(t, says("Yes."))
		run := a.start(`
limits: {concurrency: 1, `+limit+`}
start: each
nodes:
  each: {foreach: 1..5, graph: {file: child.graph.yaml}, next: more, fallback: dead_letter}
  more: {llm: {model: p/m, prompt: Go}, next: end, fallback: dead_letter}`, child)
		for range 2 {
			last := run.DeadLetters[len(run.DeadLetters)-1]
			if len(a.requests) != want || run.Usage["p/m"].Requests != want || last.Code != event.Budget {
				t.Fatalf("%s: %d requests, and the run %s", limit, len(a.requests), jsonvalue.Text(run))
			}
			run = a.repair()
		}
	}
}

func TestACallIsNotRepeatedWhenItMovesToAnotherTurn(t *testing.T) {
	a := newAgent(t, uses("", "research x"), uses("", "act look"), uses("", "act pay"), says("done"), uses("", "act pay", "act pay"), says("done"))
	a.down = "x"
	run := a.start(`
tools:
  act: {`+acts+`}
  research: {`+takesWhat+`, graph: {file: child.graph.yaml}}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Go, tools: [research, act]}, next: end}`, `
state: {found: string}
start: look
nodes:
  look: {call: {func: act, with: {what: x}}, set: {found: "${{ result }}"}, next: end, fallback: dead_letter}`)
	wantJSON(t, run, `{"status": "degraded"}`)
	a.wantActed("look pay x")
	a.down = ""
	wantJSON(t, a.repair(), `{"status": "completed"}`)
	a.wantActed("pay x") // only the second of the two is new
}

func TestAFailedSubgraphToolHasItsTime(t *testing.T) {
	a := newAgent(t, uses("", "research x"), says("done"))
	run := a.start(`
tools: {research: {`+takesWhat+`, graph: {file: child.graph.yaml}}}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Go, tools: [research]}, next: end}`, "start: no\nnodes: {no: {fail: Never.}}")
	wantJSON(t, run, `{"status": "completed", "failures": [{"node": "ask/research/no"}, {"node": "ask", "code": "subgraph"}]}`)
	if run.Failures[1].At.IsZero() {
		t.Error("the failure has no time")
	}
}

func TestApprovalsNameTheirItems(t *testing.T) {
	run := newAgent(t, uses("", "book a")).start(`
tools: {book: {`+acts+`, approve: true}}
start: ask
nodes:
  ask: {foreach: "['ann']", llm: {model: p/m, prompt: Go, tools: [book]}, next: end}`, "")
	if !strings.Contains(run.Interrupts[0].Message, `"ann"`) {
		t.Error(run.Interrupts)
	}
}

func TestABudgetThatCannotBeHeldDoesNotHide(t *testing.T) {
	a := newAgent(t, says("Counted."), `{"choices": [{"message": {"content": "Not counted."}}]}`)
	wantJSON(t, a.start(`
limits: {max_cost: 100}
start: ask
nodes:
  ask: {foreach: 1..3, concurrency: 1, llm: {model: p/m, prompt: Go}, next: end}`, ""),
		`{"status": "failed", "failures": [{"code": "budget", "index": 2}], "usage": {"p/m": {"requests": 2, "cost": null}}}`)
}
