package readproof

// Each action's result, and its error, has a mark of its own and all the marks of its
// arguments. A mark among an action's arguments is then a value that has reached them.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store"
)

var (
	graphCount = flag.Int("graphs", 300, "how many random graphs that compile to try")
	firstSeed  = flag.Uint64("seed", 0, "the seed of the first graph")
	leastRuns  = flag.Int("runs", 12, "how often to run each graph at least")
	mostRuns   = flag.Int("search", 150, "how many runs may look for what the compiler has found")
)

// manyGraphs is enough for shares. Of fewer, each refusal that no run bears out is shown.
const manyGraphs = 300

// A read is a value of one actor among the arguments of another.
type read struct{ from, by string }

// A world answers the actions of a graph's runs, and notes what they read.
type world struct {
	mu      sync.Mutex
	seed    uint64
	calls   map[string]int // in this run, by name and arguments
	failing uint64         // of every 8 calls
	stop    context.CancelFunc
	reads   map[read]bool
}

var mark = regexp.MustCompile(`@(\w+)@`)

// act gives the marks of a result. How a call ends does not depend on the order of parallel calls.
func (w *world) act(name, arguments string) (marks string, fails bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := []string{"@" + name + "@"}
	for _, match := range mark.FindAllStringSubmatch(arguments, -1) {
		w.reads[read{match[1], name}], found = true, append(found, match[0])
	}
	slices.Sort(found)
	marks = strings.Join(slices.Compact(found), "")
	w.calls[name+marks]++
	hash := fnv.New64a()
	fmt.Fprint(hash, name, marks, w.calls[name+marks])
	dice := rand.New(rand.NewPCG(w.seed, hash.Sum64()))
	if w.stop != nil && dice.IntN(4) == 0 {
		w.stop()
	}
	return marks, dice.Uint64N(8) < w.failing
}

func (w *world) echo(_ context.Context, with map[string]any) (any, error) {
	marks, fails := w.act(with["name"].(string), with["text"].(string))
	if fails {
		return nil, errors.New(marks)
	}
	return marks, nil
}

// RoundTrip is a model that tells its tool all that it knows, twice, and then answers with it.
func (w *world) RoundTrip(request *http.Request) (*http.Response, error) {
	var asked struct {
		Model    string
		Messages []struct{ Role, Content string }
	}
	if err := json.NewDecoder(request.Body).Decode(&asked); err != nil {
		return nil, err
	}
	var told []string // its own turns are no news to it
	for _, message := range asked.Messages {
		if message.Role != "assistant" {
			told = append(told, message.Content)
		}
	}
	marks, fails := w.act(asked.Model, strings.Join(told, " "))
	message := object{"role": "assistant", "content": marks}
	if turns := len(told) - 1; turns < 2 {
		call := object{"name": asked.Model + "_tool", "arguments": `{"text": "` + marks + `"}`}
		if turns == 1 && w.seed%3 == 0 { // the tool's failure then quotes the model
			call["arguments"] = `{"text": "", "` + marks + `": 1}`
		}
		message["tool_calls"] = []any{object{"id": fmt.Sprint("call", turns), "type": "function", "function": call}}
	}
	status, reply := http.StatusOK, object{"choices": []any{object{"message": message, "finish_reason": "stop"}}}
	if fails {
		status, reply = http.StatusBadRequest, object{"error": object{"message": marks}}
	}
	return &http.Response{
		StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(file(reply).Data)), Request: request,
	}, nil
}

func (w *world) run(t *testing.T, engine *runtime.Engine, p *plan.Plan, seed uint64) {
	dice := rand.New(rand.NewPCG(seed, 2)).IntN(1_000_000)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.mu.Lock()
	w.seed, w.calls, w.failing, w.stop = seed, map[string]int{}, seed%4, nil
	if p.Graphs[0].Finally != nil && seed%5 == 4 {
		w.stop = sync.OnceFunc(cancel)
	}
	w.mu.Unlock()
	if run, err := engine.Run(ctx, p, runtime.Options{Inputs: object{"dice": dice}}); run == nil {
		t.Fatal(err)
	}
}

var refusal = regexp.MustCompile("^the rule .* a value from `(\\w+)` can reach the arguments of `(\\w+)`$")

// compile gives nil if the graph has another error than a broken rule.
func compile(t *testing.T, files fstest.MapFS) (p *plan.Plan, refused map[read]bool) {
	project := compiler.Project{SkipWarnings: true, FS: files}
	result, err := project.CompileFile("main.graph.json")
	if err != nil {
		t.Fatal(err)
	}
	refused = map[read]bool{}
	for _, d := range result.Diagnostics {
		if match := refusal.FindStringSubmatch(d.Message); match != nil {
			refused[read{match[1], match[2]}] = true
		} else if d.Severity == "error" {
			return nil, nil
		}
	}
	project.SkipRules = true
	if result, err = project.CompileFile("main.graph.json"); err == nil {
		p, err = result.Plan()
	}
	if err != nil {
		t.Fatal(err)
	}
	return p, refused
}

func TestNeverReadsHoldsInRuns(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // runs leave nothing but garbage
	var graphs, runs, broken, holding, falseAlarms int
	for seed := *firstSeed; graphs < *graphCount; seed++ {
		files, actors, hasThread := generate(seed)
		p, refused := compile(t, files)
		if p == nil {
			continue
		}
		graphs++
		w := &world{reads: map[read]bool{}}
		config := runtime.Config{Funcs: map[string]runtime.Func{"echo": w.echo}, Transport: w}
		seen := func() map[read]bool {
			w.mu.Lock()
			defer w.mu.Unlock()
			return maps.Clone(w.reads)
		}
		engine := runtime.New(config)
		for i := 0; i < *leastRuns || i < *mostRuns && len(seen()) < len(refused); i++ {
			if hasThread && i%5 == 0 { // a thread's value would grow without end
				engine.Close()
				config.Store = store.NewMemory()
				engine = runtime.New(config)
			}
			w.run(t, engine, p, seed<<16+uint64(i))
			runs++
		}
		engine.Close()
		reads := seen()
		for r := range reads {
			if !refused[r] {
				t.Fatalf("seed %d: `%s` has read `%s`, and the rule was passed\n%s", seed, r.by, r.from, show(files))
			}
		}
		for r := range refused {
			if !reads[r] && *graphCount < manyGraphs {
				t.Logf("seed %d: no run showed that `%s` reads `%s`\n%s", seed, r.by, r.from, show(files))
			}
		}
		broken, holding, falseAlarms = broken+len(reads), holding+len(actors)*len(actors)-len(reads), falseAlarms+len(refused)-len(reads)
	}
	t.Logf("%d graphs, %d runs: %d rules were broken, %d held, and %d of those were refused", graphs, runs, broken, holding, falseAlarms)
	if graphs >= manyGraphs && (falseAlarms*100 >= holding || broken < graphs) {
		t.Error("under 1% of the rules that hold may be refused, and the graphs must break many")
	}
}

func show(files fstest.MapFS) (text string) {
	for _, name := range []string{"main.graph.json", "child.graph.json"} {
		if f := files[name]; f != nil {
			text += strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(f.Data)) + "\n"
		}
	}
	return text
}
