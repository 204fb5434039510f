package temporal

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/testsuite"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func TestAttemptsAreSpreadAndNamedAfterTheirNodes(t *testing.T) {
	c := newCluster(t)
	for _, name := range []string{"one", "other"} {
		c.startWorker(Config{Funcs: map[string]runtime.Func{"who": func(context.Context, object) (any, error) { return name, nil }}})
	}
	want(t, c.run(`
state: {by: {type: array, reducer: append}}
start: each
nodes:
  each: {foreach: 1..40, call: {func: who}, set: {by: ["${{ result }}"]}, next: end}`, nil), event.Completed, `"one"`, `"other"`)
	for _, e := range c.histories()[0].Events {
		if scheduled := e.GetActivityTaskScheduledEventAttributes(); scheduled != nil {
			if summary := string(e.UserMetadata.GetSummary().GetData()); scheduled.ActivityId != "each[0] #1" || summary != `"each[0]"` {
				t.Errorf("the first activity is %s, shown as %s", scheduled.ActivityId, summary)
			}
			return
		}
	}
	t.Error("no activity")
}

func TestSecretsStayOutOfTheHistory(t *testing.T) {
	const secret = "correct-horse-battery"
	var arrived atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") == secret {
			arrived.Add(1)
		}
		if r.URL.Path == "/bad" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, "you sent ", r.Header.Get("X-Key"))
	})
	c := newCluster(t)
	c.startWorker(Config{Secret: func(string) string { return secret }})
	want(t, c.run(`
inputs: {url: string}
secrets: [KEY]
state: {said: string}
start: good
nodes:
  good: {http: {url: "${{ inputs.url }}/good", headers: {X-Key: "${{ secrets.KEY }}"}}, set: {said: "${{ result }}"}, next: bad}
  bad: {http: {url: "${{ inputs.url }}/bad", headers: {X-Key: "${{ secrets.KEY }}"}}, next: end, fallback: dead_letter}`,
		object{"url": url}), event.Degraded, `"said":"you sent ***"`)
	history, err := c.histories()[0].Marshal()
	check(t, err)
	events, err := c.History(t.Context(), c.id(), 0) // the history has these compressed
	check(t, err)
	if all := string(history) + jsonvalue.Text(events); arrived.Load() != 2 || strings.Contains(all, secret) || !strings.Contains(string(history), "you sent ***") {
		t.Errorf("the secret arrived %d times, and Temporal has %q", arrived.Load(), all)
	}
}

func TestAWorkerSharesATokenAndKeepsItOutOfTheHistory(t *testing.T) {
	const token = "t0ken-of-the-worker"
	var logins atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login/key" {
			logins.Add(1)
			fmt.Fprint(w, token)
			return
		}
		fmt.Fprint(w, "you sent ", r.Header.Get("Authorization"))
	})
	c := newCluster(t)
	c.startWorker(Config{Secret: func(string) string { return "key" }})
	want(t, c.run(`
secrets: [KEY]
services:
  crm: {base_url: "`+url+`", rate: 50/s, auth: {login: {http: {url: "`+url+`/login/${{ secrets.KEY }}"}, token: "${{ result }}"}}}
state: {said: {type: array, reducer: append}}
start: a
nodes:
  a: {foreach: 1..3, http: {service: crm, url: /a}, set: {said: ["${{ result }}"]}, next: end}`, nil), event.Completed, `"you sent Bearer ***"`)
	history, err := c.histories()[0].Marshal()
	check(t, err)
	events, err := c.History(t.Context(), c.id(), 0)
	check(t, err)
	if all := string(history) + jsonvalue.Text(events); logins.Load() != 1 || strings.Contains(all, token) {
		t.Errorf("after %d logins, Temporal has %q", logins.Load(), all)
	}
}

func TestTemporalDoesNotTimeOutAnAttemptInAQueue(t *testing.T) {
	queued := &sched.Attempt{Kind: plan.HTTP, Timeout: plan.Duration(time.Second), Request: expression.Prepared{Value: object{sched.ArgSettings: object{}}}}
	if longest := activityOptions(queued).StartToCloseTimeout; longest < 365*24*time.Hour {
		t.Errorf("it may take only %s", longest)
	}
}

func TestAClientsCodecAppliesToEverything(t *testing.T) {
	c := newCluster(t)
	zlib := converter.NewZlibCodec(converter.ZlibCodecOptions{AlwaysEncode: true})
	coded, err := client.NewClientFromExisting(c.temporal, client.Options{Logger: quiet, DataConverter: converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), zlib)})
	check(t, err)
	t.Cleanup(coded.Close)
	c.temporal = coded
	c.startWorker(Config{Funcs: parityFuncs})
	word := strings.Repeat("private", 50)
	want(t, c.run(everything, nil), event.Paused)
	want(t, c.resume(&runtime.Answer{Interrupt: "nobody"}), event.Failed, "no open question")
	want(t, c.resume(&runtime.Answer{Value: word}), event.Degraded, word, `"message":"broken"`)
	for _, history := range c.histories() {
		if data, _ := history.Marshal(); strings.Contains(string(data), word) {
			t.Error("a payload went around the codec")
		}
	}
}

func TestAWorkerRefusesWhatItCannotRun(t *testing.T) {
	var called atomic.Int64
	c := withWorker(t, map[string]runtime.Func{"count": func(context.Context, object) (any, error) { return called.Add(1), nil }})
	graph := func(top, action string) string {
		return top + "\nstart: first\nnodes:\n  first: {call: {func: count}, next: second}\n  second: {" + action + ", next: end}"
	}
	want(t, c.run(graph("", "exec: {command: [echo]}"), nil), event.Failed, `"invalid_graph"`, "--allow-exec")
	want(t, c.run(graph("", `http: {url: "http://127.0.0.1:8099", body_file: a.csv}`), nil), event.Failed, `"invalid_graph"`, "files", "--allow-exec")
	want(t, c.run(graph("", "call: {func: cuont}"), nil), event.Failed, `"invalid_graph"`, "did you mean `count`")
	want(t, c.run(graph("secrets: [GRAPHC_TEST_UNSET]", `call: {func: count, with: {key: "${{ secrets.GRAPHC_TEST_UNSET }}"}}`), nil),
		event.Failed, `"invalid_input"`, "on the worker", "GRAPHC_TEST_UNSET")
	if called.Load() != 0 {
		t.Error("a node of a refused run ran")
	}
	want(t, c.get(), event.Failed, `"run_not_found"`)
	want(t, c.run(graph("", "call: {func: count}"), nil), event.Completed)
}

// Another worker may have taken the run in.
func TestAnAttemptStartsAProgramOnlyWhereThatIsAllowed(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	program := object{"command": []any{"touch", marker}}
	url := serve(t, func(http.ResponseWriter, *http.Request) {})
	logsIn := object{"base_url": url, "url": url, "auth": object{"login": object{"exec": program, "token": "a"}}}
	for _, a := range []plan.Action{
		{Kind: plan.Exec, Args: program}, {Kind: plan.MCP, Args: program}, {Kind: plan.MCP, Args: logsIn},
		{Kind: plan.HTTP, Args: object{"url": "/", sched.ArgSettings: logsIn}}, {Kind: plan.LLM, Args: object{"provider": logsIn}},
	} {
		suite := testsuite.WorkflowTestSuite{}
		suite.SetLogger(quiet)
		env, h := suite.NewTestActivityEnvironment(), newHost(Config{})
		env.RegisterActivity(h.attempt)
		_, err := env.ExecuteActivity(h.attempt, encode(task{Attempt: &sched.Attempt{
			ID: 1, Kind: a.Kind, Request: expression.Prepared{Value: a.Args},
		}}))
		if _, missing := os.Stat(marker); missing == nil || err == nil || !strings.Contains(err.Error(), "--allow-exec") {
			t.Errorf("%s gave %v, and its file %v", a.Kind, err, missing)
		}
	}
}

func TestAPanicFailsTheRunAndSparesTheWorker(t *testing.T) {
	var once sync.Once
	c := withWorker(t, map[string]runtime.Func{"shaky": func(context.Context, object) (any, error) {
		once.Do(func() { panic("oops") })
		return nil, nil
	}})
	want(t, c.run("start: one\nnodes:\n  one: {call: {func: shaky}, next: end}", nil), event.Failed, `"code":"panic"`, "oops")
	want(t, c.resume(nil), event.Completed)
}

func TestARunKeepsItsMCPSessionUntilItEnds(t *testing.T) {
	tools := mcp.NewServer(&mcp.Implementation{Name: "orders"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "get_order"}, func(context.Context, *mcp.CallToolRequest, object) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "shipped"}}}, nil, nil
	})
	var opened, ended atomic.Int64
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			ended.Add(1)
		}
		if handler.ServeHTTP(w, r); r.Header.Get("Mcp-Session-Id") == "" && w.Header().Get("Mcp-Session-Id") != "" {
			opened.Add(1)
		}
	})
	c := withWorker(t, nil)
	want(t, c.run(`
providers: {main: {base_url: "`+serve(t, outsideWorld(""))+`"}}
tools: {orders: {mcp: {url: "`+url+`"}}}
state: {messages: array}
start: ask
nodes:
  ask: {llm: {model: main/large, prompt: Hi, tools: [orders]}, set: {messages: "${{ meta.messages }}"}, next: end}`, nil),
		event.Completed, "shipped", `"failures":[]`)
	eventually(t, "the session ended", func() bool { return ended.Load() > 0 })
	if opened.Load() != 1 {
		t.Errorf("the run opened %d sessions", opened.Load())
	}
}

func TestAWorkersProgramsInheritNoSecretOfAnIncludedFile(t *testing.T) {
	p := compile(t, `
state: {seen: string}
start: a
nodes:
  a: {exec: {command: [sh, -c, 'echo "<$HOME>"; exit 1'], ok: [1]}, set: {seen: "${{ result }} ${{ meta.status }}"}, next: end}`)
	p.Main().HiddenSecrets = []string{"GRAPHC_TEST_UNSET", "HOME"}
	c := newCluster(t)
	c.startWorker(Config{AllowExec: true})
	want(t, holding(c.Run(t.Context(), p, runtime.Options{ID: c.id()})), event.Completed, `"<> 1"`)
}
