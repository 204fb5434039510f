package temporal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/graphgen"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

var parityFuncs = map[string]runtime.Func{
	"act": graphgen.Act, "echo": echo,
	"broken": func(context.Context, object) (any, error) { return nil, errors.New("broken") },
	"hang": func(ctx context.Context, _ object) (any, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	},
}

func anySecret(name string) string { return "value-of-" + name }

var times = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// wantSameAsLocal runs a plan here and on Temporal, answers its questions and
// repairs its gaps, and compares the runs at each stage. It returns the first.
func wantSameAsLocal(t *testing.T, p *plan.Plan, options runtime.Options, answers ...any) *runtime.Run {
	return wantSameWithEnv(t, p, os.Getenv, options, answers...)
}

func wantSameWithEnv(t *testing.T, p *plan.Plan, env func(string) string, options runtime.Options, answers ...any) *runtime.Run {
	c := newCluster(t)
	c.Env = env
	c.startWorker(Config{Funcs: parityFuncs, Secret: anySecret})
	local := runtime.New(runtime.Config{Funcs: parityFuncs, Secret: anySecret, Env: env, Store: store.NewMemory()})
	same := func(here, there *runtime.Run) *runtime.Run {
		t.Helper()
		shown := func(run *runtime.Run) string { return times.ReplaceAllString(jsonvalue.Text(run), "TIME") }
		if diff := cmp.Diff(shown(here), shown(there)); diff != "" {
			t.Fatalf("-local +Temporal:\n%s", diff)
		}
		return there
	}
	ctx := t.Context()
	options.ID = c.id()
	first := same(holding(local.Run(ctx, p, options)), holding(c.Run(ctx, p, options)))
	for _, value := range answers {
		answer := &runtime.Answer{Value: value}
		same(holding(local.Resume(ctx, c.id(), runtime.ResumeOptions{Answer: answer})), c.resume(answer))
	}
	same(holding(local.Repair(ctx, c.id(), runtime.ResumeOptions{})), c.repair())
	same(holding(local.Get(ctx, c.id())), c.get())
	return first
}

func TestTheCasesOfTheLanguageRunAsTheyDoLocally(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../testdata/semantics/*.graph.yaml")
	if len(paths) == 0 {
		t.Fatal("no graphs")
	}
	// They were written for a virtual clock.
	sooner := strings.NewReplacer("deadline: 1m", "deadline: 1s", "wait: 1h", "wait: 200ms", "timeout: 5s", "timeout: 100ms")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			check(t, err)
			p, err := compiler.CompileSource(path, []byte(sooner.Replace(string(source)))).Plan()
			check(t, err)
			wantSameAsLocal(t, p, runtime.Options{})
		})
	}
}

func TestRandomGraphsRunAsTheyDoLocally(t *testing.T) {
	t.Parallel()
	local := runtime.New(runtime.Config{Funcs: parityFuncs})
	for seed := range uint64(sized(20, 300)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			_, p := graphgen.Compiled(seed)
			here := holding(local.Run(t.Context(), p, runtime.Options{}))
			if here.Status != event.Failed {
				wantSameAsLocal(t, p, runtime.Options{})
				return
			}
			// How far the other branches of a failed run have come is a matter of timing.
			c := withWorker(t, parityFuncs)
			there := holding(c.Run(t.Context(), p, runtime.Options{}))
			want(t, there, event.Failed)
			if code := there.Error.Code; code != event.Unhandled && code != event.StepLimit {
				t.Fatal(there.Error)
			}
		})
	}
}

func TestRandomEndingsAgreeWithTheReference(t *testing.T) {
	t.Parallel()
	for seed := range uint64(sized(15, 300)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g, p := graphgen.WithEndings(seed)
			c := withWorker(t, parityFuncs)
			run := holding(c.Run(t.Context(), p, runtime.Options{}))
			journal, err := c.History(t.Context(), run.ID, 0)
			check(t, err)
			check(t, g.Interpret().Check(journal))
		})
	}
}

// examples says what each needs, and how it ends when the requests that have a text fail.
var examples = map[string]struct {
	inputs  object
	answers []any
	status  event.Status
	down    string
	ends    event.Status
}{
	"draft-review":        {object{"brief": "Tea"}, []any{object{"approved": false, "note": "Shorter"}, object{"approved": true}}, event.Paused, `"model":"small"`, event.Paused},
	"due-diligence":       {object{"company": "Acme"}, nil, event.Completed, "GET /sanctions", event.Degraded},
	"map-reduce":          {object{"documents": []any{"a", "b", "lost"}}, nil, event.Completed, "/lost ", event.Degraded},
	"nightly-sync":        {object{}, nil, event.Completed, "GET /v2/customers/2", event.Degraded},
	"order-saga":          {object{"order": "7", "items": []any{"tea"}, "cents": 5}, nil, event.Completed, "/shipment", event.Degraded},
	"paginated-ingest":    {object{}, nil, event.Completed, "/warehouse/contacts/2", event.Degraded},
	"submit-poll":         {object{"dataset": "sales"}, nil, event.Completed, "POST /exports", event.Failed},
	"vendor-race":         {object{"sku": "A-1"}, nil, event.Completed, "/prices/", event.Failed},
	"research-supervisor": {object{"question": "Which is cheaper?"}, nil, event.Completed, `"model":"small"`, event.Degraded},
	"support-chat":        {object{"customer": "c", "text": "Where is it?"}, nil, event.Completed, "/orders/", event.Completed},
	"support-agent":       {object{"customer": "c", "question": "Where is it?"}, nil, event.Completed, "/hosted/", event.Completed},
}

// otherExamples says why an example is not among those.
var otherExamples = map[string]string{
	"submit-callback": "Temporal refuses `callback()`",
	"retrieval":       "it needs Python; mcp_test.go has `mcp` nodes on a shared server",
}

func TestExamplesRunAsTheyDoLocally(t *testing.T) {
	t.Parallel()
	scenarios, _ := filepath.Glob("../../examples/*/*.test.yaml")
	if len(scenarios) < len(examples) {
		t.Fatalf("the examples are %v", scenarios)
	}
	for _, path := range scenarios {
		name := filepath.Base(filepath.Dir(path))
		example, known := examples[name]
		if !known {
			if otherExamples[name] == "" {
				t.Errorf("add the example %s to this test", name)
			}
			continue
		}
		result, err := compiler.CompileFile(filepath.Join(filepath.Dir(path), name+".graph.yaml"))
		check(t, err)
		p, err := result.Plan()
		check(t, err)
		p.Main().Thread = nil // Temporal refuses one, and a first run is the same without it
		play := func(down string, status event.Status) func(*testing.T) {
			return func(t *testing.T) {
				inputs := jsonvalue.Clone(example.inputs).(object)
				api := serve(t, outsideWorld(down))
				if p.Main().Env == nil {
					inputs["api"] = api
				}
				want(t, wantSameWithEnv(t, p, func(string) string { return api }, runtime.Options{Inputs: inputs}, example.answers...), status)
			}
		}
		t.Run(name, play("", example.status))
		t.Run(name+" with a fault", play(example.down, example.ends))
	}
}

// outsideWorld serves every example. It remembers nothing, so both engines find it alike.
func outsideWorld(down string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := fmt.Sprintf("%s %s %s", r.Method, r.URL.RequestURI(), body)
		has := func(text string) bool { return strings.Contains(request, text) }
		says := func(message object) object {
			return object{"choices": []any{object{"message": message}}, "usage": object{"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}}
		}
		var answer any = object{"id": "1", "status": "done", "url": r.URL.Path}
		switch {
		case down != "" && has(down):
			http.Error(w, "no", http.StatusForbidden)
			return
		case has("get_order") && !has("tool_call_id"):
			call := object{"id": "1", "type": "function", "function": object{"name": "get_order", "arguments": `{"number": "123456"}`}}
			answer = says(object{"role": "assistant", "tool_calls": []any{call}})
		case has("team of researchers") && !has("tool_call_id"):
			call := object{"id": "1", "type": "function", "function": object{"name": "research", "arguments": `{"topic": "wind"}`}}
			answer = says(object{"role": "assistant", "tool_calls": []any{call}})
		case has("settled") || has("faults"):
			answer = says(object{"role": "assistant", "content": `{"reply": "On its way", "settled": true, "faults": []}`})
		case has("/chat/completions"):
			answer = says(object{"role": "assistant", "content": fmt.Sprint("About ", len(body), " bytes")})
		case has("GET /documents/"):
			fmt.Fprint(w, "The text of ", r.URL.Path)
			return
		case has("/backup/prices/"):
			<-r.Context().Done() // it loses the race
			return
		case has("/main/prices/"):
			answer = 10
		case has("POST /token"):
			answer = object{"access_token": "t0ken-of-the-world"}
		case has("GET /v2/customers/"):
			answer = object{"id": filepath.Base(r.URL.Path), "name": "Acme"}
		case has("GET /v2/customers"):
			answer = object{"ids": []any{"1", "2"}, "next": nil}
		case has("GET /contacts?cursor="):
			answer = object{"contacts": []any{object{"id": 3}}}
		case has("GET /contacts"):
			answer = object{"contacts": []any{object{"id": 1}, object{"id": 2}}, "next_cursor": "more"}
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, jsonvalue.Text(answer))
	}
}
