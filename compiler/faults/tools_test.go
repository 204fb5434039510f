package faults_test

import (
	"fmt"
	"testing"
)

func TestToolsThatRunSubgraphs(t *testing.T) {
	const (
		agent = "{llm: {model: p/a, prompt: Hi, tools: [t]}, next: end}\nproviders: {p: {base_url: \"http://127.0.0.1:8099\"}}\ntools: {t: {graph: {file: child.yaml}"
		two   = "start: w\nnodes: {w: {call: {func: f}, next: x}, x: {call: {func: f}, next: end}}"
		gap   = "start: w\nnodes: {w: {call: {func: f}, next: end, fallback: dead_letter}}"
		asks  = "start: w\nnodes: {w: {interrupt: {message: Hi}, timeout: 1h, next: end}}"
		model = "start: w\nproviders: {p: {base_url: \"http://127.0.0.1:8099\"}}\nnodes: {w: {llm: {model: p/a, prompt: Hi}, retry: false, next: end}}"
	)
	// Each wants the worst case, the endings, whether it is a single point, its approvals, and whether it has a budget.
	for _, test := range []struct{ name, main, child, node, want string }{
		{"a call", "}}", two, "a/t", "2s [completed] false [] false"},
		{"a call with a timeout", ", timeout: 1500ms}}", two, "a/t", "1.5s [completed] false [] false"},
		{"the tool's timeout around a node", ", timeout: 500ms}}", two, "a/t/w", "500ms [completed] false [] false"},
		{"the node's timeout is for requests", "}}", two + "\nlimits: {deadline: 9s}", "a/t", "2s [completed] false [] false"},
		{"a gap is the run's", "}}", gap, "a/t/w", "1s [degraded] false [] false"},
		{"a call can use up the deadline", "}}\nlimits: {deadline: 2s}", two, "a/t", "2s [failed completed] true [] false"},
		{"so can a node in it", "}}\nlimits: {deadline: 1s}", two, "a/t/w", "1s [failed completed] true [] false"},
		{"a pause is outside the deadline", "}}\nlimits: {deadline: 5s}", asks, "a/t", "1h [completed] false [] false"},
		{"an approval", ", approve: true}}", two, "a", "11s [failed] true [t] false"},
		{"a question in the subgraph", "}}", asks, "a", "11s [failed] true [t] false"},
		{"a budget holds inside", "}}\nlimits: {max_tokens: 9}", model, "a/t/w", "1s [completed] false [] true"},
		{"a subgraph's budget does not hold outside", "}}", model + "\nlimits: {max_tokens: 9}", "a", "11s [failed] true [] false"},
	} {
		p, analysis := analyzeCase(t, agent+test.main, test.child)
		f := p.find(analysis, test.node)
		if got := fmt.Sprint(f.WorstCase, " ", f.Ends, f.SinglePoint, f.Approvals, f.Budget); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestADeadlineDoesNotBoundASubgraphThatWaitsForApproval(t *testing.T) {
	const child = "start: w\nproviders: {p: {base_url: \"http://127.0.0.1:8099\"}}\nnodes: {w: {llm: {model: p/a, prompt: Hi, tools: [t]}, next: end}}\n"
	for approve, want := range map[string]string{"true": "no limit", "false": "9s"} {
		p, analysis := analyzeCase(t, "{graph: {file: child.yaml}, timeout: 9s, next: end}", child+"tools: {t: {result: ok, approve: "+approve+"}}")
		if got := p.find(analysis, "a").WorstCase.String(); got != want {
			t.Errorf("approve: %s: got %s, want %s", approve, got, want)
		}
	}
}
