package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// calls is a reply with a tool call for each "name arguments".
func calls(wishes ...string) string {
	var asked []any
	for i, wish := range wishes {
		name, arguments, _ := strings.Cut(wish, " ")
		asked = append(asked, object{"id": fmt.Sprint("c", i), "type": "function", "function": object{"name": name, "arguments": arguments}})
	}
	return completion(object{"role": "assistant", "tool_calls": asked}, "tool_calls")
}

// wantResults looks for each text in the tool results of the latest request, in order.
func (m *models) wantResults(want ...string) {
	m.Helper()
	var results []string
	for _, message := range m.requests[len(m.requests)-1]["messages"].([]any) {
		if message := message.(object); message["role"] == "tool" {
			results = append(results, message["content"].(string))
		}
	}
	for i := range max(len(want), len(results)) {
		if len(want) != len(results) || !strings.Contains(results[i], want[i]) {
			m.Fatalf("the tools gave %q, want %q", results, want)
		}
	}
}

// searchTool counts its calls.
func searchTool(t *testing.T) (definition string, count *atomic.Int32) {
	count = new(atomic.Int32)
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		count.Add(1)
		_, _ = io.WriteString(w, "found "+r.URL.RawQuery)
	})
	return `
tools:
  search:
    description: Finds things.
    parameters: {type: object, properties: {q: string, limit: {type: integer, default: 5}}, required: [q]}
    http: {url: "` + api + `", query: {q: "${{ args.q }}", limit: "${{ args.limit }}"}}`, count
}

func TestAToolThatFailsGivesTheModelAnError(t *testing.T) {
	search, searches := searchTool(t)
	m := newModels(t, map[string][]string{"big": {
		calls(`hang {}`, `search {"q": "a&b"}`, `search {"q": 1}`, `search {"q"`, `broken`, `invented {}`), says("done"),
	}})
	run := m.run(`llm: {model: one/big, prompt: Hi, tools: [search, hang, broken]}`, search+`
  hang: {call: {func: hang}, timeout: 20ms}
  broken: {call: {func: broken}}`)
	m.wantResults(`"timeout"`, "found limit=5&q=a%26b", "do not match `parameters`", "not a JSON object", "broken", "no such tool")
	wantJSON(t, run, `{"status": "completed", "outputs": {"answer": "done", "meta": {"usage": {"total_tokens": 20}}},
		"failures": [{"code": "timeout"}, {"code": "bad_result"}, {"code": "bad_result"}, {"code": "failed"}, {"code": "bad_result"}]}`)
	wantJSON(t, m.requests[0]["tools"].([]any)[0], `{"type": "function", "function": {"name": "search", "description": "Finds things.", "parameters": {"required": ["q"]}}}`)
	wantJSON(t, searches.Load(), "1")
}

func TestAModelRunsOutOfTurns(t *testing.T) {
	search, searches := searchTool(t)
	m := newModels(t, map[string][]string{"big": {calls(`search {"q": "more"}`)}})
	wantJSON(t, m.run(`llm: {model: one/big, prompt: Hi, tools: [search], max_turns: 3}`, search), `{"error": {"cause": {"code": "model"}}}`)
	m.wantAsked("big", "big", "big")
	wantJSON(t, searches.Load(), "2")
}

func TestTheFallbackModelKeepsTheConversation(t *testing.T) {
	search, searches := searchTool(t)
	m := newModels(t, map[string][]string{"big": {calls(`search {"q": "a"}`), "403"}, "small": {calls(`search {"q": "b"}`), says("done")}})
	run := m.run(`llm: {model: one/big, fallback_models: [two/small], prompt: Hi, tools: [search]}`, search)
	m.wantAsked("big", "big", "small", "small")
	m.wantResults("q=a", "q=b")
	wantJSON(t, []any{run.Failures, searches.Load()}, `[[{"status": 403}], 2]`)
}

func TestResumingAConversationRepeatsNoToolCall(t *testing.T) {
	search, searches := searchTool(t)
	m := newModels(t, map[string][]string{"big": {calls(`search {"q": "a"}`), "401", says("done")}})
	wantJSON(t, m.run(`llm: {model: one/big, prompt: Hi, tools: [search]}`, search), `{"status": "failed"}`)
	run, _ := m.engine.Resume(t.Context(), "r", runtime.ResumeOptions{})
	m.wantResults("q=a")
	wantJSON(t, []any{run, searches.Load()}, `[{"status": "completed", "outputs": {"answer": "done"}}, 1]`)
}

func TestRepairHealsAConversation(t *testing.T) {
	search, _ := searchTool(t)
	m := newModels(t, map[string][]string{"big": {"401", calls(`search {"q": "a"}`), says("done")}})
	wantJSON(t, m.run(`llm: {model: one/big, prompt: Hi, tools: [search]}, fallback: dead_letter`, search), `{"status": "degraded"}`)
	run, _ := m.engine.Repair(t.Context(), "r", runtime.ResumeOptions{})
	wantJSON(t, run, `{"status": "completed", "failures": [], "outputs": {"answer": "done"}}`)
}

// TestMain makes the test binary an MCP server, when a graph starts it as one.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve-mcp" {
		_ = counterServer().Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	m.Run()
}

func counterServer() *mcp.Server {
	type amount struct {
		By int `json:"by"`
	}
	var total atomic.Int64
	server := mcp.NewServer(&mcp.Implementation{Name: "counter"}, nil)
	add := func(name string, handle func(by int) (string, error)) {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in amount) (*mcp.CallToolResult, any, error) {
			text, err := handle(in.By)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
	}
	add("counter.add", func(by int) (string, error) { return fmt.Sprint("total ", total.Add(int64(by))), nil })
	add("refuse", func(int) (string, error) { return "", errors.New("not today") })
	add("die", func(status int) (string, error) {
		fmt.Fprint(os.Stderr, "out of memory")
		os.Exit(status)
		return "", nil
	})
	mcp.AddTool(server, &mcp.Tool{Name: "chart"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{
			&mcp.ImageContent{MIMEType: "image/png", Data: []byte{1}},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///legend", Text: "the legend"}},
		}}, nil, nil
	})
	// It gives its arguments back as structured content alone.
	server.AddTool(&mcp.Tool{Name: "reflect", InputSchema: json.RawMessage(`{"type": "object", "properties": {"id": {"const": 12345678901234567891}}}`)},
		func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{StructuredContent: request.Params.Arguments}, nil
		})
	return server
}

func ownProgram() string { return "command: [" + strconv.Quote(os.Args[0]) + ", serve-mcp]" }

func TestMCPServers(t *testing.T) {
	server := counterServer()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != modelKey {
			t.Errorf("the server got the headers %v", r.Header)
		}
		handler.ServeHTTP(w, r)
	})
	for name, where := range map[string]string{"a program": ownProgram(), "a URL": `url: "` + url + `", headers: {X-Key: "${{ secrets.KEY }}"}`} {
		t.Run(name, func(t *testing.T) {
			m := newModels(t, map[string][]string{"big": {
				calls(`counter_add {"by": 2}`), calls(`counter_add {"by": 3}`, `counter_add {"by": "x"}`, `refuse {"by": 0}`, `die {"by": 1}`, `chart {}`), says("done"),
			}})
			run := m.run(`llm: {model: one/big, prompt: Hi, tools: [counter]}`, "tools: {counter: {mcp: {"+where+", tools: [counter.add, refuse, chart]}}}")
			wantJSON(t, run, `{"status": "completed"}`)
			m.wantResults("total 2", "total 5", "do not match", "not today", "no such tool", "[image/png, left out]\nthe legend")
		})
	}
}

func TestAnMCPServerThatDiesIsStartedAgain(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {calls(`die {"by": 1}`), calls(`counter_add {"by": 2}`), says("done")}})
	run := m.run(`llm: {model: one/big, prompt: Hi, tools: [counter]}`, "tools: {counter: {mcp: {"+ownProgram()+"}}}")
	m.wantResults("out of memory", "total 2")
	wantJSON(t, run, `{"status": "completed", "failures": [{"code": "connection"}]}`)
}

func TestANodeWhoseMCPServerIsUnusableFallsBack(t *testing.T) {
	for where, want := range map[string]string{
		"command: [no-such-program-here]":                "no-such-program-here",
		"command: [sh, -c, 'echo Starting up; cat >&2']": "standard output",
		ownProgram() + ", tools: [counts]":               "it has no tool `counts`",
	} {
		m := newModels(t, nil)
		run := m.run(`llm: {model: one/big, prompt: Hi, tools: [counter]}, fallback: dead_letter`, "tools: {counter: {mcp: {"+where+"}}}")
		if m.wantAsked(); !strings.Contains(jsonvalue.Text(run.DeadLetters), want) {
			t.Errorf("with %s, the run is %s", where, jsonvalue.Text(run))
		}
	}
}
