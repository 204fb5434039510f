package runtime_test

// These tests call a server that is written with the official Python package.

import (
	"bufio"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/pythontest"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func servePython(t *testing.T, transport string) (url string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), pythontest.Find(t), "testdata/functions.py", transport)
	output, err := cmd.StdoutPipe()
	fatalIf(t, err)
	fatalIf(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	port, err := bufio.NewReader(output).ReadString('\n')
	fatalIf(t, err)
	return "http://127.0.0.1:" + strings.TrimSpace(port)
}

func TestPythonFunctionsOverStandardInput(t *testing.T) {
	t.Parallel()
	where := "command: [" + strconv.Quote(pythontest.Find(t)) + ", testdata/functions.py]"
	testPythonFunctions(t, where, "Error executing tool crash: ZeroDivisionError: division by zero")
}

func TestPythonFunctionsOverHTTP(t *testing.T) {
	t.Parallel()
	testPythonFunctions(t, `url: "`+servePython(t, "http")+`/mcp"`, "Error executing tool crash")
}

func testPythonFunctions(t *testing.T, where, crash string) {
	where += ", shared: true"
	m := newModels(t, map[string][]string{"big": {calls(`words {"text": "a b"}`, `counts {}`, `crash {}`), says("done")}})
	defer m.engine.Close()
	for _, c := range []struct{ call, keys, want string }{
		{`words, args: {text: "a b"}`, "", `["a","b"]`},
		{`words, args: {text: a}`, "", `["a"]`},
		{`words, args: {text: ""}`, "", `[]`},
		{`double, args: {n: 21}`, "", `42`},
		{`double, args: {n: 12345678901234567891}`, "", `24691357802469135782`},
		{`same, args: {text: "42"}`, "", `"42"`},
		{`same, args: {text: ""}`, "", `""`},
		{`same, args: {text: '{"result": 1}'}`, "", `"{\"result\": 1}"`},
		{`"no"`, "", `false`},
		{`nothing`, "", `null`},
		{`hits`, "", `[{"score":0.5,"title":"a"},{"score":1,"title":"b"}]`},
		{`counts`, "", `{"a":1}`},
		{`verdict`, "", `{"result":"pass"}`},
		{`untyped`, "", `"{\"a\":1}"`},
		{`untyped`, "returns: object,", `{"a":1}`},
	} {
		run := callServer(t, t.Context(), m.engine, where, fmt.Sprintf("mcp: {server: it, tool: %s}, %s", c.call, c.keys))
		if got := jsonvalue.Text([]any{run.Outputs["got"]}); got != "["+c.want+"]" || run.Status != event.Completed {
			t.Errorf("%s gave %s, want %s: %v", c.call, got, c.want, run.Error)
		}
	}
	for call, want := range map[string]string{
		"refuse": "no such shelf", "crash": crash, "absent": "absent", "double, args: {n: many}": "valid integer",
	} {
		wantFailure(t, callServer(t, t.Context(), m.engine, where, "mcp: {server: it, tool: "+call+"},"), event.ActionFailed, want)
	}

	m.run(`llm: {model: one/big, prompt: Hi, tools: [it]}`, "tools: {it: {mcp: {"+where+"}}}")
	messages := m.requests[1]["messages"].([]any)
	wantJSON(t, messages[0], `{"role": "system", "content": "The MCP server `+"`it`"+` says of its tools:\nAsk for words first."}`)
	// The model is told nothing twice, and not what the server keeps from it.
	wantJSON(t, messages[3:5], `[{"content": "a\nb"}, {"content": "{\"a\":1}"}]`)
	if told := jsonvalue.Text(messages[5]); strings.Contains(told, "ZeroDivision") || !strings.Contains(told, "crash") {
		t.Errorf("the model was told %s", told)
	}
}

func TestAPythonServerOnTheOldTransportIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	run := callServer(t, t.Context(), runtime.New(runtime.Config{}), `url: "`+servePython(t, "sse")+`/sse"`, `mcp: {server: it, tool: hits},`)
	wantFailure(t, run, event.HTTPStatus, "old HTTP+SSE transport")
}
