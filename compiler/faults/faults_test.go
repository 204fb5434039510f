package faults_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/faults"
)

// Each case has the graph's first node `a`, and perhaps more of the file after it.
func analyzeCase(t *testing.T, text, child string) (*project, *faults.Analysis) {
	p := newProject(t)
	p.write("main.yaml", "name: main\ndefaults: {timeout: 1s}\nstart: a\noutputs: {seen: 1}\nnodes:\n  a: "+text)
	p.write("child.yaml", "name: child\ndefaults: {timeout: 1s}\n"+child)
	return p, p.analyze()
}

func TestTimes(t *testing.T) {
	const (
		get      = `http: {url: "http://127.0.0.1:8099"}, next: end`
		program  = `exec: {command: [date]}, next: end`
		subgraph = `graph: {file: child.yaml}, next: end`
		work     = `{call: {func: f}, next: end}`
		one      = "start: w\nnodes: {w: " + work + "}"
		four     = "start: [w, x, y, z]\nnodes: {w: &n " + work + ", x: *n, y: *n, z: *n}"
		loop     = "start: w\nnodes: {w: {call: {func: f}, next: end, fallback: w}}"
		closes   = "start: w\nfinally: x\nnodes: {w: &n " + work + ", x: *n}"
		model    = "\nproviders: {p: {base_url: \"http://127.0.0.1:8099\"}}"
	)
	// Each wants the attempts, the worst case, that with Retry-After, and that with fallbacks.
	for _, test := range []struct{ name, main, child, node, want string }{
		{"retries", `{` + get + `, retry: true}`, "", "a", "4 11s 1m34s 11s"},
		{"a late 503", `{` + get + `, retry: {errors: [503]}}`, "", "a", "4 11s 1m34s 11s"},
		{"a timeout has no Retry-After", `{` + get + `, retry: {errors: [timeout]}}`, "", "a", "4 11s 11s 11s"},
		{"a request has no exit code", `{` + get + `, retry: {errors: [exit, model, failed, subgraph, circuit_open]}}`, "", "a", "1 1s 1s 1s"},
		{"an open breaker takes no time", `{` + get + `, breaker: true, retry: {errors: [circuit_open]}}`, "", "a", "4 8s 8s 8s"},
		{"a program has no HTTP status", `{` + program + `, retry: {errors: [connection, 429, 5xx]}}`, "", "a", "1 1s 1s 1s"},
		{"a program's exit", `{` + program + `, retry: {errors: [exit]}}`, "", "a", "4 11s 11s 11s"},
		{"a function's own error", `{call: {func: f}, next: end, retry: {errors: [failed]}}`, "", "a", "4 11s 1m34s 11s"},
		{"a model has no exit code", `{llm: {model: p/a, prompt: Hi}, next: end, retry: {errors: [exit, failed]}}` + model, "", "a", "1 1s 1s 1s"},
		{"each model", `{llm: {model: p/a, fallback_models: [p/b], prompt: Hi}, next: end, retry: {errors: [model]}}` + model, "", "a", "4 22s 22s 22s"},
		{"a subgraph's failure is not retried by default", `{` + subgraph + `, retry: true}`, one, "a", "1 1s 1s 1s"},
		{"a subgraph that is retried", `{` + subgraph + `, retry: {errors: [subgraph]}}`, one, "a", "4 11s 11s 11s"},
		{"Retry-After in a subgraph", `{` + subgraph + `}`, "start: w\nnodes: {w: {" + get + ", retry: true}}", "a", "1 11s 1m34s 11s"},
		{"enough slots", `{` + subgraph + `}`, four, "a", "1 1s 1s 1s"},
		{"one slot", `{` + subgraph + `}`, four + "\nlimits: {concurrency: 1}", "a", "1 4s 4s 4s"},
		{"the parent's two slots", `{` + subgraph + "}\nlimits: {concurrency: 2}", four, "a", "1 2s 2s 2s"},
		{"fallbacks on one slot", "{" + get + ", fallback: [b, c]}\n  b: " + work + "\n  c: " + work + "\nlimits: {concurrency: 1}", "", "a", "1 1s 1s 3s"},
		{"the run's deadline", "{" + get + ", retry: true}\nlimits: {deadline: 5s}", "", "a", "4 5s 5s 5s"},
		{"a loop", `{` + subgraph + `}`, loop, "a", "1 no limit no limit no limit"},
		{"a loop with a deadline", `{` + subgraph + `}`, loop + "\nlimits: {deadline: 9s}", "a", "1 9s 9s 9s"},
		{"the timeout around a node", `{` + subgraph + `, timeout: 500ms}`, one, "a/w", "1 500ms 500ms 500ms"},
		{"no deadline in finally", "{next: end}\n  z: {" + get + ", retry: true}\nfinally: z\nlimits: {deadline: 5s}", "", "z", "4 11s 1m34s 11s"},
		{"a subgraph's finally, once and past its timeout", `{` + subgraph + `, timeout: 500ms, retry: {errors: [timeout], max_attempts: 2}}`, closes, "a", "2 3s 3s 3s"},
		{"a subgraph's finally, after each result", `{` + subgraph + `, expect: 1 > 2, retry: {max_attempts: 2}}`, closes, "a", "2 5s 5s 5s"},
		{"a subgraph's finally, past the run's deadline", "{" + subgraph + "}\nlimits: {deadline: 500ms}", closes, "a", "1 1.5s 1.5s 1.5s"},
		{"a subgraph's deadline in finally", "{next: end}\n  z: {" + subgraph + "}\nfinally: z\nlimits: {deadline: 100ms}", one + "\nlimits: {deadline: 500ms}", "z/w", "1 500ms 500ms 500ms"},
		{"a pause is outside the deadline", "{interrupt: {message: Hi}, timeout: 1h, next: end}\nlimits: {deadline: 5s}", "", "a", "1 1h 1h 1h"},
	} {
		t.Run(test.name, func(t *testing.T) {
			p, analysis := analyzeCase(t, test.main, test.child)
			f := p.find(analysis, test.node)
			if got := fmt.Sprintf("%d %v %v %v", f.Attempts, f.WorstCase, f.RetryAfterWorstCase, f.ChainWorstCase); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

// These shapes are not trees, so the property test does not make them.
func TestEndingsOfRings(t *testing.T) {
	const work = "{call: {func: f}, next: end, fallback: "
	for name, test := range map[string]struct{ main, chain, want string }{
		"no way out":          {work + "b}\n  b: " + work + "a}", "[{[[b]]} {[[a]]} {[[...]]}]", "failed"},
		"a ring beside a gap": {work + "[b, c]}\n  b: " + work + "b}\n  c: {expect: 1 > 2, next: end, fallback: dead_letter}", "[{[[b c]]}]", "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			p, analysis := analyzeCase(t, test.main, "")
			f, down := p.find(analysis, "a"), object{"error": "connection"}
			run := p.run(object{"a": down, "b": down}, []object{{}})[0]
			if strings.Join(f.Ends, " ") != test.want || run.status != test.want || fmt.Sprint(f.Chain) != test.chain {
				t.Errorf("want %s by %s; the run is %s, and the analysis has %+v", test.want, test.chain, run.status, f)
			}
		})
	}
}

func TestNestedUsesAreCutShort(t *testing.T) {
	p := newProject(t)
	const levels = 30 // a billion uses of the last
	name := "main"
	for level := range levels {
		child := fmt.Sprint("g", level)
		p.write(name+".yaml", fmt.Sprintf("name: %s\nstart: a\nnodes: {a: {graph: &g {file: %s.yaml}, next: b}, b: {graph: *g, next: end}}", name, child))
		name = child
	}
	p.write(name+".yaml", "name: last\nstart: a\nnodes: {a: {call: {func: f}, timeout: 1s, next: end}}")
	analysis := p.analyze()
	if !analysis.Truncated || len(analysis.Faults) > 2+faults.MaxSubgraphNodes || p.find(analysis, "b").WorstCase != 1<<(levels-1) {
		t.Errorf("truncated: %v, with %d nodes, and b is %+v", analysis.Truncated, len(analysis.Faults), p.find(analysis, "b"))
	}
}
