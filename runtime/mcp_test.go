package runtime_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// callServer runs one node with these keys, each followed by a comma, beside a server named `it`.
func callServer(t *testing.T, ctx context.Context, engine *runtime.Engine, where, keys string) *runtime.Run { //nolint:revive // t comes first
	t.Helper()
	run, _ := engine.Run(ctx, compile(t, `
tools: {it: {mcp: {`+where+`}}}
state: {got: any}
start: one
nodes:
  one: {`+keys+` set: {got: "${{ result }}"}, next: end}`), runtime.Options{})
	return run
}

func wantFailure(t *testing.T, run *runtime.Run, code event.Code, text string) {
	t.Helper()
	if len(run.Failures) == 0 || run.Failures[0].Code != code || !strings.Contains(run.Failures[0].Message, text) {
		t.Errorf("got %s, want the failure %s with %q", jsonvalue.Text(run), code, text)
	}
}

func closingEngine(t *testing.T) *runtime.Engine {
	engine := runtime.New(runtime.Config{})
	t.Cleanup(engine.Close)
	return engine
}

func overHTTP(server *mcp.Server) http.HandlerFunc {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP
}

// answering has one tool, `get`, which gives this result.
func answering(t *testing.T, result string, options *mcp.ServerOptions) (where string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "fixed"}, options)
	server.AddTool(&mcp.Tool{Name: "get", InputSchema: object{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer := new(mcp.CallToolResult)
		return answer, json.Unmarshal([]byte(result), answer)
	})
	return `url: "` + serve(t, overHTTP(server)) + `"`
}

const (
	addOne = `mcp: {server: it, tool: counter.add, args: {by: 1}},`
	getIt  = `mcp: {server: it, tool: get},`
)

func TestAnMCPNodeHasThePoliciesOfOtherActions(t *testing.T) {
	run := runGraph(t, `
tools: {it: {mcp: {`+ownProgram()+`}}}
state: {ids: {type: array, reducer: append}, total: string}
start: each
nodes:
  each:
    foreach: '[1, 12345678901234567891]'
    mcp: {server: it, tool: reflect, args: {id: "${{ item }}"}}
    returns: {type: object, properties: {id: integer}, required: [id]}
    set: {ids: ["${{ result.id }}"]}
    next: third
  third: {`+addOne+` expect: result == "total 3", retry: {delay: 1ms}, set: {total: "${{ result }}"}, next: refused}
  refused:
    mcp: {server: it, tool: refuse, args: {by: 0}}
    retry: {errors: [failed], delay: 1ms}
    breaker: {threshold: 2}
    next: end
    fallback: end`, nil, nil)
	if got := jsonvalue.Text(run.Outputs); got != `{"ids":[1,12345678901234567891],"total":"total 3"}` {
		t.Errorf("the outputs are %s", got)
	}
	wantJSON(t, run.Failures, `[{"node": "refused", "code": "circuit_open", "attempts": 3}]`)
}

func TestStructuredContentBesideText(t *testing.T) {
	for _, c := range []struct{ text, structured, node, model string }{
		{"Found one.", `{"id":7}`, `{"id":7}`, "Found one.\n" + `{"id":7}`},
		{`{"id": 7}`, `{"id":7}`, `{"id":7}`, `{"id": 7}`},
		{`{"result": 7}`, `{"result":7}`, `{"result":7}`, `{"result": 7}`},
		{"7", `{"result":7}`, `7`, "7"},
		{"Done.", `{"result":7}`, `7`, "Done.\n" + `{"result":7}`},
		{"Done.", `{"more":1,"result":7}`, `{"more":1,"result":7}`, "Done.\n" + `{"more":1,"result":7}`},
	} {
		where := answering(t, fmt.Sprintf(`{"content": [{"type": "text", "text": %q}], "structuredContent": %s}`, c.text, c.structured), nil)
		m := newModels(t, map[string][]string{"big": {calls(`get {}`), says("done")}})
		if got := jsonvalue.Text(callServer(t, t.Context(), m.engine, where, getIt).Outputs["got"]); got != c.node {
			t.Errorf("of %s beside %s, a node got %s", c.structured, c.text, got)
		}
		m.run(`llm: {model: one/big, prompt: Hi, tools: [it]}`, "tools: {it: {mcp: {"+where+"}}}")
		wantJSON(t, m.requests[1]["messages"].([]any)[2], jsonvalue.Text(object{"content": c.model}))
	}
}

func TestALongErrorKeepsItsStartAndItsEnd(t *testing.T) {
	text := "Traceback (most recent call last):\n" + strings.Repeat("  File \"größe.py\", line 1, in f\n", 200) + "KeyError: 'shelf'"
	where := answering(t, fmt.Sprintf(`{"isError": true, "content": [{"type": "text", "text": %q}]}`, text), nil)
	run := callServer(t, t.Context(), closingEngine(t), where, getIt)
	wantFailure(t, run, event.ActionFailed, "Traceback (most recent")
	wantFailure(t, run, event.ActionFailed, "KeyError: 'shelf'")
}

func TestAServersInstructionsJoinTheOneSystemMessage(t *testing.T) {
	where := answering(t, `{}`, &mcp.ServerOptions{Instructions: "Get twice."})
	const told = "The MCP server `it` says of its tools:\nGet twice."
	for keys, want := range map[string]any{
		`prompt: Hi`:                    told,
		`system: Be brief., prompt: Hi`: "Be brief.\n\n" + told,
		`messages: [{role: system, content: Be brief.}, {role: user, content: Hi}]`:                       "Be brief.\n\n" + told,
		`messages: [{role: system, content: [{type: text, text: Be brief.}]}, {role: user, content: Hi}]`: []any{object{"text": "Be brief."}, object{"text": told}},
	} {
		m := newModels(t, map[string][]string{"big": {says("done")}})
		m.run(`llm: {model: one/big, `+keys+`, tools: [it]}`, "tools: {it: {mcp: {"+where+"}}}")
		wantJSON(t, m.requests[0]["messages"], jsonvalue.Text([]any{object{"role": "system", "content": want}, object{"role": "user"}}))
	}
}

func TestNoCapabilityIsOfferedThatCannotBeAnswered(t *testing.T) {
	var sent strings.Builder
	handle := overHTTP(counterServer())
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(io.TeeReader(r.Body, &sent))
		handle(w, r)
	})
	wantJSON(t, callServer(t, t.Context(), closingEngine(t), `url: "`+url+`"`, addOne).Outputs, `{"got": "total 1"}`)
	if !strings.Contains(sent.String(), `apabilities":{}`) || strings.Contains(sent.String(), "roots") {
		t.Errorf("the server was sent %s", &sent)
	}
}

func TestAServersErrorStatusIsAnHTTPFailure(t *testing.T) {
	for _, from := range []string{`"method"`, `"tools/call"`} { // the start, or a call
		for _, body := range []string{"not you", `{"jsonrpc": "2.0", "id": 1, "error": {"code": -32001, "message": "not you"}}`} {
			for status, attempts := range map[int]int{401: 1, 403: 1, 429: 2, 503: 2} {
				handle := overHTTP(counterServer())
				url := serve(t, func(w http.ResponseWriter, r *http.Request) {
					message, _ := io.ReadAll(r.Body)
					if r.Body = io.NopCloser(strings.NewReader(string(message))); strings.Contains(string(message), from) {
						http.Error(w, body, status)
						return
					}
					handle(w, r)
				})
				run := callServer(t, t.Context(), closingEngine(t), `url: "`+url+`?key=hush"`, addOne+`retry: {max_attempts: 2, delay: 1ms},`)
				wantFailure(t, run, event.HTTPStatus, "not you")
				wantJSON(t, run.Failures, fmt.Sprintf(`[{"status": %d, "attempts": %d}]`, status, attempts))
				if strings.Contains(jsonvalue.Text(run), "hush") {
					t.Errorf("the query shows in %s", jsonvalue.Text(run))
				}
			}
		}
	}
}

func TestOnlyAnAddressWithTheOldTransportIsToldSo(t *testing.T) {
	old := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return counterServer() }, nil)
	run := callServer(t, t.Context(), closingEngine(t), `url: "`+serve(t, old.ServeHTTP)+`/events"`, addOne)
	wantFailure(t, run, event.HTTPStatus, "old HTTP+SSE transport")
	run = callServer(t, t.Context(), closingEngine(t), `url: "`+serve(t, http.NotFound)+`/sse"`, addOne)
	if wantFailure(t, run, event.HTTPStatus, "404 Not Found"); strings.Contains(jsonvalue.Text(run), "old HTTP") {
		t.Errorf("got %s", jsonvalue.Text(run))
	}
}

func TestAnArgumentThatAServerWantsAsAHeaderIsSentAsOne(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "regional"}, nil)
	schema := json.RawMessage(`{"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}`)
	server.AddTool(&mcp.Tool{Name: "get", InputSchema: schema}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: r.Extra.Header.Get("Mcp-Param-Region")}}}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	run := callServer(t, t.Context(), closingEngine(t), `url: "`+serve(t, handler.ServeHTTP)+`"`, `mcp: {server: it, tool: get, args: {region: north}},`)
	wantJSON(t, run, `{"outputs": {"got": "north"}}`)
}

// gatedProgram is a shared counter that notes each start, and serves only once it is let.
func gatedProgram(t *testing.T) (where string, let func(), starts func() int) {
	dir := t.TempDir()
	const script = `echo >>starts; until [ -e open ]; do sleep 0.01; done; exec "$0" serve-mcp`
	where = fmt.Sprintf("command: [sh, -c, %q, %q], dir: %q, shared: true", script, os.Args[0], dir)
	return where, func() { fatalIf(t, os.WriteFile(filepath.Join(dir, "open"), nil, 0o600)) }, func() int {
		lines, _ := os.ReadFile(filepath.Join(dir, "starts")) // there may be none yet
		return len(lines)
	}
}

func TestASharedServerStartsOnceAndOutlivesItsRuns(t *testing.T) {
	engine := closingEngine(t)
	where, let, starts := gatedProgram(t)
	wantFailure(t, callServer(t, t.Context(), engine, where, addOne+"timeout: 20ms,"), event.Timeout, "while the server was starting")

	const runs = 20
	var all sync.WaitGroup
	for range runs {
		all.Go(func() { callServer(t, t.Context(), engine, where, addOne) })
	}
	let()
	all.Wait()
	wantJSON(t, callServer(t, t.Context(), engine, where, addOne).Outputs, `{"got": "total `+strconv.Itoa(runs+1)+`"}`)
	if starts() != 1 {
		t.Errorf("it was started %d times", starts())
	}

	for _, other := range []string{where + ", env: {A: b}", strings.Replace(where, "shared: true", "shared: false", 1)} {
		wantJSON(t, callServer(t, t.Context(), engine, other, addOne).Outputs, `{"got": "total 1"}`)
	}
	wantFailure(t, callServer(t, t.Context(), engine, where, `mcp: {server: it, tool: die, args: {by: 1}},`), event.Connection, "out of memory")
	wantJSON(t, callServer(t, t.Context(), engine, where, addOne).Outputs, `{"got": "total 1"}`)
	engine.Close()
	wantJSON(t, callServer(t, t.Context(), engine, where, addOne).Outputs, `{"got": "total 1"}`)
}

func TestCloseEndsASharedServerThatIsStillStarting(t *testing.T) {
	engine := closingEngine(t)
	where, _, _ := gatedProgram(t)
	wantFailure(t, callServer(t, t.Context(), engine, where, addOne+"timeout: 20ms,"), event.Timeout, "")
	engine.Close() // it waits for the program
}

func TestASharedSessionSurvivesCallsThatAreCutOffAndARestartOfItsServer(t *testing.T) {
	server, hanging := counterServer(), make(chan struct{}, 2)
	mcp.AddTool(server, &mcp.Tool{Name: "hang"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		hanging <- struct{}{}
		select {
		case <-ctx.Done():
		case <-t.Context().Done():
		}
		return nil, nil, context.Canceled
	})
	var handler atomic.Pointer[http.HandlerFunc]
	var sessions atomic.Int32
	handler.Store(new(overHTTP(server)))
	where := `shared: true, url: "` + serve(t, func(w http.ResponseWriter, r *http.Request) {
		message, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(strings.NewReader(string(message))); strings.Contains(string(message), `"initialize"`) {
			sessions.Add(1)
		}
		(*handler.Load())(w, r)
	}) + `"`
	engine := closingEngine(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-hanging; cancel() }()
	if run := callServer(t, ctx, engine, where, `mcp: {server: it, tool: hang},`); run.Status == event.Completed || len(run.Failures) > 0 {
		t.Errorf("the run that was cancelled is %s", jsonvalue.Text(run))
	}
	wantFailure(t, callServer(t, t.Context(), engine, where, `mcp: {server: it, tool: hang}, timeout: 50ms,`), event.Timeout, "")
	wantJSON(t, callServer(t, t.Context(), engine, where, addOne).Outputs, `{"got": "total 1"}`)
	if sessions.Load() != 1 {
		t.Errorf("there were %d sessions", sessions.Load())
	}
	handler.Store(new(overHTTP(server))) // which knows no session
	wantJSON(t, callServer(t, t.Context(), engine, where, addOne).Outputs, `{"got": "total 2"}`)
}

func TestEveryRunOfASharedSessionHidesItsToken(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "mirror"}, nil)
	server.AddTool(&mcp.Tool{Name: "get", InputSchema: object{"type": "object"}}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: r.Extra.Header.Get("Authorization")}}}, nil
	})
	login := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "t0ken-of-the-login") })
	where := `shared: true, url: "` + serve(t, overHTTP(server)) + `", auth: {login: {http: {url: "` + login + `"}, token: "${{ result }}"}}`
	engine := closingEngine(t)
	for range 2 {
		wantJSON(t, callServer(t, t.Context(), engine, where, getIt).Outputs, `{"got": "Bearer ***"}`)
	}
}

func TestTwoEntriesAskApprovalForSomeToolsOfAServer(t *testing.T) {
	where := `url: "` + serve(t, overHTTP(counterServer())) + `"`
	m := newModels(t, map[string][]string{"big": {calls(`reflect {"id": 12345678901234567891}`), calls(`counter_add {"by": 1}`), says("done")}})
	run := m.run(`llm: {model: one/big, prompt: Hi, tools: [reads, writes]}`,
		"tools: {reads: {mcp: {"+where+", tools: [reflect]}}, writes: {approve: true, mcp: {"+where+", tools: [counter.add]}}}")
	wantJSON(t, run, `{"status": "paused", "failures": [], "interrupts": [{"data": {"by": 1}}]}`)
	wantJSON(t, m.requests[1]["messages"].([]any)[2], `{"content": "{\"id\":12345678901234567891}"}`)
}
