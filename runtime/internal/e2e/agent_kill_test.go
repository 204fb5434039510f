//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chattest"
	"github.com/graphc/graphc/schema/jsonvalue"
)

var agentTurns = flag.Int("agent-turns", 2, "how many turns of tool calls the agents take that are killed at random")

const payTool = `
  pay:
    parameters: {type: object, properties: {id: string}, required: [id]}
    approve: args.id startsWith "large"
    http: {url: "API/pay/${{ args.id }}", method: POST, headers: {Idempotency-Key: "${{ node.key }}"}}`

const leadGraph = `
name: lead
providers: {local: {base_url: API}}
limits: {max_steps: 0}
tools:` + payTool + `
  delegate:
    parameters: {type: object, properties: {id: string}, required: [id]}
    concurrency: 1
    graph: {file: helper.graph.yaml, inputs: {id: "${{ args.id }}"}}
  note: {result: Noted.}
  leave: {exit: true}
state: {exit: {}}
start: ask
nodes:
  ask: {llm: {model: local/m, prompt: lead, tools: [pay, delegate, note, leave], max_turns: 1000}, set: {exit: "${{ meta.exit }}"}, next: end}
`

const helperGraph = `
name: helper
inputs: {id: string}
providers: {local: {base_url: API}}
tools:` + payTool + `
state: {fetched: {}}
start: fetch
nodes:
  fetch: {http: {url: "API/fetch/${{ inputs.id }}", headers: {Idempotency-Key: "${{ node.key }}"}}, set: {fetched: "${{ result }}"}, next: ask}
  ask: {llm: {model: local/m, prompt: helper, tools: [pay]}, next: end}
`

// receipt is what a tool replies: its path, and how often that has been called.
var receipt = regexp.MustCompile(`(/(?:pay|fetch)/[a-z]+-\d+)#(\d+)`)

// agentWorld is the model, the tools and the person of an agent. As a real model does, it
// gives other calls when it is asked again. A call's id is also its only argument.
type agentWorld struct {
	*site
	requests atomic.Int32

	guard    sync.Mutex
	random   *rand.Rand
	ids      int
	approved map[string]bool // by path: the person has said yes at least once
	refused  map[string]bool // by path: the model was told of a refusal
	finished map[string]int  // by path: the number on the first receipt that was seen recorded
}

func newAgentWorld(s *site) *agentWorld {
	w := &agentWorld{site: s, random: rand.New(rand.NewPCG(16, 16)), approved: map[string]bool{}, refused: map[string]bool{}, finished: map[string]int{}}
	s.write("lead.graph.yaml", leadGraph)
	s.write("helper.graph.yaml", helperGraph)
	s.whenCalled(func(out http.ResponseWriter, r *http.Request) bool {
		w.requests.Add(1)
		reply := w.reply(r)
		time.Sleep(time.Duration(w.roll(8000)) * time.Microsecond)
		_, _ = io.WriteString(out, reply)
		return true
	})
	return w
}

func (w *agentWorld) roll(sides int) int {
	w.guard.Lock()
	defer w.guard.Unlock()
	return w.random.IntN(sides)
}

func (w *agentWorld) reply(r *http.Request) string {
	w.guard.Lock()
	defer w.guard.Unlock()
	path := r.URL.Path
	if path != "/chat/completions" {
		if strings.HasPrefix(path, "/pay/large") && !w.approved[path] {
			w.Errorf("%s was called without approval", path)
		}
		return fmt.Sprintf("%s#%d", path, len(w.called(path)))
	}
	var request chattest.Request
	if json.NewDecoder(r.Body).Decode(&request) != nil { // its sender was killed
		return ""
	}
	turn := 0
	for _, message := range request.Messages {
		if message.Role == "assistant" {
			turn++
		} else if strings.Contains(jsonvalue.Text(message.Content), `"refused":true`) {
			w.refused["/pay/"+message.CallID] = true
		}
	}
	message := chattest.Message{Role: "assistant", Content: "Done."}
	call := func(tool, kind string) {
		w.ids++
		id := fmt.Sprint(kind, "-", w.ids)
		message.Calls = append(message.Calls, chattest.Call{ID: id, Function: chattest.Function{Name: tool, Arguments: `{"id": "` + id + `"}`}})
	}
	switch isLead := request.Messages[0].Content == "lead"; {
	case isLead && turn < *agentTurns:
		call("pay", "small")
		call("pay", "large")
		call("delegate", "task")
		call("note", "note")
		call("delegate", "task")
	case isLead:
		call("leave", "exit")
	case turn == 0:
		call("pay", "large")
	}
	return `{"usage": {"total_tokens": 10}, "choices": [{"message": ` + string(must(json.Marshal(message))) + `}]}`
}

// answer decides on one of the questions, and gives the command that says so. If that
// command is killed and the question stays open, the person may decide otherwise.
func (w *agentWorld) answer(questions []event.Interrupt) []string {
	question, approves := questions[w.roll(len(questions))], w.roll(3) > 0
	w.guard.Lock()
	defer w.guard.Unlock()
	if approves {
		w.approved[fmt.Sprint("/pay/", question.Data.(map[string]any)["id"])] = true
	}
	return []string{"resume", "r", "--interrupt", question.ID, "--answer", strconv.FormatBool(approves)}
}

// noteFinished takes what a run has recorded.
func (w *agentWorld) noteFinished(recorded string) {
	w.guard.Lock()
	defer w.guard.Unlock()
	for _, found := range receipt.FindAllStringSubmatch(recorded, -1) {
		if w.finished[found[1]] == 0 {
			w.finished[found[1]] = must(strconv.Atoi(found[2]))
		}
	}
}

// judge checks a run that has completed.
func (w *agentWorld) judge(run runtime.Run, kills int) {
	w.guard.Lock()
	defer w.guard.Unlock()
	repeats := 0
	for path, count := range w.finished {
		keys := w.called(path)
		if len(keys) != count {
			w.Errorf("%s was called %d times, though call %d had finished", path, len(keys), count)
		}
		for _, key := range keys[1:] {
			if repeats++; key != keys[0] {
				w.Errorf("%s was called with the keys %v", path, keys)
			}
		}
	}
	for path := range w.refused {
		if len(w.called(path)) > 0 {
			w.Errorf("%s was called, though it was refused", path)
		}
	}
	// A turn has four payments and two fetches. It asks the lead once, and each of two helpers twice.
	if got, want := len(w.finished)+len(w.refused), 6**agentTurns; got != want {
		w.Errorf("%d calls finished or were refused, want %d", got, want)
	}
	if got, want := run.Usage["local/m"].TotalTokens, 10*(5**agentTurns+1); got != want || run.Outputs["exit"] != "leave" || len(run.Failures) > 0 {
		w.Errorf("the run used %d tokens, want %d; it gave %v with the failures %v", got, want, run.Outputs, run.Failures)
	}
	if kills == 0 {
		w.Error("nothing was killed")
	}
	w.Logf("%d kills; %d calls finished and %d were refused; %d that were cut off were made again", kills, len(w.finished), len(w.refused), repeats)
}

// awaitMoment returns a little after some more requests, or once done is closed.
func (w *agentWorld) awaitMoment(mostRequests int, done <-chan struct{}) (inTime bool) {
	for until := w.requests.Load() + 1 + int32(w.roll(mostRequests)); w.requests.Load() < until; {
		select {
		case <-done:
			return false
		case <-time.After(time.Millisecond):
		}
	}
	time.Sleep(time.Duration(w.roll(12000)) * time.Microsecond)
	return true
}

func TestAnAgentKilledAtRandomRepeatsNoCallAndMakesNoneUnapproved(t *testing.T) {
	onBothStores(t, func(s *site) {
		w, kills, rounds := newAgentWorld(s), 0, 0
		for args := []string{"run", "lead.graph.yaml", "--id", "r"}; !s.Failed(); rounds++ {
			if rounds > 200**agentTurns {
				s.Fatalf("the run does not end, with %v", args)
			}
			p, done := s.start(args...), make(chan struct{})
			go func() { _ = p.Wait(); close(done) }()
			if args[0] == "resume" && w.roll(4) == 0 { // perhaps while it takes an answer
				time.Sleep(time.Duration(w.roll(100)) * time.Millisecond)
			} else {
				w.awaitMoment(3, done)
			}
			_ = p.Process.Kill()
			if <-done; !p.ProcessState.Exited() {
				kills++
			}
			for _, e := range s.history("r") {
				if e.Type == event.AttemptSucceeded {
					w.noteFinished(jsonvalue.Text(e.Result))
				}
			}
			s.lapse()
			switch run := s.start("show", "r", "--format", "json").run(); {
			case run.Status == event.Completed:
				w.judge(run, kills)
				return
			case run.Status != event.Paused && run.Status != event.Killed:
				s.Fatalf("the run is %s: %v", run.Status, run.Error)
			// A kill may come between the storing of an answer and its use. Another answer
			// is then refused, and a plain resume takes the first.
			case len(run.Interrupts) > 0 && p.ProcessState.ExitCode() != 1 && (run.Status == event.Paused || w.roll(2) == 0):
				args = w.answer(run.Interrupts)
			default:
				args = []string{"resume", "r"}
			}
		}
	})
}
